//! What the two HTTP bindings have in common.

use a2a_types::{A2A_MEDIA_TYPE, Error};

use super::exchange::JSON_MEDIA_TYPE;
use super::jsonrpc::JsonRpc;
use super::rest::Rest;
use crate::core::errors::internal;
use crate::server::pipeline::Answer;

/// Reads one request, and writes the answers to it.
#[derive(Clone)]
pub(super) enum Binding {
    JsonRpc(JsonRpc),
    Rest(Rest),
}

impl Binding {
    pub fn media_type(&self) -> &'static str {
        match self {
            Self::JsonRpc(_) => JSON_MEDIA_TYPE,
            Self::Rest(_) => A2A_MEDIA_TYPE,
        }
    }

    /// Whether the caller can read an error only as an event, as 0.3 clients of a stream do.
    pub fn expects_events(&self) -> bool {
        matches!(self, Self::JsonRpc(call) if call.legacy.is_some_and(|it| it.streaming))
    }

    /// Appends the JSON of a result or a stream's event.
    pub fn encode(&self, result: Box<dyn Answer>, out: &mut Vec<u8>) -> Result<(), Error> {
        match self {
            Self::JsonRpc(call) => call.encode(result, out),
            Self::Rest(_) => result.move_json(out),
        }
        .map_err(internal)
    }

    /// The HTTP status and JSON of an error.
    pub fn encode_error(&self, error: &Error) -> (u16, String) {
        match self {
            Self::JsonRpc(call) => call.encode_error(error),
            Self::Rest(_) => (error.kind.http_status(), error.to_status().to_string()),
        }
    }
}
