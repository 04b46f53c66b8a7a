//! The keys that sign cards, and those that are trusted to have.

use std::fmt;

use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jsonwebtoken::Algorithm::{self, ES256, EdDSA, RS256};
use jsonwebtoken::jwk::Jwk;
use jsonwebtoken::{DecodingKey, EncodingKey, crypto};
use serde_json::{Value, json};

/// A key that cannot be used for cards.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected {0}: P-256, Ed25519, or RSA of at least 2048 bits")]
pub struct InvalidKey(&'static str);

/// A private key, and the id by which verifiers know it.
#[derive(Clone)]
pub struct SigningKey {
    pub(super) algorithm: Algorithm,
    pub(super) kid: String,
    key: EncodingKey,
}

impl SigningKey {
    /// Reads a private key. Its type decides the algorithm.
    pub fn from_pem(pem: impl AsRef<[u8]>, kid: impl Into<String>) -> Result<Self, InvalidKey> {
        let pem = pem.as_ref();
        let ec_key = EncodingKey::from_ec_pem(pem).ok().or_else(|| sec1_key(pem));
        let candidates = [
            (ES256, ec_key),
            (EdDSA, EncodingKey::from_ed_pem(pem).ok()),
            (RS256, EncodingKey::from_rsa_pem(pem).ok()),
        ];
        // The library looks inside a key only when it is used.
        let (algorithm, key) = (candidates.into_iter())
            .filter_map(|(algorithm, key)| Some((algorithm, key?)))
            .find(|(algorithm, key)| crypto::sign(b"", key, *algorithm).is_ok())
            .ok_or(InvalidKey("an unencrypted private key in PEM"))?;
        Ok(Self {
            algorithm,
            kid: kid.into(),
            key,
        })
    }

    pub(super) fn sign(&self, input: &str) -> String {
        crypto::sign(input.as_bytes(), &self.key, self.algorithm)
            .expect("the key signed when it was read")
    }

    fn public_key(&self) -> Option<(Algorithm, DecodingKey)> {
        let jwk = Jwk::from_encoding_key(&self.key, self.algorithm).ok()?;
        Some((self.algorithm, DecodingKey::from_jwk(&jwk).ok()?))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("SigningKey"))
            .field("algorithm", &self.algorithm)
            .field("kid", &self.kid)
            .finish_non_exhaustive()
    }
}

/// Reads the form that `openssl ecparam -genkey` writes, which `jsonwebtoken` does not.
fn sec1_key(pem: &[u8]) -> Option<EncodingKey> {
    let text = str::from_utf8(pem).ok()?;
    let (_, rest) = text.split_once("-----BEGIN EC PRIVATE KEY-----")?;
    let body: String = rest.split_once('-')?.0.split_whitespace().collect();
    let der = BASE64_STANDARD.decode(body).ok()?;
    let pair = EcdsaKeyPair::from_private_key_der(&ECDSA_P256_SHA256_FIXED_SIGNING, &der).ok()?;
    Some(EncodingKey::from_ec_der(pair.to_pkcs8v1().ok()?.as_ref()))
}

/// Tells the curve by the size of the point: a tag and two coordinates.
fn is_p256(key: &DecodingKey) -> bool {
    key.try_get_as_bytes()
        .is_ok_and(|point| point.len() == 1 + 2 * 32)
}

/// The keys of a JSON Web Key Set, or the one key that was given in its place.
pub(crate) fn listed_keys(jwks: &Value) -> &[Value] {
    (jwks["keys"].as_array()).map_or(std::slice::from_ref(jwks), Vec::as_slice)
}

/// The public keys whose signatures a caller accepts.
#[derive(Clone, Debug)]
pub struct TrustStore {
    keys: Vec<TrustedKey>,
}

impl TrustStore {
    /// Trusts one key. Without a `kid`, it is tried whatever id a signature gives.
    pub fn from_pem(pem: impl AsRef<[u8]>, kid: Option<&str>) -> Result<Self, InvalidKey> {
        let pem = pem.as_ref();
        let (algorithm, key) = (SigningKey::from_pem(pem, "").ok())
            .and_then(|private| private.public_key())
            .or_else(|| Some((ES256, DecodingKey::from_ec_pem(pem).ok().filter(is_p256)?)))
            .or_else(|| Some((EdDSA, DecodingKey::from_ed_pem(pem).ok()?)))
            .or_else(|| Some((RS256, DecodingKey::from_rsa_pem(pem).ok()?)))
            .ok_or(InvalidKey("a public key in PEM"))?;
        let kid = kid.map(str::to_owned);
        Ok(Self {
            keys: vec![TrustedKey {
                algorithm,
                kid,
                key,
            }],
        })
    }

    /// Trusts the signature keys of a JSON Web Key Set, or one JSON Web Key. Others are skipped.
    pub fn from_jwks(jwks: &Value) -> Result<Self, InvalidKey> {
        let keys = Vec::from_iter(listed_keys(jwks).iter().filter_map(TrustedKey::from_jwk));
        if keys.is_empty() {
            return Err(InvalidKey("a JWKS with a key for signatures"));
        }
        Ok(Self { keys })
    }

    /// The keys that a protected header names. Each has one algorithm, which no header can change.
    pub(super) fn keys_for(&self, header: &Value) -> Vec<&TrustedKey> {
        // No JWS extension is supported, so one that is marked critical cannot be honored.
        let kid = header["kid"]
            .as_str()
            .filter(|_| header.get("crit").is_none());
        let is_named = |key: &&TrustedKey| {
            kid.is_some_and(|kid| key.kid.as_deref().is_none_or(|own| own == kid))
                && header["alg"] == json!(key.algorithm)
        };
        self.keys.iter().filter(is_named).collect()
    }
}

#[derive(Clone, Debug)]
pub(super) struct TrustedKey {
    algorithm: Algorithm,
    kid: Option<String>,
    key: DecodingKey,
}

impl TrustedKey {
    fn from_jwk(jwk: &Value) -> Option<Self> {
        let text = |name: &str| jwk[name].as_str();
        let algorithm = match (text("kty")?, text("crv")) {
            ("EC", Some("P-256")) => ES256,
            ("OKP", Some("Ed25519")) => EdDSA,
            ("RSA", _) => RS256,
            _ => return None,
        };
        let key = match algorithm {
            ES256 => DecodingKey::from_ec_components(text("x")?, text("y")?),
            EdDSA => DecodingKey::from_ed_components(text("x")?),
            _ => DecodingKey::from_rsa_components(text("n")?, text("e")?),
        };
        let may_verify = text("use").is_none_or(|purpose| purpose == "sig")
            && text("alg").is_none_or(|name| json!(algorithm) == name)
            && (jwk["key_ops"].as_array()).is_none_or(|it| it.contains(&json!("verify")));
        let kid = text("kid").map(str::to_owned);
        may_verify.then_some(Self {
            algorithm,
            kid,
            key: key.ok()?,
        })
    }

    pub(super) fn verifies(&self, input: &str, signature: &str) -> bool {
        crypto::verify(signature, input.as_bytes(), &self.key, self.algorithm).unwrap_or(false)
    }
}
