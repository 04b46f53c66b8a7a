//! Waiting.

use std::time::Duration;

use tokio::time::{sleep, timeout};

/// The shortest time that a timer can wait.
pub(crate) const TICK: Duration = Duration::from_millis(1);
/// A year. The clock cannot tell a deadline that lies much further off.
pub(crate) const MAX_TIMEOUT_SECONDS: u64 = 365 * 24 * 3600;
const POLL_TIME: Duration = Duration::from_millis(10);

/// Waits for a condition, or until the time is up. It polls, so it is only for shutting down.
pub(crate) async fn wait_until(condition: impl Fn() -> bool, patience: Duration) {
    let polling = async move {
        while !condition() {
            sleep(POLL_TIME).await;
        }
    };
    _ = timeout(patience, polling).await;
}
