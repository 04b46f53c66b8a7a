//! Hands a new task to the best agent, and an answer to the agent that asked.

use std::collections::HashSet;
use std::sync::LazyLock;

use a2a::sample_name as api;
use a2a::{
    AgentCard, AgentSkill, ClientError, Context, Fault, HandlerResult, Match, Message, Outcome,
    Part, Query, SendMessageConfiguration, SendMessageRequest, SkillAgent, Task, TaskState,
};
use serde_json::Value;

use crate::links::{digest, links_of};
use crate::relay::relay;
use crate::routing::route;
use crate::team::Team;

/// The metadata key that lists the orchestrators a message has been through, so that none loops.
const VIA: &str = "orchestrator.via";
const MAX_LISTED_SKILLS: usize = 50;
const UNDELIVERED: &str = "The answer could not be delivered. Send it again.\n";

static CARD: LazyLock<Option<AgentCard>> = LazyLock::new(|| AgentCard::from_json(api::CARD).ok());

pub fn agent(team: Team) -> SkillAgent {
    let (canceling, stopping) = (team.clone(), team.clone());
    let agent = api::agent(move |message, context| handle(message, context, team.clone()));
    agent.configure(move |builder| {
        builder
            .on_cancel(move |task| {
                canceling.cancel_linked(&task);
                async { Ok(()) }
            })
            .on_stop(move || stopping.clone().close())
    })
}

async fn handle(message: Message, context: Context, team: Team) -> HandlerResult {
    match context.task() {
        Some(task) => answer(&message, &context, task, &team).await,
        None => Ok(begin(&message, &context, &team).await),
    }
}

async fn begin(message: &Message, context: &Context, team: &Team) -> Outcome {
    let hops = via(message);
    let is_new = |found: &Match| !hops.contains(&hop(found.card(), &found.skill));
    let mut matches = route(message, &team.directory).await;
    let mut sources = HashSet::new();
    matches.retain(|found| is_new(found) && sources.insert(found.source.clone()));
    if matches.is_empty() {
        let mut known = team.directory.find(Query::default()).await;
        known.retain(is_new);
        return no_match(&known);
    }
    // Every caller reaches the agents under our identity, so each gets conversations of its own.
    let caller = context.caller().map(|caller| caller.id.as_str());
    let conversation = digest(&[context.call().tenant(), caller, Some(context.context_id())]);
    let mut reasons = Vec::new();
    for found in &matches {
        let request = request(message, context, None, Some(conversation.clone()));
        match relay(found, request, context, team).await {
            Ok(outcome) => return outcome,
            Err(error) if error.did_not_run() => reasons.push(note_failure(found, &error, team)),
            Err(error) => return in_doubt(&note_failure(found, &error, team)),
        }
    }
    Outcome::fail(format!("No agent took the task. {}", reasons.join(" ")))
}

async fn answer(message: &Message, context: &Context, task: &Task, team: &Team) -> HandlerResult {
    let link = links_of(task).pop().ok_or("the question has no link")?;
    let mut waiting = Waiting(team, Some(task));
    let found = team.locate(&link).await;
    waiting.1.take();
    if let Some(found) = found {
        let request = request(message, context, Some(link.task), link.context);
        match relay(&found, request, context, team).await {
            Ok(outcome) => return Ok(outcome),
            Err(error) if error.did_not_run() => _ = note_failure(&found, &error, team),
            Err(error) => return Ok(in_doubt(&note_failure(&found, &error, team))),
        }
    }
    Ok(ask_again(task))
}

/// Passes on a cancellation that comes before the answer is on its way.
struct Waiting<'a>(&'a Team, Option<&'a Task>);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if let Some(task) = self.1 {
            self.0.cancel_linked(task);
        }
    }
}

/// Keeps a task waiting, since the agent that asked is still waiting too.
fn ask_again(task: &Task) -> Outcome {
    let (mut question, note) = (
        task.status.message.clone().unwrap_or_default(),
        Part::text(UNDELIVERED),
    );
    question.parts.retain(|part| *part != note);
    question.parts.insert(0, note);
    match task.status.state {
        TaskState::AuthRequired => Outcome::require_auth(question),
        _ => Outcome::ask(question),
    }
}

/// The caller's content under ids of our own. Its credentials and its webhook stay here.
fn request(
    message: &Message,
    context: &Context,
    task_id: Option<String>,
    context_id: Option<String>,
) -> SendMessageRequest {
    let mut metadata = message.metadata.clone().unwrap_or_default();
    metadata.insert(VIA.to_owned(), via(message).into());
    let mut onward = Message::new(message.role, message.parts.clone());
    (onward.task_id, onward.context_id) = (task_id, context_id);
    (onward.extensions, onward.metadata) = (message.extensions.clone(), Some(metadata));

    let mut configuration = SendMessageConfiguration::default();
    if let Some(asked) = context.configuration() {
        configuration.accepted_output_modes = asked.accepted_output_modes.clone();
    }
    let mut request = SendMessageRequest::from(onward);
    request.configuration = Some(configuration);
    request.metadata = context.metadata().cloned();
    request
}

fn via(message: &Message) -> Vec<Value> {
    let earlier = (message.metadata.as_ref()).and_then(|metadata| metadata.get(VIA)?.as_array());
    let ours = (CARD.iter()).flat_map(|card| card.skills.iter().map(|skill| hop(card, skill)));
    earlier.into_iter().flatten().cloned().chain(ours).collect()
}

fn hop(card: &AgentCard, skill: &AgentSkill) -> Value {
    format!("{}/{}", card.name, skill.id).into()
}

/// Logs a failed call, and words it for the caller, who is not shown addresses.
fn note_failure(found: &Match, error: &ClientError, team: &Team) -> String {
    let name = &found.card().name;
    tracing::warn!(agent = name, reason = error.to_string(), "a call failed");
    if let Fault::Agent(error) = error.fault() {
        return format!("{name} answered: {}", error.message);
    }
    if error.is_transient() {
        team.directory.report_down(found);
    }
    format!("{name} could not be reached.")
}

fn in_doubt(reason: &str) -> Outcome {
    Outcome::fail(format!(
        "{reason} The work may have begun, so it was not sent again."
    ))
}

fn no_match(known: &[Match]) -> Outcome {
    if known.is_empty() {
        return Outcome::reject("No skill matches the request: no agent is available.");
    }
    let mut text = "No skill matches the request. These are available:".to_owned();
    for found in known.iter().take(MAX_LISTED_SKILLS) {
        let (skill, name) = (&found.skill, &found.card().name);
        text += &format!("\n- {} ({name}): {}", skill.id, skill.description);
    }
    Outcome::reject(text)
}
