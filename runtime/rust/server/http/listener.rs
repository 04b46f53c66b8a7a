//! Does what `axum::serve` does, but gives up on a peer that sends no headers or reads nothing.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::server as table;
use axum::body::{Body, HttpBody};
use axum::extract::{ConnectInfo, Request};
use axum::serve::Listener;
use futures_util::FutureExt;
use futures_util::future::select;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use hyper_util::server::graceful::GracefulShutdown;
use tokio::io::BufWriter;
use tokio::net::TcpListener;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::io::InspectReader;
use tokio_util::task::AbortOnDropHandle;

use super::Router;
use super::waiting::{Connection, Guard, Waiting};
use crate::core::timers::{MAX_TIMEOUT_SECONDS, wait_until};
use crate::server::socket::Socket;

/// A short answer waits for its turn here, so that its own memory is free for the next call.
const WRITE_BUFFER_BYTES: usize = 1536;

/// Serves until `stop` completes. Then it closes the port, and each connection once it is idle.
pub async fn serve(
    router: &Arc<Router>,
    mut listener: TcpListener,
    is_guarded: bool,
    stop: impl Future<Output = ()>,
) {
    let limits = router.pipeline.0.limits;
    let [timeout, idle] = [limits.request_timeout_seconds, limits.idle_timeout_seconds]
        .map(|seconds| Duration::from_secs(seconds.clamp(1, MAX_TIMEOUT_SECONDS)));
    let mut http = http1::Builder::new();
    // One watchdog for each connection costs less than a timer for each request.
    http.header_read_timeout(None);
    http.max_buf_size(table::MAX_HEAD_BYTES as usize);
    let (connections, waiting) = (GracefulShutdown::new(), Waiting::new(&limits));
    let mut lingering = Box::pin(async {
        stop.await;
        let linger = Duration::from_millis(table::LINGER_MILLISECONDS);
        wait_until(|| connections.count() == 0, linger).await;
    });
    loop {
        let (socket, peer) = tokio::select! {
            accepted = Listener::accept(&mut listener) => accepted,
            () = &mut lingering => break,
        };
        _ = socket.set_nodelay(true);
        let mut socket = TimeoutWriter::new(socket);
        socket.set_timeout(Some(timeout));
        let socket = Socket::new(Box::pin(socket), true);
        let socket = BufWriter::with_capacity(WRITE_BUFFER_BYTES, socket);
        let watched = Connection::open(&waiting, connections.count());
        let (on_read, on_request) = (Arc::clone(&watched), Arc::clone(&watched));
        let socket = InspectReader::new(socket, move |bytes| on_read.note_bytes(bytes.len()));
        let router = Arc::clone(router);
        let service = service_fn(move |mut request: Request<Incoming>| {
            request.extensions_mut().insert(ConnectInfo(peer));
            let [receiving, responding] = on_request.begin_request();
            let request = request.map(|body| Body::new(guarded(body, receiving)));
            let answering = Arc::clone(&router).handle(request, is_guarded);
            answering.map(|it| Ok::<_, Infallible>(it.map(|body| guarded(body, responding))))
        });
        let connection = http.serve_connection(TokioIo::new(socket), service);
        let serving = AbortOnDropHandle::new(tokio::spawn(connections.watch(connection)));
        tokio::spawn(async move {
            select(serving, pin!(watched.must_close(timeout, idle))).await;
        });
        if connections.count() as u64 > table::UNWEIGHED_CONNECTIONS {
            // Accept no faster than the workers read, or a new caller could be evicted unread.
            _ = tokio::spawn(async {}).await;
        }
    }
    drop((listener, lingering));
    let grace = Duration::from_secs(table::CLOSE_SECONDS);
    _ = tokio::time::timeout(grace, connections.shutdown()).await;
}

/// A body that drops `guard` when it is dropped itself.
fn guarded<B: HttpBody>(body: B, guard: Guard) -> impl HttpBody<Data = B::Data, Error = B::Error> {
    body.map_err(move |error| {
        let _kept = &guard;
        error
    })
}
