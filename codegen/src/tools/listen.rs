//! What the commands' servers share: a port, a way to stop, and a guard against other web pages.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::{env, io};

use a2a_codegen::{Error, Result};
use axum::Router;
use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, Method, StatusCode};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use url::{Host, Url};

const AGENT_PORT: u16 = 8000;

/// The address that `HOST` and `PORT` give an agent.
pub fn host_and_port() -> Result<(String, u16)> {
    let setting = |name| env::var(name).ok().filter(|it| !it.is_empty());
    let port = setting("PORT").map_or(Ok(AGENT_PORT), |text| {
        let invalid = |_| {
            Error::new(format!(
                "PORT must be a number from 0 to 65535, not {text:?}"
            ))
        };
        text.parse().map_err(invalid)
    })?;
    Ok((
        setting("HOST").unwrap_or(Ipv4Addr::LOCALHOST.to_string()),
        port,
    ))
}

/// Listens on loopback: on the given port, or else on the usual one or any that is free.
pub async fn loopback(port: Option<u16>, usual: u16) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let listener = match (bind(port.unwrap_or(usual)).await, port) {
        (Err(_), None) => bind(0).await,
        (listener, _) => listener,
    };
    listener.map_err(|it| Error::at(format_args!("port {}", port.unwrap_or(usual)), it))
}

/// The URL by which this machine reaches a listener.
pub fn url(listener: &TcpListener) -> Result<String> {
    let mut address = listener.local_addr().map_err(Error::new)?;
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    Ok(format!("http://{address}"))
}

/// Serves until `stop`. Requests that a page of another origin makes are refused, unless its origin
/// is among `allowed`.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    allowed: Vec<String>,
    stop: impl Future<Output = ()>,
) -> Result<()> {
    let address = listener.local_addr().map_err(Error::new)?;
    let is_local = address.ip().is_loopback();
    let policy = Arc::new(Policy { is_local, allowed });
    let router = router.layer(middleware::from_fn_with_state(policy, guard));
    // Nagle's algorithm would hold each small event of a stream back for 40 ms.
    let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
    let service = router.into_make_service_with_connect_info::<SocketAddr>();
    tokio::select! {
        served = axum::serve(listener, service).into_future() => served.map_err(Error::new),
        () = stop => Ok(()),
    }
}

/// Completes on Ctrl-C, or when the process is told to end. It listens from when it is made.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    signals().map_err(Error::new)
}

#[cfg(unix)]
fn signals() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signals() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { drop(interrupt.recv().await) })
}

struct Policy {
    /// Whether only this machine can connect.
    is_local: bool,
    allowed: Vec<String>,
}

async fn guard(State(policy): State<Arc<Policy>>, request: Request, next: Next) -> Response {
    let headers = request.headers();
    let (host, origin) = (text(headers, header::HOST), text(headers, header::ORIGIN));
    // A page can point its own name at 127.0.0.1, and then counts as the same origin.
    if policy.is_local && !is_loopback(host) {
        return (
            StatusCode::FORBIDDEN,
            "This server answers only as localhost.",
        )
            .into_response();
    }
    if policy.allowed.iter().any(|allowed| allowed == origin) {
        return next.run(request).await;
    }
    let is_own = |(_, authority): (_, &str)| authority.eq_ignore_ascii_case(host);
    let site = text(headers, HeaderName::from_static("sec-fetch-site"));
    let is_link = request.method() == Method::GET
        && request.uri().path() == "/"
        && text(headers, HeaderName::from_static("sec-fetch-dest")) == "document";
    let is_foreign = match headers.contains_key(header::ORIGIN) {
        true => !origin.split_once("://").is_some_and(is_own),
        false => matches!(site, "cross-site" | "same-site") && !is_link,
    };
    match is_foreign {
        true => (
            StatusCode::FORBIDDEN,
            "Other web pages may not use this server.",
        )
            .into_response(),
        false => next.run(request).await,
    }
}

fn text(headers: &HeaderMap, name: HeaderName) -> &str {
    let value = headers.get(name).and_then(|it| it.to_str().ok());
    value.unwrap_or_default()
}

fn is_loopback(authority: &str) -> bool {
    let url = Url::parse(&format!("http://{authority}"));
    url.is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}
