use std::collections::HashSet;

use a2a_codegen::contract::{self, Contract, SkillContract};
use a2a_codegen::ir::{Kind, Shape};
use a2a_types::{AgentCard, AgentInterface, Model};
use schemars::JsonSchema;
use serde_json::{Value, json};

use crate::support::*;

const HIDDEN: &str = "
name: Test
version: 2.1.0
securitySchemes: {key: {apiKeySecurityScheme: {location: header, name: X-Key}}}
skills:
  - {id: open, input: {type: string}}
  - {id: secret, extendedOnly: true, input: {$ref: '#/$defs/Secret'}, asks: {secret: {type: boolean}}}
$defs:
  Secret: {type: object, properties: {code: {type: string}}}
";

/// What a protobuf peer makes of JSON: keys in another order, and every number a double.
fn relayed(value: &Value) -> Value {
    match value {
        Value::Object(members) => members
            .iter()
            .rev()
            .map(|(key, it)| (key, relayed(it)))
            .collect(),
        Value::Array(items) => items.iter().map(relayed).collect(),
        _ => value.as_f64().map_or_else(|| value.clone(), Value::from),
    }
}

fn published(card: &AgentCard) -> Value {
    let current = AgentInterface::new("https://agent.example", "JSONRPC");
    let interfaces = [current.clone(), current.with_protocol_version("0.3")];
    relayed(&a2a_types::compat::publish_card(
        &card.clone().with_supported_interfaces(interfaces),
    ))
}

#[test]
fn a_contract_gives_typed_skills_and_a_card_that_carries_them() {
    let agent = load(example("finance")).unwrap();
    let report = &agent.skills[1];
    let media_types: Vec<_> = report.payloads().map(|it| it.media_type.as_str()).collect();
    let named = |role| format!("application/vnd.finance-analyst.quarterly-report.{role}.v1+json");
    assert_eq!(
        media_types,
        ["input", "output", "chunk", "ask.currency"].map(named)
    );
    assert_eq!(
        agent.card.skills[1].input_modes,
        [
            &named("input"),
            &named("ask.currency"),
            "application/json",
            "text/plain"
        ]
    );
    assert_eq!(
        agent.card.skills[1].output_modes,
        [&named("output"), &named("chunk"), "text/plain"]
    );
    assert_eq!(report.timeout_seconds, Some(300));
    assert_eq!(report.asks[0].answer.shape, Shape::Named("Currency".into()));
    assert_eq!(
        report.asks[0].answer.schema,
        json!({"$ref": "#/$defs/Currency", "$defs": {"Currency": {"enum": ["CNY", "EUR", "USD"]}}})
    );

    let extensions = json!(agent.card.capabilities.extensions);
    assert_eq!(
        extensions[0]["uri"],
        "https://a2a-protocol.org/extensions/media-type-schemas/v1"
    );
    assert_eq!(
        extensions[0]["params"]["schemas"].as_array().unwrap().len(),
        6
    );
    assert_eq!(
        extensions[1]["params"]["skills"][1],
        json!({"skillId": "quarterly-report", "canonicalInputMode": named("input"), "canonicalOutputMode": named("output")})
    );
    assert_eq!(
        extensions[2]["uri"],
        a2a_types::tables::skills::STRUCTURED_INPUT_URI
    );
    assert_eq!(AgentCard::validate_json(&published(&agent.card)), []);
}

#[test]
fn a_running_agent_gives_the_same_result_as_its_contract() {
    let numbers = with_skill(
        "input: {type: integer, maximum: 9223372036854775807, default: 3, examples: [{b: 1, a: 2.5}]}",
    );
    for text in [example("finance"), example("awkward"), numbers] {
        let agent = load(text).unwrap();
        let site = Site::serve(&[(
            "/.well-known/agent-card.json",
            &published(&agent.card).to_string(),
        )]);
        let fetched = contract::load(&site.url).unwrap();
        assert_eq!(essence(&fetched), essence(&agent));
        assert!(fetched.warnings.is_empty(), "{}", fetched.warnings);
        for language in LANGUAGES {
            let files = |agent: &contract::Agent| emit(agent.clone(), language).unwrap();
            assert_eq!(files(&fetched), files(&agent));
        }
        assert_eq!(
            essence(&load(agent.card.to_value()).unwrap()),
            essence(&agent)
        );
    }
}

#[test]
fn the_order_of_keys_changes_nothing() {
    for name in ["finance", "awkward"] {
        let reversed = relayed(&yaml(&example(name)));
        assert_eq!(
            essence(&load(reversed).unwrap()),
            essence(&load(example(name)).unwrap())
        );
    }
}

#[test]
fn a_contracts_own_extension_is_kept_exactly() {
    let extension = json!({"uri": "urn:own", "required": true, "params": {"id": u64::MAX}});
    let agent = load(format!(
        "{}capabilities: {{extensions: [{extension}]}}",
        with_skill("input: {}")
    ));
    assert_eq!(
        json!(agent.unwrap().card.capabilities.extensions[0]),
        extension
    );
}

#[test]
fn required_fields_come_first_in_their_order() {
    let agent = load(with_skill(
        "input: {required: [z, b], properties: {d: {}, b: {}, c: {}, z: {}}, type: object}",
    ))
    .unwrap();
    let Kind::Object(object) = &agent.types.definitions["RunInput"].kind else {
        panic!("not an object");
    };
    assert_eq!(
        Vec::from_iter(object.fields.iter().map(|it| &it.name)),
        ["z", "b", "c", "d"]
    );
}

#[test]
fn the_public_card_has_no_trace_of_an_extended_skill() {
    let agent = load(HIDDEN).unwrap();
    let (public, extended) = (
        agent.card.to_value().to_string(),
        agent.extended_card.as_ref().unwrap(),
    );
    assert!(
        !public.to_lowercase().contains("secret") && !public.contains("structured-input"),
        "{public}"
    );
    assert_eq!(agent.card.capabilities.extended_agent_card, Some(true));
    assert_eq!(extended.skills.len(), 2);
    assert_eq!(
        essence(&load(published(extended)).unwrap()),
        essence(&agent)
    );
}

#[test]
fn media_types_are_valid_and_distinct_for_any_name() {
    let long = "long".repeat(40);
    let ids = [
        "get",
        "Get",
        "GET",
        "a.b",
        "a-b",
        "a_b",
        "a b",
        "翻译",
        "翻譯",
        "2fa",
        "+",
        &long,
        &(long.clone() + "er"),
    ];
    let skills = ids.map(|id| json!({"id": id, "input": {}, "asks": {id: {}, "input": {}}}));
    let agent =
        load(json!({"name": format!("财务 {long}"), "version": "v12-beta", "skills": skills}))
            .unwrap();
    let media_types: HashSet<_> = agent
        .skills
        .iter()
        .flat_map(|it| it.payloads())
        .map(|it| &it.media_type)
        .collect();
    assert_eq!(media_types.len(), 3 * ids.len());
    for media_type in media_types {
        let subtype = media_type.strip_prefix("application/").unwrap();
        let is_allowed =
            |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || "._-+".contains(it);
        assert!(
            subtype.len() <= 127
                && subtype.chars().all(is_allowed)
                && subtype.ends_with(".v12+json"),
            "{subtype}"
        );
    }
}

#[test]
fn media_types_are_stable() {
    let agent = load(example("awkward")).unwrap();
    let inputs = agent
        .skills
        .iter()
        .map(|it| it.input.clone().unwrap().media_type);
    assert_eq!(
        Vec::from_iter(inputs),
        ["type", "2fa-verify-v2-54d91247", "a52a0833"]
            .map(|it| format!("application/vnd.agent-0996dfa4.{it}.input.v0+json"))
    );
}

#[test]
fn what_a_contract_leaves_out_is_derived() {
    let agent =
        load("name: Echo\nversion: 1.10\nskills: [{id: say}, {id: now, output: {type: string}}]")
            .unwrap();
    assert_eq!(agent.card.version, "1.10");
    assert_eq!(agent.card.default_input_modes, ["text/plain"]);
    assert_eq!(agent.card.capabilities.streaming, Some(true));
    assert!(agent.interfaces.is_empty() && agent.skills[0].input.is_none());
    let no_arguments = &agent.skills[1].input.as_ref().unwrap().shape;
    assert!(agent.types.accepts(no_arguments, &json!({})));
    assert!(!agent.types.accepts(no_arguments, &json!({"a": 1})));
}

#[test]
fn all_errors_come_at_once_with_their_places() {
    let error = load(
        "name: Test
version: latest
descripton: x
securityRequirements: [{schemes: {key: {}}}]
skills:
  - id: a
    ouput: {type: string}
    timeoutSeconds: 0
    input: {$ref: '#/$defs/Quater'}
  - id: b
    asks: [currency]
    stream: true
    output: {type: array, items: {$ref: '#/$defs/Quarter'}, minitems: 1}
  - id: b
  - name: nameless
$defs:
  Quarter:
    properties:
      period: {type: text}
",
    );
    assert_mentions(
        error.unwrap_err(),
        &[
            "must start with a number\n --> agent.yaml:2:10",
            "`descripton`\n --> agent.yaml:3:1",
            "did you mean `description`?",
            "unknown security scheme `key`\n --> agent.yaml:4:35",
            "did you mean `output`?",
            "agent.yaml:8:21",
            "did you mean `Quarter`?",
            "agent.yaml:11:5",
            "expected a JSON Schema\n  --> agent.yaml:12:13",
            "agent.yaml:13:61",
            "repeats the id",
            "agent.yaml:15:5",
            "agent.yaml:19:22",
        ],
    );
}

#[test]
fn a_misspelt_key_is_an_error_even_in_a_full_card() {
    let mut card = load(with_skill("name: Run")).unwrap().card.to_value();
    card["supportedInterfaces"] = json!([AgentInterface::new("https://agent.example", "JSONRPC")]);
    card["skills"][0]["inputs"] = json!(["some other tool's key"]);
    assert!(load(&card).is_ok());
    card["skills"][0]["inptu"] = json!({"type": "string"});
    assert_mentions(
        load(&card).unwrap_err(),
        &["unknown key `inptu`", "did you mean `input`?"],
    );
}

#[test]
fn a_thousand_skills_share_their_definitions() {
    let skill = |index| {
        let input = json!({"type": "object", "properties": {"shared": {"$ref": "#/$defs/Shared"}}});
        json!({"id": format!("skill-{index}"), "input": input, "output": {"$ref": "#/$defs/Shared"}})
    };
    let skills = Vec::from_iter((0..1000).map(skill));
    let agent = load(
        json!({"name": "Many", "version": "1", "skills": skills, "$defs": {"Shared": {"enum": ["a", "b"]}}}),
    );
    assert_eq!(agent.unwrap().types.definitions.len(), 1001);
}

/// Something to buy.
#[derive(JsonSchema)]
#[expect(dead_code)]
struct Order {
    quantity: u8,
    note: Option<String>,
    parts: Vec<Order>,
    payment: Payment,
    position: (f64, f64),
    extra: Value,
}

#[derive(JsonSchema)]
#[serde(tag = "kind", rename_all = "camelCase")]
#[expect(dead_code)]
enum Payment {
    Cash,
    Card { number: String },
}

#[test]
fn a_contract_is_built_from_rust_types() {
    let skill = SkillContract::new("order")
        .input::<Order>()
        .output::<u64>()
        .stream::<Value>()
        .asks::<Payment>("payment");
    let contract = Contract::new("Shop", "1.0.0").skill(skill.with("timeoutSeconds", 5));
    let agent = contract.load().unwrap();
    let accepts = |quantity| {
        let order = json!({"quantity": quantity, "parts": [], "payment": {"kind": "cash"}, "position": [1, 2], "extra": null});
        agent.types.accepts(&Shape::Named("Order".into()), &order)
    };
    assert!(accepts(255) && !accepts(256));
    assert_eq!(agent.types.definitions["Order"].docs, "Something to buy.");
    assert!(agent.files.is_empty());

    let folder = Folder::with(&[]);
    contract.write(folder.path("shop.a2a.json")).unwrap();
    assert_eq!(
        essence(&contract::load(&folder.path("shop.a2a.json")).unwrap()),
        essence(&agent)
    );
    let saved = folder.read("shop.a2a.json");
    folder.write(
        "shop.a2a.json",
        format!("\u{feff}{}", saved.replace('\n', "\r\n")),
    );
    contract.check(folder.path("shop.a2a.json")).unwrap();
    folder.write("shop.a2a.json", saved.replace("quantity", "count"));
    let stale = contract.check(folder.path("shop.a2a.json")).unwrap_err();
    assert_mentions(stale, &["shop.a2a.json", "out of date"]);
    assert_mentions(
        contract.with("tgas", 1).load().unwrap_err(),
        &["unknown key `tgas`"],
    );
}
