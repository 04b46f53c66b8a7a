//! The draft Structured Input: a question carries a schema, and is repeated until an answer fits.

use a2a_types::tables::skills::STRUCTURED_INPUT_URI;
use a2a_types::{Message, Metadata, Part};
use serde_json::{Value, json};

/// A question that a task waits on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Question {
    /// Its name in the contract.
    pub name: String,
    /// The agent's words, for people.
    pub prompt: String,
    /// Tells it from the task's other questions, those of the same name too.
    pub id: String,
    /// The JSON Schema of its answer.
    pub schema: Value,
}

/// The question that an agent's message asks, if it is a typed one.
pub fn read_question(message: &Message) -> Option<Question> {
    let mut parts = tagged(message, "input_schema");
    let (part, id) = parts.find_map(|part| Some((part, tag(part)["id"].as_str()?)))?;
    Some(Question {
        name: id.rsplit_once('#').unwrap_or_default().0.to_owned(),
        prompt: message.text(),
        id: id.to_owned(),
        schema: part.as_data().cloned().unwrap_or_default(),
    })
}

/// Marks a data part as the answer to a question.
pub fn answer_part(question: &Question, part: Part) -> Part {
    with_tag(part, json!({"type": "structured_input", "id": question.id}))
}

pub(super) fn with_tag(part: Part, tag: Value) -> Part {
    let entry = (STRUCTURED_INPUT_URI.to_owned(), tag);
    part.with_metadata(Metadata::from_iter([entry]))
}

pub(super) fn tagged<'a>(
    message: &'a Message,
    kind: &'static str,
) -> impl Iterator<Item = &'a Part> {
    let parts = message.parts.iter();
    parts.filter(move |part| tag(part)["type"] == kind)
}

pub(super) fn tag(part: &Part) -> &Value {
    let metadata = part.metadata.as_ref();
    (metadata.and_then(|it| it.get(STRUCTURED_INPUT_URI))).unwrap_or(&Value::Null)
}
