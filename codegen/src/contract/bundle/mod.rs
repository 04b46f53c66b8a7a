//! Gathers schemas and all that they refer to into one flat set of named definitions.
//!
//! The result does not depend on the order of any object's keys. Bundling it again changes nothing.

mod direction;
mod discriminator;
mod dynamic;
mod files;
mod graph;
mod identifiers;
mod inheritance;
mod names;
mod resolve;
mod respell;
mod schema;
mod subtypes;
mod vocabulary;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde_json::{Map, Value};

pub(super) use files::{Files, Place};
pub(super) use schema::canonical;

use crate::diagnostic::Report;
use crate::ir::payload::keywords::KEEP_UNKNOWN;
use crate::{Error, Result};
use graph::Graph;
use subtypes::Subtypes;

/// The most bytes that an agent's self-contained schemas take together, as compact JSON.
const MAX_PUBLISHED_BYTES: usize = 16 << 20;

/// The contract's key that maps URL prefixes to local folders.
pub(super) const FOLDERS_KEY: &str = "schemaFolders";
/// The contract's key that has every payload keep the properties that its schema does not name.
pub(super) const KEEP_KEY: &str = "keepUnknownProperties";

/// A schema to start from.
pub(super) struct Root {
    pub place: Place,
    /// What to call it if it needs a name and has no title.
    pub name: String,
    /// How many payloads have it as their schema.
    pub uses: usize,
    /// Whether the caller sends it.
    pub is_sent: bool,
}

/// A schema in which every reference is `#/$defs/NAME`.
#[derive(Clone)]
pub(super) struct Schema {
    pub value: Value,
    /// Where it was written.
    pub place: Place,
    /// The definitions that it refers to directly.
    uses: Vec<String>,
    bytes: usize,
}

pub(super) struct Bundle {
    /// One for each [`Root`], in order.
    pub roots: Vec<Schema>,
    pub definitions: BTreeMap<String, Schema>,
    /// Each place that a reference names, and those that enclose it.
    pub reached: HashSet<Place>,
}

impl Bundle {
    /// Reports each reference that leads nowhere, and leaves it out. Fails only at a limit.
    pub fn new(files: &mut Files, roots: &[Root], report: &mut Report) -> Result<Self> {
        let mut found = Report::default();
        let mut graph = Graph::discover(files, roots, &Subtypes::default(), &mut found)?;
        // Only now are the files known in which a base may have more subtypes.
        if graph.has_base() && graph.files.len() > 1 {
            let subtypes = Subtypes::across(files, roots);
            found = Report::default();
            graph = Graph::discover(files, roots, &subtypes, &mut found)?;
        }
        report.extend(found.sorted().into_iter().cloned());
        let names = names::assign(&mut graph)?;
        let schema = |place: &Place, is_definition| {
            let mut uses = Vec::new();
            let value = graph.copy(place, is_definition, |target| {
                uses.push(names.of(target).to_owned());
                format!("#/$defs/{}", names.of(target))
            });
            Schema {
                bytes: value.to_string().len(),
                value,
                place: place.clone(),
                uses,
            }
        };
        let definitions = names.representatives().map(|node| {
            let name = names.of(node).to_owned();
            (name, schema(graph.place(node), true))
        });
        let mut bundle = Self {
            definitions: definitions.collect(),
            reached: (0..graph.len())
                .flat_map(|it| graph.place(it).ancestors())
                .collect(),
            roots: roots.iter().map(|it| schema(&it.place, false)).collect(),
        };
        if graph.files.main().value[KEEP_KEY] == true {
            for root in bundle.roots.iter_mut().filter(|it| it.value.is_object()) {
                root.value[KEEP_UNKNOWN] = true.into();
            }
        }
        // A card may use one schema in both directions.
        if roots.iter().all(|it| it.uses == 1) {
            bundle.split_by_direction(roots);
        }
        Ok(bundle)
    }

    /// The bytes that the self-contained schemas take together. Fails at the limit.
    pub fn published_bytes(&self, files: &Files, roots: &[Root]) -> Result<usize> {
        let mut bytes = 0;
        for (root, Root { uses, .. }) in self.roots.iter().zip(roots) {
            let needed = self.needed_by(root).into_iter();
            let sizes = needed.map(|name| self.definitions[name].bytes);
            bytes += uses * (root.bytes + sizes.sum::<usize>());
            if bytes > MAX_PUBLISHED_BYTES {
                return Err(too_large(files));
            }
        }
        Ok(bytes)
    }

    /// Each root, unless it `is_folded` with the definitions that it needs under its own `$defs`.
    pub fn schemas(&self, is_folded: bool) -> impl Iterator<Item = Value> {
        self.roots.iter().map(move |root| {
            let (mut schema, needed) = (root.value.clone(), self.needed_by(root));
            if !is_folded && !needed.is_empty() {
                let copy = |name: &str| (name.to_owned(), self.definitions[name].value.clone());
                schema["$defs"] = needed.into_iter().map(copy).collect();
            }
            schema
        })
    }

    /// The value of each definition.
    pub fn values(&self) -> Map<String, Value> {
        let definitions = self.definitions.iter();
        definitions
            .map(|(name, it)| (name.clone(), it.value.clone()))
            .collect()
    }

    /// The definitions that a root refers to, directly or not.
    pub fn needed_by<'a>(&'a self, root: &'a Schema) -> BTreeSet<&'a str> {
        let (mut needed, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(schema) = pending.pop() {
            let new = schema.uses.iter().filter(|it| needed.insert(it.as_str()));
            pending.extend(new.map(|name| &self.definitions[name]));
        }
        needed
    }
}

fn too_large(files: &Files) -> Error {
    let mebibytes = MAX_PUBLISHED_BYTES >> 20;
    let cause =
        format!("with their references expanded, the schemas pass the limit of {mebibytes} MiB");
    Error::at(&files.main().source, cause)
}
