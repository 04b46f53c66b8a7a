//! Carrying on a task that no handler runs.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::engine as table;
use a2a_types::{Error, Limits, Task, TaskState};
use serde_json::Value;
use tokio::time::sleep;

use super::commit::{Committer, Outage};
use super::identity::{deadline_after, is_storable, now};
use super::log::{Snapshot, last_value, new_status, to_json};
use super::output::Output;
use super::store::{Base, Change, Entry, Head, Kind};
use super::{IntoArtifact, IntoMessage, Outcome};
use crate::core::debug::debug_as;

/// A task whose handler returned [`Outcome::defer`], or that requires authorization.
///
/// Each write is committed when it returns. It gives `false`, and changes nothing, once the task
/// has finished, was canceled, ran out of time or waits for its caller's input. A handle is good
/// for one turn: after the caller's next message, take the task again.
pub struct DeferredTask {
    committer: Arc<Committer>,
    limits: Limits,
    head: Head,
    task: Task,
    state: Value,
    note: Value,
    output: Output,
}

impl DeferredTask {
    /// The handle of a task, once its handler has returned.
    pub(super) async fn take(
        committer: Arc<Committer>,
        limits: Limits,
        task_id: &str,
    ) -> Result<Self, Error> {
        let head = match is_storable(task_id) {
            true => handed_over(&committer, task_id).await?,
            false => None,
        };
        let head = head.ok_or_else(|| committer.store.not_found())?;
        let log = committer.store.read(task_id, 0..head.version, None).await?;
        let state = last_value(&log, Kind::State);
        let note = last_value(&log, Kind::Deferral);
        let snapshot = Snapshot { head, log };
        let (task, head) = (snapshot.task()?, snapshot.head);
        let skill = note["skillId"].as_str().map(str::to_owned);
        let output = Output::new(&task.artifacts, limits.max_task_bytes, skill, None);
        Ok(Self {
            committer,
            limits,
            head,
            task,
            state,
            note,
            output,
        })
    }

    /// The task as it stood when it was taken.
    pub fn task(&self) -> &Task {
        &self.task
    }

    /// The task's private JSON, or null.
    pub fn state(&self) -> &Value {
        &self.state
    }

    /// What the deferring turn left, such as the `skillId` that it was admitted to.
    pub fn note(&self) -> &Value {
        &self.note
    }

    /// Whether the work should stop, because the task takes no more of it.
    pub async fn is_canceled(&self) -> Result<bool, Error> {
        Ok(self.open_head().await?.is_none())
    }

    /// Tells subscribers how the work is going.
    pub async fn progress(&mut self, message: impl IntoMessage) -> Result<bool, Error> {
        self.output.progress(&self.head, message.into_message());
        self.commit().await
    }

    /// Appends to the unnamed artifact, or to the one with the given artifact's id or name.
    pub async fn chunk(&mut self, content: impl IntoArtifact) -> Result<bool, Error> {
        let chunk = content.into_artifact();
        (self.write(|output, _| output.artifacts.chunk(&mut output.queue, chunk, false))).await
    }

    /// Appends and ends the artifact early.
    pub async fn last_chunk(&mut self, content: impl IntoArtifact) -> Result<bool, Error> {
        let chunk = content.into_artifact();
        (self.write(|output, _| output.artifacts.chunk(&mut output.queue, chunk, true))).await
    }

    /// Adds a whole artifact, replacing any with the given artifact's id or name.
    pub async fn attach(&mut self, content: impl IntoArtifact) -> Result<bool, Error> {
        let artifact = content.into_artifact();
        (self.write(|output, _| output.artifacts.attach(&mut output.queue, artifact))).await
    }

    /// Replaces the task's private JSON.
    pub async fn set_state(&mut self, state: Value) -> Result<bool, Error> {
        self.output.set_state(&state);
        self.output.queue_state();
        self.state = state;
        self.commit().await
    }

    /// Ends the work as a handler would: it completes, asks or fails.
    pub async fn finish(&mut self, outcome: Outcome) -> Result<bool, Error> {
        let end = |output: &mut Output, head: &Head| {
            output.artifacts.close_all(&mut output.queue);
            output.end(head, outcome, false);
        };
        self.write(end).await
    }

    async fn write(&mut self, write: impl FnOnce(&mut Output, &Head)) -> Result<bool, Error> {
        let checkpoint = self.output.artifacts.clone();
        write(&mut self.output, &self.head);
        let stored = self.commit().await;
        if stored != Ok(true) {
            self.output.artifacts.roll_back(checkpoint);
        }
        stored
    }

    async fn commit(&mut self) -> Result<bool, Error> {
        let queued = self.output.queue.clone();
        self.output.queue.take(&self.head);
        while let Some(head) = self.open_head().await? {
            if head.status.state == TaskState::AuthRequired {
                self.resume(&head).await?;
                continue;
            }
            let (next, entries, fits) = queued.clone().take_within(&head, self.output.max_bytes);
            if entries.is_empty() || self.store(&head, next, &entries).await? {
                return Ok(fits);
            }
        }
        Ok(false)
    }

    async fn resume(&mut self, head: &Head) -> Result<(), Error> {
        let time_limit = Duration::from_secs(self.limits.task_timeout_seconds);
        let deadline = deadline_after(now(), time_limit);
        let mut output = Output::new(&[], u64::MAX, self.output.skill.clone(), deadline);
        // Typed skills tell a question from its reply by their places in the history.
        let stand_in = head.message(table::AUTHORIZED_ELSEWHERE);
        (output.queue).append(Entry::new(Kind::Message, to_json(&stand_in)));
        (output.queue).set_status(new_status(TaskState::Working, None));
        output.end(head, Outcome::defer(), false);
        let (next, entries) = output.queue.take(head);
        self.store(head, next, &entries).await?;
        (self.committer.on_outside_change)(&head.id);
        Ok(())
    }

    async fn store(&mut self, base: &Head, next: Head, entries: &[Entry]) -> Result<bool, Error> {
        let change = Change::new(&next, entries, Base::Version(base.version));
        let is_stored = self.committer.commit(change, Outage::Fail).await?;
        if is_stored {
            self.head = next;
        }
        Ok(is_stored)
    }

    async fn open_head(&self) -> Result<Option<Head>, Error> {
        let is_open = |head: &Head| {
            [TaskState::Working, TaskState::AuthRequired].contains(&head.status.state)
                && head.deadline.is_none_or(|deadline| now() < deadline)
        };
        let Some(head) = (handed_over(&self.committer, &self.head.id).await?).filter(is_open)
        else {
            return Ok(None);
        };
        // A message that this handle did not write began another turn, whose work is not ours.
        let (store, unseen) = (&self.committer.store, self.head.version..head.version);
        let is_same_turn = unseen.is_empty()
            || (store.read(&head.id, unseen, Some(Kind::Message)).await?).is_empty();
        Ok(is_same_turn.then_some(head))
    }
}

debug_as!(DeferredTask, |it| task_id: it.head.id);

/// A quick worker may be here before the handler that gave it the job has returned.
async fn handed_over(committer: &Committer, task_id: &str) -> Result<Option<Head>, Error> {
    loop {
        match committer.store.head(task_id).await? {
            Some(head) if head.replica.is_some() => {
                sleep(Duration::from_millis(table::HANDOVER_MILLISECONDS)).await;
            }
            head => return Ok(head),
        }
    }
}
