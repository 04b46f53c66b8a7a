//! Runs one turn of another agent's task as a turn of our own.

use a2a::{
    Client, ClientError, Context, Match, Message, Outcome, Run, SendMessageRequest, StreamResponse,
    Task, TaskArtifactUpdateEvent, TaskState,
};

use crate::links::{Link, linked};
use crate::team::Team;

/// Sends the request and passes on all that comes back.
///
/// If our turn ends before the other agent's does, for any reason, its task is canceled.
pub async fn relay(
    found: &Match,
    request: SendMessageRequest,
    context: &Context,
    team: &Team,
) -> Result<Outcome, ClientError> {
    let extensions = context.call().extensions().iter();
    let client = extensions.fold(found.client.clone(), |client, uri| {
        client.with_extension(uri)
    });
    let mut delegation = Delegation {
        team,
        client: &client,
        task_id: request.message.task_id.clone(),
        run: None,
    };
    let result = follow(found, delegation.run.insert(client.run(request)), context).await;
    if result.as_ref().err().is_none_or(ClientError::did_not_run) {
        delegation.run = None;
    }
    result
}

/// Cancels the task of its run when dropped, which is how a canceled handler ends.
struct Delegation<'a> {
    team: &'a Team,
    client: &'a Client,
    task_id: Option<String>,
    run: Option<Run>,
}

impl Drop for Delegation<'_> {
    fn drop(&mut self) {
        let (Some(mut run), known) = (self.run.take(), self.task_id.take()) else {
            return;
        };
        self.team.cancel(self.client.clone(), async move {
            if known.is_none() && run.task_id().is_none() {
                // The first event names the task.
                run.next().await;
            }
            known.or_else(|| run.task_id().map(str::to_owned))
        });
    }
}

async fn follow(found: &Match, run: &mut Run, context: &Context) -> Result<Outcome, ClientError> {
    let mut reply = None;
    while let Some(event) = run.next().await.transpose()? {
        let is_working = |state: TaskState| !state.is_terminal() && !state.is_interrupted();
        let status = event.status().filter(|status| is_working(status.state));
        let progress = status.and_then(|status| status.message.clone());
        reply = None;
        match event {
            StreamResponse::ArtifactUpdate(update) => context.forward(update).await,
            StreamResponse::Task(snapshot) => forward_news(snapshot, context).await,
            StreamResponse::Message(message) => reply = Some(message),
            _ => {}
        }
        if let Some(message) = progress {
            context.progress(message).await;
        }
    }
    let finished = run.task().filter(|task| task.status.state.is_terminal());
    Ok(match (finished, reply, run.task()) {
        (None, Some(reply), _) => Outcome::reply(reply),
        (_, _, Some(task)) => outcome(found, task),
        _ => Outcome::fail(format!("{} gave no answer.", found.card().name)),
    })
}

/// Passes on what a snapshot holds beyond the artifacts that earlier turns passed on.
async fn forward_news(snapshot: Task, context: &Context) {
    let earlier = context.task().map_or(&[][..], |task| &task.artifacts);
    for mut artifact in snapshot.artifacts {
        let known = (earlier
            .iter()
            .find(|it| it.artifact_id == artifact.artifact_id))
        .filter(|known| artifact.parts.starts_with(&known.parts));
        let start = known.map_or(0, |known| known.parts.len());
        artifact.parts.drain(..start);
        if !artifact.parts.is_empty() {
            let mut update =
                TaskArtifactUpdateEvent::new(context.task_id(), context.context_id(), artifact);
            update.append = start > 0;
            update.last_chunk = snapshot.status.state.is_terminal();
            context.forward(update).await;
        }
    }
}

fn outcome(found: &Match, task: &Task) -> Outcome {
    let (name, said) = (&found.card().name, task.status.message.as_ref());
    let or_else = |text: &str| {
        let ours = || Message::agent(format!("{name} {text}"));
        said.cloned().unwrap_or_else(ours)
    };
    let question = |text| linked(or_else(text), &[Link::to(found, task)]);
    match (task.status.state, said) {
        (TaskState::Completed, Some(said)) => Outcome::done().with_message(said.clone()),
        (TaskState::Completed, None) => Outcome::done(),
        (TaskState::InputRequired, _) => Outcome::ask(question("needs more input.")),
        (TaskState::AuthRequired, _) => Outcome::require_auth(question("needs authorization.")),
        (TaskState::Rejected, _) => Outcome::reject(or_else("rejected the task.")),
        (TaskState::Canceled, _) => Outcome::fail(format!("The task was canceled at {name}.")),
        _ => Outcome::fail(or_else("failed.")),
    }
}
