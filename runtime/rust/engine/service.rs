//! The protocol's operations, on top of a handler and a store.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use a2a_types::tables::engine as table;
use a2a_types::{
    AgentCard, CancelTaskRequest, DeleteTaskPushNotificationConfigRequest as DeleteConfig, Empty,
    Error, ErrorKind, GetExtendedAgentCardRequest,
    GetTaskPushNotificationConfigRequest as GetConfig, GetTaskRequest,
    ListTaskPushNotificationConfigsRequest as ListConfigs,
    ListTaskPushNotificationConfigsResponse as ConfigPage, ListTasksRequest, ListTasksResponse,
    Model, SendMessageRequest, SendMessageResponse, SubscribeToTaskRequest, Task,
    TaskPushNotificationConfig as Config,
};
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use parking_lot::RwLock;

use super::admission::DynAdmit;
use super::failure::{Causes, internal, invalid};
use super::intake::Intake;
use super::operations::JsonEvents;
use super::replica::Replica;
use super::settings::Settings;
use super::store::{Head, create_store};
use super::tasks::Json;
use crate::core::debug::debug_as;
use crate::server::invocation::{Encoded, Reply, Replying};
use crate::server::service::{ServiceRequest as Request, invoke};
use crate::server::{CallContext, EventStream, Service, SetupError};

type Answer<T> = Result<T, Error>;

/// The [`Service`] behind an [`Agent`](super::Agent). Clones share it.
#[derive(Clone)]
pub struct Engine {
    pub(super) settings: Arc<Settings>,
    pub(super) has_started: Arc<AtomicBool>,
    admit: Arc<dyn DynAdmit>,
    replica: Arc<RwLock<Arc<Replica>>>,
}

impl Engine {
    pub(super) fn new(settings: Settings, admit: Arc<dyn DynAdmit>) -> Result<Self, SetupError> {
        let url = settings.database_url.as_deref().unwrap_or("memory:");
        let store = (settings.store.clone()).map_or_else(|| create_store(url), Ok)?;
        let settings = Arc::new(settings);
        let replica = Arc::new(Replica::new(&settings, &admit, store)?);
        Ok(Self {
            settings,
            has_started: Arc::default(),
            admit,
            replica: Arc::new(RwLock::new(replica)),
        })
    }

    /// The parts that serve calls now.
    pub(super) fn parts(&self) -> Arc<Intake> {
        Arc::clone(&self.replica.read().intake)
    }

    pub(super) async fn find(&self, task_id: &str, call: &CallContext) -> Answer<Head> {
        self.parts().tasks.find(task_id, call).await
    }

    async fn run_stop_hook(&self) {
        if let Some(on_stop) = &self.settings.on_stop {
            on_stop().await;
        }
    }
}

impl Service for Engine {
    /// Runs the start hook, then opens the store.
    async fn start(&self) -> Answer<()> {
        // A replica that has drained is spent, so each start makes one.
        let store = Arc::clone(&self.parts().committer.store);
        let replica = Arc::new(Replica::new(&self.settings, &self.admit, store).map_err(internal)?);
        *self.replica.write() = Arc::clone(&replica);
        if let Some(on_start) = &self.settings.on_start {
            on_start().await.map_err(|cause| {
                let message = format!("the start hook failed: {}", Causes(&*cause));
                Error::new(ErrorKind::Internal, message)
            })?;
        }
        let started = replica.start().await;
        self.has_started.store(started.is_ok(), SeqCst);
        if started.is_err() {
            self.run_stop_hook().await;
        }
        started
    }

    /// Ends the running turns and closes the store, then runs the stop hook.
    async fn drain(&self) {
        let replica = Arc::clone(&self.replica.read());
        replica.drain().await;
        self.run_stop_hook().await;
    }

    /// Whether the store can write.
    async fn healthy(&self) -> bool {
        self.parts().committer.store.check().await.is_ok()
    }

    /// Whether a handler is running.
    fn busy(&self) -> bool {
        !self.parts().running.turns.lock().is_empty()
    }

    fn answer_untyped<'a>(&'a self, request: Request, call: &'a CallContext) -> Replying<'a> {
        let one = |json: Json| Reply::unary(Encoded(json?));
        let all = |events: JsonEvents| Reply::events(events?.map_ok(Encoded));
        match request {
            Request::SendMessage(it) => self.send_json(it, call).map(one).boxed(),
            Request::SendStreamingMessage(it) => self.stream_json(it, call).map(all).boxed(),
            Request::GetTask(it) => self.get_json(it, call).map(one).boxed(),
            Request::ListTasks(it) => self.list_json(it, call).map(one).boxed(),
            Request::CancelTask(it) => self.cancel_json(it, call).map(one).boxed(),
            Request::SubscribeToTask(it) => self.subscribe_json(it, call).map(all).boxed(),
            other => invoke(self, other, call).boxed(),
        }
    }

    async fn send_message(
        &self,
        request: SendMessageRequest,
        call: &CallContext,
    ) -> Answer<SendMessageResponse> {
        decode(self.send_json(request, call).await)
    }

    async fn send_streaming_message(
        &self,
        request: SendMessageRequest,
        call: &CallContext,
    ) -> Answer<EventStream> {
        decode_all(self.stream_json(request, call).await)
    }

    async fn get_task(&self, request: GetTaskRequest, call: &CallContext) -> Answer<Task> {
        decode(self.get_json(request, call).await)
    }

    async fn list_tasks(
        &self,
        request: ListTasksRequest,
        call: &CallContext,
    ) -> Answer<ListTasksResponse> {
        decode(self.list_json(request, call).await)
    }

    async fn cancel_task(&self, request: CancelTaskRequest, call: &CallContext) -> Answer<Task> {
        decode(self.cancel_json(request, call).await)
    }

    async fn subscribe_to_task(
        &self,
        request: SubscribeToTaskRequest,
        call: &CallContext,
    ) -> Answer<EventStream> {
        decode_all(self.subscribe_json(request, call).await)
    }

    async fn create_task_push_notification_config(
        &self,
        config: Config,
        call: &CallContext,
    ) -> Answer<Config> {
        let task_id =
            (config.task_id.as_deref()).ok_or_else(|| invalid("taskId", table::REQUIRED))?;
        let head = self.find(task_id, call).await?;
        self.parts().configs.create(&head, config, call).await
    }

    async fn get_task_push_notification_config(
        &self,
        request: GetConfig,
        call: &CallContext,
    ) -> Answer<Config> {
        let head = self.find(&request.task_id, call).await?;
        self.parts().configs.get(&head, &request.id, call).await
    }

    async fn list_task_push_notification_configs(
        &self,
        request: ListConfigs,
        call: &CallContext,
    ) -> Answer<ConfigPage> {
        let head = self.find(&request.task_id, call).await?;
        self.parts().configs.page(&head, &request).await
    }

    async fn delete_task_push_notification_config(
        &self,
        request: DeleteConfig,
        call: &CallContext,
    ) -> Answer<Empty> {
        let head = self.find(&request.task_id, call).await?;
        self.parts().configs.delete(&head, &request.id).await?;
        Ok(Empty::default())
    }

    async fn get_extended_agent_card(
        &self,
        _: GetExtendedAgentCardRequest,
        _: &CallContext,
    ) -> Answer<AgentCard> {
        let card = self.settings.extended_card.clone();
        Ok(card.ok_or(ErrorKind::ExtendedAgentCardNotConfigured)?)
    }
}

debug_as!(Engine, |it| agent: it.settings.card.name);

fn decode<T: Model>(json: Json) -> Answer<T> {
    T::from_json(json?.as_bytes()).map_err(internal)
}

fn decode_all(events: JsonEvents) -> Answer<EventStream> {
    Ok(events?.map(decode).boxed())
}
