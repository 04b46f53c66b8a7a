//! Serves the pipeline on a port of its own, with tonic.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::Operation;
use a2a_types::tables::grpc as table;
use a2a_types::tables::server::FLUSH_SECONDS;
use futures_util::TryStreamExt;
use futures_util::future::{Either, select};
use http::{Request, Response};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;
use tonic::body::Body;
use tonic::server::Grpc;
use tonic::transport::server::{Connected, TcpConnectInfo, TcpIncoming};
use tower::service_fn;

use super::{calls, standard};
use crate::core::protobuf::BytesCodec;
use crate::server::pipeline::Pipeline;
use crate::server::serving::port_from;
use crate::server::socket::Socket;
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
    Ok(Some(serve(pipeline, listener, base_url.into(), stop)))
}

/// `base_url` is that of the HTTP bindings, for the extended card.
async fn serve(
    pipeline: Pipeline,
    listener: TcpListener,
    base_url: Arc<str>,
    stop: CancellationToken,
) {
    let limits = pipeline.0.limits;
    let service = service_fn(move |request| {
        let (pipeline, base_url) = (pipeline.clone(), base_url.clone());
        // Boxed, since each of tonic's layers moves the future.
        Box::pin(async move { Ok::<_, Infallible>(route(&pipeline, &base_url, request).await) })
    });
    let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
    let incoming = incoming.map_ok(|stream| Socket::new(stream, false));
    let serving = tonic::transport::Server::builder()
        .http2_keepalive_interval(Some(Duration::from_secs(limits.keep_alive_seconds.max(1))))
        .serve_with_incoming_shutdown(service, incoming, stop.cancelled());
    let patience = async {
        stop.cancelled().await;
        tokio::time::sleep(Duration::from_secs(FLUSH_SECONDS)).await;
    };
    if let Either::Left((Err(error), _)) = select(pin!(serving), pin!(patience)).await {
        tracing::error!("gRPC failed: {error}");
    }
}

async fn route(pipeline: &Pipeline, base_url: &str, request: Request<Body>) -> Response<Body> {
    let path = request.uri().path().trim_start_matches('/');
    let method = (path.strip_prefix(table::SERVICES[0])).and_then(|it| it.strip_prefix('/'));
    // Tonic refuses a compressed call, in the way that gRPC prescribes.
    let is_plain = (request.headers().get("grpc-encoding")).is_none_or(|it| it == "identity");
    if let Some(operation) = method.filter(|_| is_plain).and_then(Operation::named) {
        return calls::answer(pipeline, operation, base_url, request).await;
    }
    let uri = request.uri().clone();
    let method = service_fn(|incoming| standard::answer(pipeline, uri.path(), incoming));
    let mut grpc = Grpc::new(BytesCodec).max_decoding_message_size(table::UNCOUNTED_BYTES as usize);
    Box::pin(grpc.streaming(method, request)).await
}

impl Connected for Socket<TcpStream> {
    type ConnectInfo = TcpConnectInfo;

    fn connect_info(&self) -> TcpConnectInfo {
        self.stream.connect_info()
    }
}
