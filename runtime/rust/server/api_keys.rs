//! Verifies API keys.

use std::collections::BTreeMap;
use std::future;
use std::str::FromStr;

use aws_lc_rs::constant_time::verify_slices_are_equal;
use aws_lc_rs::digest::{SHA256, digest};

use super::verifier::Verifying;
use super::{Identity, PresentedCredential, SetupError, Verifier};

/// Accepts a fixed set of secrets, each belonging to a named caller.
///
/// It also parses from `ann:key-a,bo:key-b`, the form for an environment variable.
#[derive(Clone)]
pub struct ApiKeyVerifier {
    by_digest: BTreeMap<Vec<u8>, Identity>,
}

impl ApiKeyVerifier {
    /// Takes pairs of caller and secret. A caller may hold two keys while one replaces the other.
    pub fn new(
        keys: impl IntoIterator<Item = (impl Into<String>, impl AsRef<str>)>,
    ) -> Result<Self, SetupError> {
        let mut by_digest = BTreeMap::new();
        for (name, key) in keys {
            let (name, key) = (name.into(), key.as_ref());
            if name.is_empty() || key.is_empty() {
                let message = "every API key needs a caller and a secret, as in ann:secret";
                return Err(SetupError::new(message));
            }
            let hashed = digest(&SHA256, key.as_bytes()).as_ref().to_vec();
            if by_digest.insert(hashed, Identity::new(&name)).is_some() {
                let message = format!("the API key of {name:?} is listed twice");
                return Err(SetupError::new(message));
            }
        }
        Ok(Self { by_digest })
    }

    /// Grants scopes to a caller.
    #[must_use]
    pub fn with_scopes(mut self, caller: &str, scopes: &[&str]) -> Self {
        for identity in self.by_digest.values_mut() {
            if identity.subject == caller {
                identity.scopes.extend(scopes.iter().map(|&it| it.into()));
            }
        }
        self
    }
}

impl FromStr for ApiKeyVerifier {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        let entries = text
            .split(',')
            .map(|entry| entry.split_once(':').unwrap_or_default());
        Self::new(entries.map(|(name, key)| (name.trim(), key.trim())))
    }
}

impl Verifier for ApiKeyVerifier {
    /// Compares the credential with every key, in time that depends on none of them.
    fn verify(&self, credential: PresentedCredential) -> Verifying<'_> {
        let presented = digest(&SHA256, credential.value().as_bytes());
        let mut found = None;
        for (known, identity) in &self.by_digest {
            if verify_slices_are_equal(known, presented.as_ref()).is_ok() {
                found = Some(identity);
            }
        }
        Box::pin(future::ready(Ok(found.cloned())))
    }
}
