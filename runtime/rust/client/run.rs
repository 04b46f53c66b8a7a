//! Follows a task to its end, across broken streams and agents that do not stream.

use std::collections::VecDeque;
use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use a2a_types::operations::{SEND_MESSAGE, SEND_STREAMING_MESSAGE};
use a2a_types::tables::client::{POLL_SPEEDUP, SLOWEST_POLL, UNKNOWN_ID};
use a2a_types::{
    GetTaskRequest, Message, Role, SendMessageRequest, SendMessageResponse, StreamResponse,
    SubscribeToTaskRequest, Task, TaskFold, TaskState,
};
use async_stream::try_stream;
use futures_util::{Stream, StreamExt, stream};

use super::snapshots::{aligned, difference};
use super::stub::wrong_response;
use super::transport::{ends_stream, state_of};
use super::{Client, ClientError, ClientRequest, ClientResponse, Events, Fault};
use crate::core::debug::debug_as;

/// One turn of a task, as a stream of events with no gap and no repeat.
///
/// It ends when the task is terminal or interrupted. Dropping it does not cancel the task.
#[must_use = "a run does nothing until it is polled"]
pub struct Run {
    source: Option<Events>,
    /// What was new in the latest snapshot, and then the snapshot itself, which is not passed on.
    news: VecDeque<StreamResponse>,
    fold: TaskFold,
    reply: Option<Message>,
    progress: Option<Message>,
    failure: Option<ClientError>,
    /// A later turn may open with a snapshot that still shows the question of the turn before.
    may_be_stale: bool,
    /// The task that the caller named.
    asked_for: Option<String>,
}

impl Run {
    pub(super) fn sending(client: Client, request: SendMessageRequest) -> Self {
        let continued = request.message.task_id.clone();
        Self::new(continued.is_some(), continued, send(client, request))
    }

    pub(super) fn following(client: Client, task_id: String) -> Self {
        let events = watch(client, GetTaskRequest::new(&task_id), 0);
        Self::new(false, Some(task_id), events)
    }

    fn new(may_be_stale: bool, asked_for: Option<String>, source: Events) -> Self {
        Self {
            source: Some(source),
            news: VecDeque::new(),
            fold: TaskFold::default(),
            reply: None,
            progress: None,
            failure: None,
            may_be_stale,
            asked_for,
        }
    }

    /// The task with every event so far applied.
    pub fn task(&self) -> Option<&Task> {
        self.fold.task()
    }

    /// The task's id, once an event has named it. [`Client::follow`] reattaches with it.
    pub fn task_id(&self) -> Option<&str> {
        self.task().map(|task| task.id.as_str())
    }

    /// The next event, or `None` at the end. It is cancel safe.
    pub async fn next(&mut self) -> Option<Result<StreamResponse, ClientError>> {
        StreamExt::next(self).await
    }

    /// Like [`next`](Self::next), but lends the event to `look`, which spares a copy of it.
    pub(crate) async fn next_with<T>(
        &mut self,
        look: impl FnOnce(&StreamResponse) -> T,
    ) -> Option<Result<T, ClientError>> {
        let event = poll_fn(|cx| self.poll_event(cx)).await?;
        Some(self.take_in(event, look))
    }

    /// Waits for the end, and returns the task or the agent's direct reply.
    pub async fn result(mut self) -> Result<SendMessageResponse, ClientError> {
        while let Some(Ok(())) = self.next_with(|_| ()).await {}
        match (self.failure, self.reply, self.fold.into_task()) {
            (Some(error), ..) => Err(error),
            // Some agents send more after the last status. The task is finished all the same.
            (.., Some(task)) if task.status.state.is_terminal() => Ok(task.into()),
            (_, Some(reply), _) => Ok(reply.into()),
            (.., Some(task)) => Ok(task.into()),
            _ => Err(Fault::StreamEnded.into()),
        }
    }

    pub(super) async fn result_within(
        mut self,
        limit: Duration,
    ) -> Result<SendMessageResponse, ClientError> {
        let reading = async { while let Some(Ok(())) = self.next_with(|_| ()).await {} };
        if tokio::time::timeout(limit, reading).await.is_err() {
            return Err(self.fail(Fault::Timeout(limit).into()));
        }
        self.result().await
    }

    /// Ends the run with an error, and names the task in it.
    fn fail(&mut self, error: ClientError) -> ClientError {
        let error = error.in_task(self.task_id().or(self.asked_for.as_deref()));
        self.source = None;
        self.news.clear();
        self.failure.insert(error).clone()
    }

    /// The next event to apply, with each snapshot after the first turned into what is new in it.
    fn poll_event(
        &mut self,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<StreamResponse, ClientError>>> {
        loop {
            match self.news.pop_front() {
                Some(snapshot @ StreamResponse::Task(_)) => self.apply(snapshot)?,
                Some(update) => return Poll::Ready(Some(Ok(update))),
                None => {}
            }
            let Some(source) = &mut self.source else {
                return Poll::Ready(None);
            };
            let Some(event) = ready!(source.poll_next_unpin(cx)?) else {
                self.source = None;
                continue;
            };
            let is_snapshot = matches!(event, StreamResponse::Task(_));
            let is_stale = std::mem::take(&mut self.may_be_stale) && is_snapshot;
            // A stream may stay open while its task waits for the caller.
            if state_of(&event).is_some_and(TaskState::is_interrupted) && !is_stale {
                self.source = None;
            }
            match (self.fold.task(), &event) {
                (Some(known), StreamResponse::Task(current)) => {
                    self.news = difference(known, current);
                    self.news.push_back(event);
                }
                _ => return Poll::Ready(Some(Ok(event))),
            }
        }
    }

    fn apply(&mut self, event: StreamResponse) -> Result<(), ClientError> {
        self.reply = None;
        match event {
            StreamResponse::Message(message) => {
                // Some agents stream their answer as messages of the task, which join its history.
                if self.task().is_some_and(|task| joins(&message, task)) {
                    self.fold.apply(StreamResponse::from(message.clone()))?;
                }
                self.reply = Some(message);
            }
            StreamResponse::Task(mut task) => {
                // Some agents end with a task that leaves out what they have streamed.
                if let Some(known) = self.task() {
                    if task.artifacts.is_empty() {
                        task.artifacts.clone_from(&known.artifacts);
                    }
                    let has_spoken = known.history.iter().any(|it| it.role == Role::Agent);
                    if has_spoken && task.history.is_empty() {
                        task.history.clone_from(&known.history);
                    }
                }
                self.fold.apply(task)?;
            }
            update @ StreamResponse::StatusUpdate(_) => {
                self.fold.apply(update)?;
                self.keep_last_progress()?;
            }
            event => self.fold.apply(event)?,
        }
        Ok(())
    }

    /// Some agents give their answer as progress, and then complete with nothing.
    fn keep_last_progress(&mut self) -> Result<(), ClientError> {
        let (progress, Some(task)) = (self.progress.take(), self.fold.task()) else {
            return Ok(());
        };
        let is_empty = task.status.message.is_none() && task.artifacts.is_empty();
        match (task.status.state, progress) {
            (TaskState::Working, earlier) => {
                self.progress = task.status.message.clone().or(earlier)
            }
            (TaskState::Completed, Some(last)) if is_empty => {
                let answer = last.with_task_id(task.id.clone());
                self.fold.apply(answer)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Applies an event, once `look` has seen it. An error ends the run.
    fn take_in<T>(
        &mut self,
        event: Result<StreamResponse, ClientError>,
        look: impl FnOnce(&StreamResponse) -> T,
    ) -> Result<T, ClientError> {
        let seen = event.and_then(|event| {
            let seen = look(&event);
            self.apply(event).map(|()| seen)
        });
        seen.map_err(|error| self.fail(error))
    }
}

/// Whether a streamed message is the task's. After the end it counts only as a late answer.
fn joins(message: &Message, task: &Task) -> bool {
    let is_own = message.task_id.as_ref().is_none_or(|id| *id == task.id) || task.id == UNKNOWN_ID;
    is_own && (!task.status.state.is_terminal() || task.text().is_empty())
}

impl Stream for Run {
    type Item = Result<StreamResponse, ClientError>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.poll_event(cx)
            .map(|event| Some(self.take_in(event?, StreamResponse::clone)))
    }
}

debug_as!(Run, |it| task_id: it.task_id());

fn send(client: Client, request: SendMessageRequest) -> Events {
    let mut poll = GetTaskRequest::default();
    poll.tenant.clone_from(&request.tenant);
    let continued = request.message.task_id.clone();
    let message_id = request.message.message_id.clone();
    Box::pin(try_stream! {
        let delivered = deliver(&client, request).await;
        let mut events = delivered.unwrap_or_else(|error| stream::iter([Err(error)]).boxed());
        let (mut settled, mut has_ended) = (false, false);
        while let Some(event) = events.next().await {
            let event = match (event, &continued) {
                (Err(error), _) if error.is_transient() && !poll.id.is_empty() => {
                    settled = false;
                    break;
                }
                (Err(error), Some(task_id)) if error.is_transient() => {
                    poll.id.clone_from(task_id);
                    task_that_got(&client, poll.clone(), &message_id, error).await?.into()
                }
                (event, _) => event?,
            };
            if let Some(id) = event.task_id().filter(|_| ["", UNKNOWN_ID].contains(&&*poll.id)) {
                poll.id = id.into();
            }
            has_ended |= state_of(&event).is_some_and(TaskState::is_terminal);
            settled = has_ended || ends_stream(&event);
            yield event;
        }
        drop(events);
        if !settled {
            for await event in watch(client, poll, 1) {
                yield event?;
            }
        }
    })
}

/// Sends the message so that its task's id comes at once: a proxy cuts a silent request.
async fn deliver(client: &Client, request: SendMessageRequest) -> Result<Events, ClientError> {
    let Client { channel, options } = client;
    // Shared, so that a large message is copied only if it has to be sent again.
    let mut request = Arc::new(ClientRequest::SendMessageRequest(request));
    if channel.streams.load(Ordering::Relaxed) {
        let streaming = channel.call(&SEND_STREAMING_MESSAGE, request.clone(), options);
        match streaming.await {
            Ok(ClientResponse::Events(events)) => return Ok(events),
            Ok(_) => return Err(wrong_response(&SEND_STREAMING_MESSAGE)),
            Err(error) if !error.is_not_offered() => return Err(error),
            Err(_) => {}
        }
    }
    // A later turn blocks, since an immediate answer may still show the last turn's question.
    if let ClientRequest::SendMessageRequest(send) = Arc::make_mut(&mut request)
        && send.message.task_id.is_none()
    {
        send.configuration
            .get_or_insert_default()
            .return_immediately = true;
    }
    let answer = channel.call(&SEND_MESSAGE, request, options).await?;
    let ClientResponse::SendMessageResponse(response) = answer else {
        return Err(wrong_response(&SEND_MESSAGE));
    };
    channel.streams.store(false, Ordering::Relaxed);
    Ok(stream::iter([Ok(response.into())]).boxed())
}

/// The task of a later turn whose answer was lost, if the message did reach it.
async fn task_that_got(
    client: &Client,
    poll: GetTaskRequest,
    message_id: &str,
    error: ClientError,
) -> Result<Task, ClientError> {
    if error.did_not_run() || matches!(error.fault(), Fault::Timeout(_)) {
        return Err(error);
    }
    let has_it = |task: &Task| match &task.history[..] {
        [] => !task.status.state.is_interrupted(),
        history => history.iter().any(|it| it.message_id == message_id),
    };
    client.get_task(poll).await.ok().filter(has_it).ok_or(error)
}

/// Subscribes, or else polls, until the task settles. Each round starts with a snapshot.
fn watch(client: Client, poll: GetTaskRequest, first_round: u32) -> Events {
    let mut subscription = SubscribeToTaskRequest::new(&poll.id);
    subscription.tenant.clone_from(&poll.tenant);
    // In 0.3 a subscription starts with no snapshot, so what it missed cannot be told.
    let streaming = client.channel.streams.load(Ordering::Relaxed);
    let mut subscribe = streaming && !client.channel.endpoint().is_legacy;
    Box::pin(try_stream! {
        for round in first_round.. {
            if round > 0 {
                let delay = client.options.retry.delay(round.min(SLOWEST_POLL as u32));
                tokio::time::sleep(delay / POLL_SPEEDUP as u32).await;
            }
            let mut settled = false;
            if std::mem::take(&mut subscribe) {
                // Agents refuse to subscribe to a finished task in many ways. A poll will tell.
                let events = client.subscribe_to_task(subscription.clone()).await;
                for await event in aligned(events.unwrap_or_else(|_| stream::empty().boxed())) {
                    if event.as_ref().is_err_and(ClientError::is_transient) {
                        break;
                    }
                    let event = event?;
                    (subscribe, settled) = (true, ends_stream(&event));
                    yield event;
                }
            }
            if !subscribe {
                // The task exists, whatever became of this one request.
                let task = client.get_task(poll.clone()).await;
                let event = task.map_err(|error| error.not_run_if(false))?.into();
                settled = ends_stream(&event);
                yield event;
            }
            if settled {
                break;
            }
        }
    })
}
