//! Strings, booleans, numbers, bytes and timestamps.

use std::sync::LazyLock;

use base64::Engine;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
use base64::engine::GeneralPurpose as Base64;
use base64::engine::general_purpose::{GeneralPurposeConfig, PAD_INDIFFERENT};
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use base64::engine::simd::Simd as Base64;
use serde::{Serialize, Serializer};
use serde_json::Number;

use super::{Presence, Scalar, Wire, quote};
use crate::Timestamp;

impl Wire for String {
    const EXPECTED: &'static str = "a string";
    const OPTION_PRESENCE: Presence = Presence::Implicit;

    fn is_default(&self) -> bool {
        self.is_empty()
    }

    #[inline]
    fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
        match scalar {
            Scalar::Text(text) => Ok(text.into_owned()),
            other => Err(other.mismatch::<Self>()),
        }
    }

    #[inline]
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }

    fixed_schema!({ "type": "string" });
}

impl Wire for bool {
    const EXPECTED: &'static str = "a boolean";

    fn is_default(&self) -> bool {
        !self
    }

    fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
        match scalar {
            Scalar::Bool(value) => Ok(value),
            other => Err(other.mismatch::<Self>()),
        }
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(*self)
    }

    fixed_schema!({ "type": "boolean" });
}

/// A number, bare or in quotes.
fn number<T: Wire>(scalar: Scalar<'_>) -> Result<Number, String> {
    match scalar {
        Scalar::Number(number) => Ok(number),
        Scalar::Text(text) => text
            .parse()
            .map_err(|_| super::read::mismatch::<T>(&quote(&text))),
        other => Err(other.mismatch::<T>()),
    }
}

fn integer<T: Wire + TryFrom<i128>>(scalar: Scalar<'_>, format: &str) -> Result<T, String> {
    let number = number::<T>(scalar)?;
    let whole_float = || number.as_f64().filter(|float| float.fract() == 0.0);
    // The cast saturates, which leaves a huge value out of range.
    let whole = number
        .as_i128()
        .or_else(|| whole_float().map(|float| float as i128));
    let whole = whole.ok_or_else(|| super::read::mismatch::<T>(&number.to_string()))?;
    T::try_from(whole).map_err(|_| format!("{number} is out of range for {format}"))
}

macro_rules! integers {
    ($($integer:ty = $format:literal),*) => {$(
        impl Wire for $integer {
            const EXPECTED: &'static str = "an integer";

            fn is_default(&self) -> bool {
                *self == 0
            }

            fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
                integer(scalar, $format)
            }

            fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                self.serialize(serializer)
            }

            fixed_schema!({ "type": "integer", "format": $format });
        }
    )*};
}

integers!(i32 = "int32", u32 = "uint32", i64 = "int64");

impl Wire for f64 {
    const EXPECTED: &'static str = "a number";

    fn is_default(&self) -> bool {
        *self == 0.0
    }

    fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
        let number = number::<Self>(scalar)?;
        number
            .as_f64()
            .ok_or_else(|| format!("{number} is out of range for double"))
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(*self)
    }

    fixed_schema!({ "type": "number" });
}

impl Wire for Vec<u8> {
    const EXPECTED: &'static str = "a base64 string";

    fn is_default(&self) -> bool {
        self.is_empty()
    }

    fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
        match scalar {
            Scalar::Text(text) => decode_base64(&text).ok_or_else(|| "is not valid base64".into()),
            other => Err(other.mismatch::<Self>()),
        }
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64[0].encode(self))
    }

    fixed_schema!({ "type": "string", "contentEncoding": "base64" });
}

/// The standard alphabet, which is written, and the URL-safe one.
static BASE64: LazyLock<[Base64; 2]> = LazyLock::new(|| {
    // Protobuf's own parsers ignore the spare bits of the last character.
    base64_engines(PAD_INDIFFERENT.with_decode_allow_trailing_bits(true))
});

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn base64_engines(config: GeneralPurposeConfig) -> [Base64; 2] {
    [Base64::standard(config), Base64::url_safe(config)]
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn base64_engines(config: GeneralPurposeConfig) -> [Base64; 2] {
    use base64::alphabet::{STANDARD, URL_SAFE};
    [STANDARD, URL_SAFE].map(|alphabet| Base64::new(&alphabet, config))
}

fn decode_base64(text: &str) -> Option<Vec<u8>> {
    if text.ends_with('=') && !text.len().is_multiple_of(4) {
        return None;
    }
    BASE64.iter().find_map(|engine| engine.decode(text).ok())
}

impl Wire for Timestamp {
    const EXPECTED: &'static str = "an RFC 3339 timestamp";
    const PRESENCE: Presence = Presence::Essential;

    fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
        match scalar {
            Scalar::Text(text) => text
                .parse()
                .map_err(|error| format!("{error}, found {}", quote(&text))),
            other => Err(other.mismatch::<Self>()),
        }
    }

    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.serialize(serializer)
    }

    fixed_schema!({ "type": "string", "format": "date-time" });
}
