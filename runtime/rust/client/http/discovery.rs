//! Finds an agent's card.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use a2a_types::tables::client as table;
use a2a_types::{AgentCard, PROTOCOL_VERSION, VERSION_HEADER, compat, parse_json};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{HeaderMap, Method, StatusCode};
use reqwest::Response;
use url::Url;

use super::answers::http_error;
use super::card_cache::CardCache;
use super::exchange::{Connections, HttpRequest, header, read_body};
use crate::client::credentials::Authorizer;
use crate::client::urls::{Trusted, without_query};
use crate::client::{ClientBuilder, ClientError, Credential, Fault};
use crate::signing::verify_card;

/// Fetches cards with one client's settings.
pub(crate) struct Discovery {
    pub settings: ClientBuilder,
    pub connections: Connections,
    cache: Arc<CardCache>,
}

impl Discovery {
    /// Uses the process's cache, unless the settings could change what a URL answers.
    pub fn new(settings: ClientBuilder, connections: Connections) -> Self {
        static SHARED: LazyLock<Arc<CardCache>> = LazyLock::new(Arc::default);
        let is_plain = matches!(connections, Connections::Network(_))
            && settings.http.is_empty()
            && settings.sign.is_none()
            && settings.options.headers.is_empty();
        let cache = match is_plain {
            true => SHARED.clone(),
            false => Arc::default(),
        };
        Self {
            settings,
            connections,
            cache,
        }
    }

    /// Fetches the card of the agent at `url`, from the first place that has one. The credentials
    /// are offered where it is refused without them.
    pub async fn fetch(
        &self,
        url: &Url,
        credentials: &[&Credential],
    ) -> Result<AgentCard, ClientError> {
        let at = |path: String| {
            let mut place = url.clone();
            place.set_path(&path);
            place
        };
        let places = Vec::from_iter(compat::card_paths(url.path()).into_iter().map(at));
        let (options, limits) = (&self.settings.options, &self.settings.limits);
        let default = Duration::from_secs(limits.request_timeout_seconds);
        let attempt = || self.first_of(&places, credentials);
        let limit = options.timeout.unwrap_or(default);
        let card = options.retry.run(true, limit, attempt);
        card.await.map_err(ClientError::not_run)
    }

    /// Fetches a card with the credentials of the settings.
    pub async fn fetch_own(&self, url: &Url) -> Result<AgentCard, ClientError> {
        let credentials = self.settings.credentials.iter().map(|(_, it)| it);
        self.fetch(url, &Vec::from_iter(credentials)).await
    }

    /// Reads a card of any generation, checking its signature if the settings name trusted keys.
    pub fn read(&self, body: &[u8], source: &str) -> Result<AgentCard, ClientError> {
        let body = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body);
        let document = parse_json(body).map_err(|cause| cause.to_string());
        let card = document.and_then(|document| match &self.settings.trust {
            Some(trust) => verify_card(&document, trust).map_err(|cause| cause.to_string()),
            None => compat::read_card(document).map_err(|cause| cause.to_string()),
        });
        card.map_err(|cause| Fault::Discovery(format!("{source}: {cause}")).into())
    }

    async fn first_of(
        &self,
        places: &[Url],
        credentials: &[&Credential],
    ) -> Result<AgentCard, ClientError> {
        let mut reasons = Vec::new();
        for place in places {
            match self.load(place, credentials).await {
                Err(error) if matches!(error.fault(), Fault::Discovery(_)) => {
                    reasons.push(error.to_string());
                }
                outcome => return outcome,
            }
        }
        Err(Fault::Discovery(table::no_card(reasons.join("; "))).into())
    }

    async fn load(
        &self,
        place: &Url,
        credentials: &[&Credential],
    ) -> Result<AgentCard, ClientError> {
        let cached = self.cache.get(place);
        let source = without_query(place);
        let mut request = HttpRequest::new(Method::GET, place.clone(), None);
        if let Some(cached) = &cached {
            if cached.is_fresh() {
                return self.read(&cached.body, source);
            }
            cached.write_conditions(&mut request.headers);
        }
        request.set_header("accept", "application/json")?;
        request.set_header(VERSION_HEADER, PROTOCOL_VERSION)?;
        request.extend(&self.settings.options.headers, [])?;
        let (mut response, mut body) = self.get(request.clone()).await?;
        let is_refused = |response: &Response| matches!(response.status().as_u16(), 401 | 403);
        let mut offered = String::new();
        if is_refused(&response) {
            for (name, value) in self.offers(response.headers().clone(), credentials).await? {
                let mut request = request.clone();
                request.set_header(name, &value)?;
                (response, body) = self.get(request).await?;
                offered = value;
                if !is_refused(&response) {
                    break;
                }
            }
        }
        let status = response.status();
        let (body, mut headers) = match cached {
            Some(cached) if status == StatusCode::NOT_MODIFIED => {
                (cached.body.clone(), cached.headers.clone())
            }
            _ if status.is_success() => (body, HeaderMap::new()),
            _ if status.as_u16() > 501 || status == StatusCode::TOO_MANY_REQUESTS => {
                let secrets = self.settings.options.headers.values().chain([&offered]);
                let secrets = Vec::from_iter(secrets.map(String::as_str));
                return Err(http_error(&response, &body, &secrets));
            }
            _ => return Err(Fault::Discovery(table::http_status(source, status.as_u16())).into()),
        };
        let card = self.read(&body, source)?;
        headers.extend(response.headers().clone());
        if offered.is_empty() {
            self.cache.put(place, body, headers);
        }
        Ok(card)
    }

    async fn get(&self, request: HttpRequest) -> Result<(Response, Vec<u8>), ClientError> {
        let sign = self.settings.sign.as_ref();
        let mut response = self.connections.send(request, sign, true).await?;
        let body = read_body(&mut response, self.settings.limits.max_card_bytes).await?;
        Ok((response, body))
    }

    /// The headers in which to offer each credential. With no card, only a challenge says how.
    async fn offers(
        &self,
        refusal: HeaderMap,
        credentials: &[&Credential],
    ) -> Result<Vec<(&'static str, String)>, ClientError> {
        let challenge = header(&refusal, "www-authenticate").to_ascii_lowercase();
        let (is_bearer, is_basic) = (challenge.contains("bearer"), challenge.contains("basic"));
        let mut offers = Vec::new();
        for &credential in credentials {
            let (card, given) = (AgentCard::default(), [(None, credential.clone())]);
            let trusted = Trusted::new(None, &[]).map_err(Fault::Discovery)?;
            // OAuth with no token URL of its own needs the card.
            let Ok(authorizer) = Authorizer::new(&card, &given, &trusted, self.connections.clone())
            else {
                continue;
            };
            let (mut headers, mut query) = Default::default();
            authorizer.place(&mut headers, &mut query).await?;
            let bearer = headers.remove("authorization").unwrap_or_default();
            let secret = bearer.strip_prefix("Bearer ").unwrap_or_default();
            if is_bearer || !is_basic {
                offers.push(("authorization", bearer.clone()));
            }
            if is_basic {
                let encoded = BASE64_STANDARD.encode(secret);
                offers.push(("authorization", format!("Basic {encoded}")));
            } else if !is_bearer {
                offers.push(("x-api-key", secret.into()));
            }
        }
        Ok(offers)
    }
}
