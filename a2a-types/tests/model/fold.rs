use a2a_types::*;
use serde_json::json;

fn chunk(id: &str, text: &str) -> TaskArtifactUpdateEvent {
    TaskArtifactUpdateEvent::new("t", "c", Artifact::new([text]).with_artifact_id(id))
}

fn working() -> TaskFold {
    TaskFold::new(Task::new("t", TaskState::Working))
}

#[test]
fn chunks_append_and_whole_artifacts_replace_in_place() {
    let mut fold = working();
    fold.apply(chunk("a", "draft")).unwrap();
    fold.apply(chunk("b", "1").with_append(true)).unwrap();
    fold.apply(chunk("b", "2").with_append(true).with_last_chunk(true))
        .unwrap();
    fold.apply(chunk("a", "final")).unwrap();
    assert_eq!(fold.task().unwrap().text(), "final\n12");
    assert!(fold.is_complete("b") && !fold.is_complete("a"));
    fold.apply(chunk("b", "again")).unwrap();
    assert!(!fold.is_complete("b"));
}

#[test]
fn appending_merges_metadata() {
    let mut fold = working();
    for metadata in [json!({ "a": 1, "b": 1 }), json!({ "b": 2 })] {
        let mut update = chunk("a", "x").with_append(true);
        update.artifact.metadata = metadata.as_object().cloned();
        fold.apply(update).unwrap();
    }
    assert_eq!(
        json!(fold.task().unwrap().artifacts[0].metadata),
        json!({ "a": 1, "b": 2 })
    );
}

#[test]
fn a_snapshot_replaces_everything() {
    let mut fold = working();
    fold.apply(chunk("old", "x").with_last_chunk(true)).unwrap();
    let artifacts = [chunk("a", "1").artifact, chunk("b", "2").artifact];
    fold.apply(Task::new("t", TaskState::Working).with_artifacts(artifacts))
        .unwrap();
    fold.apply(chunk("b", "3").with_append(true)).unwrap();
    assert!(!fold.is_complete("old"));
    fold.apply(chunk("old", "4").with_append(true)).unwrap();
    assert_eq!(fold.into_task().unwrap().text(), "1\n23\n4");
}

#[test]
fn only_message_events_join_the_history() {
    let mut fold = working();
    let asking = TaskStatus::new(TaskState::InputRequired).with_message(Message::agent("Which?"));
    let note = Message::agent("note");
    fold.apply(TaskStatusUpdateEvent::new("t", "c", asking))
        .unwrap();
    fold.apply(note.clone()).unwrap();
    fold.apply(TaskStatusUpdateEvent::new("t", "c", TaskState::Completed))
        .unwrap();
    assert_eq!(
        fold.into_task(),
        Some(Task::new("t", TaskState::Completed).with_history([note]))
    );
}

#[test]
fn an_update_starts_a_task_and_a_reply_does_not() {
    let mut fold = TaskFold::default();
    fold.apply(Message::agent("hi")).unwrap();
    assert_eq!(fold.task(), None);
    fold.apply(TaskStatusUpdateEvent::new("t", "c", TaskState::Working))
        .unwrap();
    assert_eq!(
        fold.into_task(),
        Some(Task::new("t", TaskState::Working).with_context_id("c"))
    );
}

#[test]
fn events_of_another_task_are_refused() {
    let mut fold = working();
    let events: [StreamResponse; 4] = [
        Task::new("other", TaskState::Failed).into(),
        Message::agent("hi").with_task_id("other").into(),
        TaskStatusUpdateEvent::new("other", "c", TaskState::Failed).into(),
        TaskArtifactUpdateEvent::new("other", "c", Artifact::new(["x"])).into(),
    ];
    for event in events {
        assert_eq!(
            fold.apply(event).unwrap_err().kind,
            ErrorKind::InvalidAgentResponse
        );
    }
    assert_eq!(fold.task(), working().task());
}
