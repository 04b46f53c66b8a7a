//! Holds a document to the letter of its type, which ordinary reading does not.

use a2a_types::compat::{Repair, RepairKind};
use a2a_types::{ModelType, Violation};
use serde_json::{Map, Value};

use crate::diagnostic::{Diagnostic, Report, Severity, suggest};
use crate::ir::names::Case;
use crate::ir::{Kind, Object, Rest, Shape, Types};
use crate::source::{Document, pointer};

/// Reports each repair that a lenient reading made, and all that is still wrong with its result.
pub(crate) fn check(
    document: &Document,
    repairs: &[Repair],
    model: &ModelType,
    types: &Types,
    report: &mut Report,
) {
    report.extend(repairs.iter().map(|repair| {
        let location = match repair.kind {
            RepairKind::Malformed => document.locate(&repair.pointer),
            _ => document.locate_key(&repair.pointer),
        };
        Diagnostic::new(Severity::Error, location, &repair.problem).with_hint(repair.fix.as_str())
    }));
    let mut spelling = Spelling {
        document,
        types,
        report,
    };
    spelling.check(&document.value, &Shape::Named(model.name.to_owned()), "");
    let violations = model.validate(&document.value);
    report.extend(violations.iter().map(|it| violation(document, it)));
}

/// Reports the security that a card asks for and no caller could meet.
pub(crate) fn check_security(card: &Document, report: &mut Report) {
    let declared = card.value["securitySchemes"].as_object();
    let owners = ["", "/skills/*"].map(|it| format!("{it}/securityRequirements/*/schemes/*"));
    for (at, _) in owners
        .iter()
        .flat_map(|it| pointer::select(&card.value, it))
    {
        let name = pointer::tokens(&at).last().unwrap_or_default();
        if !declared.is_some_and(|all| all.contains_key(&name)) {
            let hint = suggest(&name, declared.into_iter().flat_map(Map::keys).take(100))
                .unwrap_or_else(|| "declare it under `securitySchemes`".to_owned());
            let error = card.error(&at, format!("unknown security scheme `{name}`"));
            report.push(error.with_hint(hint));
        }
    }
}

/// A fault that the model found, at its place in a document.
pub(crate) fn violation(document: &Document, violation: &Violation) -> Diagnostic {
    let hint = match document.value.pointer(&violation.pointer) {
        None => pointer::tokens(&violation.pointer)
            .last()
            .map(|key| format!("add `{key}`")),
        Some(Value::Number(_) | Value::Bool(_)) if violation.description.contains("a string") => {
            Some("put it in quotes".to_owned())
        }
        Some(_) => None,
    };
    let error = document.error(&violation.pointer, violation.to_string());
    error.with_hint(hint)
}

/// Finds unknown keys, and the spellings that readers accept but writers must not use.
struct Spelling<'a> {
    document: &'a Document,
    types: &'a Types,
    report: &'a mut Report,
}

impl Spelling<'_> {
    fn check(&mut self, value: &Value, shape: &Shape, at: &str) {
        match (value, shape, self.types.kind(shape)) {
            (Value::Object(members), _, Some(Kind::Object(object))) => {
                self.object(members, object, at);
            }
            (Value::Number(number), _, Some(Kind::Enum(values))) => {
                let member = values
                    .members
                    .iter()
                    .find(|it| it.number == number.as_i64());
                if let Some(member) = member {
                    let error = self.document.error(at, "an enum is written by its name");
                    let hint = format!("write \"{}\"", member.value);
                    self.report.push(error.with_hint(hint));
                }
            }
            (Value::Array(items), Shape::List(list), _) => {
                for (index, item) in items.iter().enumerate() {
                    self.check(item, &list.items, &pointer::child(at, index));
                }
            }
            (Value::Object(members), Shape::Map(map), _) if map.values != Shape::Any => {
                for (key, member) in members {
                    self.check(member, &map.values, &pointer::child(at, key));
                }
            }
            _ => {}
        }
    }

    fn object(&mut self, members: &Map<String, Value>, object: &Object, at: &str) {
        for (key, member) in members {
            let at = pointer::child(at, key);
            let is_proto_name = |name: &str| key.contains('_') && Case::Snake.apply(name) == *key;
            if let Some(field) = object.field(key) {
                if field.deprecated {
                    let (message, hint) = (format!("`{key}` is deprecated"), field.docs.clone());
                    self.at_key(Severity::Warning, &at, message, hint);
                }
                self.check(member, &field.shape, &at);
            } else if let Some(field) = object.fields.iter().find(|it| is_proto_name(&it.name)) {
                let message = format!("`{key}` must be in camelCase");
                self.at_key(
                    Severity::Error,
                    &at,
                    message,
                    format!("write `{}`", field.name),
                );
                self.check(member, &field.shape, &at);
            } else if !key.starts_with("x-") {
                self.unknown(key, object, &at);
            }
        }
    }

    fn unknown(&mut self, key: &str, object: &Object, at: &str) {
        let names: Vec<_> = object.fields.iter().map(|it| it.name.as_str()).collect();
        let known = || format!("the keys here are {}", names.join(", "));
        let hint = suggest(key, &names).unwrap_or_else(known);
        let (severity, message) = match object.rest {
            Rest::Refused => (Severity::Error, format!("unknown key `{key}`")),
            _ => (
                Severity::Warning,
                format!("unknown key `{key}`, which readers ignore"),
            ),
        };
        self.at_key(severity, at, message, hint);
    }

    fn at_key(&mut self, severity: Severity, at: &str, message: String, hint: String) {
        let location = self.document.locate_key(at);
        self.report
            .push(Diagnostic::new(severity, location, message).with_hint(hint));
    }
}
