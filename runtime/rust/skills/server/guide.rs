//! Tells a model how to call an agent's skills, in its card and in its refusals.

use std::collections::HashMap;

use a2a_types::tables::skills as table;
use a2a_types::{AgentCard, AgentSkill};
use serde_json::Value;

use super::outline::{clipped, outline};

/// What a guide says of a skill, from the most to the least needed: purpose, input and example.
pub(super) type Usage = [String; 3];

/// From a card's entry, and the schema of its input.
pub(super) fn usage_of(skill: &AgentSkill, schema: &Value) -> Usage {
    let about = Some(&skill.description).filter(|it| **it != skill.id && **it != skill.name);
    let about = about.map(|it| clipped(it)).unwrap_or_default();
    let purpose = format!("- {}: {about}", skill.id);
    let example = (skill.examples.iter()).find(|it| it.starts_with(table::ENVELOPE_START));
    [
        purpose.trim_end().to_owned(),
        table::takes(outline(schema)),
        example.map(table::for_example).unwrap_or_default(),
    ]
}

/// How to call these skills, in as much detail as fits in `room` characters.
pub(super) fn guide(usages: &[&Usage], room: usize) -> String {
    let mut text = table::HOW_TO_CALL.to_owned();
    if usages.is_empty() {
        return format!("{text}\n{}", table::NO_PUBLIC_SKILLS);
    }
    for detail in [3, 2, 1] {
        let lines = Vec::from_iter(usages.iter().map(|usage| usage[..detail].concat()));
        text = format!("{}\n{}", table::HOW_TO_CALL, lines.join("\n"));
        if text.chars().count() <= room {
            return text;
        }
    }
    let room = room.saturating_sub(table::MORE_SKILLS.len());
    let start = String::from_iter(text.chars().take(room));
    let (whole_lines, _) = start.rsplit_once('\n').unwrap_or((table::HOW_TO_CALL, ""));
    format!("{whole_lines}\n{}", table::MORE_SKILLS)
}

/// Puts a guide in the card's description, which is all that most frameworks show a model.
pub(super) fn add_guide(card: &mut AgentCard, usages: &[&Usage]) {
    if !usages.is_empty() {
        card.description += "\n\n";
        let taken = card.description.chars().count();
        let room = (table::MAX_DESCRIPTION_CHARS as usize).saturating_sub(taken);
        card.description += &guide(usages, room);
    }
}

/// The card's JSON Schemas by media type, in lower case.
pub(super) fn schemas_of(card: &AgentCard) -> HashMap<String, &Value> {
    let extensions = card.capabilities.extensions.iter();
    let lists = extensions
        .filter(|extension| extension.uri.as_deref() == Some(table::MEDIA_TYPES_URI))
        .filter_map(|extension| extension.params.as_ref()?.get("schemas")?.as_array());
    let entries = lists.flatten();
    entries
        .filter_map(|it| Some((it["mediaType"].as_str()?.to_lowercase(), &it["schema"])))
        .collect()
}
