//! Takes the calls of one connection.
//!
//! It stands on h2, which is tonic's HTTP/2. Tonic's server adds layers that cost a tenth of a call.

use std::net::IpAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::Operation;
use a2a_types::tables::grpc as table;
use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::poll_immediate;
use h2::server::{Builder, SendResponse};
use h2::{Ping, PingPong, RecvStream};
use http::Request;
use tokio::net::TcpStream;
use tokio::runtime::Handle;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tonic::Status;
use tonic::metadata::MetadataValue;

use super::exchange::{Responder, time_allowed};
use super::{calls, standard};
use crate::server::CallMetadata;
use crate::server::pipeline::Pipeline;
use crate::server::socket::Socket;

/// How much a caller may send before any of it is read.
const WINDOW_BYTES: u32 = 1 << 20;
/// How much of an answer is queued for a caller who has room for it.
const SEND_BUFFER_BYTES: usize = 64 << 10;
const MAX_METADATA_BYTES: u32 = 16 << 10;
/// A ping's answer may have to wait behind an upload.
const PONG_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Connection {
    pub pipeline: Pipeline,
    /// That of the HTTP bindings, for the extended card.
    pub base_url: String,
    pub peer: IpAddr,
}

impl Connection {
    /// Serves until the caller leaves or falls silent, or until its calls have ended after `stop`.
    pub async fn serve(self, socket: TcpStream, stop: CancellationToken) -> Option<()> {
        let limits = self.pipeline.0.limits;
        let handshake = Builder::new()
            .initial_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .max_send_buffer_size(SEND_BUFFER_BYTES)
            .max_header_list_size(MAX_METADATA_BYTES)
            .handshake(Socket::new(socket, false));
        let patience = Duration::from_secs(limits.request_timeout_seconds.max(1));
        let opened = stop.run_until_cancelled(timeout(patience, handshake)).await;
        let mut streams = opened?.ok()?.ok()?;
        let period = Duration::from_secs(limits.keep_alive_seconds.max(1));
        let mut silent = pin!(until_silent(streams.ping_pong()?, period));
        let mut stopped = pin!(stop.cancelled().fuse());
        let has_other_threads = Handle::current().metrics().num_workers() > 1;
        loop {
            let (request, head) = tokio::select! {
                biased;
                accepted = streams.accept() => accepted?.ok()?,
                () = &mut silent => return None,
                () = &mut stopped => {
                    streams.graceful_shutdown();
                    continue;
                }
            };
            let mut call = Box::pin(self.answer(request, head));
            // Where no other thread could take it, a call needs a task only once it waits.
            if has_other_threads || poll_immediate(&mut call).await.is_none() {
                tokio::spawn(call);
            }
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
                    .unwrap_or_else(|_| Err(Status::deadline_exceeded(""))),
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

/// Completes when the caller no longer answers pings.
async fn until_silent(mut pings: PingPong, period: Duration) {
    loop {
        sleep(period).await;
        let Ok(Ok(_)) = timeout(PONG_TIMEOUT, pings.ping(Ping::opaque())).await else {
            return;
        };
    }
}
