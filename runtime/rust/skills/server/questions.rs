//! Asks a skill's questions, and repeats one until an answer fits.

use std::collections::HashMap;

use a2a_types::tables::skills as table;
use a2a_types::{Message, Part, Violation};
use serde_json::{Value, json};

use super::context::{Ending, Stop};
use super::outline::outline;
use super::text::read_text;
use crate::engine::{IntoMessage, Outcome};
use crate::skills::media_types::describe;
use crate::skills::structured_input::{Question, read_question, tag, tagged, with_tag};

/// The latest valid answer to each question, by the question's name.
pub(super) type Answers = HashMap<String, Part>;
/// What checks the answer to each question, by the question's name.
pub(super) type Checks = HashMap<String, Box<Check>>;
pub(super) type Check = dyn Fn(&Part) -> Result<(), Vec<Violation>> + Send + Sync;

/// What a task's messages have settled.
#[derive(Default)]
pub(super) struct Review {
    pub answers: Answers,
    /// The last question again, if the last message does not answer it.
    pub repeat: Option<Vec<Part>>,
}

/// Ends a turn with a question, after these messages.
pub(super) fn ask(
    name: &str,
    schema: Value,
    mut prompt: String,
    history: &[Message],
    as_text: bool,
) -> Stop {
    if as_text {
        // One text part, since some frameworks read only the first.
        prompt += &table::answer_with(outline(&schema));
    }
    let turn = history.len() / 2 + 1;
    let tag = json!({"type": "input_schema", "id": format!("{name}#{turn}")});
    let schema = Part::data(schema).with_media_type("application/schema+json");
    let message = [Part::text(prompt), with_tag(schema, tag)].into_message();
    Stop(Ending::Pause(Outcome::ask, Box::new(message)))
}

/// Goes through a task's messages: the request, then each question and the reply to it.
pub(super) fn review(
    history: &[Message],
    latest: &Message,
    checks: &Checks,
    as_text: bool,
) -> Review {
    let (mut review, mut first_asked) = (Review::default(), HashMap::new());
    // A message's place tells who sent it. Its role is only what the sender claims.
    for exchange in history.get(1..).unwrap_or_default().chunks(2) {
        let (asked, reply) = (&exchange[0], exchange.get(1).unwrap_or(latest));
        review.repeat = None;
        let Some(question) = read_question(asked) else {
            continue;
        };
        let Some(check) = checks.get(&question.name) else {
            continue;
        };
        let first = first_asked.entry(question.id.clone()).or_insert(asked);
        let mut again = first.parts.clone();
        match offered(reply, &question).map(|part| part.and_then(|it| check(&it).map(|()| it))) {
            Some(Ok(part)) => {
                review.answers.insert(question.name, part);
                continue;
            }
            Some(Err(faults)) => {
                if as_text {
                    let cause = Vec::from_iter(faults.iter().map(describe)).join("; ");
                    let prompt = again[0].as_text().unwrap_or_default();
                    again[0] = Part::text(table::unfit_answer(cause) + prompt);
                }
                again.push(validation_error(&faults));
            }
            None => {}
        }
        review.repeat = Some(again);
    }
    review
}

/// The one value that is meant for this question. Clients need not know the draft to send it.
fn offered(reply: &Message, question: &Question) -> Option<Result<Part, Vec<Violation>>> {
    let mut parts = Vec::from_iter(tagged(reply, "structured_input"));
    if parts.is_empty() {
        parts.extend(reply.parts.iter().filter(|part| part.as_data().is_some()));
    }
    if parts.is_empty() && !reply.text().trim().is_empty() {
        return Some(read_text(&reply.text(), &question.schema).map(Part::data));
    }
    let [part] = parts[..] else { return None };
    let id = &tag(part)["id"];
    (id.is_null() || *id == question.id).then(|| Ok(part.clone()))
}

fn validation_error(faults: &[Violation]) -> Part {
    let errors = Value::from_iter(faults.iter().map(|fault| {
        json!({"keywordLocation": "", "instanceLocation": fault.pointer, "error": fault.description})
    }));
    let errors = Part::data(json!({"valid": false, "errors": errors}));
    with_tag(errors, json!({"type": "validation_error"}))
}
