//! Filters the skills of a set of cards, and orders them for a line of text.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use a2a_types::{AgentCard, AgentSkill, Model};
use serde::{Deserialize, Serialize};

use super::words::terms;

/// What a skill must offer. Every condition that is given must hold.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Query {
    /// Shares at least one word with the skill, and sets the order.
    pub text: Option<String>,
    /// The skill's id.
    pub skill: Option<String>,
    /// One of the skill's tags, in any case.
    pub tag: Option<String>,
    /// A media type that the skill takes. Wildcards work on both sides.
    pub input_mode: Option<String>,
    /// A media type that the skill gives.
    pub output_mode: Option<String>,
    /// A capability as the card's JSON names it, such as `streaming`, or an extension's URI.
    pub capability: Option<String>,
}

impl Query {
    /// Asks for the skill with this id.
    pub fn skill(id: impl Into<String>) -> Self {
        Self {
            skill: Some(id.into()),
            ..Self::default()
        }
    }

    fn admits(&self, card: &AgentCard, skill: &AgentSkill) -> bool {
        let has_tag = |tag: &str| {
            let tag = tag.to_lowercase();
            skill.tags.iter().any(|each| each.to_lowercase() == tag)
        };
        let takes = |mode| offers(&skill.input_modes, &card.default_input_modes, mode);
        let gives = |mode| offers(&skill.output_modes, &card.default_output_modes, mode);
        self.skill.as_ref().is_none_or(|id| *id == skill.id)
            && self.tag.as_deref().is_none_or(has_tag)
            && self.input_mode.as_deref().is_none_or(takes)
            && self.output_mode.as_deref().is_none_or(gives)
            && (self.capability.as_deref()).is_none_or(|name| has_capability(card, name))
    }
}

impl From<String> for Query {
    fn from(text: String) -> Self {
        Self {
            text: Some(text),
            ..Self::default()
        }
    }
}

impl From<&str> for Query {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

/// A skill that meets a query.
#[derive(Debug, Clone, PartialEq)]
pub struct Ranked {
    /// Where its card is in the list that was ranked.
    pub position: usize,
    /// The skill.
    pub skill: AgentSkill,
    /// How well it fits the text. Only scores from one ranking compare.
    pub score: f64,
}

/// The skills that meet `query`, best first and otherwise in the order given.
///
/// A word counts for more the rarer it is, and most in a skill's id, name and tags.
pub fn rank<'a>(cards: impl IntoIterator<Item = &'a AgentCard>, query: &Query) -> Vec<Ranked> {
    let wanted = terms(query.text.as_deref().unwrap_or_default());
    let mut candidates = 0.0;
    let mut counts = HashMap::<&str, f64>::new();
    let mut hits = Vec::new();
    for (position, card) in cards.into_iter().enumerate() {
        for skill in skills(card).iter().filter(|it| query.admits(card, it)) {
            candidates += 1.0;
            let weights = weigh(card, skill, &wanted);
            for term in weights.keys() {
                *counts.entry(term).or_default() += 1.0;
            }
            if query.text.is_none() || !weights.is_empty() {
                hits.push((position, skill.clone(), weights));
            }
        }
    }
    let add = |sum, (term, weight)| sum + weight * f64::ln_1p(candidates / counts[term]);
    let scored = hits.into_iter().map(|(position, skill, weights)| Ranked {
        position,
        skill,
        score: weights.into_iter().fold(0.0, add),
    });
    let mut ranked: Vec<_> = scored.collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    ranked
}

/// An agent that lists no skill is found as if it were one.
fn skills(card: &AgentCard) -> Cow<'_, [AgentSkill]> {
    if card.skills.is_empty() {
        return vec![AgentSkill::new(&card.name, &card.name, &card.description)].into();
    }
    card.skills.as_slice().into()
}

fn has_capability(card: &AgentCard, name: &str) -> bool {
    let mut extensions = card.capabilities.extensions.iter();
    extensions.any(|each| each.uri.as_deref() == Some(name))
        || card.capabilities.to_value()[name] == true
}

fn offers(own: &[String], defaults: &[String], wanted: &str) -> bool {
    fn halves(mode: &str) -> impl Iterator<Item = &str> {
        mode.split(';').next().unwrap_or_default().trim().split('/')
    }
    let agree = |(a, b): (&str, &str)| a == "*" || b == "*" || a.eq_ignore_ascii_case(b);
    let modes = if own.is_empty() { defaults } else { own };
    modes.is_empty() || (modes.iter()).any(|mode| halves(mode).zip(halves(wanted)).all(agree))
}

/// Each wanted term that the skill has, with the weight of its best field.
fn weigh<'a>(
    card: &AgentCard,
    skill: &AgentSkill,
    wanted: &'a BTreeSet<String>,
) -> BTreeMap<&'a str, f64> {
    let fields: [(f64, &[&String], &[String]); 3] = [
        (1.0, &[&card.name, &card.description], &[]),
        (2.0, &[&skill.description], &skill.examples),
        (4.0, &[&skill.id, &skill.name], &skill.tags),
    ];
    let mut weights = BTreeMap::new();
    for (weight, texts, more) in fields {
        let found = texts.iter().copied().chain(more).flat_map(|it| terms(it));
        weights.extend(found.filter_map(|term| Some((wanted.get(&term)?.as_str(), weight))));
    }
    weights
}
