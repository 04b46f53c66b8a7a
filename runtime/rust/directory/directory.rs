//! Keeps the cards of known agents fresh, and searches them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::client::{MAX_REGISTERED, PROBE_TIMEOUT_MS};
use a2a_types::{AgentCard, AgentSkill};
use futures_util::future::join_all;
use parking_lot::Mutex;
use tokio::io::AsyncReadExt;
use tokio::time::{Instant, timeout};

use super::builder::CredentialAt;
use super::{DirectoryBuilder, Query, Ranked, rank, registry};
use crate::client::http::discovery::Discovery;
use crate::client::{Client, ClientError, Fault, RetryPolicy, urls};

const PROBE_TIMEOUT: Duration = Duration::from_millis(PROBE_TIMEOUT_MS);

/// A skill that meets a query, with a client of its agent.
#[derive(Debug, Clone)]
pub struct Match {
    /// A client of the agent.
    pub client: Client,
    /// The skill.
    pub skill: AgentSkill,
    /// How well it fits the text. Only scores from one `find` compare.
    pub score: f64,
    /// The URL or file that the card came from.
    pub source: String,
}

impl Match {
    /// The agent's card.
    pub fn card(&self) -> &AgentCard {
        self.client.card()
    }
}

/// Finds agents among URLs, card files and a registry. Share it behind an `Arc`.
pub struct Directory {
    settings: DirectoryBuilder,
    discovery: Discovery,
    listed: Vec<Arc<Entry>>,
    registry: Option<Arc<Entry>>,
    /// What the registry has named, the least recent first.
    registered: Mutex<Vec<Arc<Entry>>>,
}

#[derive(Default)]
struct Entry {
    source: String,
    is_file: bool,
    state: Mutex<State>,
    loading: tokio::sync::Mutex<()>,
}

#[derive(Clone, Default)]
struct State {
    client: Option<Client>,
    is_up: bool,
    checked: Option<Instant>,
}

impl Entry {
    fn new(source: &str, is_file: bool) -> Arc<Self> {
        Arc::new(Self {
            source: source.into(),
            is_file,
            ..Self::default()
        })
    }

    fn live_client(&self) -> Option<Client> {
        let state = self.state.lock();
        state.client.clone().filter(|_| state.is_up)
    }

    fn set_down(&self, reason: &str) {
        let mut state = self.state.lock();
        (state.is_up, state.checked) = (false, Some(Instant::now()));
        // The user name and the query of a URL may hold a secret.
        let source = self.source.split('?').next().unwrap_or_default();
        let source = source.rsplit('@').next();
        tracing::warn!(source, reason, "skipping an agent");
    }
}

impl Directory {
    /// Starts on a directory.
    pub fn builder() -> DirectoryBuilder {
        DirectoryBuilder::default()
    }

    pub(super) fn new(mut settings: DirectoryBuilder) -> Result<Self, ClientError> {
        if settings.client.has_secrets() {
            let message = "These settings would go to every agent: give credentials by origin";
            return Err(Fault::Credentials(message.into()).into());
        }
        for (origin, ..) in &mut settings.credentials {
            *origin = urls::origin(urls::parse(origin, None).map_err(Fault::Discovery)?);
        }
        let probing = settings.client.clone().timeout(PROBE_TIMEOUT);
        let mut seen = HashSet::new();
        let sources = settings.sources.iter().filter(|&it| seen.insert(it));
        Ok(Self {
            discovery: Discovery::new(probing.retry(one_try()), settings.client.network()?),
            listed: Vec::from_iter(sources.map(|it| Entry::new(it, !it.contains("://")))),
            registry: (settings.registry.as_deref()).map(|url| Entry::new(url, false)),
            registered: Mutex::default(),
            settings,
        })
    }

    /// The skills of live agents that meet a query or a line of text, best first.
    pub async fn find(&self, query: impl Into<Query>) -> Vec<Match> {
        let query = query.into();
        let mut entries = self.listed.clone();
        entries.extend(self.ask_registry(&query).await);
        join_all(entries.iter().map(|entry| self.refresh(entry))).await;
        let live = (entries.iter()).filter_map(|entry| Some((entry.live_client()?, &entry.source)));
        let live: Vec<_> = live.collect();
        let ranked = rank(live.iter().map(|(client, _)| client.card()), &query);
        let to_match = |found: Ranked| Match {
            client: live[found.position].0.clone(),
            source: live[found.position].1.clone(),
            skill: found.skill,
            score: found.score,
        };
        ranked.into_iter().map(to_match).collect()
    }

    /// Leaves out an agent that could not be reached, until it is time to try it again.
    pub fn report_down(&self, found: &Match) {
        let registered = self.registered.lock();
        let mut entries = self.listed.iter().chain(registered.iter());
        if let Some(entry) = entries.find(|entry| entry.source == found.source) {
            entry.set_down("reported down");
        }
    }

    /// The registry's answer, or while it is down, every agent that it has named.
    async fn ask_registry(&self, query: &Query) -> Vec<Arc<Entry>> {
        let Some(registry) = &self.registry else {
            return Vec::new();
        };
        self.refresh(registry).await;
        if let Some(client) = registry.live_client() {
            let client = client.with_retry(one_try());
            match timeout(PROBE_TIMEOUT, registry::search(&client, query)).await {
                Ok(Ok(urls)) => return self.remember(&urls),
                Ok(Err(error)) => registry.set_down(&error.to_string()),
                Err(error) => registry.set_down(&error.to_string()),
            }
        }
        self.registered.lock().clone()
    }

    fn remember(&self, urls: &[String]) -> Vec<Arc<Entry>> {
        let mut registered = self.registered.lock();
        let mut seen: HashSet<_> = self.listed.iter().map(|entry| &entry.source).collect();
        let mut named = Vec::new();
        for url in urls.iter().filter(|&url| seen.insert(url)) {
            let known = registered.iter().position(|entry| entry.source == *url);
            named.push(known.map_or_else(|| Entry::new(url, false), |at| registered.remove(at)));
        }
        registered.extend(named.iter().cloned());
        let excess = registered.len().saturating_sub(MAX_REGISTERED as usize);
        registered.drain(..excess);
        named
    }

    async fn refresh(&self, entry: &Entry) {
        let _one_at_a_time = entry.loading.lock().await;
        let State {
            client: known,
            is_up,
            checked,
        } = entry.state.lock().clone();
        let delay = match is_up {
            true => self.settings.refresh_after,
            false => self.settings.retry_after,
        };
        if checked.is_some_and(|checked| checked.elapsed() < delay) {
            return;
        }
        let client = self.load(entry).await.and_then(|card| match known {
            Some(client) if *client.card() == card => Ok(client),
            _ => self.client(entry, card),
        });
        match client {
            Ok(client) => {
                *entry.state.lock() = State {
                    client: Some(client),
                    is_up: true,
                    checked: Some(Instant::now()),
                };
            }
            Err(error) => entry.set_down(&error.to_string()),
        }
    }

    async fn load(&self, entry: &Entry) -> Result<AgentCard, ClientError> {
        let source = &entry.source;
        if !entry.is_file {
            let url = urls::parse(source, None).map_err(Fault::Discovery)?;
            let credentials = Vec::from_iter(self.credentials_at(&url).map(|(.., it)| it));
            return self.discovery.fetch(&url, &credentials).await;
        }
        let body = read_file(source, self.settings.client.limits.max_card_bytes).await;
        let body = body.map_err(|cause| Fault::Discovery(format!("{source}: {cause}")))?;
        self.discovery.read(&body, source)
    }

    fn credentials_at(&self, url: &url::Url) -> impl Iterator<Item = &CredentialAt> {
        let origin = urls::origin(url);
        (self.settings.credentials.iter()).filter(move |(each, ..)| *each == origin)
    }

    fn client(&self, entry: &Entry, card: AgentCard) -> Result<Client, ClientError> {
        let home = if entry.is_file {
            let interfaces = card.supported_interfaces.iter();
            let mut homes = interfaces.filter_map(|each| urls::parse(&each.url, None).ok());
            homes.find(|home| self.credentials_at(home).next().is_some())
        } else {
            Some(urls::parse(&entry.source, None).map_err(Fault::Discovery)?)
        };
        let mut settings = self.settings.client.clone();
        let own = home.iter().flat_map(|it| self.credentials_at(it));
        (settings.credentials).extend(own.cloned().map(|(_, scheme, it)| (scheme, it)));
        settings.finish(card, home.as_ref(), self.discovery.connections.clone())
    }
}

pub(super) fn one_try() -> RetryPolicy {
    RetryPolicy {
        attempts: 1,
        ..RetryPolicy::default()
    }
}

async fn read_file(path: &str, limit: u64) -> std::io::Result<Vec<u8>> {
    let mut body = Vec::new();
    let file = tokio::fs::File::open(path).await?;
    let mut start = file.take(limit.saturating_add(1));
    if start.read_to_end(&mut body).await? as u64 > limit {
        return Err(std::io::Error::other(format!("larger than {limit} bytes")));
    }
    Ok(body)
}
