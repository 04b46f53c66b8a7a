//! Spans in OpenTelemetry.

use std::collections::HashMap;
use std::sync::Arc;

use a2a_types::Operation;
use a2a_types::tables::telemetry::SCOPE;
use http::{HeaderMap, HeaderName};
use opentelemetry::context::FutureExt;
use opentelemetry::propagation::Extractor;
use opentelemetry::trace::{Span as _, SpanBuilder, SpanKind, Status, TraceContextExt};
use opentelemetry::{Context, KeyValue, global};

use super::metrics::Measurement;

/// A timed piece of work. It ends when its last clone, and the last future it instruments, is gone.
#[derive(Debug, Clone)]
pub(crate) struct Span {
    context: Context,
    measurement: Option<Arc<Measurement>>,
}

impl Span {
    /// Starts the span of a call to the agent at `url`.
    pub(crate) fn client(operation: &'static str, url: &str) -> Self {
        Self::start(operation, SpanKind::Client, &Context::current(), || {
            let url = url::Url::parse(url).ok();
            let host = url.as_ref().and_then(|url| url.host_str());
            let address = KeyValue::new("server.address", host.unwrap_or_default().to_owned());
            rpc_attributes(operation).into_iter().chain([address])
        })
    }

    /// Starts the span of a call being served, in the trace that its headers name.
    pub(crate) fn server(operation: &'static str, headers: &HeaderMap) -> Self {
        let mut parent = Context::current();
        // Where the web framework is instrumented, its span has already joined the caller's trace.
        if !parent.span().is_recording() {
            parent = global::get_text_map_propagator(|format| format.extract(&Carrier(headers)));
        }
        let attributes = || rpc_attributes(operation);
        Self::start(operation, SpanKind::Server, &parent, attributes)
            .measured(Operation::named(operation))
    }

    /// Starts the span of one run of a task's handler.
    pub(crate) fn task(task_id: &str, context_id: &str) -> Self {
        let attributes = || {
            [
                KeyValue::new("a2a.task.id", task_id.to_owned()),
                KeyValue::new("a2a.context.id", context_id.to_owned()),
            ]
        };
        Self::start(
            "HandleTask",
            SpanKind::Internal,
            &Context::current(),
            attributes,
        )
        .measured(None)
    }

    /// The request headers that make the receiver's spans children of this one.
    pub(crate) fn headers(&self) -> HashMap<String, String> {
        let mut headers = HashMap::new();
        global::get_text_map_propagator(|format| {
            format.inject_context(&self.context, &mut headers)
        });
        headers
    }

    /// Makes this span the parent of those that `work` starts.
    pub(crate) fn instrument<F: Future>(
        &self,
        work: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        work.with_context(self.context.clone())
    }

    /// Marks the work as failed. The error's text stays out: it may hold secrets.
    pub(crate) fn fail(&self, error_type: &str) {
        if let Some(measurement) = &self.measurement {
            _ = measurement.error_type.set(error_type.to_owned());
        }
        let span = self.context.span();
        span.set_attribute(KeyValue::new("error.type", error_type.to_owned()));
        span.set_status(Status::error(""));
    }

    fn start<A: IntoIterator<Item = KeyValue>>(
        name: &'static str,
        kind: SpanKind,
        parent: &Context,
        attributes: impl FnOnce() -> A,
    ) -> Self {
        let mut span = SpanBuilder::from_name(name)
            .with_kind(kind)
            .start_with_context(&global::tracer(SCOPE), parent);
        if span.is_recording() {
            span.set_attributes(attributes());
        }
        Self {
            context: parent.with_span(span),
            measurement: None,
        }
    }

    fn measured(mut self, operation: Option<&'static Operation>) -> Self {
        self.measurement = Some(Measurement::start(operation).into());
        self
    }
}

pub(super) fn rpc_attributes(operation: &'static str) -> [KeyValue; 2] {
    [
        KeyValue::new("rpc.system.name", "a2a"),
        KeyValue::new("rpc.method", operation),
    ]
}

struct Carrier<'a>(&'a HeaderMap);

impl Extractor for Carrier<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.0.get(key)?.to_str().ok()
    }

    fn keys(&self) -> Vec<&str> {
        self.0.keys().map(HeaderName::as_str).collect()
    }
}
