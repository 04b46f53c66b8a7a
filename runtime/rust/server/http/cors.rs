//! Lets the web pages of listed origins call the server.

use a2a_types::tables::server::{EXPOSED_HEADERS, PREFLIGHT_MAX_AGE_SECONDS};
use axum::response::Response;

use super::exchange::set_header;
use crate::server::{CallMetadata, SetupError};

/// The origins that may call.
pub struct Origins(Vec<String>);

impl Origins {
    pub fn new(listed: Vec<String>) -> Result<Self, SetupError> {
        let normalized = |entry: &String| entry.trim().trim_end_matches('/').to_lowercase();
        let allowed = Vec::from_iter(listed.iter().map(normalized));
        let is_host =
            |host: &str| !host.is_empty() && !host.contains(['/', '?', '#', '@', '*', ' ']);
        let is_origin = |text: &str| {
            text.split_once("://")
                .is_some_and(|(scheme, host)| is_host(scheme) && is_host(host))
        };
        match allowed.iter().find(|it| *it != "*" && !is_origin(it)) {
            Some(wrong) => Err(SetupError::new(format!(
                "an origin must look like https://app.example, not {wrong:?}"
            ))),
            None => Ok(Self(allowed)),
        }
    }

    /// Adds what every response has. Only an origin that is listed by name may send cookies.
    pub fn add_headers(&self, request: &CallMetadata, response: &mut Response) {
        set_header(response, "vary", "Origin");
        if let Some(origin) = self.allowed(request) {
            set_header(response, "access-control-allow-origin", origin);
            set_header(response, "access-control-expose-headers", EXPOSED_HEADERS);
            if origin != "*" {
                set_header(response, "access-control-allow-credentials", "true");
            }
        }
    }

    /// The answer to an `OPTIONS` request, if an allowed page is asking.
    pub fn preflight(&self, request: &CallMetadata) -> Option<Response> {
        self.allowed(request)?;
        let asked = request.header("access-control-request-headers");
        let response = Response::builder()
            .status(204)
            .header("access-control-allow-methods", "GET, POST, DELETE")
            .header("access-control-allow-headers", &*asked.unwrap_or_default())
            .header("access-control-max-age", PREFLIGHT_MAX_AGE_SECONDS);
        response.body(().into()).ok()
    }

    fn allowed(&self, request: &CallMetadata) -> Option<&String> {
        let listed = |origin: &str| self.0.iter().find(|each| *each == origin);
        listed(&request.header("origin")?).or_else(|| listed("*"))
    }
}
