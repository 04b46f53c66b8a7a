//! Carries one call from gRPC into the pipeline, and its answer back.

use std::convert::Infallible;
use std::sync::Arc;

use a2a_types::tables::grpc::ANSWER_NOT_READ;
use a2a_types::{Error, ErrorKind, Limits, Operation};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;
use tonic::Status;
use tonic::body::Body;
use tonic::metadata::{GRPC_CONTENT_TYPE, MetadataMap};
use tonic::transport::server::TcpConnectInfo;

use super::messages::{counted, frame_answer, read_request};
use crate::core::errors::internal;
use crate::core::grpc_status::encode_status;
use crate::server::memory::unread_timeout;
use crate::server::pipeline::{Answers, Params, Pipeline, Reply};
use crate::server::version::requested_version;
use crate::server::{CallContext, CallMetadata, Hold};

/// One frame of HTTP/2. The library keeps the pieces that it was given for as long as the caller stays.
const PIECE_BYTES: usize = 16 << 10;
/// Lets a few events share a write.
const QUEUED_PIECES: usize = 4;

/// Answers one call, whatever goes wrong.
pub async fn answer(
    pipeline: &Pipeline,
    operation: &'static Operation,
    base_url: &str,
    request: Request<Body>,
) -> Response<Body> {
    let (head, body) = request.into_parts();
    let connection = head.extensions.get::<TcpConnectInfo>();
    let metadata = Arc::new(CallMetadata {
        peer: connection.and_then(|it| Some(it.remote_addr()?.ip())),
        headers: head.headers,
        base_url: base_url.to_owned(),
        extensions: head.extensions,
        ..CallMetadata::default()
    });
    let call = pipeline.open(metadata);
    match run(pipeline, operation, &call, body).await {
        Ok(body) => {
            let mut response = Response::new(body);
            *response.headers_mut() = response_headers(&call, None);
            (response.headers_mut()).insert(CONTENT_TYPE, GRPC_CONTENT_TYPE);
            response
        }
        Err(error) => status(&call, &error).into_http(),
    }
}

async fn run(
    pipeline: &Pipeline,
    operation: &'static Operation,
    call: &CallContext,
    body: Body,
) -> Result<Body, Error> {
    pipeline.admit(call).await?;
    requested_version(&call.0.metadata, false)?;
    let (limits, mut hold) = (&pipeline.0.limits, call.budget().hold());
    let json = read_request(operation, body, &mut hold, limits).await?;
    call.swap_body(&mut hold);
    let reply = pipeline.run(operation, Params::Json(json), call).await?;
    call.swap_body(&mut hold);
    let (first, rest) = match reply {
        Reply::Unary(result) => (Some(result), stream::empty().boxed()),
        // Until the first event, the service may still activate an extension.
        Reply::Stream(mut events) => (events.try_next().await?, events),
    };
    let first = first.map(|answer| frame_answer(operation, answer, &mut hold));
    match first.transpose()? {
        Some(frame) if !operation.streaming && frame.len() <= PIECE_BYTES => {
            let frames = [Frame::data(counted(frame, hold)), success()];
            Ok(body_of(stream::iter(frames)))
        }
        first => Ok(in_pieces(
            operation,
            call.clone(),
            first,
            rest,
            hold,
            limits,
        )),
    }
}

/// Sends messages from a task that can give up on a caller who reads nothing, as on HTTP.
fn in_pieces(
    operation: &'static Operation,
    call: CallContext,
    mut next: Option<Vec<u8>>,
    mut rest: Answers,
    mut hold: Hold,
    limits: &Limits,
) -> Body {
    let (sender, mut pieces) = mpsc::channel(QUEUED_PIECES);
    let (budget, stall_seconds) = (call.budget().clone(), limits.stall_seconds);
    let timeout = unread_timeout(limits, operation.streaming);
    let sending = AbortOnDropHandle::new(tokio::spawn(async move {
        while let Some(frame) = next {
            for piece in frame.chunks(PIECE_BYTES) {
                let sending = sender.send_timeout(counted(piece.into(), budget.hold()), timeout);
                let Some(Ok(())) = hold.watch(stall_seconds, sending).await else {
                    return Err(Error::new(ErrorKind::Unavailable, ANSWER_NOT_READ));
                };
            }
            drop(frame);
            hold.resize(0);
            let event = rest.try_next().await?;
            next = (event.map(|it| frame_answer(operation, it, &mut hold))).transpose()?;
        }
        Ok(())
    }));
    body_of(async_stream::stream! {
        while let Some(piece) = pieces.recv().await {
            yield Frame::data(piece);
        }
        yield match sending.await.map_err(internal).flatten() {
            Ok(()) => success(),
            Err(error) => failure(&status(&call, &error)),
        };
    })
}

fn body_of(frames: impl Stream<Item = Frame<Bytes>> + Send + 'static) -> Body {
    Body::new(StreamBody::new(frames.map(Ok::<_, Infallible>)))
}

fn success() -> Frame<Bytes> {
    let mut trailers = HeaderMap::new();
    let name = const { HeaderName::from_static("grpc-status") };
    trailers.insert(name, HeaderValue::from_static("0"));
    Frame::trailers(trailers)
}

fn failure(status: &Status) -> Frame<Bytes> {
    let mut trailers = HeaderMap::new();
    _ = status.add_header(&mut trailers);
    Frame::trailers(trailers)
}

fn status(call: &CallContext, error: &Error) -> Status {
    let mut status = encode_status(error);
    *status.metadata_mut() = MetadataMap::from_headers(response_headers(call, Some(error)));
    status
}

fn response_headers(call: &CallContext, error: Option<&Error>) -> HeaderMap {
    let headers = Pipeline::response_headers(call, error).into_iter();
    let header = |(name, value): (&str, String)| {
        Some((HeaderName::try_from(name).ok()?, value.try_into().ok()?))
    };
    HeaderMap::from_iter(headers.filter_map(header))
}
