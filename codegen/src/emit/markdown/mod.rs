//! Emits Markdown: a reference page for each agent's consumers, and a client package's README.

mod calls;
mod schema;
mod security;
mod text;

use std::collections::BTreeMap;

use super::{File, Language, Package, Purpose, kebab, python};
use crate::contract::example;
use crate::contract::{Agent, Payload, Skill};
use crate::scaffold::requests;
use text::{code, code_block, inline, page, paragraphs, table};

pub(super) fn package(package: &Package) -> Vec<File> {
    let pages = package.modules().map(|(module, agent)| {
        let client = Package {
            name: package.name,
            agents: std::slice::from_ref(agent),
            purpose: Purpose::Client,
            ..Package::default()
        };
        File::new(
            format!("{}.md", kebab(&module)),
            &reference(agent, &client.name()),
        )
    });
    pages.collect()
}

/// The README of a client package. `bindings` is how its users import those.
pub(super) fn readme(package: &Package, language: Language, bindings: &str) -> Option<File> {
    let (agent, name) = (package.client_of()?, package.name());
    let stubs = calls::stubs(language, agent);
    let install = match language {
        Language::Python => format!("pip install {name}"),
        Language::TypeScript => format!("npm install {name}"),
        _ => format!("cargo add {name} serde_json tokio --features tokio/full"),
    };
    let example = calls::first_callable(agent).and_then(|(skill, input)| {
        calls::program(language, &name, bindings, agent, (skill, &input))
    });
    let skills = agent.skills.iter().map(|skill| {
        let typed = stubs.typed.iter().find(|it| it.skill.id == skill.id);
        let method = typed.map_or("Plain messages".to_owned(), |it| code(&it.method));
        let questions = Vec::from_iter(skill.asks.iter().map(|it| code(&it.name)));
        [
            inline(&skill.name),
            method,
            questions.join(", "),
            inline(&skill.description),
        ]
    });
    let origin = match package.bindings {
        Some(_) => "",
        None => " That part comes from a2a-codegen, under the Apache License 2.0.",
    };
    let text = page([
        format!("# {}", inline(&name)),
        format!(
            "A typed client of {}, an A2A agent.",
            inline(&agent.card.name)
        ),
        description(agent),
        code_block("sh", &install),
        example
            .map(|(name, text)| code_block(name, &text))
            .unwrap_or_default(),
        "## Skills".to_owned(),
        table(["Skill", "Method", "May ask for", "Description"], skills),
        security::section(&agent.card),
        "## Errors and settings".to_owned(),
        format!(
            "{} has the errors, the client's settings and the protocol's types.{origin}",
            code(bindings)
        ),
    ]);
    Some(File::new("README.md", &text))
}

fn description(agent: &Agent) -> String {
    let card = &agent.card;
    paragraphs(if card.description == card.name {
        ""
    } else {
        &card.description
    })
}

fn reference(agent: &Agent, client_package: &str) -> String {
    let interfaces = agent.interfaces.iter();
    let interfaces = interfaces
        .map(|it| [&it.url, &it.protocol_binding, &it.protocol_version].map(|it| code(it)));
    let overview = agent
        .skills
        .iter()
        .map(|it| [code(&it.id), inline(&it.description)]);
    let mut blocks = vec![
        format!("# {}", inline(&agent.card.name)),
        description(agent),
        inline(&format!("Version {} of an A2A agent.", agent.card.version)),
        table(["URL", "Binding", "A2A version"], interfaces),
        security::section(agent.extended_card.as_ref().unwrap_or(&agent.card)),
        "## Skills".to_owned(),
        table(["Skill", "Description"], overview),
    ];
    blocks.extend(agent.skills.iter().map(|it| skill(agent, it)));
    if let Some((skill, input)) = calls::first_callable(agent) {
        blocks.push("## Calling from a program".to_owned());
        blocks.push(format!(
            "These call {} through the client package {}, which `a2a-codegen generate --client` writes.",
            code(&skill.id),
            code(client_package)
        ));
        let rust_bindings = format!("{}::bindings", python::module_of(client_package));
        for language in [Language::Python, Language::TypeScript, Language::Rust] {
            let program = calls::program(
                language,
                client_package,
                &rust_bindings,
                agent,
                (skill, &input),
            );
            blocks.extend(program.map(|(name, text)| code_block(name, &text)));
        }
    }
    let payloads = agent.skills.iter().flat_map(Skill::payloads);
    let types = BTreeMap::from_iter(
        payloads
            .filter_map(|it| it.schema["$defs"].as_object())
            .flatten(),
    );
    blocks.extend((!types.is_empty()).then(|| "## Types".to_owned()));
    for (name, definition) in types {
        blocks.extend([schema::heading(name), schema::describe(definition)]);
    }
    page(blocks)
}

fn skill(agent: &Agent, skill: &Skill) -> String {
    let notes = [
        skill
            .input
            .is_none()
            .then(|| "It takes a plain message.".to_owned()),
        skill
            .extended_only
            .then(|| "Only the extended card shows it.".to_owned()),
        security::requirements(&skill.security).map(|it| format!("It needs {it}.")),
        skill
            .timeout_seconds
            .map(|it| format!("Its task fails after {it} seconds.")),
        files("It takes", &skill.input_files),
        files("It may send", &skill.output_files),
        skill.deprecated.then(|| "It is deprecated.".to_owned()),
    ];
    let mut blocks = vec![
        format!("### Skill {}", code(&skill.id)),
        paragraphs(&skill.description),
        Vec::from_iter(notes.into_iter().flatten()).join(" "),
    ];
    for (title, part) in [
        ("Input", &skill.input),
        ("Each chunk", &skill.stream),
        ("Output", &skill.output),
    ] {
        blocks.extend(part.as_ref().map(|it| payload(title, it)));
    }
    for (title, metadata) in [
        ("#### Metadata of the message", &skill.input_metadata),
        ("#### Metadata of the output", &skill.output_metadata),
    ] {
        let described = metadata.as_ref().map(|it| schema::describe(&it.schema));
        blocks.extend(described.map(|it| page([title.to_owned(), it])));
    }
    for question in &skill.asks {
        let title = format!("Answer to the question {}", code(&question.name));
        blocks.push(payload(&title, &question.answer));
    }
    let part = match &skill.input {
        Some(input) => example::of(input, &agent.types)
            .map(|data| serde_json::json!({"mediaType": input.media_type, "data": data})),
        None => Some(serde_json::json!({"text": "Hello"})),
    };
    let metadata = (skill.input_metadata.as_ref()).and_then(|it| example::of(it, &agent.types));
    let send = |part| requests::send_to(agent, &skill.security, part, metadata.as_ref());
    if let Some(curl) = part.and_then(send) {
        blocks.extend(["#### With curl".to_owned(), code_block("sh", &curl)]);
    }
    page(blocks)
}

fn files(lead: &str, media_types: &[String]) -> Option<String> {
    let listed = Vec::from_iter(media_types.iter().map(|it| code(it))).join(", ");
    (!listed.is_empty()).then(|| format!("{lead} files of these types: {listed}."))
}

fn payload(title: &str, payload: &Payload) -> String {
    page([
        format!("#### {title}"),
        format!(
            "A data part with the media type {}.",
            code(&payload.media_type)
        ),
        schema::describe(&payload.schema),
    ])
}
