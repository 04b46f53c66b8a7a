//! Building a task from the events of its stream.

use std::collections::{HashMap, HashSet};

use crate::tables::client::UNKNOWN_ID;
use crate::wire::quote;
use crate::{Artifact, Error, ErrorKind, StreamResponse, Task, TaskArtifactUpdateEvent, TaskState};

/// Folds stream events into the task that they describe. An event costs time in proportion to its
/// own size, however large the task has grown.
///
/// ```
/// use a2a_types::{Artifact, TaskArtifactUpdateEvent, TaskFold};
///
/// let mut fold = TaskFold::default();
/// for word in ["Hello, ", "world"] {
///     let chunk = Artifact::new([word]).with_artifact_id("greeting");
///     fold.apply(TaskArtifactUpdateEvent::new("task", "context", chunk).with_append(true))?;
/// }
/// assert_eq!(fold.task().unwrap().artifacts[0].text(), "Hello, world");
/// # Ok::<(), a2a_types::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct TaskFold {
    task: Option<Task>,
    /// Each artifact's position in the task, by id.
    positions: HashMap<String, usize>,
    /// The artifacts whose latest update was their last chunk.
    complete: HashSet<String>,
}

impl TaskFold {
    /// Starts from a known task.
    pub fn new(task: Task) -> Self {
        let mut fold = Self::default();
        fold.replace(task);
        fold
    }

    /// The task so far. There is none before the first event, or after only a direct reply.
    pub fn task(&self) -> Option<&Task> {
        self.task.as_ref()
    }

    /// Gives up the task.
    pub fn into_task(self) -> Option<Task> {
        self.task
    }

    /// Whether the artifact's last chunk has arrived.
    pub fn is_complete(&self, artifact_id: &str) -> bool {
        self.complete.contains(artifact_id)
    }

    /// Applies one event.
    ///
    /// A task replaces everything, and a status update the status. A message joins the history
    /// if there is a task. An artifact update replaces the artifact with its id, or with `append`
    /// extends it; an artifact that is not there yet is added either way. An update that comes
    /// before any task starts one.
    ///
    /// An event about another task changes nothing and is an `InvalidAgentResponse` error.
    pub fn apply(&mut self, event: impl Into<StreamResponse>) -> Result<(), Error> {
        let event = event.into();
        if let (Some(task), Some(id)) = (&mut self.task, event.task_id())
            && task.id != id
        {
            if task.id != UNKNOWN_ID {
                let (ours, theirs) = (quote(&task.id), quote(id));
                let message = format!("The stream of task {ours} has an event for task {theirs}");
                return Err(Error::new(ErrorKind::InvalidAgentResponse, message));
            }
            // The events before this one named no task.
            task.id = id.into();
            task.context_id = event
                .context_id()
                .map(Into::into)
                .or(task.context_id.take());
        }
        match event {
            StreamResponse::Unknown(_) => {}
            StreamResponse::Task(task) => self.replace(task),
            StreamResponse::Message(message) => {
                if let Some(task) = &mut self.task {
                    task.history.push(message);
                }
            }
            StreamResponse::StatusUpdate(update) => {
                started(&mut self.task, update.task_id, update.context_id).status = update.status;
            }
            StreamResponse::ArtifactUpdate(update) => self.update_artifact(update),
        }
        Ok(())
    }

    fn replace(&mut self, task: Task) {
        let ids = task
            .artifacts
            .iter()
            .map(|artifact| artifact.artifact_id.clone());
        self.positions = ids.zip(0..).collect();
        self.complete.retain(|id| self.positions.contains_key(id));
        self.task = Some(task);
    }

    fn update_artifact(&mut self, update: TaskArtifactUpdateEvent) {
        let artifacts = &mut started(&mut self.task, update.task_id, update.context_id).artifacts;
        let id = &update.artifact.artifact_id;
        if update.last_chunk {
            self.complete.insert(id.clone());
        } else {
            self.complete.remove(id);
        }
        match self.positions.get(id) {
            Some(&position) if update.append => append(&mut artifacts[position], update.artifact),
            Some(&position) => artifacts[position] = update.artifact,
            None => {
                self.positions.insert(id.clone(), artifacts.len());
                artifacts.push(update.artifact);
            }
        }
    }
}

fn started(task: &mut Option<Task>, id: String, context_id: String) -> &mut Task {
    task.get_or_insert_with(|| Task::new(id, TaskState::Unspecified).with_context_id(context_id))
}

fn append(artifact: &mut Artifact, chunk: Artifact) {
    artifact.parts.extend(chunk.parts);
    if let Some(metadata) = chunk.metadata {
        artifact.metadata.get_or_insert_default().extend(metadata);
    }
}
