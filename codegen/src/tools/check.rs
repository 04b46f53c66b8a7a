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
    if agent.types.accepts(&payload.shape, value) {
        return Ok(());
    }
    schema(&payload.schema, value)?;
    Err(Faults(vec![Fault {
        pointer: String::new(),
        description: "has a value outside its format, or an integer beyond 2^53 - 1".to_owned(),
    }]))
}

/// Judges a message's metadata, if the skill has a schema for it. A mock's wishes are no part of it.
pub fn metadata(agent: &Agent, skill: &Skill, metadata: &Metadata) -> Result<(), Faults> {
    let Some(expected) = &skill.input_metadata else {
        return Ok(());
    };
    let mut own = metadata.clone();
    own.shift_remove(super::mock::METADATA_KEY);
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
