//! Checks a value against its schema before it is sent.

use std::fmt;

use a2a_codegen::contract::{Agent, Payload, Skill};
use a2a_codegen::source::pointer;
use a2a_types::tables::schemas::MAX_FAULTS;
use a2a_types::{Metadata, Violation};
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, ValidationOptions};
use serde::Serialize;
use serde_json::Value;

use super::mock::METADATA_KEY;
use super::schema::Schema;

/// The generator's own check is made for examples, and gives up on more. The schema alone judges those.
const MANY_VALUES: usize = 10_000;

/// One way in which a value breaks its schema.
#[derive(Clone, Debug, Serialize)]
pub struct Fault {
    /// The JSON Pointer to the faulty value.
    pub pointer: String,
    pub description: String,
}

/// All that is wrong with a value. It displays as one line for each fault.
#[derive(Clone, Debug, Serialize)]
pub struct Faults(Vec<Fault>);

impl Faults {
    pub fn into_violations(self) -> Vec<Violation> {
        let violation = |fault: Fault| {
            let mut violation = Violation::new(&fault.pointer, fault.description);
            violation.pointer = fault.pointer;
            violation
        };
        self.0.into_iter().map(violation).collect()
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|fault| {
            let place = match fault.pointer.as_str() {
                "" => String::new(),
                pointer => format!("{pointer}: "),
            };
            write!(f, "\n  {place}{}", fault.description)
        })
    }
}

/// Judges a value as the agent's generated types do.
pub fn payload(agent: &Agent, payload: &Payload, value: &Value) -> Result<(), Faults> {
    let is_large = count(value) > MANY_VALUES;
    if !is_large && agent.types.accepts(&payload.shape, value) {
        return Ok(());
    }
    schema(&payload.schema, value)?;
    let (pointer, description) = match unsafe_integer(value) {
        _ if is_large => return Ok(()),
        Some(pointer) => (pointer, "is beyond 2^53 - 1, which JavaScript would round"),
        None => (String::new(), "has a value outside its format"),
    };
    Err(Faults(vec![Fault {
        pointer,
        description: description.to_owned(),
    }]))
}

fn count(value: &Value) -> usize {
    1 + match value {
        Value::Array(items) => items.iter().map(count).sum(),
        Value::Object(fields) => fields.values().map(count).sum(),
        _ => 0,
    }
}

/// The JSON Pointer to the first number that is too large for an integer of a payload.
fn unsafe_integer(value: &Value) -> Option<String> {
    let below = |key: &str, child| Some(pointer::child("", key) + &unsafe_integer(child)?);
    match value {
        Value::Array(items) => {
            (items.iter().enumerate()).find_map(|(index, it)| below(&index.to_string(), it))
        }
        Value::Object(fields) => fields.iter().find_map(|(key, it)| below(key, it)),
        _ => (value.as_f64()?.abs() >= 2f64.powi(53)).then(String::new),
    }
}

/// Judges a message's metadata, if the skill has a schema for it. A mock's wishes are no part of it,
/// unless the schema has a field of that name.
pub fn metadata(agent: &Agent, skill: &Skill, metadata: &Metadata) -> Result<(), Faults> {
    let Some(expected) = &skill.input_metadata else {
        return Ok(());
    };
    let mut own = metadata.clone();
    let mut fields = Schema::new(&expected.schema).fields().into_iter();
    if !fields.any(|it| it == METADATA_KEY) {
        own.shift_remove(METADATA_KEY);
    }
    payload(agent, expected, &own.into())
}

/// Judges a value by a schema that came at run time. One that is not valid leaves it to the agent.
pub fn schema(schema: &Value, value: &Value) -> Result<(), Faults> {
    let Ok(validator) = options().build(schema) else {
        return Ok(());
    };
    let faults = validator.iter_errors(value).flat_map(|it| explain(&it));
    match Vec::from_iter(faults.take(MAX_FAULTS as usize)) {
        faults if faults.is_empty() => Ok(()),
        faults => Err(Faults(faults)),
    }
}

pub fn options() -> ValidationOptions<'static> {
    jsonschema::draft202012::options().should_validate_formats(true)
}

/// Points at the faulty field itself, rather than at the object that has or lacks it.
fn explain(error: &ValidationError) -> Vec<Fault> {
    let place = error.instance_path().to_string();
    let field = |name: &str, description: &str| Fault {
        pointer: pointer::child(&place, name),
        description: description.to_owned(),
    };
    match error.kind() {
        ValidationErrorKind::Required {
            property: Value::String(name),
        } => vec![field(name, "is required")],
        ValidationErrorKind::AdditionalProperties { unexpected } => Vec::from_iter(
            unexpected
                .iter()
                .map(|it| field(it, "is not a known field")),
        ),
        _ => vec![Fault {
            description: (error.masked_with("the value").to_string())
                .trim_start_matches("the value ")
                .to_owned(),
            pointer: place,
        }],
    }
}
