//! The A2A project's draft Structured Input: questions whose answers have a schema.

use serde_json::Value;

/// Identifies the Structured Input extension, in a card and in the metadata of its parts.
pub const URI: &str =
    "https://github.com/a2aproject/experimental-ext-structured-input/tree/main/v1";

pub(crate) fn declare(card: &mut Value) {
    let description = "Questions come with the JSON Schema of their answer.";
    super::declare(
        card,
        URI,
        description,
        ("jsonschema_draft", "2020-12".into()),
    );
}

pub(crate) fn withdraw(card: &mut Value) {
    super::withdraw(card, URI);
}
