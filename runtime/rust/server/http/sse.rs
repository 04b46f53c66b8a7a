//! Turns a service's events into Server-Sent Events.

use std::time::Duration;

use a2a_types::Error;
use a2a_types::tables::server as table;
use axum::body::Body;
use axum::response::Response;
use futures_util::StreamExt;
use futures_util::future::poll_immediate;
use tokio::time::timeout;

use super::binding::Binding;
use super::exchange::{respond, set_header};
use super::writer::Writer;
use crate::server::memory::reserve_answer;
use crate::server::pipeline::{Answer, Answers};

const KEEP_ALIVE: &[u8] = b": keep-alive\n\n";

/// A response whose body is events.
pub(super) fn event_stream(body: impl Into<Body>) -> Response {
    let mut response = respond(200, "text/event-stream", body);
    set_header(&mut response, "cache-control", table::STREAM_CACHE_CONTROL);
    set_header(&mut response, "x-accel-buffering", "no");
    response
}

/// The event that ends a stream with an error.
pub(super) fn error_frame(json: &str) -> String {
    format!("event: error\ndata: {json}\n\n")
}

/// Sends all the events that are ready in one write. A slow caller slows the service's stream.
pub(super) struct EventPump {
    pub events: Answers,
    pub binding: Binding,
    /// How long the stream may be silent.
    pub period: Duration,
    pub writer: Writer,
}

/// Some frames, and how the stream ended after them, if it did.
#[derive(Default)]
struct Batch {
    frames: Vec<u8>,
    end: Option<Result<(), Error>>,
}

impl EventPump {
    /// Waits for the first event, so that an error before it is an ordinary error response.
    pub async fn into_response(mut self, body: Body) -> Result<Response, Error> {
        let first = match self.take().await {
            Batch {
                frames,
                end: Some(Err(error)),
            } if frames.is_empty() => return Err(error),
            first => first,
        };
        // The first events go out with the headers, and a stream that has ended needs no task.
        let mut running = Box::pin(self.run(first));
        if poll_immediate(&mut running).await.is_none() {
            tokio::spawn(running);
        }
        Ok(event_stream(body))
    }

    /// Runs apart from the response's body, which nothing polls while the caller is stalled.
    async fn run(mut self, mut batch: Batch) {
        let body = self.writer.pieces.clone();
        loop {
            let is_last = batch.end.is_some();
            if self.writer.write(self.chunk(batch)).await.is_none() || is_last {
                return;
            }
            self.writer.hold.resize(0);
            batch = tokio::select! {
                batch = self.take() => batch,
                () = body.closed() => return,
            };
        }
    }

    async fn take(&mut self) -> Batch {
        let mut batch = Batch::default();
        let mut ready = timeout(self.period, self.events.next()).await.ok();
        while let Some(next) = ready {
            let written = next.map(|event| self.write(event?, &mut batch));
            batch.end = written.map_or(Some(Ok(())), |outcome| outcome.err().map(Err));
            if batch.end.is_some() || batch.frames.len() as u64 >= table::BATCH_BYTES {
                break;
            }
            ready = poll_immediate(self.events.next()).await;
        }
        batch
    }

    fn write(
        &mut self,
        event: Box<dyn Answer>,
        Batch { frames, .. }: &mut Batch,
    ) -> Result<(), Error> {
        let start = frames.len();
        frames.extend_from_slice(b"data: ");
        self.binding
            .encode(event, frames)
            .and_then(|()| reserve_answer(&mut self.writer.hold, frames.len(), false))
            .inspect_err(|_| *frames = frames[..start].to_vec())?;
        frames.extend_from_slice(b"\n\n");
        Ok(())
    }

    fn chunk(&self, Batch { mut frames, end }: Batch) -> Vec<u8> {
        match end {
            Some(Err(error)) => {
                let (_, json) = self.binding.encode_error(&error);
                frames.extend_from_slice(error_frame(&json).as_bytes());
            }
            None if frames.is_empty() => frames.extend_from_slice(KEEP_ALIVE),
            _ => {}
        }
        frames
    }
}
