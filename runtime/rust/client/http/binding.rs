//! How an operation becomes an HTTP request in each binding.

use std::sync::atomic::{AtomicI64, Ordering};

use a2a_types::tables::client as table;
use a2a_types::{
    A2A_MEDIA_TYPE, AgentInterface, EXTENSIONS_HEADER, Error, ErrorKind, JSONRPC_BINDING,
    Operation, PROTOCOL_VERSION, compat, jsonrpc,
};
use http::Method;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::{Map, Value, json};
use url::Url;

use super::exchange::HttpRequest;
use crate::client::{ClientRequest, urls};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// One way to speak the protocol over HTTP.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    /// JSON-RPC, or else HTTP+JSON.
    pub is_rpc: bool,
    /// As A2A 0.3 spells it.
    pub is_legacy: bool,
}

impl Binding {
    pub fn of(interface: &AgentInterface) -> Self {
        Self {
            is_rpc: (interface.protocol_binding).eq_ignore_ascii_case(JSONRPC_BINDING),
            is_legacy: compat::is_legacy_version(&interface.protocol_version),
        }
    }

    pub fn media_type(self) -> &'static str {
        match self.is_rpc || self.is_legacy {
            true => "application/json",
            false => A2A_MEDIA_TYPE,
        }
    }

    /// The protocol's version, and the name of the header that lists extensions.
    pub fn dialect(self) -> (&'static str, &'static str) {
        match self.is_legacy {
            true => (compat::LEGACY_VERSION, compat::LEGACY_EXTENSIONS_HEADER),
            false => (PROTOCOL_VERSION, EXTENSIONS_HEADER),
        }
    }

    /// Builds the request for the interface at `url`.
    pub fn encode(
        self,
        url: &Url,
        operation: &'static Operation,
        request: &ClientRequest,
    ) -> Result<HttpRequest, Error> {
        if self.is_rpc && self.is_legacy {
            let (method, params) = compat::downgrade_request(operation, json!(request))?;
            envelope(url, method, params)
        } else if self.is_rpc {
            envelope(url, operation.name, request)
        } else if self.is_legacy {
            let (path, body) = compat::downgrade_route(operation, json!(request))?;
            route(url, operation, &path, request, &body)
        } else {
            let mut path = operation.routes[0].path.to_owned();
            if let Some(tenant) = request.tenant() {
                path = format!("/{}{path}", segment("tenant", tenant)?);
            }
            route(url, operation, &path, request, request)
        }
    }
}

fn envelope(url: &Url, method: &str, params: impl Serialize) -> Result<HttpRequest, Error> {
    static NEXT_ID: AtomicI64 = AtomicI64::new(1);
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    post(url.clone(), &jsonrpc::Request::new(id, method, params))
}

fn post(url: Url, body: &impl Serialize) -> Result<HttpRequest, Error> {
    let body = serde_json::to_vec(body)
        .map_err(|cause| Error::new(ErrorKind::InvalidParams, cause.to_string()))?;
    Ok(HttpRequest::new(Method::POST, url, Some(body.into())))
}

/// A request of HTTP+JSON. `request` fills the path, and the query if there is no body.
fn route(
    base: &Url,
    operation: &Operation,
    template: &str,
    request: &ClientRequest,
    body: &impl Serialize,
) -> Result<HttpRequest, Error> {
    let mut fields = Map::new();
    // A message can be large, and has nothing for the path or the query.
    if !matches!(request, ClientRequest::SendMessageRequest(_))
        && let Value::Object(all) = json!(request)
    {
        fields = all;
    }
    fields.remove("tenant");
    let (method, mut path) = (operation.routes[0].method, String::new());
    for piece in template.split_inclusive('}') {
        let (literal, placeholder) = piece.split_once('{').unwrap_or((piece, ""));
        path.push_str(literal);
        if let Some(name) = placeholder.strip_suffix('}') {
            let value = fields.remove(name).unwrap_or_default();
            path.push_str(&segment(name, value.as_str().unwrap_or_default())?);
        }
    }
    let mut url = urls::below(base, &path);
    if method == Method::POST {
        return post(url, body);
    }
    for (name, value) in fields {
        let text = value.as_str().map_or_else(|| value.to_string(), Into::into);
        url.query_pairs_mut().append_pair(&name, &text);
    }
    let method = method.parse().unwrap_or_default();
    Ok(HttpRequest::new(method, url, None))
}

fn segment(name: &str, value: &str) -> Result<String, Error> {
    if matches!(value, "" | "." | "..") {
        let message = table::not_a_segment(name, value);
        return Err(Error::new(ErrorKind::InvalidParams, message));
    }
    Ok(utf8_percent_encode(value, RESERVED).to_string())
}
