//! The store on a SQL database, whichever it is.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use a2a_types::tables::store as table;
use a2a_types::{Error, ErrorKind};
use async_trait::async_trait;
use parking_lot::{Mutex, RwLock};
use tokio::sync::mpsc;
use tokio::task::spawn_blocking;

use super::compaction::{is_worth_compacting, may_compact};
use super::packing::{compact, unpack};
use super::rows::{Row, Value, bigint, read_all, values};
use super::sql::Statements;
use super::{
    Base, Change, Digest, Entry, Head, Kind, Membership, Query, Store, Webhook, size_of_entries,
};
use crate::core::errors::refusal;
use crate::engine::failure::{Causes, internal};
use crate::server::SetupError;

/// A change, as the parameters of SQLite's `write_task` and `insert_entry`.
pub struct Write {
    pub task: Vec<Value>,
    pub entries: Vec<Vec<Value>>,
    #[cfg(feature = "postgres")]
    pub task_id: Arc<str>,
    #[cfg(feature = "postgres")]
    pub size: u64,
}

/// What a statement gives.
pub type Rows = Result<Vec<Row>, Error>;

/// What differs between SQLite and PostgreSQL. It also keeps the table of live replicas.
#[async_trait]
pub trait Database: Sized + Send + Sync + 'static {
    const SQL: Statements;

    /// What a URL says.
    type Location: Send + Sync;

    fn locate(url: &str) -> Result<Self::Location, SetupError>;

    /// See [`Store::open`].
    async fn open(location: &Self::Location, membership: Membership) -> Result<Self, Error>;

    /// See [`Store::close`].
    async fn close(&self);

    /// Runs a statement that only reads.
    async fn query(&self, statement: &'static str, parameters: Vec<Value>) -> Rows;

    /// Runs a statement that writes, and commits it.
    async fn execute(&self, statement: &'static str, parameters: Vec<Value>) -> Rows;

    /// See [`Store::write`].
    async fn write(&self, write: Write) -> Result<bool, Error>;
}

/// The error that stops an agent from starting.
pub fn cannot_open(what: &str, cause: &dyn std::error::Error) -> Error {
    let message = format!("cannot open {what}: {}", Causes(cause));
    Error::new(ErrorKind::Unavailable, message)
}

/// Logs why the database failed, and gives the error that callers may see.
pub fn unavailable(cause: &dyn std::error::Error) -> Error {
    log_outage(cause);
    refusal(table::STORE_UNAVAILABLE)
}

/// An outage fails every statement, so most of its failures go unlogged.
pub fn log_outage(cause: &dyn std::error::Error) {
    static LOGGED_AT: Mutex<Option<Instant>> = Mutex::new(None);
    let mut logged_at = LOGGED_AT.lock();
    let pause = Duration::from_millis(table::OUTAGE_LOG_PAUSE_MS);
    if logged_at.is_none_or(|at| at.elapsed() >= pause) {
        *logged_at = Some(Instant::now());
        tracing::warn!("the task store is unavailable: {}", Causes(cause));
    }
}

/// The store on the database that `url` names, not yet open.
pub fn store<D: Database>(url: &str) -> Result<Arc<dyn Store>, SetupError> {
    let location = D::locate(url)?;
    Ok(Arc::new_cyclic(|this| RelationalStore::<D> {
        this: Weak::clone(this),
        location,
        opened: RwLock::default(),
        written_at: Mutex::default(),
        is_failing: AtomicBool::new(false),
    }))
}

/// Turns each request of the engine into one of the shared statements.
struct RelationalStore<D: Database> {
    this: Weak<Self>,
    location: D::Location,
    opened: RwLock<Option<Arc<Opened<D>>>>,
    written_at: Mutex<Option<Instant>>,
    is_failing: AtomicBool,
}

struct Opened<D> {
    database: D,
    agent: Arc<str>,
    replica: Arc<str>,
    to_compact: mpsc::Sender<Arc<str>>,
}

impl<D: Database> RelationalStore<D> {
    fn opened(&self) -> Result<Arc<Opened<D>>, Error> {
        (self.opened.read().clone()).ok_or_else(|| refusal(table::STORE_CLOSED))
    }

    async fn query(&self, statement: &'static str, parameters: Vec<Value>) -> Rows {
        self.opened()?.database.query(statement, parameters).await
    }

    async fn execute(&self, statement: &'static str, parameters: Vec<Value>) -> Rows {
        self.opened()?.database.execute(statement, parameters).await
    }

    async fn heads(&self, sql: &'static str, parameters: Vec<Value>) -> Result<Vec<Head>, Error> {
        read_all(self.query(sql, parameters).await?, Row::head)
    }

    async fn count(&self, statement: &'static str, parameters: Vec<Value>) -> Result<u64, Error> {
        let rows = self.query(statement, parameters).await?;
        Ok(read_all(rows, Row::number)?.into_iter().sum())
    }

    async fn compact_all(this: Weak<Self>, mut task_ids: mpsc::Receiver<Arc<str>>) {
        while let Some(task_id) = task_ids.recv().await
            && let Some(store) = this.upgrade().filter(|store| store.opened().is_ok())
        {
            if let Err(error) = store.compact(&task_id).await {
                tracing::warn!("task {task_id} stays uncompacted: {error}");
            }
        }
    }

    async fn compact(&self, task_id: &str) -> Result<(), Error> {
        let count = self.count(D::SQL.count_entries, values![task_id]).await?;
        if count >= table::COMPACT_MIN_ENTRIES
            && let Some(head) = self.head(task_id).await?
            && may_compact(&head)
            && is_worth_compacting(&head, count)
        {
            let entries = self.read(task_id, 0..head.version, None).await?;
            let rows = spawn_blocking(move || compact(&entries)).await;
            let parameters = values![task_id, &*rows.map_err(internal)??];
            self.execute(D::SQL.compact_log, parameters).await?;
        }
        Ok(())
    }
}

#[async_trait]
impl<D: Database> Store for RelationalStore<D> {
    async fn open(&self, membership: Membership) -> Result<(), Error> {
        let (to_compact, task_ids) = mpsc::channel(table::COMPACT_BACKLOG as usize);
        let opened = Opened {
            to_compact,
            agent: Arc::clone(&membership.agent),
            replica: Arc::clone(&membership.replica),
            database: D::open(&self.location, membership).await?,
        };
        *self.opened.write() = Some(Arc::new(opened));
        tokio::spawn(Self::compact_all(self.this.clone(), task_ids));
        Ok(())
    }

    async fn close(&self) {
        let opened = self.opened.write().take();
        if let Some(opened) = opened {
            opened.database.close().await;
        }
    }

    async fn check(&self) -> Result<(), Error> {
        let proof = Duration::from_millis(table::PROVEN_WRITABLE_MS);
        let is_proven = (self.written_at.lock()).is_some_and(|at| at.elapsed() < proof);
        let size = match self.is_failing.load(Relaxed) {
            false if is_proven => return self.head("").await.map(drop),
            false => 0,
            true => table::PROBE_BYTES,
        };
        let id = &self.opened()?.replica;
        self.execute(D::SQL.put_probe, values![id, size]).await?;
        self.execute(D::SQL.delete_probe, values![id]).await?;
        *self.written_at.lock() = Some(Instant::now());
        self.is_failing.store(false, Relaxed);
        Ok(())
    }

    async fn write(&self, change: Change<'_>) -> Result<bool, Error> {
        let opened = self.opened()?;
        let written = opened.database.write(write_of(change, &opened.agent)).await;
        if matches!(&written, Err(error) if error.kind == ErrorKind::Unavailable) {
            self.is_failing.store(true, Relaxed);
        }
        if written == Ok(true) && may_compact(change.head) {
            _ = opened.to_compact.try_send(Arc::clone(&change.head.id));
        }
        written
    }

    async fn head(&self, task_id: &str) -> Result<Option<Head>, Error> {
        let parameters = values![task_id, &self.opened()?.agent];
        Ok(self.heads(D::SQL.get_task, parameters).await?.pop())
    }

    async fn find_resend(&self, key: Digest) -> Result<Option<Head>, Error> {
        Ok(self.heads(D::SQL.find_resend, values![key]).await?.pop())
    }

    async fn read(
        &self,
        task_id: &str,
        positions: Range<u64>,
        kind: Option<Kind>,
    ) -> Result<Vec<Entry>, Error> {
        let name = kind.map_or("", Kind::name);
        let parameters = values![task_id, positions.start, positions.end, name];
        let rows = self.query(D::SQL.read_log, parameters).await?;
        Ok(read_all(rows, |row| unpack(row, &positions, kind))?.concat())
    }

    async fn page(&self, query: &Query<'_>) -> Result<(Vec<Head>, u64), Error> {
        let (list, count) = match (query.context_id, query.state) {
            (Some(_), _) => (D::SQL.list_context_tasks, D::SQL.count_context_tasks),
            (None, Some(_)) => (D::SQL.list_state_tasks, D::SQL.count_state_tasks),
            (None, None) => (D::SQL.list_tasks, D::SQL.count_tasks),
        };
        let state = query.state.map_or("", |state| state.as_str());
        let context = query.context_id.unwrap_or_default();
        let filters = values![query.owner, query.since, state, context, query.with_replies];
        let page = values![query.before.0, query.before.1, query.limit as u64];
        let heads = self.heads(list, [&filters[..], &page].concat());
        tokio::try_join!(heads, self.count(count, filters))
    }

    async fn unattended(&self) -> Result<Vec<Head>, Error> {
        let parameters = values![&self.opened()?.agent, &self.opened()?.replica];
        self.heads(D::SQL.list_unattended_tasks, parameters).await
    }

    async fn overdue(&self, now: u64, asked_before: u64) -> Result<Vec<Head>, Error> {
        let parameters = values![&self.opened()?.agent, now, asked_before, table::SWEEP_TASKS];
        self.heads(D::SQL.list_overdue_tasks, parameters).await
    }

    async fn purge(&self, before: u64) -> Result<(), Error> {
        let parameters = values![&self.opened()?.agent, before, table::SWEEP_TASKS];
        while !(self.execute(D::SQL.purge_tasks, parameters.clone()).await?).is_empty() {}
        Ok(())
    }

    async fn put_webhook(&self, hook: Webhook, limit: u64) -> Result<bool, Error> {
        let (config, version) = (&hook.config, &hook.protocol_version);
        let row = values![
            &hook.task_id,
            &hook.id,
            config,
            version,
            hook.position,
            limit
        ];
        Ok(!self.execute(D::SQL.put_webhook, row).await?.is_empty())
    }

    async fn webhooks(&self, task_id: &str) -> Result<Vec<Webhook>, Error> {
        let rows = self.query(D::SQL.list_webhooks, values![task_id]).await?;
        read_all(rows, Row::webhook)
    }

    async fn delete_webhook(&self, task_id: &str, id: &str) -> Result<(), Error> {
        let deleting = self.execute(D::SQL.delete_webhook, values![task_id, id]);
        deleting.await.map(drop)
    }

    async fn due_webhooks(&self, task_id: Option<&str>) -> Result<Vec<Webhook>, Error> {
        let Opened { agent, replica, .. } = &*self.opened()?;
        let (statement, among) = match task_id {
            Some(task_id) => (D::SQL.list_due_task_webhooks, task_id),
            None => (D::SQL.list_due_webhooks, &**agent),
        };
        let rows = self.query(statement, values![among, replica]).await?;
        read_all(rows, Row::webhook)
    }

    async fn advance_webhook(&self, webhook: &Webhook) -> Result<Option<Webhook>, Error> {
        let Webhook { task_id, id, .. } = webhook;
        let parameters = values![task_id, id, &self.opened()?.replica, webhook.position];
        let rows = self.execute(D::SQL.advance_webhook, parameters).await?;
        Ok(read_all(rows, Row::webhook)?.pop())
    }

    async fn release_webhook(&self, webhook: &Webhook) -> Result<(), Error> {
        let parameters = values![&webhook.task_id, &webhook.id, &self.opened()?.replica];
        let releasing = self.execute(D::SQL.release_webhook, parameters);
        releasing.await.map(drop)
    }
}

fn write_of(change: Change<'_>, agent: &Arc<str>) -> Write {
    let (head, status) = (change.head, &change.head.status);
    let size = size_of_entries(change.entries);
    let mut key = change.resend_key;
    let base = match change.base {
        Base::New => Some(0),
        Base::Version(version) => Some(bigint(version)),
        Base::Any => None,
    };
    let task = values![
        &head.id,
        status.state.as_str(),
        &status.json,
        status.updated_at,
        Value::Text(head.replica.clone()),
        status.state.is_terminal(),
        head.listed,
        size,
        agent,
        head.owner,
        &head.context_id,
        Value::Integer(head.deadline.map(bigint)),
        key.map_or(Value::Text(None), Value::from),
        Value::Integer(base)
    ];
    let mut rest = size;
    let entry_of = |Entry { kind, body, size }: &Entry| {
        rest -= size;
        let key = key.take().map_or(Value::Text(None), Value::from);
        values![&head.id, rest + size, *size, kind.name(), key, body]
    };
    Write {
        task,
        entries: change.entries.iter().map(entry_of).collect(),
        #[cfg(feature = "postgres")]
        task_id: Arc::clone(&head.id),
        #[cfg(feature = "postgres")]
        size,
    }
}
