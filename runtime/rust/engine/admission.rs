//! How the handler for a message is chosen.

use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::{Error, Message, Task};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use super::{Context, HandlerResult, IntoOutcome};
use crate::core::debug::debug_as;
use crate::server::CallContext;

/// Handles one message: one turn of a task.
pub type Handler = Box<dyn FnOnce(Message, Context) -> BoxFuture<'static, HandlerResult> + Send>;

/// What runs for a message.
#[must_use]
pub struct Admission {
    pub(super) handler: Handler,
    pub(super) skills: Option<Vec<String>>,
    pub(crate) timeout: Option<Duration>,
}

impl Admission {
    /// Runs `handler`, if the caller meets the security requirements of every skill.
    pub fn new<F>(handler: impl FnOnce(Message, Context) -> F + Send + 'static) -> Self
    where
        F: Future<Output: IntoOutcome> + Send + 'static,
    {
        let handler = |message, context| {
            let handling = handler(message, context);
            handling.map(IntoOutcome::into_outcome).boxed()
        };
        Self {
            handler: Box::new(handler),
            skills: None,
            timeout: None,
        }
    }

    /// Names the only skills whose security requirements the caller must meet.
    pub fn skills(mut self, ids: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.skills = Some(ids.into_iter().map(Into::into).collect());
        self
    }

    /// Sets how long the turn may take, instead of the limit `task_timeout_seconds`. Zero is no limit.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }
}

debug_as!(Admission, |it| skills: it.skills, timeout: it.timeout);

/// Chooses a handler for each message, or refuses it. A function of the same arguments is one too.
pub trait Admit: Send + Sync + 'static {
    /// Sees a message, and the task it continues, before anything is stored.
    ///
    /// It may see a message more than once, so it should leave side effects to the handler.
    fn admit(
        &self,
        message: &Message,
        task: Option<&Task>,
        call: &CallContext,
    ) -> impl Future<Output = Result<Admission, Error>> + Send;
}

impl<F> Admit for F
where
    F: Fn(&Message, Option<&Task>, &CallContext) -> Result<Admission, Error>,
    F: Send + Sync + 'static,
{
    fn admit(
        &self,
        message: &Message,
        task: Option<&Task>,
        call: &CallContext,
    ) -> impl Future<Output = Result<Admission, Error>> + Send {
        ready(self(message, task, call))
    }
}

/// Admits every message to one handler.
pub fn admit_all<F>(handler: impl Fn(Message, Context) -> F + Send + Sync + 'static) -> impl Admit
where
    F: Future<Output: IntoOutcome> + Send + 'static,
{
    let handler = Arc::new(handler);
    move |_: &Message, _: Option<&Task>, _: &CallContext| {
        let handler = Arc::clone(&handler);
        Ok(Admission::new(move |message, context| {
            handler(message, context)
        }))
    }
}

/// An [`Admit`] behind a pointer, so that the engine has no type parameter.
pub trait DynAdmit: Send + Sync {
    fn admit<'a>(
        &'a self,
        message: &'a Message,
        task: Option<&'a Task>,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Admission, Error>>;
}

impl<A: Admit> DynAdmit for A {
    fn admit<'a>(
        &'a self,
        message: &'a Message,
        task: Option<&'a Task>,
        call: &'a CallContext,
    ) -> BoxFuture<'a, Result<Admission, Error>> {
        Box::pin(Admit::admit(self, message, task, call))
    }
}
