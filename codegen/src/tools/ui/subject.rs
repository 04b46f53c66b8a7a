//! What the page shows: an agent, and how it is doing.

use std::sync::Arc;

use a2a_codegen::contract::{Agent, Payload, Skill};
use a2a_codegen_runtime::Client;
use a2a_types::Model;
use serde::Serialize;
use serde_json::{Value, json};
use uuid::Uuid;

use crate::tools::connect::Remote;

#[derive(Clone, Default)]
pub struct Subject {
    /// Differs after each change, also from one run of the command to the next.
    pub revision: Uuid,
    /// Missing until a project's contract has been read once.
    pub agent: Option<Arc<Agent>>,
    pub readiness: Readiness,
    pub problem: Option<Problem>,
    /// Where other programs reach the agent, if they can.
    pub url: Option<String>,
    pub is_mock: bool,
}

#[derive(Clone, Default)]
pub enum Readiness {
    #[default]
    Starting,
    Ready(Client),
    Stopped,
}

/// An error that is shown above the page.
#[derive(Clone, Serialize)]
pub struct Problem {
    pub title: &'static str,
    pub text: String,
}

impl Subject {
    pub fn ready(remote: Remote, url: Option<String>) -> Self {
        Self {
            revision: Uuid::new_v4(),
            agent: Some(remote.agent),
            readiness: Readiness::Ready(remote.client),
            url,
            ..Self::default()
        }
    }

    pub fn remote(&self) -> Option<Remote> {
        let Readiness::Ready(client) = self.readiness.clone() else {
            return None;
        };
        let agent = self.agent.clone()?;
        Some(Remote { agent, client })
    }

    pub fn to_json(&self) -> Value {
        let status = match self.readiness {
            Readiness::Starting => "starting",
            Readiness::Ready(_) => "ready",
            Readiness::Stopped => "stopped",
        };
        let target = match (self.is_mock, self.url.as_deref()) {
            (true, None) => "Mock".to_owned(),
            (true, Some(url)) => format!("Mock at {url}"),
            (false, url) => url.unwrap_or_default().to_owned(),
        };
        json!({
            "revision": self.revision.to_string(),
            "status": status,
            "target": target,
            "isMock": self.is_mock,
            "problem": self.problem,
            "agent": self.agent.as_deref().map(agent_json),
        })
    }
}

fn agent_json(agent: &Agent) -> Value {
    let card = agent.extended_card.as_ref().unwrap_or(&agent.card);
    let skill_json = |skill: &Skill| {
        let listed = card.skills.iter().find(|it| it.id == skill.id);
        // A schema may be `true`, which the page reads best as an empty one.
        let schema = |it: &Payload| {
            if it.schema == true {
                json!({})
            } else {
                it.schema.clone()
            }
        };
        let asks = skill.asks.iter();
        let asks = asks.map(|ask| json!({"name": ask.name, "schema": schema(&ask.answer)}));
        json!({
            "id": skill.id,
            "name": skill.name,
            "description": skill.description,
            "tags": listed.map_or(&[][..], |it| &it.tags),
            "examples": listed.map_or(&[][..], |it| &it.examples),
            "timeoutSeconds": skill.timeout_seconds,
            "input": skill.input.as_ref().map(schema),
            "output": skill.output.as_ref().map(schema),
            "stream": skill.stream.as_ref().map(schema),
            "inputMetadata": skill.input_metadata.as_ref().map(schema),
            "outputMetadata": skill.output_metadata.as_ref().map(schema),
            "inputFiles": skill.input_files,
            "outputFiles": skill.output_files,
            "isDeprecated": skill.deprecated,
            "asks": Value::from_iter(asks),
        })
    };
    let card = (card.clone()).with_supported_interfaces(agent.interfaces.clone());
    let skills = Value::from_iter(agent.skills.iter().map(skill_json));
    json!({"card": card.to_value(), "skills": skills})
}
