//! Admits each message to the typed skill that it calls, or to the plain handler.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::skills as table;
use a2a_types::{AgentCard, Error, ErrorKind, Message, Part, SecurityRequirement, Task};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use super::guide::{Usage, add_guide, guide, schemas_of, usage_of};
use super::route::{Prepared, SkillRoute, noted_selection};
use super::selection::{Selection, Selector, foreign_field, input_field, unmarked_input};
use crate::engine::{Admission, Admit, Context, HandlerResult, Outcome};
use crate::server::CallContext;
use crate::skills::files::check_files;
use crate::skills::media_types::invalid_input;

pub(super) type PlainHandler =
    Arc<dyn Fn(Message, Context) -> BoxFuture<'static, HandlerResult> + Send + Sync>;

tokio::task_local!(static SKILLS: Arc<Skills>);

/// Runs a typed skill from `on_message`, which must return the result.
///
/// The task then stays with that skill, whose chunks and questions reach the caller. A caller who
/// may not use it is declined. A request that does not fit gives an [`Error`] of invalid params.
pub async fn hand_over(
    message: Message,
    context: Context,
    skill_id: &str,
    request: impl Serialize,
) -> HandlerResult {
    let misuse = "Only the plain handler of an agent with typed skills can hand over.";
    let skills = SKILLS.try_with(Arc::clone).or(Err(misuse))?;
    let input = serde_json::to_value(request)?;
    let target = (skills.targets.get(skill_id)).ok_or_else(|| skills.no_skill())?;
    let allowed = async {
        target.check_visible(context.call())?;
        context.call().require(&target.security).await
    };
    match allowed.await {
        Err(error) if error.kind.is_denial() => return Ok(Outcome::reject(error.message)),
        other => other?,
    }
    let selection = Selection::named(skill_id).with_input(input, "input".to_owned());
    for sent in context.history().iter().step_by(2).chain([&message]) {
        check_files(&sent.parts, target.route.input_files)?;
    }
    let first = context.history().first().unwrap_or(&message);
    let turn = target.read(selection, first, context.call(), true).await?;
    turn.run(message, context).await
}

/// A route, and what the cards say of its skill.
struct Target {
    route: Arc<SkillRoute>,
    schema: Value,
    usage: Usage,
    security: Vec<SecurityRequirement>,
    is_public: bool,
}

impl Target {
    fn check_visible(&self, call: &CallContext) -> Result<(), Error> {
        if call.caller().is_none() && !self.is_public {
            let message = table::NEEDS_AUTHENTICATION;
            return Err(Error::new(ErrorKind::Unauthenticated, message));
        }
        Ok(())
    }

    /// The turn, with its input as the handler takes it.
    async fn read(
        &self,
        selection: Selection<'_>,
        message: &Message,
        call: &CallContext,
        is_first: bool,
    ) -> Result<Prepared, Error> {
        let (input, mut field) = match selection.input {
            Some((part, field)) => (Ok(part), field),
            None => {
                let input = unmarked_input(message, &selection.skill_id, &self.schema);
                (input.map(Part::data).map(Cow::Owned), input_field(message)?)
            }
        };
        let as_text = !selection.is_labelled;
        let faults = match input.and_then(|it| self.route.prepare(&it, as_text, is_first)) {
            Ok(turn) if !is_first => return Ok(turn),
            Ok(turn) => match self.route.metadata_faults(message) {
                None => return Ok(turn),
                Some(faults) => {
                    field = "message.metadata".to_owned();
                    faults
                }
            },
            Err(faults) => faults,
        };
        // A caller who may not use the skill learns nothing of its schema.
        call.require(&self.security).await?;
        let mut error = invalid_input(&field, &faults);
        if as_text {
            error.message += &format!("\n{}\n{}", table::HOW_TO_CALL, self.usage.concat());
        }
        Err(error)
    }
}

struct Skills {
    targets: HashMap<String, Target>,
    guide: String,
}

impl Skills {
    fn no_skill(&self) -> Error {
        self.refusal(ErrorKind::InvalidParams, table::NO_SKILL)
    }

    fn refusal(&self, kind: ErrorKind, cause: &str) -> Error {
        Error::new(kind, format!("{cause}\n{}", self.guide))
    }
}

/// The admit hook of an agent with typed skills.
pub(super) struct Router {
    skills: Arc<Skills>,
    selector: Selector,
    on_message: Option<PlainHandler>,
    /// Nothing proves which of them a plain message is for, so it must be fit for all.
    untyped: Vec<String>,
    message_timeout: Option<Duration>,
}

impl Router {
    /// Also puts a guide in each card.
    pub fn new(
        card: &mut AgentCard,
        extended_card: Option<&mut AgentCard>,
        routes: Vec<SkillRoute>,
        on_message: Option<PlainHandler>,
        message_timeout: Option<Duration>,
    ) -> Self {
        let full = extended_card.as_deref().unwrap_or(card);
        let ids = full.skills.iter().map(|it| it.id.clone()).collect();
        let selector = Selector::new(&routes, ids);
        let public: HashSet<_> = card.skills.iter().map(|it| &it.id).collect();
        let mut routes: HashMap<_, _> = routes.into_iter().map(|it| (it.id.clone(), it)).collect();
        let (schemas, mut targets, mut untyped) = (schemas_of(full), HashMap::new(), Vec::new());
        for declared in &full.skills {
            let Some((id, route)) = routes.remove_entry(&declared.id) else {
                untyped.push(declared.id.clone());
                continue;
            };
            let schema = schemas.get(&route.media_type.to_lowercase());
            let schema = schema.map_or(Value::Null, |&it| it.clone());
            let target = Target {
                route: Arc::new(route),
                usage: usage_of(declared, &schema),
                schema,
                security: declared.security_requirements.clone(),
                is_public: public.contains(&id),
            };
            targets.insert(id, target);
        }
        let usages = |card: &AgentCard| {
            let typed = card.skills.iter().filter_map(|it| targets.get(&it.id));
            Vec::from_iter(typed.map(|target| &target.usage))
        };
        let guide = guide(&usages(card), table::MAX_GUIDE_CHARS as usize);
        for card in [card].into_iter().chain(extended_card) {
            add_guide(card, &usages(card));
        }
        let skills = Arc::new(Skills { targets, guide });
        Self {
            skills,
            selector,
            on_message,
            untyped,
            message_timeout,
        }
    }

    fn select<'a>(
        &'a self,
        message: &'a Message,
        task: Option<&'a Task>,
        call: &'a CallContext,
    ) -> Result<Option<Selection<'a>>, Error> {
        if let Some(task) = task {
            // A task stays with the handler that it began with, or was handed to.
            let first = task.history.first().unwrap_or(message);
            let labelled = self.selector.by_media_type(first)?;
            return Ok(labelled.or_else(|| noted_selection(task)));
        }
        let only = || {
            let is_alone = self.skills.targets.len() == 1 && self.on_message.is_none();
            let id = self.skills.targets.keys().next();
            id.filter(|_| is_alone && foreign_field(message).is_none())
                .map(Selection::named)
        };
        let selected = self.selector.select(message, call.request_metadata())?;
        Ok(selected.or_else(only))
    }

    fn plain(&self, message: &Message) -> Result<Admission, Error> {
        let Some(handler) = self.on_message.clone() else {
            let field = foreign_field(message).ok_or_else(|| self.skills.no_skill())?;
            let kind = ErrorKind::ContentTypeNotSupported;
            return Err(self.skills.refusal(kind, &table::unknown_media_type(field)));
        };
        let skills = Arc::clone(&self.skills);
        let handle = move |message, context| SKILLS.scope(skills, handler(message, context));
        let mut admission = Admission::new(handle).skills(self.untyped.clone());
        admission.timeout = self.message_timeout;
        Ok(admission)
    }
}

impl Admit for Router {
    async fn admit(
        &self,
        message: &Message,
        task: Option<&Task>,
        call: &CallContext,
    ) -> Result<Admission, Error> {
        let selected = self.select(message, task, call)?;
        let selected = selected.and_then(|it| Some((self.skills.targets.get(&*it.skill_id)?, it)));
        let Some((target, selection)) = selected else {
            return self.plain(message);
        };
        target.check_visible(call)?;
        check_files(&message.parts, target.route.input_files)?;
        let mut admission = match target.read(selection, message, call, task.is_none()).await {
            Ok(turn) => Admission::new(|message, context| turn.run(message, context)),
            // The contract has changed while the task waited, and this message is not at fault.
            Err(error) if task.is_some() && error.kind == ErrorKind::InvalidParams => {
                let cause = format!("The task's input no longer fits: {error}");
                Admission::new(async move |_, _| HandlerResult::<()>::Err(cause.into()))
            }
            Err(error) => return Err(error),
        };
        admission.timeout = target.route.timeout;
        Ok(admission.skills([&target.route.id]))
    }
}
