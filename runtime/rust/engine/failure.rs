//! The errors that several parts of the engine give, and how failures are logged.

use std::{fmt, iter};

use a2a_types::{Error, Violation};

pub use crate::core::errors::internal;

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// The error for one bad field of a request.
pub fn invalid(field: impl Into<String>, description: impl Into<String>) -> Error {
    Error::invalid_params([Violation::new(field, description)])
}

/// Shows an error together with its sources.
pub struct Causes<'a>(pub &'a dyn std::error::Error);

impl fmt::Display for Causes<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.0.to_string();
        for source in iter::successors(self.0.source(), |error| error.source()) {
            let source = source.to_string();
            if !text.contains(&source) {
                text = format!("{text}: {source}");
            }
        }
        // The text may quote a caller, who must not be able to forge a line of the log.
        text.chars().try_for_each(|each| match each.is_control() {
            true => write!(f, "{}", each.escape_debug()),
            false => write!(f, "{each}"),
        })
    }
}
