//! Deadlines, and trying again with backoff.

use std::time::Duration;

use a2a_types::tables::client as table;
use tokio::time::{Instant, sleep, timeout};

use super::{ClientError, Fault};

/// When a call that met a passing fault is tried again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct RetryPolicy {
    /// Tries in all, the first included. 1 turns retries off.
    pub attempts: u32,
    /// The wait before the second try. It doubles each time, and up to half is random.
    pub initial_delay: Duration,
    /// The longest wait. If `Retry-After` asks for more, the call fails at once.
    pub max_delay: Duration,
    /// Also repeat a send that may have run. Safe only with agents that recognise a resend.
    pub resend: bool,
}

impl Default for RetryPolicy {
    fn default() -> Self {
        Self {
            attempts: table::RETRY_ATTEMPTS as u32,
            initial_delay: Duration::from_millis(table::RETRY_INITIAL_DELAY_MS),
            max_delay: Duration::from_millis(table::RETRY_MAX_DELAY_MS),
            resend: false,
        }
    }
}

impl RetryPolicy {
    /// The wait after `failures` failures in a row.
    pub fn delay(&self, failures: u32) -> Duration {
        let factor = 2_u32.saturating_pow(failures.saturating_sub(1));
        let grown = self.initial_delay.saturating_mul(factor);
        let half = grown.min(self.max_delay) / 2;
        half + half.mul_f64(fastrand::f64())
    }

    /// Runs `attempt` until it succeeds, fails for good, or `limit` has passed.
    pub(super) async fn run<T, F: Future<Output = Result<T, ClientError>>>(
        &self,
        idempotent: bool,
        limit: Duration,
        mut attempt: impl FnMut() -> F,
    ) -> Result<T, ClientError> {
        let start = Instant::now();
        let left = || limit.saturating_sub(start.elapsed());
        let mut failures = 0;
        let mut ran = false;
        loop {
            let error = match timeout(left(), attempt()).await {
                Ok(Ok(answer)) => return Ok(answer),
                Ok(Err(error)) => error,
                Err(_) => return Err(Fault::Timeout(limit).into()),
            };
            failures += 1;
            ran |= !error.did_not_run();
            let asked = error.retry_after().unwrap_or_default();
            let delay = asked.saturating_add(self.delay(failures));
            if !error.is_transient()
                || (ran && !idempotent && !self.resend)
                || failures >= self.attempts
                || asked > self.max_delay
                || delay >= left()
            {
                return Err(error.not_run_if(!ran));
            }
            tracing::debug!(?delay, kind = ?error.kind(), "trying the call again");
            sleep(delay).await;
        }
    }
}
