//! The message that begins a task, checked against its skill before it is sent.

use std::fmt;

use a2a_codegen::contract::{Agent, Skill};
use a2a_codegen_runtime::check_files;
use a2a_types::{Message, Metadata, Part, Role};
use serde_json::Value;

use super::check::{self, Faults};

/// What a caller gives a skill, or an agent.
#[derive(Default)]
pub struct Request {
    pub input: Option<Value>,
    /// Text and files.
    pub parts: Vec<Part>,
    pub metadata: Metadata,
}

/// What of a request its skill would refuse.
pub enum Misfit {
    Input(Faults),
    Metadata(Faults),
    File(a2a_types::Error),
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Input(faults) => write!(f, "the input does not fit the schema{faults}"),
            Self::Metadata(faults) => write!(f, "the metadata does not fit the schema{faults}"),
            Self::File(error) => f.write_str(&error.message),
        }
    }
}

impl Request {
    /// The message that calls the skill, or with none the agent.
    pub fn into_message(mut self, agent: &Agent, skill: Option<&Skill>) -> Result<Message, Misfit> {
        let input = match skill.map(|skill| (skill, &skill.input)) {
            Some((skill, Some(payload))) => {
                let input = self.input.unwrap_or_default();
                check::payload(agent, payload, &input).map_err(Misfit::Input)?;
                check::metadata(agent, skill, &self.metadata).map_err(Misfit::Metadata)?;
                let media_types = Vec::from_iter(skill.input_files.iter().map(String::as_str));
                check_files(&self.parts, &media_types).map_err(Misfit::File)?;
                Some(Part::data(input).with_media_type(&payload.media_type))
            }
            Some((skill, None)) => {
                self.metadata
                    .insert("skillId".into(), skill.id.clone().into());
                self.input.map(Part::data)
            }
            None => self.input.map(Part::data),
        };
        let mut message = Message::new(Role::User, input.into_iter().chain(self.parts));
        message.metadata = Some(self.metadata).filter(|it| !it.is_empty());
        Ok(message)
    }
}
