//! Enforces the security requirements of a card.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use a2a_types::tables::server as table;
use a2a_types::{AgentCard, Error, ErrorKind, Limits, SecurityRequirement};
use async_trait::async_trait;
use tokio::sync::Mutex;

use super::rate::GuessLimiter;
use super::{Identity, PresentedCredential, SetupError, Verifier};
use crate::core::call::{CallMetadata, Caller, Credentials, admits_anyone};
use crate::core::schemes::{Location, all_requirements};

impl Caller {
    fn of<'a>(identities: impl IntoIterator<Item = (&'a String, &'a Identity)>) -> Self {
        // Stores keep the id, so it is the same in every language.
        let escaped = |text: &String| {
            text.replace('%', "%25")
                .replace(':', "%3A")
                .replace(',', "%2C")
        };
        let mut caller = Self::default();
        for (scheme, identity) in identities {
            if caller.id.is_empty() {
                caller.subject.clone_from(&identity.subject);
            } else {
                caller.id.push(',');
            }
            let issuer = identity.issuer.as_ref().filter(|issuer| !issuer.is_empty());
            let pieces = [Some(scheme), issuer, Some(&identity.subject)];
            caller.id += &Vec::from_iter(pieces.into_iter().flatten().map(escaped)).join(":");
            caller.scopes.extend(identity.scopes.iter().cloned());
            caller.claims.extend(identity.claims.clone());
        }
        caller
    }
}

/// A card's security schemes and requirements, checked against the verifiers at start-up.
pub(super) struct Access {
    pub schemes: BTreeMap<String, (Location, Arc<dyn Verifier>)>,
    requirements: Vec<SecurityRequirement>,
    /// The value of `WWW-Authenticate`.
    challenge: String,
    guesses: GuessLimiter,
}

impl Access {
    pub fn new(
        card: &AgentCard,
        mut verifiers: BTreeMap<String, Arc<dyn Verifier>>,
        limits: &Limits,
    ) -> Result<Self, SetupError> {
        let declared = &card.security_schemes;
        let required = Vec::from_iter(all_requirements(card).flat_map(|it| it.schemes.keys()));
        let mut named = required.iter().copied().chain(verifiers.keys());
        if let Some(name) = named.find(|name| !declared.contains_key(*name)) {
            return Err(SetupError::new(format!(
                "the security scheme {name:?} is required or has a verifier, \
                 but the card's securitySchemes does not declare it"
            )));
        }
        let mut schemes = BTreeMap::new();
        for (name, scheme) in declared {
            let verifier = verifiers.remove(name).ok_or_else(|| {
                SetupError::new(format!(
                    "the card declares the security scheme {name:?}, but nothing verifies it: \
                     add .verifier({name:?}, ...)"
                ))
            })?;
            schemes.insert(name.clone(), (Location::served(scheme)?, verifier));
        }
        if !declared.is_empty() && required.is_empty() {
            tracing::warn!("the card has no securityRequirements, so anonymous callers are served");
        }
        let mut challenges = Vec::new();
        for challenge in schemes.values().filter_map(|(at, _)| at.challenge()) {
            if !challenges.contains(&challenge) {
                challenges.push(challenge);
            }
        }
        Ok(Self {
            schemes,
            requirements: card.security_requirements.clone(),
            challenge: challenges.join(", "),
            guesses: GuessLimiter::new(limits.auth_failures_per_minute),
        })
    }
}

/// The credentials of one request. Each is verified at most once, when first needed.
pub(super) struct RequestCredentials {
    access: Arc<Access>,
    metadata: Arc<CallMetadata>,
    verdicts: Mutex<Verdicts>,
    has_invalid_token: AtomicBool,
    scope_challenge: OnceLock<String>,
}

#[derive(Default)]
struct Verdicts {
    verified: BTreeMap<String, Option<Identity>>,
    refused: Option<Error>,
}

impl Verdicts {
    fn identity(&self, name: &str) -> Option<&Identity> {
        self.verified.get(name)?.as_ref()
    }
}

#[async_trait]
impl Credentials for RequestCredentials {
    async fn authenticate(&self) -> Result<Option<Caller>, Error> {
        let (verdicts, requirements) =
            (&mut *self.verdicts.lock().await, &self.access.requirements);
        if let Some(met) = self.satisfy(verdicts, requirements).await? {
            let names = met.schemes.keys();
            let identities = names.filter_map(|name| Some((name, verdicts.identity(name)?)));
            return Ok(Some(Caller::of(identities)));
        }
        if !admits_anyone(requirements) {
            return Err(self.refusal(verdicts, requirements));
        }
        for name in self.access.schemes.keys() {
            if let Some(identity) = self.identify(verdicts, name).await? {
                return Ok(Some(Caller::of([(name, identity)])));
            }
        }
        // A caller with an expired token must hear so, rather than find its tasks gone.
        if verdicts.refused.is_some() {
            return Err(self.refusal(verdicts, requirements));
        }
        Ok(None)
    }

    async fn require(&self, requirements: &[SecurityRequirement]) -> Result<(), Error> {
        let verdicts = &mut *self.verdicts.lock().await;
        if admits_anyone(requirements) || self.satisfy(verdicts, requirements).await?.is_some() {
            return Ok(());
        }
        Err(self.refusal(verdicts, requirements))
    }

    fn challenge(&self, error: ErrorKind) -> String {
        let plain = &self.access.challenge;
        match error {
            ErrorKind::Unauthenticated if self.has_invalid_token.load(Relaxed) => {
                plain.replace(&table::challenge("Bearer"), table::INVALID_TOKEN)
            }
            ErrorKind::Unauthenticated => plain.clone(),
            ErrorKind::PermissionDenied => self.scope_challenge.get().cloned().unwrap_or_default(),
            _ => String::new(),
        }
    }
}

impl RequestCredentials {
    pub fn new(access: &Arc<Access>, metadata: &Arc<CallMetadata>) -> Self {
        Self {
            access: Arc::clone(access),
            metadata: Arc::clone(metadata),
            verdicts: Mutex::default(),
            has_invalid_token: false.into(),
            scope_challenge: OnceLock::new(),
        }
    }

    async fn satisfy<'a>(
        &self,
        verdicts: &mut Verdicts,
        requirements: &'a [SecurityRequirement],
    ) -> Result<Option<&'a SecurityRequirement>, Error> {
        for requirement in requirements {
            let mut met = !requirement.schemes.is_empty();
            for (name, scopes) in &requirement.schemes {
                let identity = self.identify(verdicts, name).await?;
                met &= identity.is_some_and(|it| scopes.list.iter().all(|s| it.scopes.contains(s)));
            }
            if met {
                return Ok(Some(requirement));
            }
        }
        Ok(None)
    }

    async fn identify<'a>(
        &self,
        verdicts: &'a mut Verdicts,
        name: &str,
    ) -> Result<Option<&'a Identity>, Error> {
        if !verdicts.verified.contains_key(name)
            && let Some((location, verifier)) = self.access.schemes.get(name)
            && let Some(value) = location.find(&self.metadata)
        {
            let (presented, metadata) = (!value.is_empty(), Arc::clone(&self.metadata));
            let guesses = &self.access.guesses;
            let peer = metadata.peer.map(|it| it.to_string()).unwrap_or_default();
            let delayed = match presented {
                true => guesses.delay(&peer, &value).await,
                false => None,
            };
            let credential = PresentedCredential { value, metadata };
            let identity = verifier.verify(credential).await?;
            if let (Some(_), Some(hash)) = (&identity, delayed) {
                guesses.accepted(hash);
            } else if presented && identity.is_none() {
                let refused = || Error::new(ErrorKind::Unauthenticated, table::CREDENTIALS_REFUSED);
                verdicts.refused = Some(guesses.refused(peer).unwrap_or_else(refused));
                (self.has_invalid_token).fetch_or(location.is_bearer(), Relaxed);
            }
            verdicts.verified.insert(name.to_owned(), identity);
        }
        Ok(verdicts.identity(name))
    }

    fn refusal(&self, verdicts: &Verdicts, requirements: &[SecurityRequirement]) -> Error {
        let alternatives = requirements.iter().map(|each| &each.schemes);
        let alternatives = Vec::from_iter(alternatives.filter(|each| !each.is_empty()));
        let is_verified = |name: &String| verdicts.identity(name).is_some();
        if let Some(schemes) = alternatives.iter().find(|it| it.keys().all(is_verified)) {
            let scopes = BTreeSet::from_iter(schemes.values().flat_map(|it| it.list.clone()));
            let mut declared = schemes.keys().filter_map(|it| self.access.schemes.get(it));
            if declared.any(|(location, _)| location.is_bearer()) {
                let is_plain = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
                let tokens = scopes.iter().filter(|it| it.bytes().all(is_plain)).cloned();
                let challenge = table::insufficient_scope(Vec::from_iter(tokens).join(" "));
                _ = self.scope_challenge.set(challenge);
            }
            let message = table::scopes_required(Vec::from_iter(scopes).join(", "));
            return Error::new(ErrorKind::PermissionDenied, message);
        }
        if let Some(error) = &verdicts.refused {
            return error.clone();
        }
        let hint = |name: &String| match self.access.schemes.get(name) {
            Some((location, _)) => location.hint(),
            None => name.clone(),
        };
        let wanted =
            (alternatives.iter()).map(|it| Vec::from_iter(it.keys().map(hint)).join(" and "));
        let message = table::credentials_required(Vec::from_iter(wanted).join(", or "));
        Error::new(ErrorKind::Unauthenticated, message)
    }
}
