use std::sync::Arc;

use a2a_bindings::*;
use axum::Router;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::{Notify, mpsc};

use crate::immediately;

/// A receiver on loopback, and the bodies that it is sent.
async fn receiver() -> (String, mpsc::UnboundedReceiver<Value>) {
    let (bodies, received) = mpsc::unbounded_channel();
    let receive = async move |body: String| bodies.send(parse_json(body).unwrap()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().fallback(receive)).into_future());
    (url, received)
}

#[tokio::test]
async fn each_status_brings_the_whole_task_and_no_entry_is_read_twice() {
    let folder = tempfile::tempdir().unwrap();
    let database = format!("sqlite:{}/tasks.db", folder.path().display());
    let resume = Arc::new(Notify::new());
    let resumed = Arc::clone(&resume);
    let builder = Agent::builder("test")
        .database_url(&database)
        .webhook_allow(["127.0.0.1"]);
    let agent = builder.handler(move |_, context: Context| {
        let resumed = Arc::clone(&resumed);
        async move {
            context.chunk("one ").await;
            context.progress("Halfway").await;
            resumed.notified().await;
            context.chunk("two").await;
        }
    });
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let interface = AgentInterface::new(
        format!("http://{}", listener.local_addr().unwrap()),
        JSONRPC_BINDING,
    );
    tokio::spawn(async move {
        agent
            .unwrap()
            .serve_on(listener, std::future::pending())
            .await
    });
    let card =
        default_card("test").with_supported_interfaces([interface.with_protocol_version("0.3")]);
    let (url, mut received) = receiver().await;
    let mut request = immediately("hi");
    let configuration = request.configuration.get_or_insert_default();
    configuration.task_push_notification_config = Some(TaskPushNotificationConfig::new(url));
    Client::builder()
        .build(card)
        .unwrap()
        .send_message(request)
        .await
        .unwrap();

    let part = |text| json!({"kind": "text", "text": text});
    let halfway = received.recv().await.unwrap();
    assert_eq!(
        halfway["status"]["message"]["parts"],
        json!([part("Halfway")])
    );
    assert_eq!(halfway["artifacts"][0]["parts"], json!([part("one ")]));

    // A second reading of the log would find this.
    let tampering = "UPDATE a2a_entries SET body = replace(body, 'one ', 'ten ')";
    sqlite_connection(&database)
        .unwrap()
        .execute(tampering, [])
        .unwrap();
    resume.notify_one();

    let done = received.recv().await.unwrap();
    assert_eq!(
        (&done["kind"], &done["status"]["state"]),
        (&json!("task"), &json!("completed"))
    );
    assert_eq!(
        done["artifacts"][0]["parts"],
        json!([part("one "), part("two")])
    );
    assert_eq!(done["history"], halfway["history"]);
    assert_eq!(done["history"][0]["parts"], json!([part("hi")]));
}
