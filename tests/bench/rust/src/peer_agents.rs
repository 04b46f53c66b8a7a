//! The echo agent, on each peer.

use std::env;
use std::net::SocketAddr;

use futures_util::StreamExt;

use crate::Result;
use crate::scripts::chunks;

#[tokio::main]
pub async fn serve(name: &str) -> Result {
    let address: SocketAddr = format!("{}:{}", env::var("HOST")?, env::var("PORT")?).parse()?;
    match name {
        "a2a-server-lf" => official::serve(address).await,
        "a2a-protocol-server" => community::serve(address).await,
        _ => Err(format!("no agent named {name}").into()),
    }
}

mod official {
    use std::sync::Arc;

    use a2a::{
        A2AError, Artifact, Part, StreamResponse, Task, TaskArtifactUpdateEvent, TaskState,
        TaskStatus, TaskStatusUpdateEvent,
    };
    use a2a_server::{AgentExecutor, DefaultRequestHandler, ExecutorContext, InMemoryTaskStore};
    use axum::serve::ListenerExt;
    use futures_util::stream::{self, BoxStream, StreamExt};

    use super::{Result, SocketAddr, chunks};

    type Events = BoxStream<'static, std::result::Result<StreamResponse, A2AError>>;

    struct Echo;

    impl AgentExecutor for Echo {
        fn execute(&self, context: ExecutorContext) -> Events {
            let (task_id, context_id) = context.task_info();
            let message = context.message.expect("a send has a message");
            let parts = message.parts.clone();
            let status = |state| TaskStatus {
                state,
                message: None,
                timestamp: None,
            };
            let started = StreamResponse::Task(Task {
                id: task_id.clone(),
                context_id: context_id.clone(),
                status: status(TaskState::Working),
                artifacts: None,
                history: Some(vec![message]),
                metadata: None,
            });
            let completed = StreamResponse::StatusUpdate(TaskStatusUpdateEvent {
                task_id: task_id.clone(),
                context_id: context_id.clone(),
                status: status(TaskState::Completed),
                metadata: None,
            });
            let update = move |parts, append| {
                StreamResponse::ArtifactUpdate(TaskArtifactUpdateEvent {
                    task_id: task_id.clone(),
                    context_id: context_id.clone(),
                    artifact: Artifact {
                        artifact_id: "echo".to_owned(),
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
            };
            let Some(chunks) = chunks(parts[0].as_text()) else {
                return stream::iter([started, update(parts, false), completed].map(Ok)).boxed();
            };
            let chunks = (chunks.enumerate())
                .map(move |(index, text)| update(vec![Part::text(text)], index > 0));
            // A subscriber that falls 32 events behind is dropped, so let it run after each.
            let paced = |event| async move {
                tokio::task::yield_now().await;
                Ok(event)
            };
            let events = stream::iter([started])
                .chain(chunks)
                .chain(stream::iter([completed]));
            events.then(paced).boxed()
        }

        fn cancel(&self, _: ExecutorContext) -> Events {
            stream::empty().boxed()
        }
    }

    pub async fn serve(address: SocketAddr) -> Result {
        let handler = Arc::new(DefaultRequestHandler::new(Echo, InMemoryTaskStore::new()));
        let router = a2a_server::jsonrpc::jsonrpc_router(handler.clone())
            .merge(a2a_server::rest::rest_router(handler));
        let listener = tokio::net::TcpListener::bind(address).await?;
        let listener = listener.tap_io(|connection| _ = connection.set_nodelay(true));
        Ok(axum::serve(listener, router).await?)
    }
}

mod community {
    use std::sync::Arc;

    use a2a_protocol_server::{
        EventEmitter, JsonRpcDispatcher, RequestHandlerBuilder, RestDispatcher, agent_executor,
    };
    use a2a_protocol_types::{Part, TaskState};

    use super::{Result, SocketAddr, StreamExt, chunks, env};

    struct Echo;

    agent_executor!(Echo, |context, queue| async {
        let (emit, parts) = (EventEmitter::new(context, queue), &context.message.parts);
        emit.status(TaskState::Working).await?;
        if let Some(chunks) = chunks(parts[0].text_content()) {
            let mut chunks = chunks.enumerate();
            while let Some((index, text)) = chunks.next().await {
                let chunk = vec![Part::text(text)];
                emit.artifact("echo", chunk, Some(index > 0), None).await?;
                // A subscriber that falls too far behind is dropped, so let it run.
                tokio::task::yield_now().await;
            }
        } else {
            emit.artifact("echo", parts.clone(), None, Some(true))
                .await?;
        }
        emit.status(TaskState::Completed).await
    });

    pub async fn serve(address: SocketAddr) -> Result {
        let handler = Arc::new(
            RequestHandlerBuilder::new(Echo)
                .without_agent_card()
                .build()?,
        );
        // One port has one binding.
        if env::var("BINDING")? == "JSONRPC" {
            Ok(a2a_protocol_server::serve(address, JsonRpcDispatcher::new(handler)).await?)
        } else {
            Ok(a2a_protocol_server::serve(address, RestDispatcher::new(handler)).await?)
        }
    }
}
