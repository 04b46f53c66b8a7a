use std::future::pending;
use std::time::Duration;

use a2a_bindings::{
    APIKeySecurityScheme, Admission, Admit, Agent, AgentSkill, ApiKeyVerifier, CallContext, Error,
    ErrorKind, ListTasksRequest, Message, SecurityRequirement, Task, default_card,
};

use crate::{connect, send, status_text};

/// Admits a message to the skill that its text names.
struct BySkill;

impl Admit for BySkill {
    async fn admit(
        &self,
        message: &Message,
        _: Option<&Task>,
        _: &CallContext,
    ) -> Result<Admission, Error> {
        let skill = message.text();
        let answer = format!("ran {skill}");
        let admission = Admission::new(async move |_, _| answer);
        match &*skill {
            "refuse" => Err(ErrorKind::InvalidParams.into()),
            "any" => Ok(admission),
            _ => Ok(admission.skills([skill])),
        }
    }
}

#[tokio::test]
async fn only_the_named_skills_are_enforced_and_a_refusal_stores_nothing() {
    let guarded = AgentSkill::new("guarded", "guarded", "")
        .with_security_requirements([SecurityRequirement::new("key")]);
    let card = default_card("test")
        .with_security_scheme("key", APIKeySecurityScheme::new("header", "X-Key"))
        .with_skills([AgentSkill::new("open", "open", ""), guarded]);
    let agent = Agent::builder(card)
        .verifier("key", ApiKeyVerifier::new([("ann", "secret")]).unwrap())
        .anonymous_listing(true)
        .admit(BySkill);
    let client = connect(agent).await;

    for (text, kind) in [
        ("refuse", ErrorKind::InvalidParams),
        ("guarded", ErrorKind::Unauthenticated),
        ("any", ErrorKind::Unauthenticated),
        ("misspelled", ErrorKind::Internal),
    ] {
        let error = client.send_message(text).await.unwrap_err();
        assert_eq!(error.kind(), Some(kind), "{text}");
    }
    let listed = client.list_tasks(ListTasksRequest::default()).await;
    assert_eq!(listed.unwrap().total_size, 0);

    assert_eq!(send(&client, "open").await.text(), "ran open");
    let ann = client.with_header("X-Key", "secret");
    assert_eq!(send(&ann, "guarded").await.text(), "ran guarded");
}

#[tokio::test]
async fn an_admission_sets_its_own_timeout() {
    let admit = |_: &Message, _: Option<&Task>, _: &CallContext| {
        Ok(Admission::new(|_, _| pending::<()>()).timeout(Duration::from_millis(1)))
    };
    let client = connect(Agent::builder("test").admit(admit)).await;
    assert_eq!(
        status_text(&send(&client, "hi").await),
        "The task timed out."
    );
}
