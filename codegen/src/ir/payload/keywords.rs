//! Which keywords a schema may have, and what each must hold.

use std::collections::BTreeSet;

use serde_json::Value;

use super::SchemaError;
use super::clause::Node;

pub(super) const TYPES: [&str; 7] = [
    "null", "boolean", "integer", "number", "string", "array", "object",
];

#[derive(Clone, Copy, PartialEq)]
enum Holds {
    Anything,
    Boolean,
    Text,
    Texts,
    Count,
    Number,
    Positive,
    Values,
    Types,
    Schema,
    Schemas,
    SchemaOrSchemas,
    NamedSchemas,
    /// `not`, which is supported only as a spelling of `false`.
    EmptySchema,
}

/// The keywords that constrain a value, with the type of value that each is about.
const CONSTRAINTS: &[(&str, Holds, Option<&str>)] = &[
    ("type", Holds::Types, None),
    ("enum", Holds::Values, None),
    ("const", Holds::Anything, None),
    ("not", Holds::EmptySchema, None),
    ("format", Holds::Text, None),
    ("minLength", Holds::Count, Some("string")),
    ("maxLength", Holds::Count, Some("string")),
    ("pattern", Holds::Text, Some("string")),
    ("minimum", Holds::Number, Some("number")),
    ("maximum", Holds::Number, Some("number")),
    ("exclusiveMinimum", Holds::Number, Some("number")),
    ("exclusiveMaximum", Holds::Number, Some("number")),
    ("multipleOf", Holds::Positive, Some("number")),
    ("items", Holds::SchemaOrSchemas, Some("array")),
    ("prefixItems", Holds::Schemas, Some("array")),
    ("additionalItems", Holds::Schema, Some("array")),
    ("minItems", Holds::Count, Some("array")),
    ("maxItems", Holds::Count, Some("array")),
    ("uniqueItems", Holds::Boolean, Some("array")),
    ("properties", Holds::NamedSchemas, Some("object")),
    ("required", Holds::Texts, Some("object")),
    ("additionalProperties", Holds::Schema, Some("object")),
    ("unevaluatedProperties", Holds::Schema, Some("object")),
    ("patternProperties", Holds::NamedSchemas, Some("object")),
    ("propertyNames", Holds::Schema, Some("object")),
    ("minProperties", Holds::Count, Some("object")),
    ("maxProperties", Holds::Count, Some("object")),
];

/// The keywords that combine schemas, or only describe.
const OTHERS: &[(&str, Holds)] = &[
    ("$ref", Holds::Text),
    ("allOf", Holds::Schemas),
    ("anyOf", Holds::Schemas),
    ("oneOf", Holds::Schemas),
    ("title", Holds::Text),
    ("description", Holds::Text),
    ("deprecated", Holds::Boolean),
    ("default", Holds::Anything),
    ("examples", Holds::Anything),
    ("example", Holds::Anything),
    ("readOnly", Holds::Boolean),
    ("writeOnly", Holds::Boolean),
    ("contentEncoding", Holds::Text),
    ("contentMediaType", Holds::Text),
    ("contentSchema", Holds::Anything),
    ("discriminator", Holds::Anything),
    ("externalDocs", Holds::Anything),
    ("xml", Holds::Anything),
    ("markdownDescription", Holds::Text),
    ("$schema", Holds::Text),
    ("$id", Holds::Text),
    ("id", Holds::Text),
    ("$anchor", Holds::Text),
    ("$comment", Holds::Text),
    ("$defs", Holds::Anything),
    ("definitions", Holds::Anything),
];

const AS_UNION: &str = "write the cases as the arms of a `oneOf`";
const IN_HANDLER: &str = "remove it, and check this in the handler";

/// Valid JSON Schema that has no shape in the IR, with the way around it.
const UNSUPPORTED: &[(&str, &str)] = &[
    ("if", AS_UNION),
    ("then", AS_UNION),
    ("else", AS_UNION),
    ("dependencies", AS_UNION),
    ("dependentRequired", AS_UNION),
    ("dependentSchemas", AS_UNION),
    ("contains", IN_HANDLER),
    ("minContains", IN_HANDLER),
    ("maxContains", IN_HANDLER),
    ("unevaluatedItems", "use `items`"),
    ("$dynamicRef", "use `$ref`"),
    ("$dynamicAnchor", "use `$ref`"),
    ("$recursiveRef", "use `$ref`"),
    ("$recursiveAnchor", "use `$ref`"),
    (
        "nullable",
        "add \"null\" to `type`, as in `type: [string, \"null\"]`",
    ),
];

/// The keywords of a schema that constrain a value.
pub(super) fn constraints(schema: &Value) -> impl Iterator<Item = &str> {
    let keys = schema
        .as_object()
        .into_iter()
        .flat_map(|object| object.keys());
    keys.map(String::as_str)
        .filter(|key| CONSTRAINTS.iter().any(|(name, ..)| name == key))
}

/// The type of value that a keyword is about.
pub(super) fn subject(keyword: &str) -> Option<&'static str> {
    CONSTRAINTS.iter().find(|(name, ..)| *name == keyword)?.2
}

/// Reports each wrong keyword in a schema, and returns the schemas directly below it.
pub(super) fn check<'a>(schema: &Node<'a>, errors: &mut BTreeSet<SchemaError>) -> Vec<Node<'a>> {
    if !schema.value.is_object() && !schema.value.is_boolean() {
        let hint = if schema.pointer.ends_with("/properties/required") {
            "`required` goes beside `properties`, not under it"
        } else {
            "a schema is an object, such as `{type: string}`"
        };
        errors.insert(schema.error("expected a JSON Schema", Some(hint)));
    }
    let mut below = Vec::new();
    for (keyword, node) in schema.entries() {
        match known().find(|(name, _)| *name == keyword) {
            Some((_, holds)) => match mismatch(holds, &node) {
                Some(error) => drop(errors.insert(error)),
                None => below.extend(children(holds, node)),
            },
            None if keyword.starts_with("x-") => {}
            None => drop(errors.insert(unknown(keyword, &node))),
        }
    }
    below
}

fn known() -> impl Iterator<Item = (&'static str, Holds)> {
    CONSTRAINTS
        .iter()
        .map(|&(name, holds, _)| (name, holds))
        .chain(OTHERS.iter().copied())
}

fn children(holds: Holds, node: Node) -> Vec<Node> {
    match holds {
        Holds::Schemas | Holds::SchemaOrSchemas if node.value.is_array() => node.items(),
        Holds::Schema | Holds::SchemaOrSchemas => vec![node],
        Holds::NamedSchemas => node
            .entries()
            .into_iter()
            .map(|(_, schema)| schema)
            .collect(),
        _ => Vec::new(),
    }
}

fn mismatch(holds: Holds, node: &Node) -> Option<SchemaError> {
    let value = node.value;
    let number = value.as_f64();
    let list = value.as_array();
    let (fits, expected) = match holds {
        Holds::Anything | Holds::Schema | Holds::SchemaOrSchemas => return None,
        Holds::Types => return unknown_type(node),
        Holds::EmptySchema => {
            let is_empty = *value == true || value.as_object().is_some_and(|it| it.is_empty());
            return (!is_empty).then(|| node.error("`not` is not supported", Some(IN_HANDLER)));
        }
        Holds::Texts if value.is_boolean() => {
            let hint = "name the field in its object's own list, as in `required: [id]`";
            return Some(node.error("expected a list of names", Some(hint)));
        }
        Holds::Boolean => (value.is_boolean(), "true or false"),
        Holds::Text => (value.is_string(), "a string"),
        Holds::Texts => (
            list.is_some_and(|it| it.iter().all(Value::is_string)),
            "a list of names",
        ),
        Holds::Count => (
            number.is_some_and(|it| it >= 0.0 && it.fract() == 0.0),
            "a whole number, 0 or more",
        ),
        Holds::Number => (number.is_some(), "a number"),
        Holds::Positive => (number.is_some_and(|it| it > 0.0), "a number above 0"),
        Holds::Values => (
            list.is_some_and(|it| !it.is_empty()),
            "a list of one or more values",
        ),
        Holds::Schemas => (
            list.is_some_and(|it| !it.is_empty()),
            "a list of one or more schemas",
        ),
        Holds::NamedSchemas => (value.is_object(), "a map of names to schemas"),
    };
    (!fits).then(|| node.error(format!("expected {expected}"), None))
}

fn unknown_type(node: &Node) -> Option<SchemaError> {
    let names = if node.value.is_array() {
        node.items()
    } else {
        vec![node.clone()]
    };
    let wrong = names
        .iter()
        .find(|name| !TYPES.iter().any(|known| name.value == known))?;
    let hint = match wrong.value {
        Value::Null => "put \"null\" in quotes".to_owned(),
        _ => format!("the types are {}", TYPES.join(", ")),
    };
    Some(wrong.error(format!("{} is not a type", wrong.value), Some(&hint)))
}

fn unknown(keyword: &str, node: &Node) -> SchemaError {
    if let Some((_, way_around)) = UNSUPPORTED.iter().find(|(name, _)| *name == keyword) {
        return node.error(format!("`{keyword}` is not supported"), Some(way_around));
    }
    let closest = known()
        .map(|(name, _)| (strsim::osa_distance(keyword, name), name))
        .min();
    let hint = match closest {
        Some((distance, name)) if distance <= 1 + keyword.len() / 5 => {
            format!("did you mean `{name}`?")
        }
        _ => "fields go under `properties`, and a keyword of your own starts with `x-`".to_owned(),
    };
    node.error(
        format!("`{keyword}` is not a JSON Schema keyword"),
        Some(&hint),
    )
}
