//! Reading a request's head, and building responses.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::{ConnectInfo, OriginalUri};
use axum::response::Response;
use http::header::{CACHE_CONTROL, CONTENT_TYPE};
use http::request::Parts;
use http::{HeaderName, HeaderValue, Method, StatusCode, Uri};

use crate::server::CallMetadata;

pub(super) const JSON_MEDIA_TYPE: &str = "application/json";

/// A request but for its body.
pub(super) struct Head {
    pub method: Method,
    pub uri: Uri,
    pub host: String,
    pub metadata: Arc<CallMetadata>,
}

impl Head {
    pub fn new(parts: Parts, public_url: Option<&str>) -> Self {
        let Parts { method, uri, .. } = parts;
        let query = form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
        let peer = parts.extensions.get::<ConnectInfo<SocketAddr>>();
        let mut metadata = CallMetadata {
            headers: parts.headers,
            query: Vec::from_iter(query.into_owned().filter(|(_, value)| !value.is_empty())),
            peer: peer.map(|ConnectInfo(address)| address.ip()),
            base_url: String::new(),
            extensions: parts.extensions,
        };
        let from_uri = || Some(uri.authority()?.as_str().into());
        let host = metadata.header("host").or_else(from_uri);
        let host = String::from(host.unwrap_or_default());
        metadata.base_url = public_url.map_or_else(|| base_url(&metadata, &uri, &host), Into::into);
        let metadata = Arc::new(metadata);
        Self {
            method,
            uri,
            host,
            metadata,
        }
    }
}

/// The URL by which the caller reached the server.
fn base_url(metadata: &CallMetadata, uri: &Uri, host: &str) -> String {
    let forwarded = metadata.header("x-forwarded-proto").unwrap_or_default();
    // Each proxy appends to the list, so the caller's own scheme is the first.
    let forwarded = forwarded.split(',').next().unwrap_or_default().trim();
    let is_secure = uri.scheme_str() == Some("https") || forwarded.eq_ignore_ascii_case("https");
    // An outer router removes its prefix from the path.
    let mount = metadata.extensions.get().and_then(|OriginalUri(original)| {
        let rest = uri.path().trim_end_matches('/');
        original.path().trim_end_matches('/').strip_suffix(rest)
    });
    let scheme = if is_secure { "https://" } else { "http://" };
    [scheme, host, mount.unwrap_or_default()].concat()
}

/// A response that no cache may keep.
pub(super) fn respond(status: u16, media_type: &'static str, body: impl Into<Body>) -> Response {
    let mut response = Response::new(body.into());
    *response.status_mut() =
        StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = response.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    headers.insert(CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

/// Sets a header, unless the text cannot be one.
pub(super) fn set_header(response: &mut Response, name: &str, text: &str) {
    if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::from_str(text)) {
        response.headers_mut().insert(name, value);
    }
}
