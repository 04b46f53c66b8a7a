//! What generated payload types stand on: holding a value to its JSON Schema.
//!
//! The types say what a value looks like, and the schema what else it must satisfy. Plain serde
//! checks only the first, so read untrusted JSON through [`Model`] or [`Payload`].

use std::borrow::Cow;
use std::marker::PhantomData;
use std::sync::OnceLock;

use a2a_types::{Violation, parse_json};
use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize};
pub use serde_json::Value;
use serde_path_to_error::Segment;
pub use uuid::Uuid;

use super::debug::debug_as;
use super::validator::{Compiled, NO_ARM_FITS, Reading, violation};

/// A string in the format `date`.
pub type Date = chrono::NaiveDate;
/// A string in the format `date-time`. It keeps its offset.
pub type DateTime = chrono::DateTime<chrono::FixedOffset>;

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// A generated struct or enum.
pub trait Model: Serialize + DeserializeOwned {
    /// Reads and writes values of this type.
    fn payload() -> Payload<Self>;

    /// Reads JSON text that fits the type's schema.
    fn from_json(json: impl AsRef<[u8]>) -> Result<Self, Violation> {
        Self::payload().parse(parse_json(json.as_ref())?)
    }

    /// Writes JSON text, if the value fits the type's schema.
    fn to_json(&self) -> Result<String, Violation> {
        Ok(Self::payload().dump(self)?.to_string())
    }
}

/// Reads and writes the values of one generated type, which may be an alias.
pub struct Payload<T> {
    schemas: &'static Schemas,
    name: &'static str,
    marker: PhantomData<fn() -> T>,
}

impl<T> Clone for Payload<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Payload<T> {}

debug_as!(Payload<T>, |it| name: it.name);

impl<T: Serialize + DeserializeOwned> Payload<T> {
    /// Reads a JSON value.
    pub fn parse(self, value: Value) -> Result<T, Violation> {
        self.read(&value)
    }

    /// Like [`parse`](Self::parse), but passes over fields that a newer agent has added to a
    /// closed object.
    pub fn parse_result(self, value: Value) -> Result<T, Violation> {
        self.read_result(&value)
    }

    /// Each fault in a JSON value, up to a limit. Empty if the value can be read.
    pub fn violations(self, value: &Value) -> Vec<Violation> {
        let compiled = self.schemas.compiled(Reading::Exact);
        let found = compiled.violations(self.name, value);
        match found.is_empty() {
            true => Vec::from_iter(convert::<T>(value).err()),
            false => found,
        }
    }

    pub(crate) fn read(self, value: &Value) -> Result<T, Violation> {
        self.schemas.check(self.name, value, Reading::Exact)?;
        convert(value)
    }

    pub(crate) fn read_result(self, value: &Value) -> Result<T, Violation> {
        let check = |reading| self.schemas.check(self.name, value, reading);
        check(Reading::Exact).or_else(|_| check(Reading::Tolerant))?;
        convert(value)
    }

    /// The JSON value, checked.
    pub fn dump(self, value: &T) -> Result<Value, Violation> {
        let json = serde_json::to_value(value).map_err(|error| violation("", error))?;
        self.schemas.check(self.name, &json, Reading::Exact)?;
        Ok(json)
    }
}

/// The schemas of one agent's types. They are compiled when first used.
pub struct Schemas {
    definitions: &'static [(&'static str, &'static str)],
    compiled: [OnceLock<Compiled>; 2],
}

impl Schemas {
    /// Takes each type's name, and its schema as JSON text.
    pub const fn new(definitions: &'static [(&'static str, &'static str)]) -> Self {
        Self {
            definitions,
            compiled: [OnceLock::new(), OnceLock::new()],
        }
    }

    /// The reader and writer of the type with this name.
    pub const fn payload<T>(&'static self, name: &'static str) -> Payload<T> {
        Payload {
            schemas: self,
            name,
            marker: PhantomData,
        }
    }

    /// Reads a value of an untagged union, with the index of the first arm that it fits.
    pub fn first_arm<'de, D: Deserializer<'de>>(
        &self,
        deserializer: D,
        union: &str,
    ) -> Result<(usize, Value), D::Error> {
        let value = Value::deserialize(deserializer)?;
        let find = |reading| {
            let arm = |index| {
                let places = ["anyOf", "oneOf", "else/anyOf", "else/oneOf"].iter();
                let mut paths = places.map(|place| format!("{union}/{place}/{index}"));
                paths.find_map(|path| self.compiled(reading).validator(&path).ok())
            };
            (0..).map_while(arm).position(|it| it.is_valid(&value))
        };
        let index = find(Reading::Exact).or_else(|| find(Reading::Tolerant));
        let index = index.ok_or_else(|| D::Error::custom(NO_ARM_FITS))?;
        Ok((index, value))
    }

    fn check(&self, name: &str, value: &Value, reading: Reading) -> Result<(), Violation> {
        let faults = self.compiled(reading).violations(name, value);
        faults.into_iter().next().map_or(Ok(()), Err)
    }

    fn compiled(&self, reading: Reading) -> &Compiled {
        self.compiled[reading as usize].get_or_init(|| {
            let parsed = |(name, json): &(&'static str, &str)| (*name, default::<Value>(json));
            Compiled::new(self.definitions.iter().map(parsed).collect(), reading)
        })
    }
}

fn convert<T: DeserializeOwned>(value: &Value) -> Result<T, Violation> {
    if holds(value, has_reserved_key) {
        return Err(violation("", "holds a key that serde_json reserves"));
    }
    let mut value = Cow::Borrowed(value);
    if holds(&value, |it| whole_float(it).is_some()) {
        make_whole(value.to_mut());
    }
    // Only an author's own `Deserialize` refuses what the schema took, so tracking can wait for that.
    T::deserialize(&*value).or_else(|_| {
        serde_path_to_error::deserialize(&*value).map_err(|error| {
            let keys = error.path().iter().filter_map(|step| match step {
                Segment::Seq { index } => Some(index.to_string()),
                Segment::Map { key } | Segment::Enum { variant: key } => {
                    Some(key.replace('~', "~0").replace('/', "~1"))
                }
                Segment::Unknown => None,
            });
            let pointer = String::from_iter(keys.map(|key| format!("/{key}")));
            violation(&pointer, error.inner())
        })
    })
}

/// Whether the value, or any within it, passes the test.
fn holds(value: &Value, test: fn(&Value) -> bool) -> bool {
    test(value)
        || match value {
            Value::Array(items) => items.iter().any(|it| holds(it, test)),
            Value::Object(entries) => entries.values().any(|it| holds(it, test)),
            _ => false,
        }
}

/// `Value`'s own `Deserialize` takes this key as an order to parse that entry's string, which would
/// change a free-form field after it was checked.
fn has_reserved_key(value: &Value) -> bool {
    value.get("$serde_json::private::RawValue").is_some()
}

/// Protobuf peers write every number as a float, so 40.0 is an integer.
fn whole_float(value: &Value) -> Option<i64> {
    let float = value.as_f64().filter(|_| value.is_f64())?;
    (float.fract() == 0.0 && float.abs() <= MAX_SAFE_INTEGER).then_some(float as i64)
}

fn make_whole(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(entries) => entries.values_mut().for_each(make_whole),
        _ => {
            if let Some(whole) = whole_float(value) {
                *value = whole.into();
            }
        }
    }
}

/// Reads a value of a tagged union, with the index of its tag.
#[doc(hidden)]
pub fn tagged_arm<'de, D: Deserializer<'de>>(
    deserializer: D,
    key: &str,
    tags: &[&str],
) -> Result<(usize, Value), D::Error> {
    let value = Value::deserialize(deserializer)?;
    let index = tags.iter().position(|tag| value[key] == *tag);
    let unknown = || D::Error::custom(format_args!("`{key}` should be one of {tags:?}"));
    Ok((index.ok_or_else(unknown)?, value))
}

/// Reads a union's value as the arm that was chosen for it.
#[doc(hidden)]
pub fn read<T: DeserializeOwned, E: serde::de::Error>(value: Value) -> Result<T, E> {
    serde_json::from_value(value).map_err(E::custom)
}

/// Reads a field that is there as `Some`, even if it is null.
#[doc(hidden)]
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

/// Reads JSON text that the generator wrote.
#[doc(hidden)]
pub fn default<T: DeserializeOwned>(json: &str) -> T {
    parse_json(json.as_bytes())
        .and_then(|value| convert(&value))
        .expect("the generator checked this value")
}
