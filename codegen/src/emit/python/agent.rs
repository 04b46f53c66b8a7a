//! Emits an agent's typed server and client.

use a2a_codegen_templates::agent as nodes;

use super::syntax::{self, INDENT};
use crate::Result;
use crate::contract::Agent;
use crate::emit::layout::{self, WIDTH};
use crate::emit::skills::{Methods, Stubs, Syntax};
use crate::emit::{File, Purpose};
use crate::ir::names::Case;

/// What the base classes have, and the names that a class's body uses after a method is defined.
const MEMBERS: [&str; 7] = [
    "abstractmethod",
    "client",
    "close",
    "connect",
    "str",
    "tools",
    "types",
];

pub(crate) const METHODS: Methods = Methods {
    case: Case::Snake,
    is_reserved: |name| syntax::is_keyword(name) || MEMBERS.contains(&name),
};

const SYNTAX: Syntax = Syntax {
    docs: syntax::docstring,
    method_docs: |text, _| syntax::docstring(text, 2),
    json: syntax::JSON,
    json_parser: "from_json",
    card_indent: INDENT,
    schema_indent: "            ",
    key: attribute,
};

const BINDINGS: &str = "a2a_bindings";

/// The agent's files beside its types, relative to its folder. With `is_checked`, the first
/// that it imports is `_version_check`.
pub(super) fn files(source: &Agent, purpose: Purpose, is_checked: bool) -> Result<Vec<File>> {
    let agent = &Stubs::new(source, &METHODS).nodes(&SYNTAX);
    let has = Has::of(agent);
    let mut cards = [&agent.card].into_iter().chain(&agent.extended_card);
    let has_text = cards.any(|it| it.starts_with(SYNTAX.json_parser));
    let imports = imports(&[
        &[from("typing", ["Final"])],
        &[from("pydantic_core", when(has_text, [SYNTAX.json_parser]))],
        &[from(BINDINGS, ["AgentCard"])],
    ]);
    let mut files = vec![
        index(source, agent, purpose, is_checked)?,
        client(agent, has)?,
    ];
    if purpose != Purpose::Client {
        files.push(File::render(
            "card.py",
            &nodes::PythonCard { agent, imports },
        )?);
        files.push(server(agent, has)?);
    }
    if has.skills {
        files.push(skills(agent, has)?);
    }
    Ok(files)
}

/// What decides a module's imports.
#[derive(Clone, Copy)]
struct Has {
    skills: bool,
    questions: bool,
    skill_without_stream: bool,
    metadata_without_questions: bool,
}

impl Has {
    fn of(agent: &nodes::Agent) -> Self {
        Self {
            skills: !agent.skills.is_empty(),
            questions: agent.skills.iter().any(nodes::Skill::has_questions),
            skill_without_stream: agent.skills.iter().any(|it| it.chunk.is_none()),
            metadata_without_questions: agent
                .skills
                .iter()
                .any(|it| it.has_metadata() && !it.has_questions()),
        }
    }
}

fn index(source: &Agent, agent: &nodes::Agent, purpose: Purpose, is_checked: bool) -> Result<File> {
    let mut client = vec![&agent.client, &agent.blocking_client];
    let mut server = vec![&agent.server];
    server.extend((!agent.skills.is_empty()).then_some(&agent.handlers));
    for skill in &agent.skills {
        server.push(&skill.context);
        if skill.has_questions() {
            client.push(&skill.answerers);
            server.push(&skill.answers);
        }
    }
    server.retain(|_| purpose != Purpose::Client);
    let types = source.types.definitions.keys().collect();
    let modules = [(".client", client), (".server", server), (".types", types)]
        .map(|(module, names)| (module, Vec::from_iter(names.into_iter().map(|it| &**it))));
    let check = from(".", when(is_checked, ["_version_check as _version_check"]));
    let imports = check + &imports(&[&modules.clone().map(|(module, names)| from(module, names))]);
    let mut exports: Vec<_> = modules.into_iter().flat_map(|(_, names)| names).collect();
    exports.sort_unstable();
    let template = nodes::PythonIndex {
        agent,
        imports,
        exports,
    };
    File::render("__init__.py", &template)
}

fn skills(agent: &nodes::Agent, has: Has) -> Result<File> {
    let lacks_a_type = (agent.skills.iter())
        .any(|it| it.chunk.is_none() || !it.has_questions() || it.output_metadata.is_none());
    let typing = when(has.questions, ["Literal"]).chain(when(lacks_a_type, ["Never"]));
    let imports = imports(&[
        &[from("typing", typing)],
        &[from(
            BINDINGS,
            when(has.questions, ["Ask"]).chain(["PartType", "Skill"]),
        )],
        &[from(".", ["types"])],
    ]);
    File::render("skills.py", &nodes::PythonSkills { agent, imports })
}

fn client(agent: &nodes::Agent, has: Has) -> Result<File> {
    let typing = when(has.skill_without_stream, ["Never"])
        .chain(when(has.questions, ["TypedDict"]))
        .chain(when(has.skills, ["Unpack"]));
    let calls = [
        "BlockingSkillCall",
        "FollowOptions",
        "SkillCall",
        "SkillOptions",
    ];
    let bindings = when(has.skills, calls)
        .chain(when(has.questions, ["Answerer"]))
        .chain(["BlockingSkillClient", "SkillClient"]);
    let has_deprecated = agent.skills.iter().any(|it| it.deprecation.is_some());
    let imports = imports(&[
        &[from("typing", typing)],
        &[from(
            "typing_extensions",
            when(has_deprecated, ["deprecated"]),
        )],
        &[from(BINDINGS, bindings)],
        &[from(".", when(has.skills, ["skills", "types"]))],
    ]);
    File::render("client.py", &nodes::PythonClient { agent, imports })
}

fn server(agent: &nodes::Agent, has: Has) -> Result<File> {
    let typing = when(
        has.skill_without_stream || has.metadata_without_questions,
        ["Never"],
    )
    .chain(when(has.questions, ["Literal", "TypedDict"]))
    .chain(when(has.skills, ["TypeAlias"]))
    .chain(["Unpack"]);
    let bindings = when(has.skills, ["Returns", "SkillContext"]).chain([
        "AgentOptions",
        "Handler",
        "SkillAgent",
    ]);
    let imports = imports(&[
        &[from("__future__", when(has.skills, ["annotations"]))],
        &[
            from("abc", when(has.skills, ["ABC", "abstractmethod"])),
            from("collections.abc", ["Sequence"]),
            from("typing", typing),
        ],
        &[from(BINDINGS, bindings)],
        &[from(
            ".",
            when(has.skills, ["skills", "types"]).chain(["card"]),
        )],
    ]);
    File::render("server.py", &nodes::PythonServer { agent, imports })
}

fn when<const N: usize>(is_needed: bool, names: [&str; N]) -> impl Iterator<Item = &str> {
    names.into_iter().filter(move |_| is_needed)
}

/// An import statement with its line end, or nothing if there are no names.
fn from<'a>(module: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names: Vec<_> = names.into_iter().map(str::to_owned).collect();
    // As isort has it: constants, classes, and then the rest.
    names.sort_by_cached_key(|name| {
        let is_constant = name.len() > 1 && !name.contains(char::is_lowercase);
        let is_other = name.starts_with(char::is_lowercase);
        (!is_constant, is_other, name.to_lowercase())
    });
    let flat = format!("from {module} import {}", names.join(", "));
    match names.len() {
        0 => String::new(),
        _ if flat.len() <= WIDTH => flat + "\n",
        _ => layout::list(
            &format!("from {module} import ("),
            &names,
            ")\n",
            0,
            "",
            INDENT,
        ),
    }
}

/// Groups of statements, with a blank line between them.
fn imports(groups: &[&[String]]) -> String {
    let groups = groups.iter().map(|statements| statements.concat());
    Vec::from_iter(groups.filter(|group| !group.is_empty())).join("\n")
}

/// A name that a class's body can declare as it stands, without hiding what the body refers to.
fn attribute(name: &str) -> Option<String> {
    let is_plain = name.starts_with(|first: char| first.is_ascii_lowercase())
        && name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_');
    (is_plain && !syntax::is_keyword(name) && name != "types").then(|| name.to_owned())
}
