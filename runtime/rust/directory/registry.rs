//! Calls the typed skills of a registry agent.

use a2a_types::{Message, Part, SendMessageResponse, TaskState};
use serde_json::{Value, json};

use super::Query;
use crate::client::{Client, ClientError};

const MAX_AGENTS: usize = 100;

/// The output of a skill, which is selected by the media type that the card gives it.
pub(super) async fn call(
    registry: &Client,
    skill: &str,
    input: Value,
) -> Result<Option<Value>, ClientError> {
    let skills = registry.card().skills.iter();
    let mut modes = (skills.filter(|each| each.id == skill)).flat_map(|each| &each.input_modes);
    let mut part = Part::data(input);
    part.media_type = modes.find(|mode| mode.ends_with("json")).cloned();

    let parts = match registry.send(Message::user(part)).await? {
        SendMessageResponse::Task(task) if task.status.state != TaskState::Completed => {
            let reason = task.status.message.as_ref().map(Message::text);
            let reason = reason.unwrap_or_else(|| task.status.state.to_string());
            let message = format!("The registry did not {skill}: {reason}");
            return Err(ClientError::malformed(message));
        }
        SendMessageResponse::Task(task) => {
            Vec::from_iter(task.artifacts.into_iter().flat_map(|it| it.parts))
        }
        SendMessageResponse::Message(message) => message.parts,
        _ => Vec::new(),
    };
    Ok(parts.iter().rev().find_map(Part::as_data).cloned())
}

/// The URLs that the registry's typed skill `search` gives for `query`.
pub(super) async fn search(registry: &Client, query: &Query) -> Result<Vec<String>, ClientError> {
    let mut input = json!(query);
    input["limit"] = MAX_AGENTS.into();
    if let Value::Object(fields) = &mut input {
        fields.retain(|_, value| !value.is_null());
    }
    let found = call(registry, "search", input).await?.unwrap_or_default();
    let url = |agent: &Value| agent["url"].as_str().map(str::to_owned);
    let agents = found["agents"].as_array();
    let urls = agents.and_then(|all| all.iter().take(MAX_AGENTS).map(url).collect());
    urls.ok_or_else(|| ClientError::malformed("The registry's search gave no list of agents"))
}
