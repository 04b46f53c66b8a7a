use std::future::{Ready, pending};
use std::sync::Arc;

use a2a_bindings::{
    Agent, Artifact, Context, HandlerResult, IntoOutcome, Message, Outcome, Part, ReadyContext,
    StreamResponse, Task, TaskState, sqlite_connection,
};
use futures_util::TryStreamExt;
use serde_json::json;
use tokio::sync::{Notify, mpsc};

use crate::{connect, immediately, send, status_text};

async fn task_returning<T: IntoOutcome + 'static>(result: fn() -> T) -> Task {
    let agent = Agent::new("test", move |_, _| async move { result() });
    send(&connect(agent).await, "hi").await
}

#[tokio::test]
async fn a_closure_is_a_handler() {
    let agent = Agent::new("hello", async |message, _| {
        format!("Hello, {}", message.text())
    });
    let task = send(&connect(agent).await, "you").await;
    assert_eq!(task.status.state, TaskState::Completed);
    assert_eq!(task.text(), "Hello, you");
}

#[tokio::test]
async fn content_of_each_type_becomes_one_artifact() {
    let parts = |task: Task| <[_; 1]>::try_from(task.artifacts).unwrap()[0].parts.clone();
    let [a, b] = ["a", "b"].map(Part::text);
    assert_eq!(parts(task_returning(|| ["a", "b"]).await), [a.clone(), b]);
    assert_eq!(parts(task_returning(|| Some("a")).await), [a]);
    assert_eq!(parts(task_returning(|| json!(1)).await), [Part::data(1)]);
    let raw = task_returning(|| vec![Part::raw([0xff])]).await;
    assert_eq!(parts(raw), [Part::raw([0xff])]);

    let whole = || Artifact::new(["a"]).with_artifact_id("mine").with_name("n");
    assert_eq!(task_returning(whole).await.artifacts, [whole()]);
}

#[tokio::test]
async fn no_content_completes_with_no_artifact() {
    for task in [
        task_returning(|| ()).await,
        task_returning(|| None::<String>).await,
        task_returning(Vec::<Part>::new).await,
        task_returning(Artifact::default).await,
        task_returning(|| Outcome::done().with_message(Message::default())).await,
    ] {
        assert_eq!(task.status.state, TaskState::Completed);
        assert_eq!(task.artifacts, []);
    }
}

#[tokio::test]
async fn an_error_from_the_question_mark_fails_the_task_and_stays_hidden() {
    async fn double(message: Message, _: Context) -> HandlerResult<String> {
        Ok((message.text().parse::<i32>()? * 2).to_string())
    }
    let client = connect(Agent::new("test", double)).await;
    assert_eq!(send(&client, "21").await.text(), "42");
    let failed = send(&client, "many").await;
    assert_eq!(failed.status.state, TaskState::Failed);
    assert_eq!(status_text(&failed), "The agent failed.");
}

#[tokio::test]
async fn a_panic_before_the_future_exists_fails_the_task() {
    let agent = Agent::new("test", |_, _| -> Ready<()> { panic!("secret") });
    let failed = send(&connect(agent).await, "hi").await;
    assert_eq!(status_text(&failed), "The agent failed.");
}

#[tokio::test]
async fn spawned_work_learns_of_a_cancel_and_can_add_nothing_after_it() {
    let (stopped, mut has_stopped) = mpsc::unbounded_channel();
    let agent = Agent::new("test", move |_, context: Context| {
        let stopped = stopped.clone();
        tokio::spawn(async move {
            context.canceled().await;
            context.chunk("late").await;
            stopped.send(context.is_canceled()).unwrap();
        });
        pending::<()>()
    });
    let client = connect(agent).await;
    let task = send(&client, immediately("hi")).await;
    let canceled = client.cancel_task(&task.id).await.unwrap();
    assert_eq!(has_stopped.recv().await, Some(true));
    assert_eq!(client.get_task(&task.id).await.unwrap(), canceled);
}

#[tokio::test]
async fn a_blocking_send_that_is_dropped_leaves_its_handler_running() {
    let (started, mut has_started) = mpsc::unbounded_channel();
    let gate = Arc::new(Notify::new());
    let opened = Arc::clone(&gate);
    let agent = Agent::new("test", move |_, context: Context| {
        started.send(context.task_id().to_owned()).unwrap();
        let opened = Arc::clone(&opened);
        async move { opened.notified().await }
    });
    let client = connect(agent).await;
    let task_id = tokio::select! {
        answer = client.send_message("hi") => panic!("answered early: {answer:?}"),
        task_id = has_started.recv() => task_id.unwrap(),
    };
    let events = client.subscribe_to_task(&task_id).await.unwrap();
    gate.notify_one();
    let events: Vec<_> = events.try_collect().await.unwrap();
    let last = events.last().and_then(StreamResponse::status).unwrap();
    assert_eq!(last.state, TaskState::Completed);
}

#[tokio::test]
async fn a_ready_context_shows_a_handlers_task_and_its_error() {
    async fn handler(message: Message, context: Context) -> HandlerResult {
        let earlier = context.conversation(1).await?;
        context
            .chunk(earlier[0].text().repeat(message.text().parse()?))
            .await;
        Ok(Outcome::ask("More?"))
    }
    let ready = ReadyContext {
        conversation: vec![Message::user("x")],
        ..ReadyContext::default()
    };

    let task = ready
        .clone()
        .run(Message::user("100000"), handler)
        .await
        .unwrap();
    assert_eq!(
        (task.text().len(), &*status_text(&task)),
        (100_000, "More?")
    );
    let error = ready.run(Message::user("many"), handler).await.unwrap_err();
    assert!(error.is::<std::num::ParseIntError>());
}

#[tokio::test]
async fn a_workers_chunk_that_was_not_stored_has_not_begun_its_artifact() {
    let folder = tempfile::tempdir().unwrap();
    let url = format!("sqlite:{}/tasks.db", folder.path().display());
    let builder = Agent::builder("test").database_url(&url);
    let agent = builder.handler(async |_, _| Outcome::defer()).unwrap();
    let client = connect(Ok(agent.clone())).await;
    let id = send(&client, immediately("go")).await.id;
    let mut work = agent.take(&id).await.unwrap();
    let chunk = || {
        Artifact::new(["a"])
            .with_artifact_id("")
            .with_name("report")
    };
    let execute = |sql| sqlite_connection(&url).unwrap().execute(sql, []).unwrap();

    execute("CREATE TRIGGER full BEFORE INSERT ON a2a_entries BEGIN SELECT RAISE(FAIL, ''); END");
    work.chunk(chunk()).await.unwrap_err();
    execute("DROP TRIGGER full");
    assert!(work.chunk(chunk()).await.unwrap());

    let stored = agent.take(&id).await.unwrap();
    assert_eq!(stored.task().artifacts[0].name.as_deref(), Some("report"));
}

#[tokio::test]
async fn a_handle_is_good_for_one_turn() {
    let agent = Agent::new("test", async |_, _| Outcome::defer()).unwrap();
    let client = connect(Ok(agent.clone())).await;
    let id = send(&client, immediately("go")).await.id;
    let take = async || agent.take(&id).await.unwrap();
    let (mut stale, mut other) = (take().await, take().await);
    assert!(other.progress("Begun").await.unwrap());
    assert!(stale.finish(Outcome::ask("Go on?")).await.unwrap());
    let mut answer = immediately("yes");
    answer.message.task_id = Some(id.clone());
    send(&client, answer).await;

    assert!(stale.is_canceled().await.unwrap());
    assert!(!stale.finish(Outcome::done()).await.unwrap());
    assert!(!other.finish(Outcome::done()).await.unwrap());
    assert!(take().await.finish(Outcome::done()).await.unwrap());
}
