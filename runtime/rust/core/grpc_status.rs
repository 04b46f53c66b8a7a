//! The protocol's errors as gRPC carries them.

use a2a_types::tables::grpc as table;
use a2a_types::{ERROR_DOMAIN, Error};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use tonic::{Code, Status};

use super::protobuf::{STRUCT, decode_value, encode};

const STATUS: &str = "google.rpc.Status";

/// The error as a status whose details fit in a trailer.
pub fn encode_status(error: &Error) -> Status {
    let name = error.kind.grpc_status();
    let code = table::STATUSES.iter().position(|it| *it == name);
    let code = code.map_or(Code::Unknown, |code| Code::from(code as i32));
    let write = |message: &str, details: Vec<Value>| {
        let details = details.into_iter().map(pack).collect::<Option<Vec<_>>>()?;
        let status = json!({ "code": code as i32, "message": message, "details": details });
        encode(STATUS, &status).ok()
    };
    let most = table::MAX_MESSAGE_CHARACTERS as usize;
    let text = String::from_iter(error.message.chars().take(most));
    let details = serde_json::from_value(error.to_status()["error"]["details"].take());
    let data = write(&error.message, details.unwrap_or_default())
        .filter(|data| data.len() as u64 <= table::MAX_STATUS_BYTES)
        .or_else(|| write(&text, vec![info(error.kind.reason())]));
    Status::with_details(code, text, data.unwrap_or_default())
}

/// The agent's error, or `None` if the status may as well be that of the connection.
pub fn decode_status(status: &Status) -> Option<Error> {
    let json = decode_value(STATUS, status.details()).unwrap_or_default();
    let message = json["message"].as_str().unwrap_or(status.message());
    let packed = json["details"].as_array().into_iter().flatten();
    let mut details = Vec::from_iter(packed.filter_map(unpack));
    if !details.iter().any(|detail| detail["reason"].is_string()) {
        let reason = table::BARE_REASONS.get(status.code() as usize);
        details.push(info(reason.filter(|it| !it.is_empty())?));
    }
    let status = json!({ "message": message, "details": details });
    Some(Error::from_status(500, &status))
}

fn info(reason: &str) -> Value {
    let name = [table::TYPE_PREFIX, "google.rpc.ErrorInfo"].concat();
    json!({ "@type": name, "reason": reason, "domain": ERROR_DOMAIN })
}

fn pack(detail: Value) -> Option<Value> {
    let given = detail["@type"].as_str()?.strip_prefix(table::TYPE_PREFIX);
    let name = (table::KNOWN_DETAILS.iter().find(|it| given == Some(it))).unwrap_or(&STRUCT);
    let value = BASE64_STANDARD.encode(encode(name, &detail).ok()?);
    Some(json!({ "typeUrl": format!("{}{name}", table::TYPE_PREFIX), "value": value }))
}

fn unpack(detail: &Value) -> Option<Value> {
    let name = detail["typeUrl"].as_str()?.strip_prefix(table::TYPE_PREFIX);
    let name = name.filter(|name| *name == STRUCT || table::KNOWN_DETAILS.contains(name))?;
    let value = BASE64_STANDARD.decode(detail["value"].as_str().unwrap_or_default());
    let mut json = decode_value(name, &value.ok()?).ok()?;
    (json.as_object_mut()?.entry("@type")).or_insert(detail["typeUrl"].clone());
    Some(json)
}
