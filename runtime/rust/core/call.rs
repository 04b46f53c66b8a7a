//! What a service knows about the call it is answering.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::net::IpAddr;
use std::sync::{Arc, OnceLock};

use a2a_types::tables::server::{CALL_BYTES, VALUE_BYTES};
use a2a_types::{Error, ErrorKind, Metadata, PROTOCOL_VERSION, SecurityRequirement};
use async_trait::async_trait;
use http::{Extensions, HeaderMap};

use super::budget::{Budget, Hold};
use super::debug::debug_as;

/// An authenticated caller.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Caller {
    /// The scheme, issuer and subject together, such as `apiKey:ann`. It owns the caller's tasks.
    pub id: String,
    /// The name that the verifier gave, such as `ann`. Two schemes may give the same one.
    pub subject: String,
    /// What the caller's credentials grant.
    pub scopes: BTreeSet<String>,
    /// What else the verifier found, such as a token's claims.
    pub claims: Metadata,
}

/// What a binding knows of a call before it reads the parameters.
#[derive(Default)]
pub struct CallMetadata {
    /// The headers, or gRPC's metadata.
    pub headers: HeaderMap,
    /// The query's parameters that have a value.
    pub query: Vec<(String, String)>,
    /// The address that the call came from.
    pub peer: Option<IpAddr>,
    /// The URL that the card gives this caller.
    pub base_url: String,
    /// What the binding gives to verifiers.
    pub extensions: Extensions,
}

impl CallMetadata {
    /// A header, unless it is empty. The values of a repeated one are joined.
    pub fn header(&self, name: &str) -> Option<Cow<'_, str>> {
        let separator = if name == "cookie" { "; " } else { ", " };
        // A call has few headers, so comparing each name is quicker than hashing this one.
        let named =
            (self.headers.iter()).filter(|(key, _)| key.as_str().eq_ignore_ascii_case(name));
        let texts = named.map(|(_, value)| String::from_utf8_lossy(value.as_bytes()));
        let joined = texts.reduce(|all, next| format!("{all}{separator}{next}").into());
        joined.filter(|text| !text.is_empty())
    }

    /// The first value of a query parameter.
    pub fn query_value(&self, name: &str) -> Option<&str> {
        Some(&self.query.iter().find(|(key, _)| key == name)?.1)
    }
}

/// The credentials that came with a call.
#[async_trait]
pub(crate) trait Credentials: Send + Sync {
    /// Enforces the card's own requirements. Gives `None` for an anonymous caller.
    async fn authenticate(&self) -> Result<Option<Caller>, Error>;
    /// Fails unless one of the requirements is met.
    async fn require(&self, requirements: &[SecurityRequirement]) -> Result<(), Error>;
    /// How to ask for better ones after an error, as `WWW-Authenticate` says it.
    fn challenge(&self, error: ErrorKind) -> String;
}

/// The circumstances of one call. Clones are cheap, and the default is an anonymous call for tests.
#[derive(Clone, Default)]
pub struct CallContext(pub(crate) Arc<Call>);

/// The context as the pipeline fills it in.
#[derive(Default)]
pub(crate) struct Call {
    pub metadata: Arc<CallMetadata>,
    pub credentials: Option<Box<dyn Credentials>>,
    pub extensions: Vec<String>,
    pub budget: Budget,
    /// The share of the request's body, while the service has the call.
    pub body: parking_lot::Mutex<Hold>,
    pub caller: OnceLock<Caller>,
    pub tenant: OnceLock<String>,
    pub request_metadata: OnceLock<Arc<a2a_types::Metadata>>,
    pub version: OnceLock<&'static str>,
    pub activated: parking_lot::Mutex<Vec<String>>,
}

impl CallContext {
    /// Who is calling, or `None` when the card admits anonymous callers and this is one.
    pub fn caller(&self) -> Option<&Caller> {
        self.0.caller.get()
    }

    /// The metadata of a request that sends a message, for an admit hook.
    pub fn request_metadata(&self) -> Option<&a2a_types::Metadata> {
        self.0.request_metadata.get().map(|it| &**it)
    }

    /// The tenant that the request names, in its path or its parameters.
    pub fn tenant(&self) -> Option<&str> {
        self.0.tenant.get().map(String::as_str)
    }

    /// The request's headers.
    pub fn headers(&self) -> &HeaderMap {
        &self.0.metadata.headers
    }

    /// The protocol version that the caller speaks. The service sees 1.0 types either way.
    pub fn version(&self) -> &'static str {
        self.0.version.get().unwrap_or(&PROTOCOL_VERSION)
    }

    /// The URIs of the extensions that the caller asks for.
    pub fn extensions(&self) -> &[String] {
        &self.0.extensions
    }

    /// The server's public URL, or else the one by which this caller reached it.
    pub fn base_url(&self) -> String {
        self.0.metadata.base_url.clone()
    }

    /// The address that the call came from, where the binding knows it.
    pub fn peer(&self) -> Option<IpAddr> {
        self.0.metadata.peer
    }

    /// The memory that all calls of the server share.
    pub fn budget(&self) -> &Budget {
        &self.0.budget
    }

    /// Hands the body's share to the call, or takes it back. If the caller leaves in between, it
    /// stays for as long as the handler does.
    pub(crate) fn swap_body(&self, hold: &mut Hold) {
        std::mem::swap(hold, &mut self.0.body.lock());
    }

    /// What the call takes of the budget beside its body.
    pub(crate) fn weight(&self) -> u64 {
        let CallMetadata { headers, query, .. } = &*self.0.metadata;
        let weight = |name: &str, size: usize| (name.len() + size) as u64 + VALUE_BYTES;
        let headers = headers
            .iter()
            .map(|(key, it)| weight(key.as_str(), it.len()));
        let query = query.iter().map(|(key, it)| weight(key, it.len()));
        CALL_BYTES + headers.chain(query).sum::<u64>()
    }

    /// Tells the caller that an extension it asked for is in effect.
    ///
    /// This travels in a header, so on a stream it must come before the first event.
    pub fn activate(&self, uri: &str) {
        let mut activated = self.0.activated.lock();
        let is_in = |uris: &[String]| uris.iter().any(|each| each == uri);
        if is_in(&self.0.extensions) && !is_in(&activated) {
            activated.push(uri.to_owned());
        }
    }

    /// Fails unless the request's credentials meet one of `requirements`, such as a skill's.
    pub async fn require(&self, requirements: &[SecurityRequirement]) -> Result<(), Error> {
        match &self.0.credentials {
            Some(credentials) => credentials.require(requirements).await,
            None if admits_anyone(requirements) => Ok(()),
            None => Err(ErrorKind::Unauthenticated.into()),
        }
    }
}

// The headers stay out, since they hold the credentials.
debug_as!(CallContext, |it| caller: it.caller().map(|caller| &caller.id), tenant: it.tenant(),
    version: it.version(), extensions: it.extensions());

/// Whether a caller with no credentials meets the requirements.
pub(crate) fn admits_anyone(requirements: &[SecurityRequirement]) -> bool {
    requirements.is_empty() || requirements.iter().any(|each| each.schemes.is_empty())
}
