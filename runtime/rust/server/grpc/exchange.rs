//! The two directions of one call, as HTTP/2 carries them.

use std::future::poll_fn;
use std::task::{Poll, ready};
use std::time::Duration;

use a2a_types::tables::grpc::ANSWER_NOT_READ;
use a2a_types::{Error, ErrorKind};
use bytes::Bytes;
use futures_util::{FutureExt, Stream, stream};
use h2::server::SendResponse;
use h2::{RecvStream, SendStream};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, Response};
use tonic::Status;
use tonic::metadata::GRPC_CONTENT_TYPE;

/// The pieces of a request's body. The caller may send more for each one that is taken.
pub fn pieces(mut body: RecvStream) -> impl Stream<Item = Result<Bytes, h2::Error>> + Unpin {
    stream::poll_fn(move |context| {
        let piece = ready!(body.poll_data(context));
        if let Some(Ok(piece)) = &piece {
            _ = body.flow_control().release_capacity(piece.len());
        }
        Poll::Ready(piece)
    })
}

/// The time that the caller allows, as in `100m`. One that is malformed counts as none.
pub fn time_allowed(header: &str) -> Option<Duration> {
    let (count, unit) = header.split_at_checked(header.len().checked_sub(1)?)?;
    let unit = match unit {
        "H" => Duration::from_secs(3600),
        "M" => Duration::from_secs(60),
        "S" => Duration::from_secs(1),
        "m" => Duration::from_millis(1),
        "u" => Duration::from_micros(1),
        "n" => Duration::from_nanos(1),
        _ => return None,
    };
    unit.checked_mul(count.parse().ok()?)
}

/// The caller has cancelled its call, or lost its connection.
pub struct CallerLeft;

impl From<CallerLeft> for Error {
    fn from(_: CallerLeft) -> Self {
        Self::new(ErrorKind::Unavailable, ANSWER_NOT_READ)
    }
}

impl From<CallerLeft> for Status {
    fn from(_: CallerLeft) -> Self {
        Self::cancelled("")
    }
}

/// Sends a call's headers, messages and status.
pub struct Responder {
    head: SendResponse<Bytes>,
    /// There is one once the headers are sent, unless the caller had left by then.
    body: Option<SendStream<Bytes>>,
}

impl Responder {
    pub fn new(head: SendResponse<Bytes>) -> Self {
        Self { head, body: None }
    }

    /// Runs a step, unless the caller leaves first.
    pub async fn attend<T>(
        &mut self,
        mut step: impl Future<Output = T> + Unpin,
    ) -> Result<T, CallerLeft> {
        poll_fn(|context| {
            if let Poll::Ready(done) = step.poll_unpin(context) {
                return Poll::Ready(Ok(done));
            }
            let reset = match &mut self.body {
                Some(body) => body.poll_reset(context),
                None => self.head.poll_reset(context),
            };
            reset.map(|_| Err(CallerLeft))
        })
        .await
    }

    /// Sends the headers, with `metadata` among them.
    pub fn begin(&mut self, metadata: impl Iterator<Item = (HeaderName, HeaderValue)>) {
        let mut response = Response::new(());
        let headers = response.headers_mut();
        *headers = HeaderMap::with_capacity(1);
        headers.insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
        headers.extend(metadata);
        self.body = self.head.send_response(response, false).ok();
    }

    /// Waits until the caller has read enough of what was sent.
    pub async fn room(&mut self) -> Result<(), CallerLeft> {
        let body = self.body.as_mut().ok_or(CallerLeft)?;
        body.reserve_capacity(1);
        while body.capacity() == 0 {
            let granted = poll_fn(|context| body.poll_capacity(context)).await;
            granted.and_then(Result::ok).ok_or(CallerLeft)?;
        }
        Ok(())
    }

    /// Queues bytes, whether or not there is room.
    pub fn send(&mut self, bytes: Bytes) -> Result<(), CallerLeft> {
        let body = self.body.as_mut().ok_or(CallerLeft)?;
        body.send_data(bytes, false).map_err(|_| CallerLeft)
    }

    /// Sends the status, after all that is queued.
    pub fn end(mut self, outcome: Result<(), Status>) {
        let mut trailers = HeaderMap::with_capacity(1);
        match outcome {
            Ok(()) => {
                let name = const { HeaderName::from_static("grpc-status") };
                trailers.insert(name, HeaderValue::from_static("0"));
            }
            Err(status) => _ = status.add_header(&mut trailers),
        }
        if let Some(body) = &mut self.body {
            _ = body.send_trailers(trailers);
            return;
        }
        let mut response = Response::new(());
        trailers.insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
        *response.headers_mut() = trailers;
        _ = self.head.send_response(response, true);
    }
}
