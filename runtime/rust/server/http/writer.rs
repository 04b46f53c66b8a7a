//! Sends a body in pieces, from a task that can give up on a caller who reads nothing.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use a2a_types::tables::server::PIECE_BYTES;
use axum::body::Body;
use bytes::Bytes;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

use crate::server::Hold;

/// The sending end of a response's body.
pub(super) struct Writer {
    pub hold: Hold,
    pub pieces: mpsc::Sender<Bytes>,
    timeout: Duration,
    stall_seconds: u64,
    /// If the writer goes in the middle of a write, the body must not seem complete.
    is_cut_short: Arc<AtomicBool>,
}

impl Writer {
    /// The caller may pause for `timeout`, or for `stall_seconds` when others need the `hold`.
    pub fn new(hold: Hold, timeout: Duration, stall_seconds: u64) -> (Self, Body) {
        let (pieces, mut receiver) = mpsc::channel(1);
        let body = stream::poll_fn(move |context| receiver.poll_recv(context));
        let is_cut_short = Arc::new(AtomicBool::new(false));
        let writer = Self {
            hold,
            pieces,
            timeout,
            stall_seconds,
            is_cut_short: Arc::clone(&is_cut_short),
        };
        let cut = move || {
            is_cut_short
                .load(SeqCst)
                .then(|| io::Error::other("unread"))
        };
        let end = stream::iter(std::iter::from_fn(cut).take(1).map(Err));
        (writer, Body::from_stream(body.map(Ok).chain(end)))
    }

    /// Gives `None` if the caller has gone, or has stopped reading.
    pub async fn write(&self, data: Vec<u8>) -> Option<()> {
        self.is_cut_short.store(true, SeqCst);
        for piece in data.chunks(PIECE_BYTES as usize) {
            // A copy, so that the piece that a stalled caller holds does not keep the whole alive.
            let sending = (self.pieces).send_timeout(Bytes::copy_from_slice(piece), self.timeout);
            self.hold.watch(self.stall_seconds, sending).await?.ok()?;
        }
        self.is_cut_short.store(false, SeqCst);
        Some(())
    }
}
