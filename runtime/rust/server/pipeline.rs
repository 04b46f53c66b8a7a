//! The steps that every call takes, in order, whichever binding carries it.

use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::{Arc, OnceLock};

use a2a_types::compat::LEGACY_EXTENSIONS_HEADER;
use a2a_types::operations::GET_EXTENDED_AGENT_CARD;
use a2a_types::tables::server::{self as table, EXTENDED_CARD_NEEDS_CALLER};
use a2a_types::{AgentCapabilities, AgentCard, EXTENSIONS_HEADER, Error, ErrorKind, Limits};
use a2a_types::{Model, Operation, PROTOCOL_VERSION, SendMessageRequest};
use futures_util::{FutureExt, StreamExt, TryFutureExt};

use super::access::{Access, RequestCredentials};
use super::card::CardPublisher;
pub use super::interceptor::Next;
use super::invocation::Replying;
pub use super::invocation::{Answer, Answers, Params, Reply};
use super::lifecycle::{OpenCall, Supervisor};
use super::memory::{check_lists, reserve_call};
use super::rate::RateLimiter;
use super::{Budget, CallContext, CallMetadata, Hold, ServerInterceptor, ServiceRequest};
use crate::core::call::Call;
use crate::core::errors::{internal, panic_text};
use crate::telemetry::Span;

/// Authenticate, rate, capability, extensions, parameters, room, interceptors, service.
///
/// A binding calls [`open`](Self::open), [`admit`](Self::admit) and [`run`](Self::run), and sends
/// [`response_headers`](Self::response_headers) with the answer. Clones share one pipeline.
#[derive(Clone)]
pub struct Pipeline(pub(super) Arc<Steps>);

pub(super) struct Steps {
    pub access: Arc<Access>,
    pub rate: Option<RateLimiter>,
    pub capabilities: AgentCapabilities,
    pub supervisor: Supervisor,
    pub interceptors: Vec<Arc<dyn ServerInterceptor>>,
    pub publisher: CardPublisher,
    pub limits: Limits,
    pub budget: Budget,
}

impl Pipeline {
    /// The context of a new call.
    pub fn open(&self, metadata: Arc<CallMetadata>) -> CallContext {
        let Steps { access, budget, .. } = &*self.0;
        let listed = metadata.header(EXTENSIONS_HEADER);
        let listed = listed.or_else(|| metadata.header(LEGACY_EXTENSIONS_HEADER));
        let uris = listed.iter().flat_map(|text| text.split([',', ' ', '\t']));
        let extensions = Vec::from_iter(uris.filter(|uri| !uri.is_empty()).map(str::to_owned));
        let credentials = || Box::new(RequestCredentials::new(access, &metadata)) as _;
        CallContext(Arc::new(Call {
            request_metadata: Default::default(),
            credentials: (!access.schemes.is_empty()).then(credentials),
            extensions,
            budget: budget.clone(),
            body: budget.hold().into(),
            metadata,
            caller: OnceLock::new(),
            tenant: OnceLock::new(),
            version: OnceLock::new(),
            activated: Vec::new().into(),
        }))
    }

    /// Authenticates and rates the caller, so that a stranger's parameters are never read.
    pub async fn admit(&self, call: &CallContext) -> Result<(), Error> {
        if let Some(credentials) = &call.0.credentials
            && let Some(caller) = catching_panics(call, credentials.authenticate()).await?
        {
            _ = call.0.caller.set(caller);
        }
        let by_address = || format!("@{:?}", call.peer());
        let name = || call.caller().map_or_else(by_address, |it| it.id.clone());
        (self.0.rate.as_ref()).map_or(Ok(()), |rate| rate.admit(name()))
    }

    /// Takes an admitted call to its result, or to its events.
    pub async fn run(
        &self,
        operation: &'static Operation,
        params: Params,
        call: &CallContext,
    ) -> Result<Reply, Error> {
        let span = Span::server(operation.name, call.headers());
        let steps = async {
            self.0.supervisor.prepare().await;
            let (replying, open, hold) = self.begin(operation, params, call)?;
            match span.instrument(replying).await? {
                Reply::Stream(events) => Ok(Reply::Stream(supervised(events, open, hold, &span))),
                unary => Ok(unary),
            }
        };
        let outcome = catching_panics(call, pin!(steps)).await;
        outcome.inspect_err(|error| span.fail(error.kind.reason()))
    }

    /// What goes back beside a result, or beside an error.
    pub fn response_headers(
        call: &CallContext,
        error: Option<&Error>,
    ) -> Vec<(&'static str, String)> {
        let mut headers = Vec::new();
        if let Some(error) = error {
            let seconds = error.retry_after.map(|delay| delay.as_secs_f64().ceil());
            headers.extend(seconds.map(|seconds| ("retry-after", seconds.to_string())));
            if let Some(it) = &call.0.credentials {
                headers.push(("www-authenticate", it.challenge(error.kind)));
            }
            headers.retain(|(_, value)| !value.is_empty());
        } else if let uris @ [_, ..] = &**call.0.activated.lock() {
            headers.push(match call.version() {
                PROTOCOL_VERSION => (EXTENSIONS_HEADER, uris.join(", ")),
                _ => (LEGACY_EXTENSIONS_HEADER, uris.join(", ")),
            });
        }
        headers
    }

    /// The steps that never wait. They are apart, so that no future keeps room for the request.
    fn begin<'a>(
        &'a self,
        operation: &Operation,
        params: Params,
        call: &'a CallContext,
    ) -> Result<(Replying<'a>, OpenCall, Option<Hold>), Error> {
        self.check(operation, call)?;
        let request = ServiceRequest::decode(operation, params, call.version())?;
        if let ServiceRequest::SendMessage(sent) | ServiceRequest::SendStreamingMessage(sent) =
            &request
        {
            check_lists(sent, &self.0.limits)?;
        }
        if let Some(tenant) = request.tenant() {
            _ = call.0.tenant.set(tenant.to_owned());
        }
        let sends = operation.request == SendMessageRequest::NAME;
        let open = self.0.supervisor.admit(sends, operation.streaming)?;
        // The other calls are short, and a cancel must get through.
        let is_long = sends || operation.streaming;
        let hold = is_long.then(|| reserve_call(call)).transpose()?;
        Ok((self.invoke(request, call, 0), open, hold))
    }

    fn check(&self, operation: &Operation, call: &CallContext) -> Result<(), Error> {
        let capabilities = &self.0.capabilities;
        if let Some(needed) = operation.capability
            && !needed.is_declared(capabilities)
        {
            let message = table::not_declared(operation.name);
            return Err(Error::new(needed.refusal(), message));
        }
        if *operation == GET_EXTENDED_AGENT_CARD {
            let refusal = Error::new(ErrorKind::Unauthenticated, EXTENDED_CARD_NEEDS_CALLER);
            return call.caller().map(drop).ok_or(refusal);
        }
        let required = capabilities.extensions.iter().filter(|each| each.required);
        for uri in required.filter_map(|each| each.uri.as_ref()) {
            if !call.extensions().contains(uri) {
                let message = table::extension_required(uri);
                return Err(Error::new(ErrorKind::ExtensionSupportRequired, message));
            }
            call.activate(uri);
        }
        Ok(())
    }

    pub(super) fn invoke<'a>(
        &'a self,
        request: ServiceRequest,
        call: &'a CallContext,
        step: usize,
    ) -> Replying<'a> {
        if let Some(interceptor) = self.0.interceptors.get(step) {
            let next = Next {
                pipeline: self.clone(),
                call: call.clone(),
                step: step + 1,
            };
            // Not begun until it is polled, which happens within the call's span.
            return Box::pin(async { interceptor.intercept(request, call.clone(), next).await });
        }
        let asks_for_card = matches!(request, ServiceRequest::GetExtendedAgentCard(_));
        // An interceptor may look into the result, so it gets one of the proper type.
        let replying = self.0.supervisor.service.invoke(request, call, step > 0);
        if !asks_for_card {
            return replying;
        }
        Box::pin(replying.map_ok(|mut reply| {
            if let Reply::Unary(result) = &mut reply
                && let Some(card) = result.downcast_mut::<AgentCard>()
            {
                *card = self.0.publisher.complete(card.clone(), &call.base_url());
            }
            reply
        }))
    }
}

/// Events that end with the drain, run in the call's span, and give a panic as an error.
fn supervised(events: Answers, open: OpenCall, hold: Option<Hold>, span: &Span) -> Answers {
    let span = span.clone();
    Box::pin(async_stream::stream! {
        let _held = hold;
        let (mut events, mut ended) = (AssertUnwindSafe(events).catch_unwind(), pin!(open.ended()));
        let error = loop {
            let next = tokio::select! {
                biased;
                error = &mut ended => break error,
                next = span.instrument(events.next()) => next,
            };
            match next.map(|event| event.unwrap_or_else(|panic| Err(internal(panic_text(&*panic))))) {
                Some(Ok(event)) => yield Ok(event),
                Some(Err(error)) => break error,
                None => return,
            }
        };
        span.fail(error.kind.reason());
        yield Err(error);
    })
}

/// Gives a panic as an error, and logs a caller who is turned away.
async fn catching_panics<T>(
    call: &CallContext,
    steps: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    let caught = AssertUnwindSafe(steps).catch_unwind().await;
    let outcome = caught.unwrap_or_else(|panic| Err(internal(panic_text(&*panic))));
    if let Err(Error { kind, .. }) = &outcome
        && kind.is_denial()
    {
        let peer = call.peer().map_or("a peer".into(), |it| it.to_string());
        tracing::info!("refused a call from {peer}: {}", kind.reason());
    }
    outcome
}
