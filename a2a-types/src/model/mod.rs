//! The protocol's messages and enums.
//!
//! Their doc comments become the documentation in every generated language, so they hold no Rust.

mod card;
mod checks;
mod content;
mod events;
mod oauth;
mod push;
mod requests;
mod security;
mod task;

pub use card::*;
pub use content::*;
pub use events::*;
pub use oauth::*;
pub use push::*;
pub use requests::*;
pub use security::*;
pub use task::*;

/// A JSON object whose keys are the user's: protobuf's `Struct`.
pub type Metadata = serde_json::Map<String, serde_json::Value>;

/// A random UUID, for a message, task, context or artifact.
pub fn new_id() -> String {
    let mut buffer = uuid::Uuid::encode_buffer();
    uuid::Uuid::new_v4()
        .hyphenated()
        .encode_lower(&mut buffer)
        .to_owned()
}
