//! One task of an agent whose skills are known only at run time: what it reports, its questions
//! and its result.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::time::Duration;

use a2a_codegen::contract::{Payload, Skill};
use a2a_codegen_runtime::{self as runtime, Client, ClientError, Fault, Run, labels};
use a2a_types::tables::skills::CALL_EXTENSIONS;
use a2a_types::{
    Artifact, Error, ErrorKind, Message, Metadata, Part, Role, SendMessageResponse, StreamResponse,
    Task, TaskState,
};
use serde_json::Value;

use super::check::{self, Faults};
use super::connect::Remote;
use super::schema::plain;

/// How long a cancel may take, with the wait for the agent to name the task.
const CANCEL_TIME: Duration = Duration::from_secs(10);

/// Follows one task from turn to turn.
pub struct Follower {
    remote: Remote,
    client: Client,
    /// The skill's position among the agent's, once known.
    skill: Option<usize>,
    run: Option<Run>,
    task_id: Option<String>,
    context_id: Option<String>,
    /// How many parts each artifact has had so far.
    parts_seen: HashMap<String, usize>,
}

pub enum Step {
    /// An event of the protocol, and what is new in it.
    Event(Box<StreamResponse>, Vec<Update>),
    /// The turn is over.
    End(Ending),
}

pub enum Update {
    Progress(String),
    /// A chunk of a typed skill.
    Chunk(Value),
    /// A part of an artifact that is neither a typed chunk nor the typed output.
    Part(Part),
}

pub enum Ending {
    Completed(Output),
    Asked(Box<Question>),
    /// The task failed, was rejected or canceled, or waits for authorization.
    Stopped(TaskState, String),
}

pub struct Output {
    /// The output of a typed skill that has one.
    pub value: Option<Value>,
    /// The metadata that came with that output.
    pub metadata: Option<Metadata>,
    /// All else that the agent gave, but for typed chunks. Adjacent texts are joined.
    pub parts: Vec<Part>,
    pub context_id: Option<String>,
}

/// What a task waits to be told.
pub struct Question {
    pub prompt: String,
    /// What a question that is more than plain words has.
    typed: Option<runtime::Question>,
    pub schema: Option<Value>,
    /// The answer as the contract has it.
    payload: Option<Payload>,
    task_id: String,
    context_id: Option<String>,
}

impl Follower {
    /// Begins a task, or with a message that names one, its next turn.
    pub fn start(remote: &Remote, skill: Option<&Skill>, message: Message) -> Self {
        let mut follower = Self::new(remote, skill);
        follower.task_id.clone_from(&message.task_id);
        follower.send(message);
        follower
    }

    /// Rejoins a task, from its first chunk.
    pub fn rejoin(remote: &Remote, skill: Option<&Skill>, task_id: &str) -> Self {
        let mut follower = Self::new(remote, skill);
        follower.task_id = Some(task_id.to_owned());
        follower.run = Some(follower.client.follow(task_id));
        follower
    }

    /// A follower that has nothing to follow until it [sends](Self::send).
    pub fn new(remote: &Remote, skill: Option<&Skill>) -> Self {
        let skills = &remote.agent.skills;
        let is_typed = skills.iter().any(|it| it.input.is_some());
        let extensions = CALL_EXTENSIONS.iter().filter(|_| is_typed);
        Self {
            remote: remote.clone(),
            client: extensions.fold(remote.client.clone(), |it, uri| it.with_extension(*uri)),
            skill: skill.and_then(|skill| skills.iter().position(|it| it.id == skill.id)),
            run: None,
            task_id: None,
            context_id: None,
            parts_seen: HashMap::new(),
        }
    }

    /// Begins a turn.
    pub fn send(&mut self, message: Message) {
        self.run = Some(self.client.run(message));
    }

    pub fn task_id(&self) -> Option<&str> {
        self.task_id.as_deref()
    }

    pub fn context_id(&self) -> Option<&str> {
        self.context_id.as_deref()
    }

    pub fn skill(&self) -> Option<&Skill> {
        self.remote.agent.skills.get(self.skill?)
    }

    /// Waits for the next event, or the end of the turn. It is cancel safe.
    pub async fn next(&mut self) -> Result<Step, ClientError> {
        let run = self.run.as_mut().ok_or(Fault::StreamEnded)?;
        if let Some(event) = run.next().await.transpose()? {
            if self.task_id.is_none() {
                self.task_id = run.task_id().map(str::to_owned);
            }
            if self.context_id.is_none() {
                self.context_id = match &event {
                    StreamResponse::Message(reply) => reply.context_id.clone(),
                    _ => run.task().and_then(|task| task.context_id.clone()),
                };
            }
            let updates = self.updates(&event);
            return Ok(Step::Event(Box::new(event), updates));
        }
        let run = self.run.take().ok_or(Fault::StreamEnded)?;
        let ending = match run.result().await? {
            SendMessageResponse::Task(task) => self.ending(task)?,
            SendMessageResponse::Message(reply) => self.output(reply.parts, reply.context_id)?,
            _ => return Err(Fault::StreamEnded.into()),
        };
        Ok(Step::End(ending))
    }

    /// Waits for the end of the turn, and passes over its events.
    pub async fn finish(&mut self) -> Result<Ending, ClientError> {
        loop {
            if let Step::End(ending) = self.next().await? {
                return Ok(ending);
            }
        }
    }

    /// Cancels the task, as soon as the agent has named it. `None` if there is no task.
    pub async fn cancel(&mut self) -> Result<Option<Task>, ClientError> {
        let canceling = async {
            while self.task_id.is_none() && self.run.is_some() {
                self.next().await?;
            }
            match self.task_id.clone() {
                Some(id) => self.client.cancel_task(id).await.map(Some),
                None => Ok(None),
            }
        };
        let canceled = tokio::time::timeout(CANCEL_TIME, canceling).await;
        canceled.map_err(|_| Fault::Timeout(CANCEL_TIME))?
    }

    fn updates(&mut self, event: &StreamResponse) -> Vec<Update> {
        let mut parts = Vec::new();
        match event {
            StreamResponse::ArtifactUpdate(update) => {
                let seen = self.seen(&update.artifact);
                *seen = update.artifact.parts.len() + if update.append { *seen } else { 0 };
                parts.extend(&update.artifact.parts);
            }
            // Each later turn opens with a snapshot, which repeats the earlier turns' parts.
            StreamResponse::Task(task) => {
                self.recognize(task.history.iter().take(1).flat_map(|it| &it.parts));
                for artifact in &task.artifacts {
                    let seen = std::mem::replace(self.seen(artifact), artifact.parts.len());
                    parts.extend(artifact.parts.iter().skip(seen));
                }
            }
            // Some agents stream a task's text as messages.
            StreamResponse::Message(said) if said.task_id.is_some() => parts.extend(&said.parts),
            _ => {}
        }
        self.recognize(parts.iter().copied());
        let parts = telling(parts).into_iter();
        let parts = parts.filter(|part| !self.is(|skill| &skill.output, part));
        let parts = parts.map(|part| match part.as_data() {
            Some(data) if self.is(|skill| &skill.stream, part) => Update::Chunk(data.clone()),
            _ => Update::Part(part.clone()),
        });
        let status = event.status().filter(|it| it.state == TaskState::Working);
        let progress = status.and_then(|it| it.message.as_ref()).map(Message::text);
        let progress = progress.filter(|it| !it.is_empty()).map(Update::Progress);
        parts.chain(progress).collect()
    }

    fn seen(&mut self, artifact: &Artifact) -> &mut usize {
        let id = artifact.artifact_id.clone();
        self.parts_seen.entry(id).or_default()
    }

    /// Learns the skill from the media types of its parts, if the user named none.
    fn recognize<'a>(&mut self, mut parts: impl Iterator<Item = &'a Part>) {
        let skills = &self.remote.agent.skills;
        let owner = |part: &Part| {
            part.as_data()?;
            let owns = |skill: &Skill| {
                let mut payloads = [&skill.input, &skill.output, &skill.stream]
                    .into_iter()
                    .flatten();
                payloads.any(|it| labels(&it.media_type, part))
            };
            skills.iter().position(owns)
        };
        self.skill = self.skill.or_else(|| parts.find_map(owner));
    }

    /// Whether the part holds that payload of the skill.
    fn is(&self, payload: fn(&Skill) -> &Option<Payload>, part: &Part) -> bool {
        let payload = self.skill().and_then(|skill| payload(skill).as_ref());
        part.as_data().is_some() && payload.is_some_and(|it| labels(&it.media_type, part))
    }

    fn ending(&mut self, task: Task) -> Result<Ending, ClientError> {
        let message = task.status.message;
        let said = message.as_ref().map(Message::text).unwrap_or_default();
        match task.status.state {
            TaskState::Completed => {
                let mut parts = Vec::new();
                for artifact in task.artifacts {
                    parts.extend(joined(artifact.parts));
                }
                // Some agents give their result in the last status, or in their last message.
                let said = task.history.into_iter().filter(|it| it.role == Role::Agent);
                let last = said
                    .chain(message)
                    .rfind(|it| !telling(Vec::from_iter(&it.parts)).is_empty());
                let last = last.map(|it| it.parts).unwrap_or_default();
                if parts.is_empty() || last.iter().any(|it| self.is(|skill| &skill.output, it)) {
                    parts.extend(joined(last));
                }
                self.output(parts, task.context_id)
            }
            TaskState::InputRequired => {
                let typed = message.as_ref().and_then(runtime::read_question);
                let mut asks = self.skill().into_iter().flat_map(|skill| &skill.asks);
                let ask = asks.find(|ask| typed.as_ref().is_some_and(|it| it.name == ask.name));
                let payload = ask.map(|ask| ask.answer.clone());
                let sent = typed
                    .as_ref()
                    .map(|it| &it.schema)
                    .filter(|it| !it.is_null());
                let schema = payload.as_ref().map(|it| &it.schema);
                Ok(Ending::Asked(Box::new(Question {
                    prompt: said,
                    schema: schema.or(sent).cloned(),
                    typed,
                    payload,
                    task_id: task.id,
                    context_id: task.context_id,
                })))
            }
            state => Ok(Ending::Stopped(state, said)),
        }
    }

    fn output(
        &mut self,
        parts: Vec<Part>,
        context_id: Option<String>,
    ) -> Result<Ending, ClientError> {
        self.recognize(parts.iter());
        let parts = telling(parts).into_iter();
        let parts = parts.filter(|part| !self.is(|skill| &skill.stream, part));
        let (outputs, parts): (Vec<_>, _) =
            parts.partition(|it| self.is(|skill| &skill.output, it));
        let value = outputs.last().and_then(Part::as_data).cloned();
        if let (Some(output), None) = (self.skill().and_then(|it| it.output.as_ref()), &value) {
            let cause = format!("The task completed with no {}", output.media_type);
            return Err(Error::new(ErrorKind::InvalidAgentResponse, cause).into());
        }
        Ok(Ending::Completed(Output {
            value,
            metadata: outputs.last().and_then(|it| it.metadata.clone()),
            parts,
            context_id,
        }))
    }
}

impl Question {
    /// Its name in the contract.
    pub fn name(&self) -> Option<&str> {
        self.typed.as_ref().map(|it| it.name.as_str())
    }

    /// Tells a typed question from the task's others.
    pub fn id(&self) -> Option<&str> {
        self.typed.as_ref().map(|it| it.id.as_str())
    }

    /// The message that answers it. A question in plain words takes a string as text.
    pub fn reply(&self, remote: &Remote, answer: Value) -> Result<Message, Faults> {
        match (&self.payload, &self.schema) {
            (Some(payload), _) => check::payload(&remote.agent, payload, &answer)?,
            (None, Some(schema)) => check::schema(schema, &answer)?,
            (None, None) => {}
        }
        let mut part = match answer {
            Value::String(text) if self.schema.is_none() => Part::text(text),
            answer => Part::data(answer),
        };
        part.media_type = self.payload.as_ref().map(|it| it.media_type.clone());
        if let Some(question) = &self.typed {
            part = runtime::answer_part(question, part);
        }
        let mut reply = Message::user(part).with_task_id(&self.task_id);
        reply.context_id.clone_from(&self.context_id);
        Ok(reply)
    }
}

/// How a task stopped, as a sentence.
pub fn stopped(state: TaskState, reason: &str) -> String {
    let how = match state {
        TaskState::Rejected => "was rejected",
        TaskState::Canceled => "was canceled",
        TaskState::AuthRequired => "needs authorization",
        _ => "failed",
    };
    match reason {
        "" => format!("The task {how}."),
        reason => format!("The task {how}: {reason}"),
    }
}

/// Leaves out empty text, which only carries the flag that ends an artifact, and the copy of a typed
/// part that an agent adds for a caller who wrote to it in text.
fn telling<P: Borrow<Part>>(mut parts: Vec<P>) -> Vec<P> {
    parts.retain(|part| part.borrow().as_text() != Some(""));
    parts.dedup_by(|part, before| {
        let (part, before): (&Part, &Part) = (P::borrow(part), P::borrow(before));
        let typed = before.as_data().filter(|_| before.media_type.is_some());
        (typed.zip(part.as_text())).is_some_and(|(data, text)| plain(data).trim() == text.trim())
    });
    parts
}

/// The parts, with each run of streamed text as one.
fn joined(parts: Vec<Part>) -> Vec<Part> {
    let runs = parts.chunk_by(|one, other| one.as_text().and(other.as_text()).is_some());
    let join = |run: &[Part]| match run {
        [only] => only.clone(),
        texts => Part::text(String::from_iter(texts.iter().filter_map(Part::as_text))),
    };
    runs.map(join).collect()
}
