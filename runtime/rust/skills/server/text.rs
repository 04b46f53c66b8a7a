//! Payloads as text, for callers who send and read nothing else.

use a2a_types::tables::skills as table;
use a2a_types::{Part, Violation};
use serde_json::Value;

use super::json_in_text::{ARRAY, JsonReader, OBJECT, latest_turn, unfenced};
use super::outline::{arms, choices_of};

/// A string as it is, and any other value as JSON followed by `end`.
pub(super) fn text_part(part: &Part, end: &str) -> Part {
    match part.as_data().unwrap_or(&Value::Null) {
        Value::String(text) => Part::text(text),
        data => Part::text(format!("{data}{end}")),
    }
}

/// The JSON value that text stands for, not yet validated.
pub(super) fn read_text(text: &str, schema: &Value) -> Result<Value, Vec<Violation>> {
    let allowed = arms(schema, schema);
    let choices = Vec::from_iter(allowed.iter().flat_map(choices_of));
    let open = allowed.iter().filter(|arm| choices_of(arm).is_empty());
    let types = Vec::from_iter(open.map(|arm| arm["type"].as_str().unwrap_or("any")));
    let bare = unfenced(text);
    if let Some(meant) = named(bare, &choices, &types) {
        return Ok(meant);
    }
    let takes_string = types.contains(&"string");
    let fits = |value: &Value| !takes_string || types_of(value).iter().any(|it| types.contains(it));
    let mut reader = JsonReader::default();
    if let Some(whole) = reader.parse(bare).filter(fits) {
        return Ok(whole);
    }
    if takes_string {
        // Space around a date or a code is no part of it.
        let is_code = |arm: &Value| arm.get("format").or(arm.get("pattern")).is_some();
        let is_trimmed = allowed.iter().any(is_code);
        return Ok(if is_trimmed { bare } else { text }.into());
    }
    let prose = latest_turn(text);
    for (container, brackets) in [("object", OBJECT), ("array", ARRAY)] {
        if types.contains(&container) || types.contains(&"any") {
            let mut found = reader.search(prose, brackets).into_iter();
            let Some(first) = found.next() else { continue };
            if found.any(|other| other.value != first.value) {
                return Err(fault(table::SEVERAL_VALUES));
            }
            if !first.follows_an_object_start(prose) {
                return Ok(first.value);
            }
        }
    }
    let is_structure = |name: &&str| matches!(*name, "object" | "array" | "null");
    if choices.is_empty() && types.iter().all(is_structure) {
        return Err(fault(table::NO_JSON));
    }
    Ok(text.into())
}

/// The fault of a value as a whole.
pub(super) fn fault(description: &str) -> Vec<Violation> {
    vec![Violation::new("", description)]
}

/// The one choice, truth value or null that a word names, in any case.
fn named(text: &str, choices: &[&Value], types: &[&str]) -> Option<Value> {
    if choices.iter().any(|choice| *choice == text) {
        return Some(text.into());
    }
    let word = text.trim_end_matches(['.', '!']);
    let word = word.trim_matches(['"', '\'', '`']).to_lowercase();
    let is_named = |choice: &&&Value| choice.as_str().is_some_and(|it| it.to_lowercase() == word);
    match Vec::from_iter(choices.iter().filter(is_named))[..] {
        [&only] => return Some(only.clone()),
        [] if !types.contains(&"string") => {}
        _ => return None,
    }
    let spellings = [
        (Value::Bool(true), table::YES, "boolean"),
        (Value::Bool(false), table::NO, "boolean"),
        (Value::Null, table::NOTHING, "null"),
    ];
    spellings.into_iter().find_map(|(value, words, name)| {
        let is_allowed = types.contains(&name) || choices.contains(&&value);
        (is_allowed && words.contains(&word.as_str())).then_some(value)
    })
}

/// The types that a value may have, other than a string, which is never unquoted.
fn types_of(value: &Value) -> &[&str] {
    match value {
        Value::Null => &["null"],
        Value::Bool(_) => &["boolean"],
        Value::Number(_) => &["integer", "number"],
        Value::String(_) => &[],
        Value::Array(_) => &["array"],
        Value::Object(_) => &["object"],
    }
}
