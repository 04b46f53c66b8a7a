//! The hook that checks one credential.

use std::collections::BTreeSet;
use std::sync::Arc;

use a2a_types::{Error, Metadata};
use futures_util::future::BoxFuture;
use http::{Extensions, HeaderMap};

use crate::core::call::CallMetadata;

/// Checks the credentials of one security scheme.
///
/// An async closure from [`PresentedCredential`] to `Result<Option<Identity>, Error>` is one.
pub trait Verifier: Send + Sync + 'static {
    /// Says whose credential this is, or `None` to refuse it. An error goes to the caller.
    fn verify(&self, credential: PresentedCredential) -> Verifying<'_>;
}

pub(super) type Verifying<'a> = BoxFuture<'a, Result<Option<Identity>, Error>>;

impl<F, Verdict> Verifier for F
where
    F: Fn(PresentedCredential) -> Verdict + Send + Sync + 'static,
    Verdict: Future<Output = Result<Option<Identity>, Error>> + Send + 'static,
{
    fn verify(&self, credential: PresentedCredential) -> Verifying<'_> {
        Box::pin(self(credential))
    }
}

/// What a request holds for one security scheme.
pub struct PresentedCredential {
    pub(super) value: String,
    pub(super) metadata: Arc<CallMetadata>,
}

impl PresentedCredential {
    /// The API key, or what follows the scheme in `Authorization`. Empty for mutual TLS.
    pub fn value(&self) -> &str {
        &self.value
    }

    /// The request's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.metadata.headers
    }

    /// Whatever the listener or a middleware has attached, such as a client's certificate.
    pub fn extensions(&self) -> &Extensions {
        &self.metadata.extensions
    }
}

/// Whom a verifier found a credential to belong to.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Identity {
    /// The owner's name.
    pub subject: String,
    /// Who vouches for the subject. The same subject from another issuer is another caller.
    pub issuer: Option<String>,
    /// What the credential grants.
    pub scopes: BTreeSet<String>,
    /// Anything else that handlers should know.
    pub claims: Metadata,
}

impl Identity {
    /// An identity with no issuer, scopes or claims.
    pub fn new(subject: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            ..Self::default()
        }
    }
}
