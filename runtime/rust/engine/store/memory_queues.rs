//! The order in which the memory store evicts its tasks, and the memory that they take up.

use std::collections::{BTreeMap, HashMap};

use super::Digest;

/// A record's index among the records.
pub type Slot = usize;

/// The queue that a task is in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    Working,
    /// For its caller, or for its webhooks. Anonymous callers share an owner, and one's uploads
    /// must not evict another's question, so large tasks are kept apart.
    Waiting {
        owner: Digest,
        is_large: bool,
    },
    Finished,
}

impl Phase {
    pub fn is_waiting(self) -> bool {
        matches!(self, Self::Waiting { .. })
    }
}

/// Where a task is queued, and what it counts for there.
#[derive(Clone, Copy)]
pub struct Place {
    pub phase: Phase,
    ticket: u64,
    pub cost: u64,
}

/// Tasks, the oldest first.
#[derive(Default)]
pub struct Queue {
    pub slots: BTreeMap<u64, Slot>,
    pub cost: u64,
}

impl Queue {
    pub fn oldest(&self, spared: Slot) -> Option<Slot> {
        let oldest = *self.slots.values().next()?;
        (oldest != spared).then_some(oldest)
    }
}

/// Each task is in one queue.
#[derive(Default)]
pub struct Queues {
    pub working: Queue,
    pub finished: Queue,
    pub waiting: HashMap<Phase, Queue>,
    pub waiting_count: u64,
    pub waiting_cost: u64,
    tickets: u64,
}

impl Queues {
    pub fn push(&mut self, slot: Slot, phase: Phase, cost: u64) -> Place {
        self.tickets += 1;
        let ticket = self.tickets;
        let queue = self.queue(phase);
        queue.slots.insert(ticket, slot);
        queue.cost += cost;
        if phase.is_waiting() {
            self.waiting_count += 1;
            self.waiting_cost += cost;
        }
        Place {
            phase,
            ticket,
            cost,
        }
    }

    pub fn remove(&mut self, place: Option<Place>) {
        let Some(place) = place else { return };
        let queue = self.queue(place.phase);
        queue.slots.remove(&place.ticket);
        queue.cost -= place.cost;
        if place.phase.is_waiting() {
            if queue.slots.is_empty() {
                self.waiting.remove(&place.phase);
            }
            self.waiting_count -= 1;
            self.waiting_cost -= place.cost;
        }
    }

    /// The memory of the tasks that are not finished.
    pub fn held(&self) -> u64 {
        self.working.cost + self.waiting_cost
    }

    pub fn unfinished(&self) -> impl Iterator<Item = Slot> {
        let queues = [&self.working].into_iter().chain(self.waiting.values());
        queues.flat_map(|queue| queue.slots.values().copied())
    }

    fn queue(&mut self, phase: Phase) -> &mut Queue {
        match phase {
            Phase::Working => &mut self.working,
            Phase::Waiting { .. } => self.waiting.entry(phase).or_default(),
            Phase::Finished => &mut self.finished,
        }
    }
}
