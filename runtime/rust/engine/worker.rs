//! A process that carries on an agent's deferred tasks, and serves nothing.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::engine as table;
use a2a_types::{Error, Limits};
use tokio::sync::mpsc;

use super::commit::Committer;
use super::feed::Feed;
use super::identity::new_id;
use super::store::{Membership, Store, create_store};
use super::{DeferredTask, IntoCard};
use crate::core::budget::Budget;
use crate::core::debug::debug_as;
use crate::core::settings::setting;
use crate::server::SetupError;

/// Opens an agent's store. The agent's replicas tell subscribers and webhooks what it writes.
///
/// ```no_run
/// # async fn work(task_id: &str) -> Result<(), Box<dyn std::error::Error>> {
/// use a2a_bindings::{Outcome, Worker};
///
/// let worker = Worker::open("reports").await?;
/// worker.take(task_id).await?.finish(Outcome::complete("The report.")).await?;
/// worker.close().await;
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Worker {
    committer: Arc<Committer>,
    limits: Limits,
}

impl Worker {
    /// Opens `DATABASE_URL`. An agent's id is its name, unless its contract gives one.
    pub async fn open(card_or_id: impl IntoCard) -> Result<Self, SetupError> {
        let url = setting("DATABASE_URL").ok_or(SetupError::new(table::WORKER_NEEDS_DATABASE))?;
        Self::with_store(card_or_id, create_store(&url)?, Limits::default()).await
    }

    /// Opens a store, such as one from [`create_store`].
    pub async fn with_store(
        card_or_id: impl IntoCard,
        store: Arc<dyn Store>,
        limits: Limits,
    ) -> Result<Self, SetupError> {
        let membership = Membership {
            agent: card_or_id.into_card().agent_id().into(),
            replica: new_id(),
            limits,
            changes: mpsc::unbounded_channel().0,
            watched: Arc::new(Vec::new),
        };
        store.open(membership).await?;
        let committer = Arc::new(Committer {
            feed: Arc::new(Feed::new(Arc::clone(&store), Budget::new(0))),
            store,
            patience: Duration::from_secs(limits.replica_lease_seconds),
            on_outside_change: Box::new(|_| {}),
        });
        Ok(Self { committer, limits })
    }

    /// The handle of one of the agent's tasks, whoever owns it.
    pub async fn take(&self, task_id: &str) -> Result<DeferredTask, Error> {
        DeferredTask::take(Arc::clone(&self.committer), self.limits, task_id).await
    }

    /// Disconnects from the store.
    pub async fn close(&self) {
        self.committer.store.close().await;
    }
}

debug_as!(Worker);
