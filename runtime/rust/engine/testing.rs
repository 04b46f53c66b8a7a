//! Calling a handler from a test, with no agent around it.

use a2a_types::{Message, Task};
use serde_json::Value;

use super::context::{Earlier, Request};
use super::identity::owner_key;
use super::log::{Snapshot, begun, to_json};
use super::output::Output;
use super::store::{Entry, Kind};
use super::writer::Writer;
use super::{Context, HandlerResult, IntoOutcome};
use crate::server::Caller;

/// What a test tells a handler. Nothing stands between the test and an error or a panic.
///
/// ```
/// # async fn test() -> a2a_bindings::HandlerResult<()> {
/// use a2a_bindings::{Message, ReadyContext};
///
/// let hello = async |message: Message, _| format!("Hello, {}", message.text());
/// let task = ReadyContext::default().run(Message::user("Ann"), hello).await?;
/// assert_eq!(task.text(), "Hello, Ann");
/// # Ok(()) }
/// ```
#[derive(Debug, Clone, Default)]
pub struct ReadyContext {
    /// Who sends the message.
    pub caller: Option<Caller>,
    /// The task's earlier messages, which make this a later turn.
    pub history: Vec<Message>,
    /// The task's private JSON.
    pub state: Value,
    /// The messages of the conversation's other tasks, the newest first.
    pub conversation: Vec<Message>,
}

impl ReadyContext {
    /// Calls the handler. Gives the task that the caller would see, or the handler's own error.
    pub async fn run<F>(
        self,
        message: Message,
        handler: impl FnOnce(Message, Context) -> F,
    ) -> HandlerResult<Task>
    where
        F: Future<Output: IntoOutcome>,
    {
        let (context, mut snapshot) = self.context(&message)?;
        let outcome = handler(message, context.clone()).await.into_outcome()?;
        context.0.writer.end(&snapshot.head, Ok(outcome));
        let (head, entries) = context.0.writer.take_rest(&snapshot.head);
        snapshot.head = head;
        snapshot.log.extend(entries);
        Ok(snapshot.task()?)
    }

    /// The handler's context, and the task up to this message.
    pub(crate) fn context(self, message: &Message) -> HandlerResult<(Context, Snapshot)> {
        let owner = owner_key("", None, self.caller.as_ref().map(|caller| &*caller.id));
        let head = begun(
            message.task_id.as_deref(),
            message.context_id.as_deref(),
            owner,
        );
        let entry = |message| Entry::new(Kind::Message, to_json(message));
        let mut snapshot = Snapshot {
            head: head.clone(),
            log: self.history.iter().map(entry).collect(),
        };
        let task = Some(Box::new(snapshot.task()?)).filter(|task| !task.history.is_empty());
        snapshot.log.push(entry(message));
        let request = Request::default();
        if let Some(caller) = self.caller {
            request.call.0.caller.get_or_init(|| caller);
        }
        let writer = Writer::new(Output::new(&[], u64::MAX, None, None), true, u64::MAX);
        let earlier = Earlier::Given(self.conversation);
        let context = Context::new(head, writer, task, self.state, request, earlier);
        Ok((context, snapshot))
    }
}
