//! A payload's schema as that of a tool's arguments or result, which is always an object.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

use crate::tools::schema::Schema;

/// Whether a payload travels as it is, and not as the one field of an object.
pub fn is_object(schema: &Value) -> bool {
    let schema = Schema::new(schema);
    // Model APIs refuse a union at the top of a tool's schema.
    schema.types() == ["object"] && schema.open_union().is_none()
}

/// A payload's schema with `type: object` and its fields at the top, as MCP requires.
pub fn as_object(schema: &Value, field: &str) -> JsonObject {
    if is_object(schema) {
        let mut top = object(schema.clone());
        // The definition stays where it is too, for the references to it.
        let target = top.get("$ref").and_then(Value::as_str);
        let target = target.and_then(|it| schema.pointer(it.strip_prefix('#')?)?.as_object());
        let is_note = |key: &&String| matches!(key.as_str(), "title" | "description");
        let is_apart =
            |it: &&JsonObject| it.keys().all(|key| is_note(&key) || !top.contains_key(key));
        if let Some(target) = target.filter(is_apart) {
            top.shift_remove("$ref");
            for (keyword, value) in target {
                top.entry(keyword).or_insert(value.clone());
            }
        }
        top.insert("type".to_owned(), "object".into());
        return top;
    }
    with_fields(&[(field, schema)])
}

/// The schema of an object that has each of these payloads as a field.
pub fn with_fields(fields: &[(&str, &Value)]) -> JsonObject {
    let (mut properties, mut definitions) = (JsonObject::new(), JsonObject::new());
    for &(field, schema) in fields {
        // Model APIs want the definitions at the top, where two payloads' could have one name.
        let prefix = match definitions.is_empty() {
            true => String::new(),
            false => format!("{field}."),
        };
        let mut inner = schema.clone();
        move_references(&mut inner, field, &prefix);
        let mut inner = object(inner);
        inner.retain(|keyword, _| keyword != "$id" && keyword != "$schema");
        let own = object(inner.shift_remove("$defs").unwrap_or_default()).into_iter();
        definitions.extend(own.map(|(name, it)| (format!("{prefix}{name}"), it)));
        properties.insert(field.to_owned(), inner.into());
    }
    let required = Vec::from_iter(properties.keys());
    let mut top = object(json!({"type": "object", "required": required, "properties": properties}));
    if !definitions.is_empty() {
        top.insert("$defs".to_owned(), definitions.into());
    }
    top
}

/// Points a schema's references at its new place in a field, and at its prefixed definitions.
fn move_references(schema: &mut Value, field: &str, prefix: &str) {
    match schema {
        Value::Array(items) => (items.iter_mut()).for_each(|it| move_references(it, field, prefix)),
        Value::Object(keywords) => keywords.iter_mut().for_each(|(keyword, value)| {
            match value.as_str().and_then(|it| it.strip_prefix('#')) {
                Some(place) if keyword == "$ref" => {
                    *value = match place.strip_prefix("/$defs/") {
                        Some(name) => format!("#/$defs/{prefix}{name}").into(),
                        None => format!("#/properties/{field}{place}").into(),
                    };
                }
                _ => move_references(value, field, prefix),
            }
        }),
        _ => {}
    }
}

/// The value's fields, if it has any.
pub fn object(value: Value) -> JsonObject {
    match value {
        Value::Object(object) => object,
        _ => JsonObject::new(),
    }
}
