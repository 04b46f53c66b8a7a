//! The page's small calls.

use a2a_codegen::Error;
use a2a_codegen::contract::Agent;
use a2a_codegen::scaffold::Snippets;
use a2a_codegen_runtime::ClientError;
use a2a_types::{AgentInterface, HTTP_JSON_BINDING, Model};
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use fastrand::Rng;
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use super::{Readiness, Subject};
use crate::tools::check::Faults;
use crate::tools::connect::{Remote, explain, find_skill};
use crate::tools::mock::Values;
use crate::tools::request::Misfit;

/// Where the code to copy expects an agent that runs only inside this command.
const USUAL_URL: &str = "http://127.0.0.1:8000";

pub type Shared = State<watch::Receiver<Subject>>;

/// Why a call of the page was not carried out.
pub enum Refusal {
    /// The faults, and whether they are those of the `input` or the `metadata`.
    Misfit(Faults, Option<&'static str>),
    Other(String),
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Misfit(faults, subject) => {
                let body = Json(json!({"faults": faults, "subject": subject}));
                (StatusCode::UNPROCESSABLE_ENTITY, body).into_response()
            }
            Self::Other(text) => (StatusCode::BAD_REQUEST, text).into_response(),
        }
    }
}

impl From<Faults> for Refusal {
    fn from(faults: Faults) -> Self {
        Self::Misfit(faults, None)
    }
}

impl From<Misfit> for Refusal {
    fn from(misfit: Misfit) -> Self {
        match misfit {
            Misfit::Input(faults) => Self::Misfit(faults, Some("input")),
            Misfit::Metadata(faults) => Self::Misfit(faults, Some("metadata")),
            Misfit::File(error) => Self::Other(error.message),
        }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::Other(error.to_string())
    }
}

impl From<ClientError> for Refusal {
    fn from(error: ClientError) -> Self {
        Self::Other(explain(&error))
    }
}

impl From<&str> for Refusal {
    fn from(text: &str) -> Self {
        Self::Other(text.to_owned())
    }
}

pub fn remote(subject: &watch::Receiver<Subject>) -> Result<Remote, Refusal> {
    Ok(subject
        .borrow()
        .remote()
        .ok_or("The agent is not running.")?)
}

/// The subject, or null if the page has this revision already.
pub async fn state(State(subject): Shared, Json(known): Json<Value>) -> Json<Option<Value>> {
    let subject = subject.borrow();
    Json((known["revision"] != subject.revision.to_string()).then(|| subject.to_json()))
}

/// A skill's input, its metadata or an answer to its question: the schema's examples in turn, and
/// then made-up ones.
pub async fn example(
    State(subject): Shared,
    Json(body): Json<Value>,
) -> Result<Json<Value>, Refusal> {
    let agent = subject
        .borrow()
        .agent
        .clone()
        .ok_or("There is no agent yet.")?;
    let skill = find_skill(&agent, body["skill"].as_str().unwrap_or_default())?;
    let ask = skill.asks.iter().find(|ask| body["question"] == ask.name);
    let own = match body["metadata"] == true {
        true => &skill.input_metadata,
        false => &skill.input,
    };
    let payload = ask.map(|ask| &ask.answer).or(own.as_ref());
    let values = Values::new(&agent, payload.ok_or("The skill takes text.")?);
    let seed = body["seed"].as_u64().unwrap_or_default();
    let given = values.examples().into_iter().nth(seed as usize);
    let example = given.or_else(|| values.make(&mut Rng::with_seed(seed), &Map::new()));
    Ok(Json(example.ok_or("No value that fits was found.")?))
}

/// The code that makes a call, in each language.
pub async fn code(State(subject): Shared, Json(body): Json<Value>) -> Result<Json<Value>, Refusal> {
    let subject = subject.borrow().clone();
    let agent = subject.agent.ok_or("There is no agent yet.")?;
    let skill = body["skill"]
        .as_str()
        .map(|id| find_skill(&agent, id))
        .transpose()?;
    let url = subject
        .url
        .as_deref()
        .unwrap_or(USUAL_URL)
        .trim_end_matches('/');
    let mut served = Agent::clone(&agent);
    served.interfaces = match subject.readiness {
        Readiness::Ready(client) if !subject.is_mock => client.card().supported_interfaces.clone(),
        _ => vec![AgentInterface::new(url, HTTP_JSON_BINDING)],
    };
    let snippets = Snippets::new(
        &served,
        url,
        skill,
        body.get("input"),
        body.get("metadata"),
        body["text"].as_str(),
    );
    Ok(Json(json!({
        "Python": snippets.python,
        "TypeScript": snippets.typescript,
        "Rust": snippets.rust,
        "CLI": snippets.command,
        "curl": snippets.curl,
    })))
}

pub async fn cancel(
    State(subject): Shared,
    Json(body): Json<Value>,
) -> Result<Json<Value>, Refusal> {
    let id = body["taskId"].as_str().unwrap_or_default().to_owned();
    let task = remote(&subject)?.client.cancel_task(id).await?;
    Ok(Json(task.status.to_value()))
}
