//! What an agent's cards say about the messages it takes.

use std::collections::HashSet;
use std::iter;

use a2a_types::tables::engine as table;
use a2a_types::{AgentCard, AgentSkill, Error, ErrorKind, Message, Part, PartContent};

use super::failure::internal;
use crate::server::CallContext;

/// Per-skill security, input modes and extensions, read once from the cards.
pub struct Policy {
    skill_ids: HashSet<String>,
    guarded: Vec<AgentSkill>,
    extensions: HashSet<String>,
    /// For error messages, which must not give away the extended card.
    public_modes: String,
    /// Empty if the agent takes anything.
    modes: HashSet<String>,
}

impl Policy {
    pub fn new(card: &AgentCard, extended_card: Option<&AgentCard>) -> Self {
        let cards = || iter::once(card).chain(extended_card);
        let skills = || cards().flat_map(|card| &card.skills);
        let mut modes: HashSet<_> = cards().flat_map(input_modes).map(media_range).collect();
        if modes.contains("*/*") {
            modes.clear();
        }
        let mut seen = HashSet::new();
        let public_modes = input_modes(card).filter(|mode| seen.insert(*mode));
        Self {
            skill_ids: skills().map(|skill| skill.id.clone()).collect(),
            guarded: (skills().filter(|skill| !skill.security_requirements.is_empty()))
                .cloned()
                .collect(),
            extensions: (cards().flat_map(|card| &card.capabilities.extensions))
                .filter_map(|extension| extension.uri.clone())
                .collect(),
            public_modes: Vec::from_iter(public_modes).join(", "),
            modes,
        }
    }

    /// Checks the caller against the given skills' requirements, or against all skills'.
    pub async fn authorize(&self, call: &CallContext, ids: Option<&[String]>) -> Result<(), Error> {
        if let Some(id) = (ids.into_iter().flatten()).find(|id| !self.skill_ids.contains(*id)) {
            let fault = format!("an admission names the skill {id:?}, which no card has");
            return Err(internal(fault));
        }
        for skill in &self.guarded {
            if ids.is_none_or(|ids| ids.contains(&skill.id)) {
                Box::pin(call.require(&skill.security_requirements)).await?;
            }
        }
        Ok(())
    }

    /// Activates the requested extensions that the agent declares.
    pub fn activate_extensions(&self, call: &CallContext) {
        for uri in call.extensions() {
            if self.extensions.contains(uri) {
                call.activate(uri);
            }
        }
    }

    /// Refuses a message with a part that neither the agent nor any skill takes.
    pub fn check_media_types(&self, message: &Message, version: &str) -> Result<(), Error> {
        // 0.3 cannot label a data part, and frameworks send notes in one beside the text.
        let takes_notes = version == a2a_types::compat::LEGACY_VERSION
            && (message.parts.iter()).any(|it| matches!(it.content, PartContent::Text(_)));
        let is_note = |part: &Part| {
            takes_notes && matches!(part.content, PartContent::Data(_)) && part.media_type.is_none()
        };
        let is_refused = |part: &Part| !is_note(part) && !self.takes(part);
        let Some(index) = message.parts.iter().position(is_refused) else {
            return Ok(());
        };
        let message = table::unsupported_part(index, &self.public_modes);
        Err(Error::new(ErrorKind::ContentTypeNotSupported, message))
    }

    fn takes(&self, part: &Part) -> bool {
        let mut modes = self.modes.iter();
        match (&part.media_type, &part.content) {
            _ if self.modes.is_empty() => true,
            (Some(given), _) => self.modes.contains(given) || self.takes_type(&media_range(given)),
            (None, PartContent::Text(_)) => modes.any(|mode| mode.starts_with("text/")),
            (None, PartContent::Data(_)) => {
                self.takes_type("application/json") || modes.any(|mode| mode.ends_with("+json"))
            }
            // A file of unknown type may be anything, unless the agent takes only plain text.
            (None, _) => modes.any(|mode| mode != "text/plain"),
        }
    }

    fn takes_type(&self, media_type: &str) -> bool {
        let family = media_type.split('/').next().unwrap_or_default();
        self.modes.contains(media_type) || self.modes.contains(&format!("{family}/*"))
    }
}

fn input_modes(card: &AgentCard) -> impl Iterator<Item = &str> {
    let of_skills = card.skills.iter().flat_map(|skill| &skill.input_modes);
    (card.default_input_modes.iter().chain(of_skills)).map(String::as_str)
}

/// Drops case and parameters. Many cards say `text` for `text/*`.
fn media_range(text: &str) -> String {
    let essence = text.split(';').next().unwrap_or_default();
    let mut range = essence.trim().to_lowercase();
    if !range.contains('/') {
        range.push_str("/*");
    }
    range
}
