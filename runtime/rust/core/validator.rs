//! Holds JSON values to the schemas that the generator wrote, and explains each fault.

use std::cmp::Reverse;
use std::fmt;

use a2a_types::Violation;
use a2a_types::tables::schemas::MAX_FAULTS;
use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Keyword, ValidationError, Validator, ValidatorMap};
use serde::Deserialize;
use serde_json::{Value, json};

use super::automaton::Automaton;

pub(super) const NO_ARM_FITS: &str = "fits none of the allowed schemas";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    Exact,
    /// Passes over the fields that a newer agent has added to a closed object.
    Tolerant,
}

/// The schemas of one agent's types.
pub(super) struct Compiled {
    document: Value,
    reading: Reading,
    validators: Result<ValidatorMap, String>,
}

impl Compiled {
    pub fn new(definitions: Value, reading: Reading) -> Self {
        let mut document = json!({ "$defs": definitions });
        if let Reading::Tolerant = reading {
            // A condition's key has a `-`. Opening what stands under its `not` would close it.
            let definitions = document["$defs"].as_object_mut().into_iter().flatten();
            definitions
                .filter(|(key, _)| !key.contains('-'))
                .for_each(|(_, schema)| open(schema));
        }
        let options =
            jsonschema::draft202012::options().with_keyword("x-automata", |_, value, _| {
                let unreadable =
                    |error: serde_json::Error| ValidationError::custom(error.to_string());
                Ok(Box::new(Automata::deserialize(value).map_err(unreadable)?))
            });
        Self {
            validators: options
                .build_map(&document)
                .map_err(|error| error.to_string()),
            document,
            reading,
        }
    }

    /// The validator of a type, or of a place in its schema.
    pub fn validator(&self, path: &str) -> Result<&Validator, &str> {
        let validators = self.validators.as_ref().map_err(String::as_str)?;
        validators
            .get(&format!("#/$defs/{path}"))
            .ok_or("no such schema")
    }

    pub fn violations(&self, name: &str, value: &Value) -> Vec<Violation> {
        match self.validator(name) {
            Ok(validator) if validator.is_valid(value) => Vec::new(),
            Ok(validator) => {
                let errors = validator
                    .iter_errors(value)
                    .filter(|it| !self.tolerates(it));
                first_at_each_place(errors.flat_map(|it| self.explain(&it)))
            }
            Err(cause) => vec![violation("", cause)],
        }
    }

    fn tolerates(&self, error: &ValidationError) -> bool {
        self.reading == Reading::Tolerant && unknown_fields(error).is_some()
    }

    /// Points at each faulty field itself, and never quotes the value.
    fn explain(&self, error: &ValidationError) -> Vec<Violation> {
        let place = error.instance_path();
        let child = |key: &str| place.join(key).to_string();
        let format = || {
            let schema = error.schema_path().as_str().strip_suffix("/pattern")?;
            self.document.pointer(schema)?["format"].as_str()
        };
        if let Some(keys @ [_, ..]) = unknown_fields(error) {
            let unknown = |key: &String| violation(&child(key), "is not a known field");
            return keys.iter().take(MAX_FAULTS as usize).map(unknown).collect();
        }
        vec![match error.kind() {
            Kind::Required {
                property: Value::String(key),
            } => violation(&child(key), "is required"),
            Kind::PropertyNames { error } => violation(
                &child(error.instance().as_str().unwrap_or_default()),
                error.masked_with("the key"),
            ),
            Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
                let nearest = self.nearest_arm(context, error);
                return nearest.unwrap_or_else(|| vec![violation(place.as_str(), NO_ARM_FITS)]);
            }
            _ => match format() {
                Some(format) => {
                    violation(place.as_str(), format_args!("expected the format {format}"))
                }
                None => violation(place.as_str(), error.masked()),
            },
        }]
    }

    /// Of the arms whose faults are all inside the value: that which misses the fewest fields, then
    /// that with the fewest faults, then that with the deepest.
    fn nearest_arm(
        &self,
        arms: &[Vec<ValidationError>],
        union: &ValidationError,
    ) -> Option<Vec<Violation>> {
        let place = union.instance_path().as_str();
        let distance = |faults: &Vec<Violation>| {
            let inner = faults
                .iter()
                .filter_map(|it| it.pointer.strip_prefix(place));
            let depths = inner.map(|it| (it, it.matches('/').count()));
            let missing = depths
                .clone()
                .filter(|&(it, depth)| depth == 1 && union.instance().pointer(it).is_none());
            (
                missing.count(),
                faults.len(),
                Reverse(depths.map(|it| it.1).max()),
            )
        };
        arms.iter()
            .map(|errors| first_at_each_place(errors.iter().flat_map(|it| self.explain(it))))
            .filter(|faults| !faults.is_empty() && faults.iter().all(|it| it.pointer != place))
            .min_by_key(distance)
    }
}

/// The fields that a closed object does not allow, if that is the error.
fn unknown_fields<'a>(error: &'a ValidationError) -> Option<&'a [String]> {
    match error.kind() {
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            Some(unexpected)
        }
        _ => None,
    }
}

fn first_at_each_place(violations: impl Iterator<Item = Violation>) -> Vec<Violation> {
    let mut kept: Vec<Violation> = Vec::new();
    for violation in violations {
        if kept.len() == MAX_FAULTS as usize {
            break;
        }
        if kept.iter().all(|it| it.pointer != violation.pointer) {
            kept.push(violation);
        }
    }
    kept
}

pub(super) fn violation(pointer: &str, description: impl fmt::Display) -> Violation {
    let mut violation = Violation::new(pointer, description.to_string());
    violation.pointer = pointer.to_owned();
    violation
}

/// Lets closed objects have more fields, and so lets a value fit several arms of a union.
fn open(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(open),
        Value::Object(keywords) => {
            keywords.retain(|key, value| key != "additionalProperties" || *value != false);
            if keywords.get("oneOf").is_some_and(Value::is_array) {
                let arms = keywords.remove("oneOf");
                keywords.insert("anyOf".to_owned(), arms.into());
            }
            keywords.values_mut().for_each(open);
        }
        _ => {}
    }
}

/// The keyword `x-automata`: patterns that a string must match, each with its source.
#[derive(Deserialize)]
struct Automata(Vec<(String, Automaton)>);

impl Automata {
    fn unmet(&self, instance: &Value) -> Option<&str> {
        let text = instance.as_str()?;
        let (source, _) = self.0.iter().find(|(_, it)| !it.is_match(text))?;
        Some(source)
    }
}

impl<'i> Keyword<'i> for Automata {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        let fault = |source| ValidationError::custom(format!("expected a match for {source}"));
        self.unmet(instance).map(fault).map_or(Ok(()), Err)
    }

    fn is_valid(&self, instance: &'i Value) -> bool {
        self.unmet(instance).is_none()
    }
}
