//! What only Rust shows of the server: spans, recorded by the real OpenTelemetry SDK.

use std::future;

use a2a_bindings::*;
use opentelemetry::global;
use opentelemetry::trace::{SpanKind, Status, Tracer};
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{InMemorySpanExporter, SdkTracerProvider};
use tokio::net::TcpListener;

struct Traced;

impl Service for Traced {
    async fn get_task(&self, _: GetTaskRequest, _: &CallContext) -> Result<Task, Error> {
        tokio::task::yield_now().await;
        drop(global::tracer("test").start("own"));
        Err(Error::new(ErrorKind::TaskNotFound, "secret-detail"))
    }
}

#[tokio::test]
async fn one_trace_runs_from_the_client_to_the_service() {
    let exporter = InMemorySpanExporter::default();
    let provider = SdkTracerProvider::builder().with_simple_exporter(exporter.clone());
    global::set_tracer_provider(provider.build());
    global::set_text_map_propagator(TraceContextPropagator::new());
    let card = AgentCard::new("traced", "", "1.0.0");
    let server = Server::new(Traced, card, ServerOptions::default()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { server.serve_on(listener, future::pending()).await });

    let client = Client::connect(&url).await.unwrap();
    client.get_task("t").await.unwrap_err();

    let spans = exporter.get_finished_spans().unwrap();
    let [own, served, called] = [SpanKind::Internal, SpanKind::Server, SpanKind::Client]
        .map(|kind| spans.iter().find(|span| span.span_kind == kind).unwrap());
    assert_eq!(own.parent_span_id, served.span_context.span_id());
    assert_eq!(served.parent_span_id, called.span_context.span_id());
    assert_eq!(served.status, Status::error(""));
    let attributes: Vec<_> = (served.attributes.iter())
        .map(|pair| format!("{}={}", pair.key, pair.value))
        .collect();
    assert_eq!(
        attributes,
        [
            "rpc.system.name=a2a",
            "rpc.method=GetTask",
            "error.type=TASK_NOT_FOUND"
        ]
    );
}
