//! The turns that run in this process.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use a2a_types::tables::engine as table;
use a2a_types::{Error, Limits};
use foldhash::HashMap;
use parking_lot::Mutex;

use super::background::Watched;
use crate::core::errors::refusal;
use crate::core::timers::wait_until;

/// What a turn can be told, the most urgent last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Signal {
    /// Stop if the store shows that someone else has ended the task.
    Check,
    /// Stop the handler, and fail the task.
    Interrupt,
    /// Stop, and write nothing more.
    Abandon,
}

type Inbox = Arc<Watched<Option<Signal>>>;

/// Bounds the turns, and ends them at shutdown.
#[derive(Default)]
pub struct Running {
    pub limits: Limits,
    pub turns: Mutex<HashMap<Arc<str>, Inbox>>,
    pub is_draining: AtomicBool,
}

/// Counts a turn as running here, until it is dropped.
pub struct Registration {
    running: Arc<Running>,
    task_id: Arc<str>,
    pub signal: Inbox,
}

impl Running {
    /// Registers a turn, unless its task has one here. The error says why no new turn can start.
    pub fn register(self: &Arc<Self>, task_id: &Arc<str>) -> Result<Option<Registration>, Error> {
        let (mut turns, limit) = (self.turns.lock(), self.limits.max_running_tasks);
        if self.is_draining.load(SeqCst) {
            return Err(refusal(table::SHUTTING_DOWN));
        } else if turns.len() as u64 >= limit {
            return Err(refusal(table::at_capacity(limit)));
        } else if turns.contains_key(task_id) {
            return Ok(None);
        }
        let (running, task_id, signal) = (Arc::clone(self), Arc::clone(task_id), Inbox::default());
        turns.insert(Arc::clone(&task_id), Arc::clone(&signal));
        Ok(Some(Registration {
            running,
            task_id,
            signal,
        }))
    }

    /// Signals one task's turn, or every turn.
    pub fn signal(&self, task_id: Option<&str>, signal: Signal) {
        let send = |inbox: &Inbox| inbox.update(|pending| *pending = Some(signal).max(*pending));
        match task_id {
            Some(task_id) => self.turns.lock().get(task_id).into_iter().for_each(send),
            None => self.turns.lock().values().for_each(send),
        }
    }

    /// Lets handlers finish, and fails those that do not.
    pub async fn drain(&self) {
        self.is_draining.store(true, SeqCst);
        let is_idle = || self.turns.lock().is_empty();
        wait_until(is_idle, Duration::from_secs(self.limits.drain_seconds)).await;
        self.signal(None, Signal::Interrupt);
        wait_until(is_idle, Duration::from_secs(table::FLUSH_SECONDS)).await;
        self.signal(None, Signal::Abandon);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.running.turns.lock().remove(&self.task_id);
    }
}
