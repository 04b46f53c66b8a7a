use a2a_codegen::contract;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::*;

/// Another team's card, whose skill `quote` takes the media type that `entry` describes.
fn foreign_card(mut entry: Value) -> Value {
    entry["mediaType"] = "application/vnd.Example.Order+json".into();
    let hint =
        json!({"skillId": "quote", "canonicalInputMode": "application/vnd.example.order+json"});
    json!({
        "name": "Supplier",
        "url": "https://supplier.example",
        "capabilities": {"extensions": [{
            "uri": "https://a2a-protocol.org/extensions/media-type-schemas/v1",
            "params": {"schemas": [entry], "skills": [hint]},
        }]},
        "skills": [{"id": "quote", "name": "Quote"}],
    })
}

#[test]
fn cards_of_every_generation_are_read_as_the_clients_read_them() {
    for case in cases("cards") {
        match (
            load(&case["input"]),
            a2a_types::compat::read_card(case["input"].clone()),
        ) {
            (Ok(agent), Ok(card)) => {
                assert_eq!(agent.card.with_supported_interfaces(agent.interfaces), card);
            }
            (Err(error), Err(_)) => assert_mentions(error, &["agent.yaml", "Agent Card"]),
            (ours, theirs) => panic!("{}: {:?} but {:?}", case["name"], ours.err(), theirs.err()),
        }
    }
}

#[test]
fn other_files_are_said_to_be_no_card() {
    for text in [
        "[]",
        "text",
        "{name: app, version: 1.0.0, dependencies: {}}",
        "{name: site, url: 'https://site.example'}",
    ] {
        assert_mentions(load(text).unwrap_err(), &["A2A Agent Card"]);
    }
}

#[test]
fn an_older_card_may_have_an_input_of_its_own() {
    let mut card = cases("cards").remove(0)["input"].take();
    card["skills"][0]["input"] = json!({"city": "a name"});
    let agent = load(card).unwrap();
    assert!(agent.skills[0].input.is_none());
    assert_mentions(agent.warnings, &["this key is ignored"]);
}

#[test]
fn what_a_card_loses_in_its_1_0_form_is_a_warning() {
    let card = "{name: A, url: 'https://agent.example', skills: [], securitySchemes: {x: {type: hmac}}, security: [{x: []}]}";
    let agent = load(card).unwrap();
    assert_eq!(agent.card.security_requirements.len(), 1);
    assert_mentions(agent.warnings, &["warning: ", "agent.yaml:1:71"]);
}

#[test]
fn a_card_that_follows_the_drafts_is_typed() {
    let agent = load(foreign_card(json!({"schema": {"type": "integer"}}))).unwrap();
    let input = agent.skills[0].input.as_ref().unwrap();
    assert_eq!(input.media_type, "application/vnd.example.order+json");
    assert!(!agent.types.accepts(&input.shape, &"text".into()));
}

#[test]
fn a_schema_by_url_is_checked_against_its_digest() {
    let schemas = r#"{"$defs": {"Order": {"type": "integer"}}}"#;
    let fetch = |digested: &str| {
        let digest = format!(
            "sha256-{}",
            BASE64_STANDARD.encode(Sha256::digest(digested))
        );
        let card = foreign_card(json!({"url": "/schemas.json#/$defs/Order", "digest": digest}));
        let site = Site::serve(&[
            ("/.well-known/agent.json", &card.to_string()),
            ("/schemas.json", schemas),
        ]);
        contract::load(&site.url).unwrap()
    };
    assert_eq!(
        fetch(schemas).skills[0].input.as_ref().unwrap().schema,
        json!({"type": "integer"})
    );
    let tampered = fetch("something else");
    assert!(tampered.skills[0].input.is_none());
    assert_mentions(tampered.warnings, &["does not match its `digest`"]);
}

#[test]
fn a_skill_whose_schema_is_out_of_reach_stays_untyped_with_a_warning() {
    for entry in [
        json!({"url": "https://schemas.example/order.json"}),
        json!({"schema": {}, "dialect": "urn:avro"}),
        json!({}),
    ] {
        let agent = load(foreign_card(entry)).unwrap();
        assert!(agent.skills[0].input.is_none());
        assert_mentions(agent.warnings, &["`quote` stays untyped"]);
    }
}
