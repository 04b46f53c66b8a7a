//! What the handler of a typed skill is given, and how it stops short of its result.

use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::Arc;

use a2a_types::tables::skills::SKILL_DETAILS_URI;
use a2a_types::{Artifact, Message, Metadata, Part, parse_json};
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::questions::{Answers, ask};
use super::selection::metadata_part;
use super::text::text_part;
use crate::core::debug::debug_as;
use crate::engine::{
    Context, HandlerError, HandlerResult, IntoArtifact, IntoMessage, Outcome, ReadyContext,
};
use crate::skills::files::{check_files, is_file};
use crate::skills::media_types::describe;
use crate::skills::{Ask, Skill};

/// A skill's view of its task, with the chunks and questions that its contract allows.
///
/// It dereferences to the engine's [`Context`], for progress, the caller and the rest.
pub struct SkillContext<S> {
    turn: SkillTurn,
    skill: PhantomData<fn() -> S>,
}

impl<S: Skill> SkillContext<S> {
    pub(super) fn new(turn: SkillTurn) -> Self {
        let skill = PhantomData;
        Self { turn, skill }
    }

    /// The caller's latest message, with any parts beside the typed one.
    pub fn message(&self) -> &Message {
        &self.turn.message
    }

    /// Sends a chunk ahead of the result. One that breaks the contract is not sent, and the error
    /// fails the task.
    pub async fn chunk(&self, value: impl Into<S::Chunk>) -> Result<(), Stop> {
        self.turn.chunk(checked_chunk::<S>(&value.into())?).await;
        Ok(())
    }

    /// The files that the caller has sent to this task.
    pub fn files(&self) -> impl Iterator<Item = &Part> {
        let sent = self.history().iter().step_by(2).chain([self.message()]);
        sent.flat_map(|message| &message.parts).filter(is_file)
    }

    /// The metadata of the task's first message. It was checked when that came.
    pub fn input_metadata(&self) -> Result<S::InputMetadata, Stop> {
        let kind = S::INPUT_METADATA.ok_or("the contract has no inputMetadata")?;
        let first = self.history().first().unwrap_or(self.message());
        Ok(kind.read(&metadata_part(first))?)
    }

    /// Sends metadata with the output that this turn returns, unless it breaks the contract.
    pub fn set_output_metadata(&self, metadata: S::OutputMetadata) -> Result<(), Stop> {
        *self.turn.output_metadata.lock() = checked_metadata::<S>(&metadata)?;
        Ok(())
    }

    /// Sends a file with the result, unless the contract's `outputFiles` rule it out.
    pub async fn attach_file(&self, file: Part) -> Result<(), Stop> {
        self.attach(checked_file::<S>(file)?).await;
        Ok(())
    }

    /// The latest valid answer to a question, if this task has one.
    pub fn answer<T: Serialize + DeserializeOwned>(&self, question: Ask<S, T>) -> Option<T> {
        question.answer.read(self.turn.answer(question.name)?).ok()
    }

    /// Adds an answer, to a context that a test has made from a [`ReadyContext`].
    pub fn with_answer<T: Serialize + DeserializeOwned>(
        mut self,
        question: Ask<S, T>,
        answer: &T,
    ) -> HandlerResult<Self> {
        let part = question.answer.part(answer)?;
        self.turn.answers.insert(question.name.to_owned(), part);
        Ok(self)
    }

    /// Return this to ask the caller. The handler is then called again, with the answer.
    pub fn ask<T>(&self, question: Ask<S, T>, prompt: impl Into<String>) -> Stop {
        let ask = |schema| self.turn.ask(question.name, schema, prompt);
        parse_json(question.schema.as_bytes()).map_or_else(Stop::from, ask)
    }
}

impl<S: Skill> TryFrom<ReadyContext> for SkillContext<S> {
    type Error = HandlerError;

    /// A context with which a test calls the skill's handler.
    fn try_from(ready: ReadyContext) -> HandlerResult<Self> {
        let message = Message::user("");
        Ok(Self::new(SkillTurn {
            context: ready.context(&message)?.0,
            message,
            answers: Answers::new(),
            as_text: false,
            output_metadata: Arc::default(),
        }))
    }
}

impl<S> Deref for SkillContext<S> {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.turn.context
    }
}

debug_as!(SkillContext<S: Skill>, |it| skill: S::ID, task_id: it.task_id());

/// A [`SkillContext`] in plain parts, for a skill that is [known only at run
/// time](super::SkillRoute::dynamic). It checks nothing that it sends.
#[derive(Debug)]
pub struct SkillTurn {
    /// What a plain handler would get.
    pub context: Context,
    /// The caller's latest message.
    pub message: Message,
    pub(super) answers: Answers,
    pub(super) as_text: bool,
    pub(super) output_metadata: Arc<Mutex<Option<Metadata>>>,
}

impl SkillTurn {
    /// Sends a data part as a chunk.
    pub async fn chunk(&self, part: Part) {
        self.context.chunk(chunk_parts(part, self.as_text)).await;
    }

    /// The latest valid answer to a question, if this task has one.
    pub fn answer(&self, question: &str) -> Option<&Part> {
        self.answers.get(question)
    }

    /// Return this to ask the caller for a value that fits `schema`.
    pub fn ask(&self, question: &str, schema: Value, prompt: impl Into<String>) -> Stop {
        let history = self.context.history();
        ask(question, schema, prompt.into(), history, self.as_text)
    }
}

pub(super) fn checked_chunk<S: Skill>(value: &S::Chunk) -> HandlerResult<Part> {
    let part = S::CHUNK.ok_or("the contract has no stream")?.part(value);
    Ok(part.map_err(|it| format!("A chunk breaks the contract: {}", describe(&it)))?)
}

pub(super) fn checked_output<S: Skill>(value: &S::Output) -> HandlerResult<Option<Part>> {
    let part = S::OUTPUT.map(|kind| kind.part(value)).transpose();
    let fault = |it| {
        format!(
            "The output of {} breaks the contract: {}",
            S::ID,
            describe(&it)
        )
    };
    Ok(part.map_err(fault)?)
}

pub(super) fn checked_file<S: Skill>(file: Part) -> HandlerResult<Artifact> {
    check_files(std::slice::from_ref(&file), S::OUTPUT_FILES)?;
    let name = file.filename.clone();
    let mut artifact = file.into_artifact();
    artifact.name = name;
    Ok(artifact)
}

pub(super) fn checked_metadata<S: Skill>(
    metadata: &S::OutputMetadata,
) -> HandlerResult<Option<Metadata>> {
    let kind = S::OUTPUT_METADATA.ok_or("the contract has no outputMetadata")?;
    Ok(kind.metadata(metadata)?)
}

pub(super) fn chunk_parts(part: Part, as_text: bool) -> Vec<Part> {
    let text = as_text.then(|| text_part(&part, "\n"));
    Vec::from_iter([part].into_iter().chain(text))
}

/// Why a handler returns without its output: a question, a refusal or a failure.
///
/// `?` turns any error into one. That fails the task, and the error's text is only logged.
#[derive(Debug)]
#[must_use = "return it from the handler"]
pub struct Stop(pub(super) Ending);

#[derive(Debug)]
pub(super) enum Ending {
    /// The task waits for its caller, with the outcome that the function makes of the message.
    Pause(fn(Message) -> Outcome, Box<Message>),
    Defer,
    Final(HandlerResult),
}

impl Stop {
    /// Leaves the task working, for a [`DeferredSkill`](super::DeferredSkill) to carry on.
    pub fn defer() -> Self {
        Self(Ending::Defer)
    }

    /// Declines the task.
    pub fn reject(reason: impl IntoMessage) -> Self {
        Self(Ending::Final(Ok(Outcome::reject(reason))))
    }

    /// Fails the task. Unlike an error's text, the reason is shown to the caller.
    pub fn fail(reason: impl IntoMessage) -> Self {
        Self(Ending::Final(Ok(Outcome::fail(reason))))
    }

    /// Requires authorization. The handler is called again after the caller's next message.
    pub fn require_auth(instructions: impl IntoMessage) -> Self {
        let message = Box::new(instructions.into_message());
        Self(Ending::Pause(Outcome::require_auth, message))
    }
}

impl Ending {
    /// The turn's outcome. The `note` tells later turns and workers the skill and its input.
    pub fn outcome(self, note: Option<Value>) -> HandlerResult {
        match self {
            Self::Final(result) => result,
            Self::Defer => {
                let mut outcome = Outcome::defer();
                outcome.note = note.map(Box::new);
                Ok(outcome)
            }
            Self::Pause(outcome, mut message) => {
                if let Some(note) = note {
                    let metadata = message.metadata.get_or_insert_default();
                    metadata.insert(SKILL_DETAILS_URI.to_owned(), note);
                }
                Ok(outcome(*message))
            }
        }
    }
}

impl<E: Into<HandlerError>> From<E> for Stop {
    fn from(error: E) -> Self {
        Self(Ending::Final(Err(error.into())))
    }
}
