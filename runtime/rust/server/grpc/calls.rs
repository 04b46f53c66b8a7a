//! Carries one call from gRPC into the pipeline, and its answer back.

use std::pin::pin;
use std::sync::Arc;

use a2a_types::tables::grpc::ANSWER_NOT_READ;
use a2a_types::{Error, ErrorKind, Operation};
use futures_util::{StreamExt, TryStreamExt, stream};
use h2::RecvStream;
use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::time::timeout;
use tonic::Status;
use tonic::metadata::MetadataMap;

use super::exchange::Responder;
use super::messages::{counted, frame_answer, read_request};
use crate::core::grpc_status::encode_status;
use crate::server::memory::unread_timeout;
use crate::server::pipeline::{Answers, Params, Pipeline, Reply};
use crate::server::version::requested_version;
use crate::server::{CallContext, CallMetadata, Hold};

/// One frame of HTTP/2. The library keeps the pieces that it was given for as long as the caller stays.
const PIECE_BYTES: usize = 16 << 10;

/// Answers one call, and gives the status to end it with.
pub async fn answer(
    pipeline: &Pipeline,
    operation: &'static Operation,
    metadata: Arc<CallMetadata>,
    body: RecvStream,
    responder: &mut Responder,
) -> Result<(), Status> {
    let call = pipeline.open(metadata);
    let outcome = run(pipeline, operation, &call, body, responder).await;
    outcome.map_err(|error| {
        let mut status = encode_status(&error);
        let headers = HeaderMap::from_iter(response_headers(&call, Some(&error)));
        *status.metadata_mut() = MetadataMap::from_headers(headers);
        status
    })
}

async fn run(
    pipeline: &Pipeline,
    operation: &'static Operation,
    call: &CallContext,
    body: RecvStream,
    responder: &mut Responder,
) -> Result<(), Error> {
    let mut hold = call.budget().hold();
    let (first, rest) = responder
        .attend(pin!(first_message(
            pipeline, operation, call, body, &mut hold
        )))
        .await??;
    responder.begin(response_headers(call, None));
    match first {
        Some(frame) if !operation.streaming && frame.len() <= PIECE_BYTES => {
            Ok(responder.send(counted(frame, hold))?)
        }
        first => {
            let sending = in_pieces(pipeline, operation, first, rest, hold, responder);
            Box::pin(sending).await
        }
    }
}

/// The first message of the answer, framed, and the events after it.
async fn first_message(
    pipeline: &Pipeline,
    operation: &'static Operation,
    call: &CallContext,
    body: RecvStream,
    hold: &mut Hold,
) -> Result<(Option<Vec<u8>>, Answers), Error> {
    pipeline.admit(call).await?;
    requested_version(&call.0.metadata, false)?;
    // Boxed, which keeps the call under the 1 KiB that is quick to allocate.
    let json = Box::pin(read_request(operation, body, hold, &pipeline.0.limits)).await?;
    // The call has the body's share while the service has the call.
    call.swap_body(hold);
    let reply = pipeline.run(operation, Params::Json(json), call).await?;
    call.swap_body(hold);
    let (first, rest) = match reply {
        Reply::Unary(result) => (Some(result), stream::empty().boxed()),
        // Until the first event, the service may still activate an extension.
        Reply::Stream(mut events) => (events.try_next().await?, events),
    };
    let first = first.map(|answer| frame_answer(operation, answer, hold));
    Ok((first.transpose()?, rest))
}

/// Sends messages as the caller reads them, and gives up on one who reads nothing, as on HTTP.
async fn in_pieces(
    pipeline: &Pipeline,
    operation: &Operation,
    mut next: Option<Vec<u8>>,
    mut rest: Answers,
    mut hold: Hold,
    responder: &mut Responder,
) -> Result<(), Error> {
    let (limits, budget) = (&pipeline.0.limits, &pipeline.0.budget);
    let patience = unread_timeout(limits, operation.streaming);
    while let Some(frame) = next {
        for piece in frame.chunks(PIECE_BYTES) {
            let room = timeout(patience, responder.room());
            let Some(Ok(room)) = hold.watch(limits.stall_seconds, room).await else {
                return Err(Error::new(ErrorKind::Unavailable, ANSWER_NOT_READ));
            };
            room.and_then(|()| responder.send(counted(piece.into(), budget.hold())))?;
        }
        drop(frame);
        hold.resize(0);
        let event = responder.attend(rest.try_next()).await??;
        next = (event.map(|it| frame_answer(operation, it, &mut hold))).transpose()?;
    }
    Ok(())
}

fn response_headers(
    call: &CallContext,
    error: Option<&Error>,
) -> impl Iterator<Item = (HeaderName, HeaderValue)> {
    let headers = Pipeline::response_headers(call, error).into_iter();
    headers.filter_map(|(name, value)| Some((name.try_into().ok()?, value.try_into().ok()?)))
}
