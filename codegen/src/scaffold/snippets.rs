//! Code that makes one call of an agent, to copy.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::placeholders::module_name;
use super::requests::{quoted, send_to};
use crate::contract::{Agent, Skill};
use crate::emit::layout::{self, quote};
use crate::emit::skills::{Methods, Stubs, type_name};
use crate::emit::{Package, kebab, python, rust, typescript};
use crate::ir::Kind;

/// One call in each language. Those for a typed skill use the generated client.
#[derive(Clone, Debug)]
pub struct Snippets {
    pub python: String,
    pub typescript: String,
    pub rust: String,
    /// For `a2a-codegen call`, in a POSIX shell.
    pub command: String,
    /// For a POSIX shell.
    pub curl: String,
}

struct Call<'a> {
    agent: &'a Agent,
    url: &'a str,
    skill: Option<&'a Skill>,
    input: &'a Value,
    metadata: Option<&'a Value>,
    text: &'a str,
    is_secured: bool,
}

/// What generated code calls a typed skill and its parts.
struct Names {
    client: String,
    blocking_client: String,
    method: String,
    input: String,
}

impl Snippets {
    /// Calls the agent at `url`: a typed skill with `input` and `metadata`, and anything else with
    /// `text`.
    pub fn new(
        agent: &Agent,
        url: &str,
        skill: Option<&Skill>,
        input: Option<&Value>,
        metadata: Option<&Value>,
        text: Option<&str>,
    ) -> Self {
        let is_guarded = |it: &Skill| it.extended_only || !it.security.is_empty();
        let call = Call {
            agent,
            url,
            skill,
            input: input.unwrap_or(&Value::Null),
            metadata: metadata.filter(|it| it.as_object().is_some_and(|it| !it.is_empty())),
            text: text.unwrap_or("Hello"),
            is_secured: !agent.card.security_requirements.is_empty()
                || skill.is_some_and(is_guarded),
        };
        Self {
            python: call.python(),
            typescript: call.typescript(),
            rust: call.rust(),
            command: call.command(),
            curl: call.curl(),
        }
    }
}

impl Call<'_> {
    fn names(&self, methods: &Methods) -> Option<Names> {
        let (stubs, id) = (Stubs::new(self.agent, methods), &self.skill?.id);
        let typed = stubs.typed.iter().find(|it| it.skill.id == *id)?;
        Some(Names {
            method: typed.method.clone(),
            input: type_name(typed.input).to_owned(),
            client: stubs.client.clone(),
            blocking_client: stubs.blocking_client.clone(),
        })
    }

    fn package(&self) -> String {
        let agents = std::slice::from_ref(self.agent);
        Package {
            agents,
            ..Package::default()
        }
        .name()
    }

    /// The command that writes the package which a snippet imports.
    fn generate(&self, language: &str) -> String {
        let url = quoted(self.url);
        format!("a2a-codegen generate {url} --lang {language} --out generated")
    }

    fn if_secured(&self, code: &'static str) -> &'static str {
        if self.is_secured { code } else { "" }
    }

    fn if_metadata(&self, code: impl Fn(&Value) -> String) -> String {
        self.metadata.map(code).unwrap_or_default()
    }

    fn python(&self) -> String {
        let (imports, client, call) = match self.names(&python::agent::METHODS) {
            Some(names) => {
                let (module, client) = (module_name(self.agent), names.blocking_client);
                let mut imports = BTreeSet::from([client.clone()]);
                let mut typed = |name: &str, value| {
                    let value = python::syntax::JSON.literal(value, "    ");
                    match self.agent.types.definitions.get(name).map(|it| &it.kind) {
                        Some(Kind::Object(_)) => {
                            imports.insert(name.to_owned());
                            format!("{name}.model_validate({value})")
                        }
                        _ => value,
                    }
                };
                let request = typed(&names.input, self.input);
                let payload = self.skill.and_then(|it| it.input_metadata.as_ref());
                let metadata = (payload.zip(self.metadata))
                    .map(|(payload, it)| format!(", metadata={}", typed(type_name(payload), it)));
                let call = format!(
                    "request = {request}\n    print(agent.{}(request{}).result())",
                    names.method,
                    metadata.unwrap_or_default(),
                );
                let imports = Vec::from_iter(imports).join(", ");
                (format!("from {module} import {imports}"), client, call)
            }
            None => (
                "from a2a_bindings import BlockingClient".to_owned(),
                "BlockingClient".to_owned(),
                format!("print(agent.send({}).text)", quote(self.text)),
            ),
        };
        format!(
            "# {}\n{}{imports}\n\nwith {client}.connect({}{}) as agent:\n    {call}\n",
            self.generate("python"),
            self.if_secured("import os\n\n"),
            quote(self.url),
            self.if_secured(", credentials=os.environ[\"A2A_CREDENTIAL\"]"),
        )
    }

    fn typescript(&self) -> String {
        let package = self.package();
        let literal = |value: &Value| typescript::syntax::JSON.literal(value, "");
        let (imports, client, call) = match self.names(&typescript::agent::METHODS) {
            Some(Names { client, method, .. }) => (
                format!(
                    "{{ {client} }} from \"{package}/{}\"",
                    kebab(&module_name(self.agent))
                ),
                client,
                format!(
                    "await agent.{method}({}{})",
                    literal(self.input),
                    self.if_metadata(|it| format!(", {}", literal(&json!({"metadata": it})))),
                ),
            ),
            None => (
                format!("{{ Client, textOf }} from \"{package}\""),
                "Client".to_owned(),
                format!("textOf(await agent.send({}))", quote(self.text)),
            ),
        };
        format!(
            "// {}\nimport {imports};\n\nconst agent = await {client}.connect({}{});\n\
            const result = {call};\nconsole.log(result);\n",
            self.generate("typescript"),
            quote(self.url),
            self.if_secured(", {\n  credentials: process.env.A2A_CREDENTIAL ?? \"\",\n}"),
        )
    }

    fn rust(&self) -> String {
        let package = self.package().replace('-', "_");
        let typed = |value: &Value| {
            let json = rust_json(value);
            format!("serde_json::from_value(serde_json::json!({json}))?")
        };
        let (import, call) = match self.names(&rust::agent::METHODS) {
            Some(Names { client, method, .. }) => (
                format!("use {package}::{}::{client};\n", module_name(self.agent)),
                format!(
                    "let request = {};\n    \
                    let result = {client}::new(client).{}(request){}.await?;",
                    typed(self.input),
                    rust::syntax::ident(&method),
                    self.if_metadata(|it| format!(".with_metadata({})", typed(it))),
                ),
            ),
            None => (
                String::new(),
                format!("let result = client.send({:?}).await?;", self.text),
            ),
        };
        format!(
            "// {}\n{import}use {package}::{{Client, HandlerError}};\n\n#[tokio::main]\n\
            async fn main() -> Result<(), HandlerError> {{\n    \
            let client = Client::builder(){}\n        .connect({:?})\n        .await?;\n    \
            {call}\n    println!(\"{{result:?}}\");\n    Ok(())\n}}\n",
            self.generate("rust"),
            self.if_secured("\n        .credentials(std::env::var(\"A2A_CREDENTIAL\")?)"),
            self.url,
        )
    }

    fn command(&self) -> String {
        let skill = self.skill.map(|it| format!(" {}", quoted(&it.id)));
        let content = match self.skill.and_then(|it| it.input.as_ref()) {
            Some(_) => format!("--data {}", quoted(&layout::json(self.input))),
            None => format!("--text {}", quoted(self.text)),
        };
        let (url, skill) = (quoted(self.url), skill.unwrap_or_default());
        let metadata = self.if_metadata(|it| format!(" --metadata {}", quoted(&layout::json(it))));
        format!("a2a-codegen call {url}{skill} \\\n  {content}{metadata}\n")
    }

    fn curl(&self) -> String {
        let part = match self.skill.and_then(|it| it.input.as_ref()) {
            Some(input) => json!({"mediaType": input.media_type, "data": self.input}),
            None => json!({"text": self.text}),
        };
        let security = self.skill.map_or(&[][..], |it| &it.security);
        let missing = || "# The agent does not speak A2A 1.0 over HTTP.".to_owned();
        send_to(self.agent, security, part, self.metadata).unwrap_or_else(missing) + "\n"
    }
}

/// A value for `json!`, whose strings and numbers are Rust's.
fn rust_json(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text:?}"),
        Value::Number(number) if number.as_i64().is_some_and(|it| i32::try_from(it).is_err()) => {
            format!("{number}_i64")
        }
        Value::Array(items) => format!(
            "[{}]",
            Vec::from_iter(items.iter().map(rust_json)).join(", ")
        ),
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| format!("{key:?}: {}", rust_json(value)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
        other => other.to_string(),
    }
}
