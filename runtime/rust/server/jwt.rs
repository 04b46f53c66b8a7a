//! Verifies bearer JWTs.

use std::collections::BTreeSet;
use std::sync::Arc;

use a2a_types::tables::identity::{COGNITO_URLS, ENTRA_URLS, LEEWAY_SECONDS, MIN_SECRET_BYTES};
use a2a_types::{Error, Metadata};
use jsonwebtoken::errors::ErrorKind as Fault;
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, Validation};
use serde_json::Value;

use super::jwks::{Key, RemoteKeys, parse_keys};
use super::verifier::Verifying;
use super::{Identity, PresentedCredential, SetupError, Verifier};

/// Accepts a signed, unexpired JWT from one issuer that is meant for one audience.
///
/// Scopes come from the claim `scope` or `scp`.
#[derive(Clone)]
pub struct JwtVerifier {
    issuer: String,
    audiences: Vec<String>,
    provider: Option<TokenProvider>,
    keys: Keys,
}

/// An identity provider whose tokens have rules of their own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum TokenProvider {
    /// Microsoft Entra ID, which gives an application roles where it gives a user scopes.
    Entra,
    /// Amazon Cognito, whose access tokens have no audience, and name only the app that asked.
    Cognito,
}

#[derive(Clone)]
enum Keys {
    Public(Arc<[Key]>),
    Remote(Arc<RemoteKeys>),
    Secret(Arc<[Key]>),
}

impl JwtVerifier {
    /// Checks signatures against the keys that the issuer's metadata names.
    pub fn from_issuer(issuer: &str, audience: &str) -> Result<Self, SetupError> {
        let keys = RemoteKeys::new(issuer, None)?;
        Self::new(issuer, audience, Keys::Remote(keys.into()))
    }

    /// Checks signatures against the keys that the issuer publishes at `url`.
    pub fn from_jwks_url(issuer: &str, audience: &str, url: &str) -> Result<Self, SetupError> {
        let keys = RemoteKeys::new(issuer, Some(url))?;
        Self::new(issuer, audience, Keys::Remote(keys.into()))
    }

    /// Checks signatures against a public key as PEM, or a JWK or JWKS as JSON text.
    pub fn from_key(issuer: &str, audience: &str, key: &str) -> Result<Self, SetupError> {
        let text = key.trim_start_matches('\u{feff}').trim().as_bytes();
        let from_pem = || {
            DecodingKey::from_rsa_pem(text)
                .or_else(|_| DecodingKey::from_ec_pem(text))
                .or_else(|_| DecodingKey::from_ed_pem(text))
                .ok()
        };
        let keys = parse_keys(text).or_else(|| from_pem().map(only));
        let expected = "a JWT key is an RSA, EC or Ed25519 public key, as PEM, a JWK or a JWKS";
        let keys = keys.ok_or(SetupError::new(expected))?;
        Self::new(issuer, audience, Keys::Public(keys))
    }

    /// Checks HMAC signatures against a shared secret.
    pub fn from_secret(issuer: &str, audience: &str, secret: &str) -> Result<Self, SetupError> {
        match DecodingKey::from_secret(secret.as_bytes()) {
            Ok(key) if secret.len() as u64 >= MIN_SECRET_BYTES => {
                Self::new(issuer, audience, Keys::Secret(only(key)))
            }
            _ => Err(SetupError::new(format!(
                "a JWT secret needs at least {MIN_SECRET_BYTES} bytes"
            ))),
        }
    }

    /// Accepts tokens for this audience too.
    #[must_use]
    pub fn or_audience(mut self, audience: impl Into<String>) -> Self {
        self.audiences.push(audience.into());
        self
    }

    /// Applies this provider's rules to an issuer whose URL does not show that it is one.
    #[must_use]
    pub fn provider(mut self, provider: TokenProvider) -> Self {
        self.provider = Some(provider);
        self
    }

    fn new(issuer: &str, audience: &str, keys: Keys) -> Result<Self, SetupError> {
        if issuer.is_empty() || audience.is_empty() {
            return Err(SetupError::new(
                "a JWT verifier needs an issuer and an audience",
            ));
        }
        let is_at = |urls: &[&str]| urls.iter().any(|url| issuer.starts_with(url));
        let entra = is_at(ENTRA_URLS).then_some(TokenProvider::Entra);
        Ok(Self {
            issuer: issuer.to_owned(),
            audiences: vec![audience.to_owned()],
            provider: entra.or(is_at(COGNITO_URLS).then_some(TokenProvider::Cognito)),
            keys,
        })
    }

    async fn check(&self, token: &str) -> Result<Result<Identity, Fault>, Error> {
        let Ok(header) = jsonwebtoken::decode_header(token) else {
            return Ok(Err(Fault::InvalidToken));
        };
        if (header.alg.family() == AlgorithmFamily::Hmac) != matches!(self.keys, Keys::Secret(_)) {
            return Ok(Err(Fault::InvalidAlgorithm));
        }
        Ok(match &self.keys {
            Keys::Public(keys) | Keys::Secret(keys) => self.decode(token, &header, keys),
            Keys::Remote(remote) => {
                self.decode(token, &header, &remote.get(header.kid.as_deref()).await?)
            }
        })
    }

    fn decode(&self, token: &str, header: &Header, keys: &[Key]) -> Result<Identity, Fault> {
        let mut checks = Validation::new(header.alg);
        checks.set_issuer(&[&self.issuer]);
        checks.validate_aud = false;
        checks.set_required_spec_claims(&["iss", "exp"]);
        checks.validate_nbf = true;
        checks.leeway = LEEWAY_SECONDS;
        let is_named =
            |key: &&Key| header.kid.is_none() || key.kid.is_none() || key.kid == header.kid;
        let mut fault = Fault::InvalidSignature;
        for key in keys.iter().filter(is_named) {
            match jsonwebtoken::decode(token, &key.material, &checks) {
                Ok(verified) => return self.identity(verified.claims),
                Err(error) => fault = error.into_kind(),
            }
        }
        Err(fault)
    }

    fn is_audience(&self, claims: &Metadata) -> bool {
        let names_app = self.provider == Some(TokenProvider::Cognito)
            && claims.get("token_use").is_some_and(|it| it == "access");
        let is_ours = |named: &Value| self.audiences.iter().any(|ours| named == ours);
        match (claims.get("aud")).or_else(|| claims.get("client_id").filter(|_| names_app)) {
            Some(Value::Array(named)) => named.iter().any(is_ours),
            named => named.is_some_and(is_ours),
        }
    }

    fn identity(&self, claims: Metadata) -> Result<Identity, Fault> {
        if !self.is_audience(&claims) {
            return Err(Fault::InvalidAudience);
        }
        let subject = claims.get("sub").and_then(Value::as_str);
        let subject = subject.filter(|it| !it.is_empty());
        let roles = (claims.get("roles")).filter(|_| self.provider == Some(TokenProvider::Entra));
        let scopes = match claims.get("scope").or(claims.get("scp")).or(roles) {
            Some(Value::String(text)) => text.split_whitespace().map(str::to_owned).collect(),
            Some(Value::Array(items)) => {
                (items.iter().filter_map(|it| it.as_str().map(Into::into))).collect()
            }
            _ => BTreeSet::new(),
        };
        Ok(Identity {
            subject: subject.ok_or(Fault::InvalidSubject)?.to_owned(),
            issuer: Some(self.issuer.clone()),
            scopes,
            claims,
        })
    }
}

impl Verifier for JwtVerifier {
    fn verify(&self, credential: PresentedCredential) -> Verifying<'_> {
        Box::pin(async move {
            let log = |fault: &Fault| tracing::info!("refused a token: {fault:?}");
            Ok(self.check(credential.value()).await?.inspect_err(log).ok())
        })
    }
}

fn only(material: DecodingKey) -> Arc<[Key]> {
    Arc::new([Key {
        kid: None,
        material,
    }])
}
