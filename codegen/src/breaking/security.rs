use std::collections::{BTreeMap, BTreeSet};

use a2a_types::{AgentCard, SecurityRequirement};
use serde_json::{Value, json};

/// The scopes that a caller holds, by the name of their scheme.
type Credentials<'a> = BTreeMap<&'a str, BTreeSet<&'a str>>;

/// Describes each kind of caller that meets the `old` card's requirements and `met`, but not `required`.
pub(super) fn shut_out(
    old: &AgentCard,
    met: &[SecurityRequirement],
    new: &AgentCard,
    required: &[SecurityRequirement],
) -> BTreeSet<String> {
    if required.is_empty() {
        return BTreeSet::new();
    }
    // The name counts too: it is part of the id under which a caller's tasks are stored.
    let is_unchanged = |name: &str| mechanism(old, name) == mechanism(new, name);
    let passes = |held: &Credentials, requirement: &SecurityRequirement| {
        requirement.schemes.iter().all(|(name, needed)| {
            let scopes = held.get(name.as_str()).filter(|_| is_unchanged(name));
            scopes.is_some_and(|scopes| needed.list.iter().all(|it| scopes.contains(it.as_str())))
        })
    };
    let callers = alternatives(&old.security_requirements).flat_map(|of_card| {
        alternatives(met).map(move |of_skill| credentials(of_card.into_iter().chain(of_skill)))
    });
    let refused = callers.filter(|held| !required.iter().any(|it| passes(held, it)));
    refused.map(|held| describe(&held)).collect()
}

/// The ways to pass a list of requirements. An empty list is passed with none.
fn alternatives(
    list: &[SecurityRequirement],
) -> impl Iterator<Item = Option<&SecurityRequirement>> {
    list.iter().map(Some).chain(list.is_empty().then_some(None))
}

fn credentials<'a>(met: impl Iterator<Item = &'a SecurityRequirement>) -> Credentials<'a> {
    let mut held = Credentials::new();
    for (name, scopes) in met.flat_map(|it| &it.schemes) {
        let scopes = scopes.list.iter().map(String::as_str);
        held.entry(name).or_default().extend(scopes);
    }
    held
}

/// How a scheme's credential is obtained and sent, without what only documents it.
fn mechanism(card: &AgentCard, name: &str) -> Value {
    fn strip(value: &mut Value) {
        let Value::Object(members) = value else {
            return;
        };
        let is_header = members.get("location").is_some_and(|it| it == "header");
        members.retain(|key, _| !["description", "bearerFormat", "scopes"].contains(&key.as_str()));
        for (key, member) in members {
            match member {
                Value::String(text) if key == "scheme" || key == "name" && is_header => {
                    text.make_ascii_lowercase();
                }
                _ => strip(member),
            }
        }
    }
    let mut scheme = json!(card.security_schemes.get(name));
    strip(&mut scheme);
    scheme
}

fn describe(held: &Credentials) -> String {
    if held.is_empty() {
        return "callers without credentials".to_owned();
    }
    let schemes = held.iter().map(
        |(name, scopes)| match Vec::from_iter(scopes.iter().copied()) {
            scopes if scopes.is_empty() => format!("`{name}`"),
            scopes => format!("`{name}` ({})", scopes.join(", ")),
        },
    );
    format!(
        "callers that present {}",
        Vec::from_iter(schemes).join(" and ")
    )
}
