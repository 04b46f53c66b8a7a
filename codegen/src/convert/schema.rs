//! The JSON Schema of A2A 0.3, derived by applying the mapping to that of 1.0.

use a2a_types::compat;
use serde_json::{Map, Value, json};

type Definitions = Map<String, Value>;

/// The types that 0.3 has no form of.
const ABSENT: [&str; 3] = [
    "ListTasksRequest",
    "ListTasksResponse",
    "DeviceCodeOAuthFlow",
];

/// The 0.3 form of each 1.0 definition, under its 1.0 name.
pub fn legacy_definitions(current: &Definitions) -> Definitions {
    let mapping = json!(compat::mapping());
    let deriver = Deriver {
        current,
        rules: &mapping["types"],
    };
    let mut legacy: Definitions = (current.iter())
        .filter(|(name, _)| !ABSENT.contains(&name.as_str()))
        .map(|(name, schema)| {
            (
                name.clone(),
                deriver.apply(compat::rule_name(name), schema.clone()),
            )
        })
        .collect();
    flatten_interfaces(&mut legacy);
    legacy
}

struct Deriver<'a> {
    current: &'a Definitions,
    rules: &'a Value,
}

impl Deriver<'_> {
    fn apply(&self, rule_name: &str, mut schema: Value) -> Value {
        let rule = &self.rules[rule_name];
        if rule["fields"].is_array() {
            return self.record(rule, schema);
        }
        if rule["arms"].is_array() {
            return self.union(rule, &schema);
        }
        if rule["written"] == true
            && let Some(Value::Array(words)) = schema.get_mut("enum")
        {
            for word in words {
                *word = compat::downgrade(rule_name, word.take());
            }
        }
        match rule["builtin"].as_str() {
            Some("first") => json!({"type": "array", "items": schema}),
            Some("empty") => json!({"type": "null"}),
            _ => schema,
        }
    }

    fn record(&self, rule: &Value, mut schema: Value) -> Value {
        for field in list(&rule["fields"]).iter().rev() {
            let name = text(&field["name"]);
            let Some((mut property, is_required)) = take(&mut schema, name) else {
                continue;
            };
            if field["lost"] == true {
                continue;
            }
            if field["negated"] == true {
                property["description"] = format!("The opposite of `{name}` in A2A 1.0.").into();
            }
            if field["each"].is_null() {
                property = self.property(text(&field["type"]), property);
            }
            put(
                &mut schema,
                field["legacy"].as_str().unwrap_or(name),
                property,
                is_required,
            );
        }
        if let Some(kind) = rule.get("kind") {
            put(&mut schema, "kind", json!({"const": kind}), true);
        }
        if rule["finalStates"].is_array() {
            put(&mut schema, "final", json!({"type": "boolean"}), true);
        }
        if rule["envelope"] == true {
            put(&mut schema, "data", json!({"type": "object"}), true);
        }
        if rule["exclusive"] == true
            && let Value::Object(schema) = &mut schema
        {
            schema.shift_remove("oneOf");
        }
        match rule["unwrap"].as_str() {
            Some(key) => schema["properties"][key].take(),
            None => schema,
        }
    }

    /// A reference stays if it is to the rule's own type. Otherwise the rule applies in place.
    fn property(&self, rule_name: &str, property: Value) -> Value {
        let Some(target) = property["$ref"]
            .as_str()
            .and_then(|it| it.rsplit('/').next())
        else {
            return self.apply(rule_name, property);
        };
        if target == rule_name || self.rules.get(rule_name).is_none() {
            return property;
        }
        self.apply(rule_name, self.current[target].clone())
    }

    fn union(&self, rule: &Value, schema: &Value) -> Value {
        let arms = list(&rule["arms"]);
        let variants = arms.iter().filter_map(|arm| {
            let (name, rule_name) = (text(&arm["name"]), text(&arm["type"]));
            let property = schema["properties"].get(name)?;
            let mut variant = if rule["flat"] == true {
                let mut own = json!({"type": "object", "properties": schema["properties"]});
                for other in arms {
                    take(&mut own, text(&other["name"]));
                }
                put(&mut own, name, property.clone(), true);
                self.apply(rule_name, own)
            } else {
                self.property(rule_name, property.clone())
            };
            put(
                &mut variant,
                text(&rule["tags"][0]),
                json!({"const": arm["kinds"][0]}),
                true,
            );
            Some(variant)
        });
        json!({"description": schema["description"], "anyOf": variants.collect::<Vec<_>>()})
    }
}

/// Does to the card's schema what publishing does to a card, outside the mapping's rules.
fn flatten_interfaces(legacy: &mut Definitions) {
    let extended = take(&mut legacy["AgentCapabilities"], "extendedAgentCard");
    let card = &mut legacy["AgentCard"];
    if let Some((flag, _)) = extended {
        put(card, "supportsAuthenticatedExtendedCard", flag, false);
    }
    if let Some((mut interfaces, _)) = take(card, "supportedInterfaces") {
        interfaces["minItems"] = 0.into();
        put(card, "additionalInterfaces", interfaces, false);
    }
    for (key, is_required) in [
        ("url", true),
        ("protocolVersion", true),
        ("preferredTransport", false),
    ] {
        put(card, key, json!({"type": "string"}), is_required);
    }
}

/// Removes a property, and tells whether it was required.
fn take(schema: &mut Value, name: &str) -> Option<(Value, bool)> {
    let property = schema
        .get_mut("properties")?
        .as_object_mut()?
        .shift_remove(name)?;
    let is_required = list(&schema["required"]).contains(&name.into());
    if let Some(Value::Array(required)) = schema.get_mut("required") {
        required.retain(|it| it != name);
    }
    Some((property, is_required))
}

/// Adds a property at a key, or at `parent.key`.
fn put(schema: &mut Value, place: &str, property: Value, is_required: bool) {
    let key = match place.split_once('.') {
        Some((key, rest)) => {
            let parent = &mut schema["properties"][key];
            parent["type"] = "object".into();
            put(parent, rest, property, is_required);
            key
        }
        None => {
            schema["properties"][place] = property;
            place
        }
    };
    if is_required && !list(&schema["required"]).contains(&key.into()) {
        schema["required"] = [list(&schema["required"]), &[key.into()]].concat().into();
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
