//! Emits an agent's typed server and client.

use a2a_codegen_templates::agent as nodes;

use super::Imports;
use super::syntax::{self, INDENT};
use crate::Result;
use crate::contract::Agent;
use crate::emit::layout::{self, WIDTH, quote};
use crate::emit::skills::{Methods, Stubs, Syntax};
use crate::emit::{File, Purpose};
use crate::ir::names::Case;

pub(crate) const METHODS: Methods = Methods {
    case: Case::Camel,
    // A client with a method `then` would pass for a promise.
    is_reserved: |name| syntax::is_inherited(name) || matches!(name, "client" | "then" | "tools"),
};

const SYNTAX: Syntax = Syntax {
    docs: syntax::comment,
    method_docs: |text, is_deprecated| {
        let tags = Vec::from_iter(is_deprecated.then(|| "@deprecated".to_owned()));
        syntax::tagged_comment(text, &tags, 1)
    },
    json: syntax::JSON,
    json_parser: "JSON.parse",
    card_indent: "",
    schema_indent: "      ",
    key: |name| Some(syntax::key(name)),
};

const SKILLS: &str = "import * as skills from \"./skills.js\";\n";
const TYPES: &str = "import type * as types from \"./types.js\";\n";

/// The agent's files beside its types, relative to its folder.
pub(super) fn files(source: &Agent, bindings: Imports, purpose: Purpose) -> Result<Vec<File>> {
    let agent = &Stubs::new(source, &METHODS).nodes(&SYNTAX);
    let root = bindings.of("index");
    let imports = statement("import type", &["AgentCard"], &root);
    let mut files = vec![index(source, agent, bindings)?, client(agent, &root)?];
    if purpose != Purpose::Client {
        files.push(File::render(
            "card.ts",
            &nodes::TypeScriptCard { agent, imports },
        )?);
        files.push(server(agent, bindings)?);
    }
    if !agent.skills.is_empty() {
        let imports = statement("import type", &["Skill"], &root);
        let imports = imports + "import * as types from \"./types.js\";\n";
        let template = nodes::TypeScriptSkills { agent, imports };
        files.push(File::render("skills.ts", &template)?);
    }
    Ok(files)
}

/// The agent's entry point. It leaves the server out, so that browsers can load it.
fn index(source: &Agent, agent: &nodes::Agent, bindings: Imports) -> Result<File> {
    let asking = agent.skills.iter().filter(|skill| skill.has_questions());
    let answers = Vec::from_iter(asking.map(|skill| skill.answers.as_str()));
    let mut imports = bindings.version_check().to_owned() + "export * from \"./client.js\";\n";
    imports += &statement("export type", &answers, "./skills.js");
    if !source.types.definitions.is_empty() {
        imports.push_str("export * from \"./types.js\";\n");
    }
    File::render("index.ts", &nodes::TypeScriptIndex { agent, imports })
}

fn client(agent: &nodes::Agent, root: &str) -> Result<File> {
    let mut names = vec!["Client", "type ClientOptions", "type InProcessAgent"];
    let mut own = String::new();
    if !agent.skills.is_empty() {
        names.extend(["type FollowOptions", "SkillCall", "type SkillOptions"]);
        names.extend(["type Tool", "type ToolAnswerer", "toolsOf"]);
        own = format!("{SKILLS}{TYPES}");
    }
    let imports = statement("import", &names, root) + &own;
    File::render("client.ts", &nodes::TypeScriptClient { agent, imports })
}

fn server(agent: &nodes::Agent, bindings: Imports) -> Result<File> {
    let mut names = vec!["SkillAgent", "type SkillAgentOptions"];
    names.extend(agent.needs_on_message.then_some("type Handler"));
    let mut cards = vec!["CARD"];
    cards.extend(agent.extended_card.as_ref().map(|_| "EXTENDED_CARD"));
    let mut own = statement("import", &cards, "./card.js");
    if !agent.skills.is_empty() {
        names.extend(["type SkillContext", "type SkillHandler"]);
        own = format!("{own}{SKILLS}{TYPES}");
    }
    let imports =
        bindings.version_check().to_owned() + &statement("import", &names, &bindings.of("server"));
    let imports = format!("{imports}{own}\nexport * from \"./card.js\";\n");
    File::render("server.ts", &nodes::TypeScriptServer { agent, imports })
}

/// An import or export of names with its line end, or nothing if there are none.
fn statement(keyword: &str, names: &[&str], module: &str) -> String {
    let mut names = Vec::from_iter(names.iter().map(|&name| name.to_owned()));
    names.sort_by_cached_key(|name| name.trim_start_matches("type ").to_lowercase());
    if names.is_empty() {
        return String::new();
    }
    let (open, close) = (
        format!("{keyword} {{ "),
        format!(" }} from {};", quote(module)),
    );
    layout::list(&open, &names, &close, WIDTH, "", INDENT) + "\n"
}
