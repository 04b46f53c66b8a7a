//! One HTTP exchange: redirects, size limits, and network faults as our own errors.

use std::error::Error as _;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use a2a_types::tables::client as table;
use a2a_types::{Error, ErrorKind};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use http::header::{AsHeaderName, LOCATION, RETRY_AFTER};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use parking_lot::Mutex;
use reqwest::Response;
use tokio::task::yield_now;
use url::Url;

use crate::client::urls::{self, origin, without_query};
use crate::client::{ClientError, Fault};

pub type Signer =
    Arc<dyn Fn(HttpRequest) -> BoxFuture<'static, Result<HttpRequest, ClientError>> + Send + Sync>;

/// A request as HTTP carries it.
#[derive(Clone)]
#[non_exhaustive]
pub struct HttpRequest {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Option<Bytes>,
}

impl HttpRequest {
    pub(super) fn new(method: Method, url: Url, body: Option<Bytes>) -> Self {
        Self {
            method,
            url,
            headers: HeaderMap::new(),
            body,
        }
    }

    /// Sets a header, and refuses what HTTP cannot carry without showing the value.
    pub fn set_header(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let is_plain = value.is_ascii() && value.trim() == value;
        let field = (HeaderName::try_from(name), HeaderValue::try_from(value));
        let ((Ok(key), Ok(mut value)), true) = (field, is_plain) else {
            let message = table::bad_header(format_args!("{name:?}"));
            return Err(Error::new(ErrorKind::InvalidParams, message));
        };
        value.set_sensitive(true);
        self.headers.insert(key, value);
        Ok(())
    }

    pub(super) fn extend<'a>(
        &mut self,
        headers: impl IntoIterator<Item = (&'a String, &'a String)>,
        query: impl IntoIterator<Item = (&'a String, &'a String)>,
    ) -> Result<(), Error> {
        for (name, value) in query {
            self.url.query_pairs_mut().append_pair(name, value);
        }
        (headers.into_iter()).try_for_each(|(name, value)| self.set_header(name, value))
    }
}

/// What sends HTTP requests.
#[derive(Clone)]
pub enum Connections {
    Network(reqwest::Client),
    #[cfg(feature = "server")]
    InProcess(axum::Router),
}

impl Connections {
    /// Sends a request, and follows redirects. One that leaves the origin drops the headers.
    pub(super) async fn send(
        &self,
        mut request: HttpRequest,
        mut sign: Option<&Signer>,
        may_leave_origin: bool,
    ) -> Result<Response, ClientError> {
        let mut redirects = 0;
        loop {
            let sent = match sign {
                Some(sign) => sign(request.clone()).await?,
                None => request.clone(),
            };
            let response = self.send_once(sent).await?;
            let (status, location) = (response.status(), header(response.headers(), LOCATION));
            if !status.is_redirection() || location.is_empty() {
                return Ok(response);
            }
            let url = &request.url;
            let target = urls::parse(location, Some(url)).map_err(ClientError::malformed)?;
            let leaves = origin(&target) != origin(url);
            let downgrades = (url.scheme(), target.scheme()) == ("https", "http");
            if redirects == table::MAX_REDIRECTS
                || (leaves && (!may_leave_origin || downgrades))
                || (request.method != Method::GET && status.as_u16() < 307)
            {
                let message = table::bad_redirect(without_query(url), without_query(&target));
                return Err(ClientError::malformed(message));
            }
            (request.url, redirects) = (target, redirects + 1);
            if leaves {
                (request.headers, sign) = (HeaderMap::new(), None);
            }
        }
    }

    async fn send_once(&self, outgoing: HttpRequest) -> Result<Response, ClientError> {
        match self {
            Self::Network(client) => {
                let mut request = reqwest::Request::new(outgoing.method, outgoing.url);
                *request.headers_mut() = outgoing.headers;
                *request.body_mut() = outgoing.body.map(Into::into);
                // A send that is written to a connection which closed while the runtime was busy
                // fails, and cannot be repeated. It takes two turns to notice one.
                static ANSWERED: Mutex<Option<Instant>> = Mutex::new(None);
                let pause = Duration::from_millis(table::PAUSE_MS);
                if ANSWERED.lock().is_some_and(|at| at.elapsed() > pause) {
                    yield_now().await;
                    yield_now().await;
                }
                let response = client.execute(request).await.map_err(network_error);
                *ANSWERED.lock() = Some(Instant::now());
                response
            }
            #[cfg(feature = "server")]
            Self::InProcess(router) => call_router(router.clone(), outgoing).await,
        }
    }
}

#[cfg(feature = "server")]
async fn call_router(
    mut router: axum::Router,
    outgoing: HttpRequest,
) -> Result<Response, ClientError> {
    use tower_service::Service;
    use url::Position;

    let url = outgoing.url;
    let host = &url[Position::BeforeHost..Position::AfterPort];
    let mut request = http::Request::builder()
        .method(outgoing.method)
        .uri(&url[Position::BeforePath..Position::AfterQuery])
        .header(http::header::HOST, host)
        .body(axum::body::Body::from(outgoing.body.unwrap_or_default()))
        .map_err(|error| Fault::Transport(error.to_string()))?;
    request.headers_mut().extend(outgoing.headers);
    let Ok(response) = router.call(request).await;
    let response = response.map(|body| reqwest::Body::wrap_stream(body.into_data_stream()));
    Ok(response.into())
}

/// Reads a body of at most `limit` bytes.
pub(super) async fn read_body(response: &mut Response, limit: u64) -> Result<Vec<u8>, ClientError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(network_error)? {
        if (body.len() + chunk.len()) as u64 > limit {
            let message = table::response_too_large(without_query(response.url()), limit);
            return Err(Fault::TooLarge(message).into());
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// Names the origin and the root cause only: reqwest's own text holds the URL's query.
pub fn network_error(error: reqwest::Error) -> ClientError {
    let peer = error.url().map(|url| url.origin().ascii_serialization());
    let peer = peer.as_deref().unwrap_or("the agent");
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    let cause = causes.last().map(ToString::to_string).unwrap_or_default();
    let fault = Fault::Transport(table::connection_failed(peer, cause));
    ClientError::from(fault).not_run_if(error.is_connect())
}

/// A header's text, or nothing if it is absent or not text.
pub(super) fn header(headers: &HeaderMap, name: impl AsHeaderName) -> &str {
    let value = headers.get(name).and_then(|value| value.to_str().ok());
    value.unwrap_or_default()
}

/// The time left until an HTTP date.
pub(super) fn time_until(date: &str) -> Option<Duration> {
    let time = httpdate::parse_http_date(date).ok()?;
    Some(time.duration_since(SystemTime::now()).unwrap_or_default())
}

/// The wait that a response's `Retry-After` asks for.
pub(super) fn retry_after(response: &Response) -> Option<Duration> {
    let value = header(response.headers(), RETRY_AFTER);
    let seconds = value.parse().ok().map(Duration::from_secs);
    seconds.or_else(|| time_until(value))
}
