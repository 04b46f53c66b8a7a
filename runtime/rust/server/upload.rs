//! Receives a request's body within the limits and on the memory budget, for any binding.

use std::pin::Pin;
use std::time::Duration;

use a2a_types::tables::server as table;
use a2a_types::{Error, Limits};
use bytes::Bytes;
use futures_util::future::poll_immediate;
use futures_util::{TryStream, TryStreamExt};
use tokio::time::timeout;

use super::Hold;
use super::memory::{check_announced, no_room, reserve_request};
use crate::core::errors::invalid_request;

/// The pieces of a body, and what has been read of them.
pub struct Upload<S> {
    pub pieces: S,
    pub bytes: Vec<u8>,
}

impl<S: TryStream<Ok = Bytes> + Unpin> Upload<S> {
    /// Reads until there are `size` bytes, if that was announced, or else to the end.
    pub async fn finish(
        mut self,
        size: Option<u64>,
        hold: &mut Hold,
        limits: &Limits,
    ) -> Result<Vec<u8>, Error> {
        check_announced(hold, size.unwrap_or(0), limits)?;
        let (end, mut has_more) = (size.unwrap_or(u64::MAX), true);
        while has_more && (self.bytes.len() as u64) < end {
            // So the body at most doubles before it is counted again.
            let step = hold.size().clamp(table::FREE_BYTES, table::PIECE_BYTES);
            let goal = (hold.size() + step).min(limits.max_body_bytes).min(end - 1);
            let reading = hold.watch(limits.stall_seconds, self.read_past(goal));
            has_more = reading.await.ok_or_else(no_room)??;
            reserve_request(hold, self.bytes.len() as u64, 0, limits)?;
        }
        Ok(self.bytes)
    }

    /// Reads until there are more than `goal` bytes. False if the body ends first.
    pub async fn read_past(&mut self, goal: u64) -> Result<bool, Error> {
        while self.bytes.len() as u64 <= goal {
            match self.pieces.try_next().await.map_err(|_| cut_short())? {
                Some(piece) => self.bytes.extend_from_slice(&piece),
                None => return Ok(false),
            }
        }
        Ok(true)
    }
}

/// Gives up on a body that takes longer than a request may.
pub async fn in_time<T>(
    limits: &Limits,
    mut reading: Pin<&mut impl Future<Output = Result<T, Error>>>,
) -> Result<T, Error> {
    // Most bodies come with their head, and need no timer.
    if let Some(outcome) = poll_immediate(&mut reading).await {
        return outcome;
    }
    let seconds = limits.request_timeout_seconds;
    let outcome = timeout(Duration::from_secs(seconds), reading).await;
    outcome.map_err(|_| invalid_request(table::body_too_late(seconds)))?
}

pub fn cut_short() -> Error {
    invalid_request(table::BODY_CUT_SHORT)
}
