//! Signed Agent Cards: JWS with ES256, RS256 or EdDSA over the card's RFC 8785 form.
//!
//! The command line compiles this module too, so it imports nothing from the rest of the crate.

mod card;
pub(crate) mod keys;

pub use card::{SignatureError, sign_card, verify_card};
pub use keys::{InvalidKey, SigningKey, TrustStore};
