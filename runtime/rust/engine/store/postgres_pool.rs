//! Connections to the one of a URL's servers that can write, replaced together when one fails.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::Error;
use a2a_types::tables::store as table;
use deadpool_postgres::{Manager, Object, PoolError, Runtime};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use tokio_postgres::Config;
use tokio_postgres::config::TargetSessionAttrs;
use tokio_postgres::error::{Severity, SqlState};

use super::postgres_statement::{run, run_pooled};
use super::postgres_url::{Location, read_url};
use super::relational::unavailable;
use super::rows::{Row, Value};
use super::sql;
use crate::engine::failure::{BoxError, Causes, internal};
use crate::server::SetupError;

/// A pool for an application's own tables, which reads the URL as the store does.
///
/// It connects on first use.
pub fn postgres_pool(url: &str) -> Result<deadpool_postgres::Pool, SetupError> {
    let location = read_url(url)?;
    let mut config = location.config(&location.servers);
    if location.must_write || location.servers.len() > 1 {
        config.target_session_attrs(TargetSessionAttrs::ReadWrite);
    }
    connections(config, &location).map_err(|cause| SetupError::new(cause.to_string()))
}

fn connections(config: Config, location: &Location) -> Result<deadpool_postgres::Pool, BoxError> {
    let connect_time = location.connect_time() * config.get_hosts().len() as u32;
    let builder = deadpool_postgres::Pool::builder(Manager::new(config, location.tls.clone()))
        .max_size(table::POOL_SIZE as usize)
        .runtime(Runtime::Tokio1)
        .create_timeout(Some(connect_time))
        .wait_timeout(Some(Duration::from_millis(table::STATEMENT_MS)));
    Ok(builder.build()?)
}

/// A server that answered, and a pool of connections to it.
pub struct Server {
    pub config: Config,
    /// False behind a pooler, where a session keeps no prepared statement and hears nothing.
    pub is_direct: bool,
    can_write: bool,
    connections: deadpool_postgres::Pool,
    found_at: Instant,
}

impl Server {
    /// One of the pool's connections.
    pub async fn connection(&self) -> Result<Object, BoxError> {
        self.connections.get().await.map_err(|error| match error {
            // The pool's own words for a failed connection say nothing to an operator.
            PoolError::Backend(cause) => BoxError::from(cause),
            other => other.into(),
        })
    }
}

/// After a failover the old connections are silent or read-only, so none is tried again.
pub struct Pool {
    pub location: Location,
    current: Mutex<Option<Arc<Server>>>,
    search: tokio::sync::Mutex<()>,
}

impl Pool {
    pub fn new(location: Location) -> Self {
        Self {
            location,
            current: Mutex::default(),
            search: tokio::sync::Mutex::default(),
        }
    }

    /// The server in use, which is looked for if there is none.
    pub async fn server(&self) -> Result<Arc<Server>, BoxError> {
        let current = || self.current.lock().clone();
        if let Some(server) = current() {
            return Ok(server);
        }
        let _search = self.search.lock().await;
        if let Some(server) = current() {
            return Ok(server);
        }
        let server = Arc::new(self.find_server().await?);
        *self.current.lock() = Some(Arc::clone(&server));
        Ok(server)
    }

    /// Makes the next statement look for a server. This one's connections go with their last user.
    pub fn discard(&self, server: &Arc<Server>) {
        if server.found_at.elapsed() >= Duration::from_millis(table::POOL_MIN_AGE_MS) {
            self.current
                .lock()
                .take_if(|current| Arc::ptr_eq(current, server));
        }
    }

    /// Disconnects.
    pub fn close(&self) {
        self.current.lock().take();
    }

    /// Runs a statement as a transaction of its own.
    pub async fn run(
        &self,
        statement: &str,
        parameters: &[Value],
        time: Duration,
        writes: bool,
    ) -> Result<Vec<Row>, Error> {
        let server = within(time, self.server())
            .await
            .map_err(|it| unavailable(&*it))?;
        let client = within(time, server.connection()).await.map_err(|cause| {
            self.discard(&server);
            unavailable(&*cause)
        })?;
        let cause = match within(
            time,
            run_pooled(&client, server.is_direct, statement, parameters),
        )
        .await
        {
            Ok(rows) => return Ok(rows),
            Err(cause) => cause,
        };
        // The connection may be busy or dead, and would fail its next user.
        drop(Object::take(client));
        // Only the server's word proves that a statement which was sent had no effect.
        let refusal = (cause
            .downcast_ref()
            .and_then(tokio_postgres::Error::as_db_error))
        .filter(|error| error.parsed_severity() == Some(Severity::Error))
        .map(|error| error.code());
        // Bad data, conflicts and exceeded limits, which no second try can cure.
        if matches!(
            refusal.and_then(|it| it.code().get(..2)),
            Some("22" | "23" | "54")
        ) {
            return Err(internal(Causes(&*cause)));
        }
        if refusal.is_none_or(|code| *code == SqlState::READ_ONLY_SQL_TRANSACTION) {
            self.discard(&server);
        }
        let mut error = unavailable(&*cause);
        error.retry_after.take_if(|_| writes && refusal.is_none());
        Err(error)
    }

    /// The first that can write. Failing that, one that can at least be read.
    async fn find_server(&self) -> Result<Server, BoxError> {
        let mut found = Err(BoxError::from(table::INVALID_URL));
        for address in self.location.servers.chunks(1) {
            let config = self.location.config(address);
            match within(self.location.connect_time(), self.describe(config)).await {
                Ok(server) if server.can_write => return Ok(server),
                Ok(_) if self.location.must_write => found = Err(table::READ_ONLY_SERVER.into()),
                other => found = found.or(other),
            }
        }
        found
    }

    async fn describe(&self, config: Config) -> Result<Server, BoxError> {
        let (client, connection) = config.connect(self.location.tls.clone()).await?;
        let rows = tokio::select! {
            rows = run(&client, sql::POSTGRES_DESCRIBE_SESSION, &[]) => rows?,
            ended = connection => ended.map(|()| Vec::new())?,
        };
        let mut row = rows.into_iter().next().ok_or("the server did not answer")?;
        Ok(Server {
            can_write: row.number() == Some(1),
            is_direct: row.number() == Some(1),
            connections: connections(config.clone(), &self.location)?,
            config,
            found_at: Instant::now(),
        })
    }
}

/// Fails work that takes too long.
pub async fn within<T, E: Into<BoxError>>(
    time: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, BoxError> {
    timeout(time, work).await?.map_err(Into::into)
}
