//! Puts the engine's parts together, for one run from start to drain.

use std::sync::Arc;
use std::time::Duration;

use a2a_types::Error;
use a2a_types::tables::engine as table;
use tokio::sync::{Notify, mpsc};
use tokio_util::task::TaskTracker;

use super::admission::DynAdmit;
use super::background::Background;
use super::cancels::Cancels;
use super::commit::Committer;
use super::feed::Feed;
use super::identity::new_id;
use super::intake::Intake;
use super::policy::Policy;
use super::push::{Configs, Guard, Pusher};
use super::running::{Running, Signal};
use super::settings::Settings;
use super::store::{Membership, Store};
use super::sweeper::Sweeper;
use super::tasks::Tasks;
use crate::core::budget::Budget;
use crate::core::timers::wait_until;
use crate::server::SetupError;

/// One of the processes that share an agent's store. No part refers back to it.
pub struct Replica {
    pub intake: Arc<Intake>,
    sweeper: Arc<Sweeper>,
    background: Background,
}

impl Replica {
    pub fn new(
        settings: &Arc<Settings>,
        admit: &Arc<dyn DynAdmit>,
        store: Arc<dyn Store>,
    ) -> Result<Self, SetupError> {
        let (card, limits, id) = (&settings.card, settings.limits, new_id::<Arc<str>>());
        let allowed = settings.webhook_allow.as_deref().unwrap_or_default();
        let guard = Guard::new(allowed).map_err(SetupError::new)?;
        let budget = Budget::new(limits.max_buffered_bytes);
        let feed = Arc::new(Feed::new(store.clone(), budget));
        let background = Background::default();
        let running = Arc::new(Running {
            limits,
            ..Running::default()
        });
        let pusher = Pusher::new(&store, &feed, card.agent_id(), guard, limits, &background);
        let (turns, webhooks) = (running.clone(), pusher.clone());
        let committer = Arc::new(Committer {
            store: store.clone(),
            feed: feed.clone(),
            patience: Duration::from_secs(limits.replica_lease_seconds),
            on_outside_change: Box::new(move |task_id| {
                turns.signal(Some(task_id), Signal::Check);
                webhooks.wake(Some(task_id));
            }),
        });
        let cancels = Arc::new(Cancels {
            committer: committer.clone(),
            hook: settings.on_cancel.clone(),
            background: background.clone(),
            calls: TaskTracker::new(),
        });
        let tasks = Arc::new(Tasks::new(card.agent_id(), store.clone(), feed, limits));
        let configs = Configs {
            is_enabled: card.capabilities.push_notifications == Some(true),
            store,
            pusher: pusher.clone(),
            limits,
        };
        let sweeper = Arc::new(Sweeper {
            replica: id.clone(),
            committer: committer.clone(),
            cancels: cancels.clone(),
            running: running.clone(),
            pusher,
            settings: settings.clone(),
            due: Notify::new(),
        });
        let intake = Arc::new(Intake {
            replica: id,
            admit: admit.clone(),
            policy: Policy::new(card, settings.extended_card.as_ref()),
            committer,
            cancels,
            running,
            tasks,
            configs,
        });
        Ok(Self {
            intake,
            sweeper,
            background,
        })
    }

    /// Opens the store, and takes over what dead replicas left in it.
    pub async fn start(&self) -> Result<(), Error> {
        let (changes, mut inbox) = mpsc::unbounded_channel();
        let feed = Arc::downgrade(&self.intake.committer.feed);
        let running = self.sweeper.running.clone();
        let watched = move || {
            let mut task_ids = feed.upgrade().map_or_else(Vec::new, |feed| feed.followed());
            task_ids.extend(running.turns.lock().keys().cloned());
            task_ids
        };
        let membership = Membership {
            agent: self.sweeper.settings.card.agent_id().into(),
            replica: self.sweeper.replica.clone(),
            limits: self.sweeper.settings.limits,
            changes,
            watched: Arc::new(watched),
        };
        self.intake.committer.store.open(membership).await?;
        self.sweeper.start(&self.background).await;
        let (feed, sweeper) = (self.intake.committer.feed.clone(), self.sweeper.clone());
        self.background.spawn(async move {
            while let Some(task_id) = inbox.recv().await {
                feed.wake(task_id.as_deref());
                match task_id {
                    Some(task_id) => sweeper.running.signal(Some(&task_id), Signal::Check),
                    None => sweeper.due.notify_one(),
                }
            }
            Ok(())
        });
        Ok(())
    }

    /// Ends the running turns, lets their last events out, and closes the store.
    pub async fn drain(&self) {
        let Committer { feed, store, .. } = &*self.intake.committer;
        self.sweeper.running.drain().await;
        feed.close();
        let is_quiet = || {
            feed.is_idle() && self.sweeper.pusher.is_idle() && self.intake.cancels.calls.is_empty()
        };
        wait_until(is_quiet, Duration::from_secs(table::FLUSH_SECONDS)).await;
        self.background.cancel();
        store.close().await;
    }
}

// An agent that is dropped without a drain would otherwise be kept alive by its own sweeps.
impl Drop for Replica {
    fn drop(&mut self) {
        self.background.cancel();
    }
}
