//! Rules that the specification states in prose. Validation applies them; reading does not.

use std::collections::HashSet;

use super::{AgentSkill, Artifact};
use crate::wire::{Place, quote};

pub(super) fn not_negative(count: &(impl Into<Option<i32>> + Copy), place: &Place<'_>) {
    if (*count).into().is_some_and(i32::is_negative) {
        place.tolerate("must not be negative");
    }
}

pub(super) fn page_size(size: &Option<i32>, place: &Place<'_>) {
    if size.is_some_and(|size| !(1..=100).contains(&size)) {
        place.tolerate("must be from 1 to 100");
    }
}

pub(super) fn key_location(location: &str, place: &Place<'_>) {
    // An absent location is already reported as that.
    if !matches!(location, "" | "header" | "query" | "cookie") {
        place.tolerate(&format!(
            "expected header, query or cookie, found {}",
            quote(location)
        ));
    }
}

pub(super) fn distinct_artifacts(artifacts: &[Artifact], place: &Place<'_>) {
    distinct(
        artifacts.iter().map(|artifact| &artifact.artifact_id),
        place,
    );
}

pub(super) fn distinct_skills(skills: &[AgentSkill], place: &Place<'_>) {
    distinct(skills.iter().map(|skill| &skill.id), place);
}

fn distinct<'a>(ids: impl Iterator<Item = &'a String>, list: &Place<'_>) {
    let mut seen = HashSet::new();
    for (index, id) in ids.enumerate() {
        if !id.is_empty() && !seen.insert(id) {
            list.index(index)
                .tolerate(&format!("repeats the id {}", quote(id)));
        }
    }
}
