//! The protocol's errors, and their forms in both bindings.

mod kind;

use std::fmt;
use std::time::Duration;

use serde_json::{Value, json};

use crate::{ERROR_DOMAIN, Violation, ViolationKind};
pub use kind::ErrorKind;

const ERROR_INFO: &str = "type.googleapis.com/google.rpc.ErrorInfo";
const BAD_REQUEST: &str = "type.googleapis.com/google.rpc.BadRequest";
const ANY_VALUE: &str = "type.googleapis.com/google.protobuf.Value";

/// An error that one peer reports to another.
///
/// ```
/// use a2a_types::{Error, ErrorKind};
///
/// let sent = Error::new(ErrorKind::TaskNotFound, "No task t1").to_jsonrpc();
/// assert_eq!(sent["code"], -32001);
/// assert_eq!(Error::from_jsonrpc(&sent).kind, ErrorKind::TaskNotFound);
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    /// What went wrong.
    pub kind: ErrorKind,
    /// An explanation for people.
    pub message: String,
    /// Objects that say more, each with a `@type` key.
    pub details: Vec<Value>,
    /// How long to wait before trying again. It travels in the `Retry-After` header.
    pub retry_after: Option<Duration>,
}

impl Error {
    /// An error with its own message. For the kind's usual one, use `Error::from(kind)`.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            details: Vec::new(),
            retry_after: None,
        }
    }

    /// An `InvalidParams` error that names the first violation in its message and lists them all
    /// in a `google.rpc.BadRequest` detail.
    pub fn invalid_params(violations: impl IntoIterator<Item = Violation>) -> Self {
        let mut violations = violations.into_iter().peekable();
        let mut error = Self::from(ErrorKind::InvalidParams);
        if let Some(first) = violations.peek() {
            error.message = format!("{}: {first}", error.message);
        }
        let fields: Value = violations
            .map(|fault| json!({ "field": fault.path, "description": fault.description }))
            .collect();
        error.with_detail(json!({ "@type": BAD_REQUEST, "fieldViolations": fields }))
    }

    /// Adds a detail: an object with a `@type` key.
    #[must_use]
    pub fn with_detail(mut self, detail: Value) -> Self {
        self.details.push(detail);
        self
    }

    /// Says how long to wait before trying again.
    #[must_use]
    pub fn with_retry_after(mut self, delay: Duration) -> Self {
        self.retry_after = Some(delay);
        self
    }

    /// The `reason` of the protocol's `google.rpc.ErrorInfo` detail, if the error carries one.
    pub fn reason(&self) -> Option<&str> {
        self.details_of(ERROR_INFO)
            .find(|info| info["domain"] == ERROR_DOMAIN)?["reason"]
            .as_str()
    }

    /// The violations in the `google.rpc.BadRequest` details.
    pub fn violations(&self) -> Vec<Violation> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        self.details_of(BAD_REQUEST)
            .filter_map(|detail| detail["fieldViolations"].as_array())
            .flatten()
            .map(|entry| Violation::new(text(&entry["field"]), text(&entry["description"])))
            .collect()
    }

    /// The `error` member of a JSON-RPC response.
    pub fn to_jsonrpc(&self) -> Value {
        json!({ "code": self.kind.code(), "message": self.message, "data": self.wire_details() })
    }

    /// The whole body of an HTTP+JSON error response: a `google.rpc.Status` under `error`.
    pub fn to_status(&self) -> Value {
        json!({ "error": {
            "code": self.kind.http_status(),
            "status": self.kind.grpc_status(),
            "message": self.message,
            "details": self.wire_details(),
        }})
    }

    /// Reads the `error` member of a JSON-RPC response. One with no code is an
    /// `InvalidAgentResponse`.
    pub fn from_jsonrpc(error: &Value) -> Self {
        let kind = error["code"]
            .as_i64()
            .map_or(ErrorKind::InvalidAgentResponse, ErrorKind::from_code);
        Self::received(kind, &error["message"], &error["data"])
    }

    /// Reads an HTTP+JSON error response. The reason in its `ErrorInfo` decides the kind, and
    /// failing that the HTTP status does. Pass `Value::Null` for a body that is not JSON.
    pub fn from_status(http_status: u16, body: &Value) -> Self {
        let status = body
            .get("error")
            .filter(|error| error.is_object())
            .unwrap_or(body);
        let kind = ErrorKind::from_http_status(http_status);
        let mut error = Self::received(kind, &status["message"], &status["details"]);
        error.kind = error
            .reason()
            .and_then(ErrorKind::from_reason)
            .unwrap_or(kind);
        error
    }

    fn received(kind: ErrorKind, message: &Value, details: &Value) -> Self {
        let details = match details {
            Value::Null => &[],
            Value::Array(details) => details.as_slice(),
            detail => std::slice::from_ref(detail),
        };
        // JSON-RPC allows any data. Wrapping it keeps it, and keeps the error fit to send on.
        let typed = |detail: &Value| match detail["@type"] {
            Value::String(_) => detail.clone(),
            _ => json!({ "@type": ANY_VALUE, "value": detail }),
        };
        Self {
            details: details.iter().map(typed).collect(),
            ..Self::new(kind, message.as_str().unwrap_or(kind.message()))
        }
    }

    fn details_of(&self, type_url: &'static str) -> impl Iterator<Item = &Value> {
        self.details
            .iter()
            .filter(move |detail| detail["@type"] == type_url)
    }

    /// The details, led by the kind's `ErrorInfo` unless they have one.
    fn wire_details(&self) -> Value {
        let info = self.reason().is_none().then(
            || json!({ "@type": ERROR_INFO, "reason": self.kind.reason(), "domain": ERROR_DOMAIN }),
        );
        info.into_iter()
            .chain(self.details.iter().cloned())
            .collect()
    }
}

impl From<ErrorKind> for Error {
    fn from(kind: ErrorKind) -> Self {
        Self::new(kind, kind.message())
    }
}

impl From<Violation> for Error {
    fn from(violation: Violation) -> Self {
        match violation.kind {
            ViolationKind::Syntax => Self::new(ErrorKind::JsonParse, violation.description),
            ViolationKind::Invalid | ViolationKind::Tolerated => Self::invalid_params([violation]),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind.name(), self.message)
    }
}

impl std::error::Error for Error {}
