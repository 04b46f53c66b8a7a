//! A JSON Schema in few words, for people and models.

use std::collections::{BTreeSet, HashSet};

use a2a_types::tables::skills as table;
use serde_json::{Map, Value, json};

const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// The alternatives that a schema allows, each an object with no reference and at most one `type`.
pub(super) fn arms(schema: &Value, root: &Value) -> Vec<Value> {
    arms_unless_seen(schema, root, &mut HashSet::new())
}

fn arms_unless_seen(schema: &Value, root: &Value, seen: &mut HashSet<String>) -> Vec<Value> {
    let keywords = schema.as_object().into_iter().flatten();
    let keywords = keywords.filter(|(key, _)| *key != "$defs");
    let mut own = Map::from_iter(keywords.map(|(key, it)| (key.clone(), it.clone())));
    if let Some(Value::String(reference)) = own.remove("$ref") {
        let target = &root["$defs"][reference.rsplit('/').next().unwrap_or_default()];
        if !seen.insert(reference) {
            return Vec::new();
        }
        let found = arms_unless_seen(target, root, seen).into_iter();
        return found.map(|arm| merged(arm, own.clone().into())).collect();
    }
    if let Some(Value::Array(choices)) = own.remove("anyOf").or_else(|| own.remove("oneOf")) {
        let found = choices
            .iter()
            .flat_map(|it| arms_unless_seen(it, root, seen));
        return found.map(|arm| merged(own.clone().into(), arm)).collect();
    }
    if let Some(Value::Array(parts)) = own.remove("allOf") {
        let first = |part| arms_unless_seen(part, root, seen).into_iter().next();
        return vec![parts.iter().filter_map(first).fold(own.into(), merged)];
    }
    let typed = |name: &Value| merged(own.clone().into(), json!({ "type": name }));
    match &schema["type"] {
        Value::Array(names) => names.iter().map(typed).collect(),
        Value::Null if own.contains_key("properties") => vec![typed(&"object".into())],
        Value::Null if own.contains_key("items") => vec![typed(&"array".into())],
        _ => vec![own.into()],
    }
}

/// The only values that an arm allows, if it lists them.
pub(super) fn choices_of(arm: &Value) -> &[Value] {
    arm.get("const")
        .map_or(items(&arm["enum"]), std::slice::from_ref)
}

/// Such as `{"name": string (minLength 1), "size"?: "S" | "M"}`.
pub(super) fn outline(schema: &Value) -> String {
    let (root, entries_left) = (schema, table::MAX_OUTLINE_ENTRIES);
    Outliner { root, entries_left }.union(schema, 0)
}

/// The start of a description, on one line.
pub(super) fn clipped(description: &str) -> String {
    let paragraph = description.trim().split("\n\n").next().unwrap_or_default();
    let line = Vec::from_iter(paragraph.split_whitespace()).join(" ");
    match line.char_indices().nth(table::MAX_PURPOSE_CHARS as usize) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn merged(mut one: Value, other: Value) -> Value {
    let Value::Object(other) = other else {
        return one;
    };
    for (keyword, value) in other {
        match (keyword.as_str(), &mut one[&keyword], value) {
            ("properties", Value::Object(own), Value::Object(more)) => own.extend(more),
            ("required", Value::Array(own), Value::Array(more)) => own.extend(more),
            (_, own, value) => *own = value,
        }
    }
    one
}

struct Outliner<'a> {
    root: &'a Value,
    entries_left: u64,
}

impl Outliner<'_> {
    fn union(&mut self, schema: &Value, depth: u64) -> String {
        let arms = arms(schema, self.root);
        let entries = arms.iter().flat_map(|arm| {
            let choices = choices_of(arm).iter().map(Some);
            let whole = choices_of(arm).is_empty().then_some(None);
            choices.chain(whole).map(move |choice| (arm, choice))
        });
        self.joined(" | ", entries, 1, |this, (arm, choice)| {
            choice.map_or_else(|| this.arm(arm, depth), Value::to_string)
        })
    }

    fn arm(&mut self, arm: &Value, depth: u64) -> String {
        let text = match arm["type"].as_str().unwrap_or("any") {
            "object" if depth < table::MAX_OUTLINE_DEPTH => {
                format!("{{{}}}", self.fields(arm, depth + 1))
            }
            "array" if depth < table::MAX_OUTLINE_DEPTH => match items(&arm["prefixItems"]) {
                [] => format!("[{}, …]", self.union(&arm["items"], depth + 1)),
                tuple => {
                    let item = |this: &mut Self, item| this.union(item, depth + 1);
                    format!("[{}]", self.joined(", ", tuple.iter(), 0, item))
                }
            },
            name => name.to_owned(),
        };
        let rule = |keyword: &&str| match arm.get(keyword)? {
            _ if *keyword == "pattern" && arm.get("format").is_some() => None,
            Value::String(text) => Some(format!("{keyword} {text}")),
            bound => {
                (bound.as_f64()?.abs() != MAX_SAFE_INTEGER).then(|| format!("{keyword} {bound}"))
            }
        };
        match Vec::from_iter(table::OUTLINED_KEYWORDS.iter().filter_map(rule)).join(", ") {
            rules if rules.is_empty() => text,
            rules => format!("{text} ({rules})"),
        }
    }

    fn fields(&mut self, arm: &Value, depth: u64) -> String {
        let properties = arm["properties"].as_object().into_iter().flatten();
        let optional = BTreeSet::from_iter(properties.map(|(name, _)| name.as_str()));
        if optional.is_empty()
            && let values @ Value::Object(_) = &arm["additionalProperties"]
        {
            let entry = |this: &mut Self, values| format!("string: {}", this.union(values, depth));
            return self.joined(", ", [values].into_iter(), 0, entry);
        }
        let required = items(&arm["required"]).iter().filter_map(Value::as_str);
        let names = required
            .map(|it| (it, ""))
            .chain(optional.into_iter().map(|it| (it, "?")));
        let mut seen = HashSet::new();
        let names = names.filter(|(name, _)| seen.insert(*name));
        self.joined(", ", names, 0, |this, (name, mark)| {
            let schema = &arm["properties"][name];
            let text = format!("{}{mark}: {}", Value::from(name), this.union(schema, depth));
            match clipped(schema["description"].as_str().unwrap_or_default()) {
                about if about.is_empty() => text,
                about => format!("{text} /* {about} */"),
            }
        })
    }

    /// As many as may still be shown. The first `free` do not count.
    fn joined<T>(
        &mut self,
        separator: &str,
        entries: impl Iterator<Item = T>,
        free: usize,
        text: impl Fn(&mut Self, T) -> String,
    ) -> String {
        let mut listed = Vec::new();
        for entry in entries {
            if listed.len() >= free {
                if self.entries_left == 0 {
                    listed.push("…".to_owned());
                    break;
                }
                self.entries_left -= 1;
            }
            listed.push(text(self, entry));
        }
        listed.join(separator)
    }
}
