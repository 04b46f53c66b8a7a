//! The card, the health route and both bindings under one base URL.

use std::collections::BTreeSet;
use std::sync::Arc;

use a2a_types::compat::LEGACY_CARD_PATH;
use a2a_types::tables::server as table;
use a2a_types::{A2A_MEDIA_TYPE, AGENT_CARD_PATH, Error, ErrorKind};
use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use http::Method;

use super::binding::Binding;
use super::body::discard;
use super::calls::answer;
use super::cors::Origins;
use super::exchange::{Head, JSON_MEDIA_TYPE, respond, set_header};
use super::jsonrpc::JsonRpc;
use super::rest::{allowed_methods, find_route};
use crate::server::hosts;
use crate::server::pipeline::Pipeline;

const HEALTH_PATHS: &[&str] = &[table::HEALTH_PATH, table::PING_PATH];
const CARD_PATHS: &[&str] = &[AGENT_CARD_PATH, LEGACY_CARD_PATH];

/// Finds what answers a request.
pub struct Router {
    pub pipeline: Pipeline,
    /// The path of the public URL.
    pub prefix: String,
    pub legacy: bool,
    pub origins: Option<Origins>,
}

impl Router {
    /// Answers a request. `is_guarded` says that it answers only to allowed host names.
    pub async fn handle(self: Arc<Self>, request: Request, is_guarded: bool) -> Response {
        let (parts, mut body) = request.into_parts();
        let head = Head::new(parts, self.pipeline.0.publisher.public_url.as_deref());
        let routed = self.route(&head, &mut body, is_guarded).await;
        // A caller that waits for `100 Continue` has sent nothing, and reading would invite it.
        if head.metadata.header("expect").is_none() {
            discard(body);
        }
        let mut response = routed.unwrap_or_else(|error| {
            let status = error.kind.http_status();
            respond(status, A2A_MEDIA_TYPE, error.to_status().to_string())
        });
        if let Some(origins) = &self.origins {
            origins.add_headers(&head.metadata, &mut response);
        }
        if self.pipeline.0.supervisor.is_draining() {
            // The caller's next try then goes through the load balancer, to another replica.
            set_header(&mut response, "connection", "close");
        }
        response
    }

    async fn route(
        &self,
        head: &Head,
        body: &mut Body,
        is_guarded: bool,
    ) -> Result<Response, Error> {
        // A router or a proxy may or may not have removed the public URL's path.
        let rest = head.uri.path().strip_prefix(&self.prefix);
        let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let path = rest.unwrap_or(head.uri.path()).trim_matches('/');
        let reads = matches!(head.method, Method::GET | Method::HEAD);
        if reads && is_one_of(path, HEALTH_PATHS) {
            return Ok(self.report_health(path).await);
        }
        if self.pipeline.0.publisher.public_url.is_none() {
            check_host(&head.host, is_guarded)?;
        }
        let binding = if path.is_empty() && head.method == Method::POST {
            Binding::JsonRpc(JsonRpc::new(self.legacy))
        } else if reads && is_one_of(path, CARD_PATHS) {
            return Ok(self.serve_card(head));
        } else if let Some(rest) = find_route(head.method.as_str(), path) {
            Binding::Rest(rest?)
        } else if head.method == Method::OPTIONS
            && let Some(origins) = &self.origins
            && let Some(allowed) = origins.preflight(&head.metadata)
        {
            return Ok(allowed);
        } else {
            return refuse_route(path);
        };
        Ok(answer(&self.pipeline, head, body, binding).await)
    }

    async fn report_health(&self, path: &str) -> Response {
        let supervisor = &self.pipeline.0.supervisor;
        let (code, status) = match supervisor.healthy().await {
            false => (503, "unavailable"),
            true if !is_one_of(path, &[table::PING_PATH]) => (200, "ok"),
            true if supervisor.is_busy() => (200, "HealthyBusy"),
            true => (200, "Healthy"),
        };
        respond(code, JSON_MEDIA_TYPE, format!(r#"{{"status":"{status}"}}"#))
    }

    fn serve_card(&self, Head { metadata, .. }: &Head) -> Response {
        let publisher = &self.pipeline.0.publisher;
        let card = publisher.document(&metadata.base_url);
        let held = metadata.header("if-none-match").unwrap_or_default();
        let mut response = match held == "*" || held.contains(&card.etag) {
            true => respond(304, JSON_MEDIA_TYPE, ()),
            false => respond(200, JSON_MEDIA_TYPE, card.body),
        };
        // A card made from one caller's Host header must never reach another through a cache.
        let audience = (publisher.public_url.as_ref()).map_or("private", |_| "public");
        let caching = format!("{audience}, max-age={}", table::CARD_MAX_AGE_SECONDS);
        set_header(&mut response, "cache-control", &caching);
        set_header(&mut response, "etag", &card.etag);
        response
    }
}

fn check_host(host: &str, is_guarded: bool) -> Result<(), Error> {
    // A web page can point its own name at 127.0.0.1, and then counts as the same origin.
    if is_guarded && !hosts::is_allowed(host) {
        return Err(Error::new(ErrorKind::PermissionDenied, table::FOREIGN_HOST));
    }
    if !hosts::is_well_formed(host) {
        return Err(Error::new(ErrorKind::InvalidRequest, table::MALFORMED_HOST));
    }
    Ok(())
}

fn is_one_of(path: &str, known: &[&str]) -> bool {
    known.iter().any(|each| each.trim_matches('/') == path)
}

fn refuse_route(path: &str) -> Result<Response, Error> {
    let mut allowed: BTreeSet<_> = allowed_methods(path).collect();
    if path.is_empty() {
        allowed.insert("POST");
    } else if is_one_of(path, HEALTH_PATHS) || is_one_of(path, CARD_PATHS) {
        allowed.insert("GET");
    }
    let error = Error::new(ErrorKind::MethodNotFound, table::no_route(AGENT_CARD_PATH));
    if allowed.is_empty() {
        return Err(error);
    }
    let mut body = error.to_status();
    body["error"]["code"] = 405.into();
    let mut response = respond(405, A2A_MEDIA_TYPE, body.to_string());
    set_header(&mut response, "allow", &Vec::from_iter(allowed).join(", "));
    Ok(response)
}
