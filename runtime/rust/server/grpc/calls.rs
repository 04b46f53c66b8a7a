//! Carries one call from gRPC into the pipeline, and its answer back.

use std::convert::Infallible;
use std::sync::Arc;

use a2a_types::{Error, Operation};
use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response};
use http_body_util::StreamBody;
use hyper::body::Frame;
use tonic::Status;
use tonic::body::Body;
use tonic::metadata::{GRPC_CONTENT_TYPE, MetadataMap};
use tonic::transport::server::TcpConnectInfo;

use super::messages::{frame_answer, read_request};
use crate::core::grpc_status::encode_status;
use crate::core::protobuf::message_name;
use crate::server::pipeline::{Params, Pipeline, Reply};
use crate::server::version::requested_version;
use crate::server::{CallContext, CallMetadata};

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
    let call = pipeline.open(metadata.clone());
    match run(pipeline, operation, &metadata, &call, body).await {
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
    metadata: &CallMetadata,
    call: &CallContext,
    body: Body,
) -> Result<Body, Error> {
    pipeline.admit(call).await?;
    requested_version(metadata, false)?;
    let mut hold = call.budget().hold();
    let [request, response] = [operation.request, operation.response].map(message_name);
    let json = read_request(&request, body, &mut hold, &pipeline.0.limits).await?;
    call.swap_body(&mut hold);
    let reply = pipeline.run(operation, Params::Json(json), call).await?;
    call.swap_body(&mut hold);
    let mut events = match reply {
        Reply::Unary(result) => {
            let message = frame_answer(&response, result, hold, operation.idempotent)?;
            return Ok(body_of(stream::iter([Frame::data(message), success()])));
        }
        Reply::Stream(events) => events,
    };
    // Until the first event, the service may still activate an extension.
    let mut next = Ok(events.try_next().await?);
    let call = call.clone();
    Ok(body_of(async_stream::stream! {
        drop(hold);
        let framed = |event| frame_answer(&response, event, call.budget().hold(), false);
        let outcome = loop {
            match next.and_then(|event| event.map(framed).transpose()) {
                Ok(Some(message)) => yield Frame::data(message),
                Ok(None) => break success(),
                Err(error) => break failure(&status(&call, &error)),
            }
            next = events.try_next().await;
        };
        yield outcome;
    }))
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
