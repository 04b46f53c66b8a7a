//! What is wrong with a value, and where.

use std::fmt;

/// One fault in a value.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The place in JSON field names, such as `message.parts[0].raw`. Empty for the whole value.
    pub path: String,
    /// The same place as a JSON Pointer, with each key spelled as the input spelled it.
    pub pointer: String,
    /// The cause, such as `is required`.
    pub description: String,
    /// How serious the fault is.
    pub kind: ViolationKind,
}

/// How serious a [`Violation`] is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ViolationKind {
    /// The input is not JSON.
    Syntax,
    /// Reading refuses the value.
    Invalid,
    /// The specification forbids the value, but reading accepts it. Only validation reports it.
    Tolerated,
}

impl Violation {
    /// A fault found by the caller's own checks. It has no pointer.
    pub fn new(path: impl Into<String>, description: impl Into<String>) -> Self {
        Self {
            path: path.into(),
            pointer: String::new(),
            description: description.into(),
            kind: ViolationKind::Invalid,
        }
    }

    pub(crate) fn syntax(cause: impl fmt::Display) -> Self {
        Self {
            kind: ViolationKind::Syntax,
            ..Self::new("", format!("invalid JSON: {cause}"))
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.description)
    }
}

impl std::error::Error for Violation {}
