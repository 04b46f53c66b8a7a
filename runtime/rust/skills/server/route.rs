//! One turn of a typed skill: from its input to its handler, and from its output to parts.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::skills::SKILL_DETAILS_URI;
use a2a_types::{Message, Metadata, Part, Task, Violation};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde_json::{Value, json};

use super::context::checked_output;
use super::questions::{Check, Checks, review};
use super::selection::{Selection, metadata_part};
use super::text::text_part;
use super::{SkillContext, SkillTurn, Stop};
use crate::core::debug::debug_as;
use crate::engine::{Context, HandlerResult, Outcome};
use crate::skills::Skill;

/// A handler that has been given its input.
type Run = Box<dyn FnOnce(SkillTurn) -> BoxFuture<'static, Result<Option<Part>, Stop>> + Send>;
type Read = dyn Fn(&Part) -> Result<Run, Vec<Violation>> + Send + Sync;

/// A skill and its handler.
#[must_use]
pub struct SkillRoute {
    pub(super) id: String,
    pub(super) media_type: String,
    pub(super) timeout: Option<Duration>,
    pub(super) input_files: &'static [&'static str],
    check_metadata: Option<Box<Check>>,
    checks: Checks,
    read: Box<Read>,
}

impl SkillRoute {
    /// Routes the skill `S` to a method of `handlers`.
    pub fn new<S, H, F>(
        handlers: &Arc<H>,
        handle: fn(Arc<H>, S::Input, SkillContext<S>) -> F,
    ) -> Self
    where
        S: Skill,
        H: Send + Sync + 'static,
        F: Future<Output = Result<S::Output, Stop>> + Send + 'static,
    {
        let handlers = Arc::clone(handlers);
        let mut route = Self::dynamic(S::ID, S::INPUT.media_type, move |input| {
            let (request, handlers) = (S::INPUT.read_fully(input)?, Arc::clone(&handlers));
            Ok(async move |turn| {
                let output = handle(handlers, request, SkillContext::new(turn)).await?;
                Ok(checked_output::<S>(&output)?)
            })
        });
        route.timeout = S::TIMEOUT_SECONDS.map(seconds);
        route.input_files = S::INPUT_FILES;
        if let Some(kind) = S::INPUT_METADATA {
            route = route.input_metadata(move |part| kind.read_fully(part).map(drop));
        }
        (S::ASKS.iter()).fold(route, |route, ask| {
            route.asks(ask.name(), |part| ask.check(part))
        })
    }

    /// Routes a skill that is known only at run time.
    ///
    /// `read` checks the part that holds the input. It gives the handler, which gives the output.
    pub fn dynamic<H, F>(
        id: &str,
        input_media_type: &str,
        read: impl Fn(&Part) -> Result<H, Vec<Violation>> + Send + Sync + 'static,
    ) -> Self
    where
        H: FnOnce(SkillTurn) -> F + Send + 'static,
        F: Future<Output = Result<Option<Part>, Stop>> + Send + 'static,
    {
        let boxed = |handler: H| -> Run { Box::new(|turn| handler(turn).boxed()) };
        Self {
            id: id.to_owned(),
            media_type: input_media_type.to_owned(),
            timeout: None,
            input_files: &[],
            check_metadata: None,
            checks: Checks::new(),
            read: Box::new(move |input| read(input).map(boxed)),
        }
    }

    /// Adds a question, with what checks its answer.
    pub fn asks(
        mut self,
        question: &str,
        check: impl Fn(&Part) -> Result<(), Vec<Violation>> + Send + Sync + 'static,
    ) -> Self {
        self.checks.insert(question.to_owned(), Box::new(check));
        self
    }

    /// Sets the media types of the files that may come with the input.
    pub fn input_files(mut self, media_types: &'static [&'static str]) -> Self {
        self.input_files = media_types;
        self
    }

    /// Sets what checks the first message's metadata, which it gets as a data part.
    pub fn input_metadata(
        mut self,
        check: impl Fn(&Part) -> Result<(), Vec<Violation>> + Send + Sync + 'static,
    ) -> Self {
        self.check_metadata = Some(Box::new(check));
        self
    }

    /// Sets how long each turn may take.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    pub(super) fn metadata_faults(&self, message: &Message) -> Option<Vec<Violation>> {
        self.check_metadata.as_ref()?(&metadata_part(message)).err()
    }

    /// A turn of the task that has this input, if the input fits.
    pub(super) fn prepare(
        self: &Arc<Self>,
        input: &Part,
        as_text: bool,
        is_first: bool,
    ) -> Result<Prepared, Vec<Violation>> {
        Ok(Prepared {
            run: (self.read)(input)?,
            route: Arc::clone(self),
            as_text,
            is_first,
            input_to_note: input.as_data().filter(|_| as_text && is_first).cloned(),
        })
    }
}

debug_as!(SkillRoute, |it| id: it.id);

/// A turn whose input has been read.
pub(super) struct Prepared {
    route: Arc<SkillRoute>,
    run: Run,
    as_text: bool,
    is_first: bool,
    input_to_note: Option<Value>,
}

impl Prepared {
    /// Runs the handler, unless the latest message fails to answer the question.
    pub async fn run(self, message: Message, context: Context) -> HandlerResult {
        let history = (!self.is_first).then(|| context.history());
        let history = history.unwrap_or_default();
        let settled = review(history, &message, &self.route.checks, self.as_text);
        if let Some(question) = settled.repeat {
            return Ok(Outcome::ask(question));
        }
        let metadata = Arc::default();
        let turn = SkillTurn {
            context: context.clone(),
            message,
            answers: settled.answers,
            as_text: self.as_text,
            output_metadata: Arc::clone(&metadata),
        };
        // The task's first message may not tell its skill and its input.
        let note = (self.input_to_note).map(|input| {
            json!({"taskId": context.task_id(), "skillId": self.route.id,
                "inputMode": self.route.media_type, "input": input})
        });
        match (self.run)(turn).await {
            Ok(output) => Ok(completed(output, self.as_text, metadata.lock().take())),
            Err(Stop(ending)) => ending.outcome(note),
        }
    }
}

/// The end of a task.
pub(super) fn completed(
    output: Option<Part>,
    as_text: bool,
    metadata: Option<Metadata>,
) -> Outcome {
    let Some(mut part) = output else {
        return Outcome::done();
    };
    part.metadata = metadata.or(part.metadata);
    if !as_text {
        return Outcome::complete(part);
    }
    let text = text_part(&part, "");
    // Some frameworks show a model only the status message, and others only the artifacts.
    Outcome::complete([part, text.clone()]).with_message(text)
}

/// The skill and input that a task's first pause noted.
pub(super) fn note_of(task: &Task) -> Option<&Value> {
    task.history.iter().skip(1).step_by(2).find_map(|asked| {
        let note = asked.metadata.as_ref()?.get(SKILL_DETAILS_URI)?;
        // An agent that relays another's question must not take that agent's note for its own.
        (note["taskId"] == task.id && note["skillId"].is_string()).then_some(note)
    })
}

/// The skill and the input that a task's note names.
pub(super) fn noted_selection(task: &Task) -> Option<Selection<'_>> {
    let note = note_of(task)?;
    let selection = Selection::named(note["skillId"].as_str()?);
    Some(selection.with_input(note["input"].clone(), String::new()))
}

pub(super) fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}
