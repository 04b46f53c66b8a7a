//! The settings of a client.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::client as table;
use a2a_types::{AgentCard, AgentInterface, HTTP_JSON_BINDING, JSONRPC_BINDING, Limits};
use url::Url;

use super::channel::Channel;
use super::credentials::Authorizer;
use super::endpoints::Endpoint;
use super::http::discovery::Discovery;
use super::http::exchange::{Connections, HttpRequest, Signer, network_error};
use super::http::transport::HttpTransport;
use super::options::CallOptions;
use super::transport::Interceptor;
use super::urls::{self, Trusted};
use super::{
    Client, ClientCall, ClientError, ClientResponse, Credential, Fault, Proceed, RetryPolicy,
    Transport,
};
use crate::core::debug::debug_as;
use crate::signing::TrustStore;

type OpenTransport = Arc<dyn Fn(&AgentInterface) -> Result<Proceed, String> + Send + Sync>;
type HttpSetting =
    Arc<dyn Fn(reqwest::ClientBuilder) -> reqwest::Result<reqwest::ClientBuilder> + Send + Sync>;

/// Settings for a [`Client`].
#[derive(Clone, Default)]
#[must_use]
pub struct ClientBuilder {
    pub(super) options: CallOptions,
    pub(crate) credentials: Vec<(Option<String>, Credential)>,
    pub(super) trusted_origins: Vec<String>,
    pub(super) binding: Option<String>,
    pub(super) refuse_legacy: bool,
    pub(super) trust: Option<TrustStore>,
    pub(crate) limits: Limits,
    pub(super) http: Vec<HttpSetting>,
    pub(super) sign: Option<Signer>,
    pub(super) interceptors: Vec<Interceptor>,
    #[cfg(feature = "grpc")]
    grpc_tls: super::grpc::GrpcTls,
    pub(super) transports: HashMap<String, OpenTransport>,
}

impl ClientBuilder {
    /// A credential for the card's first security scheme that can take it.
    pub fn credentials(mut self, credential: impl Into<Credential>) -> Self {
        self.credentials.push((None, credential.into()));
        self
    }

    /// A credential for the card's security scheme of this name.
    pub fn credentials_for(
        mut self,
        scheme: impl Into<String>,
        credential: impl Into<Credential>,
    ) -> Self {
        self.credentials
            .push((Some(scheme.into()), credential.into()));
        self
    }

    /// An origin besides the one connected to that a card may direct credentials to.
    pub fn trusted_origin(mut self, origin: impl Into<String>) -> Self {
        self.trusted_origins.push(origin.into());
        self
    }

    /// An extra HTTP header. It is guarded like a credential.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.options.add_header(name.into(), value.into());
        self
    }

    /// The URI of an extension to request.
    pub fn extension(mut self, uri: impl Into<String>) -> Self {
        self.options.add_extension(uri.into());
        self
    }

    /// How long to wait for an answer, or a stream's first event, retries included. Defaults to
    /// [`Limits::request_timeout_seconds`], or to an hour for a send that waits for its task.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.options.timeout = Some(timeout);
        self
    }

    /// The silence after which an open stream counts as broken. Defaults to five minutes.
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.options.idle_timeout = timeout;
        self
    }

    /// When and how often to try again.
    pub fn retry(mut self, policy: RetryPolicy) -> Self {
        self.options.retry = policy;
        self
    }

    /// Uses only this binding, `JSONRPC`, `HTTP+JSON` or `GRPC`, instead of the card's first.
    pub fn binding(mut self, binding: impl Into<String>) -> Self {
        self.binding = Some(binding.into().to_ascii_uppercase());
        self
    }

    /// Whether to speak A2A 0.3 to an agent that offers nothing newer. Defaults to true.
    pub fn allow_legacy(mut self, allow: bool) -> Self {
        self.refuse_legacy = !allow;
        self
    }

    /// Accepts a discovered card only if one of these keys signed it.
    pub fn trust(mut self, keys: TrustStore) -> Self {
        self.trust = Some(keys);
        self
    }

    /// Bounds on the size of responses, events and cards.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// A client certificate: its chain and its private key, in one PEM text.
    pub fn client_certificate(self, pem: impl Into<Vec<u8>>) -> Self {
        let pem = pem.into();
        self.configure_http(move |http| Ok(http.identity(reqwest::Identity::from_pem(&pem)?)))
    }

    /// Authorities to trust besides the system's, in PEM.
    pub fn root_certificates(self, pem: impl Into<Vec<u8>>) -> Self {
        let pem = pem.into();
        self.configure_http(move |http| {
            Ok(http.tls_certs_merge(reqwest::Certificate::from_pem_bundle(&pem)?))
        })
    }

    /// Whether gRPC uses TLS, or how.
    #[cfg(feature = "grpc")]
    pub fn grpc_tls(mut self, tls: super::grpc::GrpcTls) -> Self {
        self.grpc_tls = tls;
        self
    }

    /// Adjusts the HTTP client, for example to name a proxy. Its redirect policy stays ours.
    pub fn configure_http(
        mut self,
        configure: impl Fn(reqwest::ClientBuilder) -> reqwest::Result<reqwest::ClientBuilder>
        + Send
        + Sync
        + 'static,
    ) -> Self {
        self.http.push(Arc::new(configure));
        self
    }

    /// Runs around each try of a call, after the credentials are added and the interceptors before
    /// it have run, as in `|call, proceed| async move { proceed.run(call).await }`.
    pub fn interceptor<F>(
        mut self,
        intercept: impl Fn(ClientCall, Proceed) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output = Result<ClientResponse, ClientError>> + Send + 'static,
    {
        let boxed: Interceptor = Arc::new(move |call, rest| Box::pin(intercept(call, rest)));
        self.interceptors.push(boxed);
        self
    }

    /// Signs each HTTP request to the agent, its card's included, once nothing else will change it.
    /// It is guarded like a credential.
    pub fn sign<F>(mut self, sign: impl Fn(HttpRequest) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<HttpRequest, ClientError>> + Send + 'static,
    {
        self.sign = Some(Arc::new(move |request| Box::pin(sign(request))));
        self
    }

    /// A binding of your own: its name in the card, and what makes the transport for an interface
    /// or says why it cannot.
    pub fn transport<T: Transport>(
        mut self,
        binding: &str,
        open: impl Fn(&AgentInterface) -> Result<T, String> + Send + Sync + 'static,
    ) -> Self {
        let open: OpenTransport = Arc::new(move |interface| open(interface).map(Proceed::to));
        self.transports.insert(binding.to_ascii_uppercase(), open);
        self
    }

    /// Discovers the agent at `url`, which is its base URL or that of its card.
    pub async fn connect(self, url: impl AsRef<str>) -> Result<Client, ClientError> {
        let url = urls::parse(url.as_ref(), None).map_err(Fault::Discovery)?;
        let connections = self.network()?;
        let discovery = Discovery::new(self.clone(), connections.clone());
        self.finish(discovery.fetch_own(&url).await?, Some(&url), connections)
    }

    /// Makes a client for `card`, which is trusted as it stands.
    pub fn build(self, card: AgentCard) -> Result<Client, ClientError> {
        let connections = self.network()?;
        self.finish(card, None, connections)
    }

    /// Calls an agent in this process, with no socket. Pass its `router()`.
    #[cfg(feature = "server")]
    pub async fn in_process(self, router: axum::Router) -> Result<Client, ClientError> {
        let url = urls::parse("http://localhost", None).map_err(Fault::Discovery)?;
        let discovery = Discovery::new(self, Connections::InProcess(router));
        let card = discovery.fetch_own(&url).await?;
        // No request leaves the process, whatever URL the card gives.
        discovery.settings.finish(card, None, discovery.connections)
    }

    #[cfg(feature = "grpc")]
    fn add_grpc(&mut self) {
        use a2a_types::tables::grpc::{BINDING, NOT_SIGNED};

        use super::grpc::{GrpcTls, GrpcTransport};

        let (tls, limits) = (self.grpc_tls.clone(), self.limits);
        let needs_http =
            self.sign.is_some() || !self.http.is_empty() && matches!(tls, GrpcTls::ByAddress);
        let open: OpenTransport = Arc::new(move |interface| match needs_http {
            true => Err(NOT_SIGNED.into()),
            false => GrpcTransport::new(interface, &tls, limits).map(Proceed::to),
        });
        self.transports.entry(BINDING.into()).or_insert(open);
    }

    pub(crate) fn has_secrets(&self) -> bool {
        !self.credentials.is_empty() || !self.options.headers.is_empty() || self.sign.is_some()
    }

    pub(crate) fn network(&self) -> Result<Connections, ClientError> {
        let http = reqwest::Client::builder()
            .user_agent(table::USER_AGENT)
            .connect_timeout(Duration::from_millis(table::CONNECT_TIMEOUT_MS))
            .pool_idle_timeout(Duration::from_millis(table::KEEP_ALIVE_MS));
        let http = self.http.iter().try_fold(http, |http, change| change(http));
        http.and_then(|http| http.redirect(reqwest::redirect::Policy::none()).build())
            .map(Connections::Network)
            .map_err(|error| network_error(error).not_run())
    }

    /// `source` is where the card was found. A card that the user supplied has none.
    pub(crate) fn finish(
        mut self,
        card: AgentCard,
        source: Option<&Url>,
        connections: Connections,
    ) -> Result<Client, ClientError> {
        let refused = |fault: Fault| ClientError::from(fault).not_run();
        let trusted = Trusted::new(source, &self.trusted_origins);
        let trusted = trusted.map_err(Fault::Discovery).map_err(refused)?;
        if !self.credentials.is_empty() {
            let authorizer =
                Authorizer::new(&card, &self.credentials, &trusted, connections.clone());
            let authorizer = Arc::new(authorizer.map_err(ClientError::not_run)?);
            self = self.interceptor(move |call, rest| authorizer.clone().intercept(call, rest));
            self.interceptors.rotate_right(1);
        }
        let (sign, limits) = (self.sign.clone(), self.limits);
        let http: OpenTransport = Arc::new(move |interface| {
            HttpTransport::new(interface, connections.clone(), sign.clone(), limits)
                .map(Proceed::to)
        });
        #[cfg(feature = "grpc")]
        self.add_grpc();
        for name in [JSONRPC_BINDING, HTTP_JSON_BINDING] {
            self.transports.entry(name.into()).or_insert(http.clone());
        }
        let channel = Channel {
            endpoints: Endpoint::choose(&card, source, &trusted, &self).map_err(refused)?,
            current: 0.into(),
            streams: (card.capabilities.streaming == Some(true)).into(),
            request_timeout: Duration::from_secs(limits.request_timeout_seconds),
            card,
        };
        Ok(Client {
            channel: Arc::new(channel),
            options: Arc::new(self.options),
        })
    }
}

debug_as!(ClientBuilder);
