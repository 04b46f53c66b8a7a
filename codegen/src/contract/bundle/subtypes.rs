//! Finds the definitions that extend a schema by `allOf`.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::Value;

use super::names::defined_name;
use super::resolve::Resolver;
use super::{Files, Place, Root};
use crate::source::pointer;

/// Where a document may have its definitions.
const CONTAINERS: [&str; 3] = ["/$defs", "/components/schemas", "/definitions"];

/// What the files that a contract reaches say of which schema extends which.
#[derive(Default)]
pub(super) struct Subtypes {
    /// For each schema, the definitions that extend it from another file, or are a file.
    distant: HashMap<Place, Vec<Place>>,
    /// The key under which a document lists a schema that is kept in another file.
    listed_as: HashMap<Place, String>,
}

impl Subtypes {
    /// Searches the files that are open, and those that they list as definitions.
    pub fn across(files: &mut Files, roots: &[Root]) -> Self {
        let names = HashMap::from_iter(roots.iter().map(|it| (&it.place, it.name.as_str())));
        let mut resolver = Resolver::new(&names);
        let mut target = |files: &mut Files, from: &Place| {
            files.get(from)?.get("$ref")?;
            resolver.resolve(files, from, "$ref", &mut 0).ok()
        };
        let (mut found, mut seen) = (Self::default(), HashSet::new());
        for mut place in definitions(files) {
            let is_alias = files
                .get(&place)
                .and_then(Value::as_object)
                .is_some_and(|it| it.len() == 1);
            if is_alias && let Some(kept) = target(files, &place).filter(|it| it.file != place.file)
            {
                let name = defined_name(&place).filter(|_| defined_name(&kept).is_none());
                found.listed_as.extend(name.map(|it| (kept.clone(), it)));
                place = kept;
            }
            let schema = files.get(&place).unwrap_or(&Value::Null);
            let own = schema.get("properties").map(|_| place.clone());
            let count = schema["allOf"].as_array().map_or(0, Vec::len);
            let parts = (0..count).map(|index| place.join(&format!("/allOf/{index}")));
            for part in own.into_iter().chain(parts) {
                let is_distant = |base: &Place| base.file != place.file || base.pointer.is_empty();
                if let Some(base) = target(files, &part).filter(is_distant)
                    && seen.insert(part)
                {
                    found.distant.entry(base).or_default().push(place.clone());
                }
            }
        }
        found
    }

    /// The name that is a subtype's tag unless it has another.
    pub fn name_of(&self, files: &Files, place: &Place) -> Option<String> {
        let stem = || {
            let name = files.source(place).file_name();
            let stem = name.split('.').next().filter(|_| place.pointer.is_empty());
            stem.map(str::to_owned)
        };
        let listed = || self.listed_as.get(place).cloned();
        defined_name(place).or_else(listed).or_else(stem)
    }

    /// All that extend a base, parents first, and whether each is a leaf.
    pub fn of(&self, files: &Files, base: &Place, spent: &mut usize) -> IndexMap<Place, bool> {
        let mut beside = HashMap::new();
        let (mut found, mut next) = (IndexMap::<_, _>::from_iter([(base.clone(), false)]), 0);
        while let Some((place, is_leaf)) = found.get_index_mut(next) {
            let mut children = Vec::new();
            if let Some(parent) = defined_name(place).and(place.ancestors().nth(1)) {
                let extensions = beside
                    .entry(parent)
                    .or_insert_with_key(|parent| extensions(files, parent, spent));
                children.extend(extensions.remove(&place.pointer).unwrap_or_default());
            }
            children.extend(self.distant.get(place).into_iter().flatten().cloned());
            children.sort_by_cached_key(|it| self.name_of(files, it));
            *is_leaf = children.is_empty();
            for child in children {
                found.entry(child).or_default();
            }
            next += 1;
        }
        found.split_off(1)
    }
}

/// Each open file's definitions, and the file itself unless it is the contract.
fn definitions(files: &Files) -> Vec<Place> {
    let mut places = Vec::from_iter((1..files.len()).map(Place::root_of));
    for file in 0..files.len() {
        for container in CONTAINERS.map(|it| Place::root_of(file).join(it)) {
            let members = files.get(&container).and_then(Value::as_object);
            let mut names = Vec::from_iter(members.into_iter().flat_map(|it| it.keys()));
            names.sort_unstable();
            places.extend(
                names
                    .into_iter()
                    .map(|it| container.join(&pointer::child("", it))),
            );
        }
    }
    places
}

/// By the pointer of a definition in a container: those beside it that extend it.
fn extensions(files: &Files, container: &Place, spent: &mut usize) -> BTreeMap<String, Vec<Place>> {
    let mut extensions = BTreeMap::<_, Vec<_>>::new();
    let members = files.get(container).and_then(Value::as_object);
    for (name, schema) in members.into_iter().flatten() {
        *spent += name.len();
        let skipped = usize::from(schema.get("properties").is_none());
        let extended = parts(schema).skip(skipped);
        for base in extended.filter_map(|it| member(files, container, it)) {
            let place = container.join(&pointer::child("", name));
            extensions.entry(base.pointer).or_default().push(place);
        }
    }
    extensions
}

/// A schema, and then the parts of its `allOf`.
pub(super) fn parts(schema: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(schema).chain(schema["allOf"].as_array().into_iter().flatten())
}

/// The definition in a container to which a schema refers.
fn member(files: &Files, container: &Place, schema: &Value) -> Option<Place> {
    let fragment = pointer::percent_decoded(schema["$ref"].as_str()?.strip_prefix('#')?);
    let (path, name) = fragment.rsplit_once('/')?;
    let place = container.join(&format!("/{name}"));
    (container.pointer.ends_with(path) && files.get(&place).is_some()).then_some(place)
}
