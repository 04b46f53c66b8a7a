//! Reading an enum by name or by number.

use super::{Scalar, Wire, quote};

/// An enum, as the macro describes it.
pub(crate) trait Enumeration: Wire + Copy + 'static {
    const VALUES: &'static [EnumValue<Self>];
    /// The proto's name for number 0, which the Rust enum need not have.
    const ZERO: &'static str;
}

pub(crate) struct EnumValue<T> {
    pub value: T,
    pub name: &'static str,
    pub number: i32,
    #[cfg(feature = "schemars")]
    pub doc: &'static str,
}

pub(crate) fn from_scalar<T: Enumeration>(scalar: Scalar<'_>) -> Result<T, String> {
    let mut values = T::VALUES.iter();
    let known = match &scalar {
        Scalar::Text(name) => values.find(|value| value.name == name),
        Scalar::Number(number) => values.find(|value| number.as_f64() == Some(value.number.into())),
        Scalar::Bool(_) => None,
    };
    known.map(|known| known.value).ok_or_else(|| {
        let found = match &scalar {
            Scalar::Text(name) => quote(name),
            Scalar::Number(number) => number.to_string(),
            Scalar::Bool(value) => value.to_string(),
        };
        let names = T::VALUES.iter().map(|value| value.name);
        let names: Vec<_> = names.filter(|name| *name != T::ZERO).collect();
        format!("expected one of {}, found {found}", names.join(", "))
    })
}
