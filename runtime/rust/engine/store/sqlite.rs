//! SQLite: one durable commit for all the writes that are waiting, and a lock file per replica.

use std::fs::{self, OpenOptions};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{io, thread};

use a2a_types::Error;
use a2a_types::tables::store as table;
use async_trait::async_trait;
use parking_lot::Mutex;
use rusqlite::config::DbConfig;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{Connection, ErrorCode, ToSql, TransactionBehavior, params_from_iter};
use tokio::sync::{Semaphore, oneshot};
use tokio::task::spawn_blocking;

use super::relational::{Database, Rows, Write, cannot_open, log_outage, unavailable};
use super::rows::{Row, Value, values};
use super::sql::{self, SQLITE, Statements};
use super::{Changes, Membership};
use crate::core::errors::refusal;
use crate::engine::failure::{BoxError, internal};
use crate::server::SetupError;

const BUSY_TIME: Duration = Duration::from_millis(table::SQLITE_BUSY_MS);
const BUSY_PAUSE: Duration = Duration::from_millis(table::SQLITE_BUSY_PAUSE_MS);
const POLL_TIME: Duration = Duration::from_millis(table::SQLITE_POLL_MS);
const REAP_TIME: Duration =
    Duration::from_millis(table::SQLITE_POLL_MS * table::SQLITE_POLLS_PER_REAP);
const READERS: usize = 4;
/// Enough for the inner pages of a million tasks, which SQLite's default of 2 MB is not.
const READER_CACHE_KIB: i64 = 8 * 1024;
const CACHED_STATEMENTS: usize = 32;

/// A connection for an application's own tables, to the file that `sqlite:PATH` names.
///
/// A new file is made as the store makes it, readable by its user alone.
pub fn sqlite_connection(url: &str) -> Result<Connection, SetupError> {
    let path = path_of(url)?;
    open_file(&path).map_err(|cause| cannot_open_file(&path, &*cause).into())
}

/// Writes go through one thread of its own. Reads run beside them, on the blocking pool.
pub struct Sqlite {
    path: Arc<Path>,
    commands: mpsc::Sender<Command>,
    idle_readers: Arc<Mutex<Vec<Connection>>>,
    reader_slots: Arc<Semaphore>,
}

enum Command {
    Run(Job),
    Close(oneshot::Sender<()>),
}

struct Job {
    statement: &'static str,
    parameters: Vec<Value>,
    /// The entries to insert if the statement returns a row.
    entries: Vec<Vec<Value>>,
    reply: oneshot::Sender<Rows>,
}

impl Sqlite {
    async fn submit(
        &self,
        statement: &'static str,
        parameters: Vec<Value>,
        entries: Vec<Vec<Value>>,
    ) -> Rows {
        let (reply, replied) = oneshot::channel();
        // A command that cannot be sent is dropped, which its reply's receiver notices.
        _ = self.commands.send(Command::Run(Job {
            statement,
            parameters,
            entries,
            reply,
        }));
        replied.await.map_err(|_| closed())?
    }
}

#[async_trait]
impl Database for Sqlite {
    const SQL: Statements = SQLITE;

    type Location = Arc<Path>;

    fn locate(url: &str) -> Result<Arc<Path>, SetupError> {
        Ok(path_of(url)?.into())
    }

    async fn open(location: &Arc<Path>, membership: Membership) -> Result<Self, Error> {
        let path = Arc::clone(location);
        let opening = spawn_blocking(move || -> Result<_, BoxError> {
            let committer = Committer::open(&path, membership.replica, membership.changes)?;
            let (commands, inbox) = mpsc::channel();
            let thread = thread::Builder::new().name("a2a-sqlite".to_owned());
            thread.spawn(move || committer.run(&inbox))?;
            Ok(commands)
        });
        let opened = opening.await.unwrap_or_else(|panic| Err(panic.into()));
        Ok(Self {
            commands: opened.map_err(|cause| cannot_open_file(location, &*cause))?,
            path: Arc::clone(location),
            idle_readers: Arc::default(),
            reader_slots: Arc::new(Semaphore::new(READERS)),
        })
    }

    async fn close(&self) {
        self.reader_slots.close();
        self.idle_readers.lock().clear();
        let (done, is_done) = oneshot::channel();
        _ = self.commands.send(Command::Close(done));
        _ = is_done.await;
    }

    async fn query(&self, statement: &'static str, parameters: Vec<Value>) -> Rows {
        let slot = Arc::clone(&self.reader_slots).acquire_owned().await;
        let slot = slot.map_err(|_| closed())?;
        let (path, idle) = (Arc::clone(&self.path), Arc::clone(&self.idle_readers));
        let reading = spawn_blocking(move || {
            let reader = idle.lock().pop();
            let reader = reader.map_or_else(|| connect_reader(&path), Ok)?;
            let rows = run(&reader, statement, &parameters);
            idle.lock().push(reader);
            drop(slot);
            rows
        });
        let rows = reading.await.map_err(|cause| unavailable(&cause))?;
        rows.map_err(|cause| failure(&cause))
    }

    async fn execute(&self, statement: &'static str, parameters: Vec<Value>) -> Rows {
        self.submit(statement, parameters, Vec::new()).await
    }

    async fn write(&self, write: Write) -> Result<bool, Error> {
        let written = self.submit(sql::SQLITE_WRITE_TASK, write.task, write.entries);
        Ok(!written.await?.is_empty())
    }
}

/// The writing thread. SQLite cannot notify, so it also looks for other processes' commits, and
/// for their deaths.
struct Committer {
    connection: Connection,
    lock: Connection,
    path: PathBuf,
    replica: Arc<str>,
    changes: Changes,
    last_change: u64,
    polled_at: Instant,
    reaped_at: Instant,
}

impl Committer {
    fn open(path: &Path, replica: Arc<str>, changes: Changes) -> Result<Self, BoxError> {
        let mut connection = open_file(path)?;
        migrate(&mut connection)?;
        // Replicas that reach one file by different links must agree on their lock files.
        let path = fs::canonicalize(path)?;
        let lock = hold_lock(&lock_path(&path, &replica))?;
        connection.execute(sql::SQLITE_ADD_REPLICA, [&*replica])?;
        let committer = Self {
            connection,
            lock,
            path,
            replica,
            changes,
            last_change: 0,
            polled_at: Instant::now(),
            reaped_at: Instant::now(),
        };
        committer.remove_dead_replicas()?;
        Ok(committer)
    }

    fn run(mut self, inbox: &mpsc::Receiver<Command>) {
        let mut closer = None;
        while closer.is_none() {
            let first = match inbox.recv_timeout(POLL_TIME) {
                Err(RecvTimeoutError::Disconnected) => break,
                received => received.ok(),
            };
            let mut jobs = Vec::new();
            for command in first.into_iter().chain(inbox.try_iter()) {
                match command {
                    Command::Run(job) => jobs.push(job),
                    Command::Close(done) => closer = Some(done),
                }
            }
            self.commit(jobs);
            if let Err(cause) = self.watch() {
                log_outage(&cause);
            }
        }
        self.close();
        drop(closer);
    }

    fn commit(&mut self, jobs: Vec<Job>) {
        if jobs.is_empty() {
            return;
        }
        match self.transact(&jobs) {
            Ok(results) => {
                for (job, rows) in jobs.into_iter().zip(results) {
                    _ = job.reply.send(Ok(rows));
                }
            }
            // One job that can never succeed must not take the others with it.
            Err(cause) if is_permanent(&cause) && jobs.len() > 1 => {
                jobs.into_iter().for_each(|job| self.commit(vec![job]));
            }
            Err(cause) => {
                (jobs.into_iter()).for_each(|job| _ = job.reply.send(Err(failure(&cause))))
            }
        }
    }

    fn transact(&mut self, jobs: &[Job]) -> rusqlite::Result<Vec<Vec<Row>>> {
        let transaction =
            (self.connection).transaction_with_behavior(TransactionBehavior::Immediate)?;
        let results = jobs.iter().map(|job| job.apply(&transaction));
        let results = results.collect::<Result<_, _>>()?;
        transaction.commit()?;
        Ok(results)
    }

    fn watch(&mut self) -> rusqlite::Result<()> {
        if self.polled_at.elapsed() >= POLL_TIME {
            self.polled_at = Instant::now();
            let parameters = values![self.last_change, &self.replica];
            for mut row in run(&self.connection, sql::SQLITE_POLL_CHANGES, &parameters)? {
                self.last_change = row.number().unwrap_or_default();
                if row.number() == Some(1) {
                    _ = self.changes.send(None);
                }
                for task_id in row.text().unwrap_or_default().split_terminator(',') {
                    _ = self.changes.send(Some(task_id.into()));
                }
            }
        }
        if self.reaped_at.elapsed() >= REAP_TIME {
            self.reaped_at = Instant::now();
            self.remove_dead_replicas()?;
        }
        Ok(())
    }

    fn remove_dead_replicas(&self) -> rusqlite::Result<()> {
        let mut listing = (self.connection).prepare_cached(sql::SQLITE_LIST_OTHER_REPLICAS)?;
        let others = listing.query_map([&*self.replica], |row| row.get(0))?;
        for replica in others.collect::<Result<Vec<String>, _>>()? {
            let path = lock_path(&self.path, &replica);
            if hold_lock(&path).is_ok() {
                _ = fs::remove_file(path);
                self.connection.execute(SQLITE.remove_replica, [replica])?;
                _ = self.changes.send(None);
            }
        }
        Ok(())
    }

    /// What fails here is left for the next replica to clean up, as after a crash.
    fn close(self) {
        _ = (self.connection).execute(SQLITE.remove_replica, [&*self.replica]);
        drop(self.lock);
        _ = fs::remove_file(lock_path(&self.path, &self.replica));
    }
}

impl Job {
    fn apply(&self, connection: &Connection) -> rusqlite::Result<Vec<Row>> {
        let rows = run(connection, self.statement, &self.parameters)?;
        for entry in self.entries.iter().filter(|_| !rows.is_empty()) {
            run(connection, sql::SQLITE_INSERT_ENTRY, entry)?;
        }
        Ok(rows)
    }
}

impl ToSql for Value {
    fn to_sql(&self, slot: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Text(text) => text.to_sql(slot),
            Self::Integer(number) => number.to_sql(slot),
            Self::Flag(flag) => flag.to_sql(slot),
        }
    }
}

fn run(connection: &Connection, sql: &str, parameters: &[Value]) -> rusqlite::Result<Vec<Row>> {
    let mut statement = connection.prepare_cached(sql)?;
    let rows = statement.query_map(params_from_iter(parameters), |row| {
        let column = |index| match row.get_ref(index)? {
            ValueRef::Integer(number) => Ok(Value::Integer(Some(number))),
            _ => row.get(index).map(Value::Text),
        };
        (0..row.as_ref().column_count()).map(column).collect()
    })?;
    rows.collect()
}

fn path_of(url: &str) -> Result<PathBuf, SetupError> {
    let unknown_url = || SetupError::new(table::UNKNOWN_URL);
    let path = url.strip_prefix("sqlite:").ok_or_else(unknown_url)?;
    // Other tools take `sqlite://tasks.db` for a relative path, but as a path it starts at the root.
    let is_ambiguous = path.starts_with("//") && !path.starts_with("///");
    if matches!(path, "" | ":memory:") || is_ambiguous {
        return Err(unknown_url());
    }
    // SQLite would read a relative name that starts with `file:` as a URI.
    Ok(path::absolute(path)?)
}

fn open_file(path: &Path) -> Result<Connection, BoxError> {
    create_private(path)?;
    // As text, since the error's source only says the same again.
    Ok(connect(path).map_err(|cause| cause.to_string())?)
}

fn cannot_open_file(path: &Path, cause: &dyn std::error::Error) -> Error {
    cannot_open(&format!("the SQLite file {}", path.display()), cause)
}

/// The file holds callers' messages and webhook credentials.
fn create_private(path: &Path) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(BUSY_TIME)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // Otherwise SQLite compiles a statement again whenever its range or its limit is bound.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    // The switch to WAL does not wait for other processes that make it at the same moment.
    let began = Instant::now();
    while let Err(error) = connection.execute_batch(sql::SQLITE_CONFIGURE) {
        let is_busy = error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy);
        if !is_busy || began.elapsed() > BUSY_TIME {
            return Err(error);
        }
        thread::sleep(BUSY_PAUSE);
    }
    Ok(connection)
}

fn connect_reader(path: &Path) -> rusqlite::Result<Connection> {
    let reader = connect(path)?;
    reader.pragma_update(None, "cache_size", -READER_CACHE_KIB)?;
    Ok(reader)
}

fn migrate(connection: &mut Connection) -> Result<(), BoxError> {
    connection.busy_timeout(Duration::from_millis(table::SQLITE_START_MS))?;
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    transaction.execute_batch(sql::SQLITE_CREATE_FORMAT)?;
    let found: u32 = transaction.query_row(sql::SQLITE_GET_FORMAT, [], |row| row.get(0))?;
    let steps = [sql::SQLITE_FORMAT_1, sql::SQLITE_FORMAT_2];
    let newer = || table::newer_format(found, table::FORMAT_VERSION);
    for step in steps.get(found as usize..).ok_or_else(newer)? {
        transaction.execute_batch(step)?;
    }
    transaction.commit()?;
    connection.execute_batch(sql::SQLITE_CREATE_HELPERS)?;
    Ok(connection.busy_timeout(BUSY_TIME)?)
}

fn lock_path(database: &Path, replica: &str) -> PathBuf {
    let mut name = database.as_os_str().to_owned();
    name.push(format!("-replica-{replica}"));
    name.into()
}

/// Locks a file until the connection closes. Fails at once if it is locked already.
fn hold_lock(path: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open(path)?;
    connection.busy_timeout(Duration::ZERO)?;
    connection.execute_batch(sql::SQLITE_HOLD_LOCK)?;
    Ok(connection)
}

fn is_permanent(error: &rusqlite::Error) -> bool {
    use ErrorCode::{ConstraintViolation, DatabaseCorrupt, TooBig};
    (error.sqlite_error_code())
        .is_none_or(|code| matches!(code, ConstraintViolation | DatabaseCorrupt | TooBig))
}

fn failure(cause: &rusqlite::Error) -> Error {
    match is_permanent(cause) {
        true => internal(cause),
        false => unavailable(cause),
    }
}

fn closed() -> Error {
    refusal(table::STORE_CLOSED)
}
