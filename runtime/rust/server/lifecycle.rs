//! Starts a service, counts its open calls and drains them.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use a2a_types::tables::server as table;
use a2a_types::{Error, ErrorKind, Limits};
use futures_util::FutureExt;
use parking_lot::RwLock;
use tokio::sync::OnceCell;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::invocation::DynService;
use crate::core::errors::refusal;
use crate::core::timers::wait_until;

/// Where a server is between start-up and shutdown.
pub(super) struct Supervisor {
    pub service: Arc<dyn DynService>,
    limits: Limits,
    run: RwLock<Arc<Run>>,
}

/// The time from one start to the end of its drain.
#[derive(Default)]
struct Run {
    started: OnceCell<()>,
    drained: OnceCell<()>,
    draining: AtomicBool,
    stopped: AtomicBool,
    open_sends: AtomicU64,
    open_streams: AtomicU64,
    end_streams: CancellationToken,
}

impl Supervisor {
    pub fn new(service: Box<dyn DynService>, limits: Limits) -> Self {
        Self {
            service: service.into(),
            limits,
            run: RwLock::default(),
        }
    }

    /// Lets a server whose drain has ended start again.
    pub fn reset(&self) {
        let mut run = self.run.write();
        if run.drained.initialized() {
            *run = Arc::default();
        }
    }

    /// Starts the service, once. After a failure the next call tries again.
    pub async fn start(&self) -> Result<(), Error> {
        // In a task of its own, so that a caller who hangs up cannot leave it half done.
        let (run, service) = (self.current(), Arc::clone(&self.service));
        let start = async move { (run.started.get_or_try_init(|| service.start()).await).copied() };
        tokio::spawn(start).await.map_err(|_| ErrorKind::Internal)?
    }

    /// Starts the service for the first call to a server that its host did not start.
    pub async fn prepare(&self) {
        if !self.run.read().started.initialized() {
            Box::pin(self.try_to_start()).await;
        }
    }

    /// Counts a call as open, or refuses it before any of it has run.
    pub fn admit(&self, sends: bool, streams: bool) -> Result<OpenCall, Error> {
        let (run, limit) = (self.current(), self.limits.max_streams);
        if !run.started.initialized() {
            return Err(refusal(table::NOT_READY));
        }
        run.open_sends.fetch_add(sends.into(), SeqCst);
        let over_limit = streams && run.open_streams.fetch_add(1, SeqCst) >= limit;
        let open = OpenCall {
            run,
            sends,
            streams,
        };
        if open.run.stopped.load(SeqCst) || sends && open.run.draining.load(SeqCst) {
            return Err(refusal(table::SHUTTING_DOWN));
        }
        if over_limit {
            return Err(refusal(table::too_many_streams(limit)));
        }
        Ok(open)
    }

    /// Whether a load balancer should send work here.
    pub async fn healthy(&self) -> bool {
        let check = AssertUnwindSafe(async { self.service.healthy().await }).catch_unwind();
        !self.is_draining() && self.try_to_start().await && check.await.unwrap_or(false)
    }

    pub fn is_draining(&self) -> bool {
        self.run.read().draining.load(SeqCst)
    }

    /// Whether a message is being worked on.
    pub fn is_busy(&self) -> bool {
        let run = self.current();
        run.open_sends.load(SeqCst) > 0 || run.started.initialized() && self.service.busy()
    }

    /// Drains once, however many ask for it.
    pub async fn drain(&self) {
        let run = self.current();
        run.drained.get_or_init(|| self.wind_down(&run)).await;
    }

    fn current(&self) -> Arc<Run> {
        Arc::clone(&self.run.read())
    }

    async fn try_to_start(&self) -> bool {
        let log = |error: &Error| tracing::error!("the service failed to start: {error}");
        self.start().await.inspect_err(log).is_ok()
    }

    async fn wind_down(&self, run: &Run) {
        run.draining.store(true, SeqCst);
        let began = Instant::now();
        if run.started.initialized() {
            self.service.drain().await;
        }
        run.stopped.store(true, SeqCst);
        let grace = Duration::from_secs(self.limits.drain_seconds).saturating_sub(began.elapsed());
        wait_until(|| run.open_sends.load(SeqCst) == 0, grace).await;
        let flush = Duration::from_secs(table::FLUSH_SECONDS);
        wait_until(|| run.open_streams.load(SeqCst) == 0, flush).await;
        run.end_streams.cancel();
    }
}

/// Counts a call as open until it is dropped.
pub(super) struct OpenCall {
    run: Arc<Run>,
    sends: bool,
    streams: bool,
}

impl OpenCall {
    /// Waits until the drain ends open streams, and gives the error to end them with.
    pub async fn ended(&self) -> Error {
        self.run.end_streams.cancelled().await;
        // No Retry-After, which would promise that the call did not run.
        Error::new(ErrorKind::Unavailable, table::SHUTTING_DOWN)
    }
}

impl Drop for OpenCall {
    fn drop(&mut self) {
        self.run.open_sends.fetch_sub(self.sends.into(), SeqCst);
        self.run.open_streams.fetch_sub(self.streams.into(), SeqCst);
    }
}
