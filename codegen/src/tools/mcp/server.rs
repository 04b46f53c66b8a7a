//! Carries out a tool call as a task of the agent.

use std::sync::Arc;
use std::time::Duration;

use a2a_codegen_runtime::ClientError;
use a2a_types::{Message, TaskState};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde::Deserialize;
use serde_json::Value;
use tokio::time::{Instant, sleep_until};

use super::catalog::{CONTINUE, Catalog, Entry};
use super::questions::{Answer, Asking, FORM, RoundTrip};
use super::results;
use crate::tools::connect::explain;
use crate::tools::schema::plain;
use crate::tools::task::{self, Ending, Follower, Step, Update};

#[derive(Clone)]
pub struct Server {
    pub catalog: Arc<Catalog>,
    /// How long one call waits for its task.
    pub patience: Duration,
}

/// The arguments of the tool that continues a task.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Continuation {
    tool: String,
    task_id: String,
    #[serde(default)]
    cancel: bool,
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let implementation = Implementation::new("a2a-codegen", env!("CARGO_PKG_VERSION"));
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        ServerConfig::new(capabilities).with_server_info(implementation)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.catalog.tools()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let arguments = Value::Object(request.arguments.unwrap_or_default());
        let continuation =
            (request.name == CONTINUE).then(|| Continuation::deserialize(&arguments));
        let continuation = match continuation.transpose() {
            Ok(continuation) => continuation,
            Err(cause) => return Ok(results::failed(format!("Bad arguments: {cause}")).into()),
        };
        let name = continuation.as_ref().map_or(&*request.name, |it| &it.tool);
        let unknown = || ErrorData::invalid_params(format!("There is no tool {name:?}"), None);
        let entry = self.catalog.get(name).ok_or_else(unknown)?;
        let (remote, skill) = (&entry.remote, entry.skill.as_ref());

        let is_cancel = continuation.as_ref().is_some_and(|it| it.cancel);
        let (follower, answer) = if let Some(state) = &request.request_state {
            let invalid =
                |cause| ErrorData::invalid_params(format!("Bad round trip: {cause}"), None);
            let state: RoundTrip = serde_json::from_str(state).map_err(invalid)?;
            let response = request.input_responses.and_then(|mut it| it.remove(FORM));
            let response = response
                .map(serde_json::from_value)
                .transpose()
                .map_err(invalid)?;
            let answer = response.map(|it| Answer::Form(it, state.question));
            (Follower::rejoin(remote, skill, &state.task_id), answer)
        } else if let Some(continuation) = &continuation {
            let answer = arguments.get("answer").cloned().map(Answer::Given);
            (
                Follower::rejoin(remote, skill, &continuation.task_id),
                answer,
            )
        } else {
            match entry.message(arguments) {
                Ok(message) => (Follower::start(remote, skill, message), None),
                Err(cause) => return Ok(results::failed(cause).into()),
            }
        };

        let mut call = Call {
            entry,
            context: &context,
            follower,
            reports: 0,
        };
        let response = match is_cancel {
            true => None,
            false => tokio::select! {
                response = call.run(answer, self.patience) => Some(response),
                () = context.ct.cancelled() => None,
            },
        };
        let response = match response {
            Some(response) => response,
            None => call.follower.cancel().await.map(|_| {
                CallToolResult::success(vec![ContentBlock::text("The task is canceled.")]).into()
            }),
        };
        Ok(response.unwrap_or_else(|error| call.broken(&error).into()))
    }
}

/// One tool call.
struct Call<'a> {
    entry: &'a Entry,
    context: &'a RequestContext<RoleServer>,
    follower: Follower,
    reports: u32,
}

impl Call<'_> {
    async fn run(
        &mut self,
        mut answer: Option<Answer>,
        patience: Duration,
    ) -> Result<CallToolResponse, ClientError> {
        loop {
            let ending = self
                .turn(Instant::now() + patience, answer.is_some())
                .await?;
            let reply = match (ending, answer.take()) {
                (None, _) => {
                    let step = "to wait for its result. Do not begin it again.";
                    return Ok(self.unfinished("The task is still running.", step));
                }
                (Some(Ending::Completed(output)), _) => {
                    return Ok(results::completed(self.entry, output).into());
                }
                (Some(Ending::Asked(question)), answer) => {
                    let asking = Asking {
                        entry: self.entry,
                        context: self.context,
                        task_id: self.task_id(),
                        question: &question,
                    };
                    match asking.settle(answer).await {
                        Ok(reply) => reply,
                        Err(response) => return Ok(*response),
                    }
                }
                (Some(Ending::Stopped(TaskState::AuthRequired, _)), Some(Answer::Given(text))) => {
                    Message::user(plain(&text)).with_task_id(self.task_id())
                }
                (Some(Ending::Stopped(state @ TaskState::AuthRequired, reason)), _) => {
                    let step = "and any text as the \"answer\", once the user has given it.";
                    return Ok(self.unfinished(&task::stopped(state, &reason), step));
                }
                (Some(Ending::Stopped(state, reason)), _) => {
                    return Ok(results::failed(task::stopped(state, &reason)).into());
                }
            };
            self.follower.send(reply);
        }
    }

    /// Passes on progress until the turn ends, unless the turn was reported before. `None` if the
    /// deadline comes first.
    async fn turn(
        &mut self,
        deadline: Instant,
        is_replay: bool,
    ) -> Result<Option<Ending>, ClientError> {
        loop {
            // A task can be left only once it has an id to rejoin it by.
            let can_leave = self.follower.task_id().is_some();
            let step = tokio::select! {
                step = self.follower.next() => step?,
                () = sleep_until(deadline), if can_leave => return Ok(None),
            };
            match step {
                Step::End(ending) => return Ok(Some(ending)),
                Step::Event(_, updates) if !is_replay => self.report(updates).await,
                Step::Event(..) => {}
            }
        }
    }

    async fn report(&mut self, updates: Vec<Update>) {
        let Some(token) = self.context.meta.get_progress_token() else {
            return;
        };
        let texts = updates.into_iter().filter_map(|update| match update {
            Update::Progress(text) => Some(text),
            Update::Chunk(value) => Some(plain(&value)),
            Update::Part(part) => part.as_text().map(str::to_owned),
        });
        for text in texts {
            self.reports += 1;
            let progress = ProgressNotificationParam::new(token.clone(), self.reports.into());
            // A client that has gone cancels the call, which is handled there.
            _ = (self.context.peer)
                .notify_progress(progress.with_message(text))
                .await;
        }
    }

    fn task_id(&self) -> &str {
        self.follower.task_id().unwrap_or_default()
    }

    fn unfinished(&self, situation: &str, step: &str) -> CallToolResponse {
        results::unfinished(self.entry, self.task_id(), situation, step).into()
    }

    fn broken(&self, error: &ClientError) -> CallToolResult {
        match self.follower.task_id().filter(|_| error.is_transient()) {
            Some(id) => results::unfinished(self.entry, id, &explain(error), "to rejoin the task."),
            None => results::failed(explain(error)),
        }
    }
}
