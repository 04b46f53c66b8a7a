//! Finds a security scheme's credential in a request, or asks for it.

use a2a_types::SecurityScheme;
use a2a_types::tables::server as table;

use super::SetupError;
use crate::core::call::CallMetadata;
use crate::core::schemes::{Location, no_http_scheme};

impl Location {
    /// The place of a scheme that a server can name in a challenge.
    pub fn served(declared: &SecurityScheme) -> Result<Self, SetupError> {
        let is_odd = |it: char| !it.is_ascii_alphanumeric() && it != '-';
        match declared {
            SecurityScheme::HttpAuth(http) if http.scheme.contains(is_odd) => {
                Err(no_http_scheme(&http.scheme))
            }
            _ => Self::of(declared),
        }
        .map_err(SetupError::new)
    }

    /// The credential in a request, if it holds one.
    pub fn find(&self, call: &CallMetadata) -> Option<String> {
        let value: String = match self {
            Self::Connection => return Some(String::new()),
            Self::Query(name) => call.query_value(name)?.into(),
            Self::Header(name) => call.header(name)?.into(),
            Self::Cookie(name) => (call.header("cookie")?.split(';'))
                .find_map(|pair| pair.trim().strip_prefix(name.as_str())?.strip_prefix('='))?
                .trim_matches('"')
                .into(),
            Self::Authorization(word) => {
                let header = call.header("authorization")?;
                let (given, value) = header.split_once(' ')?;
                (given.eq_ignore_ascii_case(word)).then(|| value.trim().into())?
            }
        };
        (!value.is_empty()).then_some(value)
    }

    pub fn is_bearer(&self) -> bool {
        matches!(self, Self::Authorization(word) if word == "Bearer")
    }

    /// What to tell a caller to send.
    pub fn hint(&self) -> String {
        match self {
            Self::Header(name) => table::api_key_hint("header", name),
            Self::Query(name) => table::api_key_hint("query", name),
            Self::Cookie(name) => table::api_key_hint("cookie", name),
            Self::Authorization(word) => table::authorization_hint(word),
            Self::Connection => table::CERTIFICATE_HINT.into(),
        }
    }

    /// The scheme's entry in `WWW-Authenticate`.
    pub fn challenge(&self) -> Option<String> {
        let word = match self {
            Self::Connection => return None,
            Self::Authorization(word) => word,
            Self::Header(_) | Self::Query(_) | Self::Cookie(_) => "ApiKey",
        };
        Some(table::challenge(word))
    }
}
