//! Generating from a Cargo build script.

use std::path::Path;
use std::{fs, io};

use super::Target;
use super::sources::Loader;
use crate::contract::Agent;
use crate::emit::{self, File, Language, Package};
use crate::output::{self, Output};
use crate::{Error, Result, SourceSpec};

/// For a build script: writes a module for each source to `$OUT_DIR/agents.rs`, and has Cargo run
/// the script again when a source changes. The crate depends on `a2a-bindings` and `serde`.
///
/// ```no_run
/// fn main() -> a2a_codegen::Result<()> {
///     a2a_codegen::build(["finance.a2a.yaml"])
/// }
/// ```
pub fn build(sources: impl IntoIterator<Item = impl AsRef<str>>) -> Result<()> {
    build_sources(sources.into_iter().map(|it| SourceSpec::from(it.as_ref())))
}

/// Like [`build`], for sources that have settings, such as a module name or a token.
///
/// URLs and repositories are recorded in `.a2a-codegen.lock` beside `Cargo.toml`, and are read from
/// there until that file is deleted.
pub fn build_sources(sources: impl IntoIterator<Item = SourceSpec>) -> Result<()> {
    // Cargo runs a build script in its package's folder.
    let mut target = Target::new(Language::Rust, "");
    target.sources.extend(sources);
    let (agents, lock) = Loader::new(std::slice::from_ref(&target))?.load(0, &target)?;
    build_agents(agents)?;
    let Some(File { path, text }) = lock.file() else {
        return Ok(());
    };
    println!("cargo::rerun-if-changed={path}");
    // A dependency's folder may be read-only, which is no reason to fail its build.
    if output::read(Path::new(&path))?.as_ref() != Some(&text)
        && let Err(cause) = replace(&path, &text)
    {
        println!("cargo::warning={path} could not be written: {cause}");
    }
    Ok(())
}

/// Whole or not at all, since an editor's build may be reading it.
fn replace(path: &str, text: &str) -> io::Result<()> {
    let draft = format!("{path}.{}", std::process::id());
    let replaced = fs::write(&draft, text).and_then(|()| fs::rename(&draft, path));
    replaced.inspect_err(|_| _ = fs::remove_file(&draft))
}

/// Like [`build`], for agents that are already loaded, such as those made from Rust types.
pub fn build_agents(agents: impl IntoIterator<Item = Agent>) -> Result<()> {
    let folder = std::env::var_os("OUT_DIR")
        .ok_or_else(|| Error::new("only a build script can call this"))?;
    let mut agents = Vec::from_iter(agents);
    emit::sharing::share_types(&mut agents);
    for file in agents.iter().flat_map(|agent| &agent.files) {
        println!(
            "cargo::rerun-if-changed={}",
            crate::printable(&file.display().to_string())
        );
    }
    for agent in &agents {
        agent
            .warnings
            .to_string()
            .lines()
            .for_each(|line| println!("cargo::warning={line}"));
    }
    let package = Package {
        agents: &agents,
        ..Package::default()
    };
    let file = File::new("agents.rs", &emit::rust::modules(&package)?);
    output::apply(&[Output::new(Path::new(&folder), vec![file])?])
}
