//! PostgreSQL: a pool for statements, and one connection that listens and renews the lease.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::Error;
use a2a_types::tables::store as table;
use async_trait::async_trait;
use parking_lot::Mutex;
use tokio_util::sync::DropGuard;

use super::Membership;
use super::postgres_group::GroupCommit;
use super::postgres_listener::Listener;
use super::postgres_pool::Pool;
use super::postgres_url::{Location, read_url};
use super::relational::{Database, Rows, Write, cannot_open};
use super::rows::{Value, values};
use super::sql::{self, POSTGRES, Statements};
use crate::engine::failure::BoxError;
use crate::server::SetupError;

/// The database that replicas share.
pub struct Postgres {
    pool: Arc<Pool>,
    group: Arc<GroupCommit>,
    replica: Arc<str>,
    statement_time: Duration,
    listener: Mutex<Option<DropGuard>>,
}

/// Sets up the tables if need be, and takes out this replica's lease.
async fn register(pool: &Arc<Pool>, membership: Membership) -> Result<DropGuard, BoxError> {
    let client = pool.server().await?.connection().await?;
    client.batch_execute(sql::POSTGRES_MIGRATE).await?;
    Listener::start(Arc::clone(pool), membership, &client).await
}

#[async_trait]
impl Database for Postgres {
    const SQL: Statements = POSTGRES;

    type Location = Location;

    fn locate(url: &str) -> Result<Location, SetupError> {
        read_url(url)
    }

    async fn open(location: &Location, membership: Membership) -> Result<Self, Error> {
        let pool = Arc::new(Pool::new(location.clone()));
        let replica = Arc::clone(&membership.replica);
        let most_of_lease = membership.limits.replica_lease_seconds.saturating_mul(750);
        let statement_ms = most_of_lease.clamp(table::COMMIT_MS, table::STATEMENT_MS);
        let listener = (register(&pool, membership).await)
            .map_err(|cause| cannot_open("the PostgreSQL database", &*cause))?;
        Ok(Self {
            group: GroupCommit::new(Arc::clone(&pool), Arc::clone(&replica)),
            pool,
            replica,
            statement_time: Duration::from_millis(statement_ms),
            listener: Mutex::new(Some(listener)),
        })
    }

    async fn close(&self) {
        self.listener.lock().take();
        let replica = values![&self.replica];
        let time = Duration::from_millis(table::COMMIT_MS);
        // If this fails, the lease runs out instead.
        _ = (self.pool.run(POSTGRES.remove_replica, &replica, time, true)).await;
        self.pool.close();
    }

    async fn query(&self, statement: &'static str, parameters: Vec<Value>) -> Rows {
        let time = self.statement_time;
        self.pool.run(statement, &parameters, time, false).await
    }

    async fn execute(&self, statement: &'static str, parameters: Vec<Value>) -> Rows {
        let time = self.statement_time;
        self.pool.run(statement, &parameters, time, true).await
    }

    async fn write(&self, write: Write) -> Result<bool, Error> {
        self.group.write(write).await
    }
}
