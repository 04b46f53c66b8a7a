//! Generating: from sources to a folder.

mod build_script;
mod settings;
mod sources;

use std::path::{Component, Path, PathBuf};

use crate::contract::Agent;
use crate::emit::{self, Dependency, File, Language, Package, Purpose};
use crate::ir::Protocol;
use crate::output::{self, Change, Output};
use crate::{Error, Result, SourceSpec};
pub use build_script::{build, build_agents, build_sources};
use sources::Loader;

/// One folder to generate.
///
/// ```
/// use a2a_codegen::{Language, Target};
///
/// let folder = tempfile::tempdir().unwrap();
/// let target = Target::new(Language::Python, folder.path());
/// target.generate()?;
/// assert!(target.plan()?.changes.is_empty());
/// # Ok::<(), a2a_codegen::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Target {
    pub language: Language,
    pub out: PathBuf,
    /// Contracts, cards and agents' URLs. With none, the output is the protocol's bindings alone.
    pub sources: Vec<SourceSpec>,
    /// Reads remote sources again, rather than the copies that the output has recorded.
    pub update: bool,
    /// The name in the output's manifest.
    pub package: Option<String>,
    pub purpose: Purpose,
    /// The version in the output's manifest.
    pub version: Option<String>,
    /// The licence in the output's manifest, as an SPDX expression.
    pub license: Option<String>,
    /// Where the bindings come from, if the output is not to hold a copy.
    pub bindings: Option<Dependency>,
    /// Where the Rust bindings get `a2a-types`, if the output is not to hold a copy.
    pub a2a_types: Option<Dependency>,
}

/// What generating would do.
#[derive(Debug, Default)]
pub struct Plan {
    /// Empty if the output is up to date.
    pub changes: Vec<Change>,
    /// What was odd about the sources, as text for the user.
    pub warnings: Vec<String>,
    /// The remote sources that were read from an output's record.
    pub recorded: Vec<String>,
    outputs: Vec<Output>,
}

impl Plan {
    /// Plans several targets, so that a fault in any of them stops all before anything is written.
    pub fn of(targets: &[Target]) -> Result<Self> {
        let mut plan = Self::default();
        let mut loader = Loader::new(targets)?;
        let protocol = Protocol::load()?;
        for (index, target) in targets.iter().enumerate() {
            if targets[..index]
                .iter()
                .any(|other| normalized(&other.out) == normalized(&target.out))
            {
                return Err(Error::at(
                    target.out.display(),
                    "two targets have this output folder",
                ));
            }
            settings::check(target).map_err(|cause| Error::at(target.out.display(), cause))?;
            let (mut agents, lock) = loader.load(index, target)?;
            emit::sharing::share_types(&mut agents);
            if target.language == Language::Python && target.purpose == Purpose::Project {
                let shadowing = agents.iter().filter_map(emit::modules::shadowing);
                plan.warnings.extend(shadowing.map(|it| it.to_string()));
            }
            let mut files = target.files(&agents, &protocol)?;
            files.extend(lock.file());
            let output = Output::new(&target.out, files)?;
            plan.changes.extend(output.changes()?);
            plan.outputs.push(output);
        }
        plan.warnings.extend(loader.warnings());
        plan.recorded.extend(loader.replayed());
        Ok(plan)
    }

    /// Writes the changes. Files that are up to date are not touched.
    pub fn apply(&self) -> Result<()> {
        output::apply(&self.outputs)
    }
}

impl Target {
    pub fn new(language: Language, out: impl Into<PathBuf>) -> Self {
        let out = out.into();
        Self {
            language,
            out,
            sources: Vec::new(),
            update: false,
            package: None,
            purpose: Purpose::Project,
            version: None,
            license: None,
            bindings: None,
            a2a_types: None,
        }
    }

    /// Adds a contract, a card or an agent's URL.
    #[must_use]
    pub fn source(mut self, source: impl Into<SourceSpec>) -> Self {
        self.sources.push(source.into());
        self
    }

    /// Compares the folder with what it should hold. Writes nothing.
    pub fn plan(&self) -> Result<Plan> {
        Plan::of(std::slice::from_ref(self))
    }

    /// Brings the folder up to date.
    pub fn generate(&self) -> Result<()> {
        self.plan()?.apply()
    }

    fn files(&self, agents: &[Agent], protocol: &Protocol) -> Result<Vec<File>> {
        let package = Package {
            name: self.package.as_deref(),
            agents,
            purpose: self.purpose,
            version: self.version.as_deref(),
            license: self.license.as_deref(),
            bindings: self.bindings.as_ref(),
            a2a_types: self.a2a_types.as_ref(),
        };
        let mut files = package.emit_with(self.language, protocol)?;
        files.extend(output::git_files(&files, self.language.built_files()));
        Ok(files)
    }
}

/// An absolute path without `.` and `..`. It need not exist.
pub(crate) fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in std::path::absolute(path)
        .as_deref()
        .unwrap_or(path)
        .components()
    {
        match component {
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}
