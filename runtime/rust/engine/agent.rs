//! An agent: a card and a handler, served.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use a2a_types::{
    AgentCapabilities, AgentCard, AgentInterface, AgentSkill, Error, JSONRPC_BINDING, Limits,
    Message, Task,
};

use super::admission::admit_all;
use super::failure::internal;
use super::settings::Settings;
use super::store::Store;
use super::{Admit, Context, DeferredTask, Engine, HandlerResult, IntoOutcome};
use crate::core::debug::debug_as;
use crate::core::settings::{list_setting, setting};
use crate::server::{Server, ServerInterceptor, ServerOptions, Service, SetupError, Verifier};
use crate::signing::SigningKey;

/// The card of an agent that is given only a name. The server replaces its interfaces.
pub fn default_card(name: &str) -> AgentCard {
    let description = format!("The {name} agent.");
    let capabilities = AgentCapabilities::default()
        .with_streaming(true)
        .with_push_notifications(true);
    AgentCard::new(name, &description, "1.0.0")
        .with_supported_interfaces([AgentInterface::new("/", JSONRPC_BINDING)])
        .with_capabilities(capabilities)
        .with_default_input_modes(["*/*"])
        .with_default_output_modes(["text/plain", "application/json"])
        .with_skills([AgentSkill::new(name, name, description).with_tags([name])])
}

/// An agent's card, or only its name. Agents in one database are told apart by name.
pub trait IntoCard {
    /// The card, which for a name is its [`default_card`].
    fn into_card(self) -> AgentCard;
}

impl IntoCard for AgentCard {
    fn into_card(self) -> AgentCard {
        self
    }
}

impl IntoCard for &str {
    fn into_card(self) -> AgentCard {
        default_card(self)
    }
}

impl IntoCard for String {
    fn into_card(self) -> AgentCard {
        default_card(&self)
    }
}

/// A [`Server`] that runs a handler for each message, and does the rest of A2A itself.
///
/// ```no_run
/// use a2a_bindings::{Agent, SetupError};
///
/// #[tokio::main]
/// async fn main() -> Result<(), SetupError> {
///     let agent = Agent::new("hello", async |message, _| format!("Hello, {}", message.text()))?;
///     agent.serve().await
/// }
/// ```
#[derive(Debug, Clone)]
pub struct Agent(Server, Engine);

impl Agent {
    /// An agent with the default settings, as the environment adjusts them.
    ///
    /// Returning from the handler completes the task. An error or a panic fails it.
    pub fn new<F>(
        card: impl IntoCard,
        handler: impl Fn(Message, Context) -> F + Send + Sync + 'static,
    ) -> Result<Self, SetupError>
    where
        F: Future<Output: IntoOutcome> + Send + 'static,
    {
        Self::builder(card).handler(handler)
    }

    /// The handle of a deferred task, whoever owns it.
    pub async fn take(&self, task_id: &str) -> Result<DeferredTask, Error> {
        if !self.1.has_started.load(SeqCst) {
            self.start().await.map_err(internal)?;
        }
        let committer = Arc::clone(&self.1.parts().committer);
        DeferredTask::take(committer, self.1.settings.limits, task_id).await
    }

    /// An agent with other settings.
    pub fn builder(card: impl IntoCard) -> AgentBuilder {
        AgentBuilder {
            settings: Settings {
                card: card.into_card(),
                ..Settings::default()
            },
            serve: Box::new(Server::new),
            options: ServerOptions::default(),
        }
    }
}

impl Deref for Agent {
    type Target = Server;

    fn deref(&self) -> &Server {
        &self.0
    }
}

/// An agent's settings. [`handler`](Self::handler) or [`admit`](Self::admit) makes the agent.
#[must_use]
pub struct AgentBuilder {
    settings: Settings,
    options: ServerOptions,
    serve: Box<Serve>,
}

type Serve =
    dyn FnOnce(Engine, AgentCard, ServerOptions) -> Result<Server, SetupError> + Send + Sync;

impl AgentBuilder {
    /// The public card.
    pub fn card(&self) -> &AgentCard {
        &self.settings.card
    }

    /// Sets the card that authenticated callers can ask for.
    pub fn extended_card(mut self, mut card: AgentCard) -> Self {
        card.capabilities.extended_agent_card = Some(true);
        self.settings.card.capabilities.extended_agent_card = Some(true);
        self.settings.extended_card = Some(card);
        self
    }

    /// Sets the store: `memory:`, `sqlite:PATH` or `postgres://...`.
    ///
    /// It defaults to `DATABASE_URL`, then to memory. Each database needs its crate feature.
    pub fn database_url(mut self, url: impl Into<String>) -> Self {
        self.settings.database_url = Some(url.into());
        self
    }

    /// Keeps tasks in a store of your own, in place of a database URL.
    pub fn store(mut self, store: Arc<dyn Store>) -> Self {
        self.settings.store = Some(store);
        self
    }

    /// Sets how long finished tasks are kept. It defaults to `RETENTION_SECONDS`, then to for ever.
    pub fn retention(mut self, retention: Duration) -> Self {
        self.settings.retention = Some(retention);
        self
    }

    /// Sets how long a task waits for its caller before it is canceled.
    ///
    /// It defaults to `QUESTION_TIMEOUT_SECONDS`, then to for ever.
    pub fn question_timeout(mut self, timeout: Duration) -> Self {
        self.settings.question_timeout = Some(timeout);
        self
    }

    /// Lists the hosts, addresses and networks that webhooks may reach although they are not
    /// public. It defaults to the comma-separated `WEBHOOK_ALLOW`.
    pub fn webhook_allow(mut self, allowed: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.settings.webhook_allow = Some(allowed.into_iter().map(Into::into).collect());
        self
    }

    /// Lets anonymous callers list tasks, and so see each other's.
    pub fn anonymous_listing(mut self, is_allowed: bool) -> Self {
        self.settings.anonymous_listing = is_allowed;
        self
    }

    /// Runs `hook` before the first call. Its error stops the start-up.
    pub fn on_start<F>(mut self, hook: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = HandlerResult<()>> + Send + 'static,
    {
        self.settings.on_start = Some(Box::new(move || Box::pin(hook())));
        self
    }

    /// Runs `hook` after the last handler.
    pub fn on_stop<F>(mut self, hook: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.settings.on_stop = Some(Box::new(move || Box::pin(hook())));
        self
    }

    /// Runs `hook` in the background when a task is canceled while it waits or is deferred.
    ///
    /// No handler runs then. The hook gets the task as it stood before, and its error is logged.
    pub fn on_cancel<F>(mut self, hook: impl Fn(Task) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = HandlerResult<()>> + Send + 'static,
    {
        self.settings.on_cancel = Some(Arc::new(move |task| Box::pin(hook(task))));
        self
    }

    /// Serves the service that `wrap` makes of the engine, in the engine's place.
    pub fn wrap<S: Service>(
        mut self,
        wrap: impl FnOnce(Engine) -> S + Send + Sync + 'static,
    ) -> Self {
        self.serve = Box::new(|engine, card, options| Server::new(wrap(engine), card, options));
        self
    }

    /// Sets the verifier of the card's security scheme named `scheme`.
    pub fn verifier(mut self, scheme: impl Into<String>, verifier: impl Verifier) -> Self {
        self.options = self.options.verifier(scheme, verifier);
        self
    }

    /// Adds an interceptor, inside those already added.
    pub fn interceptor(mut self, interceptor: impl ServerInterceptor) -> Self {
        self.options = self.options.interceptor(interceptor);
        self
    }

    /// Sets [`ServerOptions::limits`].
    pub fn limits(mut self, limits: Limits) -> Self {
        self.options.limits = limits;
        self
    }

    /// Sets [`ServerOptions::public_url`].
    pub fn public_url(mut self, url: impl Into<String>) -> Self {
        self.options.public_url = Some(url.into());
        self
    }

    /// Sets [`ServerOptions::signing_key`].
    pub fn signing_key(mut self, key: SigningKey) -> Self {
        self.options.signing_key = Some(key);
        self
    }

    /// Sets [`ServerOptions::allowed_origins`].
    pub fn allowed_origins(mut self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.options.allowed_origins = Some(origins.into_iter().map(Into::into).collect());
        self
    }

    /// Sets [`ServerOptions::legacy`].
    pub fn legacy(mut self, is_served: bool) -> Self {
        self.options.legacy = is_served;
        self
    }

    /// The agent that runs `handler` for every message.
    pub fn handler<F>(
        self,
        handler: impl Fn(Message, Context) -> F + Send + Sync + 'static,
    ) -> Result<Agent, SetupError>
    where
        F: Future<Output: IntoOutcome> + Send + 'static,
    {
        self.admit(admit_all(handler))
    }

    /// The agent that asks `admit` what to run for each message.
    pub fn admit(self, admit: impl Admit) -> Result<Agent, SetupError> {
        let mut settings = with_environment(self.settings)?;
        settings.limits = self.options.limits;
        let card = settings.card.clone();
        let engine = Engine::new(settings, Arc::new(admit))?;
        let server = (self.serve)(engine.clone(), card, self.options)?;
        Ok(Agent(server, engine))
    }
}

// The settings stay out, since the database's URL may hold a password.
debug_as!(AgentBuilder, |it| card: it.card(), options: it.options);

fn with_environment(mut settings: Settings) -> Result<Settings, SetupError> {
    settings.database_url = settings.database_url.or_else(|| setting("DATABASE_URL"));
    settings.webhook_allow = (settings.webhook_allow).or_else(|| list_setting("WEBHOOK_ALLOW"));
    settings.retention = positive(settings.retention, "retention", "RETENTION_SECONDS")?;
    let patience = settings.question_timeout;
    settings.question_timeout = positive(patience, "question timeout", "QUESTION_TIMEOUT_SECONDS")?;
    Ok(settings)
}

fn positive(
    given: Option<Duration>,
    name: &str,
    variable: &str,
) -> Result<Option<Duration>, SetupError> {
    let read = |text: String| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let (time, name) = match (given, setting(variable)) {
        (None, Some(text)) => (Some(read(text).unwrap_or_default()), variable),
        _ => (given, name),
    };
    if time == Some(Duration::ZERO) {
        let message = format!("{name} must be a positive number of seconds");
        return Err(SetupError::new(message));
    }
    Ok(time)
}
