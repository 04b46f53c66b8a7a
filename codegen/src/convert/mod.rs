//! Converts cards and protocol documents between A2A 1.0 and 0.3.

mod difference;
mod schema;

use std::fmt;

use a2a_types::compat::{self, CardError, Generation, Reading, RepairKind};
use a2a_types::{AgentCard, Model, ModelType, OPERATIONS};
use serde_json::Value;

pub(crate) use self::difference::unmatched;
pub use self::schema::legacy_definitions;
use crate::diagnostic::suggest;
use crate::source::{Document, pointer};
use crate::{Error, Result, printable};

/// The types that stand alone as documents, beside the operations' requests and responses.
const DOCUMENTS: [&str; 6] = [
    "Message",
    "Part",
    "Artifact",
    "TaskStatus",
    "TaskStatusUpdateEvent",
    "TaskArtifactUpdateEvent",
];

/// A version of the protocol to convert to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Target {
    /// A2A 1.0.
    #[value(name = "1.0")]
    Current,
    /// A2A 0.3.
    #[value(name = "0.3")]
    Legacy,
}

/// A converted document.
#[derive(Clone, Debug)]
pub struct Converted {
    /// Its JSON.
    pub value: Value,
    /// Everything that was left out or guessed.
    pub notes: Vec<Note>,
}

/// Something about one value that the user should know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Note {
    /// The JSON Pointer of the value.
    pub pointer: String,
    /// What happened to it.
    pub message: String,
}

impl Note {
    pub(crate) fn new(pointer: impl Into<String>, message: impl Into<String>) -> Self {
        Self {
            pointer: pointer.into(),
            message: message.into(),
        }
    }
}

impl fmt::Display for Note {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.pointer.is_empty() {
            write!(formatter, "{}: ", printable(&self.pointer))?;
        }
        formatter.write_str(&printable(&self.message))
    }
}

/// Converts a document of any generation. `type_name` is its type's name in 1.0.
pub fn convert(document: &Document, type_name: &str, target: Target) -> Result<Converted> {
    let mut converted = upgrade(document, type_name)?;
    if target == Target::Legacy {
        converted = downgrade(converted, type_name);
        // Reading shortens a version such as 0.2.6, which a 0.3 card gives in full.
        let claimed = &document.value["protocolVersion"];
        if claimed.is_string()
            && document.value.get("supportedInterfaces").is_none()
            && let Some(version) = converted.value.get_mut("protocolVersion")
        {
            *version = claimed.clone();
        }
    }
    if converted.value.get("signatures").is_some() && !keeps_signatures(document, &converted.value)
    {
        let message = "these cover the card as it was, so sign it again";
        converted.notes.push(Note::new("/signatures", message));
    }
    Ok(converted)
}

/// Whether what a signature of the document covers is still the same.
pub(crate) fn keeps_signatures(document: &Document, converted: &Value) -> bool {
    let signed = AgentCard::from_deserializer(&document.value);
    document.value == *converted || signed.is_ok_and(|card| card.to_value() == *converted)
}

fn convertible(type_name: &str) -> Result<&'static ModelType> {
    let shared = OPERATIONS
        .iter()
        .filter(|it| compat::downgrade_request(it, Value::Null).is_ok());
    let mut names: Vec<_> = shared
        .flat_map(|it| [it.request, it.response])
        .chain(DOCUMENTS)
        .collect();
    names.sort_unstable();
    names.dedup();
    let model = ModelType::named(type_name).filter(|_| names.contains(&type_name));
    model.ok_or_else(|| {
        let hint = suggest(type_name, &names)
            .unwrap_or_else(|| format!("use one of {}", names.join(", ")));
        Error::at(
            "--type",
            format_args!("cannot convert `{type_name}`; {hint}"),
        )
    })
}

/// Reads a document of any generation into canonical 1.0.
pub(crate) fn upgrade(document: &Document, type_name: &str) -> Result<Converted> {
    let model = convertible(type_name)?;
    let Reading {
        mut value,
        generation,
        repairs,
    } = read(document, model)?;
    let mut notes: Vec<_> = (repairs.into_iter())
        .filter_map(|repair| match repair.kind {
            RepairKind::Outdated => None,
            RepairKind::Malformed => Some(Note::new(
                repair.pointer,
                format!("repaired: {}", repair.problem),
            )),
            RepairKind::Dropped => Some(Note::new(
                repair.pointer,
                format!("left out: {}", repair.problem),
            )),
        })
        .collect();
    if generation == Generation::First {
        notes.extend(supply_ids(&mut value, model));
    }
    let canonical = model.canonicalize(&value).map_err(|fault| {
        document.error(&fault.pointer, format!("invalid {}: {fault}", model.name))
    })?;
    let unknown = difference::missing(&value, &canonical).into_iter();
    notes.extend(unknown.map(|pointer| Note::new(pointer, "left out: A2A 1.0 has no such field")));
    Ok(Converted {
        value: canonical,
        notes,
    })
}

fn read(document: &Document, model: &ModelType) -> Result<Reading> {
    let json = || document.value.clone();
    if model.name != AgentCard::NAME {
        return Ok(compat::repair(model.name, json()));
    }
    let refuse = |error| Error::at(&document.source, error);
    match compat::read_card(json()) {
        Err(error @ CardError::NotACard(_)) => Err(refuse(error)),
        _ => compat::repair_card(json()).map_err(refuse),
    }
}

/// The first generation had no ids for messages, artifacts or contexts.
fn supply_ids(value: &mut Value, model: &ModelType) -> Vec<Note> {
    let mut notes = Vec::new();
    for fault in model.validate(value) {
        if let Some((parent, key @ ("messageId" | "artifactId" | "contextId"))) =
            fault.pointer.rsplit_once('/')
            && let Some(Value::Object(owner)) = value.pointer_mut(parent)
            && !owner.contains_key(key)
        {
            let id = format!("{}-{}", key.trim_end_matches("Id"), notes.len() + 1);
            notes.push(Note::new(
                &fault.pointer,
                format!("made up as \"{id}\": A2A 0.1 has no `{key}`"),
            ));
            owner.insert(key.to_owned(), id.into());
        }
    }
    notes
}

/// Writes 0.3. What that cannot hold is whatever does not come back when it is read again.
fn downgrade(
    Converted {
        mut value,
        mut notes,
    }: Converted,
    type_name: &str,
) -> Converted {
    let written = compat::downgrade(type_name, value.clone());
    let returned = compat::upgrade(type_name, written.clone());
    let interfaces = value.get_mut("supportedInterfaces").map(Value::take);
    if let Value::Array(interfaces) = interfaces.unwrap_or_default() {
        notes.extend(lost_interfaces(&interfaces, &written));
    }
    let lost = unmatched(&value, &returned).into_iter();
    notes.extend(lost.map(|pointer| Note::new(pointer, "left out: A2A 0.3 cannot hold this")));
    Converted {
        value: written,
        notes,
    }
}

fn lost_interfaces(interfaces: &[Value], written: &Value) -> Vec<Note> {
    let version = &written["protocolVersion"];
    let lost = interfaces
        .iter()
        .enumerate()
        .filter_map(|(index, interface)| {
            let place = pointer::child("/supportedInterfaces", index);
            if interface["protocolVersion"] != *version {
                let message = format!(
                    "left out: a 0.3 card claims one version for all its interfaces, here {version}"
                );
                return Some(Note::new(place, message));
            }
            interface.get("tenant")?;
            Some(Note::new(
                place + "/tenant",
                "left out: A2A 0.3 cannot hold this",
            ))
        });
    lost.collect()
}
