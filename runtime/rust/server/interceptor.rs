//! The hook that runs around each call of the service.

use a2a_types::Error;

use super::invocation::Replying;
use super::pipeline::{Pipeline, Reply};
use super::{CallContext, ServiceRequest};

/// Runs around a call of the service, and usually returns `next.run(request).await`.
///
/// An async closure from `(ServiceRequest, CallContext, Next)` to `Result<Reply, Error>` is one.
pub trait ServerInterceptor: Send + Sync + 'static {
    /// Answers the call, or refuses it.
    fn intercept(&self, request: ServiceRequest, call: CallContext, next: Next) -> Replying<'_>;
}

impl<F, R> ServerInterceptor for F
where
    F: Fn(ServiceRequest, CallContext, Next) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Reply, Error>> + Send + 'static,
{
    fn intercept(&self, request: ServiceRequest, call: CallContext, next: Next) -> Replying<'_> {
        Box::pin(self(request, call, next))
    }
}

/// The interceptors that are still to come, and then the service.
pub struct Next {
    pub(super) pipeline: Pipeline,
    pub(super) call: CallContext,
    pub(super) step: usize,
}

impl Next {
    /// Passes the call on.
    pub async fn run(self, request: ServiceRequest) -> Result<Reply, Error> {
        self.pipeline.invoke(request, &self.call, self.step).await
    }
}
