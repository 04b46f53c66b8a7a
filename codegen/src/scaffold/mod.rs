//! Starts projects that run at once.
//!
//! A project is up to four folders of plain files, each laid over the one before:
//! `common/scaffold/shared`, `LANGUAGE/scaffold/shared`, `common/scaffold/TEMPLATE` and
//! `LANGUAGE/scaffold/TEMPLATE`. The chat templates have the two `chat` folders under their own.
//! All are written for an agent called `sample-name`.

mod contract;
mod folder;
mod outline;
mod placeholders;
pub(crate) mod requests;
mod snippets;

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::ValueEnum;

use crate::emit::kebab;
use crate::generate::normalized;
use crate::ir::names::Case;
use crate::{Config, Error, Plan, Result};
use contract::Contract;
use placeholders::Placeholders;
pub use snippets::Snippets;

/// A project's own files: their text, by their paths.
type Files = BTreeMap<String, String>;

/// A template's file whose text goes at the end of the README.
const README_SECTIONS: &str = "README.sections.md";

/// The languages that projects are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ProjectLanguage {
    /// A Cargo package
    Rust,
    /// An npm package
    #[value(name = "typescript")]
    TypeScript,
    /// A Python project
    Python,
}

impl ProjectLanguage {
    /// What installs a new project's dependencies, unless its build does.
    pub fn install_command(self) -> Option<&'static str> {
        match self {
            Self::Rust => None,
            Self::TypeScript => Some("npm install"),
            Self::Python => {
                Some("python -m venv .venv && . .venv/bin/activate && pip install -e .")
            }
        }
    }
}

/// The kinds of project.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Template {
    /// An agent that echoes text and has one typed skill
    #[default]
    Agent,
    /// An agent that finds other agents and hands work to them
    Orchestrator,
    /// An agent with which others register, and through which they are found
    Registry,
    /// A chat agent on Pydantic AI
    PydanticAi,
    /// A chat agent on LangGraph
    Langgraph,
    /// A chat agent on the AI SDK
    AiSdk,
}

impl Template {
    fn is_chat(self) -> bool {
        matches!(self, Self::PydanticAi | Self::Langgraph | Self::AiSdk)
    }
}

/// A project to create.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Project {
    pub language: ProjectLanguage,
    pub folder: PathBuf,
    pub template: Template,
    /// A contract, a card or an agent's URL to implement, in place of the template's contract.
    pub source: Option<String>,
}

impl Project {
    /// The starter agent, named after its folder.
    pub fn new(language: ProjectLanguage, folder: impl Into<PathBuf>) -> Self {
        Self {
            language,
            folder: folder.into(),
            template: Template::Agent,
            source: None,
        }
    }

    /// Writes the project, or nothing at all. Returns what was odd about its contract.
    pub fn create(&self) -> Result<Vec<String>> {
        folder::require_empty(&self.folder)?;
        let files = self.files()?;
        folder::fill(&self.folder, &files, || {
            let plan = Plan::of(&Config::targets(&self.folder.join(Config::FILE))?)?;
            plan.apply()?;
            Ok(plan.warnings)
        })
    }

    fn files(&self) -> Result<Files> {
        let mut files = layer(self.language, "shared");
        let contract = match &self.source {
            Some(_) if self.template != Template::Agent => {
                return Err(Error::new(
                    "only the agent template can start from a source",
                ));
            }
            Some(source) => Contract::copy(source)?,
            None => {
                let mut own = self.template_files()?;
                let text = own.remove(contract::PATH).unwrap_or_default();
                let sections = own.remove(README_SECTIONS).unwrap_or_default();
                files.extend(own);
                files
                    .entry("README.md".into())
                    .or_default()
                    .push_str(&sections);
                Contract::for_editors(&text.replace(placeholders::NAME, &self.name()))?
            }
        };
        let placeholders = Placeholders::new(self.language, &contract)?;
        for text in files.values_mut() {
            *text = placeholders.fill(text);
        }
        if self.source.is_some() {
            files.extend(outline::files(self.language, &contract.agent)?);
        }
        files.extend(contract.files);
        Ok(files)
    }

    fn template_files(&self) -> Result<Files> {
        let template = word(&self.template);
        let has_it = |it: &&ProjectLanguage| !embedded(&word(*it), &template).is_empty();
        if has_it(&&self.language) {
            let chat = self.template.is_chat().then_some("chat");
            let names = chat.into_iter().chain([template.as_str()]);
            return Ok(names.flat_map(|it| layer(self.language, it)).collect());
        }
        let languages = ProjectLanguage::value_variants().iter().filter(has_it);
        let languages = Vec::from_iter(languages.map(word)).join(" or ");
        Err(Error::new(format_args!(
            "the {template} template needs --lang {languages}"
        )))
    }

    fn name(&self) -> String {
        let folder = normalized(&self.folder);
        let name = folder.file_name().unwrap_or("agent".as_ref());
        kebab(&Case::Snake.apply(&name.to_string_lossy()))
    }
}

/// A value as the command line spells it, which is also the name of its folder.
fn word(value: &impl ValueEnum) -> String {
    let value = value.to_possible_value();
    value.map(|it| it.get_name().to_owned()).unwrap_or_default()
}

fn embedded(owner: &str, name: &str) -> Vec<(String, String)> {
    crate::embedded::scaffold(&format!("{owner}/scaffold/{name}"))
}

fn layer(language: ProjectLanguage, name: &str) -> Files {
    let files = [embedded("common", name), embedded(&word(&language), name)];
    files.into_iter().flatten().collect()
}
