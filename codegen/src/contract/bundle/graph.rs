use std::collections::{HashMap, HashSet, VecDeque};

use indexmap::IndexMap;
use serde_json::Value;

use super::dynamic::{self, Edge};
use super::inheritance::{self, CHOICES, Family, UNION};
use super::resolve::Resolver;
use super::subtypes::Subtypes;
use super::vocabulary::Vocabularies;
use super::{Files, Place, Root, discriminator, respell, schema};
use crate::Result;
use crate::diagnostic::{Diagnostic, Report, Severity};
use crate::ir::payload::keywords;

/// Bounds the work of bundling, in bytes copied or compared.
const BUDGET: usize = 8 * super::MAX_PUBLISHED_BYTES;

const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

/// The schemas that need a name, called nodes and known by their index, and the references to them.
pub(super) struct Graph<'a> {
    pub files: &'a Files,
    /// The name that each root would have.
    pub roots: HashMap<&'a Place, &'a str>,
    /// Each with the place of the first reference to it, or its own.
    nodes: IndexMap<Place, Place>,
    /// The nodes that the references of the schema at each place name.
    targets: HashMap<Place, Vec<usize>>,
    /// By the place of their union, which is a node once a reference asks for a value of the base.
    families: HashMap<Place, Family>,
    /// The property and the schema of each tag that a subtype always requires.
    tags: HashMap<Place, (&'a str, Value)>,
    vocabularies: Vocabularies,
    spent: usize,
}

impl<'a> Graph<'a> {
    pub fn discover(
        files: &'a mut Files,
        roots: &'a [Root],
        subtypes: &Subtypes,
        report: &mut Report,
    ) -> Result<Self> {
        let mut vocabularies = Vocabularies::default();
        let names: HashMap<_, _> = roots
            .iter()
            .map(|it| (&it.place, it.name.as_str()))
            .collect();
        let mut resolver = Resolver::new(&names);
        let mut pending: VecDeque<_> = roots.iter().map(|it| it.place.clone()).collect();
        let titled = pending.iter().filter(|it| is_titled_type(files.get(it)));
        let mut nodes: IndexMap<_, _> = titled.map(|it| (it.clone(), it.clone())).collect();
        let (mut edges, mut failed, mut files_when_failed) = (Vec::new(), Vec::new(), 0);
        let (mut families, mut searched) = (HashMap::<_, Family>::new(), HashSet::new());
        let (mut redirected, mut linked, mut spent) = (HashSet::new(), 0, 0);
        loop {
            for edge in &edges[linked..] {
                add_node(edge, &mut nodes, &mut pending);
            }
            linked = edges.len();
            let mut references = Vec::new();
            if let Some(place) = pending.pop_front() {
                if let Some(family) = families.get(&place) {
                    let members = family.members.iter().map(|it| &it.place);
                    edges.extend(members.chain([&family.base]).map(|target| Edge {
                        owner: place.clone(),
                        from: place.clone(),
                        keyword: "$ref",
                        target: target.clone(),
                    }));
                    continue;
                }
                let mut found = Vec::new();
                vocabularies.update(files);
                scan(
                    files,
                    &vocabularies,
                    files.get(&place).unwrap_or(&Value::Null),
                    place.clone(),
                    &mut found,
                    &mut spent,
                );
                references.extend(
                    found
                        .into_iter()
                        .map(|(from, keyword)| (place.clone(), from, keyword)),
                );
            } else if !failed.is_empty() && files.len() > files_when_failed {
                // A file that was read since may have the `$id`.
                references.extend(failed.drain(..).map(|(reference, _)| reference));
            } else {
                let dynamic = dynamic::misdirected(files, &mut resolver, roots, &edges, &mut spent);
                let known = redirected.len();
                for (index, targets) in &dynamic {
                    if let [only] = targets.as_slice()
                        && redirected.insert(*index)
                    {
                        edges[*index].target = only.clone();
                        add_node(&edges[*index], &mut nodes, &mut pending);
                    }
                }
                if redirected.len() == known {
                    report.extend(
                        dynamic
                            .iter()
                            .map(|it| dynamic::refusal(files, &edges[it.0])),
                    );
                    break;
                }
            }
            for (owner, from, keyword) in references {
                match resolver.resolve(files, &from, keyword, &mut spent) {
                    Ok(mut target) => {
                        report.extend(ignored_siblings(files, &from));
                        let union = target.join(UNION);
                        let is_taken = names.contains_key(&target) || nodes.contains_key(&union);
                        if !is_taken && searched.insert(target.clone()) {
                            let family =
                                Family::of(files, &mut resolver, subtypes, &target, &mut spent);
                            families.extend(family.map(|it| (union.clone(), it)));
                        }
                        if families
                            .get(&union)
                            .is_some_and(|it| !it.is_extended_at(files, &from))
                        {
                            target = union;
                        }
                        edges.push(Edge {
                            owner,
                            from,
                            keyword,
                            target,
                        });
                    }
                    Err(diagnostic) => {
                        if failed.is_empty() {
                            files_when_failed = files.len();
                        }
                        failed.push(((owner, from, keyword), diagnostic));
                    }
                }
                check(spent, files)?;
            }
            check(spent, files)?;
        }
        report.extend(failed.into_iter().map(|(_, diagnostic)| diagnostic));
        let mut targets = HashMap::<_, Vec<_>>::new();
        for Edge { from, target, .. } in &edges {
            let known = targets.entry(from.clone()).or_default();
            known.extend(nodes.get_index_of(target).filter(|it| !known.contains(it)));
        }
        let mut graph = Self {
            files,
            roots: names,
            nodes,
            targets,
            families,
            tags: HashMap::new(),
            vocabularies,
            spent,
        };
        graph.tags = inheritance::fixed_tags(&graph, &graph.families, &edges);
        Ok(graph)
    }

    /// Whether a schema has a `discriminator`, and so may have subtypes.
    pub fn has_base(&self) -> bool {
        let mut schemas = self.nodes.keys().filter_map(|it| self.files.get(it));
        schemas.any(|it| it["discriminator"]["propertyName"].is_string())
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn place(&self, node: usize) -> &Place {
        self.nodes.get_index(node).expect("a node of this graph").0
    }

    /// Where the node is first referred to.
    pub fn first_use(&self, node: usize) -> &Place {
        &self.nodes[node]
    }

    /// What the schema at a place refers to.
    pub fn target(&self, from: &Place) -> Option<&Place> {
        Some(self.place(*self.targets.get(from)?.first()?))
    }

    /// The family whose union is at a place.
    pub fn family(&self, union: &Place) -> Option<&Family> {
        self.families.get(union)
    }

    /// The property and the schema of the tag that the subtype at a place always requires.
    pub fn tag(&self, place: &Place) -> Option<&(&'a str, Value)> {
        self.tags.get(place)
    }

    /// The family that has all these members. Of several, that with the fewest.
    pub fn family_of(&self, members: &[&Place]) -> Option<&Family> {
        let has_all = |family: &&Family| {
            members
                .iter()
                .all(|place| family.members.iter().any(|it| it.place == **place))
        };
        let families = self.families.values().filter(has_all);
        families.min_by_key(|it| (it.members.len(), it.base.file, &it.base.pointer))
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent += bytes;
        check(self.spent, self.files)
    }

    /// Copies the schema at a place. `link` spells the reference to a node.
    ///
    /// Each node inside becomes a reference too, as does the whole unless it is being defined.
    pub fn copy(
        &self,
        place: &Place,
        is_definition: bool,
        mut link: impl FnMut(usize) -> String,
    ) -> Value {
        let value = self.files.get(place).unwrap_or(&Value::Null);
        self.copy_value(value, place, is_definition, &mut link)
    }

    fn copy_value(
        &self,
        value: &Value,
        place: &Place,
        is_definition: bool,
        link: &mut dyn FnMut(usize) -> String,
    ) -> Value {
        if !is_definition && let Some(node) = self.nodes.get_index_of(place) {
            return Value::from_iter([("$ref", link(node))]);
        }
        if let Some(family) = self.family(place) {
            let node = |it: &Place| self.nodes.get_index_of(it).expect("a node of this graph");
            let mut union = family.union(self, |it| link(node(it)));
            union.as_object_mut().into_iter().for_each(respell::respell);
            return union;
        }
        let Value::Object(members) = value else {
            return schema::portable(value);
        };
        // A `type` that the draft ignores still beats one inferred from the target's keywords.
        let target = self.target(place).and_then(|it| self.files.get(it));
        let is_untyped = target.is_some_and(|it| it.get("type").is_none());
        let counts = wanted(self.files, &self.vocabularies, place, value);
        // A base leaves the list of its subtypes to its union.
        let is_base =
            members.contains_key("discriminator") && self.family(&place.join(UNION)).is_some();
        let is_wanted = |keyword: &str| {
            (counts(keyword) || keyword == "type" && is_untyped)
                && !(is_base && CHOICES.contains(&keyword))
        };
        let mut copied = schema::copy(members, is_wanted, |inner, at| {
            self.copy_value(inner, &place.join(&at), false, link)
        });
        for &node in self.targets.get(place).into_iter().flatten() {
            let reference = link(node).into();
            match copied.contains_key("$ref") {
                true => respell::require_all(&mut copied, Value::from_iter([("$ref", reference)])),
                false => drop(copied.insert("$ref".into(), reference)),
            }
        }
        if !is_base {
            discriminator::add_tags(self, place, value, &mut copied);
        }
        if let Some((property, tag)) = self.tag(place) {
            discriminator::require_tag(&mut copied, property, tag.clone());
        }
        respell::respell(&mut copied);
        copied.into()
    }
}

/// Makes a node of an edge's target, to be searched for references if it is new.
fn add_node(edge: &Edge, nodes: &mut IndexMap<Place, Place>, pending: &mut VecDeque<Place>) {
    nodes
        .entry(edge.target.clone())
        .or_insert_with_key(|target| {
            pending.push_back(target.clone());
            edge.from.clone()
        });
}

/// Which keywords of a schema count. A contract keeps its unknown ones, to be warned of them.
fn wanted<'a>(
    files: &'a Files,
    vocabularies: &'a Vocabularies,
    place: &'a Place,
    schema: &Value,
) -> impl Fn(&str) -> bool + use<'a> {
    let (is_own, is_bare) = (
        place.is_in_main(),
        is_only_a_reference(files, place, schema),
    );
    move |keyword| {
        (is_own || keywords::is_keyword(keyword))
            && !(is_bare && keywords::validates(keyword))
            && !vocabularies.lack(files, place, keyword)
    }
}

/// Up to draft 7, a `$ref` replaces the schema that has it.
pub(super) fn is_only_a_reference(files: &Files, place: &Place, schema: &Value) -> bool {
    let dialect = || {
        place
            .ancestors()
            .find_map(|it| files.get(&it)?["$schema"].as_str())
    };
    schema.get("$ref").is_some()
        && dialect().is_some_and(|it| it.contains("json-schema.org/draft-0"))
}

fn ignored_siblings(files: &Files, place: &Place) -> Option<Diagnostic> {
    let schema = files
        .get(place)
        .filter(|it| place.is_in_main() && is_only_a_reference(files, place, it))?;
    let keyword = schema
        .as_object()?
        .keys()
        .find(|it| !matches!(it.as_str(), "$ref" | "type") && keywords::validates(it))?;
    let message = format!("`{keyword}` is ignored beside a `$ref`, as this schema's draft says");
    let location = files.locate_key(&place.join(&format!("/{keyword}")));
    Some(
        Diagnostic::new(Severity::Warning, location, message)
            .with_hint("put the `$ref` in an `allOf`"),
    )
}

/// Finds the references in a schema.
fn scan(
    files: &Files,
    vocabularies: &Vocabularies,
    value: &Value,
    place: Place,
    references: &mut Vec<(Place, &'static str)>,
    spent: &mut usize,
) {
    *spent += place.pointer.len();
    let Value::Object(members) = value else {
        return;
    };
    let own = schema::copy(
        members,
        wanted(files, vocabularies, &place, value),
        |inner, at| {
            scan(
                files,
                vocabularies,
                inner,
                place.join(&at),
                references,
                spent,
            );
            Value::Null
        },
    );
    *spent += Value::Object(own).to_string().len();
    let present = REFERENCES
        .into_iter()
        .filter(|it| members.contains_key(*it));
    references.extend(present.map(|keyword| (place.clone(), keyword)));
}

/// Whether a root is a model as pydantic and schemars export it, which others may share by name.
fn is_titled_type(schema: Option<&Value>) -> bool {
    let keywords = ["properties", "enum", "oneOf", "anyOf", "allOf"];
    schema.is_some_and(|schema| {
        schema["title"].is_string() && keywords.iter().any(|it| schema.get(it).is_some())
    })
}

fn check(spent: usize, files: &Files) -> Result<()> {
    if spent > BUDGET {
        return Err(super::too_large(files));
    }
    Ok(())
}
