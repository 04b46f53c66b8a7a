//! Gathers the writes that are waiting, so that they share a round trip and a commit.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use a2a_types::tables::store as table;
use a2a_types::{Error, ErrorKind};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, oneshot};
use tokio::task::yield_now;
use tokio::time::sleep;

use super::postgres_pool::Pool;
use super::relational::Write;
use super::rows::{Row, read_all, values};
use super::sql;
use crate::core::timers::TICK;
use crate::engine::log::to_json;

type Job = (Write, oneshot::Sender<Result<bool, Error>>);

/// A write that comes alone does not wait for others.
///
/// Commits are spread over the time that one takes. Far from the database they would otherwise
/// leave together, and a write that just missed them would wait a whole round trip.
pub struct GroupCommit {
    pool: Arc<Pool>,
    replica: Arc<str>,
    waiting: Mutex<VecDeque<Job>>,
    slots: Semaphore,
    last_began: tokio::sync::Mutex<Instant>,
    commit_time: Mutex<Duration>,
}

impl GroupCommit {
    pub fn new(pool: Arc<Pool>, replica: Arc<str>) -> Arc<Self> {
        Arc::new(Self {
            pool,
            replica,
            waiting: Mutex::default(),
            slots: Semaphore::new(table::GROUPS_AT_ONCE as usize),
            last_began: Instant::now().into(),
            commit_time: Mutex::new(TICK),
        })
    }

    /// See [`Store::write`](super::Store::write).
    pub async fn write(self: &Arc<Self>, write: Write) -> Result<bool, Error> {
        let (reply, replied) = oneshot::channel();
        self.waiting.lock().push_back((write, reply));
        // A task of its own, since the others in the group must not depend on this caller.
        tokio::spawn(Arc::clone(self).apply_next_group());
        (replied.await).map_err(|_| Error::new(ErrorKind::Unavailable, table::STORE_CLOSED))?
    }

    async fn apply_next_group(self: Arc<Self>) {
        let _slot = self.slots.acquire().await;
        let mut last_began = self.last_began.lock().await;
        if self.waiting.lock().is_empty() {
            return;
        }
        let spacing = *self.commit_time.lock() / table::GROUPS_AT_ONCE as u32;
        if let Some(pause) = spacing.checked_sub(last_began.elapsed() + TICK) {
            sleep(pause).await;
        }
        let (writes, replies): (Vec<_>, Vec<_>) = self.next_group().into_iter().unzip();
        let began = Instant::now();
        *last_began = began;
        drop(last_began);
        let together = self.commit(&writes).await;
        // One slow commit must not hold back the next ones.
        let longest = *self.commit_time.lock() * 2;
        *self.commit_time.lock() = began.elapsed().min(longest);
        for (index, reply) in replies.into_iter().enumerate() {
            let is_changed = |changed: &HashSet<_>| changed.contains(&writes[index].task_id);
            _ = reply.send(match &together {
                Ok(changed) => Ok(is_changed(changed)),
                // A write that the database refuses is no reason to fail the others.
                Err(error) if error.kind != ErrorKind::Unavailable && writes.len() > 1 => {
                    (self.commit(&writes[index..=index]).await).map(|it| is_changed(&it))
                }
                Err(error) => Err(error.clone()),
            });
        }
        // Most of those who waited write again at once, and so still catch the next commit.
        yield_now().await;
    }

    fn next_group(&self) -> Vec<Job> {
        let (mut waiting, mut task_ids, mut size) = (self.waiting.lock(), HashSet::new(), 0);
        let fitting = waiting.iter().take_while(|(write, _)| {
            let fits = size < table::GROUP_BYTES && task_ids.insert(Arc::clone(&write.task_id));
            size += write.size + table::WRITE_OVERHEAD_BYTES;
            fits
        });
        let count = fitting.count();
        waiting.drain(..count).collect()
    }

    /// Applies writes to different tasks at once, and gives the changed tasks' ids.
    async fn commit(&self, group: &[Write]) -> Result<HashSet<Arc<str>>, Error> {
        let tasks = BTreeMap::from_iter(group.iter().map(|write| (&*write.task_id, &write.task)));
        let entries = Vec::from_iter(group.iter().flat_map(|write| &write.entries));
        let parameters = values![&to_json(&tasks), &to_json(&entries), &self.replica];
        let size: u64 = group.iter().map(|write| write.size).sum();
        let time = Duration::from_millis(table::COMMIT_MS + size / table::COMMIT_BYTES_PER_MS);
        let writing = (self.pool).run(sql::POSTGRES_WRITE_TASKS, &parameters, time, true);
        Ok(HashSet::from_iter(read_all(writing.await?, Row::text)?))
    }
}
