//! Ties a question to the tasks that wait for its answer.
//!
//! The links travel in the question's metadata, so they are stored with the task: the answer finds
//! its way after a restart, and on another replica.

use a2a::{Match, Message, Task};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

const LINKS: &str = "orchestrator.links";

/// A task of another agent.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Link {
    /// A digest of the agent's address, which callers have no need to see.
    agent: String,
    pub skill: String,
    pub task: String,
    pub context: Option<String>,
}

impl Link {
    pub fn to(found: &Match, task: &Task) -> Self {
        Self {
            agent: digest(&[Some(&found.source)]),
            skill: found.skill.id.clone(),
            task: task.id.clone(),
            context: task.context_id.clone(),
        }
    }

    pub fn leads_to(&self, found: &Match) -> bool {
        self.agent == digest(&[Some(&found.source)])
    }
}

/// The question, with the links that `links_of` gives back on the next turn.
pub fn linked(mut question: Message, links: &[Link]) -> Message {
    let metadata = question.metadata.get_or_insert_default();
    metadata.insert(LINKS.to_owned(), json!(links));
    question
}

/// The links of the question that a task waits on. Only this agent writes its status.
pub fn links_of(task: &Task) -> Vec<Link> {
    let question = task.status.message.as_ref();
    let links = question.and_then(|message| message.metadata.as_ref()?.get(LINKS));
    links
        .and_then(|links| Vec::deserialize(links).ok())
        .unwrap_or_default()
}

/// An id that stands for the values and does not show them.
pub fn digest(values: &[Option<&str>]) -> String {
    let hash = Sha256::digest(json!(values).to_string());
    let bytes = hash.iter().take(16);
    bytes.map(|byte| format!("{byte:02x}")).collect()
}
