//! The extensions through which a card describes typed skills, one module each.

pub(super) mod agent_id;
pub(super) mod invocation_hints;
pub(super) mod media_type_schemas;
pub(super) mod skill_details;
pub(super) mod structured_input;

use std::collections::HashSet;

use a2a_types::tables::skills::STRUCTURED_INPUT_URI;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::diagnostic::Report;
use crate::source::{Document, pointer};

const EXTENSIONS: &str = "/capabilities/extensions";

/// Whether an extension is one of these, which come and go with the skills that need them.
pub(crate) fn describes_skills(uri: &str) -> bool {
    let lists = [
        media_type_schemas::SCHEMAS,
        invocation_hints::SKILLS,
        skill_details::SKILLS,
    ];
    [agent_id::URI, STRUCTURED_INPUT_URI].contains(&uri) || lists.iter().any(|list| list.uri == uri)
}

/// An entry of an extension's list, and its JSON Pointer in the card.
pub(crate) type Located<T> = (String, T);

/// A list among an extension's parameters.
pub(crate) struct List {
    uri: &'static str,
    description: &'static str,
    key: &'static str,
    /// The field that tells the entries apart.
    identity: &'static str,
}

impl List {
    /// The entries in a card. One that is malformed is skipped with a warning.
    pub fn read<T: DeserializeOwned>(
        &self,
        card: &Document,
        report: &mut Report,
    ) -> Vec<Located<T>> {
        let Some(list) = self.pointer(&card.value) else {
            return Vec::new();
        };
        let entries = card.value.pointer(&list).and_then(Value::as_array);
        let read = |(index, entry)| {
            let at = pointer::child(&list, index);
            let skipped = |cause| card.warning(&at, format!("this entry is skipped: {cause}"));
            let entry = T::deserialize(entry).map_err(|cause| report.push(skipped(cause)));
            Some((at, entry.ok()?))
        };
        entries
            .into_iter()
            .flatten()
            .enumerate()
            .filter_map(read)
            .collect()
    }

    pub fn is_in(&self, card: &Value) -> bool {
        self.pointer(card).is_some()
    }

    /// Adds entries to a card, and declares the extension if need be.
    pub fn append(&self, card: &mut Value, entries: &[impl Serialize]) {
        if entries.is_empty() {
            return;
        }
        declare(card, self.uri, self.description, (self.key, json!([])));
        if let Some(list) = self.entries_mut(card) {
            list.extend(entries.iter().map(|entry| json!(entry)));
        }
    }

    /// Removes the entries with some identities, and the extension if that empties it.
    pub fn remove(&self, card: &mut Value, unwanted: &HashSet<&str>) {
        if let Some(list) = self.entries_mut(card) {
            let is_unwanted = |identity: &str| unwanted.contains(identity);
            list.retain(|entry| !entry[self.identity].as_str().is_some_and(is_unwanted));
            if list.is_empty() {
                withdraw(card, self.uri);
            }
        }
    }

    fn entries_mut<'a>(&self, card: &'a mut Value) -> Option<&'a mut Vec<Value>> {
        let list = self.pointer(card)?;
        card.pointer_mut(&list)?.as_array_mut()
    }

    fn pointer(&self, card: &Value) -> Option<String> {
        let index = position(card, self.uri)?;
        Some(format!("{EXTENSIONS}/{index}/params/{}", self.key))
    }
}

fn position(card: &Value, uri: &str) -> Option<usize> {
    let extensions = card.pointer(EXTENSIONS)?.as_array()?;
    extensions.iter().position(|it| it["uri"] == uri)
}

/// Adds an extension to a card's capabilities, or the parameter that its declaration lacks.
fn declare(card: &mut Value, uri: &str, description: &str, (key, default): (&str, Value)) {
    let declared = position(card, uri);
    let Some(Value::Array(extensions)) = card.pointer_mut(EXTENSIONS) else {
        return;
    };
    let index = declared.unwrap_or_else(|| {
        extensions.push(json!({"uri": uri, "description": description}));
        extensions.len() - 1
    });
    let params = &mut extensions[index]["params"];
    if !params.is_object() {
        *params = json!({});
    }
    if params[key].is_null() {
        params[key] = default;
    }
}

fn withdraw(card: &mut Value, uri: &str) {
    if let Some(Value::Array(extensions)) = card.pointer_mut(EXTENSIONS) {
        extensions.retain(|it| it["uri"] != uri);
    }
}
