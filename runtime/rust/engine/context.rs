//! What a handler is given.

use std::sync::{Arc, OnceLock};

use a2a_types::{
    Artifact, Error, Message, Metadata, SendMessageConfiguration, Task, TaskArtifactUpdateEvent,
    TaskPushNotificationConfig,
};
use parking_lot::Mutex;
use serde_json::Value;

use super::conversation::recall;
use super::identity::scoped_context_id;
use super::store::{Head, Store};
use super::writer::Writer;
use super::{IntoArtifact, IntoMessage};
use crate::core::debug::debug_as;
use crate::server::{CallContext, Caller};

/// A handler's view of its task, and its way to report while it works.
///
/// Clones are cheap and may go to other tasks. What they report after the turn's end is dropped.
#[derive(Clone)]
pub struct Context(pub(super) Arc<Shared>);

pub(super) struct Shared {
    /// The task's head when the handler starts.
    pub head: Head,
    pub writer: Writer,
    task: Option<Box<Task>>,
    state: Mutex<Value>,
    request: Request,
    earlier: Earlier,
    scoped_context_id: OnceLock<String>,
}

/// Where the messages of the conversation's other tasks are.
pub(super) enum Earlier {
    Stored(Arc<dyn Store>),
    Given(Vec<Message>),
}

/// All of a send but its message.
#[derive(Clone, Default)]
pub(super) struct Request {
    pub call: CallContext,
    pub configuration: Option<Arc<SendMessageConfiguration>>,
    pub metadata: Option<Arc<Metadata>>,
}

impl Request {
    pub fn webhook(&self) -> Option<&TaskPushNotificationConfig> {
        let configuration = self.configuration.as_ref()?;
        configuration.task_push_notification_config.as_ref()
    }
}

impl Context {
    pub(super) fn new(
        head: Head,
        writer: Writer,
        task: Option<Box<Task>>,
        state: Value,
        request: Request,
        earlier: Earlier,
    ) -> Self {
        Self(Arc::new(Shared {
            head,
            writer,
            task,
            state: Mutex::new(state),
            request,
            earlier,
            scoped_context_id: OnceLock::new(),
        }))
    }

    /// The task's id.
    pub fn task_id(&self) -> &str {
        &self.0.head.id
    }

    /// The id of the conversation, scoped to its owner. The message has the caller's own.
    pub fn context_id(&self) -> &str {
        let is_shared = self.caller().is_none() && self.call().tenant().is_none();
        let scoped = || scoped_context_id(self.0.head.owner, &self.0.head.context_id, is_shared);
        self.0.scoped_context_id.get_or_init(scoped)
    }

    /// The call that brought the message: its tenant, headers and extensions.
    pub fn call(&self) -> &CallContext {
        &self.0.request.call
    }

    /// Who sent the message, or `None` when the agent takes anonymous calls.
    pub fn caller(&self) -> Option<&Caller> {
        self.call().caller()
    }

    /// The request's configuration, with the output modes that the caller accepts.
    pub fn configuration(&self) -> Option<&SendMessageConfiguration> {
        self.0.request.configuration.as_deref()
    }

    /// The request's metadata.
    pub fn metadata(&self) -> Option<&Metadata> {
        self.0.request.metadata.as_deref()
    }

    /// The task as it stood before this message, or `None` on its first turn.
    pub fn task(&self) -> Option<&Task> {
        self.0.task.as_deref()
    }

    /// The task's earlier messages: the caller's, and the agent's questions.
    pub fn history(&self) -> &[Message] {
        self.task().map_or(&[], |task| &task.history)
    }

    /// The JSON that was last kept with this task, or null.
    pub fn state(&self) -> Value {
        self.0.state.lock().clone()
    }

    /// Keeps JSON with the task, for its later turns and its workers. No caller sees it.
    pub fn set_state(&self, state: Value) {
        self.0.writer.set_state(&state);
        *self.0.state.lock() = state;
    }

    /// The earlier messages and results of this caller's conversation, the newest first.
    pub async fn conversation(&self, limit: usize) -> Result<Vec<Message>, Error> {
        let mut messages = Vec::from_iter(self.history().iter().rev().take(limit).cloned());
        match (&self.0.earlier, limit - messages.len()) {
            (_, 0) => {}
            (Earlier::Given(given), room) => messages.extend(given.iter().take(room).cloned()),
            (Earlier::Stored(store), room) => {
                messages.extend(recall(&**store, &self.0.head, self.call(), room).await?);
            }
        }
        Ok(messages)
    }

    /// Whether the turn is over.
    ///
    /// A cancel or a timeout drops the handler's future, so this is for work that it started.
    pub fn is_canceled(&self) -> bool {
        self.0.writer.is_over()
    }

    /// Waits until [`is_canceled`](Self::is_canceled).
    pub async fn canceled(&self) {
        self.0.writer.over().await;
    }

    /// Tells subscribers how the work is going.
    pub async fn progress(&self, message: impl IntoMessage) {
        let (head, message) = (&self.0.head, message.into_message());
        self.0.writer.write(|it| it.progress(head, message)).await;
    }

    /// Appends to the unnamed artifact, or to the one with the given [`Artifact`]'s id.
    pub async fn chunk(&self, content: impl IntoArtifact) {
        self.append(content.into_artifact(), false).await;
    }

    /// Appends and ends the artifact early. Returning from the handler ends every artifact.
    pub async fn last_chunk(&self, content: impl IntoArtifact) {
        self.append(content.into_artifact(), true).await;
    }

    /// Adds a whole artifact, replacing any with the given [`Artifact`]'s id.
    pub async fn attach(&self, content: impl IntoArtifact) {
        let artifact = content.into_artifact();
        let attaching = (self.0.writer).write(|it| it.artifacts.attach(&mut it.queue, artifact));
        attaching.await;
    }

    /// Passes on another agent's artifact update, with its `append` and `last_chunk` as they are.
    pub async fn forward(&self, update: TaskArtifactUpdateEvent) {
        let forwarding = (self.0.writer).write(|it| it.artifacts.forward(&mut it.queue, update));
        forwarding.await;
    }

    /// The artifact called `name`, which begins with the first content that it is given.
    pub fn artifact<'a>(&'a self, name: &'a str) -> NamedArtifact<'a> {
        let context = self;
        NamedArtifact { context, name }
    }

    async fn append(&self, chunk: Artifact, is_last: bool) {
        let appending =
            (self.0.writer).write(|it| it.artifacts.chunk(&mut it.queue, chunk, is_last));
        appending.await;
    }
}

debug_as!(Context, |it| task_id: it.task_id(), context_id: it.context_id(), call: it.call());

/// One of a task's artifacts, known by its name.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct NamedArtifact<'a> {
    context: &'a Context,
    name: &'a str,
}

impl NamedArtifact<'_> {
    /// Appends to the artifact.
    pub async fn chunk(self, content: impl IntoArtifact) {
        self.context.chunk(self.named(content)).await;
    }

    /// Appends and ends the artifact early. Returning from the handler ends every artifact.
    pub async fn last_chunk(self, content: impl IntoArtifact) {
        self.context.last_chunk(self.named(content)).await;
    }

    /// Sets the whole artifact, replacing what it held.
    pub async fn attach(self, content: impl IntoArtifact) {
        self.context.attach(self.named(content)).await;
    }

    fn named(self, content: impl IntoArtifact) -> Artifact {
        content.into_artifact().with_name(self.name)
    }
}
