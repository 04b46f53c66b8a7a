//! Keeps a dead receiver from flooding the log.

use std::fmt::Arguments;
use std::time::{Duration, Instant};

use a2a_types::tables::push::WARNING_PAUSE_SECONDS;
use parking_lot::Mutex;

/// Logs warnings of one kind with a pause between them, and counts those that it leaves out.
#[derive(Default)]
pub struct Warnings(Mutex<State>);

#[derive(Default)]
struct State {
    paused_until: Option<Instant>,
    left_out: u64,
}

impl Warnings {
    pub fn warn(&self, text: Arguments<'_>) {
        let (mut state, now) = (self.0.lock(), Instant::now());
        if state.paused_until.is_some_and(|until| now < until) {
            state.left_out += 1;
            return;
        }
        state.paused_until = Some(now + Duration::from_secs(WARNING_PAUSE_SECONDS));
        match std::mem::take(&mut state.left_out) {
            0 => tracing::warn!("{text}"),
            count => tracing::warn!("{text} ({count} more like it)"),
        }
    }
}
