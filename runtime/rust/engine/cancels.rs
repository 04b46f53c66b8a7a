//! Canceling a task, and telling the agent's author of a cancel that no handler sees.

use std::sync::Arc;

use a2a_types::{Error, TaskState};
use tokio_util::task::TaskTracker;

use super::background::Background;
use super::commit::{Committer, patiently};
use super::failure::Causes;
use super::log::{Snapshot, ended, ends_turn};
use super::settings::CancelHook;
use super::store::{Base, Change, Entry, Head, Kind, is_in_doubt, size_of_entries};

/// The task as it stood before a cancel, if the hook is to hear of it.
type Before = Result<Option<Snapshot>, Error>;

/// Each cancel reaches either a running handler or the hook, even if the store fails meanwhile.
pub struct Cancels {
    pub committer: Arc<Committer>,
    pub hook: Option<CancelHook>,
    pub background: Background,
    /// The calls of the hook that are under way.
    pub calls: TaskTracker,
}

impl Cancels {
    /// Cancels a task wherever it runs, unless it has finished or has left `base`.
    pub async fn cancel(
        self: Arc<Self>,
        head: Head,
        reason: Option<&str>,
        base: Base,
    ) -> Result<(), Error> {
        let canceled = ended(&head, TaskState::Canceled, reason);
        let stored = self.committer.end(&canceled, base).await;
        if stored.as_ref().map_or_else(is_in_doubt, |it| *it) {
            let this = Arc::clone(&self);
            self.report(async move { patiently(|| this.before(&head, &canceled, base)).await });
        }
        stored.map(drop)
    }

    /// Takes the last entries of a turn that lost to another change, and the head they led to.
    pub fn report_lost(self: &Arc<Self>, head: Head, entries: Vec<Entry>) {
        if head.replica.is_none() && !head.status.state.is_terminal() {
            let this = Arc::clone(self);
            self.report(async move { patiently(|| this.lost_to_cancel(&head, &entries)).await });
        }
    }

    fn report(&self, before: impl Future<Output = Before> + Send + 'static) {
        let Some(hook) = self.hook.clone() else {
            return;
        };
        self.background.spawn(self.calls.track_future(async move {
            if let Some(before) = before.await?
                && let Err(error) = hook(before.task()?).await
            {
                let (task_id, causes) = (&before.head.id, Causes(&*error));
                tracing::error!("the cancel hook of task {task_id} failed: {causes}");
            }
            Ok(())
        }));
    }

    async fn before(&self, head: &Head, canceled: &Head, base: Base) -> Before {
        let (committer, entries) = (&self.committer, [canceled.status.entry()]);
        // A cancel in doubt is settled by making it again.
        let change = Change::new(canceled, &entries, base);
        if !(committer.end(canceled, base).await? || committer.holds(change).await?) {
            return Ok(None);
        }
        // The task may have moved on since `head` was read. Its log shows what was canceled.
        let (store, mut head) = (&committer.store, head.clone());
        let version = store.head(&head.id).await?.map_or(0, |head| head.version);
        let mut log = store.read(&head.id, 0..version, None).await?;
        log.pop();
        if let Some(status) = log.iter().rfind(|entry| entry.kind == Kind::Status) {
            head.status.json = Arc::clone(&status.body);
        }
        Ok(had_no_handler(&log).then_some(Snapshot { head, log }))
    }

    async fn lost_to_cancel(&self, head: &Head, entries: &[Entry]) -> Before {
        let (store, head) = (&self.committer.store, head.clone());
        if (store.head(&head.id).await?).is_none_or(|it| it.status.state != TaskState::Canceled) {
            return Ok(None);
        }
        let base = head.version - size_of_entries(entries);
        let mut log = store.read(&head.id, 0..base, None).await?;
        log.extend_from_slice(entries);
        Ok(Some(Snapshot { head, log }))
    }
}

fn had_no_handler(log: &[Entry]) -> bool {
    let decides = |it: &&Entry| matches!(it.kind, Kind::Message | Kind::Deferral) || ends_turn(it);
    (log.iter().rfind(decides)).is_some_and(|entry| entry.kind != Kind::Message)
}
