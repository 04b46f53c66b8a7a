//! Runs a server on a port of its own.

use std::net::SocketAddr;
use std::{io, process};

use a2a_types::tables::server as table;
use futures_util::future::OptionFuture;
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::net::{TcpListener, TcpSocket, lookup_host};
use tokio_util::sync::CancellationToken;

#[cfg(feature = "grpc")]
use super::grpc::listener::bind as bind_grpc;
use super::http::listener;
use super::{Server, SetupError};
use crate::core::settings::setting;

const BACKLOG: u32 = 1024;

/// Makes a server known for as long as it listens. A `Registration` is one, and so is an `Option`.
pub trait Presence: Send {
    /// Is given the base URL and the card as served, and returns soon after `stop` does.
    fn keep(
        self,
        url: String,
        card: Value,
        stop: impl Future<Output = ()> + Send,
    ) -> impl Future<Output = ()> + Send;
}

impl Presence for () {
    async fn keep(self, _: String, _: Value, _: impl Future<Output = ()> + Send) {}
}

impl<P: Presence> Presence for Option<P> {
    async fn keep(self, url: String, card: Value, stop: impl Future<Output = ()> + Send) {
        if let Some(presence) = self {
            presence.keep(url, card, stop).await;
        }
    }
}

impl Server {
    /// Serves until SIGTERM or Ctrl-C, then drains. A second signal ends the process at once.
    ///
    /// It listens on `HOST` and `PORT`, which default to 127.0.0.1 and 8000.
    pub async fn serve(&self) -> Result<(), SetupError> {
        self.serve_with(()).await
    }

    /// Like [`serve`](Self::serve), with `presence` running from when the port is open.
    pub async fn serve_with(&self, presence: impl Presence) -> Result<(), SetupError> {
        let host = setting("HOST").unwrap_or_else(|| table::DEFAULT_HOST.to_owned());
        let port = port_from("PORT")?.unwrap_or(table::DEFAULT_PORT as u16);
        let mut signals = Box::pin(stop_signals()?);
        let cannot_listen = |error| {
            let message =
                format!("cannot listen on {host}:{port}, which HOST and PORT set: {error}");
            SetupError::new(message)
        };
        // A second copy fails before it touches the store, and the port opens only once calls can run.
        let socket = bind(&host, port).await.map_err(cannot_listen)?;
        let stop_grpc = CancellationToken::new();
        let grpc = bind_grpc(self, socket.local_addr()?, stop_grpc.clone()).await?;
        self.start().await?;
        let listener = socket.listen(BACKLOG).map_err(cannot_listen)?;
        let shutdown = async move {
            signals.next().await;
            tokio::spawn(async move {
                signals.next().await;
                process::exit(1);
            });
        };
        let http = async {
            let _stops_grpc = stop_grpc.drop_guard();
            self.run(listener, shutdown, presence).await
        };
        tokio::join!(http, OptionFuture::from(grpc)).0
    }

    /// Serves until `shutdown` completes, then drains. Signals are left to the application.
    pub async fn serve_on(
        &self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
    ) -> Result<(), SetupError> {
        self.run(listener, shutdown, ()).await
    }

    async fn run(
        &self,
        listener: TcpListener,
        shutdown: impl Future<Output = ()>,
        presence: impl Presence,
    ) -> Result<(), SetupError> {
        self.start().await?;
        let address = listener.local_addr()?;
        tracing::info!("listening on http://{address}");
        let publisher = &self.pipeline().0.publisher;
        let (url, card) = publisher.published(&format!("http://{address}"))?;
        let stop = CancellationToken::new();
        let draining = async {
            shutdown.await;
            tracing::info!("draining");
            stop.cancel();
            self.drain().await;
        };
        let keeping = presence.keep(url, card, stop.cancelled());
        let stopping = async { _ = tokio::join!(keeping, draining) };
        let is_guarded = super::hosts::guards_hosts(address.ip());
        listener::serve(&self.0, listener, is_guarded, stopping).await;
        Ok(())
    }
}

#[cfg(not(feature = "grpc"))]
async fn bind_grpc(
    _: &Server,
    _: SocketAddr,
    _: CancellationToken,
) -> Result<Option<std::future::Ready<()>>, SetupError> {
    let missing = SetupError::new("GRPC_PORT needs the crate's feature `grpc`");
    setting("GRPC_PORT").map_or(Ok(None), |_| Err(missing))
}

pub(super) fn port_from(variable: &str) -> Result<Option<u16>, SetupError> {
    let parse = |text: String| {
        let message = format!("{variable} must be a number from 0 to 65535, not {text:?}");
        text.parse().map_err(|_| SetupError::new(message))
    };
    setting(variable).map(parse).transpose()
}

/// Takes a port, which refuses connections until it is listened on.
async fn bind(host: &str, port: u16) -> io::Result<TcpSocket> {
    let mut outcome = Err(io::ErrorKind::AddrNotAvailable.into());
    for address in lookup_host((host.trim_matches(['[', ']']), port)).await? {
        outcome = outcome.or_else(|_| {
            let socket = match address {
                SocketAddr::V4(_) => TcpSocket::new_v4()?,
                SocketAddr::V6(_) => TcpSocket::new_v6()?,
            };
            // On Windows this option would let two servers share the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address).map(|()| socket)
        });
    }
    outcome
}

#[cfg(unix)]
fn stop_signals() -> io::Result<impl Stream<Item = ()> + Send> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    Ok(stream::select(
        stream::poll_fn(move |context| interrupts.poll_recv(context)),
        stream::poll_fn(move |context| terminations.poll_recv(context)),
    ))
}

#[cfg(windows)]
fn stop_signals() -> io::Result<impl Stream<Item = ()> + Send> {
    let mut interrupts = tokio::signal::windows::ctrl_c()?;
    Ok(stream::poll_fn(move |context| {
        interrupts.poll_recv(context)
    }))
}
