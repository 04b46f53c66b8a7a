//! One call of a typed skill, from its request through its questions to its result.

use std::marker::PhantomData;

use a2a_types::{Error, Message, Part, Task};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::turns::Turns;
use crate::client::{Client, ClientError};
use crate::core::debug::debug_as;
use crate::skills::files::{check_files, is_file};
use crate::skills::media_types::{invalid_input, unsendable};
use crate::skills::{Ask, Question, Skill, SkillError};

/// Await it for the result, or take its chunks with [`next`](Self::next) first.
///
/// Dropping it releases the connection, and does not cancel the task.
#[must_use = "a call sends nothing until it is awaited"]
pub struct SkillCall<S> {
    turns: Turns,
    has_yielded_error: bool,
    skill: PhantomData<fn() -> S>,
}

impl<S: Skill> SkillCall<S> {
    /// A call that begins a task. A request that breaks the contract is never sent, and gives the
    /// error that the agent would.
    pub fn new(client: &Client, request: &S::Input) -> Self {
        let mut call = Self::idle(client);
        match S::INPUT.part(request) {
            Ok(part) => call.turns.unsent = Some(Message::user(part)),
            Err(violation) => call.refuse(unsendable(violation)),
        }
        call
    }

    /// A call that rejoins a task of this skill, from its first chunk.
    pub fn follow(client: &Client, task_id: impl Into<String>) -> Self {
        let mut call = Self::idle(client);
        call.turns.task_id = Some(task_id.into());
        call
    }

    fn idle(client: &Client) -> Self {
        let output_type = S::OUTPUT.map(|output| output.media_type);
        let chunk_type = S::CHUNK.map(|chunk| chunk.media_type);
        Self {
            turns: Turns::new(client, output_type, chunk_type, S::OUTPUT_FILES),
            has_yielded_error: false,
            skill: PhantomData,
        }
    }

    /// Keeps the request from being sent, with the error that the agent would give.
    fn refuse(&mut self, error: Error) {
        let error = ClientError::from(error).not_run();
        self.turns.failure.get_or_insert(error.into());
    }

    /// Sends a file beside the input.
    pub fn with_file(mut self, file: Part) -> Self {
        if let Err(error) = check_files(std::slice::from_ref(&file), S::INPUT_FILES) {
            self.refuse(error);
        } else if let Some(message) = &mut self.turns.unsent {
            message.parts.push(file);
        }
        self
    }

    /// Sets the message's metadata.
    pub fn with_metadata(mut self, metadata: S::InputMetadata) -> Self {
        let checked = S::INPUT_METADATA.map(|kind| kind.metadata(&metadata));
        match (checked, &mut self.turns.unsent) {
            (Some(Ok(metadata)), Some(message)) => message.metadata = metadata,
            (Some(Err(fault)), _) => self.refuse(invalid_input("message.metadata", &[fault])),
            _ => {}
        }
        self
    }

    /// Gives this answer the first time that the question comes.
    pub fn answer<T>(mut self, question: Ask<S, T>, answer: T) -> Self
    where
        T: Serialize + DeserializeOwned,
    {
        let mut part = Some(question.answer.part(&answer));
        let answerer = move |_: &Question| Some(ready(part.take()?).boxed());
        let answerers = &mut self.turns.answerers;
        answerers.insert(question.name, Box::new(answerer));
        self
    }

    /// Calls `answer` each time that the question comes.
    pub fn answer_with<T, F>(
        mut self,
        question: Ask<S, T>,
        mut answer: impl FnMut(Question) -> F + Send + 'static,
    ) -> Self
    where
        T: Serialize + DeserializeOwned + 'static,
        F: Future<Output = T> + Send + 'static,
    {
        let answerer = move |asked: &Question| {
            let kind = question.answer;
            let part = answer(asked.clone()).map(move |value| kind.part(&value));
            Some(part.boxed())
        };
        let answerers = &mut self.turns.answerers;
        answerers.insert(question.name, Box::new(answerer));
        self
    }

    /// Calls `report` with each progress report.
    pub fn on_progress<F>(mut self, mut report: impl FnMut(Message) -> F + Send + 'static) -> Self
    where
        F: Future<Output = ()> + Send + 'static,
    {
        self.turns.on_progress = Some(Box::new(move |message| report(message).boxed()));
        self
    }

    /// Puts the new task in a conversation.
    pub fn in_context(mut self, context_id: impl Into<String>) -> Self {
        if let Some(message) = &mut self.turns.unsent {
            message.context_id = Some(context_id.into());
        }
        self
    }

    /// Makes the call repeatable: an agent that has seen this id returns the same task.
    pub fn with_message_id(mut self, message_id: impl Into<String>) -> Self {
        if let Some(message) = &mut self.turns.unsent {
            message.message_id = message_id.into();
        }
        self
    }

    /// The task's id, once known.
    pub fn task_id(&self) -> Option<&str> {
        self.turns.task_id.as_deref()
    }

    /// The task with every event so far applied.
    pub fn task(&self) -> Option<&Task> {
        self.turns.task()
    }

    /// The files that the task has given so far.
    pub fn files(&self) -> impl Iterator<Item = &Part> {
        let artifacts = self.task().into_iter().flat_map(|task| &task.artifacts);
        artifacts.flat_map(|it| &it.parts).filter(is_file)
    }

    /// The result's metadata, once the [result](Self::result) has come, if the agent gave any.
    #[allow(clippy::result_large_err, reason = "it fails as `result` does")]
    pub fn metadata(&self) -> Result<Option<S::OutputMetadata>, SkillError> {
        let part = S::OUTPUT.and_then(|output| self.turns.output(output.media_type));
        let given = S::OUTPUT_METADATA.zip(part.and_then(|part| part.metadata.clone()));
        let read = given.map(|(kind, metadata)| kind.read_result(&Part::data(metadata)));
        Ok(read.transpose()?)
    }

    /// Sends the request, and returns the id to follow it by. `None` if there is no task.
    pub async fn start(&mut self) -> Result<Option<String>, SkillError> {
        let turns = &mut self.turns;
        turns.advance_until(|it| it.task().is_some()).await?;
        Ok(turns.task_id.clone())
    }

    /// The next chunk, or `None` at the end. A task that stops short gives its error first.
    pub async fn next(&mut self) -> Option<Result<S::Chunk, SkillError>> {
        let turns = &mut self.turns;
        if let Err(error) = turns.advance_until(|it| !it.chunks.unread.is_empty()).await {
            return (!std::mem::replace(&mut self.has_yielded_error, true)).then_some(Err(error));
        }
        let chunk = S::CHUNK?.read_result(&turns.chunks.unread.pop_front()?);
        Some(chunk.map_err(SkillError::from))
    }

    /// Waits for the task to complete, and returns its output.
    pub async fn result(&mut self) -> Result<S::Output, SkillError> {
        self.turns.advance_until(|_| false).await?;
        let malformed = |cause: String| ClientError::malformed(cause).into();
        let Some(output) = S::OUTPUT else {
            // The output is `()`, which is what null reads as.
            return serde_json::from_value(Value::Null).map_err(|it| malformed(it.to_string()));
        };
        let media_type = output.media_type;
        let missing = || malformed(format!("The task completed with no {media_type}"));
        let part = self.turns.output(media_type).ok_or_else(missing)?;
        Ok(output.read_result(part)?)
    }

    /// Asks the agent to cancel the task.
    pub async fn cancel(&mut self) -> Result<(), SkillError> {
        if self.task_id().is_none() {
            self.start().await?;
        }
        if let Some(task_id) = self.turns.task_id.clone() {
            self.turns.client.cancel_task(task_id).await?;
        }
        Ok(())
    }
}

impl<S: Skill> IntoFuture for SkillCall<S> {
    type Output = Result<S::Output, SkillError>;
    type IntoFuture = BoxFuture<'static, Self::Output>;

    fn into_future(mut self) -> Self::IntoFuture {
        Box::pin(async move { self.result().await })
    }
}

debug_as!(SkillCall<S: Skill>, |it| skill: S::ID, task_id: it.task_id());
