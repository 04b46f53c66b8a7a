//! The scripted agent, over gRPC.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use a2a::{A2AError, AgentCard, Artifact, Message, Part, Role, StreamResponse, Task, TaskState};
use a2a::{TaskArtifactUpdateEvent, TaskStatus, TaskStatusUpdateEvent};
use a2a_pb::proto::a2a_service_server::A2aServiceServer;
use a2a_server::agent_card::agent_card_router;
use a2a_server::{AgentExecutor, DefaultRequestHandler, ExecutorContext, StaticAgentCard};
use a2a_server::{HttpPushSender, HttpPushSenderConfig};
use a2a_server::{InMemoryPushConfigStore, InMemoryTaskStore};
use futures_util::stream::{self, BoxStream, StreamExt};
use serde_json::json;
use tokio::net::TcpListener;
use tonic::transport::server::{Server, TcpIncoming};

type Events = BoxStream<'static, Result<StreamResponse, A2AError>>;

struct Scripted;

impl AgentExecutor for Scripted {
    fn execute(&self, mut context: ExecutorContext) -> Events {
        let message = context.message.take().expect("a send has a message");
        let parts = message.parts.clone();
        let words = Vec::from_iter(parts[0].as_text().unwrap_or_default().split(' '));
        let number = |index: usize| words.get(index).and_then(|it| it.parse().ok()).unwrap_or(0);
        // Each event, after a pause in milliseconds.
        let mut steps = vec![(0, started(&context, message))];
        let completed = update(&context, TaskState::Completed);
        match words[0] {
            "reply" => steps[0].1 = StreamResponse::Message(Message::new(Role::Agent, parts)),
            "ask" => steps.push((0, update(&context, TaskState::InputRequired))),
            "sleep" => steps.push((number(1), completed)),
            "chunks" => {
                for index in 0..number(1) {
                    let chunk = vec![Part::text(format!("{index} "))];
                    steps.push((number(2), artifact(&context, chunk, index > 0)));
                }
                steps.push((0, completed));
            }
            _ => steps.extend([(0, artifact(&context, parts, false)), (0, completed)]),
        }
        let paced = async |(pause, event)| {
            if pause > 0 {
                tokio::time::sleep(Duration::from_millis(pause)).await;
            }
            Ok(event)
        };
        stream::iter(steps).then(paced).boxed()
    }

    fn cancel(&self, context: ExecutorContext) -> Events {
        stream::iter([Ok(update(&context, TaskState::Canceled))]).boxed()
    }
}

fn status(state: TaskState) -> TaskStatus {
    TaskStatus {
        state,
        message: None,
        timestamp: None,
    }
}

fn started(context: &ExecutorContext, message: Message) -> StreamResponse {
    let (id, context_id) = context.task_info();
    StreamResponse::Task(Task {
        id,
        context_id,
        status: status(TaskState::Working),
        artifacts: None,
        history: Some(vec![message]),
        metadata: None,
    })
}

fn update(context: &ExecutorContext, state: TaskState) -> StreamResponse {
    let (task_id, context_id) = context.task_info();
    StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
        task_id,
        context_id,
        status: status(state),
        metadata: None,
    })
}

fn artifact(context: &ExecutorContext, parts: Vec<Part>, append: bool) -> StreamResponse {
    let (task_id, context_id) = context.task_info();
    StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
        task_id,
        context_id,
        artifact: Artifact {
            artifact_id: "output".to_owned(),
            name: None,
            description: None,
            parts,
            metadata: None,
            extensions: None,
        },
        append: Some(append),
        last_chunk: None,
        metadata: None,
    })
}

pub async fn serve() -> crate::Result {
    let host = env::var("HOST")?;
    let address = format!("{host}:{}", env::var("GRPC_PORT")?);
    let card: AgentCard = serde_json::from_value(json!({
        "name": "official",
        "description": "Obeys.",
        "version": "1.0.0",
        "supportedInterfaces": [
            { "url": address, "protocolBinding": "GRPC", "protocolVersion": "1.0" },
        ],
        "capabilities": { "streaming": true, "pushNotifications": true, "extendedAgentCard": true },
        "defaultInputModes": ["*/*"],
        "defaultOutputModes": ["*/*"],
        "skills": [{ "id": "script", "name": "Script", "description": "Obeys.", "tags": ["test"] }],
    }))?;
    let mut handler = DefaultRequestHandler::new(Scripted, InMemoryTaskStore::new())
        .with_extended_agent_card(card.clone());
    // The benchmark's agents have no webhooks.
    if env::var("WEBHOOK_ALLOW").is_ok() {
        let on_loopback = HttpPushSenderConfig {
            validate_urls: false,
            ..Default::default()
        };
        let sender = HttpPushSender::new(Some(on_loopback));
        handler = handler.with_push_notifications(InMemoryPushConfigStore::new(), sender);
    }
    let service = A2aServiceServer::new(a2a_grpc::GrpcHandler::new(Arc::new(handler)));
    let incoming = TcpIncoming::from(TcpListener::bind(address).await?).with_nodelay(Some(true));
    tokio::spawn(Server::builder().serve_with_incoming(service, incoming));

    let listener = TcpListener::bind(format!("{host}:{}", env::var("PORT")?)).await?;
    let router = agent_card_router(Arc::new(StaticAgentCard::new(card)));
    Ok(axum::serve(listener, router).await?)
}
