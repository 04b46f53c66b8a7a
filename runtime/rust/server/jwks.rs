//! An issuer's published keys, cached.

use std::sync::Arc;
use std::time::{Duration, Instant};

use a2a_types::tables::client::USER_AGENT;
use a2a_types::tables::identity;
use a2a_types::{Error, ErrorKind, parse_json};
use axum::BoxError;
use bytes::Bytes;
use http_body_util::{BodyExt, Limited};
use jsonwebtoken::DecodingKey;
use jsonwebtoken::jwk::Jwk;
use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::SetupError;
use super::hosts::is_loopback;
use crate::signing::keys::listed_keys;

const FRESH_TIME: Duration = Duration::from_secs(identity::KEYS_FRESH_SECONDS);
const PAUSE: Duration = Duration::from_secs(identity::KEYS_PAUSE_SECONDS);
const TIMEOUT: Duration = Duration::from_secs(identity::KEYS_TIMEOUT_SECONDS);

/// A key that checks signatures.
pub(super) struct Key {
    pub kid: Option<String>,
    pub material: DecodingKey,
}

/// The usable keys of a JWKS, or the one key of a JWK. `None` if there is none.
pub(super) fn parse_keys(json: &[u8]) -> Option<Arc<[Key]>> {
    let json = parse_json(json).ok()?;
    let read = |key: &Value| {
        let jwk = Jwk::deserialize(key).ok().filter(|_| key["use"] != "enc")?;
        let (material, kid) = (DecodingKey::from_jwk(&jwk).ok()?, jwk.common.key_id);
        Some(Key { kid, material })
    };
    let keys: Arc<[Key]> = listed_keys(&json).iter().filter_map(read).collect();
    (!keys.is_empty()).then_some(keys)
}

/// A JWKS that is fetched again when it is old, or lacks the key that a token names.
pub(super) struct RemoteKeys {
    issuer: String,
    /// If unset, the issuer's metadata gives it.
    url: Option<Url>,
    client: reqwest::Client,
    cache: RwLock<Cache>,
    /// Held during a fetch.
    paused_until: tokio::sync::Mutex<Instant>,
}

#[derive(Clone)]
struct Cache {
    keys: Arc<[Key]>,
    fresh_until: Instant,
}

impl Cache {
    fn has(&self, kid: Option<&str>) -> bool {
        (self.keys.iter()).any(|key| kid.is_none() || key.kid.as_deref() == kid)
    }

    fn serves(&self, kid: Option<&str>) -> bool {
        self.has(kid) && Instant::now() < self.fresh_until
    }
}

impl RemoteKeys {
    pub fn new(issuer: &str, url: Option<&str>) -> Result<Self, SetupError> {
        let first = checked(url.unwrap_or(issuer)).map_err(SetupError::new)?;
        let client = reqwest::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(USER_AGENT)
            .build()
            .map_err(|error| SetupError::new(format!("cannot set up TLS: {error}")))?;
        let now = Instant::now();
        let cache = RwLock::new(Cache {
            keys: Arc::new([]),
            fresh_until: now,
        });
        Ok(Self {
            issuer: issuer.to_owned(),
            url: url.map(|_| first),
            client,
            cache,
            paused_until: now.into(),
        })
    }

    /// The current keys. While the issuer is down, those are the last that it gave.
    pub async fn get(&self, kid: Option<&str>) -> Result<Arc<[Key]>, Error> {
        let cache = self.cache.read().clone();
        // While one request renews old keys, the others go on with them.
        if cache.serves(kid) || cache.has(kid) && self.paused_until.try_lock().is_err() {
            return Ok(cache.keys);
        }
        let mut paused_until = self.paused_until.lock().await;
        if Instant::now() >= *paused_until && !self.cache.read().serves(kid) {
            // Made-up key ids and outages must not turn every request into a fetch, even where
            // the caller hangs up and this future is dropped.
            *paused_until = Instant::now() + PAUSE + TIMEOUT;
            self.refresh().await;
            let has_failed = !self.cache.read().serves(kid);
            *paused_until = Instant::now() + PAUSE * u32::from(has_failed);
        }
        let keys = Arc::clone(&self.cache.read().keys);
        if keys.is_empty() {
            let error = Error::new(ErrorKind::Unavailable, identity::KEYS_UNAVAILABLE);
            return Err(error.with_retry_after(PAUSE));
        }
        Ok(keys)
    }

    async fn refresh(&self) {
        let fetched = tokio::time::timeout(TIMEOUT, self.fetch()).await;
        match fetched.unwrap_or_else(|elapsed| Err(elapsed.into())) {
            Ok(keys) => {
                let fresh_until = Instant::now() + FRESH_TIME;
                *self.cache.write() = Cache { keys, fresh_until };
            }
            Err(error) => tracing::warn!("cannot read the JWKS: {error}"),
        }
    }

    async fn fetch(&self) -> Result<Arc<[Key]>, BoxError> {
        let url = match &self.url {
            Some(url) => url.clone(),
            None => self.discover().await?,
        };
        Ok(parse_keys(&self.download(url).await?).ok_or("it holds no key")?)
    }

    async fn discover(&self) -> Result<Url, BoxError> {
        let url = self.issuer.trim_end_matches('/').to_owned() + identity::ISSUER_METADATA_PATH;
        let metadata = parse_json(&self.download(url.parse()?).await?)?;
        let url = metadata["jwks_uri"].as_str();
        let url = url.ok_or("the issuer's metadata names no keys")?;
        if metadata["issuer"] != self.issuer {
            return Err(format!("the issuer calls itself {}", metadata["issuer"]).into());
        }
        Ok(checked(url)?)
    }

    async fn download(&self, url: Url) -> Result<Bytes, BoxError> {
        let response = self.client.get(url).send().await;
        let response = response.and_then(reqwest::Response::error_for_status);
        let body = reqwest::Body::from(response.map_err(reqwest::Error::without_url)?);
        let body = Limited::new(body, identity::MAX_ISSUER_BYTES as usize);
        Ok(body.collect().await?.to_bytes())
    }
}

fn checked(url: &str) -> Result<Url, &'static str> {
    let is_safe = |url: &Url| {
        url.scheme() == "https" || url.scheme() == "http" && is_loopback(url.authority())
    };
    let url = Url::parse(url).ok().filter(is_safe);
    url.ok_or("an issuer's keys must come over https, or over http on loopback")
}
