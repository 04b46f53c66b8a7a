//! The protocol's fixed strings.

/// The release of the specification that this model follows.
pub const SPEC_VERSION: &str = "1.0.1";

/// A row of [`CONSTANTS`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Constant {
    /// The constant's name, such as `VERSION_HEADER`.
    pub name: &'static str,
    /// Its value.
    pub value: &'static str,
    /// What it is for.
    pub description: &'static str,
}

macro_rules! constants {
    ($(#[doc = $doc:literal] $name:ident = $value:literal;)+) => {
        $(#[doc = $doc] pub const $name: &str = $value;)+

        /// The protocol's fixed strings, as a table for code generation.
        pub const CONSTANTS: &[Constant] = &[$(
            Constant { name: stringify!($name), value: $name, description: $doc.trim_ascii() }
        ),+];
    };
}

constants! {
    /// The protocol version, as cards and the version header give it.
    PROTOCOL_VERSION = "1.0";
    /// The header in which a client names the protocol version it speaks.
    VERSION_HEADER = "A2A-Version";
    /// The header that lists extension URIs: requested by a client, activated by a server.
    EXTENSIONS_HEADER = "A2A-Extensions";
    /// The header in which a webhook call carries the token of its configuration.
    NOTIFICATION_TOKEN_HEADER = "X-A2A-Notification-Token";
    /// Where an agent publishes its card.
    AGENT_CARD_PATH = "/.well-known/agent-card.json";
    /// The media type of HTTP+JSON bodies and of webhook calls.
    A2A_MEDIA_TYPE = "application/a2a+json";
    /// The domain in the `ErrorInfo` detail of the protocol's errors.
    ERROR_DOMAIN = "a2a-protocol.org";
    /// The name of the JSON-RPC binding in a card.
    JSONRPC_BINDING = "JSONRPC";
    /// The name of the HTTP+JSON binding in a card.
    HTTP_JSON_BINDING = "HTTP+JSON";
}
