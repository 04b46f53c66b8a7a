//! Runs the same statements on SQLite and on PostgreSQL. Every parameter and column is text.

use std::sync::Arc;
use std::time::Duration;

use a2a::{HandlerResult, postgres_pool, sqlite_connection};
use deadpool_postgres::Pool;
use rusqlite::{Connection, params_from_iter};
use tokio::sync::Mutex;
use tokio::task::spawn_blocking;
use tokio_postgres::types::{ToSql, Type};

const BUSY_TIME: Duration = Duration::from_secs(10);
/// Any number that other users of the database are unlikely to lock.
const SCHEMA_LOCK: i64 = 0x6132_615f_7265_6769;

pub enum Database {
    Sqlite(Arc<Mutex<Connection>>),
    Postgres(Pool),
}

impl Database {
    pub fn open(url: &str) -> HandlerResult<Self> {
        let connection = match url.split_once(':') {
            Some(("postgres" | "postgresql", _)) => return Ok(Self::Postgres(postgres_pool(url)?)),
            Some(("memory", "")) => Connection::open_in_memory()?,
            Some(("sqlite", _)) => sqlite_connection(url)?,
            // The URL may hold a password, so it stays out of the message.
            _ => return Err("DATABASE_URL must be memory:, sqlite:PATH or postgres://...".into()),
        };
        connection.busy_timeout(BUSY_TIME)?;
        Ok(Self::Sqlite(Arc::new(Mutex::new(connection))))
    }

    /// Runs several statements in one transaction, while no other replica does.
    pub async fn define(&self, schema: &str) -> HandlerResult<()> {
        match self {
            Self::Sqlite(connection) => {
                let script = format!("BEGIN IMMEDIATE; {schema}; COMMIT");
                connection.lock().await.execute_batch(&script)?;
            }
            Self::Postgres(pool) => {
                let script = format!("SELECT pg_advisory_xact_lock({SCHEMA_LOCK}); {schema}");
                pool.get().await?.batch_execute(&script).await?;
            }
        }
        Ok(())
    }

    /// Runs a statement whose parameters are `$1`, `$2` and so on, and returns its rows.
    pub async fn query<const N: usize>(
        &self,
        statement: &str,
        parameters: &[&str],
    ) -> HandlerResult<Vec<[String; N]>> {
        match self {
            Self::Sqlite(connection) => {
                let statement = statement.replace('$', "?");
                let parameters = Vec::from_iter(parameters.iter().map(|&it| it.to_owned()));
                let connection = Arc::clone(connection).lock_owned().await;
                let querying = spawn_blocking(move || {
                    let mut statement = connection.prepare(&statement)?;
                    let rows = statement.query(params_from_iter(parameters))?;
                    rows.and_then(|row| columns(|at| row.get(at))).collect()
                });
                querying.await?
            }
            Self::Postgres(pool) => {
                let typed = (parameters.iter()).map(|it| (it as &(dyn ToSql + Sync), Type::TEXT));
                let typed = Vec::from_iter(typed);
                let rows = pool.get().await?.query_typed(statement, &typed).await?;
                let rows = rows.iter().map(|row| columns(|at| row.try_get(at)));
                rows.collect()
            }
        }
    }
}

fn columns<const N: usize, E: std::error::Error + Send + Sync + 'static>(
    read: impl Fn(usize) -> Result<String, E>,
) -> HandlerResult<[String; N]> {
    let mut row = [const { String::new() }; N];
    for (at, column) in row.iter_mut().enumerate() {
        *column = read(at)?;
    }
    Ok(row)
}
