//! Schemas that a team does not own: OpenAPI's, and those that name each other by URL.

use a2a_codegen::contract::Agent;
use serde_json::{Value, json};

use crate::references::{input_accepts, load_files, type_names};
use crate::support::*;

const API: &str = "
openapi: 3.0.3
components:
  schemas:
    User:
      type: object
      vendorHint: {$ref: nowhere}
      required: [id, password]
      properties:
        id: {type: integer, format: int32, readOnly: true}
        password: {type: string, format: byte, writeOnly: true}
        pet: {$ref: '#/components/schemas/Pet'}
    Pet:
      oneOf: [{$ref: '#/components/schemas/Cat'}, {$ref: '#/components/schemas/Dog'}]
      discriminator: {propertyName: kind, mapping: {dog: Dog}}
    Cat: {type: object, properties: {kind: {type: string}, lives: {type: integer}}}
    Dog: {type: object, properties: {kind: {type: string}, bark: {type: string}}}
";

fn users() -> Agent {
    let user = "{$ref: 'api.yaml#/components/schemas/User'}";
    let contract = with_skill(&format!("input: {user}, output: {user}"));
    load_files(&[("a.yaml", &contract), ("api.yaml", API)]).unwrap()
}

#[test]
fn a_property_is_there_only_in_its_own_direction() {
    let agent = users();
    let output = agent.skills[0].output.as_ref().unwrap();
    let output_accepts = |value: Value| agent.types.accepts(&output.shape, &value);

    assert!(agent.warnings.is_empty(), "{}", agent.warnings);
    assert!(input_accepts(&agent, json!({"password": "YQ=="})));
    assert!(
        !input_accepts(&agent, json!({"password": "YQ"}))
            && !input_accepts(&agent, json!({"id": 1}))
    );
    assert!(output_accepts(json!({"id": 1})) && !output_accepts(json!({"id": 1_u64 << 31})));
    assert!(!output.schema.to_string().contains("password"));
}

#[test]
fn a_discriminator_keeps_the_names_of_its_arms() {
    let agent = users();
    let with_pet = |pet| input_accepts(&agent, json!({"password": "", "pet": pet}));
    assert_eq!(
        type_names(&agent),
        ["Cat", "Dog", "Pet", "User", "UserInput"]
    );
    assert!(with_pet(json!({"kind": "Cat", "bark": 1})) && with_pet(json!({"kind": "dog"})));
    assert!(!with_pet(json!({"kind": "dog", "bark": 1})) && !with_pet(json!({"kind": "Dog"})));
}

fn pets(base: &str, input: &str) -> Agent {
    let api = format!(
        "$defs:
  Pet: {{required: [kind], properties: {{kind: {{type: string}}}}, {base}}}
  Cat: {{allOf: [{{$ref: '#/$defs/Pet'}}, {{properties: {{lives: {{type: integer}}}}}}]}}
  Dog: {{allOf: [{{$ref: '#/$defs/Pet'}}, {{required: [bark], properties: {{bark: {{type: string}}}}}}]}}
  Pug: {{allOf: [{{$ref: '#/$defs/Dog'}}]}}"
    );
    let contract = with_skill(&format!("input: {input}"));
    load_files(&[("a.yaml", &contract), ("api.yaml", &api)]).unwrap()
}

#[test]
fn a_base_with_a_discriminator_stands_for_its_subtypes() {
    let base = "discriminator: {propertyName: kind, mapping: {dog: '#/$defs/Dog'}}";
    let listing = format!("{base}, oneOf: [{{$ref: '#/$defs/Cat'}}, {{$ref: '#/$defs/Dog'}}]");
    let pet = "{$ref: 'api.yaml#/$defs/Pet'}";
    let choice = "{anyOf: [{$ref: 'api.yaml#/$defs/Cat'}, {$ref: 'api.yaml#/$defs/Dog'}]}";
    for (base, input, names) in [
        (base, pet, &["AnyPet", "Cat", "Dog", "Pet", "Pug"][..]),
        (&listing, pet, &["AnyPet", "Cat", "Dog"]),
        (base, choice, &["Cat", "Dog", "RunInput"]),
    ] {
        let agent = pets(base, input);
        assert_eq!(type_names(&agent), names);
        for (value, is_valid) in [
            (json!({"kind": "dog", "bark": "woof", "lives": "x"}), true),
            (json!({"kind": "Cat", "lives": 9}), true),
            (
                json!({"kind": "Pug", "bark": "yip"}),
                names.contains(&"Pug"),
            ),
            (json!({"kind": "Pet"}), names.contains(&"Pet")),
            (json!({"kind": "dog", "lives": 9}), false),
            (json!({"kind": "Cat", "lives": "x"}), false),
            (json!({"kind": "Fish"}), false),
        ] {
            assert_eq!(
                input_accepts(&agent, value.clone()),
                is_valid,
                "{base} {input} {value}"
            );
        }
    }
    let cat = pets(base, "{$ref: 'api.yaml#/$defs/Cat'}");
    assert_eq!(type_names(&cat), ["Cat"]);
    assert!(
        input_accepts(&cat, json!({"kind": "Cat"})) && !input_accepts(&cat, json!({"kind": "dog"}))
    );
}

#[test]
fn subtypes_are_found_in_other_files() {
    let base =
        "required: [kind], properties: {kind: {type: string}}, discriminator: {propertyName: kind}";
    let listing = format!("{base}, oneOf: [{{$ref: cat.yaml}}, {{$ref: Dog.yaml}}]");
    let extend = |field| format!("{{allOf: [{{$ref: Pet.yaml}}, {{required: [{field}]}}]}}");
    let api = "components: {schemas: {Pet: {$ref: Pet.yaml}, Cat: {$ref: cat.yaml}, Dog: {$ref: Dog.yaml}}}";
    for (base, has_own) in [(base, true), (&listing, false)] {
        let contract = with_skill("input: {$ref: 'api.yaml#/components/schemas/Pet'}")
            + &format!("$defs: {{Fish: {}}}", extend("fins"));
        let agent = load_files(&[
            ("a.yaml", &contract),
            ("api.yaml", api),
            ("Pet.yaml", &format!("{{{base}}}")),
            ("cat.yaml", &extend("lives")),
            ("Dog.yaml", &extend("bark")),
        ]);
        let agent = agent.unwrap();
        for (value, is_valid) in [
            (json!({"kind": "Cat", "lives": 9}), true),
            (json!({"kind": "Dog", "bark": 1}), true),
            (json!({"kind": "Fish", "fins": 2}), has_own),
            (json!({"kind": "Dog", "lives": 9}), false),
            (json!({"kind": "Eel"}), false),
        ] {
            assert_eq!(
                input_accepts(&agent, value.clone()),
                is_valid,
                "{base} {value}"
            );
        }
    }
}

#[test]
fn a_meta_schema_can_turn_a_vocabulary_off() {
    let schema =
        "{$schema: 'https://a.example/meta.yaml', properties: {a: {minimum: 9}, b: false}}";
    let contract = with_skill(&format!("input: {schema}"));
    let agent = load_files(&[
        (
            "a.yaml",
            &(contract + "schemaFolders: {'https://a.example/': vendor}"),
        ),
        (
            "vendor/meta.yaml",
            "$vocabulary: {'https://json-schema.org/draft/2020-12/vocab/applicator': true}",
        ),
    ]);
    let agent = agent.unwrap();
    assert!(input_accepts(&agent, json!({"a": 1})) && !input_accepts(&agent, json!({"b": 1})));
}

#[test]
fn a_url_is_read_from_the_folder_that_the_contract_maps_it_to() {
    let load_with = |reference: &str| {
        let contract = with_skill(&format!("input: {{$ref: '{reference}'}}"));
        load_files(&[
            (
                "a.yaml",
                &(contract + "schemaFolders: {'https://shop.example/v1/': vendor}"),
            ),
            (
                "vendor/cart.json",
                r#"{"$defs": {"Cart": {"$id": "types/", "$ref": "total"}}}"#,
            ),
            ("vendor/types/total.json", r#"{"const": 1}"#),
            ("secret.json", "{}"),
        ])
    };
    let agent = load_with("https://shop.example/v1/cart.json#/$defs/Cart").unwrap();
    assert!(input_accepts(&agent, 1.into()) && !input_accepts(&agent, 2.into()));
    for outside in [
        "https://other.example/a.json",
        "https://shop.example/v1/..%2Fsecret.json",
    ] {
        assert_mentions(load_with(outside).unwrap_err(), &["schemaFolders"]);
    }
}

#[test]
fn a_dynamic_reference_is_refused_only_where_it_is_dynamic() {
    let tree = "{$dynamicAnchor: node, type: array, items: {$dynamicRef: '#node'}}";
    let load_with =
        |input: &str| load_files(&[("a.yaml", &with_skill(input)), ("tree.yaml", tree)]);
    let agent = load_with("input: {$ref: tree.yaml}").unwrap();
    assert!(input_accepts(&agent, json!([[]])) && !input_accepts(&agent, json!([1])));
    let extended = "input: {$dynamicAnchor: node, $ref: tree.yaml, maxItems: 1}";
    let agent = load_with(extended).unwrap();
    assert!(input_accepts(&agent, json!([[[]]])) && !input_accepts(&agent, json!([[[], []]])));
    let both = load_with(&format!("{extended}, output: {{$ref: tree.yaml}}"));
    assert_mentions(both.unwrap_err(), &["depending on how it is reached"]);
}

#[test]
fn a_contract_can_keep_the_properties_that_it_does_not_name() {
    let contract = with_skill("input: {properties: {data: {properties: {a: {}}}}}");
    let kept = |text: String| {
        format!("{:?}", load(text).unwrap().types)
            .matches("Kept")
            .count()
    };
    assert_eq!(
        (
            kept(contract.clone()),
            kept(contract + "keepUnknownProperties: true")
        ),
        (0, 2)
    );
}

#[test]
fn draft_07_ignores_what_stands_beside_a_reference() {
    let schema = "{$schema: 'http://json-schema.org/draft-07/schema#', $ref: '#/definitions/Roll', \
        type: [number, object], maximum: 1, definitions: {Roll: {required: [min]}}}";
    let agent = load(with_skill(&format!("input: {schema}"))).unwrap();
    assert!(input_accepts(&agent, 2.into()) && !input_accepts(&agent, json!({})));
    assert_mentions(agent.warnings, &["`maximum` is ignored"]);
}

#[test]
fn draft_07_ignores_an_id_beside_a_reference() {
    let schema = "{$schema: 'http://json-schema.org/draft-07/schema#', $id: 'https://a.example/v1/', \
        items: {$id: 'https://a.example/v2/', $ref: size}, \
        definitions: {Old: {$id: size, const: 1}, New: {$id: 'https://a.example/v2/size', const: 2}}}";
    let agent = load(with_skill(&format!("input: {schema}"))).unwrap();
    assert!(input_accepts(&agent, json!([1])) && !input_accepts(&agent, json!([2])));
}
