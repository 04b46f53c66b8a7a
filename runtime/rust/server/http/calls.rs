//! Carries one call from an HTTP request into the pipeline, and its answer back.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::server as table;
use a2a_types::{Error, Limits};
use axum::body::Body;
use axum::response::Response;

use super::binding::Binding;
use super::body::read_json;
use super::exchange::{Head, respond, set_header};
use super::sse::{EventPump, error_frame, event_stream};
use super::writer::Writer;
use crate::server::memory::{reserve_answer, unread_timeout};
use crate::server::pipeline::{Pipeline, Reply};
use crate::server::{CallContext, Hold};

/// Enough for most responses, so that the buffer need not grow.
const RESPONSE_BYTES: usize = 1000;

/// Answers one call, whatever goes wrong.
pub(super) async fn answer(
    pipeline: &Pipeline,
    head: &Head,
    body: &mut Body,
    mut binding: Binding,
) -> Response {
    let call = pipeline.open(Arc::clone(&head.metadata));
    let outcome = run(pipeline, head, body, &mut binding, &call).await;
    let headers = Pipeline::response_headers(&call, outcome.as_ref().err());
    let mut response = outcome.unwrap_or_else(|error| match binding.encode_error(&error) {
        (200, json) if binding.expects_events() => event_stream(error_frame(&json)),
        (status, json) => {
            let mut hold = call.budget().hold();
            hold.force(json.len() as u64 / table::ANSWER_DIVISOR);
            send(status, &binding, json.into(), hold, &pipeline.0.limits)
        }
    });
    for (name, value) in headers {
        set_header(&mut response, name, &value);
    }
    response
}

async fn run(
    pipeline: &Pipeline,
    head: &Head,
    body: &mut Body,
    binding: &mut Binding,
    call: &CallContext,
) -> Result<Response, Error> {
    let limits = &pipeline.0.limits;
    pipeline.admit(call).await?;
    let mut hold = call.budget().hold();
    let json = read_json(head, body, &mut hold, limits).await?;
    let (operation, params) = match binding {
        Binding::JsonRpc(rpc) => rpc.decode(call, json)?,
        Binding::Rest(rest) => rest.decode(&head.metadata, json)?,
    };
    call.swap_body(&mut hold);
    let reply = pipeline.run(operation, params, call).await?;
    call.swap_body(&mut hold);
    match reply {
        Reply::Unary(result) => {
            let mut json = Vec::with_capacity(RESPONSE_BYTES);
            binding.encode(result, &mut json)?;
            reserve_answer(&mut hold, json.len(), operation.idempotent)?;
            Ok(send(200, binding, json, hold, limits))
        }
        Reply::Stream(events) => {
            let period = Duration::from_secs(limits.keep_alive_seconds.max(1));
            let timeout = unread_timeout(limits, true);
            let (writer, body) = Writer::new(hold, timeout, limits.stall_seconds);
            let pump = EventPump {
                events,
                binding: binding.clone(),
                period,
                writer,
            };
            pump.into_response(body).await
        }
    }
}

/// A whole response. A large one keeps its share of the budget until the caller has read it.
fn send(status: u16, binding: &Binding, json: Vec<u8>, hold: Hold, limits: &Limits) -> Response {
    if json.len() as u64 <= table::PIECE_BYTES {
        return respond(status, binding.media_type(), json);
    }
    let (writer, body) = Writer::new(hold, unread_timeout(limits, false), limits.stall_seconds);
    let mut response = respond(status, binding.media_type(), body);
    set_header(&mut response, "content-length", &json.len().to_string());
    tokio::spawn(async move { writer.write(json).await });
    response
}
