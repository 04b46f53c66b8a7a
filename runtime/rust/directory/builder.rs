//! The settings of a directory.

use std::time::Duration;

use super::Directory;
use crate::client::{ClientBuilder, ClientError, Credential};

/// An origin, the name of a security scheme if one was given, and the credential.
pub(super) type CredentialAt = (String, Option<String>, Credential);

/// Settings for a [`Directory`].
#[derive(Debug, Clone)]
#[must_use]
pub struct DirectoryBuilder {
    pub(super) sources: Vec<String>,
    pub(super) registry: Option<String>,
    pub(super) credentials: Vec<CredentialAt>,
    pub(super) refresh_after: Duration,
    pub(super) retry_after: Duration,
    pub(super) client: ClientBuilder,
}

impl Default for DirectoryBuilder {
    fn default() -> Self {
        Self {
            sources: Vec::new(),
            registry: None,
            credentials: Vec::new(),
            refresh_after: Duration::from_secs(60),
            retry_after: Duration::from_secs(5),
            client: ClientBuilder::default(),
        }
    }
}

impl DirectoryBuilder {
    /// Adds agents, each by its URL or the path of its card.
    pub fn sources(mut self, sources: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.sources.extend(sources.into_iter().map(Into::into));
        self
    }

    /// The URL of a registry agent.
    pub fn registry(mut self, url: impl Into<String>) -> Self {
        self.registry = Some(url.into());
        self
    }

    /// A credential for the agents of one origin. It goes nowhere else.
    pub fn credentials(
        mut self,
        origin: impl Into<String>,
        credential: impl Into<Credential>,
    ) -> Self {
        self.credentials
            .push((origin.into(), None, credential.into()));
        self
    }

    /// A credential for one security scheme of the agents of one origin.
    pub fn credentials_for(
        mut self,
        origin: impl Into<String>,
        scheme: impl Into<String>,
        credential: impl Into<Credential>,
    ) -> Self {
        self.credentials
            .push((origin.into(), Some(scheme.into()), credential.into()));
        self
    }

    /// How long until a card is loaded again. Defaults to a minute.
    pub fn refresh_after(mut self, delay: Duration) -> Self {
        self.refresh_after = delay;
        self
    }

    /// How long until an agent that is down is tried again. Defaults to five seconds.
    pub fn retry_after(mut self, delay: Duration) -> Self {
        self.retry_after = delay;
        self
    }

    /// Settings for every client, which therefore may hold no credentials or headers.
    pub fn client(mut self, settings: ClientBuilder) -> Self {
        self.client = settings;
        self
    }

    /// Makes the directory. Cards load on the first [`find`](Directory::find).
    pub fn build(self) -> Result<Directory, ClientError> {
        Directory::new(self)
    }
}
