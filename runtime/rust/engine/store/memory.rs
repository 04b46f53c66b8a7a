//! A bounded store in this process's memory.

use std::cmp::Reverse;
use std::collections::{HashMap, hash_map};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use a2a_types::tables::store as table;
use a2a_types::{Error, ErrorKind, Limits, TaskState};
use async_trait::async_trait;
use parking_lot::Mutex;
use slab::Slab;
use smallvec::SmallVec;

use super::compaction::{is_kept, is_worth_compacting, may_compact, whole_artifacts};
use super::memory_index::Index;
use super::memory_queues::{Phase, Place, Queues, Slot};
use super::{
    Base, Change, Changes, Entry, Head, Kind, Membership, Query, Store, Webhook, size_of_entries,
};
use crate::core::errors::refusal;
use crate::engine::identity::Digest;
use crate::engine::log::ended;

/// Makes room by evicting finished tasks, the oldest first, and never working ones.
///
/// A task that waits is evicted only for its owner's own tasks of its own size, once those take up
/// half of the room that the others leave.
#[derive(Default)]
pub struct MemoryStore {
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    limits: Limits,
    records: Slab<Record>,
    by_id: Index,
    by_resend_key: Index,
    /// Callers choose these keys, so they get the hasher that resists collisions.
    by_context: HashMap<Arc<str>, SmallVec<[Slot; 1]>>,
    /// Whether `by_context` is kept. Many agents are never asked for a context, so it waits until then.
    indexes_contexts: bool,
    queues: Queues,
    changes: Option<Changes>,
}

/// The lists hold a task of one turn in place: a message, an artifact and a status.
struct Record {
    head: Head,
    /// Each entry with its position.
    log: SmallVec<[(u64, Entry); 3]>,
    resend_keys: SmallVec<[Digest; 1]>,
    webhooks: Vec<Webhook>,
    /// What a reader of all of a long, finished log is given.
    summary: OnceLock<Option<Vec<Entry>>>,
    place: Option<Place>,
    index_in_context: usize,
}

impl Record {
    /// Puts the task at the end of the queue for its state, at its present cost.
    fn requeue(&mut self, slot: Slot, queues: &mut Queues) {
        let configs: usize = self.webhooks.iter().map(|hook| hook.config.len()).sum();
        let items = (self.log.len() + self.webhooks.len()) as u64;
        let cost = table::MEMORY_TASK_BYTES
            + items * table::MEMORY_ENTRY_BYTES
            + self.head.version
            + configs as u64;
        let phase = match self.head.status.state {
            TaskState::Working => Phase::Working,
            state if state.is_terminal() && self.due_webhooks().next().is_none() => Phase::Finished,
            _ => Phase::Waiting {
                owner: self.head.owner,
                is_large: cost >= table::MEMORY_LARGE_BYTES,
            },
        };
        queues.remove(self.place);
        self.place = Some(queues.push(slot, phase, cost));
    }

    fn takes(&self, base: Base) -> bool {
        let is_current = base == Base::Any || base == Base::Version(self.head.version);
        is_current && !self.head.status.state.is_terminal()
    }

    fn due_webhooks(&self) -> impl Iterator<Item = &Webhook> {
        let head = &self.head;
        (self.webhooks.iter())
            .filter(|hook| head.status.state == TaskState::Working || hook.position < head.version)
    }

    fn summary(&self) -> Option<Vec<Entry>> {
        let summarize = || {
            let entries = Vec::from_iter(self.log.iter().map(|(_, entry)| entry.clone()));
            let mut summary = whole_artifacts(&entries).ok()?;
            summary.extend(entries.into_iter().filter(is_kept));
            Some(summary)
        };
        let is_long =
            may_compact(&self.head) && is_worth_compacting(&self.head, self.log.len() as u64);
        is_long.then(|| self.summary.get_or_init(summarize).clone())?
    }

    fn entries(&self, positions: Range<u64>) -> impl Iterator<Item = &Entry> {
        let index = |position| self.log.partition_point(|(at, _)| *at < position);
        let rows = &self.log[index(positions.start)..index(positions.end)];
        rows.iter().map(|(_, entry)| entry)
    }
}

impl Tables {
    fn get(&self, task_id: &str) -> Option<&Record> {
        Some(&self.records[self.slot(task_id)?])
    }

    fn slot(&self, task_id: &str) -> Option<Slot> {
        let has_id = |slot| (self.records.get(slot)).is_some_and(|it| *it.head.id == *task_id);
        self.by_id.find(task_id, has_id)
    }

    fn slot_of_resend(&self, key: Digest) -> Option<Slot> {
        let has_key =
            |slot| (self.records.get(slot)).is_some_and(|it| it.resend_keys.contains(&key));
        self.by_resend_key.find(key, has_key)
    }

    /// The slot of the task, unless the change does not apply.
    fn apply(&mut self, change: Change<'_>) -> Option<Slot> {
        if (change.resend_key).is_some_and(|key| self.slot_of_resend(key).is_some()) {
            return None;
        }
        let slot = match self.slot(&change.head.id) {
            Some(slot) if self.records[slot].takes(change.base) => {
                self.records[slot].head.clone_from(change.head);
                slot
            }
            None if change.base == Base::New => self.insert(change.head),
            _ => return None,
        };
        let record = &mut self.records[slot];
        record.head.version = record.log.last().map_or(0, |(at, last)| at + last.size);
        for entry in change.entries {
            record.log.push((record.head.version, entry.clone()));
            record.head.version += entry.size;
        }
        if let Some(key) = change.resend_key {
            record.resend_keys.push(key);
            self.by_resend_key.insert(key, slot);
        }
        record.requeue(slot, &mut self.queues);
        Some(slot)
    }

    fn insert(&mut self, head: &Head) -> Slot {
        let slot = self.records.insert(Record {
            head: head.clone(),
            log: SmallVec::new(),
            resend_keys: SmallVec::new(),
            webhooks: Vec::new(),
            summary: OnceLock::new(),
            place: None,
            index_in_context: 0,
        });
        self.by_id.insert(&*head.id, slot);
        if self.indexes_contexts {
            self.join_context(slot);
        }
        slot
    }

    fn index_contexts(&mut self) {
        if !std::mem::replace(&mut self.indexes_contexts, true) {
            for slot in Vec::from_iter(self.records.iter().map(|(slot, _)| slot)) {
                self.join_context(slot);
            }
        }
    }

    fn join_context(&mut self, slot: Slot) {
        let record = &mut self.records[slot];
        let siblings = (self.by_context.entry(record.head.context_id.clone())).or_default();
        record.index_in_context = siblings.len();
        siblings.push(slot);
    }

    /// Whether a message is refused. Large ones leave an eighth of the room for small ones.
    fn is_full(&self, size: u64, is_new: bool) -> bool {
        let (held, room) = (self.queues.held(), self.limits.max_memory_bytes);
        if size >= table::MEMORY_LARGE_BYTES {
            return held > room / 8 && held + size > room / 8 * 7;
        }
        is_new && (held > room || self.queues.waiting_count > self.limits.max_memory_tasks)
    }

    /// Whether a task's output no longer fits beside the others. Large tasks give way first.
    fn overflows(&self, change: Change<'_>) -> bool {
        let (held, room) = (self.queues.held(), self.limits.max_memory_bytes);
        let size = size_of_entries(change.entries);
        if change.head.status.state != TaskState::Working || held + size <= room {
            return false;
        }
        let cost = (self.get(&change.head.id).and_then(|it| it.place)).map_or(held, |it| it.cost);
        let is_large = cost + size >= table::MEMORY_LARGE_BYTES;
        held.saturating_sub(cost) > room / 8 && (is_large || held + size - room > room / 2)
    }

    fn fail(&mut self, head: &Head) {
        let failed = ended(head, TaskState::Failed, Some(table::MEMORY_FULL));
        self.apply(Change::new(&failed, &[failed.status.entry()], Base::Any));
        self.announce(&head.id);
    }

    fn announce(&self, task_id: &Arc<str>) {
        if let Some(changes) = &self.changes {
            _ = changes.send(Some(Arc::clone(task_id)));
        }
    }

    /// Spares the task that just changed, whose readers have yet to see the change.
    fn evict(&mut self, changed: Slot) {
        let (most, room) = (self.limits.max_memory_tasks, self.limits.max_memory_bytes);
        while let Some(place) = self.records[changed].place
            && place.phase.is_waiting()
            && let Some(own) = self.queues.waiting.get(&place.phase)
            && (self.queues.waiting_count + own.slots.len() as u64 > most
                || self.queues.waiting_cost + own.cost > room)
            && let Some(oldest) = own.oldest(changed)
        {
            self.announce(&self.records[oldest].head.id);
            self.forget(oldest);
        }
        while (self.records.len() as u64 > most
            || self.queues.held() + self.queues.finished.cost > room)
            && let Some(oldest) = self.queues.finished.oldest(changed)
        {
            self.forget(oldest);
        }
    }

    fn forget(&mut self, slot: Slot) {
        let record = self.records.remove(slot);
        self.queues.remove(record.place);
        for key in &record.resend_keys {
            self.by_resend_key.remove(key, slot);
        }
        self.by_id.remove(&*record.head.id, slot);
        if self.indexes_contexts {
            self.leave_context(record.head.context_id, record.index_in_context);
        }
    }

    fn leave_context(&mut self, context_id: Arc<str>, index: usize) {
        let hash_map::Entry::Occupied(mut context) = self.by_context.entry(context_id) else {
            return;
        };
        let siblings = context.get_mut();
        siblings.swap_remove(index);
        if let Some(&moved) = siblings.get(index) {
            self.records[moved].index_in_context = index;
        } else if siblings.is_empty() {
            context.remove();
        }
    }

    /// Changes a task's webhooks, and its place in the queues.
    fn edit_webhooks<T>(
        &mut self,
        task_id: &str,
        edit: impl FnOnce(&mut Vec<Webhook>) -> Option<T>,
    ) -> Option<T> {
        let slot = self.slot(task_id)?;
        let record = &mut self.records[slot];
        let result = edit(&mut record.webhooks);
        record.requeue(slot, &mut self.queues);
        self.evict(slot);
        result
    }

    fn unfinished(&self) -> impl Iterator<Item = &Record> {
        self.queues.unfinished().map(|slot| &self.records[slot])
    }
}

impl MemoryStore {
    fn view<T: Default>(&self, task_id: &str, view: impl FnOnce(&Record) -> T) -> T {
        let tables = self.tables.lock();
        tables.get(task_id).map_or_else(T::default, view)
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn open(&self, membership: Membership) -> Result<(), Error> {
        let mut tables = self.tables.lock();
        (tables.limits, tables.changes) = (membership.limits, Some(membership.changes));
        Ok(())
    }

    async fn close(&self) {}

    async fn check(&self) -> Result<(), Error> {
        Ok(())
    }

    fn not_found(&self) -> Error {
        Error::new(ErrorKind::TaskNotFound, table::NOT_IN_MEMORY)
    }

    async fn write(&self, change: Change<'_>) -> Result<bool, Error> {
        let mut tables = self.tables.lock();
        let message = change.entries.first().filter(|it| it.kind == Kind::Message);
        if let Some(message) = message {
            if change.head.replica.is_some()
                && tables.is_full(message.size, change.base == Base::New)
            {
                return Err(refusal(table::MEMORY_FULL));
            }
        } else if tables.overflows(change) {
            tables.fail(change.head);
            return Ok(false);
        }
        let Some(slot) = tables.apply(change) else {
            return Ok(false);
        };
        tables.evict(slot);
        Ok(true)
    }

    async fn head(&self, task_id: &str) -> Result<Option<Head>, Error> {
        Ok(self.view(task_id, |record| Some(record.head.clone())))
    }

    async fn find_resend(&self, key: Digest) -> Result<Option<Head>, Error> {
        let tables = self.tables.lock();
        Ok((tables.slot_of_resend(key)).map(|slot| tables.records[slot].head.clone()))
    }

    async fn read(
        &self,
        task_id: &str,
        positions: Range<u64>,
        kind: Option<Kind>,
    ) -> Result<Vec<Entry>, Error> {
        let is_wanted = |entry: &&Entry| kind.is_none_or(|kind| kind == entry.kind);
        Ok(self.view(task_id, |record| {
            let is_whole = positions.start == 0 && positions.end >= record.head.version;
            let summary = (is_whole && kind.is_none()).then(|| record.summary());
            let wanted = record.entries(positions).filter(is_wanted).cloned();
            summary.flatten().unwrap_or_else(|| wanted.collect())
        }))
    }

    async fn page(&self, query: &Query<'_>) -> Result<(Vec<Head>, u64), Error> {
        let mut tables = self.tables.lock();
        if query.context_id.is_some() {
            tables.index_contexts();
        }
        let mut heads: Vec<&Head> = match query.context_id {
            Some(context_id) => (tables.by_context.get(context_id).into_iter().flatten())
                .map(|slot| &tables.records[*slot].head)
                .collect(),
            None => tables.records.iter().map(|(_, it)| &it.head).collect(),
        };
        heads.retain(|head| {
            head.owner == query.owner
                && (head.listed || query.with_replies)
                && head.status.updated_at >= query.since
                && query.state.is_none_or(|state| state == head.status.state)
        });
        let total = heads.len() as u64;
        heads.retain(|head| order(head) < query.before);
        if heads.len() > query.limit {
            heads.select_nth_unstable_by_key(query.limit, |head| Reverse(order(head)));
            heads.truncate(query.limit);
        }
        heads.sort_unstable_by_key(|head| Reverse(order(head)));
        Ok((heads.into_iter().cloned().collect(), total))
    }

    async fn unattended(&self) -> Result<Vec<Head>, Error> {
        let tables = self.tables.lock();
        let heads = tables.unfinished().map(|record| &record.head);
        Ok(heads.filter(|it| it.replica.is_some()).cloned().collect())
    }

    async fn overdue(&self, now: u64, asked_before: u64) -> Result<Vec<Head>, Error> {
        let is_overdue = |head: &&Head| match head.status.state {
            TaskState::Working => {
                head.replica.is_none() && head.deadline.is_some_and(|at| at <= now)
            }
            state => !state.is_terminal() && head.status.updated_at < asked_before,
        };
        let tables = self.tables.lock();
        let heads = tables.unfinished().map(|record| &record.head);
        Ok(heads.filter(is_overdue).cloned().collect())
    }

    async fn purge(&self, before: u64) -> Result<(), Error> {
        let mut tables = self.tables.lock();
        let expired: Vec<_> = (tables.queues.finished.slots.values().copied())
            .filter(|slot| tables.records[*slot].head.status.updated_at < before)
            .collect();
        for slot in expired {
            tables.forget(slot);
        }
        Ok(())
    }

    async fn put_webhook(&self, webhook: Webhook, limit: u64) -> Result<bool, Error> {
        let task_id = Arc::clone(&webhook.task_id);
        let put = self.tables.lock().edit_webhooks(&task_id, |webhooks| {
            if let Some(old) = webhooks.iter_mut().find(|old| old.id == webhook.id) {
                (old.config, old.protocol_version) = (webhook.config, webhook.protocol_version);
                return Some(());
            }
            ((webhooks.len() as u64) < limit).then(|| webhooks.push(webhook))
        });
        Ok(put.is_some())
    }

    async fn webhooks(&self, task_id: &str) -> Result<Vec<Webhook>, Error> {
        Ok(self.view(task_id, |record| record.webhooks.clone()))
    }

    async fn delete_webhook(&self, task_id: &str, id: &str) -> Result<(), Error> {
        self.tables.lock().edit_webhooks(task_id, |webhooks| {
            let index = webhooks.iter().position(|webhook| *webhook.id == *id)?;
            Some(webhooks.remove(index))
        });
        Ok(())
    }

    async fn due_webhooks(&self, task_id: Option<&str>) -> Result<Vec<Webhook>, Error> {
        if let Some(task_id) = task_id {
            return Ok(self.view(task_id, |record| record.due_webhooks().cloned().collect()));
        }
        let tables = self.tables.lock();
        let records = tables.unfinished();
        Ok(records.flat_map(Record::due_webhooks).cloned().collect())
    }

    async fn advance_webhook(&self, webhook: &Webhook) -> Result<Option<Webhook>, Error> {
        let mut tables = self.tables.lock();
        Ok(tables.edit_webhooks(&webhook.task_id, |webhooks| {
            let current = (webhooks.iter_mut())
                .find(|each| each.id == webhook.id && each.position <= webhook.position)?;
            current.position = webhook.position;
            Some(current.clone())
        }))
    }

    async fn release_webhook(&self, _webhook: &Webhook) -> Result<(), Error> {
        Ok(())
    }
}

fn order(head: &Head) -> (u64, &str) {
    (head.status.updated_at, &head.id)
}
