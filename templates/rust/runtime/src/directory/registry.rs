//! Asks a registry agent which agents meet a query.

use a2a_types::{Error, ErrorKind, Message, Part, SendMessageResponse};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Query;
use crate::client::{Client, ClientError};

const SKILL: &str = "search";
const MAX_AGENTS: usize = 100;

#[derive(Deserialize)]
struct Found {
    agents: Vec<Agent>,
}

#[derive(Deserialize)]
struct Agent {
    url: String,
}

/// The URLs that the registry's typed skill `search` gives for `query`.
pub(super) async fn search(registry: &Client, query: &Query) -> Result<Vec<String>, ClientError> {
    let mut input = json!(query);
    input["limit"] = MAX_AGENTS.into();
    if let Value::Object(fields) = &mut input {
        fields.retain(|_, value| !value.is_null());
    }
    let skills = registry
        .card()
        .skills
        .iter()
        .filter(|skill| skill.id == SKILL);
    let mut modes = skills.flat_map(|skill| &skill.input_modes);
    let mut part = Part::data(input);
    part.media_type = modes.find(|mode| mode.ends_with("json")).cloned();

    let parts = match registry.send(Message::user(part)).await? {
        SendMessageResponse::Task(task) => task
            .artifacts
            .into_iter()
            .flat_map(|each| each.parts)
            .collect(),
        SendMessageResponse::Message(message) => message.parts,
        _ => Vec::new(),
    };
    let data = parts.iter().rev().find_map(Part::as_data);
    let found = data
        .and_then(|data| Found::deserialize(data).ok())
        .ok_or_else(|| {
            Error::new(
                ErrorKind::InvalidAgentResponse,
                "The registry's search gave no list of agents",
            )
        })?;
    Ok(found
        .agents
        .into_iter()
        .take(MAX_AGENTS)
        .map(|agent| agent.url)
        .collect())
}
