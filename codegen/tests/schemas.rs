//! What lowering makes of a payload's schema, and what it refuses.

use a2a_codegen::ir::payload::{Lowering, SchemaError};
use a2a_codegen::ir::{Choice, Kind, Shape, Types};
use serde_json::{Map, Value, json};

fn lower(schema: &Value) -> Result<Types, Vec<SchemaError>> {
    let none = Map::new();
    let mut lowering = Lowering::new(schema["$defs"].as_object().unwrap_or(&none));
    lowering.root(schema, "", "Root");
    lowering.finish().0
}

fn accepts(schema: &Value, value: Value) -> bool {
    lower(schema)
        .unwrap()
        .accepts(&Shape::Named("Root".to_owned()), &value)
}

fn reference(name: impl std::fmt::Display) -> Value {
    json!({ "$ref": format!("#/$defs/{name}") })
}

#[test]
fn what_is_no_schema_is_refused_with_its_place() {
    for (schema, pointer, cause) in [
        (json!({ "type": ["string", null] }), "/type/1", "not a type"),
        (json!({ "minimum": "1" }), "/minimum", "expected a number"),
        (json!({ "items": 1 }), "/items", "expected a JSON Schema"),
        (json!({ "pattern": r"(.)\1" }), "/pattern", "backreference"),
        (
            json!({ "not": { "contains": 1 } }),
            "/not/contains",
            "expected a JSON Schema",
        ),
        (reference("A"), "/$ref", "leads nowhere"),
        (
            json!({ "$ref": "#/$defs/A", "$defs": { "A": { "anyOf": [reference("A"), { "type": "string" }] } } }),
            "/$defs/A",
            "leads back to itself",
        ),
    ] {
        let errors = lower(&schema).unwrap_err();
        assert!(
            errors
                .iter()
                .any(|it| it.pointer == pointer && it.message.contains(cause)),
            "{schema}: {errors:?}"
        );
    }
}

#[test]
fn draft_07_tuples_mean_the_same_as_prefix_items() {
    let old = json!({ "items": [{ "type": "string" }], "additionalItems": false, "minItems": 1 });
    let new = json!({ "prefixItems": [{ "type": "string" }], "items": false, "minItems": 1 });
    assert_eq!(lower(&old), lower(&new));
    assert!(accepts(&old, json!(["a"])) && !accepts(&old, json!(["a", "b"])));
}

#[test]
fn a_closed_base_refuses_the_fields_that_extend_it() {
    let base = json!({ "properties": { "a": {} }, "additionalProperties": false });
    let schema = json!({ "allOf": [base, { "properties": { "b": {} } }] });
    assert!(accepts(&schema, json!({ "a": 1 })) && !accepts(&schema, json!({ "b": 1 })));
}

#[test]
fn referenced_arms_keep_their_own_types_and_their_tags_are_found() {
    let arm = |tag| json!({ "type": "object", "required": ["k"], "properties": { "k": { "enum": [tag] } } });
    let schema = json!({
        "type": "object",
        "oneOf": [reference("Cat"), reference("Dog")],
        "$defs": { "Cat": arm("cat"), "Dog": arm("dog"), "Unused": {} },
    });

    let types = lower(&schema).unwrap();

    assert_eq!(
        Vec::from_iter(types.definitions.keys()),
        ["Root", "Cat", "Dog"]
    );
    let Kind::Union(union) = &types.definitions["Root"].kind else {
        panic!("{types:?}")
    };
    assert_eq!(
        union.choice,
        Choice::Tagged {
            property: "k".into(),
            tags: vec!["cat".into(), "dog".into()]
        }
    );
}

#[test]
fn multiples_are_decimal() {
    let schema = json!({ "multipleOf": 0.1 });
    assert!(accepts(&schema, json!(0.3)) && !accepts(&schema, json!(0.35)));
}

#[test]
fn combinations_that_multiply_are_checked_and_not_typed() {
    let choice = |n| json!({ "anyOf": [{ "required": [format!("a{n}")] }, { "required": [format!("b{n}")] }] });
    let schema = json!({ "allOf": Value::from_iter((0..40).map(choice)) });
    let value = |count| Value::from_iter((0..count).map(|n| (format!("b{n}"), 1)));
    assert!(accepts(&schema, value(40)) && !accepts(&schema, value(39)));
    assert_eq!(lower(&schema).unwrap().definitions.len(), 1);
}

#[test]
fn an_object_with_a_condition_is_still_an_object() {
    let schema = json!({ "properties": { "a": {}, "b": {} }, "dependentRequired": { "a": ["b"] } });
    let root = &lower(&schema).unwrap().definitions["Root"];
    assert!(matches!(&root.kind, Kind::Object(it) if it.fields.len() == 2 && !it.rest_is_implied));
    assert!(accepts(&schema, json!({ "a": 1, "b": 1 })) && !accepts(&schema, json!({ "a": 1 })));
}

#[test]
fn what_generation_can_work_out_needs_no_condition() {
    let arm = |tag| json!({ "required": ["k"], "properties": { "k": { "const": tag } } });
    for schema in [
        json!({ "allOf": [{ "properties": { "a": {} } }], "unevaluatedProperties": false }),
        json!({ "oneOf": [arm("a"), arm("b")], "unevaluatedProperties": false }),
        json!({ "required": ["a"], "minProperties": 1 }),
    ] {
        assert!(
            lower(&schema).unwrap().conditions.schemas.is_empty(),
            "{schema}"
        );
    }
}

#[test]
fn a_long_chain_of_objects_needs_no_deep_stack() {
    let link = |n: usize| {
        (
            format!("T{n}"),
            json!({ "properties": { "next": reference(format!("T{}", (n + 1) % 5000)) } }),
        )
    };
    let schema = json!({ "$ref": "#/$defs/T0", "$defs": Value::from_iter((0..5000).map(link)) });
    assert_eq!(lower(&schema).unwrap().definitions.len(), 5000);
}
