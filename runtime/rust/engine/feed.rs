//! Following a task's log as it grows.

use std::collections::HashMap;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::engine as table;
use a2a_types::tables::server::SMALL_BYTES;
use a2a_types::{Error, ErrorKind};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::background::Watched;
use super::store::{Entry, Store, size_of_entries};
use crate::core::budget::{Budget, Hold};

/// Everyone on this replica who follows a log.
pub struct Feed {
    store: Arc<dyn Store>,
    budget: Budget,
    followers: Mutex<Followers>,
}

#[derive(Default)]
struct Followers {
    by_task: HashMap<Arc<str>, Vec<Arc<Watched<Inbox>>>>,
    is_closed: bool,
}

struct Inbox {
    entries: Vec<Entry>,
    /// The positions that the entries span. Its start is as far as the follower has read.
    span: Range<u64>,
    /// Covers them, and the `lent` bytes that the follower was last given.
    hold: Hold,
    lent: u64,
    /// Whether the store may hold more.
    is_stale: bool,
    is_closed: bool,
}

impl Inbox {
    /// Sets how much of what the follower was given still counts.
    fn lend(&mut self, bytes: u64) {
        self.lent = bytes;
        self.hold.force(bytes + self.span.end - self.span.start);
    }

    /// Makes room up to `stop` for entries that were read. False if it is worth waiting for room.
    fn receive(&mut self, entries: Option<Vec<Entry>>, stop: u64, version: u64) -> bool {
        let fits = stop > self.span.end && self.hold.resize(stop - self.span.start);
        if let Some(entries) = entries.filter(|_| fits) {
            (self.entries, self.span.end) = (entries, stop);
        }
        let can_go_on = fits || !self.entries.is_empty();
        self.is_stale |= can_go_on && version > self.span.end;
        can_go_on || self.is_closed
    }

    fn has_news(&mut self) -> Option<()> {
        (self.is_stale || self.is_closed || !self.entries.is_empty()).then_some(())
    }
}

impl Feed {
    /// The budget is for the followers that bring none.
    pub fn new(store: Arc<dyn Store>, budget: Budget) -> Self {
        Self {
            store,
            budget,
            followers: Mutex::default(),
        }
    }

    /// Whether nobody follows anything.
    pub fn is_idle(&self) -> bool {
        self.followers.lock().by_task.is_empty()
    }

    /// Follows a task's log from a position.
    pub fn follow(&self, task_id: &Arc<str>, position: u64) -> Follower<'_> {
        self.follow_within(task_id, position, &self.budget)
    }

    /// The same, within a call's budget.
    pub fn follow_within(&self, task_id: &Arc<str>, start: u64, budget: &Budget) -> Follower<'_> {
        let mut followers = self.followers.lock();
        let inbox = Arc::new(Watched::new(Inbox {
            entries: Vec::new(),
            span: start..start,
            hold: budget.hold(),
            lent: 0,
            is_stale: true,
            is_closed: followers.is_closed,
        }));
        let of_task = followers.by_task.entry(Arc::clone(task_id)).or_default();
        of_task.push(Arc::clone(&inbox));
        Follower {
            feed: self,
            task_id: Arc::clone(task_id),
            inbox,
        }
    }

    /// The ids of the tasks that have followers.
    pub fn followed(&self) -> Vec<Arc<str>> {
        self.followers.lock().by_task.keys().cloned().collect()
    }

    /// Hands over entries that this replica committed, to those who need them next and have room.
    pub fn publish(&self, task_id: &str, span: Range<u64>, entries: &[Entry]) {
        self.tell(Some(task_id), |inbox| {
            if span.start == inbox.span.end
                && inbox.span.end - inbox.span.start < table::READ_BYTES
                && inbox.hold.resize(inbox.lent + span.end - inbox.span.start)
            {
                inbox.entries.extend_from_slice(entries);
                inbox.span.end = span.end;
            } else if span.end > inbox.span.end {
                inbox.is_stale = true;
            }
        });
    }

    /// Sends the followers of one task, or of all, to the store.
    pub fn wake(&self, task_id: Option<&str>) {
        self.tell(task_id, |inbox| inbox.is_stale = true);
    }

    /// Ends every follower, once it has read what there is.
    pub fn close(&self) {
        self.followers.lock().is_closed = true;
        self.tell(None, |inbox| inbox.is_closed = true);
    }

    fn tell(&self, task_id: Option<&str>, change: impl Fn(&mut Inbox)) {
        let by_task = &self.followers.lock().by_task;
        let update = |inbox: &Arc<Watched<Inbox>>| inbox.update(&change);
        match task_id {
            Some(task_id) => by_task.get(task_id).into_iter().flatten().for_each(update),
            None => by_task.values().flatten().for_each(update),
        }
    }
}

/// Reads one log from a position on, at its own pace, with no gap or repeat.
///
/// The store is the truth. Entries committed by this replica are also handed over directly, for as
/// long as the follower keeps up and its hold on the budget has room.
pub struct Follower<'a> {
    feed: &'a Feed,
    task_id: Arc<str>,
    inbox: Arc<Watched<Inbox>>,
}

impl Follower<'_> {
    /// The next entries, once there are any. They count as held until the next call.
    pub async fn next(&mut self) -> Result<Vec<Entry>, Error> {
        self.inbox.lock().lend(0);
        loop {
            self.inbox.until(Inbox::has_news).await;
            let (position, is_stale, is_closed) = {
                let inbox = &mut *self.inbox.lock();
                if !inbox.entries.is_empty() {
                    inbox.lent = inbox.span.end - inbox.span.start;
                    inbox.span.start = inbox.span.end;
                    return Ok(mem::take(&mut inbox.entries));
                }
                let is_stale = mem::take(&mut inbox.is_stale);
                (inbox.span.start, is_stale, inbox.is_closed)
            };
            if is_stale {
                match self.catch_up(position).await {
                    Err(error) if error.kind == ErrorKind::Unavailable => {
                        self.inbox.lock().is_stale |= !is_closed;
                        sleep(Duration::from_millis(table::READ_RETRY_MILLISECONDS)).await;
                    }
                    caught_up => caught_up?,
                }
            } else if is_closed {
                return Err(Error::new(ErrorKind::Unavailable, table::STREAM_CLOSED));
            }
        }
    }

    /// Stops counting a large entry that goes to a stream, which counts it from then on.
    pub fn hand_over(&self, entry: &Entry) {
        if entry.size > SMALL_BYTES {
            let inbox = &mut *self.inbox.lock();
            inbox.lend(inbox.lent - entry.size);
        }
    }

    async fn catch_up(&self, start: u64) -> Result<(), Error> {
        let deleted = || Error::new(ErrorKind::TaskNotFound, table::DELETED);
        let store = &self.feed.store;
        let head = store.head(&self.task_id).await?.ok_or_else(deleted)?;
        if head.version <= start {
            return Ok(());
        }
        let span = match self.inbox.lock().hold.fits(table::READ_BYTES) {
            true => table::READ_BYTES,
            false => table::SMALL_READ_BYTES,
        };
        let entries = store.read(&self.task_id, start..start + span, None).await?;
        if entries.is_empty() {
            return Err(deleted());
        }
        let stop = start + size_of_entries(&entries);
        if self.inbox.lock().receive(Some(entries), stop, head.version) {
            return Ok(());
        }
        // Entries that do not fit are read again once the budget has room for them.
        while !self.inbox.lock().receive(None, stop, head.version) {
            sleep(Duration::from_millis(table::READ_RETRY_MILLISECONDS)).await;
        }
        Ok(())
    }
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        let by_task = &mut self.feed.followers.lock().by_task;
        if let Some(of_task) = by_task.get_mut(&self.task_id) {
            of_task.retain(|inbox| !Arc::ptr_eq(inbox, &self.inbox));
            if of_task.is_empty() {
                by_task.remove(&self.task_id);
            }
        }
    }
}
