use a2a_types::*;
use serde_json::{Value, json};

fn all() -> Value {
    let mut generator = schemars::SchemaGenerator::default();
    definitions(&mut generator);
    generator.definitions().clone().into()
}

#[test]
fn everything_is_registered_and_described() {
    let all = all();
    for name in [
        "Task",
        "Role",
        "DeviceCodeOAuthFlow",
        "APIKeySecurityScheme",
        "Empty",
    ] {
        assert!(all[name].is_object(), "{name}");
    }
    for (name, schema) in all.as_object().unwrap() {
        let fields = schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|fields| fields.values());
        for described in fields.chain([schema]) {
            assert!(described["description"].is_string(), "{name}");
        }
    }
}

#[test]
fn presence_follows_the_type_or_the_mark() {
    let card = &all()["AgentCard"];
    for (field, presence, is_required) in [
        ("name", "essential", true),
        ("capabilities", "essential", true),
        ("skills", "required", true),
        ("iconUrl", "explicit", false),
        ("provider", "explicit", false),
        ("signatures", "implicit", false),
    ] {
        assert_eq!(card["properties"][field]["x-presence"], presence, "{field}");
        assert_eq!(
            card["required"].as_array().unwrap().contains(&json!(field)),
            is_required
        );
    }
}

#[test]
fn oneofs_and_enums() {
    let all = all();
    assert_eq!(
        all["Part"]["x-oneof"],
        json!({ "name": "content", "arms": ["text", "raw", "url", "data"] })
    );
    assert_eq!(all["Part"]["oneOf"][1], json!({ "required": ["raw"] }));
    assert_eq!(
        all["OAuthFlows"]["properties"]["password"]["deprecated"],
        true
    );
    assert_eq!(all["Role"]["enum"], json!(["ROLE_USER", "ROLE_AGENT"]));
    assert_eq!(all["Role"]["x-zero"], "ROLE_UNSPECIFIED");
}
