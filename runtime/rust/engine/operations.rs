//! The operations on tasks, which answer with the JSON that the store holds.

use std::sync::Arc;

use a2a_types::tables::engine as table;
use a2a_types::{
    CancelTaskRequest, Error, ErrorKind, GetTaskRequest, ListTasksRequest, SendMessageRequest,
    SubscribeToTaskRequest, TaskState,
};
use futures_util::TryFutureExt;
use futures_util::stream::{self, BoxStream, StreamExt};

use super::background::Outliving;
use super::context::Request;
use super::intake::Taken;
use super::log::Snapshot;
use super::service::Engine;
use super::store::{Base, Head};
use super::tasks::{Json, history_length};
use crate::server::CallContext;
use crate::server::memory::reserve_load;

pub type JsonEvents = Result<BoxStream<'static, Json>, Error>;

impl Engine {
    pub(super) fn send_json(
        &self,
        sent: SendMessageRequest,
        call: &CallContext,
    ) -> impl Future<Output = Json> {
        self.send(sent, call, true).map_ok(|(json, _)| json)
    }

    pub(super) async fn stream_json(
        &self,
        sent: SendMessageRequest,
        call: &CallContext,
    ) -> JsonEvents {
        let (answer, head) = self.send(sent, call, false).await?;
        let is_working = head.status.state == TaskState::Working;
        self.stream(answer, is_working.then_some(head), call)
    }

    pub(super) async fn get_json(&self, request: GetTaskRequest, call: &CallContext) -> Json {
        let length = history_length("historyLength", request.history_length)?;
        let head = self.find(&request.id, call).await?;
        let _room = reserve_load(call.budget(), head.version)?;
        self.parts().tasks.load(head).await?.task_json(length)
    }

    pub(super) async fn list_json(&self, request: ListTasksRequest, call: &CallContext) -> Json {
        if call.caller().is_none() && !self.settings.anonymous_listing {
            return Err(unsupported(table::NO_ANONYMOUS_LISTING));
        }
        self.parts().tasks.page(&request, call).await
    }

    pub(super) async fn cancel_json(&self, request: CancelTaskRequest, call: &CallContext) -> Json {
        let mut head = self.find(&request.id, call).await?;
        if !head.status.state.is_terminal() {
            // Once it is committed, everyone must be told, even if the caller has left.
            let cancels = Arc::clone(&self.parts().cancels);
            Outliving::new(cancels.cancel(head, None, Base::Any)).await?;
            head = self.find(&request.id, call).await?;
        }
        if head.status.state != TaskState::Canceled {
            let kind = ErrorKind::TaskNotCancelable;
            return Err(Error::new(kind, table::NOT_CANCELABLE));
        }
        self.parts().tasks.load(head).await?.task_json(None)
    }

    pub(super) async fn subscribe_json(
        &self,
        request: SubscribeToTaskRequest,
        call: &CallContext,
    ) -> JsonEvents {
        let head = self.find(&request.id, call).await?;
        if head.status.state.is_terminal() {
            return Err(unsupported(table::NOTHING_TO_FOLLOW));
        }
        let snapshot = self.parts().tasks.load(head).await?;
        self.stream(snapshot.answer_json(None)?, Some(snapshot.head), call)
    }

    /// The JSON that a sender is answered with, and the head that it shows.
    ///
    /// It is no `async fn`, whose future would keep room for the whole request.
    fn send(
        &self,
        sent: SendMessageRequest,
        call: &CallContext,
        may_block: bool,
    ) -> impl Future<Output = Result<(String, Head), Error>> {
        let configuration = sent.configuration.as_ref();
        let length = configuration.and_then(|given| given.history_length);
        let length = history_length("configuration.historyLength", length);
        let is_blocking = may_block && !configuration.is_some_and(|it| it.return_immediately);
        let request = Request {
            call: call.clone(),
            configuration: sent.configuration.map(Arc::new),
            metadata: sent.metadata.map(Arc::new),
        };
        let take = || (self.parts()).take(Box::new(sent.message), request, is_blocking);
        let started = length.map(|length| (length, Outliving::new(take())));
        async move {
            let (length, taking) = started?;
            let snapshot = match taking.await? {
                Taken::Known(snapshot) => snapshot,
                Taken::Stored(head) => Box::pin(self.read_back(head, is_blocking)).await?,
            };
            Ok((snapshot.answer_json(length)?, snapshot.head))
        }
    }

    async fn read_back(&self, mut head: Head, is_blocking: bool) -> Result<Snapshot, Error> {
        let (message, tasks) = (table::unreadable(&head.id), &self.parts().tasks);
        let reading = async {
            if is_blocking {
                head = tasks.settled(head).await?;
            }
            tasks.load(head).await
        };
        reading.await.map_err(|error| match error.kind {
            // With a time to retry after, the error would promise that the message did not run.
            ErrorKind::Unavailable => Error::new(ErrorKind::Unavailable, message),
            _ => error,
        })
    }

    /// A first event, then any that come after `head`.
    fn stream(&self, first: String, head: Option<Head>, call: &CallContext) -> JsonEvents {
        let tasks = Arc::clone(&self.parts().tasks);
        let later = stream::iter(head.map(|head| tasks.events(head, call.budget().clone())));
        Ok(stream::iter([Ok(first)]).chain(later.flatten()).boxed())
    }
}

fn unsupported(reason: &str) -> Error {
    Error::new(ErrorKind::UnsupportedOperation, reason)
}
