use std::path::PathBuf;
use std::sync::Arc;

use a2a_types::{AgentCard, AgentInterface, SecurityRequirement};
use serde_json::Value;

use super::folded::Folded;
use super::written::Written;
use crate::diagnostic::{Location, Report};
use crate::ir::{Shape, Types};

/// All that the generator knows of one agent.
#[derive(Clone, Debug)]
pub struct Agent {
    /// What keys its media types, its generated names and its stored tasks: by default, its name.
    pub id: String,
    /// The name of its module, if the user chose one.
    pub module: Option<String>,
    /// The public card, without the interfaces and signatures that its server adds.
    pub card: AgentCard,
    /// The card for authenticated callers, if a skill is shown only there.
    pub extended_card: Option<AgentCard>,
    /// Where the source says that the agent is served. A contract need not say.
    pub interfaces: Vec<AgentInterface>,
    /// The types of all payloads.
    pub types: Types,
    /// The skills of both cards, in their order.
    pub skills: Vec<Skill>,
    /// Where the source starts.
    pub location: Location,
    /// The local files that it was read from.
    pub files: Vec<PathBuf>,
    /// What was read past, for the user to see.
    pub warnings: Report,
    pub(crate) written: Arc<Written>,
    /// Only while stubs are generated: what the schemas of a large contract lack.
    pub(crate) folded: Option<Arc<Folded>>,
}

/// One thing that an agent does.
#[derive(Clone, Debug)]
pub struct Skill {
    /// Distinct within the agent, and any text at all.
    pub id: String,
    /// For people.
    pub name: String,
    /// Empty if the source says no more than the name.
    pub description: String,
    /// After this long its task fails.
    pub timeout_seconds: Option<u32>,
    /// Whether only the extended card shows it.
    pub extended_only: bool,
    /// Whether callers should stop using it.
    pub deprecated: bool,
    /// A caller must meet one of these, besides the card's own.
    pub security: Vec<SecurityRequirement>,
    /// The request. A skill without one is untyped, and has no other payload either.
    pub input: Option<Payload>,
    /// The result.
    pub output: Option<Payload>,
    /// Each chunk that is sent before the result.
    pub stream: Option<Payload>,
    /// The questions that it may ask back, in the order of their names.
    pub asks: Vec<Question>,
    /// The media types of the files that may come with the request.
    pub input_files: Vec<String>,
    /// The media types of the files that may come with the result.
    pub output_files: Vec<String>,
    /// The metadata of the request's message.
    pub input_metadata: Option<Payload>,
    /// The metadata of the result's part.
    pub output_metadata: Option<Payload>,
    /// Where it is written.
    pub location: Location,
}

impl Skill {
    /// The input, the output, the chunk, each answer and the metadata.
    pub fn payloads(&self) -> impl Iterator<Item = &Payload> {
        let own = [&self.input, &self.output, &self.stream]
            .into_iter()
            .flatten();
        let answers = self.asks.iter().map(|question| &question.answer);
        own.chain(answers)
            .chain(&self.input_metadata)
            .chain(&self.output_metadata)
    }

    pub(super) fn payloads_mut(&mut self) -> impl Iterator<Item = &mut Payload> {
        let own = [
            &mut self.input,
            &mut self.output,
            &mut self.stream,
            &mut self.input_metadata,
            &mut self.output_metadata,
        ];
        let answers = self.asks.iter_mut().map(|question| &mut question.answer);
        own.into_iter().flatten().chain(answers)
    }
}

/// A question that a skill may ask its caller.
#[derive(Clone, Debug)]
pub struct Question {
    /// Distinct within the skill, and any text at all.
    pub name: String,
    /// What the caller sends back.
    pub answer: Payload,
}

/// The content of a data part.
#[derive(Clone, Debug)]
pub struct Payload {
    /// What labels the part.
    pub media_type: String,
    /// A JSON Schema 2020-12 that needs nothing outside itself.
    pub schema: Value,
    /// Its type, in [`Agent::types`].
    pub shape: Shape,
    /// The author's own Rust type, which Rust's stubs then use in place of a generated one.
    pub rust_type: Option<String>,
    /// Where its schema is written.
    pub location: Location,
}
