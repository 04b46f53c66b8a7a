//! Runs a server on a port of its own.

use std::net::SocketAddr;
use std::time::Duration;
use std::{io, process};

use axum::handler::HandlerWithoutStateExt;
use axum::serve::ListenerExt;
use futures_util::{Stream, StreamExt, stream};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::options::setting;
use super::{Server, SetupError};

const DEFAULT_HOST: &str = "127.0.0.1";
const DEFAULT_PORT: u16 = 8000;
const CLOSE_TIME: Duration = Duration::from_secs(2);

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
        let host = setting("HOST").unwrap_or_else(|| DEFAULT_HOST.to_owned());
        let port = setting("PORT").map_or(Ok(DEFAULT_PORT), |text| {
            let message = format!("PORT must be a number from 0 to 65535, not {text:?}");
            text.parse().map_err(|_| SetupError::new(message))
        })?;
        let mut signals = Box::pin(stop_signals()?);
        let listener = TcpListener::bind((host.trim_matches(['[', ']']), port))
            .await
            .map_err(|error| SetupError::new(format!("cannot listen on {host}:{port}: {error}")))?;
        let shutdown = async move {
            signals.next().await;
            tokio::spawn(async move {
                signals.next().await;
                process::exit(1);
            });
        };
        self.run(listener, shutdown, presence).await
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
        let (server, on_loopback) = (self.clone(), address.ip().is_loopback());
        let handler = move |request| server.handle(request, on_loopback);
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        let closing = CancellationToken::new();
        let serving = axum::serve(
            listener,
            handler.into_make_service_with_connect_info::<SocketAddr>(),
        )
        .with_graceful_shutdown(closing.clone().cancelled_owned());
        tracing::info!("listening on http://{address}");
        let (url, card) = self.published(&format!("http://{address}"))?;
        let stop = CancellationToken::new();
        let draining = async {
            shutdown.await;
            tracing::info!("draining");
            stop.cancel();
            self.drain().await;
        };
        let stopping = async {
            tokio::join!(presence.keep(url, card, stop.cancelled()), draining);
            closing.cancel();
            tokio::time::sleep(CLOSE_TIME).await;
        };
        tokio::select! {
            served = serving.into_future() => Ok(served?),
            () = stopping => Ok(()),
        }
    }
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
