//! Entries on their way to a task's log.

use std::mem;

use a2a_types::TaskState;
use a2a_types::tables::engine as table;

use super::log::ended;
use super::store::{Base, Change, Entry, Head, Kind, Status};

/// The place of an entry among all that were ever queued.
#[derive(Clone, Copy)]
pub struct Ticket(usize);

/// What has been written and has yet to be committed.
#[derive(Clone, Default)]
pub struct Queue {
    pub size: u64,
    /// Whether the task only remembers its handler's reply.
    pub is_reply: bool,
    /// Whether the handler lets go of a task that goes on, and until when.
    pub is_deferred: bool,
    pub deferred_until: Option<u64>,
    entries: Vec<Entry>,
    status: Option<Status>,
    taken: usize,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn append(&mut self, entry: Entry) -> Ticket {
        self.size += entry.size;
        self.entries.push(entry);
        Ticket(self.taken + self.entries.len() - 1)
    }

    pub fn set_status(&mut self, status: Status) {
        self.append(status.entry());
        self.status = Some(status);
    }

    /// The kind of an entry that is still queued, and so may be changed.
    pub fn pending_kind(&mut self, Ticket(index): Ticket) -> Option<&mut Kind> {
        Some(&mut self.entries.get_mut(index.checked_sub(self.taken)?)?.kind)
    }

    /// Empties the queue. Gives the head that follows `base`, and the entries that lead to it.
    pub fn take(&mut self, base: &Head) -> (Head, Vec<Entry>) {
        let mut head = base.clone();
        head.version += mem::take(&mut self.size);
        head.listed = !self.is_reply;
        if let Some(status) = self.status.take() {
            head.status = status;
        }
        let is_working = head.status.state == TaskState::Working;
        let is_deferred = mem::take(&mut self.is_deferred);
        head.replica.take_if(|_| is_deferred || !is_working);
        head.deadline = (head.deadline.or(self.deferred_until.take())).filter(|_| is_working);
        self.taken += self.entries.len();
        (head, mem::take(&mut self.entries))
    }

    /// The same, and whether the entries fit. If not, they give way to a status that fails the task.
    pub fn take_within(&mut self, base: &Head, max_bytes: u64) -> (Head, Vec<Entry>, bool) {
        let (head, entries) = self.take(base);
        if head.version <= max_bytes {
            return (head, entries, true);
        }
        let failed = ended(base, TaskState::Failed, Some(&table::too_large(max_bytes)));
        let entries = vec![failed.status.entry()];
        (failed, entries, false)
    }
}

impl<'a> Change<'a> {
    /// A change that carries no caller's message.
    pub(crate) fn new(head: &'a Head, entries: &'a [Entry], base: Base) -> Self {
        Self {
            head,
            entries,
            base,
            resend_key: None,
        }
    }
}
