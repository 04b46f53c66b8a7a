//! Why a call failed, and what the failure proves about the request.

use std::time::Duration;

use a2a_types::tables::client as table;
use a2a_types::{Error, ErrorKind};

/// A failed call.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{fault}")]
pub struct ClientError {
    fault: Fault,
    did_not_run: bool,
    task_id: Option<Box<str>>,
}

/// What went wrong in a call.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A protocol error: one the agent sent or was sure to send, or a malformed answer.
    #[error(transparent)]
    Agent(Error),
    /// The agent could not be reached, or the connection to it broke.
    #[error("{0}")]
    Transport(String),
    /// The agent did not answer in time. It may still be working.
    #[error("{}", table::no_answer(.0.as_secs_f64()))]
    Timeout(Duration),
    /// A stream closed before its task reached a terminal or interrupted state.
    #[error("{}", table::STREAM_ENDED)]
    StreamEnded,
    /// There is no usable Agent Card, or the card offers no interface the client may use.
    #[error("{0}")]
    Discovery(String),
    /// A credential could not be obtained, or cannot be sent as the card asks.
    #[error("{0}")]
    Credentials(String),
    /// A response, an event or a card is larger than the client's limit.
    #[error("{0}")]
    TooLarge(String),
}

impl ClientError {
    /// What went wrong.
    pub fn fault(&self) -> &Fault {
        &self.fault
    }

    /// The kind of a protocol error.
    pub fn kind(&self) -> Option<ErrorKind> {
        self.protocol_error().map(|error| error.kind)
    }

    /// Whether the call provably had no effect. If so, it is safe to send the same work again, or
    /// to another agent. False means unknown.
    pub fn did_not_run(&self) -> bool {
        self.did_not_run
    }

    /// The task that `send`, `run` or `follow` was waiting for, once that is known.
    pub fn task_id(&self) -> Option<&str> {
        self.task_id.as_deref()
    }

    pub(super) fn in_task(mut self, task_id: Option<&str>) -> Self {
        self.task_id = task_id.map(Into::into);
        self
    }

    /// Whether the agent says that it has no such operation.
    pub(super) fn is_not_offered(&self) -> bool {
        let status = self.kind().map(|kind| kind.http_status().to_string());
        self.is_among(table::NOT_OFFERED)
            || status.is_some_and(|status| table::NOT_OFFERED_STATUSES.contains(&&*status))
    }

    /// Whether the fault may be gone a moment later.
    pub fn is_transient(&self) -> bool {
        match &self.fault {
            Fault::Agent(_) => self.is_among(table::TRANSIENT),
            Fault::Transport(_) | Fault::Timeout(_) | Fault::StreamEnded => true,
            Fault::Discovery(_) | Fault::Credentials(_) | Fault::TooLarge(_) => false,
        }
    }

    pub(super) fn retry_after(&self) -> Option<Duration> {
        self.protocol_error()?.retry_after
    }

    pub(crate) fn malformed(message: impl Into<String>) -> Self {
        Error::new(ErrorKind::InvalidAgentResponse, message).into()
    }

    /// Records that the request had no effect.
    #[must_use]
    pub fn not_run(self) -> Self {
        self.not_run_if(true)
    }

    pub(super) fn not_run_if(self, did_not_run: bool) -> Self {
        Self {
            did_not_run,
            ..self
        }
    }

    /// Whether it is a protocol error with one of these reasons.
    pub(super) fn is_among(&self, reasons: &[&str]) -> bool {
        (self.kind()).is_some_and(|kind| reasons.contains(&kind.reason()))
    }

    fn protocol_error(&self) -> Option<&Error> {
        match &self.fault {
            Fault::Agent(error) => Some(error),
            _ => None,
        }
    }
}

impl From<Fault> for ClientError {
    fn from(fault: Fault) -> Self {
        Self {
            fault,
            did_not_run: false,
            task_id: None,
        }
    }
}

impl From<Error> for ClientError {
    fn from(error: Error) -> Self {
        Fault::Agent(error).into()
    }
}
