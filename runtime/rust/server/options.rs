//! A server's settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use a2a_types::Limits;

use super::{ServerInterceptor, Verifier};
use crate::core::debug::debug_as;
use crate::signing::SigningKey;

/// The settings of a [`Server`](super::Server).
#[derive(Clone)]
pub struct ServerOptions {
    /// One verifier for each security scheme that the card declares, by the scheme's name.
    pub verifiers: BTreeMap<String, Arc<dyn Verifier>>,
    /// Bounds on requests, streams and shutdown.
    pub limits: Limits,
    /// The base URL for the card. By default `PUBLIC_URL`, or else the one each request used.
    pub public_url: Option<String>,
    /// Signs the card at start-up. It needs a public URL.
    pub signing_key: Option<SigningKey>,
    /// Whether to serve A2A 0.3 too. On by default.
    pub legacy: bool,
    /// The web pages that may call, or `*`. By default `ALLOWED_ORIGINS`, or else none.
    pub allowed_origins: Option<Vec<String>>,
    /// Run around each call of the service, the first outermost.
    pub interceptors: Vec<Arc<dyn ServerInterceptor>>,
}

impl ServerOptions {
    /// Sets the verifier of the card's security scheme named `scheme`.
    #[must_use]
    pub fn verifier(mut self, scheme: impl Into<String>, verifier: impl Verifier) -> Self {
        self.verifiers.insert(scheme.into(), Arc::new(verifier));
        self
    }

    /// Adds an interceptor, inside those already added.
    #[must_use]
    pub fn interceptor(mut self, interceptor: impl ServerInterceptor) -> Self {
        self.interceptors.push(Arc::new(interceptor));
        self
    }
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            verifiers: BTreeMap::new(),
            limits: Limits::default(),
            public_url: None,
            signing_key: None,
            legacy: true,
            allowed_origins: None,
            interceptors: Vec::new(),
        }
    }
}

debug_as!(ServerOptions, |it| verifiers: it.verifiers.keys(), limits: it.limits,
    public_url: it.public_url, legacy: it.legacy);
