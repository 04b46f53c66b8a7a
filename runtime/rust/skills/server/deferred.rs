//! A deferred task of a typed skill.

use std::marker::PhantomData;

use a2a_types::{Metadata, Part, parse_json};

use super::Stop;
use super::context::{
    Ending, checked_chunk, checked_file, checked_metadata, checked_output, chunk_parts,
};
use super::questions::ask;
use super::route::{completed, note_of};
use super::selection::metadata_part;
use crate::engine::{DeferredTask, HandlerResult, IntoMessage};
use crate::skills::files::is_file;
use crate::skills::media_types::labels;
use crate::skills::{Ask, Skill};

/// A [`DeferredTask`] that takes only what the contract of the skill `S` allows.
#[derive(Debug)]
pub struct DeferredSkill<S> {
    /// The plain handle, with the task, its state and attachments.
    pub untyped: DeferredTask,
    input: Part,
    as_text: bool,
    output_metadata: Option<Metadata>,
    skill: PhantomData<fn() -> S>,
}

impl<S: Skill> DeferredSkill<S> {
    /// Fails unless the task is one of this skill's.
    pub fn new(untyped: DeferredTask) -> HandlerResult<Self> {
        let task = untyped.task();
        let note = note_of(task).unwrap_or(untyped.note());
        if note["skillId"] != S::ID {
            return Err(format!("Task {} is not a deferred task of {}.", task.id, S::ID).into());
        }
        let mut parts = task.history.iter().take(1).flat_map(|first| &first.parts);
        let labelled = parts.find(|part| labels(S::INPUT.media_type, part));
        let as_text = labelled.is_none();
        let input = (labelled.cloned()).unwrap_or_else(|| Part::data(note["input"].clone()));
        Ok(Self {
            untyped,
            input,
            as_text,
            output_metadata: None,
            skill: PhantomData,
        })
    }

    /// The input that the skill's handler was given.
    pub fn request(&self) -> HandlerResult<S::Input> {
        Ok(S::INPUT.read(&self.input)?)
    }

    /// The metadata of the task's first message.
    pub fn input_metadata(&self) -> HandlerResult<S::InputMetadata> {
        let kind = S::INPUT_METADATA.ok_or("the contract has no inputMetadata")?;
        let first = (self.untyped.task().history.first()).ok_or("the task has no message")?;
        Ok(kind.read(&metadata_part(first))?)
    }

    /// Whether the work should stop, because the task takes no more of it.
    pub async fn is_canceled(&self) -> HandlerResult<bool> {
        Ok(self.untyped.is_canceled().await?)
    }

    /// Tells subscribers how the work is going.
    pub async fn progress(&mut self, message: impl IntoMessage) -> HandlerResult<bool> {
        Ok(self.untyped.progress(message).await?)
    }

    /// Sends a chunk ahead of the result. One that breaks the contract is an error.
    pub async fn chunk(&mut self, value: impl Into<S::Chunk>) -> HandlerResult<bool> {
        let parts = chunk_parts(checked_chunk::<S>(&value.into())?, self.as_text);
        Ok(self.untyped.chunk(parts).await?)
    }

    /// The files that the caller has sent to this task.
    pub fn files(&self) -> impl Iterator<Item = &Part> {
        let sent = self.untyped.task().history.iter().step_by(2);
        sent.flat_map(|message| &message.parts).filter(is_file)
    }

    /// Sends a file with the result, unless the contract's `outputFiles` rule it out.
    pub async fn attach_file(&mut self, file: Part) -> HandlerResult<bool> {
        Ok(self.untyped.attach(checked_file::<S>(file)?).await?)
    }

    /// Sends metadata with the output of [`finish`](Self::finish), unless it breaks the contract.
    pub fn set_output_metadata(&mut self, metadata: S::OutputMetadata) -> HandlerResult<()> {
        self.output_metadata = checked_metadata::<S>(&metadata)?;
        Ok(())
    }

    /// Asks the caller. The skill's handler is then called again, with the answer.
    pub async fn ask<T>(
        &mut self,
        question: Ask<S, T>,
        prompt: impl Into<String>,
    ) -> HandlerResult<bool> {
        let schema = parse_json(question.schema.as_bytes())?;
        let history = &self.untyped.task().history;
        let asking = ask(question.name, schema, prompt.into(), history, self.as_text);
        self.stop(asking).await
    }

    /// Completes the task. An output that breaks the contract is an error.
    pub async fn finish(&mut self, output: S::Output) -> HandlerResult<bool> {
        let part = checked_output::<S>(&output)?;
        let outcome = completed(part, self.as_text, self.output_metadata.clone());
        Ok(self.untyped.finish(outcome).await?)
    }

    /// Ends the work without its output, as the handler would with this.
    pub async fn stop(&mut self, stop: Stop) -> HandlerResult<bool> {
        if let Ending::Defer = stop.0 {
            return Ok(true);
        }
        let note = Some(self.untyped.note()).filter(|note| note.get("input").is_some());
        let outcome = stop.0.outcome(note.cloned())?;
        Ok(self.untyped.finish(outcome).await?)
    }
}
