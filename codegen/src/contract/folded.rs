//! Keeps one copy of the definitions that many payloads share.
//!
//! A card repeats them in each payload's schema, which as JSON values can take gigabytes. So the
//! payloads of a large contract lack their `$defs` until [`Agent::unfolded`] adds them.

use std::collections::HashMap;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::bundle::canonical;
use super::{Agent, Payload};

/// The size, as compact JSON, from which a card counts as large.
pub(crate) const LARGE_CARD_BYTES: usize = 1 << 20;

#[derive(Debug)]
pub(crate) struct Folded {
    pub(super) definitions: Map<String, Value>,
    /// The definitions that the schema of each media type needs.
    pub(super) needed: HashMap<String, Vec<String>>,
}

impl Folded {
    pub(super) fn unfold(&self, payload: &mut Payload) {
        if let Some(definitions) = self.definitions_of(&payload.media_type) {
            payload.schema["$defs"] = definitions;
        }
    }

    fn definitions_of(&self, media_type: &str) -> Option<Value> {
        let names = self.needed.get(media_type).filter(|it| !it.is_empty())?;
        let copies = names.iter().map(|it| (it, self.definitions[it].clone()));
        Some(copies.collect())
    }

    /// A card's entry for a media type, with the definitions of its schema.
    fn entry(&self, folded: &Value) -> Option<Value> {
        folded.get("schema").filter(|it| it.is_object())?;
        let definitions = self.definitions_of(folded["mediaType"].as_str()?)?;
        let mut entry = folded.clone();
        entry["schema"]["$defs"] = definitions;
        Some(canonical(&entry))
    }
}

/// Writes a part of a card, unfolding one schema at a time.
struct Unfolding<'a>(&'a Value, &'a Folded);

impl Serialize for Unfolding<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, folded) = *self;
        match (folded.entry(value), value) {
            (Some(entry), _) => entry.serialize(serializer),
            (None, Value::Object(members)) => {
                serializer.collect_map(members.iter().map(|(key, it)| (key, Self(it, folded))))
            }
            (None, Value::Array(items)) => {
                serializer.collect_seq(items.iter().map(|it| Self(it, folded)))
            }
            _ => value.serialize(serializer),
        }
    }
}

impl Agent {
    /// The agent with each schema whole, in its payloads and in its cards.
    pub(crate) fn unfolded(mut self) -> Self {
        let Some(folded) = self.folded.take() else {
            return self;
        };
        let payloads = self.skills.iter_mut().flat_map(|it| it.payloads_mut());
        payloads.for_each(|it| folded.unfold(it));
        for card in [&mut self.card].into_iter().chain(&mut self.extended_card) {
            let extensions = card.capabilities.extensions.iter_mut();
            let params = extensions.filter_map(|it| it.params.as_mut());
            for value in params.flat_map(|it| it.values_mut()) {
                *value = json!(Unfolding(value, &folded));
            }
        }
        self
    }

    /// One of this agent's cards with each schema whole, as compact JSON.
    pub(crate) fn card_text(&self, card: &Value) -> String {
        match &self.folded {
            Some(folded) => serde_json::to_string(&Unfolding(card, folded)).expect("plain JSON"),
            None => card.to_string(),
        }
    }

    /// The same as a value.
    pub(crate) fn card_value(&self, card: Value) -> Value {
        match &self.folded {
            Some(folded) => json!(Unfolding(&card, folded)),
            None => card,
        }
    }
}
