//! What the engine needs from a store: for each task a head, a log and its webhooks.

use std::ops::Range;
use std::sync::Arc;

use a2a_types::tables::store::ENTRY_KINDS;
use a2a_types::{Error, ErrorKind, Limits, TaskState};
use async_trait::async_trait;
use tokio::sync::mpsc::UnboundedSender;

pub use crate::engine::identity::Digest;

/// What an entry holds, and for an artifact, how it relates to earlier ones with its id.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A `Message` of the task's history.
    Message,
    /// A `TaskStatus`.
    Status,
    /// A whole `Artifact`.
    Artifact,
    /// The start of an artifact.
    FirstChunk,
    /// More of an artifact.
    Chunk,
    /// The end of an artifact.
    LastChunk,
    /// A handler's JSON, which no caller sees.
    State,
    /// JSON about a deferred task, which no caller sees.
    Deferral,
}

impl Kind {
    /// The kind as stores spell it.
    pub fn name(self) -> &'static str {
        ENTRY_KINDS[self as usize]
    }

    /// Whether it holds an artifact or a chunk of one.
    pub(crate) fn is_output(self) -> bool {
        use Kind::*;
        matches!(self, Artifact | FirstChunk | Chunk | LastChunk)
    }

    /// The kind with this [`name`](Self::name).
    pub fn named(name: &str) -> Option<Self> {
        use Kind::*;
        let all = [
            Message, Status, Artifact, FirstChunk, Chunk, LastChunk, State, Deferral,
        ];
        all.into_iter().find(|kind| kind.name() == name)
    }
}

/// One item of a task's log: the JSON of a `Message`, a `TaskStatus` or an `Artifact`.
///
/// Its position is the sum of the sizes before it, so a distance in the log is also an amount of
/// data.
#[derive(Clone)]
pub struct Entry {
    pub kind: Kind,
    pub body: Arc<str>,
    /// The body's length as its writer counted it.
    pub size: u64,
}

impl Entry {
    pub fn new(kind: Kind, body: Arc<str>) -> Self {
        let size = body.len() as u64;
        Self { kind, body, size }
    }
}

/// How far `entries` move a log's end.
pub fn size_of_entries(entries: &[Entry]) -> u64 {
    entries.iter().map(|entry| entry.size).sum()
}

/// A task's current state.
#[derive(Clone, PartialEq, Eq)]
pub struct Head {
    pub id: Arc<str>,
    pub owner: Digest,
    pub context_id: Arc<str>,
    pub status: Status,
    /// The position of the log's end.
    pub version: u64,
    /// The replica that runs the task's handler, while one does.
    pub replica: Option<Arc<str>>,
    /// False when the handler replied with a message, and the task only remembers that reply.
    pub listed: bool,
    /// When a deferred task, which is working but has no replica, runs out of time.
    pub deadline: Option<u64>,
}

/// A `TaskStatus`, with the parts of it that stores filter by.
#[derive(Clone, PartialEq, Eq)]
pub struct Status {
    pub state: TaskState,
    pub json: Arc<str>,
    /// When it was set, in microseconds since 1970.
    pub updated_at: u64,
}

impl Status {
    /// The entry that tells of this status.
    pub fn entry(&self) -> Entry {
        Entry::new(Kind::Status, Arc::clone(&self.json))
    }
}

/// What a task must be like for a change to apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    /// It does not exist yet.
    New,
    /// It has this version.
    Version(u64),
    /// It has any version: the entries go wherever the log ends.
    Any,
}

/// A task's next head, and the entries that lead to it.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub head: &'a Head,
    pub entries: &'a [Entry],
    pub base: Base,
    /// Identifies the first entry, a caller's message. A key is stored at most once.
    pub resend_key: Option<Digest>,
}

/// Selects one owner's tasks, the most recently updated first.
pub struct Query<'a> {
    pub owner: Digest,
    pub context_id: Option<&'a str>,
    pub state: Option<TaskState>,
    pub since: u64,
    /// The `updated_at` and `id` that the page starts below.
    pub before: (u64, &'a str),
    pub limit: usize,
    /// Whether the tasks that are not `listed` count too. Only with a `context_id`.
    pub with_replies: bool,
}

/// A push notification config, and how far along the task's log its deliveries are.
#[derive(Clone)]
pub struct Webhook {
    pub task_id: Arc<str>,
    pub id: Arc<str>,
    pub config: Arc<str>,
    pub protocol_version: Arc<str>,
    pub position: u64,
}

/// Takes the id of a task that another replica changed, or `None` when any task may have changed.
pub type Changes = UnboundedSender<Option<Arc<str>>>;

/// Who opens a store, and how it hears of the other replicas.
#[derive(Clone)]
pub struct Membership {
    pub agent: Arc<str>,
    pub replica: Arc<str>,
    pub limits: Limits,
    pub changes: Changes,
    /// The ids of the tasks whose changes this replica waits for, for a store that polls.
    pub watched: Arc<dyn Fn() -> Vec<Arc<str>> + Send + Sync>,
}

/// Whether a call that failed may have had its effect, or may still have it.
pub fn is_in_doubt(error: &Error) -> bool {
    error.kind == ErrorKind::Unavailable && error.retry_after.is_none()
}

/// One agent's tasks, as one replica sees them. Implement it with `#[async_trait]`.
///
/// A method returns only once its effect is committed. It gives `Unavailable` when the database
/// fails, with `retry_after` only if the call surely had no effect.
#[async_trait]
pub trait Store: Send + Sync {
    /// Connects, sets up the database if need be, and registers this replica as live.
    async fn open(&self, membership: Membership) -> Result<(), Error>;

    /// Gives up this replica's registration, and disconnects.
    async fn close(&self);

    /// Fails unless the store can write.
    async fn check(&self) -> Result<(), Error>;

    /// The error for a task that is missing, or is another caller's.
    fn not_found(&self) -> Error {
        ErrorKind::TaskNotFound.into()
    }

    /// Applies all of `change`, or none: false if finished, at another version, or a resend.
    ///
    /// So a change in doubt is settled by writing it again: at most one of the two is applied.
    async fn write(&self, change: Change<'_>) -> Result<bool, Error>;

    /// The head of one of this agent's tasks.
    async fn head(&self, task_id: &str) -> Result<Option<Head>, Error>;

    /// The task that took the message with this resend key.
    async fn find_resend(&self, key: Digest) -> Result<Option<Head>, Error>;

    /// The entries, of one kind or all, whose position is in a range.
    ///
    /// For all of a finished log, a store may give whole artifacts in place of chunks and statuses.
    async fn read(
        &self,
        task_id: &str,
        positions: Range<u64>,
        kind: Option<Kind>,
    ) -> Result<Vec<Entry>, Error>;

    /// A page of tasks, and how many match on all pages.
    async fn page(&self, query: &Query<'_>) -> Result<(Vec<Head>, u64), Error>;

    /// The tasks whose replica is this one, or is no longer live.
    async fn unattended(&self) -> Result<Vec<Head>, Error>;

    /// Some of the deferred tasks whose deadline has come, and of those left waiting too long.
    async fn overdue(&self, now: u64, asked_before: u64) -> Result<Vec<Head>, Error>;

    /// Deletes the tasks that finished before a time and have nothing left to deliver.
    async fn purge(&self, before: u64) -> Result<(), Error>;

    /// Adds a webhook, or replaces its config: false if the task has `limit` others.
    async fn put_webhook(&self, webhook: Webhook, limit: u64) -> Result<bool, Error>;

    /// A task's webhooks, the oldest first.
    async fn webhooks(&self, task_id: &str) -> Result<Vec<Webhook>, Error>;

    /// Deletes a webhook if it exists.
    async fn delete_webhook(&self, task_id: &str, id: &str) -> Result<(), Error>;

    /// The webhooks, of one task or all, that need a deliverer and have no other live one.
    async fn due_webhooks(&self, task_id: Option<&str>) -> Result<Vec<Webhook>, Error>;

    /// Takes or keeps a webhook and records its position: `None` if gone or another's.
    async fn advance_webhook(&self, webhook: &Webhook) -> Result<Option<Webhook>, Error>;

    /// Lets any replica take a webhook.
    async fn release_webhook(&self, webhook: &Webhook) -> Result<(), Error>;
}
