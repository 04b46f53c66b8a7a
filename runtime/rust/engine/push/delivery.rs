//! Delivering a task's log to its webhooks: at least once, and in order.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use a2a_types::compat::{LEGACY_VERSION, downgrade_event};
use a2a_types::tables::push as table;
use a2a_types::{
    A2A_MEDIA_TYPE, Error, ErrorKind, Limits, Model, StreamResponse, TaskPushNotificationConfig,
    TaskState, TaskStatus, Timestamp,
};
use parking_lot::Mutex;
use tokio::time::sleep;

use super::Guard;
use super::joining::joined;
use super::sender::{Payload, Sender};
use crate::engine::background::Background;
use crate::engine::failure::{Causes, internal};
use crate::engine::feed::Feed;
use crate::engine::identity::owner_key;
use crate::engine::log::{Events, Replay, ends_turn};
use crate::engine::store::{Entry, Head, Kind, Store, Webhook};
use crate::engine::warnings::Warnings;
use crate::telemetry::record_webhook_lag;

const FIRST_DELAY: Duration = Duration::from_millis(table::FIRST_DELAY_MILLISECONDS);
const MAX_DELAY: Duration = Duration::from_millis(table::MAX_DELAY_MILLISECONDS);

/// The log is the outbox, and each webhook's stored position says what is left to send.
///
/// One replica at a time holds a webhook: while its task runs, and until it has caught up.
pub struct Pusher {
    store: Arc<dyn Store>,
    feed: Arc<Feed>,
    agent: String,
    /// For authenticated callers, then for anonymous ones.
    senders: [Sender; 2],
    failures: Warnings,
    drops: Warnings,
    max_attempts: u64,
    background: Background,
    /// The task and the id of each webhook.
    held: Mutex<HashSet<[Arc<str>; 2]>>,
}

impl Pusher {
    pub fn new(
        store: &Arc<dyn Store>,
        feed: &Arc<Feed>,
        agent: &str,
        guard: Guard,
        limits: Limits,
        background: &Background,
    ) -> Arc<Self> {
        let timeout = Duration::from_secs(limits.webhook_timeout_seconds);
        Arc::new(Self {
            store: Arc::clone(store),
            feed: Arc::clone(feed),
            agent: agent.to_owned(),
            senders: [guard.clone(), guard.for_anonymous()].map(|it| Sender::new(it, timeout)),
            failures: Warnings::default(),
            drops: Warnings::default(),
            max_attempts: limits.max_webhook_attempts,
            background: background.clone(),
            held: Mutex::default(),
        })
    }

    /// Whether nothing is being delivered.
    pub fn is_idle(&self) -> bool {
        self.held.lock().is_empty()
    }

    /// Decides which addresses a caller's webhooks may reach.
    pub fn guard(&self, is_anonymous: bool) -> &Guard {
        self.senders[usize::from(is_anonymous)].guard()
    }

    /// Takes up the webhooks that are due, of one task or of all.
    pub fn wake(self: &Arc<Self>, task_id: Option<&Arc<str>>) {
        let (this, task_id) = (Arc::clone(self), task_id.cloned());
        self.background.spawn(async move {
            for webhook in this.store.due_webhooks(task_id.as_deref()).await? {
                let key = [Arc::clone(&webhook.task_id), Arc::clone(&webhook.id)];
                if this.held.lock().insert(key) {
                    this.background.spawn(Arc::clone(&this).hold(webhook));
                }
            }
            Ok(())
        });
    }

    async fn hold(self: Arc<Self>, mut webhook: Webhook) -> Result<(), Error> {
        let released = match self.catch_up(&mut webhook).await {
            Err(error) if error.kind != ErrorKind::TaskNotFound => Err(error),
            _ => self.store.release_webhook(&webhook).await,
        };
        (self.held.lock()).remove(&[Arc::clone(&webhook.task_id), webhook.id]);
        // A turn that began just before the release found the webhook taken.
        released.map(|()| self.wake(Some(&webhook.task_id)))
    }

    /// Fails with `TaskNotFound` if the webhook or its task is gone, or another replica has it.
    async fn catch_up(&self, webhook: &mut Webhook) -> Result<(), Error> {
        let mut follower = self.feed.follow(&webhook.task_id, webhook.position);
        let (mut is_reachable, mut replay) = (true, Replay::default());
        loop {
            self.advance(webhook).await?;
            let head = self.store.head(&webhook.task_id).await?;
            let head = head.ok_or(ErrorKind::TaskNotFound)?;
            if head.status.state != TaskState::Working && webhook.position >= head.version {
                return Ok(());
            }
            let mut waiting = follower.next().await?;
            if *webhook.protocol_version != *LEGACY_VERSION && waiting.len() > 1 {
                waiting = joined(waiting)?;
            }
            for entry in waiting {
                if let Some(payload) = self.payload(webhook, &head, &entry, &mut replay).await? {
                    // A receiver that stays down must not keep the task's outcome waiting behind
                    // a full round of attempts for every chunk.
                    let persists = is_reachable || ends_turn(&entry);
                    let attempts = if persists { self.max_attempts } else { 1 };
                    is_reachable = self.deliver(&head, webhook, &payload, attempts).await?;
                    if is_reachable && let Some(lag) = age(&entry) {
                        record_webhook_lag(lag);
                    }
                }
                webhook.position += entry.size;
            }
        }
    }

    async fn payload(
        &self,
        webhook: &Webhook,
        head: &Head,
        entry: &Entry,
        replay: &mut Replay,
    ) -> Result<Option<Payload>, Error> {
        if *webhook.protocol_version != *LEGACY_VERSION {
            return Ok(Events::of(head).json(entry).map(|event| Payload {
                media_type: A2A_MEDIA_TYPE,
                body: event.into(),
            }));
        }
        if entry.kind != Kind::Status {
            return Ok(None);
        }
        // A 0.3 receiver expects the whole task at each change of status.
        let unread = replay.position..webhook.position;
        replay.extend(&self.store.read(&head.id, unread, None).await?)?;
        let event = StreamResponse::from(replay.task(head, entry)?).to_value();
        Ok(Some(Payload {
            media_type: "application/json",
            body: downgrade_event(event).to_string().into(),
        }))
    }

    /// Whether the receiver took the payload.
    async fn deliver(
        &self,
        head: &Head,
        webhook: &mut Webhook,
        payload: &Payload,
        attempts: u64,
    ) -> Result<bool, Error> {
        let mut delay = FIRST_DELAY;
        for attempt in 1..=attempts {
            self.advance(webhook).await?;
            let config =
                TaskPushNotificationConfig::from_json(&*webhook.config).map_err(internal)?;
            let is_anonymous = head.owner == owner_key(&self.agent, config.tenant.as_deref(), None);
            let sender = &self.senders[usize::from(is_anonymous)];
            let Err(problem) = sender.post(&config, payload).await else {
                return Ok(true);
            };
            let (task_id, causes) = (&head.id, Causes(&*problem).to_string());
            let failure = format!("a webhook of task {task_id} failed ({causes})");
            if attempt == attempts {
                self.drops
                    .warn(format_args!("{failure}, and the event is dropped"));
                break;
            }
            self.failures
                .warn(format_args!("{failure}, attempt {attempt} of {attempts}"));
            sleep(delay.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
            delay = MAX_DELAY.min(delay * 2);
        }
        Ok(false)
    }

    /// Records the webhook's position, and picks up any change to its config.
    async fn advance(&self, webhook: &mut Webhook) -> Result<(), Error> {
        let current = self.store.advance_webhook(webhook).await?;
        *webhook = current.ok_or(ErrorKind::TaskNotFound)?;
        Ok(())
    }
}

/// How old a status is. Other entries have no time.
fn age(entry: &Entry) -> Option<Duration> {
    let body = (entry.kind == Kind::Status).then_some(&*entry.body)?;
    let at = TaskStatus::from_json(body).ok()?.timestamp?;
    let micros = Timestamp::now().unix_micros() - at.unix_micros();
    Some(Duration::from_micros(micros.try_into().unwrap_or(0)))
}
