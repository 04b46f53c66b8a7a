//! Puts credentials where the card's security schemes ask for them.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use a2a_types::tables::client as table;
use a2a_types::{AgentCard, ErrorKind, SecurityScheme};
use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::future::{BoxFuture, FutureExt, TryFutureExt};

use super::http::exchange::Connections;
use super::http::oauth::{OAuthClient, Tokens};
use super::urls::Trusted;
use super::{ClientCall, ClientError, ClientResponse, Fault, Proceed};
use crate::core::debug::debug_as;
use crate::core::schemes::{Location, all_requirements};

type Fields = HashMap<String, String>;
type Provider = Arc<dyn Fn() -> BoxFuture<'static, Result<String, Fault>> + Send + Sync>;

/// What proves who the caller is. Make one from a string (a key, a token or `user:password`), from
/// an [`OAuthClient`], or with [`Credential::from_fn`].
#[derive(Clone)]
pub struct Credential(Source<OAuthClient>);

#[derive(Clone)]
enum Source<O> {
    Fixed(String),
    Provided(Provider),
    OAuth(O),
}

impl Credential {
    /// Asks `provide` for the secret before each request.
    pub fn from_fn<F, E>(provide: impl Fn() -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Result<String, E>> + Send + 'static,
        E: fmt::Display,
    {
        let failed = |cause: E| Fault::Credentials(format!("Got no credential: {cause}"));
        Self(Source::Provided(Arc::new(move || {
            provide().map_err(failed).boxed()
        })))
    }
}

impl From<String> for Credential {
    fn from(secret: String) -> Self {
        Self(Source::Fixed(secret))
    }
}

impl From<&str> for Credential {
    fn from(secret: &str) -> Self {
        secret.to_owned().into()
    }
}

impl From<OAuthClient> for Credential {
    fn from(client: OAuthClient) -> Self {
        Self(Source::OAuth(client))
    }
}

debug_as!(Credential);

impl Location {
    /// Where a client puts a secret. Many agents want a bearer token and declare no scheme.
    fn for_secret(scheme: Option<&SecurityScheme>) -> Option<Self> {
        let location = scheme.map_or(Ok(Self::bearer()), Self::of).ok();
        location.filter(|it| *it != Self::Connection)
    }

    fn header_name(&self) -> Option<String> {
        match self {
            Self::Authorization(_) => Some("authorization".into()),
            Self::Header(name) => Some(name.to_lowercase()),
            _ => None,
        }
    }

    fn collides(&self, other: &Self) -> bool {
        self == other || (self.header_name().is_some() && self.header_name() == other.header_name())
    }

    fn fill(&self, secret: String, headers: &mut Fields, query: &mut Fields) {
        match self {
            Self::Authorization(scheme) => {
                let encoded = (scheme == "Basic").then(|| BASE64_STANDARD.encode(&secret));
                let value = format!("{scheme} {}", encoded.unwrap_or(secret));
                headers.insert("authorization".into(), value)
            }
            Self::Header(name) => headers.insert(name.to_lowercase(), secret),
            Self::Query(name) => query.insert(name.clone(), secret),
            Self::Cookie(name) => {
                let others = headers.get("cookie").map(|others| format!("{others}; "));
                let cookies = format!("{}{name}={secret}", others.unwrap_or_default());
                headers.insert("cookie".into(), cookies)
            }
            Self::Connection => None,
        };
    }
}

/// Adds one client's credentials to its requests.
pub(super) struct Authorizer {
    placed: Vec<(Location, Source<Box<Tokens>>)>,
    connections: Connections,
}

impl Authorizer {
    /// A credential with no scheme name goes to the card's first scheme that can take it.
    pub fn new(
        card: &AgentCard,
        credentials: &[(Option<String>, Credential)],
        trusted: &Trusted,
        connections: Connections,
    ) -> Result<Self, ClientError> {
        let schemes = scopes_by_scheme(card);
        let mut assigned = Vec::new();
        for (name, credential) in credentials {
            let position = assign(card, &schemes, name.as_deref(), credential)?;
            assigned.push((position, credential));
        }
        assigned.sort_by_key(|&(position, _)| position);

        let mut placed: Vec<(Location, Source<Box<Tokens>>)> = Vec::new();
        for (position, Credential(source)) in assigned {
            let (name, scopes) = schemes.get(position).copied().unwrap_or_default();
            let scheme = card.security_schemes.get(name);
            let location = Location::for_secret(scheme).ok_or_else(|| {
                Fault::Credentials(table::scheme_takes_no_credential(format!("{name:?}")))
            })?;
            if placed.iter().any(|(taken, _)| taken.collides(&location)) {
                continue;
            }
            let source = match source {
                Source::Fixed(secret) => Source::Fixed(secret.clone()),
                Source::Provided(provide) => Source::Provided(provide.clone()),
                Source::OAuth(client) => {
                    let tokens =
                        client.tokens(scheme, scopes, skill_scopes(card, name), trusted)?;
                    Source::OAuth(tokens.into())
                }
            };
            placed.push((location, source));
        }
        Ok(Self {
            placed,
            connections,
        })
    }

    /// Makes the call with the credentials, and once more if a refused token can be renewed.
    pub async fn intercept(
        self: Arc<Self>,
        call: ClientCall,
        proceed: Proceed,
    ) -> Result<ClientResponse, ClientError> {
        let mut may_renew = true;
        loop {
            let mut call = call.clone();
            let tokens = self.place(&mut call.headers, &mut call.query).await;
            let tokens = tokens.map_err(ClientError::not_run)?;
            match proceed.run(call).await {
                Err(error) if error.kind().is_some_and(ErrorKind::is_denial) => {
                    let mut may_do_better = false;
                    for (source, refused) in &tokens {
                        may_do_better |= source.reject(refused, &error).await;
                    }
                    if !may_do_better || !std::mem::take(&mut may_renew) {
                        return Err(error);
                    }
                }
                outcome => return outcome,
            }
        }
    }

    /// Writes the credentials into a request, and returns those that can be renewed if refused.
    pub async fn place(
        &self,
        headers: &mut Fields,
        query: &mut Fields,
    ) -> Result<Vec<(&Tokens, String)>, ClientError> {
        let mut renewable = Vec::new();
        for (location, source) in &self.placed {
            let secret = match source {
                Source::Fixed(secret) => secret.clone(),
                Source::Provided(provide) => provide().await?,
                Source::OAuth(tokens) => {
                    // Boxed, so that calls without OAuth do not carry the space for a second exchange.
                    let token = Box::pin(tokens.current(&self.connections)).await?;
                    renewable.push((&**tokens, token.clone()));
                    token
                }
            };
            location.fill(secret, headers, query);
        }
        Ok(renewable)
    }
}

/// The card's schemes in its order of preference, each with the scopes first asked of it.
fn scopes_by_scheme(card: &AgentCard) -> Vec<(&str, &[String])> {
    let required = all_requirements(card).flat_map(|requirement| &requirement.schemes);
    let required = required.map(|(name, scopes)| (name.as_str(), scopes.list.as_slice()));
    let declared = (card.security_schemes.keys()).map(|name| (name.as_str(), &[][..]));
    let mut seen = HashSet::new();
    required
        .chain(declared)
        .filter(|&(name, _)| card.security_schemes.contains_key(name) && seen.insert(name))
        .collect()
}

fn skill_scopes(card: &AgentCard, name: &str) -> Vec<String> {
    let required = (card.skills.iter()).flat_map(|skill| &skill.security_requirements);
    let scopes = required.filter_map(|requirement| requirement.schemes.get(name));
    scopes.flat_map(|scopes| scopes.list.clone()).collect()
}

/// The position in `schemes` of the credential's scheme, or one past the end for none.
fn assign(
    card: &AgentCard,
    schemes: &[(&str, &[String])],
    name: Option<&str>,
    Credential(source): &Credential,
) -> Result<usize, Fault> {
    let mut names = schemes.iter().map(|&(name, _)| name);
    let Some(name) = name else {
        let fits = |location| !matches!(source, Source::OAuth(_)) || location == Location::bearer();
        let first = names.position(|name| {
            Location::for_secret(card.security_schemes.get(name)).is_some_and(fits)
        });
        return Ok(first.unwrap_or(schemes.len()));
    };
    names.clone().position(|each| each == name).ok_or_else(|| {
        let names: Vec<_> = names.collect();
        Fault::Credentials(table::no_scheme(format!("{name:?}"), format!("{names:?}")))
    })
}
