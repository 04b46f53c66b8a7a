//! Makes a finished task of many small entries about as cheap as one that was written at once.

use a2a_types::tables::store as table;
use a2a_types::{Error, TaskState};

use super::{Entry, Head, Kind};
use crate::engine::log::{Replay, to_json};

/// A canceled task is left alone, since its hook reads the statuses before the last.
pub fn may_compact(head: &Head) -> bool {
    let is_final = head.status.state.is_terminal() && head.status.state != TaskState::Canceled;
    is_final && (table::COMPACT_MIN_BYTES..=table::COMPACT_MAX_BYTES).contains(&head.version)
}

/// Whether a log's rows cost much beside what they hold.
pub fn is_worth_compacting(head: &Head, entries: u64) -> bool {
    entries >= table::COMPACT_MIN_ENTRIES.max(head.version / table::COMPACT_MAX_ENTRY_BYTES)
}

/// Whether a compacted log keeps an entry as it is.
pub fn is_kept(entry: &Entry) -> bool {
    table::KEPT_KINDS.contains(&entry.kind.name())
}

/// An entry for each artifact that a log adds up to.
pub fn whole_artifacts(entries: &[Entry]) -> Result<Vec<Entry>, Error> {
    let mut replay = Replay::default();
    replay.extend(entries.iter().filter(|entry| entry.kind.is_output()))?;
    let whole = |artifact| Entry::new(Kind::Artifact, to_json(artifact));
    Ok(replay.artifacts().iter().map(whole).collect())
}
