//! Signs a card, and verifies one.

use a2a_types::compat::read_card;
use a2a_types::{AgentCard, AgentCardSignature, Model, parse_json};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::{SigningKey, TrustStore};

/// Later signatures are ignored, which bounds the work that a card can cause.
const MAX_SIGNATURES: usize = 16;

/// Why a card's signature was not accepted.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SignatureError {
    /// The card has no signatures.
    #[error("the card is not signed")]
    Unsigned,
    /// No signature names a key of the trust store, with that key's algorithm.
    #[error("no signature of the card is by a trusted key")]
    Untrusted,
    /// The card was changed after it was signed, or was signed with another key.
    #[error("the signature does not match the card")]
    Mismatch,
    /// The signature is good, but what it covers is not a usable card.
    #[error(transparent)]
    Card(#[from] a2a_types::compat::CardError),
}

/// Adds a signature to a card. Those that it has are kept, so that keys can be rotated.
pub fn sign_card(mut card: AgentCard, key: &SigningKey) -> AgentCard {
    let header = json!({"alg": key.algorithm, "kid": key.kid, "typ": "JOSE"});
    let protected = BASE64_URL_SAFE_NO_PAD.encode(canonical(&header));
    let signature = key.sign(&signing_input(&protected, &payload(card.to_value())));
    card.signatures
        .push(AgentCardSignature::new(protected, signature));
    card
}

/// Reads a card as it was received, if a trusted key signed it.
///
/// The result is built from the signed bytes alone. Whatever else came with them, such as the
/// 0.3 fields of a dual card, is left out. A key or a `jku` that the card offers is never used.
pub fn verify_card(json: &Value, trust: &TrustStore) -> Result<AgentCard, SignatureError> {
    let signatures = json["signatures"].as_array().filter(|it| !it.is_empty());
    let signatures = signatures.ok_or(SignatureError::Unsigned)?;
    // The specification's form, then the whole document, as a 0.3 or a newer agent signs it.
    let modeled = AgentCard::from_deserializer(json).map(|card| card.to_value());
    let payloads = Vec::from_iter(modeled.into_iter().chain([json.clone()]).map(payload));

    let mut failure = SignatureError::Untrusted;
    for entry in signatures.iter().take(MAX_SIGNATURES) {
        let (Some(protected), Some(signature)) =
            (entry["protected"].as_str(), entry["signature"].as_str())
        else {
            continue;
        };
        for key in trust.keys_for(&decode_header(protected).unwrap_or_default()) {
            failure = SignatureError::Mismatch;
            let is_signed = |it: &&Vec<u8>| key.verifies(&signing_input(protected, it), signature);
            if let Some(covered) = payloads.iter().find(is_signed) {
                let mut card = read_card(parse_json(covered).unwrap_or_default())?;
                card.signatures = vec![AgentCardSignature::new(protected, signature)];
                return Ok(card);
            }
        }
    }
    Err(failure)
}

fn payload(mut card: Value) -> Vec<u8> {
    if let Value::Object(card) = &mut card {
        card.remove("signatures");
    }
    canonical(&card)
}

fn canonical(json: &Value) -> Vec<u8> {
    serde_json_canonicalizer::to_vec(json).expect("a `Value` holds only finite numbers")
}

fn signing_input(protected: &str, payload: &[u8]) -> String {
    format!("{protected}.{}", BASE64_URL_SAFE_NO_PAD.encode(payload))
}

fn decode_header(protected: &str) -> Option<Value> {
    parse_json(&BASE64_URL_SAFE_NO_PAD.decode(protected).ok()?).ok()
}
