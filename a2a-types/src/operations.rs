//! The protocol's operations.
//!
//! ```
//! use a2a_types::{Operation, operations};
//!
//! assert_eq!(Operation::named("GetTask"), Some(&operations::GET_TASK));
//! assert_eq!(operations::GET_TASK.routes[0].path, "/tasks/{id}");
//! ```

use crate::model::*;
use crate::wire::Wire;
use crate::{ErrorKind, Model, ModelType};

/// One operation, as both bindings see it. Operations are equal when their names are.
#[derive(Debug, Clone, Copy)]
pub struct Operation {
    /// The JSON-RPC method, which is also the name in the proto.
    pub name: &'static str,
    /// What it does.
    pub description: &'static str,
    /// Its HTTP+JSON routes. Clients use the first. Each is also served under `/{tenant}`.
    pub routes: &'static [Route],
    /// The name of the request's message.
    pub request: &'static str,
    /// The name of the response's message, or of each event's.
    pub response: &'static str,
    /// Whether the response is a stream of events.
    pub streaming: bool,
    /// What the agent's card must declare.
    pub capability: Option<Capability>,
    /// Whether a client may repeat it when it cannot tell if the first try ran.
    pub idempotent: bool,
    pub(crate) register: [fn(&mut Vec<ModelType>); 2],
}

/// An HTTP method and a path, whose `{placeholders}` name JSON fields of the request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Route {
    /// The HTTP method, in upper case.
    pub method: &'static str,
    /// The path below the interface's URL.
    pub path: &'static str,
}

/// An optional part of the protocol that a card declares.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Capability {
    /// Responses as event streams.
    Streaming,
    /// Task updates by webhook.
    PushNotifications,
    /// A fuller card for authenticated callers.
    ExtendedAgentCard,
}

impl Capability {
    /// The JSON field of [`AgentCapabilities`] that declares it.
    pub const fn field(self) -> &'static str {
        match self {
            Self::Streaming => "streaming",
            Self::PushNotifications => "pushNotifications",
            Self::ExtendedAgentCard => "extendedAgentCard",
        }
    }

    /// The error for a caller who uses it although it is not declared.
    pub const fn refusal(self) -> ErrorKind {
        match self {
            Self::PushNotifications => ErrorKind::PushNotificationNotSupported,
            Self::Streaming | Self::ExtendedAgentCard => ErrorKind::UnsupportedOperation,
        }
    }

    /// Whether `capabilities` declares it.
    pub fn is_declared(self, capabilities: &AgentCapabilities) -> bool {
        let declared = match self {
            Self::Streaming => capabilities.streaming,
            Self::PushNotifications => capabilities.push_notifications,
            Self::ExtendedAgentCard => capabilities.extended_agent_card,
        };
        declared == Some(true)
    }
}

impl Operation {
    /// The operation whose JSON-RPC method is `name`.
    pub fn named(name: &str) -> Option<&'static Self> {
        OPERATIONS.iter().find(|operation| operation.name == name)
    }

    const fn streaming(self) -> Self {
        Self {
            streaming: true,
            ..self.needs(Capability::Streaming)
        }
    }

    const fn needs(self, capability: Capability) -> Self {
        Self {
            capability: Some(capability),
            ..self
        }
    }

    const fn idempotent(self) -> Self {
        Self {
            idempotent: true,
            ..self
        }
    }
}

impl PartialEq for Operation {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Operation {}

macro_rules! operations {
    ($(
        $(#[doc = $doc:literal])+
        $constant:ident = $name:ident($request:ty) -> $response:ty,
        [$($method:ident $path:literal),+] $(, $mark:ident $(($argument:expr))?)*;
    )+) => {
        $(
            $(#[doc = $doc])+
            pub const $constant: Operation = Operation {
                name: stringify!($name),
                description: concat!($($doc),+).trim_ascii(),
                routes: &[$(Route { method: stringify!($method), path: $path }),+],
                request: <$request as Model>::NAME,
                response: <$response as Model>::NAME,
                streaming: false,
                capability: None,
                idempotent: false,
                register: [<$request>::register, <$response>::register],
            } $(.$mark($($argument)?))*;
        )+

        /// Every operation.
        pub const OPERATIONS: &[Operation] = &[$($constant),+];
    };
}

operations! {
    /// Sends a message, and returns the agent's reply or the task that it led to.
    SEND_MESSAGE = SendMessage(SendMessageRequest) -> SendMessageResponse,
        [POST "/message:send"];

    /// Sends a message, and streams the reply or the task's progress.
    SEND_STREAMING_MESSAGE = SendStreamingMessage(SendMessageRequest) -> StreamResponse,
        [POST "/message:stream"], streaming;

    /// Returns a task as it is now.
    GET_TASK = GetTask(GetTaskRequest) -> Task,
        [GET "/tasks/{id}"], idempotent;

    /// Returns a page of the caller's tasks, the most recently updated first.
    LIST_TASKS = ListTasks(ListTasksRequest) -> ListTasksResponse,
        [GET "/tasks"], idempotent;

    /// Asks the agent to stop a task, and returns the task.
    CANCEL_TASK = CancelTask(CancelTaskRequest) -> Task,
        [POST "/tasks/{id}:cancel"], idempotent;

    /// Streams an unfinished task: first as it is now, then each update.
    SUBSCRIBE_TO_TASK = SubscribeToTask(SubscribeToTaskRequest) -> StreamResponse,
        [GET "/tasks/{id}:subscribe", POST "/tasks/{id}:subscribe"], streaming, idempotent;

    /// Adds a webhook to a task, and returns it with its id.
    CREATE_TASK_PUSH_NOTIFICATION_CONFIG =
        CreateTaskPushNotificationConfig(TaskPushNotificationConfig) -> TaskPushNotificationConfig,
        [POST "/tasks/{taskId}/pushNotificationConfigs"], needs(Capability::PushNotifications);

    /// Returns one of a task's webhooks.
    GET_TASK_PUSH_NOTIFICATION_CONFIG =
        GetTaskPushNotificationConfig(GetTaskPushNotificationConfigRequest)
            -> TaskPushNotificationConfig,
        [GET "/tasks/{taskId}/pushNotificationConfigs/{id}"],
        needs(Capability::PushNotifications), idempotent;

    /// Returns a page of a task's webhooks.
    LIST_TASK_PUSH_NOTIFICATION_CONFIGS =
        ListTaskPushNotificationConfigs(ListTaskPushNotificationConfigsRequest)
            -> ListTaskPushNotificationConfigsResponse,
        [GET "/tasks/{taskId}/pushNotificationConfigs"],
        needs(Capability::PushNotifications), idempotent;

    /// Returns the fuller card that the agent shows to authenticated callers.
    GET_EXTENDED_AGENT_CARD = GetExtendedAgentCard(GetExtendedAgentCardRequest) -> AgentCard,
        [GET "/extendedAgentCard"], needs(Capability::ExtendedAgentCard), idempotent;

    /// Removes a webhook from a task.
    DELETE_TASK_PUSH_NOTIFICATION_CONFIG =
        DeleteTaskPushNotificationConfig(DeleteTaskPushNotificationConfigRequest) -> Empty,
        [DELETE "/tasks/{taskId}/pushNotificationConfigs/{id}"],
        needs(Capability::PushNotifications), idempotent;
}
