//! What a lenient reading saw and changed, for tools that report it.

use std::fmt;

use serde_json::Value;

/// A document in the shape of A2A 1.0, and how it got there.
#[derive(Clone, Debug, PartialEq)]
pub struct Reading {
    /// The document. It has not been validated, and keeps the keys that A2A does not define.
    pub value: Value,
    /// The generation of the protocol that the input was written for.
    pub generation: Generation,
    /// Each change. A clean 1.0 document needs none, nor does a dual card.
    pub repairs: Vec<Repair>,
}

/// A generation of the protocol's JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generation {
    /// A2A 0.1, with `tasks/send`, `"type": "text"` and an `authentication` block.
    First,
    /// A2A 0.2 and 0.3.
    Legacy,
    /// A2A 1.0.
    Current,
    /// A 1.0 card that repeats itself in 0.3 fields, so that both generations read it.
    Dual,
    /// Partly 1.0 and partly older.
    Mixed,
}

impl fmt::Display for Generation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::First => "first-generation A2A (0.1)",
            Self::Legacy => "A2A 0.2 or 0.3",
            Self::Current => "A2A 1.0",
            Self::Dual => "A2A 1.0 with a copy for 0.3 clients",
            Self::Mixed => "a mixture of A2A 1.0 and an older version",
        })
    }
}

/// One change that a lenient reading made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// The JSON Pointer of the value in the input, or of the object that lacks it.
    pub pointer: String,
    /// Why it was changed.
    pub kind: RepairKind,
    /// What is wrong with it in 1.0.
    pub problem: String,
    /// What its author should do.
    pub fix: String,
}

/// Why a value was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepairKind {
    /// It was right in an earlier version.
    Outdated,
    /// It is right in no version, and was read by its likely meaning.
    Malformed,
    /// 1.0 cannot hold it, so it was left out.
    Dropped,
}

/// Where a value lies in the input. Shown as a JSON Pointer.
#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    Root,
    /// A key of the protocol, or `parent.key`.
    Field(&'a Place<'a>, &'a str),
    /// A key of the user's.
    Key(&'a Place<'a>, &'a str),
    Index(&'a Place<'a>, usize),
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Field(parent, place) => write!(formatter, "{parent}/{}", place.replace('.', "/")),
            Self::Key(parent, key) => {
                let key = key.replace('~', "~0").replace('/', "~1");
                write!(formatter, "{parent}/{key}")
            }
            Self::Index(parent, index) => write!(formatter, "{parent}/{index}"),
        }
    }
}
