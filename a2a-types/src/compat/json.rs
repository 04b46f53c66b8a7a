//! Finding and moving values by their place: a key, or `parent.key`.

use serde_json::Value;

pub(super) type Object = serde_json::Map<String, Value>;

/// The key as this object spells it, if it holds a value other than null.
fn spelling<'a>(object: &'a Object, key: &'a str) -> Option<&'a str> {
    if object.get(key).is_some_and(|value| !value.is_null()) {
        return Some(key);
    }
    if !key.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return None;
    }
    let snake_case = || {
        key.bytes().flat_map(|byte| {
            let gap = byte.is_ascii_uppercase().then_some(b'_');
            gap.into_iter().chain([byte.to_ascii_lowercase()])
        })
    };
    let mut entries = object.iter();
    let found = entries.find(|(name, value)| !value.is_null() && name.bytes().eq(snake_case()));
    found.map(|(name, _)| name.as_str())
}

pub(super) fn find<'a>(object: &'a Object, place: &str) -> Option<&'a Value> {
    match place.split_once('.') {
        Some((parent, key)) => find(find(object, parent)?.as_object()?, key),
        None => object.get(spelling(object, place)?),
    }
}

/// Removes a value, and a parent that this empties. Also gives its place as it was spelled.
pub(super) fn take(object: &mut Object, place: &str) -> Option<(String, Value)> {
    let Some((parent, key)) = place.split_once('.') else {
        let key = spelling(object, place)?.to_owned();
        return remove(object, &key).map(|value| (key, value));
    };
    let parent = spelling(object, parent)?.to_owned();
    let inner = object.get_mut(&parent)?.as_object_mut()?;
    let (key, value) = take(inner, key)?;
    if inner.is_empty() {
        remove(object, &parent);
    }
    Some((format!("{parent}.{key}"), value))
}

/// Sets a value, unless that would overwrite one of the user's.
pub(super) fn put(object: &mut Object, place: &str, value: Value) {
    let Some((parent, key)) = place.split_once('.') else {
        match object.get_mut(place) {
            Some(slot) => *slot = value,
            None => _ = object.insert(place.to_owned(), value),
        }
        return;
    };
    let parent = object.entry(parent).or_insert(Value::Null);
    if parent.is_null() {
        *parent = Object::new().into();
    }
    if let Value::Object(parent) = parent {
        parent.entry(key).or_insert(value);
    }
}

/// Unlike `Map::remove`, keeps the order of the other keys under `preserve_order`.
pub(super) fn remove(object: &mut Object, key: &str) -> Option<Value> {
    let value = object.get_mut(key)?.take();
    object.retain(|name, _| name != key);
    Some(value)
}

pub(super) fn single(key: &str, value: Value) -> Object {
    Object::from_iter([(key.to_owned(), value)])
}

/// A list's items, or any other value as the only one.
pub(super) fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        value => vec![value],
    }
}

/// Compares words without regard to case or punctuation.
pub(super) fn same_word(one: &str, other: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        let kept = word.bytes().filter(|byte| !b"-_ +.".contains(byte));
        kept.map(|byte| byte.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}
