//! A project: what it generates, which of its files matter, and how its agent starts.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use a2a_codegen::contract::Agent;
use a2a_codegen::scaffold::ProjectLanguage;
use a2a_codegen::source::Source;
use a2a_codegen::{Config, Error, Plan, Result};
use tokio::process::Command;

use super::watch::Watched;

const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const OWN_PYTHON: &str = if cfg!(windows) {
    ".venv/Scripts/python.exe"
} else {
    ".venv/bin/python"
};

pub struct Project {
    config: PathBuf,
    folder: PathBuf,
    command: Vec<OsString>,
    /// Where the command runs: one that the user gave, runs where they gave it.
    working_folder: PathBuf,
    /// The files that the contracts were last read from.
    contracts: Vec<PathBuf>,
    has_contract: bool,
}

impl Project {
    pub fn new(config: PathBuf, command: Vec<OsString>) -> Result<Self> {
        let absolute = config
            .canonicalize()
            .map_err(|it| Error::at(config.display(), it))?;
        let folder = absolute.with_file_name("");
        let (command, working_folder) = match command.is_empty() {
            true => (usual_command(&folder)?, folder.clone()),
            false => (command, env::current_dir().map_err(Error::new)?),
        };
        Ok(Self {
            config,
            folder,
            command,
            working_folder,
            contracts: Vec::new(),
            has_contract: false,
        })
    }

    /// Brings the output up to date, and returns the agent of the first contract that is a file.
    pub fn generate(&mut self) -> Result<Option<Agent>> {
        let targets = Config::targets(&self.config)?;
        let plan = Plan::of(&targets)?;
        for warning in &plan.warnings {
            eprintln!("{warning}");
        }
        plan.apply()?;
        let sources = targets.iter().flat_map(|target| &target.sources);
        let local = sources.filter(|it| matches!(it.source(), Ok(Source::File(_))));
        let agents = local.map(|it| it.load()).collect::<Result<Vec<_>>>()?;
        self.contracts = agents.iter().flat_map(|it| it.files.clone()).collect();
        self.has_contract = !agents.is_empty();
        Ok(agents.into_iter().next())
    }

    pub fn has_contract(&self) -> bool {
        self.has_contract
    }

    pub fn watched(&self) -> Watched {
        // A config that cannot be read is reported by `generate`, and is watched all the same.
        let targets = Config::targets(&self.config).unwrap_or_default();
        let sources = targets.iter().flat_map(|target| &target.sources);
        let sources = sources.map(|it| PathBuf::from(&it.location));
        let outputs = targets.iter().filter_map(|it| it.out.canonicalize().ok());
        Watched {
            folder: self.folder.clone(),
            files: sources
                .chain(self.contracts.clone())
                .chain([self.config.clone()])
                .collect(),
            outputs: outputs.collect(),
        }
    }

    /// How to install the dependencies of a project that `new` wrote, if its folder has none.
    pub fn missing_install(&self) -> Option<&'static str> {
        let has = |name| self.folder.join(name).exists();
        if has("agent/__main__.py") && !has(OWN_PYTHON) {
            ProjectLanguage::Python.install_command()
        } else if has("package.json") && !has("node_modules") {
            ProjectLanguage::TypeScript.install_command()
        } else {
            None
        }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .current_dir(&self.working_folder);
        // Python would hold back what it prints to a pipe.
        command.env("PYTHONUNBUFFERED", "1");
        command
    }
}

/// What starts a project that `new` wrote.
fn usual_command(folder: &Path) -> Result<Vec<OsString>> {
    let has = |name| folder.join(name).exists();
    let python = match has(OWN_PYTHON) {
        true => folder.join(OWN_PYTHON).into(),
        false => PYTHON.into(),
    };
    if has("agent/__main__.py") {
        Ok(vec![python, "-m".into(), "agent".into()])
    } else if has("Cargo.toml") {
        Ok(vec!["cargo".into(), "run".into()])
    } else if has("package.json") {
        Ok(vec![NPM.into(), "start".into()])
    } else {
        Err(Error::new(
            "say what starts the agent, as in `a2a-codegen dev -- python main.py`",
        ))
    }
}
