//! Tests that call the agent in this process.

use a2a::sample_name::{
    GreetContext, GreetInput, GreetSkill, Language, SampleNameClient, SampleNameHandlers,
};
use a2a::{Client, HandlerResult, ReadyContext, SendMessageResponse};

use crate::handlers::{self, Handlers};
use crate::settings::Settings;

async fn connect() -> HandlerResult<SampleNameClient> {
    let settings = Settings {
        database_url: "memory:".to_owned(),
        ..Settings::default()
    };
    let router = settings.apply(handlers::agent())?.router();
    let client = Client::builder().in_process(router).await?;
    Ok(SampleNameClient::new(client))
}

#[tokio::test]
async fn echoes_text() -> HandlerResult<()> {
    let reply = connect().await?.client().send("Hello").await?;

    assert!(matches!(reply, SendMessageResponse::Task(task) if task.text() == "Hello"));
    Ok(())
}

#[tokio::test]
async fn greets_once_it_knows_the_language() -> HandlerResult<()> {
    let request = GreetInput {
        names: vec!["World".to_owned()],
        language: None,
    };
    let call = connect().await?.greet(request);
    let mut call = call.answer(GreetSkill::LANGUAGE, Language::En);

    let chunk = call.next().await.transpose()?;
    assert_eq!(chunk.as_deref(), Some("Hello, World!"));
    assert_eq!(call.await?.greeted, 1);
    Ok(())
}

/// With no agent in between, a test sees the handler's own error.
#[tokio::test]
async fn counts_the_names() -> HandlerResult<()> {
    let context = GreetContext::try_from(ReadyContext::default())?;
    let context = context.with_answer(GreetSkill::LANGUAGE, &Language::Zh)?;
    let request = GreetInput {
        names: vec!["Ann".to_owned(), "Bo".to_owned()],
        language: None,
    };

    assert_eq!(Handlers.greet(request, context).await.unwrap().greeted, 2);
    Ok(())
}
