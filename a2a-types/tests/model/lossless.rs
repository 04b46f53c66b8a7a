use a2a_types::{AgentCard, Model, Part, PartContent, Role, StreamResponse, Task, TaskState};
use serde_json::{Value, json};

fn task() -> Value {
    let parts = json!([
        {"text": "a", "language": "en"},
        {"hologram": {"frames": [1, null]}, "mediaType": "x/y"},
        {"text": "b", "language": "fr"},
    ]);
    json!({
        "id": "t",
        "status": {"state": "TASK_STATE_WORKING", "progress": 0.5},
        "artifacts": [{"artifactId": "a", "parts": parts, "digest": null}],
        "priority": 9007199254740993_u64,
    })
}

#[test]
fn unknown_fields_parts_and_events_come_back() {
    for event in [
        json!({"task": task(), "sequence": 4}),
        json!({"heartbeat": {"at": 1}}),
    ] {
        let read = StreamResponse::from_json_lossless(event.to_string()).unwrap();
        assert_eq!(read.to_value(), event);
        assert!(StreamResponse::from_json(event.to_string()).is_err());
    }
}

#[test]
fn unknown_fields_move_with_what_is_edited() {
    let mut read = Task::from_json_lossless(task().to_string()).unwrap();
    let parts = &mut read.artifacts[0].parts;
    assert!(matches!(parts[1].content, PartContent::Unknown(_)));
    parts.remove(0);
    parts.reverse();
    parts[0].content = PartContent::Text("c".into());
    let expected = json!([{"text": "c", "language": "fr"}, task()["artifacts"][0]["parts"][1]]);
    assert_eq!(read.to_value()["artifacts"][0]["parts"], expected);
}

#[test]
fn an_unknown_state_or_role_comes_back_until_it_is_edited() {
    let message = json!({"messageId": "m", "role": 7, "parts": [{"text": "a"}]});
    let task = json!({"id": "t", "status": {"state": "TASK_STATE_PAUSED", "message": message}});
    assert!(Task::from_json(task.to_string()).is_err());
    let mut read = Task::from_json_lossless(task.to_string()).unwrap();
    assert_eq!(read.to_value(), task);
    assert_eq!(read.status.state, TaskState::Unknown);
    assert_eq!(
        read.status.unknown.get("state").unwrap(),
        "TASK_STATE_PAUSED"
    );
    assert_eq!(read.status.message.as_ref().unwrap().role, Role::Unknown);
    read.status.state = TaskState::Working;
    assert_eq!(read.to_value()["status"]["state"], "TASK_STATE_WORKING");
    assert!(Task::from_json_lossless(r#"{"id": "t", "status": {"state": true}}"#).is_err());
}

#[test]
fn a_cards_older_address_can_be_rewritten() {
    let scheme = json!({"quantumSecurityScheme": {}});
    let interface = json!({"url": "in", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"});
    let card = json!({
        "name": "a",
        "capabilities": {},
        "supportedInterfaces": [interface],
        "url": "in",
        "securitySchemes": {"q": scheme},
    });
    let mut read = AgentCard::from_json_lossless(card.to_string()).unwrap();
    read.unknown.edit()["url"] = "out".into();
    let written = read.to_value();
    assert_eq!(
        (&written["url"], &written["securitySchemes"]["q"]),
        (&json!("out"), &scheme)
    );
}

#[test]
fn known_fields_are_still_checked() {
    assert!(Part::from_json_lossless("{}").is_err());
    assert!(Part::from_json_lossless(r#"{"raw": "*", "later": 1}"#).is_err());
}
