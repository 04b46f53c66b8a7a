//! Gives an agent's types the names that the user chose, and finds those that an edit changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Agent;
use crate::diagnostic::suggest;
use crate::ir::Kind;
use crate::ir::names::type_name;

impl Agent {
    /// The old and the new name of each object whose fields are now those of one other type.
    ///
    /// That breaks no call, but does break code that is generated again.
    pub fn renamed_types<'a>(&'a self, old: &'a Self) -> Vec<(&'a str, &'a str)> {
        let (before, after) = (old.objects(), self.objects());
        let mut newcomers = HashMap::<_, Vec<_>>::new();
        for (name, fields) in after.iter().filter(|it| before.get(it.0) != Some(it.1)) {
            newcomers.entry(fields).or_default().push(*name);
        }
        let lost = (before.iter())
            .filter(|(name, fields)| after.get(*name).is_none_or(|now| !now.is_superset(fields)));
        let renamed = lost.filter_map(|(name, fields)| match newcomers.get(fields)?[..] {
            [only] => Some((*name, only)),
            _ => None,
        });
        renamed.collect()
    }

    /// The names of each object's fields. An alias counts as what it stands for.
    fn objects(&self) -> BTreeMap<&str, BTreeSet<&str>> {
        let objects = self.types.definitions.iter().filter_map(|(name, it)| {
            let kind = match &it.kind {
                Kind::Alias(shape) => self.types.kind(shape)?,
                kind => kind,
            };
            let Kind::Object(object) = kind else {
                return None;
            };
            Some((&**name, object.fields.iter().map(|it| &*it.name).collect()))
        });
        objects.collect()
    }

    /// Takes each new name by the one that it replaces. The error says which cannot be used.
    pub(crate) fn rename_types(&mut self, names: &BTreeMap<String, String>) -> Result<(), String> {
        let known = || self.types.definitions.keys();
        let mut taken =
            HashSet::<&String>::from_iter(known().filter(|it| !names.contains_key(*it)));
        for (old, new) in names {
            if !self.types.definitions.contains_key(old) {
                let hint = suggest(old, known()).map(|it| format!("; {it}"));
                return Err(format!(
                    "`names` has `{old}`, which is no type{}",
                    hint.unwrap_or_default()
                ));
            } else if type_name(new) != *new {
                return Err(format!(
                    "a type cannot be named `{new}`; try `{}`",
                    type_name(new)
                ));
            } else if !taken.insert(new) {
                return Err(format!("two types would be named `{new}`"));
            }
        }
        let names = HashMap::from_iter(names.clone());
        self.types.rename(&names);
        let payloads = self.skills.iter_mut().flat_map(|it| it.payloads_mut());
        payloads.for_each(|it| it.shape.rename(&names));
        Ok(())
    }
}
