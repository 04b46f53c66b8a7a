//! Serves an agent's earlier major versions at its URL. An input's media type names its version.

use std::collections::HashMap;

use a2a_types::tables::package as table;
use a2a_types::{AgentCard, Error, Message, SecurityRequirement, Task};

use super::route::note_of;
use super::router::Router;
use crate::engine::{Admission, Admit};
use crate::server::{CallContext, SetupError};
use crate::skills::media_types::essence;

/// One contract's router and cards, and its typed skills' ids by their input's media type.
pub(super) struct Version {
    pub router: Router,
    pub card: AgentCard,
    pub extended_card: Option<AgentCard>,
    pub skills: HashMap<String, String>,
}

/// The admit hook of an agent that has earlier versions.
pub(super) struct Versions {
    pub current: Router,
    pub earlier: Vec<Version>,
}

impl Version {
    /// Makes the cards accept the earlier versions' inputs. Refuses versions that cannot be served.
    pub fn take_in(&mut self, earlier: &[Self]) -> Result<(), SetupError> {
        for (index, version) in earlier.iter().enumerate() {
            let old = version.full_card();
            check(&self.card, old).map_err(SetupError::new)?;
            let is_taken =
                |other: &Self| (version.skills.keys()).any(|it| other.skills.contains_key(it));
            if is_taken(self) || earlier[..index].iter().any(is_taken) {
                return Err(SetupError::new(table::same_major_version(&old.version)));
            }
            if self.extended_card.is_some() || version.extended_card.is_some() {
                let extended = self.extended_card.get_or_insert_with(|| self.card.clone());
                accept(extended, old);
            }
            accept(&mut self.card, &version.card);
        }
        Ok(())
    }

    fn full_card(&self) -> &AgentCard {
        self.extended_card.as_ref().unwrap_or(&self.card)
    }

    /// The requirements of the skill whose input has this media type, if there is one.
    fn security_of(&self, media_type: &str) -> Option<&[SecurityRequirement]> {
        let id = self.skills.get(&key(media_type))?;
        let skill = self.full_card().skills.iter().find(|it| it.id == *id)?;
        Some(&skill.security_requirements)
    }
}

impl Versions {
    fn select(
        &self,
        message: &Message,
        task: Option<&Task>,
    ) -> Option<(&Version, &[SecurityRequirement])> {
        let find = |media_type: &str| {
            let mut earlier = self.earlier.iter();
            earlier.find_map(|it| Some((it, it.security_of(media_type)?)))
        };
        if let Some(note) = task.and_then(note_of) {
            return find(note["inputMode"].as_str()?);
        }
        let first = task.and_then(|it| it.history.first()).unwrap_or(message);
        (first.parts.iter()).find_map(|part| find(part.media_type.as_deref()?))
    }
}

impl Admit for Versions {
    async fn admit(
        &self,
        message: &Message,
        task: Option<&Task>,
        call: &CallContext,
    ) -> Result<Admission, Error> {
        let Some((version, security)) = self.select(message, task) else {
            return self.current.admit(message, task, call).await;
        };
        // The engine knows only the current card, and a version keeps its own requirements.
        call.require(&version.card.security_requirements).await?;
        call.require(security).await?;
        let admission = version.router.admit(message, task, call).await?;
        Ok(admission.skills(None::<String>))
    }
}

/// A media type as [`Version::skills`] has it.
pub(super) fn key(media_type: &str) -> String {
    essence(media_type).to_ascii_lowercase()
}

fn check(current: &AgentCard, old: &AgentCard) -> Result<(), String> {
    if old.agent_id() != current.agent_id() {
        return Err(table::other_agent(old.agent_id(), current.agent_id()));
    }
    let mut schemes = old.security_schemes.keys();
    match schemes.find(|name| !current.security_schemes.contains_key(*name)) {
        Some(name) => Err(table::scheme_withdrawn(&old.version, name)),
        None => Ok(()),
    }
}

/// Adds to a card the media types that an earlier version's skills take.
fn accept(card: &mut AgentCard, old: &AgentCard) {
    for mode in old.skills.iter().flat_map(|skill| &skill.input_modes) {
        if !card.default_input_modes.contains(mode) {
            card.default_input_modes.push(mode.clone());
        }
    }
}
