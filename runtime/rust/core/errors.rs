//! Errors that the server and the engine both make.

use std::any::Any;
use std::fmt::Display;
use std::time::Duration;

use a2a_types::tables::server::RETRY_AFTER_SECONDS;
use a2a_types::{Error, ErrorKind};

/// Tells a caller to try again, and promises that nothing ran.
pub fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Unavailable, message)
        .with_retry_after(Duration::from_secs(RETRY_AFTER_SECONDS))
}

/// The error for a request that is malformed as a whole.
pub fn invalid_request(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidRequest, message)
}

/// Logs an unexpected failure, and gives the bare error that the caller may see.
pub fn internal(cause: impl Display) -> Error {
    tracing::error!("internal error: {cause}");
    ErrorKind::Internal.into()
}

/// The message of a caught panic.
pub fn panic_text(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref().copied();
    formatted.or(literal).unwrap_or_default()
}
