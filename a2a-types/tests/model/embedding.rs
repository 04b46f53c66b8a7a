//! The types inside a user's own serde types.

use std::collections::BTreeMap;
use std::fmt::Debug;

use a2a_types::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

fn task() -> Task {
    let parts = [
        Part::raw([1, 2]),
        Part::data(json!({ "n": u64::MAX, "x": 0.5 })),
        Part::data(()),
    ];
    Task::new("t", TaskStatus::now(TaskState::Working))
        .with_history([Message::new(Role::User, parts)])
}

fn round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let text = serde_json::to_string(value).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&text).unwrap(), value);
    assert_eq!(
        &serde_json::from_reader::<_, T>(text.as_bytes()).unwrap(),
        value
    );
    assert_eq!(
        &serde_json::from_value::<T>(serde_json::to_value(value).unwrap()).unwrap(),
        value
    );
}

#[test]
fn flattened_beside_other_fields() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Row {
        owner: String,
        #[serde(flatten)]
        task: Task,
        #[serde(flatten)]
        event: StreamResponse,
        #[serde(flatten)]
        part: Option<Part>,
        #[serde(flatten)]
        rest: BTreeMap<String, Value>,
    }

    for part in [None, Some(Part::text("a"))] {
        let rest = BTreeMap::from([("more".into(), json!(1))]);
        round_trip(&Row {
            owner: "ann".into(),
            task: task(),
            event: task().into(),
            part,
            rest,
        });
    }
}

#[test]
fn in_tagged_and_untagged_enums() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Internal {
        Task(Task),
        Event(StreamResponse),
        Done(Empty),
        Moved { state: TaskState, at: Timestamp },
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Untagged {
        Message(Box<Message>),
        Task(Box<Task>),
    }

    round_trip(&Internal::Task(task()));
    round_trip(&Internal::Event(task().into()));
    round_trip(&Internal::Done(Empty::default()));
    round_trip(&Internal::Moved {
        state: TaskState::Failed,
        at: Timestamp::now(),
    });
    round_trip(&Untagged::Task(task().into()));
}

#[test]
fn enums_as_map_keys() {
    round_trip(&BTreeMap::from([
        (TaskState::Working, 2),
        (TaskState::Failed, 1),
    ]));
}

#[test]
fn an_unfinished_input_is_still_serde_s_end_of_file() {
    assert!(
        serde_json::from_str::<Task>(r#"{"status": {"sta"#)
            .unwrap_err()
            .is_eof()
    );
}
