//! Takes the calls of one connection.
//!
//! It stands on h2, which is tonic's HTTP/2. Tonic's server adds layers that cost a tenth of a call.

use std::net::IpAddr;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use a2a_types::Operation;
use a2a_types::tables::grpc as table;
use a2a_types::tables::server::MAX_HEAD_BYTES;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::poll_immediate;
use h2::server::{Builder, SendResponse};
use h2::{Ping, PingPong, RecvStream};
use http::Request;
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutReader;
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::metadata::MetadataValue;

use super::exchange::{Responder, time_allowed};
use super::{calls, standard};
use crate::core::timers::MAX_TIMEOUT_SECONDS;
use crate::server::CallMetadata;
use crate::server::pipeline::Pipeline;
use crate::server::socket::Socket;

/// How much a caller may send before any of it is read.
const WINDOW_BYTES: u32 = 1 << 20;
/// How much of an answer is queued for a caller who has room for it.
const SEND_BUFFER_BYTES: usize = 64 << 10;
/// How many calls may be cancelled before they are taken up. One more closes the connection.
const MAX_EARLY_CANCELS: usize = 1024;
/// How long a caller may send nothing after a ping.
const PONG_TIMEOUT: Duration = Duration::from_secs(60);
/// A call that runs for this long without waiting has held up its connection.
const LONG_STEP: Duration = Duration::from_millis(20);

pub struct Connection {
    pub pipeline: Pipeline,
    /// That of the HTTP bindings, for the extended card.
    pub base_url: String,
    pub peer: IpAddr,
}

impl Connection {
    /// Serves until the caller leaves or falls silent, or until its calls have ended after `stop`.
    pub async fn serve(self, socket: TcpStream, stop: CancellationToken) {
        if let Err(error) = self.take_calls(socket, stop).await {
            tracing::debug!("a gRPC connection from {} failed: {error}", self.peer);
        }
    }

    async fn take_calls(
        &self,
        socket: TcpStream,
        stop: CancellationToken,
    ) -> Result<(), h2::Error> {
        let limits = self.pipeline.0.limits;
        let period = Duration::from_secs(limits.keep_alive_seconds.clamp(1, MAX_TIMEOUT_SECONDS));
        let mut socket = TimeoutReader::new(socket);
        socket.set_timeout(Some(period + PONG_TIMEOUT));
        let handshake = Builder::new()
            .initial_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_send_buffer_size(SEND_BUFFER_BYTES)
            .max_header_list_size(MAX_HEAD_BYTES as u32)
            .max_pending_accept_reset_streams(MAX_EARLY_CANCELS)
            .handshake(Socket::new(Box::pin(socket), false));
        let mut streams = tokio::select! {
            opened = handshake => opened?,
            () = sleep(Duration::from_secs(limits.request_timeout_seconds.max(1))) => return Ok(()),
            () = stop.cancelled() => return Ok(()),
        };
        let mut pinging = pin!(keep_pinging(streams.ping_pong(), period).fuse());
        let mut stopped = pin!(stop.cancelled().fuse());
        // Where no other thread could take a call, it needs a task of its own only once it waits.
        let mut starts_calls_here = Handle::current().metrics().num_workers() == 1;
        loop {
            let accepted = tokio::select! {
                biased;
                accepted = streams.accept() => accepted,
                _ = &mut pinging => continue,
                () = &mut stopped => {
                    streams.graceful_shutdown();
                    continue;
                }
            };
            let Some((request, head)) = accepted.transpose()? else {
                return Ok(());
            };
            let mut call = Box::pin(AssertUnwindSafe(self.answer(request, head)).catch_unwind());
            if starts_calls_here {
                let began = Instant::now();
                let is_done = poll_immediate(&mut call).await.is_some();
                // Handlers that block in place let other tasks run, but not this one.
                starts_calls_here = began.elapsed() < LONG_STEP;
                if is_done {
                    continue;
                }
            }
            tokio::spawn(call);
        }
    }

    fn answer(
        &self,
        request: Request<RecvStream>,
        head: SendResponse<Bytes>,
    ) -> impl Future<Output = ()> + use<> {
        let (request, body) = request.into_parts();
        let metadata = Arc::new(CallMetadata {
            headers: request.headers,
            peer: Some(self.peer),
            base_url: self.base_url.clone(),
            ..CallMetadata::default()
        });
        let (pipeline, method) = (self.pipeline.clone(), Method::at(request.uri.path()));
        async move {
            let allowed = (metadata.header("grpc-timeout")).and_then(|it| time_allowed(&it));
            let mut responder = Responder::new(head);
            let answering = route(&pipeline, method, metadata, body, &mut responder);
            let outcome = match allowed {
                Some(allowed) => (timeout(allowed, answering).await)
                    .unwrap_or_else(|_| Err(Status::deadline_exceeded("The deadline has passed"))),
                None => answering.await,
            };
            responder.end(outcome);
        }
    }
}

/// What a call's path names.
enum Method {
    Operation(&'static Operation),
    Other(String),
}

impl Method {
    fn at(path: &str) -> Self {
        let name = (path.trim_start_matches('/')).strip_prefix(table::SERVICES[0]);
        let operation = name.and_then(|it| Operation::named(it.strip_prefix('/')?));
        operation.map_or_else(|| Self::Other(path.to_owned()), Self::Operation)
    }
}

async fn route(
    pipeline: &Pipeline,
    method: Method,
    metadata: Arc<CallMetadata>,
    body: RecvStream,
    responder: &mut Responder,
) -> Result<(), Status> {
    if (metadata.header("grpc-encoding")).is_some_and(|it| it != "identity") {
        let mut refusal = Status::unimplemented("Compressed messages are not read");
        let accepted = MetadataValue::from_static("identity");
        (refusal.metadata_mut()).insert("grpc-accept-encoding", accepted);
        return Err(refusal);
    }
    match method {
        Method::Operation(it) => calls::answer(pipeline, it, metadata, body, responder).await,
        Method::Other(path) => Box::pin(standard::answer(pipeline, &path, body, responder)).await,
    }
}

/// Makes a caller who is still there send something.
async fn keep_pinging(pings: Option<PingPong>, period: Duration) -> Option<()> {
    let mut pings = pings?;
    loop {
        sleep(period).await;
        pings.ping(Ping::opaque()).await.ok()?;
    }
}
