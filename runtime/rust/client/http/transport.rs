//! The transport of the JSON-RPC and HTTP+JSON bindings.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::client as table;
use a2a_types::{AgentInterface, Error, ErrorKind, Limits, VERSION_HEADER, parse_json};
use bytes::Bytes;
use http::HeaderValue;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE};
use parking_lot::Mutex;
use reqwest::Response;
use sse_core::{SseDecoder, SseEvent};
use tokio::time::timeout;
use url::Url;

use super::answers::{AnswerReader, http_error};
use super::binding::Binding;
use super::exchange::{Connections, HttpRequest, Signer, header, network_error, read_body};
use crate::client::{ClientCall, ClientError, ClientResponse, Events, Fault, Transport, urls};

const EVENT_STREAM: &str = "text/event-stream";

/// Carries calls to one interface over HTTP.
pub struct HttpTransport {
    binding: Binding,
    url: Url,
    connections: Connections,
    sign: Option<Signer>,
    limits: Limits,
    logged: Arc<Mutex<BTreeSet<String>>>,
}

impl HttpTransport {
    pub fn new(
        interface: &AgentInterface,
        connections: Connections,
        sign: Option<Signer>,
        limits: Limits,
    ) -> Result<Self, String> {
        Ok(Self {
            binding: Binding::of(interface),
            url: urls::parse(&interface.url, None)?,
            connections,
            sign,
            limits,
            logged: Arc::default(),
        })
    }

    /// Sends the call, and returns a successful response.
    async fn open(&self, call: &ClientCall) -> Result<Response, ClientError> {
        let request = self.encode(call).map_err(ClientError::not_run)?;
        let sending = self.connections.send(request, self.sign.as_ref(), false);
        let mut response = sending.await?;
        if response.status().is_success() {
            return Ok(response);
        }
        let body = read_body(&mut response, self.limits.max_response_bytes).await?;
        let secrets = call.headers.values().chain(call.query.values());
        let secrets = Vec::from_iter(secrets.map(String::as_str));
        let error = http_error(&response, &body, &secrets);
        // In 0.3 only the status tells what went wrong.
        let names_task = call.operation.routes[0].path.contains('{');
        if self.binding.is_legacy && !self.binding.is_rpc && names_task && response.status() == 404
        {
            return Err(Error::new(ErrorKind::TaskNotFound, error.to_string()).into());
        }
        Err(error)
    }

    fn reader(&self, call: ClientCall) -> AnswerReader {
        AnswerReader {
            call,
            binding: self.binding,
            logged: self.logged.clone(),
            repair: Default::default(),
        }
    }

    fn encode(&self, call: &ClientCall) -> Result<HttpRequest, ClientError> {
        let binding = self.binding;
        let mut request = binding.encode(&self.url, call.operation, &call.request)?;
        let (headers, text) = (&mut request.headers, HeaderValue::from_static);
        headers.insert(ACCEPT, text(binding.media_type()));
        if call.operation.streaming {
            headers.insert(ACCEPT, text(EVENT_STREAM));
            // A compressor may hold events back until it has a block's worth.
            headers.insert(ACCEPT_ENCODING, text("identity"));
        }
        if request.body.is_some() {
            headers.insert(CONTENT_TYPE, text(binding.media_type()));
        }
        let (version, extensions_header) = binding.dialect();
        request.set_header(VERSION_HEADER, version)?;
        if !call.extensions.is_empty() {
            request.set_header(extensions_header, &call.extensions.join(","))?;
        }
        request.extend(call.trace.iter().chain(&call.headers), &call.query)?;
        Ok(request)
    }
}

impl Transport for HttpTransport {
    async fn unary(&self, call: ClientCall) -> Result<ClientResponse, ClientError> {
        let mut response = self.open(&call).await?;
        let body = read_body(&mut response, self.limits.max_response_bytes).await?;
        let operation = call.operation;
        let parse = |json: &[u8]| ClientResponse::from_json(operation, json);
        let answer = self.reader(call).read(&body, parse)?;
        answer
            .ok_or_else(|| ClientError::malformed(table::malformed(operation.name, "it is empty")))
    }

    async fn stream(&self, call: ClientCall) -> Result<Events, ClientError> {
        let mut response = self.open(&call).await?;
        let (idle, mut reader) = (call.idle_timeout, self.reader(call));
        let content_type = header(response.headers(), CONTENT_TYPE).to_ascii_lowercase();
        let mut is_lines = table::JSON_LINES.iter().any(|it| content_type.contains(it));
        if !is_lines && !content_type.contains(EVENT_STREAM) {
            // Some agents answer with one plain result, and most send an early error that way.
            let body = read_body(&mut response, self.limits.max_response_bytes).await?;
            return Ok(Box::pin(async_stream::try_stream! {
                for data in documents(&body) {
                    if let Some(event) = reader.event(data)? {
                        yield event;
                    }
                }
            }));
        }
        let limit = usize::try_from(self.limits.max_event_bytes).unwrap_or(usize::MAX);
        let mut decoder =
            SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(limit.max(1) - 1));
        let too_large = move |_| Fault::TooLarge(table::event_too_large(limit));
        Ok(Box::pin(async_stream::try_stream! {
            // Until the first event, the call's own timeout applies.
            let mut wait = Duration::MAX;
            let first = response.chunk().await.map_err(network_error)?.unwrap_or_default();
            // Some agents label lines of JSON as server-sent events.
            is_lines |= first.starts_with(b"{");
            let mut chunk = if is_lines {
                [&b"data:"[..], &frame_lines(&first)].concat().into()
            } else {
                first
            };
            let mut is_last = false;
            loop {
                while let Some(item) = decoder.next(&mut chunk) {
                    // What is no object carries no event: `ping`, `[DONE]` and their like.
                    let SseEvent::Message(message) = item.map_err(too_large)? else { continue };
                    let is_keep_alive = table::KEEP_ALIVE_EVENTS.contains(&&*message.event);
                    let is_cut_off = is_last && parse_json(&*message.data).is_err();
                    if is_keep_alive || is_cut_off || !message.data.trim_start().starts_with('{') {
                        continue;
                    }
                    let Some(event) = reader.event(message.data.as_bytes())? else { continue };
                    wait = idle;
                    yield event;
                }
                if is_last {
                    return;
                }
                let read = timeout(wait, response.chunk()).await.map_err(|_| Fault::Timeout(idle))?;
                let read = read.map_err(network_error)?;
                is_last = read.is_none();
                chunk = match read {
                    // The end of the body ends an event too.
                    None => Bytes::from_static(b"\r\r"),
                    Some(lines) if is_lines => frame_lines(&lines),
                    Some(events) => events,
                };
            }
        }))
    }
}

/// A body, or each of its lines if it has one object after another.
fn documents(body: &[u8]) -> Vec<&[u8]> {
    let lines = || body.split(|&byte| byte == b'\n');
    let mut pairs = lines().zip(lines().skip(1));
    if pairs.any(|(one, next)| one.trim_ascii_end().ends_with(b"}") && next.starts_with(b"{")) {
        return lines().filter(|line| line.starts_with(b"{")).collect();
    }
    vec![body]
}

/// Frames each line of JSON as an event.
fn frame_lines(chunk: &[u8]) -> Bytes {
    let lines = chunk.split(|&byte| byte == b'\n');
    Vec::from_iter(lines).join(&b"\n\ndata:"[..]).into()
}
