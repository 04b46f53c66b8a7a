//! Where the reader is, and the faults it has found.

use std::cell::RefCell;
use std::fmt::Write;

use serde::de;

use super::{Found, quote};
use crate::{Violation, ViolationKind};

/// The faults of one reading.
#[derive(Default)]
pub(super) struct Report {
    /// Whether to go on after a fault.
    exhaustive: bool,
    /// Whether to keep what the model does not know.
    pub lossless: bool,
    violations: RefCell<Vec<Violation>>,
}

impl Report {
    pub fn exhaustive() -> Self {
        Self {
            exhaustive: true,
            ..Self::default()
        }
    }

    pub fn root(&self) -> Place<'_> {
        Place {
            report: self,
            parent: None,
        }
    }

    pub fn into_violations(self) -> Vec<Violation> {
        self.violations.into_inner()
    }
}

/// A place in the input, as a list on the stack: it costs nothing until a fault spells it out.
pub(crate) struct Place<'a> {
    report: &'a Report,
    parent: Option<(&'a Place<'a>, Step<'a>)>,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    Field { name: &'a str, spelled: &'a str },
    Key(&'a str),
    Index(usize),
}

impl Place<'_> {
    pub(super) fn field<'a>(&'a self, name: &'a str, spelled: &'a str) -> Place<'a> {
        self.child(Step::Field { name, spelled })
    }

    pub(super) fn key<'a>(&'a self, key: &'a str) -> Place<'a> {
        self.child(Step::Key(key))
    }

    pub(crate) fn index(&self, index: usize) -> Place<'_> {
        self.child(Step::Index(index))
    }

    fn child<'a>(&'a self, step: Step<'a>) -> Place<'a> {
        Place {
            report: self.report,
            parent: Some((self, step)),
        }
    }

    /// Reports a fault here. Parsing ends with the error; validation goes on.
    #[cold]
    pub(super) fn refuse<E: de::Error>(&self, cause: impl Into<String>) -> Result<Found, E> {
        let violation = self.violation(ViolationKind::Invalid, cause.into());
        let outcome = if self.report.exhaustive {
            Ok(Found::Fault)
        } else {
            Err(E::custom(&violation))
        };
        self.report.violations.borrow_mut().push(violation);
        outcome
    }

    pub(crate) fn is_lossless(&self) -> bool {
        self.report.lossless
    }

    pub(crate) fn is_validating(&self) -> bool {
        self.report.exhaustive
    }

    /// Reports a fault here that only validation minds.
    pub(crate) fn tolerate(&self, cause: &str) {
        if self.is_validating() {
            let violation = self.violation(ViolationKind::Tolerated, cause.to_owned());
            self.report.violations.borrow_mut().push(violation);
        }
    }

    fn violation(&self, kind: ViolationKind, description: String) -> Violation {
        let mut violation = Violation {
            kind,
            ..Violation::new("", description)
        };
        self.spell(&mut violation.path, &mut violation.pointer);
        violation
    }

    fn spell(&self, path: &mut String, pointer: &mut String) {
        let Some((parent, step)) = self.parent else {
            return;
        };
        parent.spell(path, pointer);
        let dot = if path.is_empty() { "" } else { "." };
        // Writing to a String cannot fail.
        let _ = match step {
            Step::Field { name, .. } => write!(path, "{dot}{name}"),
            Step::Key(key) if is_plain(key) => write!(path, "{dot}{key}"),
            Step::Key(key) => write!(path, "[{}]", quote(key)),
            Step::Index(index) => write!(path, "[{index}]"),
        };
        let _ = match step {
            Step::Field { spelled: key, .. } | Step::Key(key) => {
                write!(pointer, "/{}", key.replace('~', "~0").replace('/', "~1"))
            }
            Step::Index(index) => write!(pointer, "/{index}"),
        };
    }
}

fn is_plain(key: &str) -> bool {
    (1..=64).contains(&key.len())
        && key
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'))
}
