//! Finds the schema that a `$ref` names.

use std::collections::HashMap;

use serde_json::Value;

use super::schema::DEFINITIONS;
use super::{Files, Place};
use crate::diagnostic::{Diagnostic, MAX_SHOWN, suggest};
use crate::source::pointer;

pub(super) struct Resolver<'a> {
    roots: &'a HashMap<&'a Place, &'a str>,
    /// For each file that was searched, the schemas by their `$id`, and by `#` and their `$anchor`.
    identified: HashMap<usize, HashMap<String, Vec<Place>>>,
    /// How many references named nothing. Each suggestion looks through all definitions.
    misses: usize,
}

impl<'a> Resolver<'a> {
    pub fn new(roots: &'a HashMap<&'a Place, &'a str>) -> Self {
        let identified = HashMap::new();
        Self {
            roots,
            identified,
            misses: 0,
        }
    }

    /// Resolves the `$ref` of the schema at `from`, and adds the work that took to `spent`.
    pub fn resolve(
        &mut self,
        files: &mut Files,
        from: &Place,
        reference: &Value,
        spent: &mut usize,
    ) -> Result<Place, Diagnostic> {
        let at = from.join("/$ref");
        let Some(reference) = reference.as_str() else {
            let hint = "quote it: in YAML, ` #` starts a comment";
            return Err(files.error(&at, "`$ref` must be text").with_hint(hint));
        };
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let fragment = pointer::percent_decoded(fragment);
        let bases = if file.is_empty() {
            self.bases(files, from)
        } else if let Some(identified) = self.nearest(files, from, file, spent) {
            vec![identified]
        } else {
            let opened = files.open(from, file, |_| Ok(()));
            vec![opened.map_err(|cause| unreadable(files, &at, file, &cause))?]
        };
        *spent += bases.iter().map(|it| it.pointer.len()).sum::<usize>();
        let found = if fragment.is_empty() || fragment.starts_with('/') {
            let mut candidates = bases.iter().map(|base| base.join(&fragment));
            candidates.find(|it| files.get(it).is_some())
        } else {
            self.nearest(files, &bases[0], &format!("#{fragment}"), spent)
        };
        match found {
            Some(target) if files.get(&target).is_some_and(is_schema) => Ok(target),
            Some(_) => Err(files.error(&at, format!("`{reference}` is not a schema"))),
            None => {
                self.misses += 1;
                let is_shown = self.misses <= MAX_SHOWN;
                let hint = is_shown.then(|| similar(files, &bases, file, &fragment));
                let error = files.error(&at, format!("`{reference}` names nothing"));
                Err(error.with_hint(hint))
            }
        }
    }

    /// What `#` may mean at a place, likeliest first.
    ///
    /// A schema pasted into a contract keeps its own `#`, and still sees the contract's `$defs`.
    fn bases(&self, files: &Files, from: &Place) -> Vec<Place> {
        let (mut bases, others): (Vec<_>, _) = from.ancestors().partition(|place| {
            let declares = |schema: &Value| {
                let mut uris = ["$id", "$schema"]
                    .into_iter()
                    .filter_map(|it| schema[it].as_str());
                uris.any(|uri| !uri.starts_with('#'))
            };
            place.pointer.is_empty()
                || self.roots.contains_key(place)
                || is_contract_definition(place)
                || files.get(place).is_some_and(declares)
        });
        bases.extend(others);
        bases
    }

    /// The schema with an `$id` or an anchor that is written closest to a place.
    fn nearest(&mut self, files: &Files, to: &Place, id: &str, spent: &mut usize) -> Option<Place> {
        let index = self.identified.entry(to.file).or_insert_with(|| {
            let (root, mut index) = (Place::root_of(to.file), HashMap::new());
            if let Some(value) = files.get(&root) {
                identify(value, &mut root.clone(), &mut index);
            }
            index
        });
        let shared = |place: &&Place| {
            *spent += place.pointer.len();
            let steps = std::iter::zip(place.pointer.split('/'), to.pointer.split('/'));
            steps.take_while(|(one, other)| one == other).count()
        };
        index.get(id)?.iter().max_by_key(shared).cloned()
    }
}

/// Whether a place is an entry of the main document's own `$defs`.
pub(super) fn is_contract_definition(place: &Place) -> bool {
    let mut tokens = place.pointer.split('/').skip(1);
    let under_definitions = tokens.next().is_some_and(|it| DEFINITIONS.contains(&it));
    place.is_in_main() && under_definitions && tokens.count() == 1
}

fn is_schema(value: &Value) -> bool {
    value.is_object() || value.is_boolean()
}

fn identify(value: &Value, place: &mut Place, index: &mut HashMap<String, Vec<Place>>) {
    let anchor = value["$anchor"].as_str().map(|name| format!("#{name}"));
    let id = value["$id"].as_str().map(str::to_owned);
    for id in anchor.into_iter().chain(id) {
        index.entry(id).or_default().push(place.clone());
    }
    let members = value.as_object().into_iter().flatten();
    let items = value.as_array().into_iter().flatten().enumerate();
    let steps = (members.map(|(key, it)| (pointer::child("", key), it)))
        .chain(items.map(|(index, it)| (pointer::child("", index), it)));
    for (step, inner) in steps {
        place.pointer.push_str(&step);
        identify(inner, place, index);
        place.pointer.truncate(place.pointer.len() - step.len());
    }
}

fn unreadable(files: &Files, at: &Place, file: &str, cause: &str) -> Diagnostic {
    // A syntax error comes as a whole report, whose first lines give its cause and its place.
    let cause: Vec<_> = cause.lines().take(2).map(str::trim).collect();
    let cause = cause
        .join(" ")
        .replacen("error: ", "", 1)
        .replacen("-->", "at", 1);
    let mut definitions = DEFINITIONS.iter().map(|it| format!("/{it}/{file}"));
    let meant = definitions.find(|it| files.get(&Place::root_of(at.file).join(it)).is_some());
    let hint = meant.map(|pointer| format!("did you mean `#{pointer}`?"));
    let error = files.error(at, format!("cannot read `{file}`: {cause}"));
    error.with_hint(hint)
}

/// Suggests a definition whose name is close to the end of a pointer that names nothing.
fn similar(files: &Files, bases: &[Place], file: &str, fragment: &str) -> String {
    let wanted = fragment.rsplit('/').next().unwrap_or_default();
    let mut defined = Vec::new();
    for schema in bases.iter().filter_map(|base| files.get(base)) {
        for keyword in DEFINITIONS {
            let names = schema[keyword].as_object().into_iter().flatten();
            defined.extend(names.map(|(name, _)| (keyword, name)));
        }
    }
    match defined.iter().find(|(_, name)| *name == wanted) {
        Some((keyword, name)) => format!("did you mean `{file}#/{keyword}/{name}`?"),
        None => suggest(wanted, defined.iter().map(|(_, name)| name))
            .unwrap_or_else(|| format!("define `{wanted}` under `$defs`")),
    }
}
