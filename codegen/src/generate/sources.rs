//! Loads the targets' sources: local ones as they are, and remote ones as an output recorded them.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Target;
use crate::contract::Agent;
use crate::emit::{File, Language, Purpose};
use crate::source::Snapshot;
use crate::{Error, Result, SourceSpec};

/// The file in an output folder that holds a copy of each remote source.
const LOCK_FILE: &str = ".a2a-codegen.lock";

/// The remote sources that an output was made from.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Lock {
    sources: BTreeMap<String, Snapshot>,
}

impl Lock {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(LOCK_FILE);
        let Some(text) = crate::output::read(&path)? else {
            return Ok(Self::default());
        };
        serde_json::from_str(&text).map_err(|cause| {
            let cause = format!("{cause}; to write it again, delete it or run with --update");
            Error::at(path.display(), cause)
        })
    }

    pub fn file(&self) -> Option<File> {
        (!self.sources.is_empty()).then(|| File::json(LOCK_FILE, &serde_json::json!(self)))
    }
}

/// Reads each source once, however many targets have it.
pub(super) struct Loader<'a> {
    /// What each target's folder holds, unless it is to be updated.
    locks: Vec<Lock>,
    loaded: Vec<Loaded<'a>>,
}

struct Loaded<'a> {
    spec: &'a SourceSpec,
    agent: Agent,
    snapshot: Snapshot,
    is_replayed: bool,
}

impl<'a> Loader<'a> {
    pub fn new(targets: &[Target]) -> Result<Self> {
        let is_remote = |spec: &SourceSpec| spec.source().is_ok_and(|it| it.is_remote());
        let locks = targets.iter().map(|target| {
            match !target.update && target.sources.iter().any(is_remote) {
                true => Lock::read(&target.out),
                false => Ok(Lock::default()),
            }
        });
        Ok(Self {
            locks: locks.collect::<Result<_>>()?,
            loaded: Vec::new(),
        })
    }

    /// The agents of the target at `index`, and their record. Reports all faulty sources together.
    pub fn load(&mut self, index: usize, target: &'a Target) -> Result<(Vec<Agent>, Lock)> {
        let mut lock = Lock::default();
        let is_only_stubs = target.purpose == Purpose::Project
            && matches!(
                target.language,
                Language::Python | Language::TypeScript | Language::Rust
            );
        let agents = all(target.sources.iter().map(|spec| {
            let source = spec.source()?;
            let key = source.is_remote().then(|| source.key());
            // A new target follows the others, so that all have the same version.
            let mut locks = std::iter::once(&self.locks[index]).chain(&self.locks);
            let recorded = locks.find_map(|lock| lock.sources.get(key.as_ref()?));
            let loaded = self.one(spec, recorded.filter(|_| !target.update).cloned())?;
            lock.sources
                .extend(key.map(|key| (key, loaded.snapshot.clone())));
            let agent = loaded.agent.clone();
            Ok(if is_only_stubs {
                agent
            } else {
                agent.unfolded()
            })
        }))?;
        Ok((agents, lock))
    }

    fn one(&mut self, spec: &'a SourceSpec, recorded: Option<Snapshot>) -> Result<&Loaded<'a>> {
        let is_same = |it: &Loaded| match &recorded {
            Some(snapshot) => it.spec == spec && it.snapshot == *snapshot,
            None => it.spec == spec && !it.is_replayed,
        };
        let position = self.loaded.iter().position(is_same);
        if position.is_none() {
            let (agent, snapshot) = spec.load_from(recorded.as_ref())?;
            self.loaded.push(Loaded {
                spec,
                agent,
                snapshot,
                is_replayed: recorded.is_some(),
            });
        }
        Ok(&self.loaded[position.unwrap_or(self.loaded.len() - 1)])
    }

    /// What was odd about the sources.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let reports = self.loaded.iter().map(|it| &it.agent.warnings);
        reports.filter(|it| !it.is_empty()).map(|it| it.to_string())
    }

    /// The sources that were read from a record.
    pub fn replayed(&self) -> impl Iterator<Item = String> {
        let replayed = self.loaded.iter().filter(|it| it.is_replayed);
        replayed.filter_map(|it| Some(it.spec.source().ok()?.to_string()))
    }
}

/// Every agent, or the faults of all that have any.
fn all(results: impl Iterator<Item = Result<Agent>>) -> Result<Vec<Agent>> {
    let (mut agents, mut faults) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(agent) => agents.push(agent),
            Err(error) => faults.push(error.to_string()),
        }
    }
    if faults.is_empty() {
        Ok(agents)
    } else {
        Err(Error::report(&faults.join("\n")))
    }
}
