//! Looking after the tasks that nobody else does.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::engine as table;
use a2a_types::{Error, TaskState};
use futures_util::future::join_all;
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use super::background::{Background, report};
use super::cancels::Cancels;
use super::commit::Committer;
use super::identity::{microseconds, now};
use super::log::ended;
use super::push::Pusher;
use super::running::{Running, Signal};
use super::settings::Settings;
use super::store::{Base, Head};

/// Fails the tasks of dead replicas, takes up their webhooks, and ends or purges old tasks.
pub struct Sweeper {
    pub replica: Arc<str>,
    pub committer: Arc<Committer>,
    pub cancels: Arc<Cancels>,
    pub running: Arc<Running>,
    pub pusher: Arc<Pusher>,
    pub settings: Arc<Settings>,
    /// Notify it to sweep at once.
    pub due: Notify,
}

impl Sweeper {
    /// Sweeps once, and from then on in the background.
    pub async fn start(self: &Arc<Self>, background: &Background) {
        report(self.sweep().await);
        background.spawn(Arc::clone(self).keep_sweeping());
        if let Some(retention) = self.settings.retention {
            background.spawn(Arc::clone(self).keep_purging(retention));
        }
    }

    /// Makes the store and this process agree on who runs what.
    async fn sweep(&self) -> Result<(), Error> {
        let running = || HashSet::<_>::from_iter(self.running.turns.lock().keys().cloned());
        // Turns come and go while the store answers. Asking after each would flood it.
        let mut earlier = running();
        let heads = self.committer.store.unattended().await?;
        let later = running();
        // A turn that came and went has moved its task's version, which spares that task.
        let is_orphan = |head: &&Head| {
            let is_here = head.replica.as_ref() == Some(&self.replica);
            !(is_here && (earlier.remove(&head.id) || later.contains(&head.id)))
        };
        let orphans: Vec<_> = heads.iter().filter(is_orphan).collect();
        for task_id in earlier {
            self.running.signal(Some(&task_id), Signal::Check);
        }
        let results = join_all(orphans.into_iter().map(|head| self.interrupt(head))).await;
        self.pusher.wake(None);
        results.into_iter().collect::<Result<(), _>>()?;
        let patience = self.settings.question_timeout.map(microseconds);
        let asked_before = patience.map_or(0, |patience| now().saturating_sub(patience));
        let overdue = self.committer.store.overdue(now(), asked_before).await?;
        let results = join_all(overdue.iter().map(|head| self.expire(head))).await;
        results.into_iter().collect::<Result<(), _>>()?;
        if !overdue.is_empty() {
            // The store gives only so many at a time.
            self.due.notify_one();
        }
        Ok(())
    }

    async fn expire(&self, head: &Head) -> Result<(), Error> {
        let base = Base::Version(head.version);
        if head.status.state == TaskState::Working {
            return self.fail(head, table::TIMED_OUT).await.map(drop);
        }
        (Arc::clone(&self.cancels).cancel(head.clone(), Some(table::UNANSWERED), base)).await
    }

    async fn interrupt(&self, head: &Head) -> Result<(), Error> {
        if self.fail(head, table::INTERRUPTED).await? {
            let task_id = &head.id;
            tracing::warn!("task {task_id} lost its handler, and is failed as interrupted");
        }
        Ok(())
    }

    async fn fail(&self, head: &Head, reason: &str) -> Result<bool, Error> {
        let failed = ended(head, TaskState::Failed, Some(reason));
        (self.committer.end(&failed, Base::Version(head.version))).await
    }

    async fn keep_sweeping(self: Arc<Self>) -> Result<(), Error> {
        let pause = Duration::from_secs(self.settings.limits.replica_lease_seconds) / 4;
        loop {
            _ = timeout(pause, self.due.notified()).await;
            report(self.sweep().await);
        }
    }

    async fn keep_purging(self: Arc<Self>, retention: Duration) -> Result<(), Error> {
        loop {
            let before = now().saturating_sub(microseconds(retention));
            report(self.committer.store.purge(before).await);
            sleep(retention.min(Duration::from_secs(table::PURGE_SECONDS))).await;
        }
    }
}
