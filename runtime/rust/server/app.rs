//! The server: a pipeline, and the router in front of it.

use std::sync::Arc;

use a2a_types::AgentCard;
use url::Url;

use super::access::Access;
use super::card::CardPublisher;
use super::http::{Origins, Router};
use super::invocation::DynService;
use super::lifecycle::Supervisor;
use super::pipeline::{Pipeline, Steps};
use super::rate::RateLimiter;
use super::{Budget, ServerOptions, Service, SetupError};
use crate::core::debug::debug_as;
use crate::core::settings::{list_setting, setting};

/// Serves a [`Service`] as the agent that a card describes. Clones share one server.
///
/// The server writes the card's `supported_interfaces` itself, keeping only their tenant.
#[derive(Clone)]
pub struct Server(pub(super) Arc<Router>);

impl Server {
    /// Checks the card against the options. Nothing runs until the server is started or called.
    pub fn new(
        service: impl Service,
        card: AgentCard,
        options: ServerOptions,
    ) -> Result<Self, SetupError> {
        Self::from_dyn(Box::new(service), card, options)
    }

    /// Apart from `new`, so that it is compiled only once.
    fn from_dyn(
        service: Box<dyn DynService>,
        card: AgentCard,
        options: ServerOptions,
    ) -> Result<Self, SetupError> {
        let (limits, legacy) = (options.limits, options.legacy);
        let public_url = options.public_url.or_else(|| setting("PUBLIC_URL"));
        let prefix = public_url.as_deref().map_or(Ok(String::new()), path_of)?;
        let origins = (options.allowed_origins).or_else(|| list_setting("ALLOWED_ORIGINS"));
        let origins = origins.map(Origins::new).transpose()?;
        let pipeline = Pipeline(Arc::new(Steps {
            access: Arc::new(Access::new(&card, options.verifiers, &limits)?),
            rate: RateLimiter::new(limits.requests_per_minute),
            capabilities: card.capabilities.clone(),
            supervisor: Supervisor::new(service, limits),
            interceptors: options.interceptors,
            publisher: CardPublisher::new(card, public_url, options.signing_key, legacy)?,
            limits,
            budget: Budget::new(limits.max_buffered_bytes),
        }));
        Ok(Self(Arc::new(Router {
            pipeline,
            prefix,
            origins,
            legacy,
        })))
    }

    /// The server as a router, to `merge` into an application's or to `nest_service` under a prefix.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> axum::Router<S> {
        let router = Arc::clone(&self.0);
        axum::Router::new().fallback(move |request| router.handle(request, false))
    }

    /// What a binding calls.
    pub fn pipeline(&self) -> &Pipeline {
        &self.0.pipeline
    }

    /// Starts the service now. Otherwise the first request does. It also undoes a drain.
    pub async fn start(&self) -> Result<(), SetupError> {
        self.pipeline().0.supervisor.reset();
        Ok(self.pipeline().0.supervisor.start().await?)
    }

    /// Refuses new messages, gives running work its grace period, then ends open streams.
    pub async fn drain(&self) {
        self.pipeline().0.supervisor.drain().await;
    }
}

debug_as!(Server);

fn path_of(public_url: &str) -> Result<String, SetupError> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str() == url.origin().ascii_serialization() + url.path()
    };
    match Url::parse(public_url).ok().filter(is_plain) {
        Some(url) => Ok(url.path().trim_end_matches('/').to_owned()),
        None => Err(SetupError::new(
            "the public URL must look like https://agent.example.com/optional/path: check PUBLIC_URL",
        )),
    }
}
