//! Reads a base with a `discriminator` as the union of the types that extend it by `allOf`.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexSet;
use serde_json::{Map, Value, json};

use super::discriminator::{Own, own_tags, require_tag, tag_schema};
use super::dynamic::Edge;
use super::graph::Graph;
use super::resolve::Resolver;
use super::subtypes::{Subtypes, parts};
use super::{Files, Place, respell};
use crate::source::pointer;

/// The place of a base's union, relative to the base.
pub(super) const UNION: &str = "/discriminator";
pub(super) const CHOICES: [&str; 2] = ["oneOf", "anyOf"];
/// Where AutoRest and OpenAPI Generator let a subtype state its tag.
const TAG_EXTENSIONS: [&str; 2] = ["x-ms-discriminator-value", "x-discriminator-value"];

/// A base, and the types that a value of it may have.
pub(super) struct Family {
    pub base: Place,
    pub members: Vec<Member>,
}

pub(super) struct Member {
    pub place: Place,
    name: Option<String>,
    /// Its tags in the `mapping`.
    mapped: Vec<String>,
    /// False for one that the base only names.
    extends: bool,
    /// Whether it extends the base, and no definition extends it in turn.
    is_leaf: bool,
}

impl Family {
    /// Its members are those that extend the base, and those that its `mapping` names.
    pub fn of(
        files: &mut Files,
        resolver: &mut Resolver,
        subtypes: &Subtypes,
        base: &Place,
        spent: &mut usize,
    ) -> Option<Self> {
        let schema = files.get(base)?;
        schema["discriminator"]["propertyName"].as_str()?;
        let mapping = schema["discriminator"]["mapping"]
            .as_object()
            .into_iter()
            .flatten();
        let mapping = BTreeMap::from_iter(
            mapping.filter_map(|(tag, it)| Some((tag.clone(), it.as_str()?.to_owned()))),
        );
        let extending = subtypes.of(files, base, spent);
        let mut places = IndexSet::<Place>::from_iter(extending.keys().cloned());
        // A base may also list its subtypes, and is then none of them itself.
        let choice = CHOICES
            .into_iter()
            .find_map(|it| Some((it, schema[it].as_array()?.len())));
        let is_abstract = choice.is_some();
        if let Some((keyword, count)) = choice {
            extending.first()?;
            let arm = |index| {
                let arm = base.join(&format!("/{keyword}/{index}"));
                resolver.resolve(files, &arm, "$ref", spent).ok()
            };
            places = (0..count).map(arm).collect::<Option<_>>()?;
            if !places.iter().any(|it| extending.contains_key(it)) {
                return None;
            }
        }
        let mut tags = Vec::new();
        for (tag, target) in mapping {
            let named = base
                .ancestors()
                .nth(1)
                .map(|it| it.join(&pointer::child("", &target)));
            let keyword = pointer::child("discriminator/mapping", &tag);
            // A tag that names no schema is one that no value may have.
            let place = named
                .filter(|it| files.get(it).is_some_and(Value::is_object))
                .or_else(|| resolver.resolve(files, base, &keyword, spent).ok());
            tags.extend(place.map(|it| (it, tag)));
        }
        if !is_abstract {
            places.extend(tags.iter().map(|it| it.0.clone()).filter(|it| it != base));
            places.first()?;
            places.insert(base.clone());
        }
        let member = |place: Place| Member {
            name: subtypes.name_of(files, &place),
            mapped: tags
                .iter()
                .filter(|it| it.0 == place)
                .map(|it| it.1.clone())
                .collect(),
            extends: place == *base || extending.contains_key(&place),
            is_leaf: extending.get(&place) == Some(&true),
            place,
        };
        Some(Self {
            members: places.into_iter().map(member).collect(),
            base: base.clone(),
        })
    }

    /// Whether the reference at a place builds on the base's fields, rather than asks for a value.
    pub fn is_extended_at(&self, files: &Files, from: &Place) -> bool {
        let is_part = from.pointer.rsplit('/').nth(1) == Some("allOf");
        let Some(whole) = from.ancestors().nth(if is_part { 2 } else { 0 }) else {
            return false;
        };
        let schema = files.get(&whole).unwrap_or(&Value::Null);
        let parts = Vec::from_iter(parts(schema));
        is_part && self.members.iter().any(|it| it.place == whole)
            || parts.iter().any(|it| it.get("properties").is_some())
            || parts.iter().filter(|it| it.get("$ref").is_some()).count() > 1
    }

    fn property<'a>(&self, files: &'a Files) -> &'a str {
        let base = files.get(&self.base).unwrap_or(&Value::Null);
        base["discriminator"]["propertyName"]
            .as_str()
            .unwrap_or_default()
    }

    /// Each member that has tags, with their schema. No two members share one.
    fn tags(&self, graph: &Graph) -> Vec<(&Member, Value)> {
        let listed = |place: &Place| match own_tags(graph, place, self.property(graph.files)) {
            Own::Tags(tags) => Some(Vec::from_iter(tags.iter().filter_map(Value::as_str))),
            _ => None,
        };
        let inherited = listed(&self.base);
        let unmapped = |Member { place, name, .. }: &Member| {
            let schema = graph.files.get(place).unwrap_or(&Value::Null);
            let stated = TAG_EXTENSIONS.iter().find_map(|it| schema[it].as_str());
            let name = stated.map(str::to_owned).or_else(|| name.clone());
            let Some(mut own) = listed(place).filter(|_| stated.is_none()) else {
                return Vec::from_iter(name);
            };
            if *place != self.base && Some(&own) == inherited.as_ref() {
                own.retain(|tag| name.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(tag)));
            }
            own.into_iter().map(str::to_owned).collect()
        };
        let mapped = self.members.iter().flat_map(|it| &it.mapped);
        let (mut taken, mut found) = (HashSet::<String>::from_iter(mapped.cloned()), Vec::new());
        for member in &self.members {
            let mut tags = member.mapped.clone();
            if tags.is_empty() {
                tags = unmapped(member);
                tags.retain(|it| taken.insert(it.clone()));
            }
            let schema = tag_schema(&Vec::from_iter(tags.iter().map(String::as_str)));
            found.extend(schema.map(|it| (member, it)));
        }
        found
    }

    /// The union, in which each arm requires its tag. `link` spells the reference to a schema.
    pub fn union(&self, graph: &Graph, mut link: impl FnMut(&Place) -> String) -> Value {
        let base = graph.files.get(&self.base).unwrap_or(&Value::Null);
        let mut arms = Vec::new();
        for (member, tag) in self.tags(graph) {
            let mut arm = Map::from_iter([("$ref".to_owned(), link(&member.place).into())]);
            if !member.extends {
                respell::require_all(&mut arm, json!({ "$ref": link(&self.base) }));
            }
            if graph.tag(&member.place).is_none() {
                require_tag(&mut arm, self.property(graph.files), tag);
            }
            arms.push(arm);
        }
        let mut union = match arms.is_empty() {
            true => json!({ "$ref": link(&self.base) }),
            false => json!({ "oneOf": arms }),
        };
        if let Some(description) = base.get("description") {
            union["description"] = description.clone();
        }
        if base["nullable"] == true {
            union["nullable"] = true.into();
        }
        union
    }
}

/// Has each arm of a choice require its tag, if all are of one family. `copied` is the schema's copy.
pub(super) fn tag_arms(
    graph: &Graph,
    place: &Place,
    keyword: &str,
    copied: &mut Map<String, Value>,
) -> Option<()> {
    let arms = copied.get_mut(keyword)?.as_array_mut()?;
    let targets =
        (0..arms.len()).map(|index| graph.target(&place.join(&format!("/{keyword}/{index}"))));
    let targets = targets.collect::<Option<Vec<_>>>()?;
    let family = graph.family_of(&targets)?;
    for (member, tag) in family.tags(graph) {
        let index = targets
            .iter()
            .position(|it| **it == member.place && graph.tag(it).is_none());
        if let Some(Value::Object(arm)) = index.map(|it| &mut arms[it]) {
            require_tag(arm, family.property(graph.files), tag);
        }
    }
    Some(())
}

/// The subtypes that require their tag wherever they are used, each with its property and schema.
///
/// That leaves out those that may go by another tag: as a base, or under another discriminator.
pub(super) fn fixed_tags<'a>(
    graph: &Graph<'a>,
    families: &HashMap<Place, Family>,
    edges: &[Edge],
) -> HashMap<Place, (&'a str, Value)> {
    let (mut members, mut excluded) = (HashSet::new(), HashSet::new());
    let all = families.values().flat_map(|it| &it.members);
    excluded.extend(all.map(|it| &it.place).filter(|it| !members.insert(*it)));
    for edge in edges.iter().filter(|_| !families.is_empty()) {
        let (Some(keyword), Some(whole)) = (
            edge.from.pointer.rsplit('/').nth(1),
            edge.from.ancestors().nth(2),
        ) else {
            continue;
        };
        let union = whole.join(UNION);
        let is_other_choice = graph.files.get(&union).is_some() && !families.contains_key(&union);
        if keyword == "allOf" && members.contains(&whole)
            || CHOICES.contains(&keyword) && is_other_choice
        {
            excluded.insert(&edge.target);
        }
    }
    let mut fixed = HashMap::new();
    for family in families.values() {
        for (member, tag) in family.tags(graph) {
            if member.is_leaf && !excluded.contains(&member.place) {
                fixed.insert(member.place.clone(), (family.property(graph.files), tag));
            }
        }
    }
    fixed
}
