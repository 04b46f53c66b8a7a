//! Drives one of our agents through all 11 operations.

use std::sync::Arc;

use a2a::{SendMessageRequest, SendMessageResponse, StreamResponse, Task, TaskState, error_code};
use a2a_client::A2AClientFactory;
use a2a_client::agent_card::AgentCardResolver;
use a2a_client::auth::AuthInterceptor;
use futures_util::TryStreamExt;
use serde_json::json;

/// A request of whichever type is expected, from its JSON.
macro_rules! request {
    ($($json:tt)+) => {
        &serde_json::from_value(json!({ $($json)+ }))?
    };
}

fn send(text: &str, task_id: Option<&str>) -> SendMessageRequest {
    let mut message = a2a::Message::new(a2a::Role::User, vec![a2a::Part::text(text)]);
    message.task_id = task_id.map(str::to_owned);
    serde_json::from_value(json!({ "message": message })).unwrap()
}

fn task(response: SendMessageResponse) -> Task {
    match response {
        SendMessageResponse::Task(task) => task,
        other => panic!("not a task: {other:?}"),
    }
}

fn state(event: Option<&StreamResponse>) -> TaskState {
    match event {
        Some(StreamResponse::StatusUpdate(update)) => update.status.state.clone(),
        other => panic!("not a status: {other:?}"),
    }
}

pub async fn check(url: &str, binding: &str, webhook_url: &str) -> crate::Result {
    let mut card = AgentCardResolver::new(None).resolve(url).await?;
    (card.supported_interfaces).retain(|it| it.protocol_binding == binding);
    let factory = A2AClientFactory::builder()
        .register(Arc::new(a2a_grpc::GrpcTransportFactory::new()))
        .with_interceptor(Arc::new(AuthInterceptor::custom("X-API-Key", "key-a")));
    let client = factory.build().create_from_card(&card).await?;

    let asked = task(client.send_message(&send("ask", None)).await?);
    assert_eq!(asked.status.state, TaskState::InputRequired);

    let id = &asked.id;
    let config = request!("taskId": id, "id": "one", "url": webhook_url);
    assert_eq!(&client.create_push_config(config).await?, config);
    let kept = client
        .get_push_config(request!("taskId": id, "id": "one"))
        .await?;
    assert_eq!(&kept, config);
    let page = client.list_push_configs(request!("taskId": id)).await?;
    assert_eq!(page.configs, [kept]);
    client
        .delete_push_config(request!("taskId": id, "id": "one"))
        .await?;
    let page = client.list_push_configs(request!("taskId": id)).await?;
    assert_eq!(page.configs, []);

    let done = task(client.send_message(&send("answer", Some(id))).await?);
    assert_eq!(json!(done.artifacts)[0]["parts"][0]["text"], "answer");
    assert_eq!(client.get_task(request!("id": id)).await?, done);
    let query = request!("contextId": done.context_id, "includeArtifacts": true);
    assert_eq!(client.list_tasks(query).await?.tasks, [done]);

    let reply = client.send_message(&send("reply", None)).await?;
    assert!(matches!(reply, SendMessageResponse::Message(_)));

    let events = client
        .send_streaming_message(&send("chunks 3", None))
        .await?;
    let events: Vec<_> = events.try_collect().await?;
    let parts = events.iter().flat_map(|event| match event {
        StreamResponse::ArtifactUpdate(update) => &update.artifact.parts[..],
        _ => &[],
    });
    assert_eq!(
        String::from_iter(parts.filter_map(|it| it.as_text())),
        "0 1 2 "
    );
    assert_eq!(state(events.last()), TaskState::Completed);

    let waiting = task(client.send_message(&send("ask", None)).await?).id;
    let mut events = client.subscribe_to_task(request!("id": waiting)).await?;
    assert!(matches!(
        events.try_next().await?,
        Some(StreamResponse::Task(_))
    ));
    client.cancel_task(request!("id": waiting)).await?;
    assert_eq!(
        state(events.try_next().await?.as_ref()),
        TaskState::Canceled
    );

    let missing = client.get_task(request!("id": "none")).await;
    assert_eq!(missing.unwrap_err().code, error_code::TASK_NOT_FOUND);
    let too_late = client.cancel_task(request!("id": id)).await;
    assert_eq!(too_late.unwrap_err().code, error_code::TASK_NOT_CANCELABLE);

    let card = client
        .get_extended_agent_card(request!("tenant": null))
        .await?;
    assert!(card.skills.iter().any(|skill| skill.id == "private"));
    Ok(())
}
