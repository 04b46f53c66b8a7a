//! Reading and writing a message: its fields, and the arms of its oneof.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde::ser::{SerializeMap, Serializer};

use super::read::Reader;
use super::unknown::Entries;
use super::{Field, Found, Place, Presence, UnknownFields, Wire};

/// A message, as the macros describe it.
pub(crate) trait Object {
    const NAME: &'static str;
    #[cfg(feature = "schemars")]
    const DOC: &'static str;
    const FIELDS: &'static [Field] = &[];
    /// The name of its oneof.
    #[cfg(feature = "schemars")]
    const ONEOF: &'static str = "";
    const ARMS: &'static [Field] = &[];

    /// Reads the next value into `FIELDS[index]`.
    fn read_field<'de, A: MapAccess<'de>>(
        &mut self,
        _index: usize,
        object: &mut A,
        _place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        skip(object)
    }

    /// Keeps the keys that the model does not know. Without an arm, they stand for one.
    fn keep_unknown(&mut self, entries: Entries, has_arm: bool);

    fn unknown_fields(&self) -> Option<&UnknownFields> {
        None
    }

    fn unknown_fields_mut(&mut self) -> Option<&mut UnknownFields> {
        None
    }

    /// Gives `FIELDS[index]` its default value.
    fn clear_field(&mut self, _index: usize) {}

    /// Reads the next value as `ARMS[index]`. A `null` never displaces an arm that is `chosen`.
    fn read_arm<'de, A: MapAccess<'de>>(
        &mut self,
        _index: usize,
        _chosen: bool,
        object: &mut A,
        _place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        skip(object)
    }

    fn write_entries<M: SerializeMap>(&self, _object: &mut M) -> Result<(), M::Error> {
        Ok(())
    }
}

#[inline]
pub(crate) fn write<T: Object, S: Serializer>(value: &T, serializer: S) -> Result<S::Ok, S::Error> {
    let mut object = serializer.serialize_map(None)?;
    value.write_entries(&mut object)?;
    object.end()
}

pub(crate) fn read<'de, T: Object, A: MapAccess<'de>>(
    value: &mut T,
    mut object: A,
    place: &Place<'_>,
) -> Result<Found, A::Error> {
    let (mut seen, mut by_json_name, mut given) = (0_u64, 0_u64, 0_u64);
    let mut choice = Choice::None;
    let mut unknown = None::<Entries>;
    let mut name = place.is_lossless().then(String::new);
    while let Some(key) = object.next_key_seed(KeyOf::<T>(&mut name, PhantomData))? {
        let Some(Key {
            index,
            field,
            spelled,
        }) = key
        else {
            match &mut name {
                Some(name) => {
                    read_unknown(name, unknown.get_or_insert_default(), &mut object, place)?
                }
                None => _ = skip(&mut object)?,
            }
            continue;
        };
        let here = place.field(field.json_name, spelled);
        let bit = 1 << index;
        let is_json_name = spelled == field.json_name;
        // JavaScript's parser cannot see a repeated key, so in every language the last one counts.
        if seen & bit != 0 {
            here.tolerate("appears twice");
            if by_json_name & bit != 0 && !is_json_name {
                skip(&mut object)?;
                continue;
            }
            given &= !bit;
            value.clear_field(index);
            if matches!(choice, Choice::Arm(name) if name == field.json_name) {
                choice = Choice::None;
            }
        }
        by_json_name |= u64::from(is_json_name) << index;
        if let Some(arm) = index.checked_sub(T::FIELDS.len()) {
            let chosen = matches!(choice, Choice::Arm(_));
            let found = value.read_arm(arm, chosen, &mut object, &here)?;
            choice.note::<A::Error>(field, found, place)?;
        } else if value.read_field(index, &mut object, &here)? != Found::Null {
            given |= bit;
        }
        seen |= bit;
    }
    check_missing::<A::Error>(T::FIELDS, given, place)?;
    if let Some(entries) = unknown {
        value.keep_unknown(entries, !matches!(choice, Choice::None));
    } else if !T::ARMS.is_empty() && matches!(choice, Choice::None) {
        let names: Vec<_> = T::ARMS.iter().map(|arm| arm.json_name).collect();
        return place.refuse(format!("needs exactly one of {}", names.join(", ")));
    }
    Ok(Found::Value)
}

#[cold]
fn read_unknown<'de, A: MapAccess<'de>>(
    name: &mut String,
    entries: &mut Entries,
    object: &mut A,
    place: &Place<'_>,
) -> Result<(), A::Error> {
    let mut value = serde_json::Value::Null;
    object.next_value_seed(Reader::element(&mut value, &place.key(name)))?;
    entries.insert(std::mem::take(name), value);
    Ok(())
}

#[inline(always)]
fn check_missing<E: de::Error>(fields: &[Field], given: u64, place: &Place<'_>) -> Result<(), E> {
    for (index, field) in fields.iter().enumerate() {
        if given & (1 << index) == 0 {
            let here = place.field(field.json_name, field.json_name);
            match field.presence {
                Presence::Essential => drop(here.refuse::<E>("is required")?),
                Presence::Required => here.tolerate("is required"),
                Presence::Explicit | Presence::Implicit => {}
            }
        }
    }
    Ok(())
}

#[inline]
pub(crate) fn read_field<'de, T: Wire, A: MapAccess<'de>>(
    slot: &mut T,
    field: &Field,
    object: &mut A,
    place: &Place<'_>,
) -> Result<Found, A::Error> {
    let found = object.next_value_seed(Reader::field(slot, place))?;
    if found == Found::Empty {
        match field.presence {
            Presence::Essential => return slot.check_essential_default(place),
            Presence::Implicit => slot.unset_default(),
            Presence::Required | Presence::Explicit => {}
        }
    }
    Ok(found)
}

/// Reads an enum losslessly. A value that it does not have is kept, and the slot gets `unknown`.
#[cold]
pub(crate) fn read_open_enum<'de, T: Wire, A: MapAccess<'de>>(
    (slot, unknown): (&mut T, T),
    kept: &mut UnknownFields,
    field: &Field,
    object: &mut A,
    place: &Place<'_>,
) -> Result<Found, A::Error> {
    let value: serde_json::Value = object.next_value()?;
    if (value.is_string() || value.is_i64()) && super::read::parse::<T, _>(&value).is_err() {
        *slot = unknown;
        kept.keep_enum_value(field.json_name, value);
        return Ok(Found::Value);
    }
    (Reader::field(slot, place).deserialize(&value)).map_err(de::Error::custom)
}

/// Reads an arm and hands it to `choose`, unless it is absent. A `null` that is a value, as in
/// `{"data": null}`, is found `Empty`: it holds the oneof only until another arm comes.
pub(crate) fn read_arm<'de, T: Wire, A: MapAccess<'de>>(
    chosen: bool,
    object: &mut A,
    place: &Place<'_>,
    choose: impl FnOnce(T),
) -> Result<Found, A::Error> {
    let mut value = T::default();
    let found = match object.next_value_seed(Reader::field(&mut value, place))? {
        Found::Null if chosen || !T::NULLABLE => return Ok(Found::Null),
        Found::Null => Found::Empty,
        _ => Found::Value,
    };
    choose(value);
    Ok(found)
}

pub(crate) fn skip<'de, A: MapAccess<'de>>(object: &mut A) -> Result<Found, A::Error> {
    object.next_value::<IgnoredAny>().map(|_| Found::Null)
}

/// Which arm of the oneof the input has set so far.
enum Choice {
    None,
    NullValue,
    Arm(&'static str),
}

impl Choice {
    fn note<E: de::Error>(
        &mut self,
        arm: &Field,
        found: Found,
        place: &Place<'_>,
    ) -> Result<(), E> {
        match (found, &*self) {
            (Found::Null, _) => {}
            (Found::Empty, _) => *self = Self::NullValue,
            (_, Self::Arm(first)) => {
                place.refuse::<E>(format!(
                    "has both {first} and {}, but may have only one",
                    arm.json_name
                ))?;
            }
            _ => *self = Self::Arm(arm.json_name),
        }
        Ok(())
    }
}

/// A known key. `index` counts the fields and then the arms.
struct Key {
    index: usize,
    field: &'static Field,
    spelled: &'static str,
}

/// Looks a key up among those of `T`. An unknown one is copied if there is a string to hold it.
struct KeyOf<'a, T>(&'a mut Option<String>, PhantomData<T>);

impl<'de, T: Object> DeserializeSeed<'de> for KeyOf<'_, T> {
    type Value = Option<Key>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl<T: Object> Visitor<'_> for KeyOf<'_, T> {
    type Value = Option<Key>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a field name")
    }

    #[inline]
    fn visit_str<E: de::Error>(self, key: &str) -> Result<Self::Value, E> {
        let by_json_name = find::<T>(key, |field| field.json_name);
        let found = by_json_name.or_else(|| find::<T>(key, |field| field.proto_name));
        if let (None, Some(name)) = (&found, self.0) {
            name.push_str(key);
        }
        Ok(found)
    }
}

/// Once inlined, each search is over a constant, and unrolls into a comparison with each name.
#[inline(always)]
fn find<T: Object>(key: &str, spell: impl Fn(&Field) -> &'static str) -> Option<Key> {
    let is_named = |field| spell(field) == key;
    let (index, field) = match T::FIELDS.iter().position(is_named) {
        Some(index) => (index, &T::FIELDS[index]),
        None => {
            let arm = T::ARMS.iter().position(is_named)?;
            (T::FIELDS.len() + arm, &T::ARMS[arm])
        }
    };
    Some(Key {
        index,
        field,
        spelled: spell(field),
    })
}
