//! Interprets the table of repairs.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::answer_table::Fix;
use super::json::{Object, find, remove, take};
use super::table::MAPPING;
use crate::tables::client as table;
use crate::{ModelType, TaskState};

/// Repairs the answers of one call, after the model has refused them.
#[derive(Debug, Default)]
pub struct AnswerRepair {
    /// The `taskId` and the `contextId` that the call has met.
    pub ids: HashMap<&'static str, String>,
    /// What has been repaired. It quotes nothing of the answers.
    pub notes: BTreeSet<String>,
    numbers: HashMap<&'static str, usize>,
}

/// Where a value lies in its parent.
#[derive(Clone, Copy)]
enum Position {
    Item(usize),
    Field { is_appended: bool },
}

impl AnswerRepair {
    /// A value of the named type for the model to read again, or `None` for an event to skip.
    pub fn repair(&mut self, type_name: &str, value: Value) -> Option<Value> {
        if type_name == "StreamResponse" && !value.is_object() {
            return None;
        }
        let upgraded = super::upgrade(type_name, value.clone());
        if upgraded != value {
            self.notes.insert(table::IRREGULAR_FORMS.into());
        }
        self.value(type_name, upgraded, Position::Item(0))
    }

    fn value(&mut self, type_name: &str, mut value: Value, at: Position) -> Option<Value> {
        let (Some(rule), Value::Object(record)) = (MAPPING.repairs.get(type_name), &mut value)
        else {
            return Some(value);
        };
        for &(name, fix) in rule.fixes {
            let given = take(record, name).map(|(_, given)| given);
            let field = format!("{type_name}.{name}");
            if let Some(fixed) = self.field(fix, given, &field, record, at) {
                record.insert(name.into(), fixed);
            }
        }
        while let Some(name) = refused_field(type_name, &value) {
            let record = value.as_object_mut()?;
            let has = |name: &&str| find(record, name).is_some_and(|it| *it != json!([]));
            if !rule.needs.is_empty() && !rule.needs.iter().any(has) {
                let what = format_args!("an empty or unknown {type_name}");
                self.notes.insert(table::left_out(what));
                return None;
            }
            let is_blank = |name: &&&str| find(record, name).is_some_and(|it| it == "");
            let has_several = rule.needs.iter().filter(|it| has(it)).count() > 1;
            let blank = rule.needs.iter().find(is_blank).filter(|_| has_several);
            let name = blank.copied().unwrap_or(&name);
            let may_go = blank.is_some() || rule.expendable.contains(&name);
            if !may_go || remove(record, name).is_none() {
                break;
            }
            (self.notes).insert(table::left_out(format_args!("{type_name}.{name}")));
        }
        Some(value)
    }

    fn field(
        &mut self,
        fix: Fix,
        given: Option<Value>,
        field: &str,
        record: &Object,
        at: Position,
    ) -> Option<Value> {
        let filled = match (fix, given) {
            (Fix::Type(name) | Fix::Sift(name), Some(Value::Array(items))) => {
                let items = items.into_iter().enumerate().filter_map(|(index, item)| {
                    let item = self.value(name, item, Position::Item(index));
                    let item = item.filter(|it| !it.is_null())?;
                    if matches!(fix, Fix::Sift(_)) && refused_field(name, &item).is_some() {
                        (self.notes).insert(table::left_out(format_args!("an item of {field}")));
                        return None;
                    }
                    Some(item)
                });
                return Some(items.collect());
            }
            (Fix::Type(name) | Fix::Sift(name), given) => {
                let is_appended = record.get("append") == Some(&Value::Bool(true));
                return self.value(name, given?, Position::Field { is_appended });
            }
            (Fix::Base64, Some(Value::String(text))) => {
                let digits = text.rsplit(";base64,").next().unwrap_or_default();
                let digits: String = digits.split_ascii_whitespace().collect();
                if digits != text {
                    self.notes.insert(table::unwrapped(field));
                }
                return Some(digits.into());
            }
            (Fix::Prose, Some(Value::String(text))) => json!({"parts": [{"text": text}]}),
            (Fix::Reply, Some(Value::Object(mut message))) => {
                message.retain(|key, it| {
                    key != "role" || !it.is_string() || it == "ROLE_USER" || it == "ROLE_AGENT"
                });
                return Some(message.into());
            }
            (Fix::Flag, Some(given)) if !given.is_boolean() => {
                match given.to_string().trim_matches('"').to_lowercase().as_str() {
                    "true" | "1" => true.into(),
                    "false" | "0" => false.into(),
                    _ => return Some(given),
                }
            }
            (Fix::Status, Some(event)) if has_state(&event) => return Some(event),
            (Fix::Status, Some(mut task)) if !task["id"].is_null() => {
                task["status"] = json!({"state": TaskState::Unspecified});
                task
            }
            (Fix::Status | Fix::Reply, Some(_)) => {
                self.notes.insert(table::left_out(field));
                return None;
            }
            (Fix::Base64 | Fix::Prose | Fix::Reply | Fix::Flag | Fix::Status, given) => {
                return given;
            }
            (Fix::Known(_) | Fix::Numbered(_), Some(Value::Number(id))) => id.to_string().into(),
            (_, Some(given)) if given != "" && given != json!([]) => return Some(given),
            (Fix::Known(name), _) => (self.ids.get(name).map(|id| json!(id)))
                .or_else(|| find(record, "taskId").cloned())
                .unwrap_or(table::UNKNOWN_ID.into()),
            (Fix::Numbered(word), _) => {
                let last = self.numbers.get(word);
                let number = match at {
                    Position::Item(index) => index,
                    Position::Field { is_appended } => {
                        last.map_or(0, |last| last + usize::from(!is_appended))
                    }
                };
                self.numbers.insert(word, number);
                format!("{word}-{number}").into()
            }
            (Fix::Assume(text), _) => text.into(),
            (Fix::Blank, _) => json!([{"text": ""}]),
        };
        self.notes.insert(table::filled_in(field));
        Some(filled)
    }
}

fn has_state(event: &Value) -> bool {
    refused_field("TaskStatus", &json!({"state": event["status"]["state"]})).is_none()
}

/// The field in which the model finds its first fault. It is empty for the value as a whole.
fn refused_field(type_name: &str, value: &Value) -> Option<String> {
    let fault = ModelType::named(type_name)?.canonicalize(value).err()?;
    fault.path.split(['.', '[']).next().map(Into::into)
}
