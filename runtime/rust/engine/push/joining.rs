//! Joins the chunks that wait for a webhook, so that a slow receiver does not fall behind.

use a2a_types::tables::push::MAX_JOINED_BYTES;
use a2a_types::{Artifact, Error};

use crate::engine::failure::internal;
use crate::engine::log::to_json;
use crate::engine::store::{Entry, Kind};

struct Chunk {
    kind: Kind,
    artifact: Artifact,
}

impl Chunk {
    /// Takes the parts of a chunk that continues this one and says nothing else.
    fn absorb(&mut self, later: &mut Chunk) -> bool {
        let (ours, theirs) = (&mut self.artifact, &mut later.artifact);
        let adds_only_parts = (theirs.name.is_none() || theirs.name == ours.name)
            && (theirs.description.is_none() || theirs.description == ours.description)
            && (theirs.metadata.is_none() || theirs.metadata == ours.metadata)
            && (theirs.extensions.is_empty() || theirs.extensions == ours.extensions);
        self.kind = match (self.kind, later.kind) {
            _ if !adds_only_parts => return false,
            (Kind::FirstChunk | Kind::Chunk, Kind::Chunk) => self.kind,
            (Kind::FirstChunk, Kind::LastChunk) => Kind::Artifact,
            (Kind::Chunk, Kind::LastChunk) => Kind::LastChunk,
            _ => return false,
        };
        ours.parts.append(&mut theirs.parts);
        true
    }
}

#[derive(Default)]
struct Joiner {
    entries: Vec<Entry>,
    run: Vec<Chunk>,
    size: u64,
}

impl Joiner {
    fn add(&mut self, entry: Entry) -> Result<(), Error> {
        let is_chunk = matches!(entry.kind, Kind::FirstChunk | Kind::Chunk | Kind::LastChunk);
        if !is_chunk || entry.size > MAX_JOINED_BYTES {
            self.end_run();
            self.entries.push(entry);
            return Ok(());
        }
        if self.size + entry.size > MAX_JOINED_BYTES {
            self.end_run();
        }
        let artifact = Artifact::from_json(&*entry.body).map_err(internal)?;
        let kind = entry.kind;
        let mut chunk = Chunk { kind, artifact };
        let id = &chunk.artifact.artifact_id;
        let earlier = (self.run.iter_mut()).find(|it| it.artifact.artifact_id == *id);
        match earlier.map(|earlier| earlier.absorb(&mut chunk)) {
            Some(true) => {}
            Some(false) => {
                self.end_run();
                self.run.push(chunk);
            }
            None => self.run.push(chunk),
        }
        self.size += entry.size;
        Ok(())
    }

    fn end_run(&mut self) {
        let count = self.run.len();
        for (index, Chunk { kind, artifact }) in self.run.drain(..).enumerate() {
            let size = if index + 1 == count { self.size } else { 0 };
            let body = to_json(&artifact);
            self.entries.push(Entry { kind, body, size });
        }
        self.size = 0;
    }
}

/// The entries with one for each artifact in place of each run of chunks.
///
/// A run's size stands on its last entry, so a webhook's position moves only past whole runs.
pub fn joined(entries: impl IntoIterator<Item = Entry>) -> Result<Vec<Entry>, Error> {
    let mut joiner = Joiner::default();
    for entry in entries {
        joiner.add(entry)?;
    }
    joiner.end_run();
    Ok(joiner.entries)
}
