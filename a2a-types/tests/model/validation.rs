use a2a_types::*;
use serde_json::json;

fn shown(violations: &[Violation]) -> Vec<String> {
    let mut lines: Vec<_> = violations
        .iter()
        .map(|v| format!("{:?} {v}", v.kind))
        .collect();
    lines.sort();
    lines
}

#[test]
fn raw_json_reports_every_fault_once() {
    let task = json!({
        "id": { "nested": [1] },
        "status": { "state": 0, "timestamp": [] },
        "history": [null, { "role": "ROLE_USER", "parts": [{ "text": 1 }, {}, { "raw": "*" }] }],
    });
    assert_eq!(
        shown(&Task::validate_json(&task)),
        [
            "Invalid history[0]: expected an object, found null",
            "Invalid history[1].messageId: is required",
            "Invalid history[1].parts[0].text: expected a string, found a number",
            "Invalid history[1].parts[1]: needs exactly one of text, raw, url, data",
            "Invalid history[1].parts[2].raw: is not valid base64",
            "Invalid id: expected a string, found an object",
            "Invalid status.timestamp: expected an RFC 3339 timestamp, found an array",
            "Tolerated status.state: must not be TASK_STATE_UNSPECIFIED",
        ]
    );
}

#[test]
fn required_fields_may_be_empty_but_not_missing() {
    assert_eq!(
        shown(&AgentSkill::validate_json(
            &json!({ "id": "s", "name": "S", "tags": null })
        )),
        [
            "Tolerated description: is required",
            "Tolerated tags: is required"
        ]
    );
    assert_eq!(AgentSkill::new("s", "S", "").validate(), []);
}

#[test]
fn typed_values() {
    let artifact = Artifact::new(["a"]).with_artifact_id("a");
    let task = Task::new("", TaskState::Working)
        .with_artifacts([artifact.clone(), artifact.with_parts([""; 0])]);
    assert_eq!(
        shown(&task.validate()),
        [
            "Invalid artifacts[1].parts: must not be empty",
            "Invalid id: must not be empty",
            "Tolerated artifacts[1]: repeats the id \"a\"",
        ]
    );
    assert_eq!(Message::user("hi").validate(), []);
}

#[test]
fn rules_from_the_prose_do_not_stop_reading() {
    let request = ListTasksRequest::from_json(r#"{"pageSize": 0, "historyLength": -1}"#).unwrap();
    assert_eq!(
        shown(&request.validate()),
        [
            "Tolerated historyLength: must not be negative",
            "Tolerated pageSize: must be from 1 to 100"
        ]
    );
    assert_eq!(
        request
            .with_page_size(100)
            .with_history_length(0)
            .validate(),
        []
    );
    assert_eq!(
        APIKeySecurityScheme::new("body", "key").validate()[0].path,
        "location"
    );
}

#[test]
fn pointers_follow_the_input_s_spelling() {
    let card = json!({ "security_schemes": { "a/b~": { "mtls_security_scheme": 1 } } });
    let violation = AgentCard::from_value(card.clone()).unwrap_err();
    assert_eq!(
        violation.path,
        r#"securitySchemes["a/b~"].mtlsSecurityScheme"#
    );
    assert_eq!(card.pointer(&violation.pointer), Some(&json!(1)));
}
