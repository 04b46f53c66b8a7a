//! Reads what an agent answers over HTTP: a result, which may need repairs, or an error.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::sync::Arc;

use a2a_types::compat::{self, AnswerRepair};
use a2a_types::tables::client as table;
use a2a_types::{Error, ErrorKind, StreamResponse, Violation, parse_json};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::binding::Binding;
use super::exchange::retry_after;
use crate::client::{ClientCall, ClientError, ClientRequest, urls};

/// What an answer holds, if it is in an envelope.
#[derive(Deserialize)]
struct Envelope<'a> {
    jsonrpc: Option<&'a RawValue>,
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// Reads the answers of one call.
pub(super) struct AnswerReader {
    pub call: ClientCall,
    pub binding: Binding,
    /// The repairs that need not be logged again.
    pub logged: Arc<Mutex<BTreeSet<String>>>,
    pub repair: AnswerRepair,
}

impl AnswerReader {
    /// The event in a body, or `None` for one to skip.
    pub fn event(&mut self, body: &[u8]) -> Result<Option<StreamResponse>, ClientError> {
        let event = self.read(body, |json| StreamResponse::from_json(json))?;
        if let Some(event) = &event
            && !self.repair.ids.contains_key("contextId")
            && let Some(task_id) = event.task_id().filter(|id| *id != table::UNKNOWN_ID)
        {
            self.repair.ids.insert("taskId", task_id.to_owned());
            let context = event.context_id().map(|id| ("contextId", id.to_owned()));
            self.repair.ids.extend(context);
        }
        Ok(event)
    }

    /// The result in a body, or the error that it holds instead.
    pub fn read<T>(
        &mut self,
        body: &[u8],
        parse: impl Fn(&[u8]) -> Result<T, Violation>,
    ) -> Result<Option<T>, ClientError> {
        let operation = self.call.operation;
        let malformed =
            |cause: &dyn Display| ClientError::malformed(table::malformed(operation.name, cause));
        let text = simdutf8::compat::from_utf8(body).map_err(|cause| malformed(&cause))?;
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let text = if text.is_empty() { "{}" } else { text };
        let envelope: Envelope = serde_json::from_str(text).map_err(|cause| malformed(&cause))?;
        if let Some(error) = envelope.error {
            let error = parse_json(error.get()).unwrap_or_default();
            let status = error["code"].as_u64().and_then(|code| code.try_into().ok());
            return Err(ClientError::from(match envelope.jsonrpc {
                Some(_) => Error::from_jsonrpc(&error),
                None => Error::from_status(status.unwrap_or(500), &error),
            }));
        }
        let result = envelope.result.map_or(text, RawValue::get);
        self.result(result, parse)
            .map_err(|cause| malformed(&cause))
    }

    fn result<T>(
        &mut self,
        json: &str,
        parse: impl Fn(&[u8]) -> Result<T, Violation>,
    ) -> Result<Option<T>, Violation> {
        let operation = self.call.operation;
        let upgraded = match (self.binding.is_legacy, self.binding.is_rpc) {
            (false, _) => None,
            (true, true) => Some(compat::upgrade_response(operation, parse_json(json)?)),
            (true, false) => Some(compat::upgrade_route_response(operation, parse_json(json)?)),
        };
        let upgraded = upgraded.map(|value| value.to_string());
        let json = upgraded.as_deref().unwrap_or(json);
        if let Ok(answer) = parse(json.as_bytes()) {
            return Ok(Some(answer));
        }
        let asked = match &*self.call.request {
            ClientRequest::SendMessageRequest(send) => send.message.task_id.clone(),
            other => serde_json::json!(other)["id"].as_str().map(Into::into),
        };
        if let Some(id) = asked {
            self.repair.ids.entry("taskId").or_insert(id);
        }
        let repaired = self.repair.repair(operation.response, parse_json(json)?);
        let notes = self.repair.notes.iter().map(String::as_str);
        let news = Vec::from_iter(notes.filter(|&it| self.logged.lock().insert(it.into())));
        if !news.is_empty() {
            let agent = urls::origin(&self.call.interface.url);
            let warning = table::repaired(operation.name, agent, news.join(", "));
            tracing::warn!("{warning}");
        }
        repaired
            .map(|it| parse(it.to_string().as_bytes()))
            .transpose()
    }
}

/// The error in a failed response, be it in either binding's form or a proxy's page.
pub(super) fn http_error(
    response: &reqwest::Response,
    body: &[u8],
    secrets: &[&str],
) -> ClientError {
    let status = response.status().as_u16();
    let document = parse_json(body).unwrap_or_default();
    let found = &document["error"];
    // A gateway's failure counts as the agent being unavailable.
    let is_gateway = matches!(status, 502 | 504);
    let meant = if is_gateway { 503 } else { status };
    let by_status = ErrorKind::from_http_status(meant);
    let mut error = if !found.is_object() {
        let query = response.url().query().unwrap_or_default();
        let excerpt = excerpt(body, &[secrets, &[query]].concat());
        let message = table::http_status("The agent", status) + &excerpt;
        Error::new(by_status, message)
    } else if document["jsonrpc"].is_null() {
        Error::from_status(meant, &document)
    } else {
        let mut error = Error::from_jsonrpc(found);
        // On JSON-RPC only a transport's status says more than the code.
        if by_status.is_transport() {
            error.kind = by_status;
        }
        error
    };
    error.retry_after = retry_after(response);
    // A proxy's 503 proves nothing. Only the agent's own, with both marks, is a promise.
    let promised = status == 503
        && error.retry_after.is_some()
        && error.reason() == Some(ErrorKind::Unavailable.reason());
    ClientError::from(error).not_run_if(promised)
}

/// The start of a body, as one printable line without the secrets that it may quote.
fn excerpt(body: &[u8], secrets: &[&str]) -> String {
    let mut text = String::from_utf8_lossy(&body[..body.len().min(1 << 16)]).into_owned();
    let secrets = secrets.iter().copied().filter(|it| !it.is_empty());
    let words = (secrets.clone()).flat_map(|each| each.split([' ', ';', '=', '&']));
    for secret in secrets.chain(words.filter(|word| word.len() as u64 >= table::SECRET_CHARS)) {
        text = text.replace(secret, "*");
    }
    let words = text.split(|it: char| it == ' ' || it.is_control());
    let line = Vec::from_iter(words.filter(|word| !word.is_empty())).join(" ");
    let start = String::from_iter(line.chars().take(table::EXCERPT_CHARS as usize));
    let separator = if start.is_empty() { "" } else { ": " };
    format!("{separator}{start}")
}
