use std::collections::{HashMap, VecDeque};

use indexmap::IndexMap;
use serde_json::Value;

use super::resolve::Resolver;
use super::{Files, Place, Root, schema};
use crate::Result;
use crate::diagnostic::Report;

/// Bounds the work of bundling, in bytes copied or compared.
const BUDGET: usize = 8 * super::MAX_PUBLISHED_BYTES;

/// The schemas that need a name, called nodes and known by their index, and the references to them.
pub(super) struct Graph<'a> {
    pub files: &'a Files,
    /// The name that each root would have.
    pub roots: HashMap<&'a Place, &'a str>,
    /// Each with the place of the first reference to it, or its own.
    nodes: IndexMap<Place, Place>,
    /// The node that the `$ref` of the schema at each place names.
    targets: HashMap<Place, usize>,
    spent: usize,
}

impl<'a> Graph<'a> {
    pub fn discover(files: &'a mut Files, roots: &'a [Root], report: &mut Report) -> Result<Self> {
        let names = roots
            .iter()
            .map(|it| (&it.place, it.name.as_str()))
            .collect();
        let mut resolver = Resolver::new(&names);
        let mut pending: VecDeque<_> = roots.iter().map(|it| it.place.clone()).collect();
        let titled = pending.iter().filter(|it| is_titled_type(files.get(it)));
        let mut nodes: IndexMap<_, _> = titled.map(|it| (it.clone(), it.clone())).collect();
        let (mut targets, mut spent) = (HashMap::new(), 0);
        while let Some(place) = pending.pop_front() {
            let mut references = Vec::new();
            if let Some(schema) = files.get(&place) {
                scan(schema, place, &mut references, &mut spent);
            }
            for (from, reference) in references {
                match resolver.resolve(files, &from, &reference, &mut spent) {
                    Ok(target) => {
                        let node = nodes.entry(target);
                        targets.insert(from.clone(), node.index());
                        node.or_insert_with_key(|target| {
                            pending.push_back(target.clone());
                            from
                        });
                    }
                    Err(diagnostic) => report.push(diagnostic),
                }
                check(spent, files)?;
            }
            check(spent, files)?;
        }
        Ok(Self {
            files,
            roots: names,
            nodes,
            targets,
            spent,
        })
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
        let Value::Object(members) = value else {
            return schema::portable(value);
        };
        let mut copied = schema::copy(members, |inner, at| {
            self.copy_value(inner, &place.join(&at), false, link)
        });
        match self.targets.get(place) {
            Some(&node) => copied.insert("$ref".into(), link(node).into()),
            None => copied.shift_remove("$ref"),
        };
        copied.into()
    }
}

/// Finds the references in a schema.
fn scan(value: &Value, place: Place, references: &mut Vec<(Place, Value)>, spent: &mut usize) {
    *spent += place.pointer.len();
    let Value::Object(members) = value else {
        return;
    };
    let own = schema::copy(members, |inner, at| {
        scan(inner, place.join(&at), references, spent);
        Value::Null
    });
    *spent += Value::Object(own).to_string().len();
    if let Some(reference) = members.get("$ref") {
        references.push((place, reference.clone()));
    }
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
