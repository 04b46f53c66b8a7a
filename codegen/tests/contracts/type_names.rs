//! What payload types are called.

use serde_json::{Value, json};

use crate::references::type_names;
use crate::support::*;

fn names(schema: &Value) -> Vec<String> {
    let agent = load(with_skill(&format!("input: {schema}"))).unwrap();
    type_names(&agent).into_iter().map(str::to_owned).collect()
}

#[test]
fn copies_of_a_titled_type_are_one_type() {
    let point = json!({"title": "Geo Point", "properties": {"kind": {"title": "Kind", "enum": ["a", "b"]}}});
    let schema = json!({"properties": {"from": point, "stops": {"items": point}}});
    assert_eq!(names(&schema), ["GeoPoint", "GeoPointKind", "RunInput"]);
}

#[test]
fn a_name_that_is_made_up_stays_short() {
    let nest = |inner, field: &str| json!({"properties": {field: inner}});
    let schema = [
        "postalAddress",
        "preferredRecipient",
        "deliveryInstructions",
    ]
    .into_iter()
    .fold(json!({"enum": ["a", "b"]}), nest);
    assert_eq!(
        names(&schema),
        [
            "RunInput",
            "RunInputDeliveryInstructions",
            "RunInputInstructionsPreferredRecipient",
            "RunInputPreferredRecipientPostalAddress"
        ]
    );
}

#[test]
fn an_arm_keeps_its_name_when_it_requires_more() {
    let union = |required: &[&str]| json!({"anyOf": [{"required": required, "properties": {"card": {}}}, {"required": ["iban"]}]});
    for required in [
        &[][..],
        &["card"],
        &["card", "cvc"],
        &["cvc", "card"],
        &["zip", "card", "cvc"],
    ] {
        assert_eq!(
            names(&union(required)),
            ["RunInput", "RunInputOption1", "RunInputOption2"]
        );
    }
    let arm = |kind, required: &[&str]| json!({"required": required, "properties": {"kind": {"const": kind}, "api": {"const": "v1"}}});
    let tagged = json!({"oneOf": [arm("card", &["api", "kind"]), arm("bank", &["kind"])]});
    assert_eq!(names(&tagged), ["RunInput", "RunInputBank", "RunInputCard"]);
}

#[test]
fn arms_that_change_places_are_found_to_be_renamed() {
    let agent = |arms: &str| load(with_skill(&format!("input: {{oneOf: [{arms}]}}"))).unwrap();
    let (card, bank) = ("{required: [card]}", "{required: [iban]}");
    let old = agent(&format!("{card}, {bank}"));
    let grown = agent(&format!(
        "{{required: [cvc, card]}}, {bank}, {{required: [cash]}}"
    ));
    assert_eq!(grown.renamed_types(&old), []);
    assert_eq!(
        agent(&format!("{bank}, {card}")).renamed_types(&old),
        [
            ("RunInputOption1", "RunInputOption2"),
            ("RunInputOption2", "RunInputOption1")
        ]
    );
}

#[test]
fn a_setting_overrides_a_name() {
    let generate = |names: &str| {
        let config = format!(
            "sources = [{{ path = 'a.yaml', names = {{ {names} }} }}]\n[[target]]\nlang = 'python'\nout = 'out'"
        );
        let folder = Folder::with(&[
            ("a.yaml", &with_skill("input: {required: [a]}")),
            ("a2a-codegen.toml", &config),
        ]);
        let targets = a2a_codegen::Config::targets(folder.path("a2a-codegen.toml").as_ref())?;
        targets[0].sources[0].load()
    };
    let agent = generate("RunInput = 'Job'").unwrap();
    assert_eq!(type_names(&agent), ["Job"]);
    assert_eq!(
        agent.skills[0].input.as_ref().unwrap().shape.name(),
        Some("Job")
    );
    assert_mentions(
        generate("RunInpt = 'Job'").unwrap_err(),
        &["did you mean `RunInput`?"],
    );
    assert_mentions(
        generate("RunInput = 'my job'").unwrap_err(),
        &["try `MyJob`"],
    );
}
