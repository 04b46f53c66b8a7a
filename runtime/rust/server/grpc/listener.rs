//! Serves the pipeline on a port of its own.

use std::net::SocketAddr;
use std::time::Duration;

use a2a_types::tables::server::FLUSH_SECONDS;
use axum::serve::Listener;
use tokio::net::TcpListener;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::connection::Connection;
use crate::server::pipeline::Pipeline;
use crate::server::serving::port_from;
use crate::server::{Server, SetupError};

/// Takes `GRPC_PORT` beside the address of HTTP, if it is set, and gives what serves it until `stop`.
pub async fn bind(
    server: &Server,
    http: SocketAddr,
    stop: CancellationToken,
) -> Result<Option<impl Future<Output = ()> + use<>>, SetupError> {
    let Some(port) = port_from("GRPC_PORT")? else {
        return Ok(None);
    };
    let cannot_listen =
        |error| format!("cannot listen on port {port}, which GRPC_PORT sets: {error}");
    let listener = TcpListener::bind((http.ip(), port)).await;
    let listener = listener.map_err(|error| SetupError::new(cannot_listen(error)))?;
    let (pipeline, port) = (server.pipeline().clone(), listener.local_addr()?.port());
    pipeline.0.publisher.add_grpc(port);
    tracing::info!("serving gRPC on port {port}");
    let (base_url, _) = pipeline.0.publisher.published(&format!("http://{http}"))?;
    Ok(Some(serve(pipeline, listener, base_url, stop)))
}

async fn serve(
    pipeline: Pipeline,
    mut listener: TcpListener,
    base_url: String,
    stop: CancellationToken,
) {
    let connections = TaskTracker::new();
    while let Some((socket, peer)) = stop
        .run_until_cancelled(Listener::accept(&mut listener))
        .await
    {
        _ = socket.set_nodelay(true);
        let connection = Connection {
            pipeline: pipeline.clone(),
            base_url: base_url.clone(),
            peer: peer.ip(),
        };
        connections.spawn(connection.serve(socket, stop.clone()));
    }
    drop(listener);
    connections.close();
    _ = timeout(Duration::from_secs(FLUSH_SECONDS), connections.wait()).await;
}
