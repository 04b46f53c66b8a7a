//! The macros that the model is declared with.

/// Declares messages: structs that read and write ProtoJSON and have a schema.
///
/// Each field ends with its number in the proto: `pub id: String = 1`.
/// A field's presence follows from its type, unless `#[wire(...)]` gives one of the marks on
/// [`Field`](super::Field). `#[check(function)]` names a rule that only validation applies.
/// A first field marked `#[oneof]` holds an enum declared with `oneof!`.
macro_rules! message {
    ($(
        $(#[doc = $doc:literal])*
        pub struct $name:ident {
            $(#[oneof] $(#[doc = $oneof_doc:literal])* pub $oneof:ident: $oneof_type:ty,)?
            $(
                $(#[doc = $field_doc:literal])*
                $(#[wire($($mark:ident),+)])?
                $(#[check($check:path)])?
                pub $field:ident: $type:ty = $number:literal,
            )*
        }
    )+) => {$(
        $(#[doc = $doc])*
        #[derive(Clone, Default, PartialEq)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[doc = $oneof_doc])* pub $oneof: $oneof_type,)?
            $($(#[doc = $field_doc])* pub $field: $type,)*
            /// The keys that the model does not know, after a lossless reading.
            pub unknown: $crate::UnknownFields,
        }

        // A message with no fields leaves parts of this unused.
        #[allow(non_camel_case_types, dead_code, unused_imports, unused_variables)]
        const _: () = {
            use serde::{de::MapAccess, ser::SerializeMap};
            use $crate::wire::object::{self, Object};
            use $crate::wire::{Field, Found, Place, Wire, Written};

            enum Index { $($field),* }

            impl Object for $name {
                const NAME: &'static str = stringify!($name);
                #[cfg(feature = "schemars")]
                const DOC: &'static str = concat!($($doc, "\n"),*);
                const FIELDS: &'static [Field] =
                    &[$(field!($field: $type, $($field_doc)*).numbered($number) $($(.$mark())+)?),*];
                $(
                    #[cfg(feature = "schemars")]
                    const ONEOF: &'static str = <$oneof_type>::ONEOF;
                    const ARMS: &'static [Field] = <$oneof_type>::ARMS;

                    fn read_arm<'de, A: MapAccess<'de>>(
                        &mut self, index: usize, chosen: bool, object: &mut A, place: &Place<'_>,
                    ) -> Result<Found, A::Error> {
                        self.$oneof.read_arm(index, chosen, object, place)
                    }
                )?

                fn read_field<'de, A: MapAccess<'de>>(
                    &mut self, index: usize, object: &mut A, place: &Place<'_>,
                ) -> Result<Found, A::Error> {
                    $(if index == Index::$field as usize {
                        let field = &Self::FIELDS[index];
                        if let Some(unknown) = <$type>::unknown_value()
                            && place.is_lossless()
                        {
                            let (slot, kept) = ((&mut self.$field, unknown), &mut self.unknown);
                            return object::read_open_enum(slot, kept, field, object, place);
                        }
                        let found = object::read_field(&mut self.$field, field, object, place)?;
                        $(if place.is_validating() && found != Found::Fault {
                            $check(&self.$field, place);
                        })?
                        return Ok(found);
                    })*
                    object::skip(object)
                }

                fn keep_unknown(&mut self, entries: $crate::wire::unknown::Entries, has_arm: bool) {
                    $(if !has_arm {
                        self.$oneof = <$oneof_type>::Unknown(Default::default());
                    })?
                    *self.unknown.edit() = entries;
                }

                #[inline]
                fn unknown_fields(&self) -> Option<&$crate::UnknownFields> {
                    Some(&self.unknown)
                }

                fn unknown_fields_mut(&mut self) -> Option<&mut $crate::UnknownFields> {
                    Some(&mut self.unknown)
                }

                #[cold]
                fn clear_field(&mut self, index: usize) {
                    $(if index == Index::$field as usize {
                        self.$field = Default::default();
                    })*
                }

                #[inline]
                fn write_entries<M: SerializeMap>(&self, object: &mut M) -> Result<(), M::Error> {
                    $(self.$oneof.write_entries(object)?;)?
                    $(
                        let field = &Self::FIELDS[Index::$field as usize];
                        if self.$field.is_unknown()
                            && let Some(kept) = self.unknown.get(field.json_name)
                        {
                            object.serialize_entry(field.json_name, kept)?;
                        } else if field.is_written(&self.$field) {
                            object.serialize_entry(field.json_name, &Written(&self.$field))?;
                        }
                    )*
                    self.unknown.write(object)
                }
            }

            impl std::fmt::Debug for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.debug_struct(stringify!($name))
                        $(.field(stringify!($oneof), &self.$oneof))?
                        $(.field(
                            stringify!($field),
                            Self::FIELDS[Index::$field as usize].shown(&self.$field),
                        ))*
                        .finish()
                }
            }
        };

        model!($name);
    )+};
}

/// Declares a oneof as an enum: `enum Name as oneof_name { Variant(Type) = (1, field_name) }`.
/// On the wire it is a message that holds only the oneof. Its default is its first arm.
macro_rules! oneof {
    (@default $first:ident $($rest:ident)*) => { Self::$first(Default::default()) };
    (
        $(#[doc = $doc:literal])*
        pub enum $name:ident as $oneof:ident {$(
            $(#[doc = $arm_doc:literal])*
            $(#[wire($($mark:ident),+)])?
            $variant:ident($type:ty) = ($number:literal, $arm:ident),
        )+}
    ) => {
        $(#[doc = $doc])*
        #[derive(Debug, Clone, PartialEq)]
        #[non_exhaustive]
        // Boxing the large arms would cost an allocation per event and get in the way of patterns.
        #[allow(clippy::large_enum_variant)]
        pub enum $name {
            $($(#[doc = $arm_doc])* $variant($type),)+
            /// A kind that the model does not know. Only a lossless reading gives it.
            Unknown($crate::UnknownFields),
        }

        impl Default for $name {
            fn default() -> Self {
                oneof!(@default $($variant)+)
            }
        }

        const _: () = {
            use serde::{de::MapAccess, ser::SerializeMap};
            use $crate::wire::object::{self, Object};
            use $crate::wire::{Field, Found, Place, Wire, Written};

            enum Index { $($variant),+ }

            impl Object for $name {
                const NAME: &'static str = stringify!($name);
                #[cfg(feature = "schemars")]
                const DOC: &'static str = concat!($($doc, "\n"),*);
                #[cfg(feature = "schemars")]
                const ONEOF: &'static str = stringify!($oneof);
                const ARMS: &'static [Field] =
                    &[$(field!($arm: $type, $($arm_doc)*).numbered($number).optional() $($(.$mark())+)?),+];

                fn read_arm<'de, A: MapAccess<'de>>(
                    &mut self, index: usize, chosen: bool, object: &mut A, place: &Place<'_>,
                ) -> Result<Found, A::Error> {
                    $(if index == Index::$variant as usize {
                        let choose = |value| *self = Self::$variant(value);
                        return object::read_arm(chosen, object, place, choose);
                    })+
                    object::skip(object)
                }

                fn keep_unknown(&mut self, entries: $crate::wire::unknown::Entries, has_arm: bool) {
                    match self {
                        $(Self::$variant(arm) if has_arm => {
                            if let Some(unknown) = arm.unknown_mut() {
                                unknown.keep_beside(entries);
                            }
                        })+
                        _ => {
                            let mut unknown = $crate::UnknownFields::default();
                            *unknown.edit() = entries;
                            *self = Self::Unknown(unknown);
                        }
                    }
                }

                #[inline]
                fn write_entries<M: SerializeMap>(&self, object: &mut M) -> Result<(), M::Error> {
                    match self {$(
                        Self::$variant(value) => {
                            let arm = &Self::ARMS[Index::$variant as usize];
                            object.serialize_entry(arm.json_name, &Written(value))?;
                            value.unknown().map_or(Ok(()), |it| it.write_beside(object))
                        })+
                        Self::Unknown(unknown) => unknown.write(object),
                    }
                }
            }
        };

        model!($name);
    };
}

/// Declares an enum. Its values' names are given with their numbers: `Variant = (1, "NAME")`.
/// Its default is its first variant.
macro_rules! enumeration {
    (
        $(#[doc = $doc:literal])*
        #[wire(zero = $zero:literal)]
        pub enum $name:ident {$(
            $(#[doc = $value_doc:literal])*
            $variant:ident = ($number:literal, $text:literal),
        )+}
    ) => {
        $(#[doc = $doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[doc = $value_doc])* $variant = $number,)+
            /// A value that the model does not know. Only a lossless reading gives it, and the
            /// object that has the field keeps what was read.
            Unknown = -1,
        }

        impl $name {
            /// Every known value, in the order of their numbers.
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            /// The name on the wire.
            pub const fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $text,)+ Self::Unknown => $zero }
            }
        }

        const _: () = {
            use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
            use $crate::wire::enumeration::{self, EnumValue, Enumeration};
            use $crate::wire::{Found, Place, Presence, Scalar, Wire, read};

            impl Enumeration for $name {
                const ZERO: &'static str = $zero;
                const VALUES: &'static [EnumValue<Self>] = &[$(EnumValue {
                    value: Self::$variant,
                    name: $text,
                    number: $number,
                    #[cfg(feature = "schemars")]
                    doc: concat!($($value_doc, "\n"),*),
                }),+];
            }

            impl Wire for $name {
                const EXPECTED: &'static str = concat!("a ", stringify!($name));
                const PRESENCE: Presence = Presence::Essential;
                const OPTION_PRESENCE: Presence = Presence::Implicit;

                fn unknown_value() -> Option<Self> {
                    Some(Self::Unknown)
                }

                fn is_unknown(&self) -> bool {
                    *self == Self::Unknown
                }

                fn is_default(&self) -> bool {
                    *self as i32 == 0
                }

                fn check_essential_default<E: de::Error>(
                    &self, place: &Place<'_>,
                ) -> Result<Found, E> {
                    place.tolerate(concat!("must not be ", $zero));
                    Ok(Found::Value)
                }

                fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
                    enumeration::from_scalar(scalar)
                }

                fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    self.serialize(serializer)
                }

                #[cfg(feature = "schemars")]
                fn schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                    generator.subschema_for::<Self>()
                }
            }

            impl Default for $name {
                fn default() -> Self {
                    Self::ALL[0]
                }
            }

            impl std::fmt::Display for $name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    f.pad(self.as_str())
                }
            }

            impl std::str::FromStr for $name {
                type Err = $crate::Violation;

                fn from_str(name: &str) -> Result<Self, Self::Err> {
                    Self::from_scalar(Scalar::Text(name.into()))
                        .map_err(|cause| $crate::Violation::new("", cause))
                }
            }

            impl Serialize for $name {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.serialize_str(self.as_str())
                }
            }

            impl<'de> Deserialize<'de> for $name {
                fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                    read::deserialize(deserializer)
                }
            }
        };

        named_schema!($name, |_| {
            $crate::wire::schema::enumeration::<$name>(concat!($($doc, "\n"),*))
        });
    };
}

/// Declares `with_*` methods: `name => field: Type`, or `field: [Item]` to fill a list.
macro_rules! setters {
    ($($method:ident => $field:ident: $type:tt,)+) => { $(setters!(@one $method $field $type);)+ };
    (@one $method:ident $field:ident [$item:ty]) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $method(mut self, $field: impl IntoIterator<Item = impl Into<$item>>) -> Self {
            self.$field = $field.into_iter().map(Into::into).collect();
            self
        }
    };
    (@one $method:ident $field:ident $type:ty) => {
        #[doc = concat!("Sets [`", stringify!($field), "`](field@Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $method(mut self, $field: impl Into<$type>) -> Self {
            self.$field = Into::<$type>::into($field).into();
            self
        }
    };
}

/// Implements `From` for the arms of a oneof.
macro_rules! from_arms {
    ($name:ident { $($variant:ident($type:ty)),+ }) => {$(
        impl From<$type> for $name {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        }
    )+};
}
