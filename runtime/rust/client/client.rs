//! The client of one agent. The protocol's operations are generated, in `stub`.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::{AgentCard, AgentInterface, SendMessageRequest, SendMessageResponse};

use super::channel::Channel;
use super::options::CallOptions;
use super::{ClientBuilder, ClientError, RetryPolicy, Run, urls};
use crate::core::debug::debug_as;

/// A client of one agent. Clones are cheap, and share connections and tokens.
///
/// ```no_run
/// # async fn example() -> Result<(), a2a_bindings::ClientError> {
/// let client = a2a_bindings::Client::connect("http://localhost:8000").await?;
/// let mut run = client.run("Summarise the news");
/// while let Some(event) = run.next().await {
///     println!("{:?}", event?);
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Client {
    pub(super) channel: Arc<Channel>,
    pub(super) options: Arc<CallOptions>,
}

impl Client {
    /// Discovers the agent at `url`, with the default settings.
    pub async fn connect(url: impl AsRef<str>) -> Result<Self, ClientError> {
        Self::builder().connect(url).await
    }

    /// Starts on a client with settings of your own.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    /// The agent's card.
    pub fn card(&self) -> &AgentCard {
        &self.channel.card
    }

    /// The entry of the card that the client uses.
    pub fn interface(&self) -> &AgentInterface {
        &self.channel.endpoint().interface
    }

    /// Sends a message, and waits until its task is terminal or interrupted.
    pub async fn send(
        &self,
        request: impl Into<SendMessageRequest>,
    ) -> Result<SendMessageResponse, ClientError> {
        let limit = self.channel.timeout(&self.options, true);
        self.run(request).result_within(limit).await
    }

    /// Sends a message when first polled, and follows its task event by event.
    pub fn run(&self, request: impl Into<SendMessageRequest>) -> Run {
        Run::sending(self.clone(), request.into())
    }

    /// Follows an existing task, starting with a snapshot of it.
    pub fn follow(&self, task_id: impl Into<String>) -> Run {
        Run::following(self.clone(), task_id.into())
    }

    /// A clone whose calls have this [timeout](ClientBuilder::timeout).
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        self.with(|options| options.timeout = Some(timeout))
    }

    /// A clone whose streams have this [idle timeout](ClientBuilder::idle_timeout).
    #[must_use]
    pub fn with_idle_timeout(&self, timeout: Duration) -> Self {
        self.with(|options| options.idle_timeout = timeout)
    }

    /// A clone whose calls also carry this [header](ClientBuilder::header).
    #[must_use]
    pub fn with_header(&self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|options| options.add_header(name.into(), value.into()))
    }

    /// A clone whose calls also request this extension.
    #[must_use]
    pub fn with_extension(&self, uri: impl Into<String>) -> Self {
        self.with(|options| options.add_extension(uri.into()))
    }

    #[cfg(feature = "skills")]
    pub(crate) fn with_extensions(&self, uris: &[&str]) -> Self {
        self.with(|options| {
            uris.iter()
                .for_each(|&uri| options.add_extension(uri.into()))
        })
    }

    /// A clone whose calls are retried by this policy.
    #[must_use]
    pub fn with_retry(&self, policy: RetryPolicy) -> Self {
        self.with(|options| options.retry = policy)
    }

    fn with(&self, change: impl FnOnce(&mut CallOptions)) -> Self {
        let mut client = self.clone();
        change(Arc::make_mut(&mut client.options));
        client
    }
}

debug_as!(Client, |it| agent: it.card().name,
    origin: urls::origin(&it.channel.endpoint().address));
