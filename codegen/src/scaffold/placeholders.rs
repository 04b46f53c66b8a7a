//! The words in a scaffold's files that stand for the project's own names.
//!
//! They are valid code where they stand, so linters can check the scaffolds as they are.

use toml_edit::DocumentMut;

use super::contract::Contract;
use super::requests::Requests;
use super::{ProjectLanguage, word};
use crate::contract::Agent;
use crate::emit::layout::quote;
use crate::emit::skills::Stubs;
use crate::emit::{kebab, modules, python};
use crate::{Error, Result};

/// The project's name, and in a template's contract the agent's.
pub(super) const NAME: &str = "sample-name";

/// Cargo has folders of these names beside the programs that it builds.
const CARGO_FOLDERS: [&str; 4] = ["build", "deps", "examples", "incremental"];

pub(super) struct Placeholders(Vec<(&'static str, String)>);

impl Placeholders {
    pub fn new(language: ProjectLanguage, contract: &Contract) -> Result<Self> {
        let agent = &contract.agent;
        let module = module_name(agent);
        // Types have the same names in every language.
        let stubs = Stubs::new(agent, &python::agent::METHODS);
        let requests = Requests::new(&stubs);
        let install = language.install_command().map(|it| format!("{it}\n"));
        let mut words = vec![
            (NAME, project_name(agent)),
            ("sample-path", kebab(&module)),
            ("sample_name", module),
            ("SampleNameAgent", stubs.server),
            ("SampleNameClient", stubs.client),
            ("SampleNameHandlers", stubs.handlers),
            ("sample-contract", contract.path.clone()),
            ("sample-language", word(&language)),
            ("sample-revision", revision()),
            ("sample-keys ", requests.environment),
            ("sample-requests", requests.commands),
            ("\"sample-dependencies\"", python_dependencies()?),
            ("sample-install\n", install.unwrap_or_default()),
        ];
        words.extend(readme_words(language).map(|(word, value)| (word, value.to_owned())));
        Ok(Self(words))
    }

    /// Goes through the text once, so that no value is taken for a placeholder.
    pub fn fill(&self, mut text: &str) -> String {
        let mut filled = String::with_capacity(text.len());
        while let Some(character) = text.chars().next() {
            let found = self.0.iter().find(|(word, _)| text.starts_with(word));
            match found {
                Some((_, value)) => filled.push_str(value),
                None => filled.push(character),
            }
            text = &text[found.map_or(character.len_utf8(), |(word, _)| word.len())..];
        }
        filled
    }
}

/// What differs by language in the READMEs that all languages share.
fn readme_words(language: ProjectLanguage) -> [(&'static str, &'static str); 5] {
    let (folder, extension, start, test, check) = match language {
        ProjectLanguage::Rust => ("src", "rs", "cargo run", "cargo test", "cargo check"),
        ProjectLanguage::TypeScript => ("src", "ts", "npm start", "npm test", "npm run build"),
        ProjectLanguage::Python => (
            "agent",
            "py",
            "python -m agent",
            "python -m unittest",
            "pip install -e \".[dev]\" && mypy",
        ),
    };
    [
        ("sample-folder", folder),
        ("sample-extension", extension),
        ("sample-start", start),
        ("sample-test", test),
        ("sample-check", check),
    ]
}

/// The option with which Cargo installs this very generator from its repository.
fn revision() -> String {
    match option_env!("A2A_CODEGEN_COMMIT") {
        Some(commit) => format!("--rev {commit}"),
        // It was built from the crate of a release, and each release has its tag.
        None => format!("--tag v{}", env!("CARGO_PKG_VERSION")),
    }
}

/// The agent's module in the generated package.
pub(super) fn module_name(agent: &Agent) -> String {
    modules::name(agent)
}

pub(super) fn project_name(agent: &Agent) -> String {
    match kebab(&module_name(agent)) {
        name if CARGO_FOLDERS.contains(&name.as_str()) => name + "-agent",
        name => name,
    }
}

/// What the Python bindings need to serve, as the items of a TOML array.
fn python_dependencies() -> Result<String> {
    let runtime = super::Files::from_iter(crate::embedded::runtime("python"));
    let manifest: DocumentMut = runtime["pyproject.toml"].parse().map_err(Error::new)?;
    let project = &manifest["project"];
    let extras = &project["optional-dependencies"];
    let lists = [
        &project["dependencies"],
        &extras["server"],
        &extras["postgres"],
    ];
    let items = lists.into_iter().filter_map(|it| it.as_array()).flatten();
    let mut requirements = Vec::from_iter(items.filter_map(|it| it.as_str()).map(quote));
    requirements.sort();
    Ok(requirements.join(",\n    "))
}
