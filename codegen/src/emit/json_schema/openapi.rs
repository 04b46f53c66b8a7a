//! Writes the HTTP+JSON binding as an OpenAPI 3.1 document.

use std::collections::BTreeMap;

use a2a_types::{
    A2A_MEDIA_TYPE, AGENT_CARD_PATH, EXTENSIONS_HEADER, ErrorKind, OPERATIONS, Operation,
    PROTOCOL_VERSION, Route, SPEC_VERSION, VERSION_HEADER,
};
use serde_json::{Value, json};

use super::Schemas;
use crate::ir::names::Case;
use crate::ir::{Object, Presence, Protocol};

const SCHEMAS: &str = "#/components/schemas/";

pub(super) fn document(protocol: &Protocol) -> Value {
    let mut schemas = Schemas::new(&protocol.types);
    schemas.prefix = SCHEMAS;
    let mut paths = json!({ AGENT_CARD_PATH: { "get": {
        "operationId": "GetAgentCard",
        "description": "Gets the agent's public card.",
        "responses": { "200": response("The card.", "application/json", "AgentCard") },
    }}});
    for prefix in ["", "/{tenant}"] {
        for operation in OPERATIONS {
            let request = protocol
                .message(operation.request)
                .cloned()
                .unwrap_or_default();
            for (index, route) in operation.routes.iter().enumerate() {
                let path = format!("{prefix}{}", route.path);
                let mut item = endpoint(&schemas, operation, route, &path, request.clone());
                let by = if index > 0 {
                    format!("By{}", Case::Pascal.apply(route.method))
                } else {
                    String::new()
                };
                let scope = if prefix.is_empty() { "" } else { "ForTenant" };
                item["operationId"] = format!("{}{by}{scope}", operation.name).into();
                paths[path][route.method.to_lowercase()] = item;
            }
        }
    }
    let mut definitions = schemas.definitions();
    definitions.insert("ErrorResponse".to_owned(), error_body());
    json!({
        "openapi": "3.1.0",
        "info": { "title": "A2A over HTTP+JSON", "version": SPEC_VERSION },
        "paths": paths,
        "components": {
            "parameters": {
                "Version": {
                    "name": VERSION_HEADER,
                    "in": "header",
                    "required": true,
                    "description": "The protocol version that the client speaks.",
                    "schema": { "type": "string", "default": PROTOCOL_VERSION },
                },
                "Extensions": {
                    "name": EXTENSIONS_HEADER,
                    "in": "header",
                    "description": "The URIs of the extensions to use, separated by commas.",
                    "schema": { "type": "string" },
                },
            },
            "responses": { "Error": response(&error_list(), A2A_MEDIA_TYPE, "ErrorResponse") },
            "schemas": definitions,
        },
    })
}

/// The request's fields travel in the path if it names them, and else in the body or the query.
fn endpoint(
    schemas: &Schemas,
    operation: &Operation,
    route: &Route,
    path: &str,
    mut request: Object,
) -> Value {
    let has_body = route.method == "POST";
    let mut parameters = Vec::from(
        ["Version", "Extensions"]
            .map(|name| json!({ "$ref": format!("#/components/parameters/{name}") })),
    );
    let mut is_whole = true;
    request.fields.retain(|field| {
        let in_path = path.contains(&format!("{{{}}}", field.name));
        let is_required = field.presence == Presence::Required;
        if in_path || !has_body {
            parameters.push(json!({
                "name": field.name,
                "in": if in_path { "path" } else { "query" },
                "required": in_path || is_required,
                "description": field.docs,
                "schema": schemas.shape(&field.shape),
            }));
        }
        is_whole &= !(in_path && is_required);
        !in_path
    });
    let success = match operation.streaming {
        true => response(
            "Server-sent events, each with this as its data.",
            "text/event-stream",
            operation.response,
        ),
        false => response("The result.", A2A_MEDIA_TYPE, operation.response),
    };
    let mut item = json!({ "operationId": null, "description": operation.description, "parameters": parameters });
    if has_body {
        let schema = if is_whole {
            reference(operation.request)
        } else {
            schemas.object(&request)
        };
        item["requestBody"] = json!({
            "required": request.fields.iter().any(|field| field.presence == Presence::Required),
            "content": { A2A_MEDIA_TYPE: { "schema": schema }, "application/json": { "schema": schema } },
        });
    }
    item["responses"] =
        json!({ "200": success, "default": { "$ref": "#/components/responses/Error" } });
    item
}

fn reference(name: &str) -> Value {
    json!({ "$ref": format!("{SCHEMAS}{name}") })
}

fn response(description: &str, media_type: &str, schema: &str) -> Value {
    json!({ "description": description, "content": { media_type: { "schema": reference(schema) } } })
}

fn error_list() -> String {
    let mut reasons: BTreeMap<u16, Vec<&str>> = BTreeMap::new();
    for kind in ErrorKind::ALL {
        reasons
            .entry(kind.http_status())
            .or_default()
            .push(kind.reason());
    }
    let lines = reasons
        .iter()
        .map(|(status, reasons)| format!("\n- {status}: {}", reasons.join(", ")));
    format!(
        "An error. The `reason` of its `ErrorInfo` detail says which:\n{}",
        lines.collect::<String>()
    )
}

fn error_body() -> Value {
    json!({
        "description": "A `google.rpc.Status`, under `error`.",
        "type": "object",
        "required": ["error"],
        "properties": { "error": {
            "type": "object",
            "required": ["code", "message"],
            "properties": {
                "code": { "description": "The HTTP status.", "type": "integer" },
                "status": { "description": "The name of the gRPC status.", "type": "string" },
                "message": { "type": "string" },
                "details": { "type": "array", "items": {
                    "type": "object",
                    "required": ["@type"],
                    "properties": { "@type": { "type": "string" } },
                }},
            },
        }},
    })
}
