//! What a lossless reading keeps of a document beyond the model.

use std::fmt;

use serde::ser::SerializeMap;
use serde_json::{Map, Value};

pub(crate) type Entries = Map<String, Value>;

/// The keys of an object that the model does not know. Only `from_json_lossless` finds any, and
/// writing the object writes them again.
#[derive(Clone, Default, PartialEq)]
pub struct UnknownFields(Option<Box<Kept>>);

#[derive(Clone, Default, PartialEq)]
struct Kept {
    own: Entries,
    /// Those that lay beside the object, as an arm of a oneof. An enum has no room for them.
    beside: Entries,
    /// What was read for each field whose enum is `Unknown`.
    enum_values: Entries,
}

impl UnknownFields {
    /// The value of a key, or of a field whose enum was read as `Unknown`.
    pub fn get(&self, key: &str) -> Option<&Value> {
        let kept = self.0.as_ref()?;
        kept.own.get(key).or(kept.enum_values.get(key))
    }

    /// The keys and their values.
    pub fn iter(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter().flat_map(|kept| &kept.own)
    }

    /// The keys and their values, to edit. Add none that the model has.
    pub fn edit(&mut self) -> &mut Map<String, Value> {
        &mut self.0.get_or_insert_default().own
    }

    pub(crate) fn keep_enum_value(&mut self, field: &str, value: Value) {
        (self.0.get_or_insert_default().enum_values).insert(field.into(), value);
    }

    pub(crate) fn keep_beside(&mut self, entries: Entries) {
        self.0.get_or_insert_default().beside = entries;
    }

    #[inline]
    pub(crate) fn write<M: SerializeMap>(&self, object: &mut M) -> Result<(), M::Error> {
        (self.0.as_ref()).map_or(Ok(()), |kept| write_all(&kept.own, object))
    }

    #[inline]
    pub(crate) fn write_beside<M: SerializeMap>(&self, object: &mut M) -> Result<(), M::Error> {
        (self.0.as_ref()).map_or(Ok(()), |kept| write_all(&kept.beside, object))
    }
}

#[cold]
fn write_all<M: SerializeMap>(entries: &Entries, object: &mut M) -> Result<(), M::Error> {
    (entries.iter()).try_for_each(|(key, value)| object.serialize_entry(key, value))
}

/// Shows only the keys, since nothing says which values are secrets.
impl fmt::Debug for UnknownFields {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.iter().map(|(key, _)| key);
        f.debug_set().entries(keys).finish()
    }
}
