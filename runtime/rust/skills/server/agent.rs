//! An agent that hands each message to the typed skill that it calls.

use std::sync::Arc;

use a2a_types::{AgentCard, Error, Message};
use futures_util::FutureExt;

use super::route::{SkillRoute, seconds};
use super::router::{PlainHandler, Router};
use super::versions::{self, Version, Versions};
use crate::core::debug::debug_as;
use crate::engine::{Agent, AgentBuilder, Context, IntoOutcome};
use crate::server::SetupError;

type Configure = Box<dyn FnOnce(AgentBuilder) -> AgentBuilder + Send>;

/// What a contract says of an agent. Generated code fills it in.
#[derive(Debug)]
pub struct SkillContract {
    /// The public card, as JSON.
    pub card: &'static str,
    /// The card for authenticated callers, as JSON.
    pub extended_card: Option<&'static str>,
    /// One for each typed skill.
    pub routes: Vec<SkillRoute>,
    /// How long a plain message may take.
    pub message_timeout_seconds: Option<u32>,
}

/// A generated agent that is yet to be [built](Self::build).
#[must_use = "call `build` to get the agent"]
pub struct SkillAgent {
    contract: SkillContract,
    on_message: Option<PlainHandler>,
    settings: Vec<Configure>,
    earlier: Vec<Self>,
}

impl SkillAgent {
    /// An agent with the default settings, which refuses plain messages.
    pub fn new(contract: SkillContract) -> Self {
        Self {
            contract,
            on_message: None,
            settings: Vec::new(),
            earlier: Vec::new(),
        }
    }

    /// Handles the messages that call no typed skill.
    pub fn on_message<F>(
        mut self,
        handler: impl Fn(Message, Context) -> F + Send + Sync + 'static,
    ) -> Self
    where
        F: Future<Output: IntoOutcome> + Send + 'static,
    {
        self.on_message = Some(Arc::new(move |message, context| {
            handler(message, context)
                .map(IntoOutcome::into_outcome)
                .boxed()
        }));
        self
    }

    /// Changes the settings that any agent has, such as its database and its verifiers.
    pub fn configure(
        mut self,
        change: impl FnOnce(AgentBuilder) -> AgentBuilder + Send + 'static,
    ) -> Self {
        self.settings.push(Box::new(change));
        self
    }

    /// Serves the skills of an earlier major version too. That agent's own settings are not used.
    pub fn earlier(mut self, mut agent: Self) -> Self {
        self.earlier.append(&mut agent.earlier);
        self.earlier.push(agent);
        self
    }

    /// The agent, ready to be served or mounted.
    pub fn build(mut self) -> Result<Agent, SetupError> {
        let settings = std::mem::take(&mut self.settings);
        let earlier = std::mem::take(&mut self.earlier).into_iter();
        let earlier = earlier.map(Self::version).collect::<Result<Vec<_>, _>>()?;
        let mut current = self.version()?;
        current.take_in(&earlier)?;
        let mut builder = Agent::builder(current.card);
        if let Some(card) = current.extended_card {
            builder = builder.extended_card(card);
        }
        for change in settings {
            builder = change(builder);
        }
        let current = current.router;
        match earlier.is_empty() {
            true => builder.admit(current),
            false => builder.admit(Versions { current, earlier }),
        }
    }

    fn version(self) -> Result<Version, SetupError> {
        let read = |json| AgentCard::from_json(json).map_err(Error::from);
        let mut card = read(self.contract.card)?;
        let mut extended_card = self.contract.extended_card.map(read).transpose()?;
        let routes = self.contract.routes.iter();
        let skills = routes.map(|it| (versions::key(&it.media_type), it.id.clone()));
        let skills = skills.collect();
        let router = Router::new(
            &mut card,
            extended_card.as_mut(),
            self.contract.routes,
            self.on_message,
            self.contract.message_timeout_seconds.map(seconds),
        );
        Ok(Version {
            router,
            card,
            extended_card,
            skills,
        })
    }
}

debug_as!(SkillAgent, |it| routes: it.contract.routes);
