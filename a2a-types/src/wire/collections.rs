//! Optional values, lists and maps.

use std::collections::BTreeMap;

use serde::Serializer;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess};

use super::read::Reader;
use super::{Found, Place, Presence, Scalar, Wire, Written};
use crate::ModelType;
use serde::ser::SerializeSeq;

const FIRST_LIST_BYTES: usize = 256;

impl<T: Wire> Wire for Option<T> {
    const EXPECTED: &'static str = T::EXPECTED;
    const PRESENCE: Presence = T::OPTION_PRESENCE;

    fn unknown_value() -> Option<Self> {
        T::unknown_value().map(Some)
    }

    fn is_unknown(&self) -> bool {
        self.as_ref().is_some_and(T::is_unknown)
    }

    fn is_default(&self) -> bool {
        self.as_ref().is_none_or(T::is_default)
    }

    fn is_unset(&self) -> bool {
        self.is_none()
    }

    fn unset_default(&mut self) {
        *self = None;
    }

    fn from_scalar(scalar: Scalar<'_>) -> Result<Self, String> {
        T::from_scalar(scalar).map(Some)
    }

    fn read_array<'de, A: SeqAccess<'de>>(
        &mut self,
        array: A,
        place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        self.get_or_insert_default().read_array(array, place)
    }

    fn read_object<'de, A: MapAccess<'de>>(
        &mut self,
        object: A,
        place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        self.get_or_insert_default().read_object(object, place)
    }

    #[inline]
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Some(value) => value.write(serializer),
            None => serializer.serialize_none(),
        }
    }

    fn register(catalog: &mut Vec<ModelType>) {
        T::register(catalog);
    }

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        T::schema(generator)
    }
}

impl<T: Wire> Wire for Vec<T> {
    const EXPECTED: &'static str = "an array";

    fn is_default(&self) -> bool {
        self.is_empty()
    }

    fn read_array<'de, A: SeqAccess<'de>>(
        &mut self,
        mut array: A,
        place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        while array.next_element_seed(Append(self, place))?.is_some() {}
        Ok(Found::new(self.is_empty()))
    }

    #[inline]
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut array = serializer.serialize_seq(Some(self.len()))?;
        for item in self {
            array.serialize_element(&Written(item))?;
        }
        array.end()
    }

    fn register(catalog: &mut Vec<ModelType>) {
        T::register(catalog);
    }

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "array", "items": T::schema(generator) })
    }
}

/// Reads an item where it will lie, at the end of the list in this place.
struct Append<'a, T>(&'a mut Vec<T>, &'a Place<'a>);

impl<'de, T: Wire> DeserializeSeed<'de> for Append<'_, T> {
    type Value = Found;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Found, D::Error> {
        let Self(list, place) = self;
        let index = list.len();
        // Most lists are short, and a first `push` would make room for four items of any size.
        if index == 0 {
            list.reserve_exact((FIRST_LIST_BYTES / size_of::<T>().max(1)).clamp(1, 4));
        }
        list.push(T::default());
        Reader::element(&mut list[index], &place.index(index)).deserialize(deserializer)
    }
}

impl<T: Wire> Wire for BTreeMap<String, T> {
    const EXPECTED: &'static str = "an object";

    fn is_default(&self) -> bool {
        self.is_empty()
    }

    fn read_object<'de, A: MapAccess<'de>>(
        &mut self,
        mut object: A,
        place: &Place<'_>,
    ) -> Result<Found, A::Error> {
        while let Some(key) = object.next_key::<String>()? {
            let mut value = T::default();
            object.next_value_seed(Reader::element(&mut value, &place.key(&key)))?;
            self.insert(key, value);
        }
        Ok(Found::new(self.is_empty()))
    }

    #[inline]
    fn write<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(key, value)| (key, Written(value))))
    }

    fn register(catalog: &mut Vec<ModelType>) {
        T::register(catalog);
    }

    #[cfg(feature = "schemars")]
    fn schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "type": "object", "additionalProperties": T::schema(generator) })
    }
}
