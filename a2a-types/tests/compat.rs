//! What only Rust's `compat` has: the generation that it sees, and the list of repairs.

use a2a_types::compat::RepairKind::{Dropped, Malformed, Outdated};
use a2a_types::compat::{self, Generation, Reading, RepairKind};
use a2a_types::{ModelType, OPERATIONS, Operation, TaskState};
use serde_json::{Value, json};

const URL: &str = "https://agent.example";

fn interfaces(version: &str) -> Value {
    json!([{"url": URL, "protocolBinding": "JSONRPC", "protocolVersion": version}])
}

fn card(mut fields: Value) -> Value {
    fields["name"] = "Sample".into();
    fields["capabilities"] = json!({});
    fields["defaultInputModes"] = json!(["text/plain"]);
    fields
}

fn repaired(fields: Value) -> Reading {
    compat::repair_card(card(fields)).unwrap()
}

fn places(reading: &Reading) -> Vec<(&str, RepairKind)> {
    let mut places: Vec<_> = reading
        .repairs
        .iter()
        .map(|it| (it.pointer.as_str(), it.kind))
        .collect();
    places.sort_by_key(|(pointer, _)| *pointer);
    places
}

#[test]
fn tells_the_generations_apart() {
    for (fields, generation) in [
        (
            json!({"supportedInterfaces": interfaces("1.0")}),
            Generation::Current,
        ),
        (json!({"url": URL}), Generation::Legacy),
        (
            json!({"url": URL, "authentication": {"schemes": []}}),
            Generation::First,
        ),
        (
            json!({"url": URL, "protocolVersion": "1.0"}),
            Generation::Mixed,
        ),
        (
            json!({"supportedInterfaces": interfaces("1.0"), "security": [{}]}),
            Generation::Mixed,
        ),
    ] {
        assert_eq!(repaired(fields.clone()).generation, generation, "{fields}");
    }
}

#[test]
fn a_published_card_needs_no_repair() {
    let old = card(json!({
        "url": URL,
        "additionalInterfaces": [{"url": URL, "transport": "GRPC"}],
        "supportsAuthenticatedExtendedCard": true,
        "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "Key"}},
        "security": [{"key": []}],
        "skills": [{"id": "a", "name": "A", "security": [{"key": ["write"]}]}],
    }));
    let published = compat::publish_card(&compat::read_card(old).unwrap());
    let reading = compat::repair_card(published).unwrap();
    assert_eq!(
        (reading.generation, reading.repairs),
        (Generation::Dual, vec![])
    );
}

#[test]
fn repairs_point_into_the_input() {
    let reading = repaired(json!({
        "url": URL,
        "default_output_modes": ["text"],
        "securitySchemes": {"a/b": {"type": "hmac"}},
        "skills": [{"id": "a", "security": [{"a/b": []}]}],
    }));
    let expected = [
        ("/default_output_modes", Malformed),
        ("/default_output_modes/0", Malformed),
        ("/securitySchemes/a~1b", Dropped),
        ("/skills/0", Malformed),
        ("/skills/0/security", Outdated),
        ("/url", Outdated),
    ];
    assert_eq!(places(&reading), expected);
}

#[test]
fn keys_that_the_protocol_lacks_are_kept() {
    let skills = json!([{"id": "a", "name": "A", "input": {"type": "text", "a_b": null}}]);
    let reading = repaired(json!({"skills": skills}));
    assert_eq!(
        (&reading.value["skills"], reading.repairs),
        (&skills, vec![])
    );
}

#[test]
fn a_message_has_a_generation_too() {
    let message = |role, part| compat::repair("Message", json!({"role": role, "parts": [part]}));
    let old = message("user", json!({"kind": "text", "text": "a"}));
    assert_eq!(old.generation, Generation::Legacy);
    assert_eq!(
        places(&old),
        [("/parts/0/kind", Outdated), ("/role", Outdated)]
    );
    assert_eq!(
        message("user", json!({"type": "text", "text": "a"})).generation,
        Generation::First
    );
    let typed = json!({"data": {}, "metadata": {"mimeType": "a/b"}});
    assert_eq!(message("ROLE_USER", typed.clone()).value["parts"][0], typed);
    assert_eq!(message("ROLE_USER", typed).generation, Generation::Current);
}

#[test]
fn the_mapping_names_only_what_exists() {
    let mapping = json!(compat::mapping());
    let exists = |name: &Value| {
        let name = name.as_str().unwrap();
        name == "Any" || mapping["types"].get(name).is_some() || ModelType::named(name).is_some()
    };
    let methods = mapping["methods"].as_array().unwrap();
    assert_eq!(methods.len(), OPERATIONS.len() - 1, "all but ListTasks");
    for method in methods {
        assert!(
            Operation::named(method["operation"].as_str().unwrap()).is_some(),
            "{method}"
        );
        assert!(
            exists(&method["request"]) && exists(&method["response"]),
            "{method}"
        );
    }
    for rule in mapping["types"].as_object().unwrap().values() {
        let members = rule
            .get("fields")
            .or(rule.get("arms"))
            .and_then(Value::as_array);
        for type_name in members
            .into_iter()
            .flatten()
            .filter_map(|it| it.get("type"))
        {
            assert!(exists(type_name), "{type_name}");
        }
    }
}

#[test]
fn every_state_has_a_word_and_those_that_end_a_stream_are_final() {
    for state in TaskState::ALL {
        let event = compat::downgrade_event(json!({"statusUpdate": {"status": {"state": state}}}));
        assert_ne!(event["status"]["state"], json!(state));
        assert_eq!(
            event["final"],
            state.is_terminal() || state.is_interrupted()
        );
    }
}
