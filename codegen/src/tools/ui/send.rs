//! Sends the page's message, and reports the turn as one line of JSON for each step.

use std::convert::Infallible;

use a2a_types::{Message, Metadata, Model, Part, SendMessageRequest, StreamResponse, TaskState};
use axum::Json;
use axum::body::Body;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::api::{Refusal, Shared, remote};
use crate::tools::connect::{explain, find_skill};
use crate::tools::mock;
use crate::tools::request::Request;
use crate::tools::task::{Ending, Follower, Step, Update};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Submission {
    skill: Option<String>,
    /// Text and files, as the protocol writes them.
    #[serde(default)]
    parts: Vec<Value>,
    metadata: Option<Metadata>,
    task_id: Option<String>,
    context_id: Option<String>,
    /// What to ask of a mock.
    mock: Option<String>,
    /// The `input` or the `answer`, either of which may be null.
    #[serde(flatten)]
    values: Map<String, Value>,
}

pub async fn send(
    State(subject): Shared,
    Json(mut request): Json<Submission>,
) -> Result<impl IntoResponse, Refusal> {
    let mut remote = remote(&subject)?;
    if let Some(wishes) = request.mock {
        remote.client = remote.client.with_header(mock::HEADER, wishes);
    }
    let skill = request
        .skill
        .map(|id| find_skill(&remote.agent, &id))
        .transpose()?;
    let (mut follower, mut ending) = (Follower::new(&remote, skill), None);
    if let Some(task_id) = &request.task_id {
        // This passes over what the task gave so far, which the page has shown.
        follower = Follower::rejoin(&remote, skill, task_id);
        ending = Some(follower.finish().await?);
    }
    let message = match (ending, request.values.remove("answer")) {
        (Some(Ending::Asked(question)), Some(answer)) => question.reply(&remote, answer)?,
        (_, Some(_)) => return Err("The task no longer waits for an answer.".into()),
        (ending, None) => {
            let parts = request.parts.into_iter().map(Part::from_value);
            let parts = parts.collect::<Result<_, _>>();
            let content = Request {
                input: request.values.remove("input"),
                parts: parts.map_err(|cause| Refusal::Other(cause.to_string()))?,
                metadata: request.metadata.unwrap_or_default(),
            };
            let first = skill.filter(|_| ending.is_none());
            let mut message = content.into_message(&remote.agent, first)?;
            (message.task_id, message.context_id) = (request.task_id, request.context_id);
            message
        }
    };
    follower.send(message.clone());
    Ok((
        [(header::CONTENT_TYPE, "application/x-ndjson")],
        lines(message, follower),
    ))
}

fn lines(message: Message, follower: Follower) -> Body {
    let request = json!({"request": SendMessageRequest::from(message).to_value()});
    let steps = stream::unfold(Some((follower, false)), async |state| {
        let (mut follower, has_parts) = state?;
        Some(match follower.next().await {
            Ok(Step::Event(event, updates)) => {
                let has_parts = has_parts || updates.iter().any(|it| matches!(it, Update::Part(_)));
                (
                    event_line(&follower, &event, updates),
                    Some((follower, has_parts)),
                )
            }
            Ok(Step::End(ending)) => (json!({"end": end(ending, has_parts)}), None),
            Err(error) => (
                json!({"end": {"state": "error", "reason": explain(&error)}}),
                None,
            ),
        })
    });
    let values = stream::iter([request]).chain(steps);
    Body::from_stream(values.map(|value| Ok::<_, Infallible>(format!("{value}\n"))))
}

fn event_line(follower: &Follower, event: &StreamResponse, updates: Vec<Update>) -> Value {
    let updates = updates.into_iter().map(|update| match update {
        Update::Progress(text) => json!({"progress": text}),
        Update::Chunk(value) => json!({"chunk": value}),
        Update::Part(part) => json!({"part": part.to_value()}),
    });
    json!({
        "event": event.to_value(),
        "taskId": follower.task_id(),
        "contextId": follower.context_id(),
        "updates": Value::from_iter(updates),
    })
}

/// `has_parts` tells whether the page has had the result's parts as they came.
fn end(ending: Ending, has_parts: bool) -> Value {
    match ending {
        Ending::Completed(output) => {
            let reply = output
                .parts
                .iter()
                .filter(|_| !has_parts)
                .map(Part::to_value);
            let mut end = json!({
                "state": TaskState::Completed.as_str(),
                "metadata": output.metadata,
                "reply": Value::from_iter(reply),
            });
            if let Some(value) = output.value {
                end["output"] = value;
            }
            end
        }
        Ending::Asked(question) => json!({
            "state": TaskState::InputRequired.as_str(),
            "reason": question.prompt,
            "name": question.name(),
            "schema": question.schema,
        }),
        Ending::Stopped(
            state @ (TaskState::Rejected | TaskState::Canceled | TaskState::AuthRequired),
            reason,
        ) => json!({"state": state.as_str(), "reason": reason}),
        Ending::Stopped(_, reason) => {
            json!({"state": TaskState::Failed.as_str(), "reason": reason})
        }
    }
}
