//! The turns of one typed call, in plain parts: its request, its chunks and its questions.

use std::collections::{HashMap, HashSet, VecDeque};

use a2a_types::{
    Artifact, Message, Part, SendMessageConfiguration, SendMessageRequest, SendMessageResponse,
    StreamResponse, Task, TaskState, TaskStatus, Violation,
};
use futures_util::future::BoxFuture;

use super::media_types::{self, invalid_part, labels};
use super::structured_input::{self, Question, answer_part};
use super::{SkillError, invocation_hints};
use crate::client::{Client, ClientError, Fault, Run};

/// Gives the answer to a question, or `None` when it has no more.
pub(super) type Answerer =
    Box<dyn FnMut(&Question) -> Option<BoxFuture<'static, Result<Part, Violation>>> + Send>;
pub(super) type OnProgress = Box<dyn FnMut(Message) -> BoxFuture<'static, ()> + Send>;

pub(super) struct Conversation {
    pub client: Client,
    /// The message that is to be sent next.
    pub unsent: Option<Message>,
    pub task_id: Option<String>,
    pub answerers: HashMap<&'static str, Answerer>,
    pub on_progress: Option<OnProgress>,
    pub chunks: VecDeque<Part>,
    pub failure: Option<SkillError>,
    output_type: Option<&'static str>,
    chunk_type: Option<&'static str>,
    run: Option<Run>,
    /// How the latest turn ended.
    last: Option<SendMessageResponse>,
    is_complete: bool,
    answered: HashSet<String>,
    parts_seen: HashMap<String, usize>,
}

impl Conversation {
    pub fn new(
        client: &Client,
        output_type: Option<&'static str>,
        chunk_type: Option<&'static str>,
    ) -> Self {
        let client = client
            .with_extension(media_types::URI)
            .with_extension(invocation_hints::URI)
            .with_extension(structured_input::URI);
        Self {
            client,
            unsent: None,
            task_id: None,
            answerers: HashMap::new(),
            on_progress: None,
            chunks: VecDeque::new(),
            failure: None,
            output_type,
            chunk_type,
            run: None,
            last: None,
            is_complete: false,
            answered: HashSet::new(),
            parts_seen: HashMap::new(),
        }
    }

    pub fn task(&self) -> Option<&Task> {
        let last = match &self.last {
            Some(SendMessageResponse::Task(task)) => Some(task),
            _ => None,
        };
        self.run.as_ref().and_then(Run::task).or(last)
    }

    /// The output of the completed task. Other agents put it in a reply or in the last status too.
    pub fn output(&self, media_type: &str) -> Option<&Part> {
        let (message, artifacts) = match self.last.as_ref()? {
            SendMessageResponse::Task(task) => (task.status.message.as_ref(), &task.artifacts[..]),
            SendMessageResponse::Message(reply) => (Some(reply), &[][..]),
            _ => return None,
        };
        let said = message.into_iter().flat_map(|message| &message.parts);
        let mut parts = said.chain(artifacts.iter().flat_map(|artifact| &artifact.parts));
        parts.rfind(|part| labels(media_type, part))
    }

    /// Goes on until the task is complete, or sooner until `is_reached`.
    pub async fn advance_until(&mut self, is_reached: fn(&Self) -> bool) -> Result<(), SkillError> {
        while !self.is_complete && !is_reached(self) {
            if let Some(failure) = &self.failure {
                return Err(failure.clone());
            }
            self.failure = self.step().await.err().map(|error| match error {
                // The task exists, whatever became of this one request.
                SkillError::Call(error) if self.task_id.is_some() => {
                    ClientError::from(error.fault().clone()).into()
                }
                error => error,
            });
        }
        Ok(())
    }

    /// Takes in one event, or the end of a turn.
    async fn step(&mut self) -> Result<(), SkillError> {
        if let Some(message) = self.unsent.take() {
            self.run = Some(self.client.run(self.request(message)));
        }
        let run = match (&mut self.run, &self.task_id) {
            (Some(run), _) => run,
            (run, Some(task_id)) => run.insert(self.client.follow(task_id)),
            (_, None) => return Err(ClientError::from(Fault::StreamEnded).into()),
        };
        if let Some(event) = run.next().await.transpose()? {
            if self.task_id.is_none() {
                self.task_id = run.task_id().map(str::to_owned);
            }
            self.note(event).await;
        } else if let Some(run) = self.run.take() {
            match self.last.insert(run.result().await?) {
                SendMessageResponse::Task(task) if task.status.state != TaskState::Completed => {
                    let stopped = SkillError::of(task.clone());
                    self.unsent = Some(self.reply_to(stopped).await?);
                }
                _ => self.is_complete = true,
            }
        }
        Ok(())
    }

    fn request(&self, message: Message) -> SendMessageRequest {
        let typed = self.output_type.into_iter().chain(self.chunk_type);
        let modes = typed.chain(["text/plain"]);
        let configuration = SendMessageConfiguration::default().with_accepted_output_modes(modes);
        SendMessageRequest::from(message).with_configuration(configuration)
    }

    async fn note(&mut self, event: StreamResponse) {
        match event {
            StreamResponse::ArtifactUpdate(update) => {
                let before = if update.append {
                    self.seen(&update.artifact)
                } else {
                    0
                };
                self.collect(before + update.artifact.parts.len(), 0, update.artifact);
            }
            StreamResponse::Task(task) => {
                // Each later turn opens with a snapshot, which repeats the earlier ones' chunks.
                for artifact in task.artifacts {
                    self.collect(artifact.parts.len(), self.seen(&artifact), artifact);
                }
                self.report(task.status).await;
            }
            StreamResponse::StatusUpdate(update) => self.report(update.status).await,
            _ => {}
        }
    }

    fn seen(&self, artifact: &Artifact) -> usize {
        *self.parts_seen.get(&artifact.artifact_id).unwrap_or(&0)
    }

    fn collect(&mut self, total: usize, first_new: usize, artifact: Artifact) {
        self.parts_seen.insert(artifact.artifact_id, total);
        if let Some(media_type) = self.chunk_type {
            let new = artifact.parts.into_iter().skip(first_new);
            let chunks = new.filter(|part| labels(media_type, part));
            self.chunks.extend(chunks);
        }
    }

    async fn report(&mut self, status: TaskStatus) {
        if let (TaskState::Working, Some(message), Some(on_progress)) =
            (status.state, status.message, &mut self.on_progress)
        {
            on_progress(message).await;
        }
    }

    /// The answer to the question that the task waits on, or else the error that it was given.
    async fn reply_to(&mut self, stopped: SkillError) -> Result<Message, SkillError> {
        let (task, question) = match &stopped {
            // The same id again means that the agent refused our answer.
            SkillError::InputRequired {
                task,
                question: Some(question),
            } if !self.answered.contains(&question.id) => (task, question),
            _ => return Err(stopped),
        };
        let answerer = self.answerers.get_mut(question.name.as_str());
        let Some(answer) = answerer.and_then(|answerer| answerer(question)) else {
            return Err(stopped);
        };
        let part = answer.await.map_err(|it| invalid_part(0, &it))?;
        self.answered.insert(question.id.clone());
        let mut reply = Message::user(answer_part(question, part)).with_task_id(&task.id);
        reply.context_id.clone_from(&task.context_id);
        Ok(reply)
    }
}
