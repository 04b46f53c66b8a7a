//! A bounded store in this process's memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use a2a_types::{Error, Limits};
use async_trait::async_trait;
use parking_lot::Mutex;

use super::{Base, Change, Changes, Entry, Head, Kind, Query, Store, Webhook};
use crate::engine::identity::Digest;

/// Evicts finished tasks, the oldest first, then those that wait, and never running ones.
pub struct MemoryStore {
    limits: Limits,
    tables: Mutex<Tables>,
}

#[derive(Default)]
struct Tables {
    records: HashMap<Arc<str>, Box<Record>>,
    resends: HashMap<Digest, Arc<str>>,
    contexts: HashMap<Arc<str>, HashSet<Arc<str>>>,
    queues: Queues,
    size: u64,
}

struct Record {
    head: Head,
    /// Each entry with its position.
    log: Vec<(u64, Entry)>,
    resend_keys: Vec<Digest>,
    webhooks: Vec<Webhook>,
    place: Option<(Phase, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    /// For its caller, or for its webhooks.
    Waiting,
    Finished,
}

/// The tasks in each phase, in the order in which they entered it.
#[derive(Default)]
struct Queues {
    by_phase: [BTreeMap<u64, Arc<str>>; 3],
    tickets: u64,
}

impl Queues {
    fn ids(&self, phase: Phase) -> impl Iterator<Item = &Arc<str>> {
        self.by_phase[phase as usize].values()
    }

    fn file(&mut self, record: &mut Record) {
        let phase = record.phase();
        if record.place.is_none_or(|(filed, _)| filed != phase) {
            self.unfile(record);
            self.tickets += 1;
            self.by_phase[phase as usize].insert(self.tickets, Arc::clone(&record.head.id));
            record.place = Some((phase, self.tickets));
        }
    }

    fn unfile(&mut self, record: &Record) {
        if let Some((phase, ticket)) = record.place {
            self.by_phase[phase as usize].remove(&ticket);
        }
    }
}

impl Record {
    fn phase(&self) -> Phase {
        if self.head.replica.is_some() {
            Phase::Running
        } else if self.head.status.state.is_terminal() && self.due_webhooks().next().is_none() {
            Phase::Finished
        } else {
            Phase::Waiting
        }
    }

    fn due_webhooks(&self) -> impl Iterator<Item = &Webhook> {
        let head = &self.head;
        (self.webhooks.iter()).filter(|hook| head.replica.is_some() || hook.position < head.version)
    }

    fn entries(&self, positions: Range<u64>) -> impl Iterator<Item = &Entry> {
        let index = |position| self.log.partition_point(|(at, _)| *at < position);
        let rows = &self.log[index(positions.start)..index(positions.end)];
        rows.iter().map(|(_, entry)| entry)
    }
}

impl Tables {
    fn apply(&mut self, change: Change<'_>) -> bool {
        let Change { head, base, .. } = change;
        if (change.resend_key).is_some_and(|key| self.resends.contains_key(&key)) {
            return false;
        }
        let (record, start) = if base == Base::New {
            let siblings = self.contexts.entry(Arc::clone(&head.context_id));
            siblings.or_default().insert(Arc::clone(&head.id));
            let record = Box::new(Record {
                head: head.clone(),
                log: Vec::new(),
                resend_keys: Vec::new(),
                webhooks: Vec::new(),
                place: None,
            });
            let slot = self.records.entry(Arc::clone(&head.id));
            (slot.or_insert(record), 0)
        } else {
            let Some(record) = self.records.get_mut(&head.id) else {
                return false;
            };
            let start = record.head.version;
            let is_current = base == Base::Any || base == Base::Version(start);
            if record.head.status.state.is_terminal() || !is_current {
                return false;
            }
            record.head = head.clone();
            (record, start)
        };
        record.head.version = start;
        for entry in change.entries {
            record.log.push((record.head.version, entry.clone()));
            record.head.version += entry.size;
        }
        self.size += record.head.version - start;
        if let Some(key) = change.resend_key {
            record.resend_keys.push(key);
            self.resends.insert(key, Arc::clone(&head.id));
        }
        self.queues.file(record);
        true
    }

    /// Spares the task that just changed, whose readers have yet to see the change.
    fn evict(&mut self, limits: &Limits, spared: &str) {
        while self.records.len() as u64 > limits.max_memory_tasks
            || self.size > limits.max_memory_bytes
        {
            let queues = &self.queues;
            let mut idle = (queues.ids(Phase::Finished)).chain(queues.ids(Phase::Waiting));
            let Some(oldest) = idle.find(|id| ***id != *spared).cloned() else {
                return;
            };
            drop(idle);
            self.forget(&oldest);
        }
    }

    fn forget(&mut self, task_id: &str) {
        let Some(record) = self.records.remove(task_id) else {
            return;
        };
        self.queues.unfile(&record);
        if let Some((context_id, mut siblings)) =
            self.contexts.remove_entry(&record.head.context_id)
            && siblings.len() > 1
        {
            siblings.remove(task_id);
            self.contexts.insert(context_id, siblings);
        }
        for key in &record.resend_keys {
            self.resends.remove(key);
        }
        self.size -= record.head.version + configs_size(&record.webhooks);
    }

    /// Changes a task's webhooks, and keeps the books.
    fn edit_webhooks<T>(
        &mut self,
        task_id: &str,
        edit: impl FnOnce(&mut Vec<Webhook>) -> Option<T>,
    ) -> Option<T> {
        let record = self.records.get_mut(task_id)?;
        self.size -= configs_size(&record.webhooks);
        let result = edit(&mut record.webhooks);
        self.size += configs_size(&record.webhooks);
        self.queues.file(record);
        result
    }

    fn in_phase(&self, phase: Phase) -> impl Iterator<Item = &Record> {
        self.queues.ids(phase).map(|id| &*self.records[id])
    }
}

fn configs_size(webhooks: &[Webhook]) -> u64 {
    webhooks.iter().map(|hook| hook.config.len() as u64).sum()
}

impl MemoryStore {
    pub fn new(limits: Limits) -> Self {
        let tables = Mutex::default();
        Self { limits, tables }
    }

    fn view<T: Default>(&self, task_id: &str, view: impl FnOnce(&Record) -> T) -> T {
        let tables = self.tables.lock();
        (tables.records.get(task_id)).map_or_else(T::default, |record| view(record))
    }
}

#[async_trait]
impl Store for MemoryStore {
    async fn open(&self, _changes: Changes) -> Result<(), Error> {
        Ok(())
    }

    async fn close(&self) {}

    async fn write(&self, change: Change<'_>) -> Result<bool, Error> {
        let mut tables = self.tables.lock();
        let applied = tables.apply(change);
        tables.evict(&self.limits, &change.head.id);
        Ok(applied)
    }

    async fn head(&self, task_id: &str) -> Result<Option<Head>, Error> {
        Ok(self.view(task_id, |record| Some(record.head.clone())))
    }

    async fn find_resend(&self, key: Digest) -> Result<Option<Head>, Error> {
        let tables = self.tables.lock();
        Ok((tables.resends.get(&key)).map(|id| tables.records[id].head.clone()))
    }

    async fn read(&self, task_id: &str, positions: Range<u64>) -> Result<Vec<Entry>, Error> {
        Ok(self.view(task_id, |record| {
            record.entries(positions).cloned().collect()
        }))
    }

    async fn read_messages(&self, task_id: &str, stop: u64) -> Result<Vec<Entry>, Error> {
        Ok(self.view(task_id, |record| {
            let entries = record.entries(0..stop);
            let messages = entries.filter(|entry| entry.kind == Kind::Message);
            messages.cloned().collect()
        }))
    }

    async fn page(&self, query: &Query<'_>) -> Result<(Vec<Head>, u64), Error> {
        let tables = self.tables.lock();
        let mut heads: Vec<&Head> = match query.context_id {
            Some(context_id) => (tables.contexts.get(context_id).into_iter().flatten())
                .map(|id| &tables.records[id].head)
                .collect(),
            None => tables.records.values().map(|record| &record.head).collect(),
        };
        heads.retain(|head| {
            head.owner == query.owner
                && head.listed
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
        let running = tables.in_phase(Phase::Running);
        Ok(running.map(|record| record.head.clone()).collect())
    }

    async fn purge(&self, before: u64) -> Result<(), Error> {
        let mut tables = self.tables.lock();
        let expired: Vec<_> = (tables.in_phase(Phase::Finished))
            .filter(|record| record.head.status.updated_at < before)
            .map(|record| Arc::clone(&record.head.id))
            .collect();
        for task_id in expired {
            tables.forget(&task_id);
        }
        Ok(())
    }

    async fn put_webhook(&self, webhook: Webhook, limit: u64) -> Result<bool, Error> {
        let task_id = Arc::clone(&webhook.task_id);
        let put = self.tables.lock().edit_webhooks(&task_id, |webhooks| {
            if let Some(old) = webhooks.iter_mut().find(|old| old.id == webhook.id) {
                let position = old.position;
                *old = Webhook {
                    position,
                    ..webhook
                };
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
        let records = (tables.in_phase(Phase::Running)).chain(tables.in_phase(Phase::Waiting));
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
