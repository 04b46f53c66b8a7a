//! The HTTP+JSON binding.

use std::sync::LazyLock;

use a2a_types::tables::server as table;
use a2a_types::{Error, ModelType, OPERATIONS, Operation, parse_json};
use bytes::Bytes;
use percent_encoding::percent_decode_str;
use serde::de::IgnoredAny;
use serde_json::{Map, Value};

use super::body::{not_json, text_of};
use crate::core::errors::invalid_request;
use crate::server::CallMetadata;
use crate::server::pipeline::Params;
use crate::server::version::requested_version;

struct Route {
    method: &'static str,
    /// The path without its leading slash, such as `{tenant}/tasks/{id}:cancel`.
    template: String,
    operation: &'static Operation,
}

// The first match wins: routes without a tenant come first, and among those the ones with a verb,
// as in `/tasks/{id}:cancel`, since an id may hold a colon too.
static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let mut routes = Vec::new();
    for prefix in ["", "{tenant}/"] {
        for operation in OPERATIONS {
            routes.extend(operation.routes.iter().map(|route| Route {
                method: route.method,
                template: format!("{prefix}{}", route.path.trim_start_matches('/')),
                operation,
            }));
        }
    }
    let has_verb = |route: &Route| route.template.contains(':');
    routes.sort_by_key(|route| (route.template.starts_with('{'), !has_verb(route)));
    routes
});

impl Route {
    /// The fields in `path`, still percent-encoded, if it is this route's.
    fn captures<'a>(&'static self, path: &'a str) -> Option<Vec<(&'static str, &'a str)>> {
        let mut fields = Vec::new();
        let mut segments = path.split('/');
        for expected in self.template.split('/') {
            let segment = segments.next()?;
            if let Some(placeholder) = expected.strip_prefix('{') {
                let (name, verb) = placeholder.split_once('}')?;
                let value = segment.strip_suffix(verb).filter(|id| !id.is_empty())?;
                fields.push((name, value));
            } else if segment != expected {
                return None;
            }
        }
        segments.next().is_none().then_some(fields)
    }
}

/// The call that a method and a path, without its leading slash, stand for.
pub(super) fn find_route(method: &str, path: &str) -> Option<Result<Rest, Error>> {
    let mut routes = ROUTES.iter().filter(|route| route.method == method);
    let (operation, fields) = routes.find_map(|it| Some((it.operation, it.captures(path)?)))?;
    let mut path_fields = Map::new();
    for (name, encoded) in fields {
        let Ok(value) = percent_decode_str(encoded).decode_utf8() else {
            return Some(Err(invalid_request(table::MALFORMED_PATH)));
        };
        path_fields.insert(name.to_owned(), value.into());
    }
    Some(Ok(Rest {
        operation,
        path_fields,
    }))
}

/// The methods that have a route at `path`.
pub(super) fn allowed_methods(path: &str) -> impl Iterator<Item = &'static str> {
    let routes = ROUTES.iter().filter(|route| route.captures(path).is_some());
    routes.map(|route| route.method)
}

/// One HTTP+JSON call.
#[derive(Clone)]
pub(super) struct Rest {
    operation: &'static Operation,
    path_fields: Map<String, Value>,
}

impl Rest {
    /// The operation that is asked for, and its parameters.
    pub fn decode(
        &self,
        call: &CallMetadata,
        body: Bytes,
    ) -> Result<(&'static Operation, Params), Error> {
        if body.starts_with(b"{") && self.path_fields.is_empty() {
            serde_json::from_str::<IgnoredAny>(text_of(&body)?).map_err(not_json)?;
            requested_version(call, false)?;
            return Ok((self.operation, Params::Json(body)));
        }
        let json = (!body.is_empty()).then(|| parse_json(body).map_err(not_json));
        let json = json.transpose()?;
        requested_version(call, false)?;
        let mut fields = match json {
            None | Some(Value::Null) => self.query_fields(call),
            Some(Value::Object(fields)) => fields,
            _ => return Err(invalid_request(table::BODY_NOT_OBJECT)),
        };
        fields.extend(self.path_fields.clone());
        Ok((self.operation, Params::Value(fields.into())))
    }

    fn query_fields(&self, call: &CallMetadata) -> Map<String, Value> {
        // Of a repeated name, the first counts.
        let pairs = call.query.iter().rev().cloned();
        let mut fields = Map::from_iter(pairs.map(|(name, text)| (name, text.into())));
        let request = ModelType::named(self.operation.request);
        // A query has only text, so `true` is a boolean just where text is refused.
        let is_text_refused = |name: &str, text: &Value| {
            let faults = request.map(|it| it.validate(&serde_json::json!({ name: text })));
            (faults.iter().flatten()).any(|it| it.pointer.get(1..) == Some(name))
        };
        for (name, field) in &mut fields {
            if (*field == "true" || *field == "false") && is_text_refused(name, field) {
                *field = Value::Bool(field == "true");
            }
        }
        fields
    }
}
