//! The rows of a compacted log.
//!
//! Its artifacts are stored whole, for readers of the task. Its outputs and statuses are stored
//! compressed, so that a subscriber or a webhook that lags still gets each of them.

use std::ops::Range;

use a2a_types::Error;
use a2a_types::tables::store as table;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::decompress_to_vec_zlib;

use super::compaction::{is_kept, whole_artifacts};
use super::rows::Row;
use super::{Entry, Kind, size_of_entries};
use crate::engine::failure::internal;

/// zlib's default.
const COMPRESSION_LEVEL: u8 = 6;

/// The JSON of the rows that replace a log's outputs and statuses.
pub fn compact(entries: &[Entry]) -> Result<String, Error> {
    let whole = whole_artifacts(entries)?;
    let row = |(at, it): (i64, &Entry)| (at, it.kind.name(), it.body.to_string(), it.size);
    let mut rows = Vec::from_iter((-(whole.len() as i64)..).zip(&whole).map(row));
    let (mut start, mut rest) = (0, entries);
    while !rest.is_empty() {
        let mut size = 0;
        let fitting = rest.iter().take_while(|entry| {
            size += entry.size;
            size - entry.size < table::PACKED_BYTES && !is_kept(entry)
        });
        let (run, later) = rest.split_at(fitting.count().max(1));
        if !is_kept(&run[0]) {
            let line = |it: &Entry| format!("{} {} {}", it.kind.name(), it.size, it.body);
            let lines = Vec::from_iter(run.iter().map(line)).join("\n");
            let body = STANDARD.encode(compress_to_vec_zlib(lines.as_bytes(), COMPRESSION_LEVEL));
            rows.push((start, table::PACKED_KIND, body, size_of_entries(run)));
        }
        (start, rest) = (start + size_of_entries(run).cast_signed(), later);
    }
    serde_json::to_string(&rows).map_err(internal)
}

/// The entries that [`Store::read`](super::Store::read) gives for a row.
pub fn unpack(row: &mut Row, positions: &Range<u64>, wanted: Option<Kind>) -> Option<Vec<Entry>> {
    // A whole artifact's position is below 0.
    let (position, name, body, size) = (row.number(), row.text()?, row.text()?, row.number()?);
    if &*name != table::PACKED_KIND {
        let kind = Kind::named(&name)?;
        let is_wanted = position.is_none_or(|at| at >= positions.start);
        return Some(Vec::from_iter(is_wanted.then_some(Entry {
            kind,
            body,
            size,
        })));
    }
    let lines = decompress_to_vec_zlib(&STANDARD.decode(&*body).ok()?).ok()?;
    let (mut at, mut entries) = (position?, Vec::new());
    for line in str::from_utf8(&lines).ok()?.split('\n') {
        let (name, rest) = line.split_once(' ')?;
        let (size, body) = rest.split_once(' ')?;
        let (kind, size, body) = (Kind::named(name)?, size.parse().ok()?, body.into());
        if positions.contains(&at) && wanted.is_none_or(|wanted| wanted == kind) {
            entries.push(Entry { kind, body, size });
        }
        at += size;
    }
    Some(entries)
}
