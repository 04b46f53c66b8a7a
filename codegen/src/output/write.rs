//! Brings folders up to date, all of them or none.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::exclusion::{DeferredSignals, FolderLock};
use super::{Change, Output};
use crate::{Error, Result};

/// The folder inside an output where files are written before they take their places. Whatever a
/// killed run left in it goes with the next run.
pub(super) const STAGING: &str = ".a2a-codegen.tmp";

/// Updates the folders. Each is compared again under its lock, since another run may have written.
pub(crate) fn apply(outputs: &[Output]) -> Result<()> {
    let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
    let folders = outputs.iter().map(|output| output.folder.ancestors());
    let mut created = Vec::from_iter(folders.flat_map(|it| it.take_while(is_missing)));
    created.sort_unstable_by(|one, other| other.cmp(one));
    update(outputs).inspect_err(|_| {
        for folder in created {
            // The first error is the one to report.
            let _ = fs::remove_dir(folder);
        }
    })
}

fn update(outputs: &[Output]) -> Result<()> {
    let _locks = lock(outputs)?;
    let changes = outputs.iter().map(Output::changes_now);
    let changes = changes.collect::<Result<Vec<_>>>()?;
    let _signals = DeferredSignals::new().map_err(Error::new)?;
    let staged = outputs.iter().zip(&changes);
    let staged = staged.map(|(output, changes)| Staged::new(&output.folder, changes));
    let staged = staged.collect::<Result<Vec<_>>>()?;
    staged.iter().try_for_each(Staged::commit)
}

/// Takes the locks in one order for all runs, so that two never wait for each other.
fn lock(outputs: &[Output]) -> Result<Vec<FolderLock>> {
    let resolve = |Output { folder, .. }: &Output| {
        let resolved = fs::create_dir_all(folder).and_then(|()| folder.canonicalize());
        resolved.map_err(|error| Error::at(folder.display(), error))
    };
    let mut folders = outputs.iter().map(resolve).collect::<Result<Vec<_>>>()?;
    folders.sort_unstable();
    if let Some(pair) = folders.windows(2).find(|pair| pair[0] == pair[1]) {
        let cause = "two targets have this output folder";
        return Err(Error::at(pair[0].display(), cause));
    }
    let lock = |folder: &PathBuf| {
        FolderLock::to_write(folder).map_err(|error| Error::at(folder.display(), error))
    };
    folders.iter().map(lock).collect()
}

/// One folder's new files, written in full and not yet in their places.
struct Staged<'a> {
    folder: &'a Path,
    staging: PathBuf,
    changes: &'a [Change],
}

impl<'a> Staged<'a> {
    fn new(folder: &'a Path, changes: &'a [Change]) -> Result<Self> {
        let staged = Self {
            folder,
            staging: folder.join(STAGING),
            changes,
        };
        let failed = |error| Error::at(staged.staging.display(), error);
        match fs::remove_dir_all(&staged.staging) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
            _ if changes.is_empty() => return Ok(staged),
            _ => fs::create_dir(&staged.staging).map_err(failed)?,
        }
        for folder in parents(changes.iter().filter(|it| it.after.is_some())) {
            fs::create_dir_all(folder).map_err(|error| Error::at(folder.display(), error))?;
        }
        staged.each(|change, file| match &change.after {
            Some(text) => fs::write(file, text),
            None => Ok(()),
        })?;
        Ok(staged)
    }

    fn commit(&self) -> Result<()> {
        self.each(|change, file| match change.after {
            Some(_) => fs::rename(file, &change.path),
            None => fs::remove_file(&change.path),
        })
    }

    /// Calls `step` with each change and the path of its staged file.
    fn each(&self, step: impl Fn(&Change, &Path) -> io::Result<()>) -> Result<()> {
        self.changes.iter().enumerate().try_for_each(|(index, it)| {
            step(it, &self.staging.join(index.to_string()))
                .map_err(|error| Error::at(it.path.display(), error))
        })
    }
}

/// Removes the staging folder, and the folders that stale files or a failure left empty.
impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.staging);
        for parent in parents(self.changes) {
            for folder in parent.ancestors() {
                if folder == self.folder || fs::remove_dir(folder).is_err() {
                    break;
                }
            }
        }
    }
}

/// The folders that hold the changed files, each once.
fn parents<'a>(changes: impl IntoIterator<Item = &'a Change>) -> BTreeSet<&'a Path> {
    let parents = changes.into_iter().filter_map(|it| it.path.parent());
    parents.collect()
}
