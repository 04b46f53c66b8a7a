//! The OAuth 2.0 client credentials grant.

use std::time::{Duration, Instant};

use a2a_types::tables::identity as table;
use a2a_types::{Error, ErrorKind, OAuthFlows, SecurityScheme, parse_json};
use base64::prelude::{BASE64_STANDARD, Engine};
use http::{Method, StatusCode};
use serde_json::Value;
use tokio::sync::Mutex;
use url::Url;

use super::exchange::{Connections, HttpRequest, read_body, retry_after};
use crate::client::urls::{self, Trusted};
use crate::client::{ClientError, Fault};
use crate::core::debug::debug_as;

const RENEW_AHEAD: Duration = Duration::from_secs(table::RENEW_AHEAD_SECONDS);

/// A credential that gets access tokens with a client id and secret, and renews them.
#[derive(Clone)]
pub struct OAuthClient {
    client_id: String,
    client_secret: String,
    issuer: Option<String>,
    token_url: Option<String>,
    audience: Option<String>,
    scopes: Option<Vec<String>>,
}

impl OAuthClient {
    /// A client that takes its token URL and scopes from the card.
    pub fn new(client_id: impl Into<String>, client_secret: impl Into<String>) -> Self {
        Self {
            client_id: client_id.into(),
            client_secret: client_secret.into(),
            issuer: None,
            token_url: None,
            audience: None,
            scopes: None,
        }
    }

    /// The identity provider's URL, whose metadata names the token endpoint.
    #[must_use]
    pub fn issuer(mut self, url: impl Into<String>) -> Self {
        self.issuer = Some(url.into());
        self
    }

    /// The agent's name at the identity provider. Auth0 and Entra ID need it.
    #[must_use]
    pub fn audience(mut self, audience: impl Into<String>) -> Self {
        self.audience = Some(audience.into());
        self
    }

    /// Where to ask for tokens. The card's URL is used only if it lies on a trusted origin.
    #[must_use]
    pub fn token_url(mut self, url: impl Into<String>) -> Self {
        self.token_url = Some(url.into());
        self
    }

    /// The scopes to ask for, in place of those that the card and its skills require.
    #[must_use]
    pub fn scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes = Some(scopes.into_iter().map(Into::into).collect());
        self
    }

    pub(in crate::client) fn tokens(
        &self,
        scheme: Option<&SecurityScheme>,
        required_scopes: &[String],
        skill_scopes: Vec<String>,
        trusted: &Trusted,
    ) -> Result<Tokens, ClientError> {
        let url = self.endpoint(scheme, trusted).map_err(Fault::Credentials)?;
        let address = url.as_ref().map(Url::as_str).or(self.issuer.as_deref());
        let is_entra = |start: &&str| address.is_some_and(|it| it.starts_with(start));
        let (scopes, skill_scopes) = match (&self.scopes, &self.audience) {
            (Some(scopes), _) => (scopes.clone(), Vec::new()),
            // Entra ID grants an application all its roles under this name, and none by their own.
            (None, Some(audience)) if table::ENTRA_URLS.iter().any(is_entra) => {
                (vec![format!("{audience}/.default")], Vec::new())
            }
            _ => (required_scopes.to_vec(), skill_scopes),
        };
        let state = State {
            url,
            granted: scopes.clone(),
            wanted: scopes,
            secret_in_form: false,
            token: None,
        };
        Ok(Tokens {
            client: self.clone(),
            skill_scopes,
            state: state.into(),
        })
    }

    fn request(
        &self,
        url: &Url,
        scopes: &[String],
        secret_in_form: bool,
    ) -> Result<HttpRequest, ClientError> {
        let secret = [
            ("client_id", &self.client_id),
            ("client_secret", &self.client_secret),
        ];
        let mut form = form_urlencoded::Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials")
            .extend_pairs((!scopes.is_empty()).then(|| ("scope", scopes.join(" "))))
            .extend_pairs(self.audience.iter().map(|audience| ("audience", audience)))
            .extend_pairs(secret.iter().filter(|_| secret_in_form));
        let mut request = HttpRequest::new(Method::POST, url.clone(), Some(form.finish().into()));
        request.set_header("content-type", "application/x-www-form-urlencoded")?;
        if !secret_in_form {
            let pair = secret.map(|(_, text)| {
                String::from_iter(form_urlencoded::byte_serialize(text.as_bytes()))
            });
            let basic = format!("Basic {}", BASE64_STANDARD.encode(pair.join(":")));
            request.set_header("authorization", &basic)?;
        }
        Ok(request)
    }

    async fn discover(&self, connections: &Connections) -> Result<Url, ClientError> {
        let issuer = self.issuer.as_deref().unwrap_or_default();
        let url = [issuer.trim_end_matches('/'), table::ISSUER_METADATA_PATH].concat();
        let url = urls::parse(&url, None).map_err(Fault::Credentials)?;
        let request = HttpRequest::new(Method::GET, url.clone(), None);
        let answer = Answer::to(request, connections).await?;
        let named = answer.json["token_endpoint"].as_str().unwrap_or_default();
        let is_safe = |it: &Url| ["https", url.scheme()].contains(&it.scheme());
        match urls::parse(named, None) {
            Ok(endpoint) if answer.status.is_success() && is_safe(&endpoint) => Ok(endpoint),
            _ => Err(answer.failure(table::no_token_endpoint(url))),
        }
    }

    /// `None` if the issuer is to be asked.
    fn endpoint(
        &self,
        scheme: Option<&SecurityScheme>,
        trusted: &Trusted,
    ) -> Result<Option<Url>, String> {
        if self.token_url.is_some() || self.issuer.is_some() {
            return (self.token_url.as_ref().map(|url| urls::parse(url, None))).transpose();
        }
        if let Some(SecurityScheme::OAuth2(scheme)) = scheme
            && let OAuthFlows::ClientCredentials(flow) = &scheme.flows
        {
            let url = urls::parse(&flow.token_url, None)?;
            if trusted.includes(&url) {
                return Ok(Some(url));
            }
            return Err(format!(
                "The card wants the client secret sent to {}: set token_url to allow that",
                urls::origin(&url)
            ));
        }
        Err("The card names no token URL for client credentials: set issuer".into())
    }
}

debug_as!(OAuthClient, |it| client_id: it.client_id);

/// The current access token of one [`OAuthClient`]. Concurrent calls share one renewal.
pub(in crate::client) struct Tokens {
    client: OAuthClient,
    skill_scopes: Vec<String>,
    state: Mutex<State>,
}

struct State {
    url: Option<Url>,
    granted: Vec<String>,
    wanted: Vec<String>,
    secret_in_form: bool,
    token: Option<Token>,
}

struct Token {
    value: String,
    granted: Instant,
    usable_for: Duration,
}

impl Tokens {
    pub async fn current(&self, connections: &Connections) -> Result<String, ClientError> {
        let mut state = self.state.lock().await;
        if let Some(token) = &state.token
            && token.granted.elapsed() < token.usable_for
            && state.wanted == state.granted
        {
            return Ok(token.value.clone());
        }
        let renewed = self.renew(&mut state, connections).await;
        match renewed {
            Ok(_) => state.granted = state.wanted.clone(),
            Err(_) => state.wanted = state.granted.clone(),
        }
        Ok(state.token.insert(renewed?).value.clone())
    }

    /// Notes that the agent refused a token. True if the next one may do better.
    pub async fn reject(&self, refused: &str, refusal: &ClientError) -> bool {
        let mut state = self.state.lock().await;
        if refusal.kind() != Some(ErrorKind::PermissionDenied) {
            state.token.take_if(|token| token.value == refused);
            return true;
        }
        // An issuer may refuse a request for every skill's scopes, so those named come first.
        let text = refusal.to_string();
        let is_named = |scope: &String| text.split([' ', ',']).any(|word| word == scope);
        let names_none = !self.skill_scopes.iter().any(is_named);
        for scope in &self.skill_scopes {
            if (names_none || is_named(scope)) && !state.wanted.contains(scope) {
                state.wanted.push(scope.clone());
            }
        }
        state.wanted != state.granted || (state.token.as_ref()).is_none_or(|it| it.value != refused)
    }

    async fn renew(
        &self,
        state: &mut State,
        connections: &Connections,
    ) -> Result<Token, ClientError> {
        let url = match &state.url {
            Some(url) => url,
            None => state.url.insert(self.client.discover(connections).await?),
        };
        let request = |in_form| self.client.request(url, &state.wanted, in_form);
        let mut in_form = state.secret_in_form;
        let mut grant = Answer::to(request(in_form)?, connections).await?;
        if grant.status == StatusCode::UNAUTHORIZED || grant.json["error"] == "invalid_client" {
            // Providers let each application choose one of the two places for its secret.
            in_form = !in_form;
            grant = Answer::to(request(in_form)?, connections).await?;
        }
        let value = grant.json["access_token"].as_str().unwrap_or_default();
        if !grant.status.is_success() || value.is_empty() {
            // Only a plain error code is repeated: the rest of the body may quote the secret.
            let is_code = |text: &&str| {
                text.contains('_') && text.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_'))
            };
            let code = grant.json["error"].as_str().filter(is_code);
            let code = code.map(|code| format!(", {code}")).unwrap_or_default();
            let url = urls::without_query(url);
            return Err(grant.failure(table::no_token(url, grant.status.as_u16(), code)));
        }
        state.secret_in_form = in_form;
        let expires_in = &grant.json["expires_in"];
        let seconds = (expires_in.as_f64()).or_else(|| expires_in.as_str()?.parse().ok());
        let lifetime = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let lifetime = lifetime.unwrap_or(Duration::MAX);
        Ok(Token {
            value: value.into(),
            granted: Instant::now(),
            usable_for: lifetime - RENEW_AHEAD.min(lifetime / 2),
        })
    }
}

/// What an issuer answered.
struct Answer {
    status: StatusCode,
    retry_after: Option<Duration>,
    json: Value,
}

impl Answer {
    async fn to(mut request: HttpRequest, connections: &Connections) -> Result<Self, ClientError> {
        request.set_header("accept", "application/json")?;
        let mut response = connections.send(request, None, false).await?;
        let body = read_body(&mut response, table::MAX_ISSUER_BYTES).await?;
        Ok(Self {
            status: response.status(),
            retry_after: retry_after(&response),
            json: parse_json(&body).unwrap_or_default(),
        })
    }

    fn failure(&self, message: String) -> ClientError {
        if self.status.is_server_error() || self.status == StatusCode::TOO_MANY_REQUESTS {
            let mut error = Error::new(ErrorKind::Unavailable, message);
            error.retry_after = self.retry_after;
            return error.into();
        }
        Fault::Credentials(message).into()
    }
}
