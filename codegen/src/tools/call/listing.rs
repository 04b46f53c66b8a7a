//! An agent's skills and their inputs, as text.

use std::collections::HashMap;

use a2a_codegen::contract::{Agent, Skill};
use a2a_codegen::printable;
use indexmap::IndexMap;

use super::terminal::inert;
use crate::tools::schema::{Schema, summary};

/// Fields are listed to this depth, which also ends a schema that refers to itself.
const MAX_DEPTH: usize = 3;
const MAX_FIELDS: usize = 200;

pub fn of(agent: &Agent) -> String {
    let card = &agent.card;
    let mut lines = vec![printable(&format!("{} {}", card.name, card.version))];
    if card.description != card.name {
        lines.push(inert(card.description.trim()));
    }
    for skill in &agent.skills {
        lines.extend([String::new(), printable(&skill.id)]);
        let description = inert(skill.description.trim());
        let details = description.lines().map(str::to_owned).chain(details(skill));
        lines.extend(details.map(|line| format!("  {line}").trim_end().to_owned()));
    }
    lines.join("\n")
}

fn details(skill: &Skill) -> Vec<String> {
    let Some(input) = &skill.input else {
        return vec!["--text TEXT".to_owned()];
    };
    let (schema, mut rows) = (Schema::new(&input.schema), Vec::new());
    fields(&schema.variants(), "", MAX_DEPTH, &mut rows);
    if rows.is_empty() && schema.types() != ["object"] {
        rows.push(("VALUE".to_owned(), schema.summary()));
    }
    if !skill.input_files.is_empty() {
        rows.push(("--file PATH".to_owned(), skill.input_files.join(" | ")));
    }
    if let Some(metadata) = &skill.input_metadata {
        let names = Vec::from_iter(Schema::new(&metadata.schema).fields());
        rows.push((
            "--metadata JSON".to_owned(),
            format!("{{{}}}", names.join(", ")),
        ));
    }
    for ask in &skill.asks {
        let summary = Schema::new(&ask.answer.schema).summary();
        rows.push((format!("--answer {}=", ask.name), summary));
    }
    let width = rows.iter().map(|(key, _)| key.chars().count()).max();
    let width = width.unwrap_or_default();
    let line = |(key, about)| printable(&format!("{key:width$}  {about}"));
    rows.into_iter().map(line).collect()
}

/// Adds a row for each key that the command line takes below `prefix`. `variants` are the arms of
/// a union, whose fields are listed together.
fn fields(variants: &[Schema], prefix: &str, depth: usize, rows: &mut Vec<(String, String)>) {
    if depth == 0 {
        return;
    }
    let those = |name| {
        let typed = variants.iter().filter(|it| !it.is_untyped());
        typed.filter(move |it| it.types().contains(&name))
    };
    if !prefix.is_empty() {
        let items = Vec::from_iter(those("array").flat_map(|it| it.item(0).variants()));
        fields(&items, &format!("{prefix}0."), depth - 1, rows);
    }
    let (mut arms, mut demands) = (IndexMap::<_, Vec<_>>::new(), HashMap::<_, usize>::new());
    for object in those("object") {
        for name in object.fields().into_iter().take(MAX_FIELDS) {
            arms.entry(name).or_default().push(object.field(name));
        }
        for name in object.required() {
            *demands.entry(name).or_default() += 1;
        }
    }
    let objects = those("object").count();
    for (name, arms) in arms {
        if rows.len() >= MAX_FIELDS {
            return;
        }
        let variants = Vec::from_iter(arms.iter().flat_map(Schema::variants));
        let mut about = summary(&variants);
        if demands.get(name) == Some(&objects) {
            about.push_str(", required");
        }
        if let Some(default) = arms[0].get("default") {
            about.push_str(&format!(", default {default}"));
        }
        if let Some(pattern) = arms[0].text("pattern") {
            about.push_str(&format!(", like {pattern}"));
        }
        if let Some(line) = arms[0].text("description").and_then(|it| it.lines().next()) {
            about.push_str(&format!(". {line}"));
        }
        rows.push((format!("{prefix}{name}="), about));
        fields(&variants, &format!("{prefix}{name}."), depth - 1, rows);
    }
}
