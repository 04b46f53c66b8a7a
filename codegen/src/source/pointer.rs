//! JSON Pointers (RFC 6901), which name every place in a document.

use std::fmt::Display;

/// The pointer to a member or an item of the value at `parent`.
pub fn child(parent: &str, key: impl Display) -> String {
    let token = key.to_string().replace('~', "~0").replace('/', "~1");
    format!("{parent}/{token}")
}

/// The keys and indexes that a pointer follows.
pub fn tokens(pointer: &str) -> impl Iterator<Item = String> {
    let escaped = pointer.split('/').skip(1);
    escaped.map(|token| token.replace("~1", "/").replace("~0", "~"))
}

/// The pointer itself and then each one that encloses it, ending with the root.
pub fn ancestors(pointer: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(pointer), |inner| Some(inner.rsplit_once('/')?.0))
}

/// The pointer for a field path such as `message.parts[0].raw`.
pub fn from_path(path: &str) -> String {
    let keys = path.split(['.', '[', ']']).filter(|key| !key.is_empty());
    keys.fold(String::new(), |parent, key| {
        child(&parent, key.trim_matches('"'))
    })
}

/// The text that a part of a URI reference spells.
pub(crate) fn percent_decoded(text: &str) -> String {
    let decoded = percent_encoding::percent_decode_str(text);
    decoded.decode_utf8_lossy().into_owned()
}
