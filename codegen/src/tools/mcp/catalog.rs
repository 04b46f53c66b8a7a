//! The tools that agents' skills become.

use a2a_codegen::contract::{Payload, Skill};
use a2a_types::{Message, Metadata, Part};
use indexmap::IndexMap;
use rmcp::model::{JsonObject, Tool};
use serde_json::{Value, json};

use super::schemas::{as_object, is_object, object, with_fields};
use crate::tools::check;
use crate::tools::connect::Remote;
use crate::tools::request::Request;

/// The tool that answers, rejoins or cancels a task.
pub const CONTINUE: &str = "continue_task";
/// Holds an input that is no object, since a tool's arguments must be one.
const INPUT: &str = "input";
/// Holds the metadata that a skill requires, beside its input.
const METADATA: &str = "metadata";
/// Holds an output that is no object, which MCP 2025-11-25 could not carry.
pub const RESULT: &str = "result";
/// The most that the common model APIs allow.
const MAX_NAME_LENGTH: usize = 64;

/// Every skill, by the name of its tool.
pub struct Catalog(IndexMap<String, Entry>);

pub struct Entry {
    pub name: String,
    pub remote: Remote,
    /// An agent with no skills still takes messages.
    pub skill: Option<Skill>,
    /// What the user gave for every call.
    metadata: Metadata,
}

impl Catalog {
    pub fn new(remotes: &[Remote], metadata: &Metadata) -> Self {
        let mut entries = IndexMap::new();
        for remote in remotes {
            let agent = heck::AsSnakeCase(&remote.agent.card.name);
            let skills = remote.agent.skills.iter().cloned().map(Some);
            for skill in skills.chain(remote.agent.skills.is_empty().then_some(None)) {
                let wanted = match &skill {
                    Some(skill) if remotes.len() == 1 => skill.id.clone(),
                    Some(skill) => format!("{agent}_{}", skill.id),
                    None => agent.to_string(),
                };
                let name = free_name(&wanted, |it| it == CONTINUE || entries.contains_key(it));
                let remote = remote.clone();
                entries.insert(
                    name.clone(),
                    Entry {
                        name,
                        remote,
                        skill,
                        metadata: metadata.clone(),
                    },
                );
            }
        }
        Self(entries)
    }

    pub fn get(&self, name: &str) -> Option<&Entry> {
        self.0.get(name)
    }

    pub fn tools(&self) -> Vec<Tool> {
        let input = json!({
            "type": "object",
            "required": ["tool", "taskId"],
            "properties": {
                "tool": {
                    "type": "string",
                    "enum": Vec::from_iter(self.0.keys()),
                    "description": "The tool that began the task.",
                },
                "taskId": {"type": "string"},
                "answer": {"description": "The answer, if the task waits for one."},
                "cancel": {"type": "boolean", "description": "Cancels the task instead."},
            },
        });
        let description = "Waits for a task that another tool began, answers its question, or \
            cancels it. Use it only when that tool's result says so.";
        let last = Tool::new(CONTINUE, description, object(input));
        self.0.values().map(Entry::tool).chain([last]).collect()
    }
}

impl Entry {
    pub fn input(&self) -> Option<&Payload> {
        self.skill.as_ref()?.input.as_ref()
    }

    pub fn output(&self) -> Option<&Payload> {
        self.skill.as_ref()?.output.as_ref()
    }

    /// The schema of the metadata, if the model has to give what the user has not.
    fn missing_metadata(&self) -> Option<&Payload> {
        let skill = self.skill.as_ref()?;
        check::metadata(&self.remote.agent, skill, &self.metadata).err()?;
        skill.input_metadata.as_ref()
    }

    /// The message that the tool's arguments make, or what is wrong with them.
    pub fn message(&self, mut arguments: Value) -> Result<Message, String> {
        let (mut request, mut context_id) = (Request::default(), None);
        match (self.input(), self.missing_metadata()) {
            (None, _) => {
                let text = arguments["text"].as_str();
                let text = text.ok_or("Give the request as \"text\".")?;
                request.parts.push(Part::text(text));
                let given = arguments["contextId"].as_str().filter(|it| !it.is_empty());
                context_id = given.map(str::to_owned);
            }
            (Some(input), None) if is_object(&input.schema) => request.input = Some(arguments),
            (Some(_), missing) => {
                request.input = Some(arguments[INPUT].take());
                if missing.is_some() {
                    request.metadata = object(arguments[METADATA].take());
                }
            }
        }
        request.metadata.extend(self.metadata.clone());
        let message = request.into_message(&self.remote.agent, self.skill.as_ref());
        let mut message = message.map_err(|misfit| format!("Not sent: {misfit}"))?;
        message.context_id = context_id;
        Ok(message)
    }

    fn tool(&self) -> Tool {
        let card = &self.remote.agent.card;
        let description = match &self.skill {
            Some(skill) if skill.description.is_empty() => format!("{}: {}", card.name, skill.name),
            Some(skill) => skill.description.clone(),
            None => card.description.clone(),
        };
        let input = match (self.input(), self.missing_metadata()) {
            (None, _) => text_input(),
            (Some(input), None) => as_object(&input.schema, INPUT),
            (Some(input), Some(metadata)) => {
                with_fields(&[(INPUT, &input.schema), (METADATA, &metadata.schema)])
            }
        };
        let mut tool = Tool::new(self.name.clone(), description, input);
        tool.title = self.skill.as_ref().map(|skill| skill.name.clone());
        tool.output_schema = self.output().map(|it| as_object(&it.schema, RESULT).into());
        tool
    }
}

fn text_input() -> JsonObject {
    object(json!({
        "type": "object",
        "required": ["text"],
        "properties": {
            "text": {"type": "string", "description": "The request, in plain words."},
            "contextId": {
                "type": "string",
                "description": "Continues the conversation of an earlier result.",
            },
        },
    }))
}

/// A name that every model API takes, and that no other tool has.
fn free_name(wanted: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let is_allowed = |it: char| it.is_ascii_alphanumeric() || it == '_' || it == '-';
    let mut stem = deunicode::deunicode(wanted).replace(|it| !is_allowed(it), "_");
    if !stem.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_') {
        stem.insert(0, '_');
    }
    let numbered = |number| {
        let suffix = if number == 1 {
            String::new()
        } else {
            format!("_{number}")
        };
        format!(
            "{}{suffix}",
            &stem[..stem.len().min(MAX_NAME_LENGTH - suffix.len())]
        )
    };
    (1..)
        .map(numbered)
        .find(|it| !is_taken(it))
        .unwrap_or_default()
}
