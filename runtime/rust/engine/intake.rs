//! From a message to the turn that handles it, or to the task that already did.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::tables::engine as table;
use a2a_types::{Error, ErrorKind, Message, TaskState};
use tokio::time::sleep;

use super::admission::{DynAdmit, Handler};
use super::cancels::Cancels;
use super::commit::{Committer, Outage};
use super::context::{Context, Earlier, Request};
use super::failure::{internal, invalid};
use super::identity::{Digest, deadline_after, require_storable, resend_key};
use super::log::{Snapshot, begun, last_value, to_json};
use super::output::Output;
use super::policy::Policy;
use super::push::Configs;
use super::running::{Registration, Running, Signal};
use super::store::{Base, Change, Entry, Head, Kind, size_of_entries};
use super::tasks::Tasks;
use super::turn::Turn;
use super::writer::Writer;
use crate::server::Hold;
use crate::server::memory::reserve_call;
use crate::telemetry::Span;

const CONFIG_FIELD: &str = "configuration.taskPushNotificationConfig.";

/// Checks a message, and has it handled exactly once.
pub struct Intake {
    pub replica: Arc<str>,
    pub admit: Arc<dyn DynAdmit>,
    pub policy: Policy,
    pub committer: Arc<Committer>,
    pub cancels: Arc<Cancels>,
    pub running: Arc<Running>,
    pub tasks: Arc<Tasks>,
    pub configs: Configs,
}

/// What a sender is to be answered with.
pub enum Taken {
    /// The task as this replica wrote it.
    Known(Snapshot),
    /// A task that others write to: after a resend, or a turn that left it working.
    Stored(Head),
}

impl Taken {
    fn after(turn: &Turn, committed: Snapshot) -> Self {
        match committed.head.status.state {
            TaskState::Working => Self::Stored(turn.context.0.head.clone()),
            _ => Self::Known(committed),
        }
    }
}

/// How an attempt to store a message went.
#[allow(clippy::large_enum_variant)] // The large one is the usual one, and is taken apart at once.
enum Claim {
    Won(Turn, Handler, Snapshot, Hold),
    /// Another message got there first.
    Lost,
    /// This replica can start no turn now.
    Busy(Error),
}

impl Intake {
    /// Starts the message's turn, and waits until it has ended if `is_blocking`, or is visible.
    ///
    /// This must not be dropped halfway, which would leave a task that no handler runs.
    pub(super) async fn take(
        self: Arc<Self>,
        mut message: Box<Message>,
        request: Request,
        is_blocking: bool,
    ) -> Result<Taken, Error> {
        let call = &request.call;
        require_storable("message.contextId", message.context_id.as_deref())?;
        if let Some(webhook) = request.webhook() {
            Box::pin(self.configs.check(webhook, call, CONFIG_FIELD)).await?;
        }
        self.policy.activate_extensions(call);
        let owner = self.tasks.owner(call)?;
        let key = resend_key(owner, &message, call.caller().is_none());

        // A new message is assumed to be no resend until its claim fails, which saves a read.
        let mut may_be_resend = message.task_id.is_some();
        let (turn, handler, mut committed, hold) = loop {
            // The head is read first: a twin that claims it later makes our own claim fail.
            let head = match &message.task_id {
                Some(task_id) => Some(self.tasks.find(task_id, call).await?),
                None => None,
            };
            if let Some(key) = key.filter(|_| may_be_resend)
                && let Some(first) = Box::pin(self.rejoin(key, &request)).await?
            {
                return Ok(Taken::Stored(first));
            }
            // This and the turn are boxed apart, since blocks under 1 KiB are quick to allocate.
            match Box::pin(self.claim(&mut message, &request, head.as_ref(), owner, key)).await? {
                Claim::Won(turn, handler, opening, hold) => break (turn, handler, opening, hold),
                Claim::Busy(error) if may_be_resend => return Err(error),
                // An agent that can start nothing new can still answer a resend.
                Claim::Busy(_) | Claim::Lost => may_be_resend = true,
            }
        };
        let work = (handler, message, hold);
        if is_blocking {
            Box::pin(turn.run(work, &mut committed, true)).await;
            return Ok(Taken::after(&turn, committed));
        }
        let (context, opening) = (turn.context.clone(), committed.clone());
        let running = tokio::spawn(async move {
            turn.run(work, &mut committed, false).await;
            Taken::after(&turn, committed)
        });
        match context.0.writer.visible().await {
            true => Ok(Taken::Known(opening)),
            false => running.await.map_err(internal),
        }
    }

    /// The task that has taken this very message, if one has. It gets the resend's webhook.
    async fn rejoin(&self, resend_key: Digest, request: &Request) -> Result<Option<Head>, Error> {
        let first = self.committer.store.find_resend(resend_key).await?;
        if let (Some(first), Some(webhook)) = (&first, request.webhook()) {
            (self.configs.attach_late(first, webhook, &request.call)).await?;
        }
        Ok(first)
    }

    /// Commits the message before its handler runs, so that no resend can run it again.
    ///
    /// Unless it wins, it leaves the message as it was.
    async fn claim(
        &self,
        message: &mut Message,
        request: &Request,
        head: Option<&Head>,
        owner: Digest,
        resend_key: Option<Digest>,
    ) -> Result<Claim, Error> {
        let (mut log, mut task) = (Vec::new(), None);
        if let Some(head) = head {
            check_continuation(head, message)?;
            let before = self.tasks.load(head.clone()).await?;
            task = Some(Box::new(before.task()?));
            log = before.log;
        }
        let call = &request.call;
        if let Some(metadata) = &request.metadata {
            call.0.request_metadata.get_or_init(|| metadata.clone());
        }
        let admission = self.admit.admit(message, task.as_deref(), call).await?;
        (self.policy.authorize(call, admission.skills.as_deref())).await?;
        self.policy.check_media_types(message, call.version())?;

        let mut opening = match head {
            Some(head) => Head {
                version: head.version,
                ..begun(Some(&head.id), Some(&head.context_id), owner)
            },
            None => begun(None, message.context_id.as_deref(), owner),
        };
        opening.replica = Some(Arc::clone(&self.replica));
        let registration = match self.running.register(&opening.id) {
            Ok(Some(registration)) => registration,
            Ok(None) => {
                // Another message is claiming this task here. The store will show how that went.
                sleep(Duration::from_millis(table::CONTENTION_MILLISECONDS)).await;
                return Ok(Claim::Lost);
            }
            Err(error) => return Ok(Claim::Busy(error)),
        };
        if let Some(head) = head {
            self.attach_webhook(head, request).await?;
        }
        let given_ids = (
            message.task_id.replace((*opening.id).to_owned()),
            message.context_id.replace((*opening.context_id).to_owned()),
        );
        let (earlier, start) = (log.len(), opening.version);
        log.push(Entry::new(Kind::Message, to_json(message)));
        log.extend(head.is_some().then(|| opening.status.entry()));
        opening.version += size_of_entries(&log[earlier..]);
        let limits = &self.running.limits;
        if opening.version > limits.max_task_bytes {
            return Err(invalid("message", table::no_room(limits.max_task_bytes)));
        }
        let hold = reserve_call(call)?;
        let base = head.map_or(Base::New, |_| Base::Version(start));
        let mut change = Change::new(&opening, &log[earlier..], base);
        change.resend_key = resend_key;
        let mut is_won = self.committer.commit(change, Outage::Fail).await?;
        if is_won && head.is_some() {
            self.configs.pusher.wake(Some(&opening.id));
        } else if is_won && request.webhook().is_some() {
            is_won = Box::pin(self.attach_to_claimed(&opening, request, &registration)).await?;
        }
        if !is_won {
            (message.task_id, message.context_id) = given_ids;
            return Ok(Claim::Lost);
        }
        let time_limit =
            (admission.timeout).unwrap_or(Duration::from_secs(limits.task_timeout_seconds));
        let skill =
            (admission.skills).and_then(|mut skills| skills.pop().filter(|_| skills.is_empty()));
        let existing = task.as_ref().map_or(&[][..], |task| &task.artifacts);
        let deadline = deadline_after(opening.status.updated_at, time_limit);
        let output = Output::new(existing, limits.max_task_bytes, skill.clone(), deadline);
        let writer = Writer::new(output, task.is_some(), table::BATCH_BYTES);
        let earlier = Earlier::Stored(Arc::clone(&self.committer.store));
        let (state, request) = (last_value(&log, Kind::State), request.clone());
        let turn = Turn {
            registration,
            cancels: Arc::clone(&self.cancels),
            skill,
            context: Context::new(opening.clone(), writer, task, state, request, earlier),
            time_limit,
            // The span is made here, where the call's own is current.
            span: Span::task(&opening.id, &opening.context_id),
        };
        let committed = Snapshot { head: opening, log };
        Ok(Claim::Won(turn, admission.handler, committed, hold))
    }

    /// Waits out a store that is down, until this replica stops. False if the task was lost.
    async fn attach_to_claimed(
        &self,
        head: &Head,
        request: &Request,
        registration: &Registration,
    ) -> Result<bool, Error> {
        let stopped = (registration.signal).until(|it| it.filter(|it| *it != Signal::Check));
        tokio::select! {
            is_ours = self.committer.follow_up(head, || self.attach_webhook(head, request)) => is_ours,
            _ = stopped => Err(Error::new(ErrorKind::Unavailable, table::OUTCOME_UNKNOWN)),
        }
    }

    async fn attach_webhook(&self, head: &Head, request: &Request) -> Result<(), Error> {
        if let Some(webhook) = request.webhook() {
            Box::pin(self.configs.attach(head, webhook, &request.call)).await?;
        }
        Ok(())
    }
}

fn check_continuation(head: &Head, message: &Message) -> Result<(), Error> {
    if (message.context_id.as_deref()).is_some_and(|given| given != &*head.context_id) {
        return Err(invalid("message.contextId", table::OTHER_CONTEXT));
    }
    let reason = match head.status.state {
        state if state.is_terminal() => table::ended_as(state),
        TaskState::Working => table::STILL_WORKING.to_owned(),
        _ => return Ok(()),
    };
    Err(Error::new(ErrorKind::UnsupportedOperation, reason))
}
