//! The emitters. Each is a pure function from the IR to a list of files.

mod callers;
mod dense;
mod descriptors;
pub(crate) mod json_schema;
pub(crate) mod layout;
mod markdown;
pub(crate) mod modules;
mod proto;
pub(crate) mod python;
mod release;
pub(crate) mod rust;
pub(crate) mod sharing;
pub(crate) mod skills;
mod tables;
pub(crate) mod typescript;
mod unused_functions;
mod unused_rows;

use a2a_types::tables::grpc;
use askama::Template;
use schemars::JsonSchema;
use serde::Deserialize;

pub use self::descriptors::descriptors;
use crate::contract::Agent;
use crate::ir::Protocol;
use crate::ir::names::Case;
use crate::{Error, Result};

/// The name of the package that holds the protocol's bindings, in every language.
pub(crate) const BINDINGS: &str = "a2a-bindings";

/// What can be generated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Language {
    /// A Cargo package
    Rust,
    /// An npm package
    #[value(name = "typescript")]
    #[serde(rename = "typescript")]
    TypeScript,
    /// A Python distribution
    Python,
    /// JSON Schema, OpenAPI and Agent Cards
    JsonSchema,
    /// The protocol as a2a.proto, for gRPC
    Proto,
    /// A reference page for each agent's consumers
    Markdown,
}

impl Language {
    /// Whether its output is a package with a manifest.
    pub(crate) fn has_packages(self) -> bool {
        matches!(self, Self::Rust | Self::TypeScript | Self::Python)
    }

    /// What installing or building an output leaves in its folder, as patterns for git.
    pub(crate) fn built_files(self) -> &'static [&'static str] {
        match self {
            Self::Rust => &["/target/", "/Cargo.lock"],
            Self::TypeScript => &["/dist/", "/node_modules/", "/*.tgz"],
            Self::Python => &["__pycache__/", "/dist/", "/.venv/"],
            Self::JsonSchema | Self::Proto | Self::Markdown => &[],
        }
    }
}

/// A generated file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// Relative to the output folder, with `/` between its parts.
    pub path: String,
    pub text: String,
}

impl File {
    pub(crate) fn new(path: impl Into<String>, text: &str) -> Self {
        Self {
            path: path.into(),
            text: format!("{}\n", text.trim()),
        }
    }

    pub(crate) fn render(path: impl Into<String>, template: &impl Template) -> Result<Self> {
        Ok(Self::new(path, &template.render().map_err(Error::new)?))
    }

    pub(crate) fn json(path: impl Into<String>, value: &serde_json::Value) -> Self {
        Self::new(path, &format!("{value:#}"))
    }

    fn under(self, folder: &str) -> Self {
        Self {
            path: format!("{folder}/{}", self.path),
            ..self
        }
    }
}

/// Where a package comes from, when the output does not hold a copy of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Dependency {
    /// A folder, relative to the output folder.
    Path(String),
    Git {
        url: String,
        /// A commit, tag or branch.
        rev: Option<String>,
        /// The package's folder in the repository. Only Python needs it.
        subdirectory: Option<String>,
    },
    /// [Shared](Purpose::Shared) bindings in the team's own registry.
    Registry {
        package: String,
        /// The lowest version, which any compatible one may replace, or the ecosystem's own range.
        version: String,
        /// The name of a Cargo registry. pip and npm are told of theirs outside the manifest.
        registry: Option<String>,
    },
}

/// What a package is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    /// A part of the project that generates it, with everything in it.
    #[default]
    Project,
    /// One agent's client, for a registry. It claims no name but its own.
    Client,
    /// The bindings alone, for a registry. It claims no name but its own.
    Shared,
}

/// All that one output folder is to hold.
#[derive(Default)]
pub struct Package<'a> {
    /// If unset: `a2a-bindings` with no agent, else the first agent's name with `-a2a`.
    pub name: Option<&'a str>,
    pub agents: &'a [Agent],
    pub purpose: Purpose,
    /// If unset: the contract's for a client, else that of the bindings.
    pub version: Option<&'a str>,
    /// An SPDX expression. If unset: none for a client, else that of the bindings.
    pub license: Option<&'a str>,
    /// Where the bindings come from, if not from the output.
    pub bindings: Option<&'a Dependency>,
    /// Where the Rust bindings get `a2a-types`, if not from the output.
    pub a2a_types: Option<&'a Dependency>,
}

impl Package<'_> {
    /// The files of this package in one language.
    pub fn emit(&self, language: Language) -> Result<Vec<File>> {
        self.emit_with(language, &Protocol::load()?)
    }

    /// Like [`emit`](Self::emit), with the protocol that all packages of a run share.
    pub(crate) fn emit_with(&self, language: Language, protocol: &Protocol) -> Result<Vec<File>> {
        modules::check(self.agents)?;
        let mut files = match language {
            Language::Rust => rust::package(self, protocol),
            Language::TypeScript => typescript::package(self, protocol),
            Language::Python => python::package(self, protocol),
            Language::JsonSchema => json_schema::package(self, protocol),
            Language::Markdown => Ok(markdown::package(self)),
            Language::Proto => Ok(vec![proto::file(protocol)?]),
        }?;
        if self.purpose == Purpose::Client && self.bindings.is_none() {
            unused_functions::remove(&mut files);
        }
        Ok(files)
    }

    /// The name in the package's manifest.
    pub fn name(&self) -> String {
        match (self.name, self.agents.first()) {
            (Some(name), _) => name.to_owned(),
            (None, Some(agent)) => {
                let stem = agent.module.clone();
                format!(
                    "{}-a2a",
                    kebab(&stem.unwrap_or_else(|| Case::Snake.apply(&agent.id)))
                )
            }
            (None, None) => BINDINGS.to_owned(),
        }
    }

    /// The agent whose client package this is, if it is one.
    fn client_of(&self) -> Option<&Agent> {
        self.agents
            .first()
            .filter(|_| self.purpose == Purpose::Client)
    }

    /// Whether a card lists a gRPC interface. A client package has that binding only then.
    fn has_grpc(&self) -> bool {
        let mut interfaces = self.agents.iter().flat_map(|it| &it.interfaces);
        interfaces.any(|it| it.protocol_binding.eq_ignore_ascii_case(grpc::BINDING))
    }

    /// Whether a type has conditions, which take a JSON Schema validator.
    fn has_conditions(&self) -> bool {
        let mut types = self.agents.iter().map(|it| &it.types);
        types.any(|it| !it.conditions.schemas.is_empty())
    }

    /// Each agent with its module's name, in snake case. The name is the same in every language.
    pub fn modules(&self) -> impl Iterator<Item = (String, &Agent)> {
        self.agents.iter().map(|it| (modules::name(it), it))
    }
}

/// A module's name as a part of a path or a package name.
pub(crate) fn kebab(module: &str) -> String {
    module.replace('_', "-")
}

/// The runtime's manifest, and its other files.
fn runtime(language: &str, manifest: &str) -> (String, Vec<File>) {
    let mut files = crate::embedded::runtime(language);
    let position = files.iter().position(|(path, _)| path == manifest);
    let manifest = position
        .map(|position| files.remove(position).1)
        .unwrap_or_default();
    let files = files.into_iter().map(|(path, text)| File { path, text });
    (manifest, files.collect())
}

/// Undoes the line ends of a checkout on Windows. Any other text is not copied.
pub(crate) fn with_unix_lines(text: String) -> String {
    match text.contains('\r') {
        true => text.replace("\r\n", "\n"),
        false => text,
    }
}

fn parse_toml(text: &str) -> Result<toml_edit::DocumentMut> {
    text.parse().map_err(Error::new)
}
