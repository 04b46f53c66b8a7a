//! What one JSON value says that another does not.

use heck::ToLowerCamelCase;
use serde_json::Value;

use crate::source::pointer;

/// The pointers to the members of `original` that `result` lacks.
pub(super) fn missing(original: &Value, result: &Value) -> Vec<String> {
    let mut found = Vec::new();
    compare(original, result, "", &|_, _| true, &mut found);
    found
}

/// The pointers to the members of `original` that `result` lacks or has another value for.
pub(crate) fn unmatched(original: &Value, result: &Value) -> Vec<String> {
    let mut found = Vec::new();
    compare(original, result, "", &Value::eq, &mut found);
    found
}

fn compare(
    original: &Value,
    result: &Value,
    place: &str,
    agree: &impl Fn(&Value, &Value) -> bool,
    found: &mut Vec<String>,
) {
    let mut member = |place: String, own: &Value, other: Option<&Value>| match other {
        Some(other) => compare(own, other, &place, agree, found),
        None if is_default(own) => {}
        None => found.push(place),
    };
    match (original, result) {
        _ if original.is_null() => {}
        (Value::Object(own), Value::Object(other)) => {
            for (key, value) in own {
                let other = other
                    .get(key)
                    .or_else(|| other.get(&key.to_lower_camel_case()));
                member(pointer::child(place, key), value, other);
            }
        }
        (Value::Array(own), Value::Array(other)) => {
            for (index, value) in own.iter().enumerate() {
                member(pointer::child(place, index), value, other.get(index));
            }
        }
        _ if agree(original, result) => {}
        _ => found.push(place.to_owned()),
    }
}

/// Whether leaving the value out says the same.
fn is_default(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(flag) => !flag,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
    }
}
