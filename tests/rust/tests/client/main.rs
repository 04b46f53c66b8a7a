//! What only the Rust client's API shows. The rest is tested in `tests/clients`.

mod deadlines;

use a2a_bindings::*;
use futures_util::{StreamExt, stream};

/// Streams one chunk, and then never goes on.
struct Endless;

impl Service for Endless {
    async fn send_streaming_message(
        &self,
        request: SendMessageRequest,
        _: &CallContext,
    ) -> Result<EventStream, Error> {
        let chunk = TaskArtifactUpdateEvent::new("t", "c", Artifact::new(request.message.parts));
        let events = [Task::new("t", TaskState::Working).into(), chunk.into()];
        Ok(stream::iter(events)
            .map(Ok)
            .chain(stream::pending())
            .boxed())
    }
}

async fn in_process() -> Client {
    let capabilities = AgentCapabilities::default().with_streaming(true);
    let card = AgentCard::new("endless", "", "1").with_capabilities(capabilities);
    let server = Server::new(Endless, card, ServerOptions::default()).unwrap();
    Client::builder().in_process(server.router()).await.unwrap()
}

#[tokio::test]
async fn an_in_process_stream_is_not_buffered_and_can_move_to_another_task() {
    let mut run = in_process().await.run("hi");
    let reader = tokio::spawn(async move {
        run.next().await.unwrap().unwrap();
        run.next().await.unwrap().unwrap();
        run
    });
    let run = reader.await.unwrap();
    assert_eq!(
        (run.task_id(), run.task().unwrap().text()),
        (Some("t"), "hi".into())
    );
}

#[tokio::test]
async fn an_error_gives_its_kind() {
    let client = in_process().await;
    let error = tokio::spawn(async move { client.get_task("t").await })
        .await
        .unwrap()
        .unwrap_err();
    assert_eq!(error.kind(), Some(ErrorKind::UnsupportedOperation));
}

#[tokio::test]
async fn a_directory_can_be_searched_from_another_task() {
    let directory = Directory::builder().build().unwrap();
    let search = tokio::spawn(async move { directory.find("anything").await });
    assert!(search.await.unwrap().is_empty());
}

#[test]
fn a_directory_refuses_secrets_meant_for_every_agent() {
    let shared = Client::builder().credentials("key");
    assert!(Directory::builder().client(shared).build().is_err());
}

#[test]
fn debug_output_shows_no_secret() {
    let oauth = OAuthClient::new("app", "s3cret");
    let builder = Client::builder()
        .credentials("s3cret")
        .header("x-key", "s3cret");
    assert!(!format!("{oauth:?} {builder:?} {:?}", Credential::from("s3cret")).contains("s3cret"));
}

#[test]
fn delays_double_with_jitter_up_to_the_limit() {
    let policy = RetryPolicy::default();
    for (failures, ceiling) in [(1, 0.25), (3, 1.0), (u32::MAX, 30.0)] {
        assert!((ceiling / 2.0..=ceiling).contains(&policy.delay(failures).as_secs_f64()));
    }
}
