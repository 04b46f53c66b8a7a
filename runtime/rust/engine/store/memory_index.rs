//! Finds the memory store's records by a key that they hold themselves.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::memory_queues::Slot;

/// Entries are taken out this many at a time, so that their waits for memory overlap.
const REMOVALS_AT_ONCE: usize = 64;

/// An entry takes eight bytes, so the index of a full store fits in the processor's cache.
#[derive(Default)]
pub struct Index {
    entries: HashTable<Entry>,
    removed: Vec<Entry>,
    hasher: RandomState,
}

#[derive(Clone, Copy, PartialEq)]
struct Entry {
    hash: u32,
    slot: u32,
}

impl Index {
    /// `has_key` is also asked about slots that have been emptied, or hold a key with the same hash.
    pub fn find(&self, key: impl Hash, has_key: impl Fn(Slot) -> bool) -> Option<Slot> {
        let sought = self.entry(key, 0);
        let is_match = |it: &Entry| it.hash == sought.hash && has_key(it.slot as Slot);
        Some(self.entries.find(sought.wide_hash(), is_match)?.slot as Slot)
    }

    pub fn insert(&mut self, key: impl Hash, slot: Slot) {
        let entry = self.entry(key, slot);
        (self.entries).insert_unique(entry.wide_hash(), entry, Entry::wide_hash);
    }

    pub fn remove(&mut self, key: impl Hash, slot: Slot) {
        self.removed.push(self.entry(key, slot));
        if self.removed.len() < REMOVALS_AT_ONCE {
            return;
        }
        for entry in self.removed.drain(..) {
            if let Ok(found) = (self.entries).find_entry(entry.wide_hash(), |it| *it == entry) {
                found.remove();
            }
        }
    }

    fn entry(&self, key: impl Hash, slot: Slot) -> Entry {
        Entry {
            hash: self.hasher.hash_one(key) as u32,
            slot: slot.try_into().expect("no memory holds 2^32 records"),
        }
    }
}

impl Entry {
    /// The table reads both ends of a hash.
    fn wide_hash(&self) -> u64 {
        (u64::from(self.hash) << 32) | u64::from(self.hash)
    }
}
