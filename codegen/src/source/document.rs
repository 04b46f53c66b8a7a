use serde::de::IgnoredAny;
use serde_json::Value;

use super::Source;
use super::tree::{self, Fault, Positions};
use crate::Result;
use crate::diagnostic::{Diagnostic, Location, Report, Severity, Span};

/// A YAML or JSON document that knows where each of its values is written.
#[derive(Clone, Debug)]
pub struct Document {
    /// Where it was read.
    pub source: Source,
    /// Its content.
    pub value: Value,
    text: String,
    positions: Positions,
}

impl Document {
    /// Parses YAML or JSON, and reports all that keeps it from being one JSON value.
    pub fn parse(source: Source, text: String) -> Result<Self> {
        let parsed = check_json(&source, &text).map_err(|fault| vec![fault]);
        match parsed.and_then(|()| tree::parse(&text)) {
            Ok((value, positions)) => Ok(Self {
                source,
                value,
                text,
                positions,
            }),
            Err(faults) => {
                let diagnostics = faults.into_iter().map(|fault| {
                    let location = Location::new(&source, "", &text, fault.span);
                    Diagnostic::new(Severity::Error, location, fault.message).with_hint(fault.hint)
                });
                Err(diagnostics.collect::<Report>().into())
            }
        }
    }

    /// An error about the value at a JSON Pointer, or the nearest one that would enclose it.
    pub fn error(&self, pointer: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, self.locate(pointer), message)
    }

    /// A warning about the value at a JSON Pointer.
    pub fn warning(&self, pointer: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Warning, self.locate(pointer), message)
    }

    /// Where the value at a JSON Pointer is written.
    pub fn locate(&self, pointer: &str) -> Location {
        let span = self.positions.find(pointer).focus();
        Location::new(&self.source, pointer, &self.text, span)
    }

    /// Where the key of the member at a JSON Pointer is written.
    pub fn locate_key(&self, pointer: &str) -> Location {
        let positions = self.positions.find(pointer);
        let span = positions.key.unwrap_or(positions.value);
        Location::new(&self.source, pointer, &self.text, span)
    }

    /// A scalar as it is written, which tells `1.10` from `1.1`.
    pub(crate) fn spelling(&self, pointer: &str) -> &str {
        let Span { start, end, .. } = self.positions.find(pointer).value;
        let spelling = self.text.get(start as usize..end as usize);
        spelling.unwrap_or_default()
    }

    /// The length of the text in bytes.
    pub(crate) fn size(&self) -> usize {
        self.text.len()
    }
}

/// Holds JSON to its own grammar, since YAML would read a comment or a missing quote in it as text.
fn check_json(source: &Source, text: &str) -> Result<(), Fault> {
    let name = source.file_name().to_lowercase();
    let is_yaml = name.ends_with(".yaml") || name.ends_with(".yml");
    if is_yaml || !text.trim_start().starts_with(['{', '[']) {
        return Ok(());
    }
    let Err(error) = serde_json::from_str::<IgnoredAny>(text) else {
        return Ok(());
    };
    let lines = text.split_inclusive('\n').take(error.line() - 1);
    let line_start: usize = lines.map(str::len).sum();
    let start = text.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let span = Span {
        line: error.line() as u32,
        column: text[line_start..start].chars().count() as u32 + 1,
        start: start as u32,
        end: start as u32,
    };
    let cause = error.to_string();
    let cause = cause.split(" at line ").next().unwrap_or_default();
    Err(Fault {
        span,
        message: format!("invalid JSON: {cause}"),
        hint: Some("JSON has no comments, trailing commas or single quotes; YAML does".into()),
    })
}
