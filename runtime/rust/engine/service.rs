//! The protocol's operations, on top of a handler and a store.

use std::fmt;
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
use futures_util::StreamExt;
use parking_lot::RwLock;

use super::admission::DynAdmit;
use super::failure::{Causes, internal, invalid};
use super::replica::Replica;
use super::settings::Settings;
use super::store::{Head, create_store};
use crate::server::shortcuts::{self, Json, JsonEvents};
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

    pub(super) fn replica(&self) -> Arc<Replica> {
        Arc::clone(&self.replica.read())
    }

    pub(super) async fn find(&self, task_id: &str, call: &CallContext) -> Answer<Head> {
        self.replica().tasks.find(task_id, call).await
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
        let store = Arc::clone(&self.replica().committer.store);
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
        self.replica().drain().await;
        self.run_stop_hook().await;
    }

    /// Whether the store can write.
    async fn healthy(&self) -> bool {
        self.replica().committer.store.check().await.is_ok()
    }

    /// Whether a handler is running.
    fn busy(&self) -> bool {
        !self.replica().intake.running.turns.lock().is_empty()
    }

    fn shortcuts(&self) -> Option<&dyn shortcuts::Shortcuts> {
        Some(self)
    }

    async fn send_message(
        &self,
        request: SendMessageRequest,
        call: &CallContext,
    ) -> Answer<SendMessageResponse> {
        decode(shortcuts::Shortcuts::send_message(self, request, call).await)
    }

    async fn send_streaming_message(
        &self,
        request: SendMessageRequest,
        call: &CallContext,
    ) -> Answer<EventStream> {
        decode_all(shortcuts::Shortcuts::send_streaming_message(self, request, call).await)
    }

    async fn get_task(&self, request: GetTaskRequest, call: &CallContext) -> Answer<Task> {
        decode(shortcuts::Shortcuts::get_task(self, request, call).await)
    }

    async fn list_tasks(
        &self,
        request: ListTasksRequest,
        call: &CallContext,
    ) -> Answer<ListTasksResponse> {
        decode(shortcuts::Shortcuts::list_tasks(self, request, call).await)
    }

    async fn cancel_task(&self, request: CancelTaskRequest, call: &CallContext) -> Answer<Task> {
        decode(shortcuts::Shortcuts::cancel_task(self, request, call).await)
    }

    async fn subscribe_to_task(
        &self,
        request: SubscribeToTaskRequest,
        call: &CallContext,
    ) -> Answer<EventStream> {
        decode_all(shortcuts::Shortcuts::subscribe_to_task(self, request, call).await)
    }

    async fn create_task_push_notification_config(
        &self,
        config: Config,
        call: &CallContext,
    ) -> Answer<Config> {
        let task_id =
            (config.task_id.as_deref()).ok_or_else(|| invalid("taskId", table::REQUIRED))?;
        let head = self.find(task_id, call).await?;
        self.replica().configs.create(&head, config, call).await
    }

    async fn get_task_push_notification_config(
        &self,
        request: GetConfig,
        call: &CallContext,
    ) -> Answer<Config> {
        let head = self.find(&request.task_id, call).await?;
        self.replica().configs.get(&head, &request.id, call).await
    }

    async fn list_task_push_notification_configs(
        &self,
        request: ListConfigs,
        call: &CallContext,
    ) -> Answer<ConfigPage> {
        let head = self.find(&request.task_id, call).await?;
        self.replica().configs.page(&head, &request).await
    }

    async fn delete_task_push_notification_config(
        &self,
        request: DeleteConfig,
        call: &CallContext,
    ) -> Answer<Empty> {
        let head = self.find(&request.task_id, call).await?;
        self.replica().configs.delete(&head, &request.id).await?;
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

impl fmt::Debug for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = &self.settings.card.name;
        f.debug_tuple("Engine").field(name).finish()
    }
}

fn decode<T: Model>(json: Json) -> Answer<T> {
    T::from_json(json?.as_bytes()).map_err(internal)
}

fn decode_all(events: JsonEvents) -> Answer<EventStream> {
    Ok(events?.map(decode).boxed())
}
