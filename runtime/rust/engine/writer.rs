//! Committing the output of a running handler.

use std::mem::take;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use a2a_types::tables::engine as table;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::task::yield_now;
use tokio::time::{timeout, timeout_at};

use super::Outcome;
use super::background::Watched;
use super::commit::{Committer, Outage};
use super::log::Snapshot;
use super::output::Output;
use super::store::{Base, Change, Entry, Head};
use crate::core::budget::Hold;
use crate::core::timers::TICK;

/// Commits output in order and in batches, and holds back a handler that outruns the store.
///
/// While many turns write, each gathers its output for a moment, so that several tokens share a
/// commit and a write to the socket.
pub struct Writer(Watched<State>);

struct State {
    output: Output,
    /// How much the handler may queue before it waits.
    batch_bytes: u64,
    /// When the queue's oldest entry came.
    queued_at: Option<Instant>,
    /// The same, or when the handler last gave way to the writer.
    slice_began: Option<Instant>,
    /// There is a task for certain: the handler can no longer reply in its place.
    is_visible: bool,
    /// The handler may write no more.
    is_over: bool,
}

impl Writer {
    pub fn new(output: Output, is_visible: bool, batch_bytes: u64) -> Self {
        Self(Watched::new(State {
            output,
            batch_bytes,
            queued_at: None,
            slice_began: None,
            is_visible,
            is_over: false,
        }))
    }

    pub fn is_over(&self) -> bool {
        self.0.lock().is_over
    }

    pub async fn over(&self) {
        self.0.until(|state| state.is_over.then_some(())).await;
    }

    pub fn set_state(&self, state: &Value) {
        self.0.lock().output.set_state(state);
    }

    /// Takes what is still queued.
    pub fn take_rest(&self, base: &Head) -> (Head, Vec<Entry>) {
        self.0.lock().output.queue.take(base)
    }

    /// Takes no more output.
    pub fn close(&self) {
        self.0.update(|state| state.is_over = true);
    }

    /// Waits until the sender can be given the task. False if the turn ends without one.
    pub async fn visible(&self) -> bool {
        let decided = (self.0).until(|state| (state.is_visible || state.is_over).then_some(()));
        let grace = Duration::from_millis(table::REPLY_GRACE_MILLISECONDS);
        _ = timeout(grace, decided).await;
        let mut state = self.0.lock();
        state.is_visible |= !state.is_over;
        state.is_visible
    }

    /// Lets the handler write, after holding it back if it outruns the store.
    pub async fn write(&self, write: impl FnOnce(&mut Output)) {
        // Giving way before the write and not after it leaves a last chunk open to its flag.
        if self.0.lock().must_give_way() {
            yield_now().await;
        }
        let mut write = Some(write);
        let wakes_writer = self.0.until(|state| {
            if state.is_over {
                return Some(false);
            }
            let write = write.take_if(|_| !state.is_full())?;
            let was_empty = state.output.queue.is_empty();
            if was_empty {
                state.queued_at = Some(Instant::now());
                state.slice_began = state.queued_at;
            }
            state.is_visible = true;
            write(&mut state.output);
            Some(was_empty || state.is_full())
        });
        if wakes_writer.await {
            self.0.notify();
        }
    }

    /// Queues what the handler returned, or the reason for which the task fails.
    pub fn end(&self, head: &Head, outcome: Result<Outcome, &str>) {
        self.0.update(|state| {
            let (output, may_reply) = (&mut state.output, !state.is_visible);
            if outcome.is_ok() {
                output.artifacts.close_all(&mut output.queue);
            }
            state.is_visible = output.end(head, outcome.unwrap_or_else(Outcome::fail), may_reply);
            state.is_over = true;
        });
    }

    /// Commits batches until the last one, or until someone else has ended the task.
    ///
    /// It keeps the head of `committed` up to date, and with `keeps_log` its log too. It gives the
    /// entries that were lost, if any were, and the head that they led to.
    pub async fn commit_all(
        &self,
        committer: &Committer,
        committed: &mut Snapshot,
        keeps_log: bool,
        mut hold: Hold,
    ) -> Option<(Head, Vec<Entry>)> {
        let mut is_first = true;
        loop {
            let queued = |state: &mut State| !state.output.queue.is_empty();
            let queued_at = (self.0).until(|state| queued(state).then(|| state.queued_at.take()));
            // A turn's first output never waits.
            if let (Some(queued_at), false) = (queued_at.await, take(&mut is_first)) {
                self.gather(queued_at).await;
            }
            let (head, mut entries, _) = {
                let output = &mut self.0.lock().output;
                output.queue.take_within(&committed.head, output.max_bytes)
            };
            self.0.notify();
            let (held, start) = (hold.size(), committed.head.version);
            hold.force(held + head.version - start);
            let change = Change::new(&head, &entries, Base::Version(start));
            let stored = committer.commit(change, Outage::Wait).await;
            if let Err(error) = &stored {
                tracing::error!("could not store task {}: {error}", head.id);
            }
            if stored != Ok(true) {
                let (head, rest) = self.take_rest(&head);
                entries.extend(rest);
                return Some((head, entries));
            }
            committed.head = head;
            match keeps_log {
                true => committed.log.extend(entries),
                false => hold.force(held),
            }
            // The last batch lets go of the task.
            committed.head.replica.as_ref()?;
        }
    }

    /// Waits for the next slot that no other batch has, unless the output cannot grow.
    async fn gather(&self, queued_at: Instant) {
        static LAST_SLOT: LazyLock<Mutex<Instant>> = LazyLock::new(|| Instant::now().into());
        let threads = Handle::current().metrics().num_workers() as u32;
        let spacing = Duration::from_secs(1) / table::BATCHES_PER_SECOND as u32 / threads;
        let latest = queued_at + Duration::from_millis(table::MAX_GATHER_MILLISECONDS);
        let slot = {
            let mut last = LAST_SLOT.lock();
            *last = (*last + spacing).clamp(queued_at, latest);
            *last
        };
        if slot > queued_at + TICK {
            self.0.lock().slice_began = None;
            let urgent = (self.0).until(|state| (state.is_over || state.is_full()).then_some(()));
            _ = timeout_at(slot.into(), urgent).await;
        }
    }
}

impl State {
    fn is_full(&self) -> bool {
        self.output.queue.size >= self.batch_bytes
    }

    /// Keeps a handler whose only waits are for its own output from starving everything else.
    fn must_give_way(&mut self) -> bool {
        let slice = Duration::from_millis(table::TIME_SLICE_MILLISECONDS);
        let began = (self.slice_began.as_mut()).filter(|_| !self.output.queue.is_empty());
        match began.filter(|began| began.elapsed() >= slice) {
            Some(began) => {
                *began = Instant::now();
                true
            }
            None => self.is_over,
        }
    }
}
