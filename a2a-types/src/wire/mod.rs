//! How the model's types are read from and written to ProtoJSON.
//!
//! The macros turn each declaration into a table of [`Field`]s. One reader walks those tables,
//! either stopping at the first fault (parsing) or noting each and going on (validation).

#[macro_use]
mod impls;
#[macro_use]
mod macros;

mod collections;
pub(crate) mod enumeration;
pub(crate) mod field;
mod free_json;
pub(crate) mod object;
mod place;
pub(crate) mod read;
mod scalars;
#[cfg(feature = "schemars")]
pub(crate) mod schema;
pub(crate) mod unknown;

use std::borrow::Cow;

use serde::de::{self, MapAccess, SeqAccess};
use serde::{Serialize, Serializer};
use serde_json::Number;

use crate::ModelType;
pub(crate) use field::{Field, Presence};
pub use free_json::parse_json;
pub(crate) use place::Place;
pub use unknown::UnknownFields;

/// What reading found at one place.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Found {
    Null,
    /// A value that protobuf cannot tell from an absent one, such as `""` or `[]`.
    Empty,
    Value,
    /// A fault that is already reported.
    Fault,
}

impl Found {
    pub(crate) fn new(is_empty: bool) -> Self {
        if is_empty { Self::Empty } else { Self::Value }
    }
}

/// A JSON value that holds no other.
pub(crate) enum Scalar<'a> {
    Bool(bool),
    Number(Number),
    Text(Cow<'a, str>),
}

impl Scalar<'_> {
    fn kind(&self) -> &'static str {
        match self {
            Self::Bool(_) => "a boolean",
            Self::Number(_) => "a number",
            Self::Text(_) => "a string",
        }
    }

    /// The cause to report when `T` cannot be read from this kind of value.
    pub(crate) fn mismatch<T: Wire>(&self) -> String {
        read::mismatch::<T>(self.kind())
    }
}

/// A type that a field can have. Reading fills in a default value where it lies.
pub(crate) trait Wire: Default {
    /// What error messages call the type, such as "a string".
    const EXPECTED: &'static str;
    /// The presence of an unmarked field of this type.
    const PRESENCE: Presence = Presence::Implicit;
    /// The presence of an unmarked field of this type in an `Option`.
    const OPTION_PRESENCE: Presence = Presence::Explicit;
    /// Whether `null` is a value of this type rather than its absence.
    const NULLABLE: bool = false;

    /// What a lossless reading gives for a name or a number that an enum does not have.
    fn unknown_value() -> Option<Self> {
        None
    }

    fn is_unknown(&self) -> bool {
        false
    }

    /// Whether protobuf takes this value for an absent one.
    fn is_default(&self) -> bool {
        false
    }

    /// Whether nothing is there to write, even for a field that keeps its default.
    fn is_unset(&self) -> bool {
        false
    }

    /// Forgets a value that protobuf takes for an absent one.
    fn unset_default(&mut self) {}

    /// Judges the default value in an essential field.
    fn check_essential_default<E: de::Error>(&self, place: &Place<'_>) -> Result<Found, E> {
        place.refuse("must not be empty")
    }

    fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
        Err(scalar.mismatch::<Self>())
    }

    fn read_array<'de, A: SeqAccess<'de>>(
        &mut self,
        array: A,
        place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        read::refuse_array::<Self, A>(array, place)
    }

    fn read_object<'de, A: MapAccess<'de>>(
        &mut self,
        object: A,
        place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        read::refuse_object::<Self, A>(object, place)
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;

    /// Where a message keeps the keys that the model does not know.
    fn unknown(&self) -> Option<&UnknownFields> {
        None
    }

    fn unknown_mut(&mut self) -> Option<&mut UnknownFields> {
        None
    }

    /// Adds the messages that this type is or holds.
    fn register(_catalog: &mut Vec<ModelType>) {}

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema;
}

/// Serializes a value in its wire form.
pub(crate) struct Written<'a, T>(pub &'a T);

impl<T: Wire> Serialize for Written<'_, T> {
    #[inline]
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.write(serializer)
    }
}

/// Quotes a peer's text for an error message: escaped, and cut short.
pub(crate) fn quote(text: &str) -> String {
    const SHOWN_CHARS: usize = 64;
    match text.char_indices().nth(SHOWN_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
