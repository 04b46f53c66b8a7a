//! JSON Pointers (RFC 6901), which name every place in a document.

use std::fmt::Display;

use serde_json::Value;

/// The pointer to a member or an item of the value at `parent`.
pub fn child(parent: &str, key: impl Display) -> String {
    let token = key.to_string().replace('~', "~0").replace('/', "~1");
    format!("{parent}/{token}")
}

/// The keys and indexes that a pointer follows.
pub fn tokens(pointer: &str) -> impl Iterator<Item = String> {
    pointer.split('/').skip(1).map(unescape)
}

/// The value at a pointer. Unlike [`Value::pointer`], it allocates only for an escaped key.
pub fn get<'a>(root: &'a Value, pointer: &str) -> Option<&'a Value> {
    pointer.split('/').skip(1).try_fold(root, step)
}

/// The member or item that one token of a pointer names.
fn step<'a>(value: &'a Value, token: &str) -> Option<&'a Value> {
    match value {
        Value::Array(items) => items.get(token.parse::<usize>().ok()?),
        _ if token.contains('~') => value.get(unescape(token)),
        _ => value.get(token),
    }
}

fn unescape(token: &str) -> String {
    token.replace("~1", "/").replace("~0", "~")
}

/// The pointer itself and then each one that encloses it, ending with the root.
pub fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |inner| Some(inner.rsplit_once('/')?.0))
}

/// The values that a pointer matches when a `*` in it stands for every member or item.
pub fn select<'a>(root: &'a Value, pattern: &str) -> Vec<(String, &'a Value)> {
    let descend = |found: Vec<(String, &'a Value)>, token: String| {
        let inner = found.into_iter().flat_map(|(at, value)| match value {
            Value::Object(members) if token == "*" => members
                .iter()
                .map(|(key, it)| (child(&at, key), it))
                .collect(),
            Value::Array(items) if token == "*" => (0..)
                .zip(items)
                .map(|(index, it)| (child(&at, index), it))
                .collect(),
            _ => Vec::from_iter(value.get(&token).map(|it| (child(&at, &token), it))),
        });
        inner.collect()
    };
    tokens(pattern).fold(vec![(String::new(), root)], descend)
}

/// The text that a part of a URI reference spells.
pub(crate) fn percent_decoded(text: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(text);
    decoded.decode_utf8_lossy().into_owned()
}
