//! One turn of a task: run the handler once, and record how it ended.
//!
//! docs/architecture.md draws its stages.

use std::future::pending;
use std::panic::AssertUnwindSafe;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::Message;
use a2a_types::tables::engine as table;
use futures_util::FutureExt;
use futures_util::future::poll_immediate;
use tokio::time::sleep;

use super::admission::Handler;
use super::cancels::Cancels;
use super::failure::Causes;
use super::identity::now;
use super::log::Snapshot;
use super::running::{Registration, Signal};
use super::{Context, Outcome};
use crate::core::errors::panic_text;
use crate::server::Hold;
use crate::telemetry::Span;

/// A handler, its message, and the turn's share of the budget.
pub type Work = (Handler, Box<Message>, Hold);

/// A message that is committed, and whose handler is to run.
pub struct Turn {
    pub registration: Registration,
    pub cancels: Arc<Cancels>,
    pub skill: Option<String>,
    pub context: Context,
    /// Zero is none.
    pub time_limit: Duration,
    pub span: Span,
}

impl Turn {
    /// Runs the handler, and commits all that it writes after `committed`.
    pub async fn run(&self, work: Work, committed: &mut Snapshot, keeps_log: bool) {
        self.drive(work, committed, keeps_log).await;
        self.context.0.writer.close();
        let head = &committed.head;
        let (store, mut state) = (&self.cancels.committer.store, head.status.state);
        if head.replica.is_some()
            && let Ok(Some(ended_elsewhere)) = store.head(&head.id).await
        {
            state = ended_elsewhere.status.state;
        }
        let skill = self.skill.as_deref().unwrap_or("-");
        let took = || now().saturating_sub(self.context.0.head.status.updated_at) / 1000;
        tracing::info!("{}", table::turn_ended(&head.id, skill, state, took()));
    }

    /// Handler and writer take turns in one task, so output is committed whenever the handler
    /// waits, and in one batch until it does.
    async fn drive(&self, work: Work, committed: &mut Snapshot, keeps_log: bool) {
        let (handler, message, mut hold) = work;
        let writer = &self.context.0.writer;
        let call = self.context.call();
        // Without `keeps_log` the request outlives its call, and with that the server's hold on it.
        let body = (!keeps_log).then(|| committed.head.version.max(call.0.body.lock().size()));
        hold.force(hold.size() + body.unwrap_or(0));
        let mut writing =
            pin!(writer.commit_all(&self.cancels.committer, committed, keeps_log, hold));
        let outcome = {
            let mut handling = pin!(self.handle(handler, message));
            // A handler that is done at once needs no timer and no watching.
            match poll_immediate(&mut handling).await {
                Some(outcome) => outcome,
                None => tokio::select! {
                    biased;
                    _ = &mut writing => return,
                    stopped = Box::pin(self.watch()) => match stopped {
                        Some(reason) => Err(reason),
                        None => return,
                    },
                    outcome = handling => outcome,
                },
            }
        };
        writer.end(&self.context.0.head, outcome);
        let signal = &self.registration.signal;
        tokio::select! {
            biased;
            lost = writing => if let Some((head, entries)) = lost {
                self.cancels.report_lost(head, entries);
            },
            _ = signal.until(|signal| signal.filter(|it| *it == Signal::Abandon)) => {}
        }
    }

    /// What the handler returned, or what to tell the caller instead.
    async fn handle(
        &self,
        handler: Handler,
        message: Box<Message>,
    ) -> Result<Outcome, &'static str> {
        let context = self.context.clone();
        let handling = (self.span).instrument(async { handler(*message, context).await });
        let error = match AssertUnwindSafe(handling).catch_unwind().await {
            Ok(Ok(outcome)) => return Ok(outcome),
            Ok(Err(error)) => error,
            Err(panic) => format!("panic: {}", panic_text(&*panic)).into(),
        };
        let task_id = self.context.task_id();
        tracing::error!("the handler of task {task_id} failed: {}", Causes(&*error));
        self.span.fail("handler");
        Err(table::FAILED)
    }

    /// Waits for a reason to fail the task, or gives `None` once the task is no longer ours.
    async fn watch(&self) -> Option<&'static str> {
        let urgent = self.registration.signal.until(|signal| match (*signal)? {
            Signal::Check => None,
            Signal::Interrupt => Some(Some(table::INTERRUPTED)),
            Signal::Abandon => Some(None),
        });
        let expired = async {
            match self.time_limit {
                Duration::ZERO => pending().await,
                limit => sleep(limit).await,
            }
        };
        tokio::select! {
            ending = urgent => ending,
            () = expired => Some(table::TIMED_OUT),
            () = self.lost() => None,
        }
    }

    async fn lost(&self) {
        let (signal, opening) = (&self.registration.signal, &self.context.0.head);
        loop {
            (signal.until(|signal| signal.take_if(|it| *it == Signal::Check))).await;
            // If the store is down, the next sweep asks again.
            if let Ok(head) = self.cancels.committer.store.head(&opening.id).await
                && head.is_none_or(|head| head.replica != opening.replica)
            {
                return;
            }
        }
    }
}
