//! Reading a card's security. Whatever is in doubt makes it stricter, never weaker.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::json::{Object, find, items, put, remove, same_word, single, take};
use super::read::Reader;
use super::repair::Place;
use super::repair::RepairKind::{Dropped, Malformed, Outdated};
use super::table::MAPPING;
use crate::{Model, SecurityScheme, parse_json};

const REQUIREMENTS: &str = "securityRequirements";
/// How many alternatives of each list are kept when two lists must both hold.
const MAX_COMBINED: usize = 8;

impl Reader {
    /// Puts the schemes and the requirements of a card and its skills into their 1.0 form.
    pub(super) fn security(&mut self, card: &mut Object) {
        let mut schemes = self.schemes(card);
        self.requirements(card, &mut schemes, &Place::Root);
        let skills_at = Place::Field(&Place::Root, "skills");
        match card.get_mut("skills") {
            Some(Value::Array(skills)) => {
                for (index, skill) in skills.iter_mut().enumerate() {
                    if let Value::Object(skill) = skill {
                        self.requirements(skill, &mut schemes, &Place::Index(&skills_at, index));
                    }
                }
            }
            Some(Value::Object(skill)) => self.requirements(skill, &mut schemes, &skills_at),
            _ => {}
        }
        // A requirement on a scheme that could not be read stays, and nobody can meet it.
        schemes.retain(|_, scheme| !scheme.is_null());
        if !schemes.is_empty() {
            put(card, "securitySchemes", schemes.into());
        }
    }

    /// The declared schemes, with null for each that cannot be read.
    fn schemes(&mut self, card: &mut Object) -> Object {
        let Some((spelled, declared)) = take(card, "securitySchemes") else {
            return Object::new();
        };
        let at = Place::Field(&Place::Root, &spelled);
        let declared = match declared {
            Value::Object(declared) => declared,
            listed => {
                self.note(
                    &at,
                    Malformed,
                    "this is not an object",
                    "put each scheme under its name",
                );
                let named = |scheme| (name_of(&scheme), scheme);
                items(listed).into_iter().map(named).collect()
            }
        };
        (declared.into_iter())
            .map(|(name, scheme)| {
                let scheme = self.scheme(scheme, &Place::Key(&at, &name));
                (name, scheme)
            })
            .collect()
    }

    fn scheme(&mut self, scheme: Value, at: &Place) -> Value {
        let scheme = match scheme {
            Value::String(_) => single("scheme", scheme).into(),
            scheme => scheme,
        };
        let scheme = self.read("SecurityScheme", scheme, at).unwrap_or_default();
        match SecurityScheme::from_value(scheme) {
            Ok(scheme) => scheme.to_value(),
            Err(cause) => {
                let problem = format_args!(
                    "this security scheme cannot be read, so nobody can meet a requirement on it: {cause}"
                );
                self.note(
                    at,
                    Dropped,
                    problem,
                    "declare one of the five schemes of A2A in full",
                );
                Value::Null
            }
        }
    }

    fn requirements(&mut self, owner: &mut Object, schemes: &mut Object, at: &Place) {
        let mut combined = Vec::new();
        for key in [REQUIREMENTS, "security_requirements", "security"] {
            let Some(stated) = remove(owner, key).filter(|stated| !is_blank(stated)) else {
                continue;
            };
            let at = Place::Field(at, key);
            let stated = items(stated);
            let read: Vec<_> = stated.iter().map(|it| requirement(it, schemes)).collect();
            if key != REQUIREMENTS && read != combined {
                let fix = format_args!("write `{REQUIREMENTS}`: {}", json!(read));
                self.note(&at, Outdated, format_args!("A2A 1.0 has no `{key}`"), fix);
            }
            for (index, (stated, read)) in stated.iter().zip(&read).enumerate() {
                if key == REQUIREMENTS && !is_regular(stated) {
                    let problem = "this requirement lacks the `schemes` and `list` wrappers";
                    let fix = format_args!("write {read}");
                    self.note(&Place::Index(&at, index), Malformed, problem, fix);
                }
            }
            combined = both(combined, read);
        }
        let block = take(owner, "authentication").or_else(|| take(owner, "auth"));
        if let Some((key, block)) = block {
            self.saw_first_generation = true;
            let at = Place::Field(at, &key);
            let problem = format_args!("A2A 1.0 has no `{key}`");
            if combined.is_empty() {
                combined = authentication(block, schemes);
                let fix = format_args!(
                    "write `securitySchemes` and `{REQUIREMENTS}`: {}",
                    json!(combined)
                );
                self.note(&at, Outdated, problem, fix);
            } else {
                self.note(
                    &at,
                    Dropped,
                    problem,
                    "remove it, as the newer requirements replace it",
                );
            }
        }
        if !combined.is_empty() {
            put(owner, REQUIREMENTS, combined.into());
        }
    }
}

/// The alternatives of a first-generation `authentication` block. Declares their schemes.
fn authentication(block: Value, schemes: &mut Object) -> Vec<Value> {
    let mut block = match block {
        _ if is_blank(&block) => return Vec::new(),
        Value::Object(block) => block,
        listed => single("schemes", listed),
    };
    let required = block.get("required").and_then(Value::as_bool);
    let listed = ["schemes", "methods", "securitySchemes"]
        .iter()
        .find_map(|key| take(&mut block, key));
    let mut entries = listed.map_or_else(|| vec![json!({})], |(_, listed)| items(listed));
    if entries.is_empty() && required == Some(true) {
        entries.push(json!({}));
    }
    // The details of a scheme, such as a header's name, came as JSON text.
    let details = block.get("credentials").and_then(Value::as_str);
    if let Some(Ok(Value::Object(details))) = details.map(parse_json) {
        block.extend(details);
    }

    let mut alternatives = Vec::new();
    let mut is_open = required == Some(false);
    for entry in entries.into_iter().take(MAX_COMBINED) {
        let mut scheme = block.clone();
        scheme.extend(match entry {
            Value::Object(entry) => entry,
            name => single("scheme", name),
        });
        let scheme = Value::Object(scheme);
        let name = name_of(&scheme);
        if MAPPING.anonymous.iter().any(|word| same_word(word, &name)) {
            is_open = true;
            continue;
        }
        alternatives.push(json!({"schemes": {&name: {"list": scopes(&scheme["scopes"])}}}));
        let declare = || Reader::default().scheme(scheme, &Place::Root);
        schemes.entry(name).or_insert_with(declare);
    }
    if is_open && !alternatives.is_empty() {
        alternatives.push(json!({"schemes": {}}));
    }
    alternatives
}

/// The name for a scheme that came without one.
fn name_of(scheme: &Value) -> String {
    let own = ["id", "scheme", "type"]
        .iter()
        .find_map(|key| scheme[key].as_str());
    scheme
        .as_str()
        .or(own)
        .unwrap_or("authentication")
        .to_owned()
}

/// Reads one alternative. One that makes no sense passes through, for the model to refuse.
fn requirement(stated: &Value, declared: &Object) -> Value {
    let Some(mut names) = named_scopes(stated) else {
        return stated.clone();
    };
    let is_wrapper = |inner: &Value| inner.is_object() || !declared.contains_key("schemes");
    if let Some(inner) = names.get("schemes").filter(|inner| is_wrapper(inner)) {
        let inner = if inner.is_null() {
            Some(Object::new())
        } else {
            named_scopes(inner)
        };
        let Some(inner) = inner else {
            return stated.clone();
        };
        names.retain(|name, _| name != "schemes" && declared.contains_key(name));
        names.extend(inner);
    }
    let wrap = |(name, stated): (String, Value)| (name, json!({"list": scopes(&stated)}));
    json!({"schemes": names.into_iter().map(wrap).collect::<Object>()})
}

/// Schemes with their scopes, from an object, a name or a list of names.
fn named_scopes(stated: &Value) -> Option<Object> {
    match stated {
        Value::Object(names) => Some(names.clone()),
        names => (items(names.clone()).iter())
            .map(|name| Some((name.as_str()?.to_owned(), Value::Null)))
            .collect(),
    }
}

fn scopes(stated: &Value) -> Vec<Value> {
    match stated {
        Value::Array(scopes) => scopes.clone(),
        Value::String(scopes) => scopes.split_whitespace().map(Value::from).collect(),
        Value::Object(object) => match object.get("list").or(object.get("scopes")) {
            Some(inner) => scopes(inner),
            None => BTreeSet::from_iter(object.keys())
                .into_iter()
                .map(|it| json!(it))
                .collect(),
        },
        _ => Vec::new(),
    }
}

/// The alternatives that satisfy both lists.
fn both(first: Vec<Value>, second: Vec<Value>) -> Vec<Value> {
    if first.is_empty() || first == second {
        return second;
    }
    let mut combined = Vec::new();
    for one in first.iter().take(MAX_COMBINED) {
        for other in second.iter().take(MAX_COMBINED) {
            let (Some(own), Some(added)) =
                (one["schemes"].as_object(), other["schemes"].as_object())
            else {
                return vec![Value::Null];
            };
            let mut schemes = own.clone();
            for (name, more) in added {
                let mut list = own.get(name).map(scopes).unwrap_or_default();
                list.extend(scopes(more));
                let mut seen = BTreeSet::new();
                list.retain(|scope| seen.insert(scope.to_string()));
                schemes.insert(name.clone(), json!({"list": list}));
            }
            combined.push(json!({"schemes": schemes}));
        }
    }
    combined
}

fn is_blank(value: &Value) -> bool {
    [
        json!(null),
        json!(false),
        json!(0),
        json!(""),
        json!([]),
        json!({}),
    ]
    .contains(value)
}

/// Whether a requirement has the shape that 1.0 gives it.
fn is_regular(requirement: &Value) -> bool {
    let is_list = |scopes: &Value| *scopes == json!({}) || scopes["list"].is_array();
    let schemes = requirement
        .as_object()
        .and_then(|it| find(it, "schemes")?.as_object());
    *requirement == json!({}) || schemes.is_some_and(|schemes| schemes.values().all(is_list))
}
