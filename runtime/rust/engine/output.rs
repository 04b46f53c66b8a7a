//! From what a task's author says to the entries of its log.

use a2a_types::{Artifact, Message, TaskState};
use serde_json::{Value, json};

use super::Outcome;
use super::artifacts::Artifacts;
use super::log::{new_status, to_json};
use super::queue::Queue;
use super::store::{Entry, Head, Kind};

/// Queues one task's progress, artifacts, state and outcome.
pub struct Output {
    pub queue: Queue,
    pub artifacts: Artifacts,
    pub max_bytes: u64,
    pub skill: Option<String>,
    deadline: Option<u64>,
    state: Option<Entry>,
}

impl Output {
    pub fn new(
        existing: &[Artifact],
        max_bytes: u64,
        skill: Option<String>,
        deadline: Option<u64>,
    ) -> Self {
        Self {
            queue: Queue::default(),
            artifacts: Artifacts::new(existing),
            max_bytes,
            skill,
            deadline,
            state: None,
        }
    }

    pub fn progress(&mut self, head: &Head, message: Message) {
        let message = head.message(message);
        (self.queue).set_status(new_status(TaskState::Working, Some(message)));
    }

    /// Notes the state for `queue_state`, which the end of a turn calls.
    pub fn set_state(&mut self, state: &Value) {
        self.state = Some(Entry::new(Kind::State, to_json(state)));
    }

    pub fn queue_state(&mut self) {
        if let Some(state) = self.state.take() {
            self.queue.append(state);
        }
    }

    /// Queues a turn's last entries. False if they are a reply in place of the task.
    pub fn end(&mut self, head: &Head, outcome: Outcome, may_reply: bool) -> bool {
        if !outcome.state.is_terminal() {
            self.queue_state();
        }
        let (queue, is_listed) = (&mut self.queue, !(outcome.is_reply && may_reply));
        if let Some(result) = outcome.result {
            self.artifacts.attach(queue, *result);
        }
        queue.is_reply = !is_listed;
        let mut message = outcome.message.map(|said| head.message(*said));
        if !is_listed && let Some(reply) = &mut message {
            reply.task_id = None;
        }
        if let Some(question) = message.as_ref().filter(|_| outcome.state.is_interrupted()) {
            queue.append(Entry::new(Kind::Message, to_json(question)));
        }
        if matches!(outcome.state, TaskState::Working | TaskState::AuthRequired) {
            let note = (outcome.note).map_or_else(|| json!({"skillId": self.skill}), |note| *note);
            queue.append(Entry::new(Kind::Deferral, to_json(&note)));
            (queue.is_deferred, queue.deferred_until) = (true, self.deadline);
        }
        if message.is_some() || outcome.state != TaskState::Working {
            queue.set_status(new_status(outcome.state, message));
        }
        is_listed
    }
}
