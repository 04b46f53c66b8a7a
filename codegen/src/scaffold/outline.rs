//! The handlers to fill in, and a first test, for a contract that has no implementation yet.

use a2a_codegen_templates::scaffold as nodes;

use super::placeholders::{module_name, project_name};
use super::{Files, ProjectLanguage};
use crate::Result;
use crate::contract::Agent;
use crate::emit::layout::{self, WIDTH, quote};
use crate::emit::skills::{Methods, Stubs, type_name};
use crate::emit::{File, kebab, python, rust, typescript};

/// How a language writes an outline.
struct Syntax {
    methods: Methods,
    identifier: fn(&str) -> String,
    module: fn(&str) -> String,
    literal: fn(&str) -> String,
    docs: fn(&str, usize) -> String,
    /// How deep a function's docs are indented. A method's are one deeper.
    docs_depth: usize,
}

const PYTHON: Syntax = Syntax {
    methods: python::agent::METHODS,
    identifier: str::to_owned,
    module: str::to_owned,
    literal: quote,
    docs: python::syntax::docstring,
    docs_depth: 1,
};

const TYPESCRIPT: Syntax = Syntax {
    methods: typescript::agent::METHODS,
    identifier: str::to_owned,
    module: kebab,
    literal: quote,
    docs: typescript::syntax::comment,
    docs_depth: 0,
};

const RUST: Syntax = Syntax {
    methods: rust::agent::METHODS,
    identifier: |name| rust::syntax::ident(name).to_string(),
    module: str::to_owned,
    literal: |text| format!("{text:?}"),
    docs: |text, depth| {
        let indent = "    ".repeat(depth);
        let lines = layout::comment_lines(text, WIDTH - indent.len() - 3).into_iter();
        let comment = |line| format!("{indent}// {line}").trim_end().to_owned() + "\n";
        lines.map(comment).collect()
    },
    docs_depth: 0,
};

pub(super) fn files(language: ProjectLanguage, source: &Agent) -> Result<Files> {
    let files = match language {
        ProjectLanguage::Python => {
            let agent = &outline(source, &PYTHON);
            [
                File::render("agent/handlers.py", &nodes::PythonHandlers { agent })?,
                File::render("tests/test_agent.py", &nodes::PythonTest { agent })?,
            ]
        }
        ProjectLanguage::TypeScript => {
            let agent = &outline(source, &TYPESCRIPT);
            [
                File::render("src/handlers.ts", &nodes::TypeScriptHandlers { agent })?,
                File::render("src/handlers.test.ts", &nodes::TypeScriptTest { agent })?,
            ]
        }
        ProjectLanguage::Rust => {
            let agent = &outline(source, &RUST);
            [
                File::render("src/handlers.rs", &nodes::RustHandlers { agent })?,
                File::render("src/tests.rs", &nodes::RustTest { agent })?,
            ]
        }
    };
    Ok(Files::from(files.map(|file| (file.path, file.text))))
}

fn outline(agent: &Agent, syntax: &Syntax) -> nodes::Outline {
    let stubs = Stubs::new(agent, &syntax.methods);
    let handlers = stubs.typed.iter().map(|typed| nodes::Handler {
        docs: (syntax.docs)(&typed.summary(), syntax.docs_depth + 1),
        method: (syntax.identifier)(&typed.method),
        input: type_name(typed.input).to_owned(),
        output: typed.skill.output.as_ref().map(|it| type_name(it).into()),
        context: typed.context.clone(),
        refusal: (syntax.literal)(&format!("{} is not implemented.", typed.skill.id)),
    });
    let mut on_message = "Handles the messages that call no typed skill.\n".to_owned();
    for skill in &stubs.untyped {
        on_message +=
            format!("\n- {}: {}", skill.id, skill.description).trim_end_matches([':', ' ']);
    }
    nodes::Outline {
        package: format!("{}-a2a", project_name(agent)),
        module: (syntax.module)(&module_name(agent)),
        handlers: handlers.collect(),
        needs_on_message: stubs.needs_on_message(),
        on_message_docs: (syntax.docs)(&on_message, syntax.docs_depth),
        is_secured: !agent.card.security_schemes.is_empty(),
        interface: stubs.handlers,
        server: stubs.server,
        client: stubs.client,
    }
}
