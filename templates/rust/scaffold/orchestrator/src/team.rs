//! The agents that the orchestrator knows, and the work that it has to call off.

use std::sync::Arc;
use std::time::Duration;

use a2a::{Client, Directory, ErrorKind, Match, Query, SetupError, Task};
use tokio_util::task::TaskTracker;

use crate::links::{Link, links_of};

/// After this much silence a stream is opened again, which shows whether its agent is alive.
const IDLE_TIME: Duration = Duration::from_secs(60);
const CLOSE_TIME: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Team {
    pub directory: Arc<Directory>,
    cancels: TaskTracker,
}

impl Team {
    pub fn new(directory: Directory) -> Self {
        Self {
            directory: Arc::new(directory),
            cancels: TaskTracker::new(),
        }
    }

    /// The agents of `AGENTS` and `REGISTRY_URL`, each with its own key and no other.
    pub fn from_environment() -> Result<Self, SetupError> {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let mut directory = Directory::builder()
            .sources(listed(&variable("AGENTS").unwrap_or_default()))
            .client(Client::builder().idle_timeout(IDLE_TIME));
        for pair in listed(&variable("AGENT_KEYS").unwrap_or_default()) {
            let Some((url, key)) = pair.split_once('=').filter(|(_, key)| !key.is_empty()) else {
                let message = "AGENT_KEYS must look like https://a.example=secret,...";
                return Err(SetupError::new(message));
            };
            directory = directory.credentials(url, key);
        }
        if let Some(registry) = variable("REGISTRY_URL") {
            if let Some(key) = variable("REGISTRY_KEY") {
                directory = directory.credentials(&registry, key);
            }
            directory = directory.registry(registry);
        }
        let directory = directory.build();
        let directory = directory.map_err(|error| SetupError::new(error.to_string()))?;
        Ok(Self::new(directory))
    }

    /// The agent that holds a linked task, unless it is down or gone.
    pub async fn locate(&self, link: &Link) -> Option<Match> {
        let found = self.directory.find(Query::skill(&link.skill)).await;
        found.into_iter().find(|found| link.leads_to(found))
    }

    /// Cancels another agent's task in the background, as soon as its id is known.
    pub fn cancel(
        &self,
        client: Client,
        task_id: impl Future<Output = Option<String>> + Send + 'static,
    ) {
        self.cancels.spawn(async move {
            if let Some(task_id) = task_id.await {
                cancel(&client, &task_id).await;
            }
        });
    }

    /// Cancels, in the background, the tasks that wait for the answer to a task's question.
    pub fn cancel_linked(&self, task: &Task) {
        for link in links_of(task) {
            let team = self.clone();
            self.cancels.spawn(async move {
                match team.locate(&link).await {
                    Some(found) => cancel(&found.client, &link.task).await,
                    None => tracing::warn!(link.task, "cannot cancel a task: its agent is down"),
                }
            });
        }
    }

    /// Lets the last cancellations out.
    pub async fn close(self) {
        self.cancels.close();
        _ = tokio::time::timeout(CLOSE_TIME, self.cancels.wait()).await;
    }
}

async fn cancel(client: &Client, task_id: &str) {
    if let Err(error) = client.cancel_task(task_id).await
        && error.kind() != Some(ErrorKind::TaskNotCancelable)
    {
        tracing::warn!(task_id, reason = error.to_string(), "cannot cancel a task");
    }
}

fn listed(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|it| !it.is_empty())
}
