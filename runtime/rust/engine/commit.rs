//! The one way by which a change reaches the store.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a2a_types::tables::engine as table;
use a2a_types::{Error, ErrorKind};
use tokio::time::sleep;

use super::feed::Feed;
use super::store::{Base, Change, Head, Store, is_in_doubt};

/// Writes changes, finds out what became of one whose answer was lost, and tells followers.
pub struct Committer {
    pub store: Arc<dyn Store>,
    pub feed: Arc<Feed>,
    pub patience: Duration,
    /// Is given the id of a task that was ended or resumed from outside a turn.
    pub on_outside_change: Box<OnChange>,
}

type OnChange = dyn Fn(&Arc<str>) + Send + Sync;

/// What a commit does about a store that is down.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outage {
    /// Fails: at once if nothing was written, or else when its patience ends.
    Fail,
    /// Waits until it is dropped.
    Wait,
}

impl Committer {
    /// Whether the change was stored. False if another change to the task came first.
    pub async fn commit(&self, change: Change<'_>, outage: Outage) -> Result<bool, Error> {
        // In two steps, so that this future keeps no room for the error while it retries.
        let settled = match self.store.write(change).await {
            Err(it) if is_in_doubt(&it) || outage == Outage::Wait && is_outage(&it) => None,
            written => Some(written?),
        };
        let stored = match settled {
            Some(stored) => stored,
            None => Box::pin(self.retry(change, outage)).await?,
        };
        let Head { id, version, .. } = change.head;
        match change.base {
            Base::New => {}
            Base::Version(start) if stored => {
                self.feed.publish(id, start..*version, change.entries)
            }
            _ => self.feed.wake(Some(id)),
        }
        Ok(stored)
    }

    /// Repeats a step after a claim until the store takes it. False if the task was lost.
    pub async fn follow_up<F>(&self, claimed: &Head, step: impl Fn() -> F) -> Result<bool, Error>
    where
        F: Future<Output = Result<(), Error>>,
    {
        if step().await.is_ok() {
            return Ok(true);
        }
        patiently(step).await?;
        let stored = patiently(|| self.store.head(&claimed.id)).await?;
        Ok(stored.is_some_and(|head| head.replica == claimed.replica))
    }

    /// Commits an [`ended`](super::log::ended) head. No busy handler can outrun [`Base::Any`].
    pub async fn end(&self, ended: &Head, base: Base) -> Result<bool, Error> {
        let entries = [ended.status.entry()];
        let change = Change::new(ended, &entries, base);
        let stored = self.commit(change, Outage::Fail).await;
        (self.on_outside_change)(&ended.id);
        stored
    }

    async fn retry(&self, change: Change<'_>, outage: Outage) -> Result<bool, Error> {
        let (began, mut pause) = (Instant::now(), table::FIRST_RETRY_MILLISECONDS);
        while outage == Outage::Wait || began.elapsed() < self.patience {
            sleep(Duration::from_millis(pause)).await;
            pause = table::MAX_RETRY_MILLISECONDS.min(pause * 2);
            // An attempt that seemed to fail may be the very write that this one loses to.
            let attempt =
                async { Ok(self.store.write(change).await? || self.holds(change).await?) };
            match attempt.await {
                Err(error) if is_outage(&error) => {}
                settled => return settled,
            }
        }
        Err(Error::new(ErrorKind::Unavailable, table::OUTCOME_UNKNOWN))
    }

    /// Whether the store has this very change.
    pub async fn holds(&self, change: Change<'_>) -> Result<bool, Error> {
        let (ours, stored) = (change.head, self.store.head(&change.head.id).await?);
        let is_ours = |stored: &Head| ours.replica.is_none() || ours.replica == stored.replica;
        let start = match (stored.filter(is_ours), change.base) {
            (None, _) => return Ok(false),
            (Some(stored), Base::Any) => return Ok(stored.status == ours.status),
            (Some(_), Base::New) => 0,
            (Some(_), Base::Version(start)) => start,
        };
        let found = self.store.read(&ours.id, start..ours.version, None).await?;
        Ok((found.iter().map(|it| &it.body)).eq(change.entries.iter().map(|it| &it.body)))
    }
}

/// Repeats a step for as long as the store is down.
pub async fn patiently<T, F>(step: impl Fn() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<T, Error>>,
{
    loop {
        match step().await {
            Err(error) if is_outage(&error) => {}
            done => return done,
        }
        sleep(Duration::from_millis(table::READ_RETRY_MILLISECONDS)).await;
    }
}

fn is_outage(error: &Error) -> bool {
    error.kind == ErrorKind::Unavailable
}
