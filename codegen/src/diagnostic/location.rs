use std::fmt::{self, Display};
use std::ops::Range;

use serde::Serialize;

use crate::printable;

/// How many bytes of a long line are shown on each side of the place in question.
const CONTEXT: usize = 100;

/// A stretch of a text: the line and column it starts at, from 1, and its bytes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub line: u32,
    pub column: u32,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const START: Self = Self {
        line: 1,
        column: 1,
        start: 0,
        end: 0,
    };
}

/// A place in a document. It displays as `file:line:column`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Location {
    /// The path or URL.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    /// The JSON Pointer of the value.
    pub pointer: String,
    /// The source line, safe to print.
    #[serde(skip)]
    pub(super) excerpt: String,
    /// The bytes of `excerpt` to underline.
    #[serde(skip)]
    pub(super) underline: Range<usize>,
}

impl Location {
    pub(crate) fn new(file: impl Display, pointer: &str, text: &str, span: Span) -> Self {
        let (before, rest) = text.split_at(text.floor_char_boundary(span.start as usize));
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(CONTEXT))..];
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default();
        let rest = &rest[..rest.floor_char_boundary(CONTEXT)];
        let rest = rest.split(['\n', '\r']).next().unwrap_or_default();
        let length = span.end.saturating_sub(span.start) as usize;
        let (inside, after) = rest.split_at(rest.floor_char_boundary(length));
        let [before, inside, after] =
            [before, inside, after].map(|part| printable(&part.replace('\t', " ")));
        Self {
            file: file.to_string(),
            line: span.line,
            column: span.column,
            pointer: pointer.to_owned(),
            underline: before.len()..before.len() + inside.len(),
            excerpt: before + &inside + &after,
        }
    }
}

impl Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = printable(&self.file);
        write!(formatter, "{file}:{}:{}", self.line, self.column)
    }
}
