//! The JSON-RPC binding, in 1.0 and in 0.3.

use a2a_types::compat::{self, LEGACY_VERSION};
use a2a_types::jsonrpc::{Id, Request, VERSION};
use a2a_types::tables::server as table;
use a2a_types::{Error, ErrorKind, Operation, PROTOCOL_VERSION, parse_json};
use bytes::Bytes;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::body::{not_json, text_of};
use crate::core::errors::invalid_request;
use crate::server::CallContext;
use crate::server::pipeline::{Answer, Params};
use crate::server::version::requested_version;

/// One JSON-RPC call.
#[derive(Clone)]
pub(super) struct JsonRpc {
    id: Id,
    serves_legacy: bool,
    /// The operation, if it was asked for in 0.3.
    pub legacy: Option<&'static Operation>,
}

impl JsonRpc {
    pub fn new(serves_legacy: bool) -> Self {
        Self {
            id: Id::Null,
            serves_legacy,
            legacy: None,
        }
    }

    /// The operation that is asked for, and its parameters.
    pub fn decode(
        &mut self,
        call: &CallContext,
        body: Bytes,
    ) -> Result<(&'static Operation, Params), Error> {
        let (method, params) = match serde_json::from_str::<Request<&RawValue>>(text_of(&body)?) {
            Ok(request) => {
                self.set_id(request.id.unwrap_or_default())?;
                let params = request.params.map(|it| body.slice_ref(it.get().as_bytes()));
                (request.method, Params::Json(params.unwrap_or("{}".into())))
            }
            Err(_) => self.read_odd_envelope(&body)?,
        };
        let version = requested_version(&call.0.metadata, self.serves_legacy)?;
        let operation = self.choose(&method, version)?;
        if self.legacy.is_none() {
            return Ok((operation, params));
        }
        _ = call.0.version.set(LEGACY_VERSION);
        let mut params = match params {
            Params::Json(text) => parse_json(text)?,
            Params::Value(json) => json,
        };
        if params.is_object() {
            params = compat::upgrade_request(&method, params)?.1;
        }
        Ok((operation, Params::Value(params)))
    }

    pub fn encode(&self, result: Box<dyn Answer>, out: &mut Vec<u8>) -> serde_json::Result<()> {
        out.extend_from_slice(br#"{"jsonrpc":"2.0","id":"#);
        self.id.write_json(out)?;
        out.extend_from_slice(br#","result":"#);
        match self.legacy {
            Some(operation) => {
                let tree = result.to_tree()?;
                drop(result); // It may be large.
                compat::downgrade_response(operation, tree).write_json(out)?
            }
            None => result.move_json(out)?,
        }
        out.push(b'}');
        Ok(())
    }

    pub fn encode_error(&self, error: &Error) -> (u16, String) {
        let status = error.kind.is_transport().then(|| error.kind.http_status());
        let body = json!({ "jsonrpc": VERSION, "id": self.id, "error": error.to_jsonrpc() });
        (status.unwrap_or(200), body.to_string())
    }

    fn set_id(&mut self, id: Id) -> Result<(), Error> {
        let most = table::MAX_ID_CHARACTERS as usize;
        if matches!(&id, Id::String(text) if text.chars().nth(most).is_some()) {
            return Err(invalid_request(table::LONG_ID));
        }
        self.id = id;
        Ok(())
    }

    fn choose(&mut self, method: &str, version: Option<&str>) -> Result<&'static Operation, Error> {
        let not_found = |message| Error::new(ErrorKind::MethodNotFound, message);
        if let Some(operation) = Operation::named(method) {
            if version == Some(LEGACY_VERSION) {
                return Err(not_found(table::needs_version(method, PROTOCOL_VERSION)));
            }
            return Ok(operation);
        }
        let Some(operation) = compat::legacy_operation(method) else {
            let hint = compat::replacement_for(method);
            return Err(hint.map_or(ErrorKind::MethodNotFound.into(), not_found));
        };
        let replaced = || table::renamed_method(PROTOCOL_VERSION, method, operation.name);
        if version == Some(PROTOCOL_VERSION) {
            return Err(not_found(replaced()));
        }
        if !self.serves_legacy {
            return Err(Error::new(ErrorKind::VersionNotSupported, replaced()));
        }
        self.legacy = Some(operation);
        Ok(operation)
    }

    /// Reads an envelope that repeats a key, or says what is wrong with one.
    fn read_odd_envelope(&mut self, body: &[u8]) -> Result<(String, Params), Error> {
        let mut call = parse_json(body).map_err(not_json)?;
        if !call.is_object() {
            return Err(invalid_request(table::NOT_ONE_REQUEST));
        }
        self.set_id(Id::deserialize(&call["id"]).map_err(|_| invalid_request(table::WRONG_ID))?)?;
        if call["jsonrpc"] != VERSION {
            return Err(invalid_request(table::WRONG_JSONRPC));
        }
        let params = Some(call["params"].take()).filter(|params| !params.is_null());
        match call["method"].take() {
            Value::String(method) => Ok((method, Params::Value(params.unwrap_or(json!({}))))),
            _ => Err(invalid_request(table::WRONG_METHOD)),
        }
    }
}
