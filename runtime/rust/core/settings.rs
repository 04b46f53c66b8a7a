//! Reading an agent's settings, and refusing those that cannot work.

use std::{env, fmt, io};

use a2a_types::Error;

/// Why a server cannot start.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SetupError(String);

impl SetupError {
    /// An error that says what is wrong, and if it can, how to put it right.
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }
}

// `main` prints its error with `Debug`, and people read it.
impl fmt::Debug for SetupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<Error> for SetupError {
    fn from(error: Error) -> Self {
        Self(error.message)
    }
}

impl From<io::Error> for SetupError {
    fn from(error: io::Error) -> Self {
        Self(error.to_string())
    }
}

/// An environment variable, unless it is empty.
pub(crate) fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The items of a comma-separated environment variable.
pub(crate) fn list_setting(name: &str) -> Option<Vec<String>> {
    Some(setting(name)?.split(',').map(Into::into).collect())
}
