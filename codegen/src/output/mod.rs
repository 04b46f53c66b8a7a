//! The one writer. It compares generated files with a folder, and brings the folder up to date.
//!
//! A file is ours if it says so in its first line or, where its format has no comments, if the
//! folder's record lists it. No other file is ever changed or removed.

mod ownership;

use std::collections::BTreeSet;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::TempPath;

use crate::emit::File;
use crate::{Error, Result, printable};
use ownership::{RECORD, Record};

/// A difference between a folder and what is generated.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: PathBuf,
    folder: PathBuf,
    before: Option<String>,
    after: Option<String>,
}

/// How a file differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Missing,
    Outdated,
    /// It was generated once, and no longer is.
    Stale,
}

impl Change {
    pub fn kind(&self) -> ChangeKind {
        match (&self.before, &self.after) {
            (None, _) => ChangeKind::Missing,
            (_, None) => ChangeKind::Stale,
            _ => ChangeKind::Outdated,
        }
    }

    /// A unified diff from the file on disk to the generated one, if there are both.
    pub fn diff(&self) -> Option<String> {
        let (before, after) = (self.before.as_ref()?, self.after.as_ref()?);
        let path = self.path.display().to_string();
        let diff = similar::TextDiff::from_lines(before, after);
        let text = diff
            .unified_diff()
            .header(&path, &format!("{path} (generated)"))
            .to_string();
        Some(text.lines().map(printable).collect::<Vec<_>>().join("\n"))
    }
}

/// What must change for `folder` to hold exactly `files`. Touches nothing.
pub(crate) fn plan(folder: &Path, files: Vec<File>) -> Result<Vec<Change>> {
    let record = Record::parse(read(&folder.join(RECORD))?.as_deref());
    let mut paths = BTreeSet::new();
    if let Some(twice) = files.iter().find(|file| !paths.insert(file.path.clone())) {
        return Err(Error::at(
            folder.join(&twice.path).display(),
            "two outputs have this path",
        ));
    }
    let change = |path: &str, before, after| Change {
        path: folder.join(path),
        folder: folder.to_owned(),
        before,
        after,
    };
    let (mut changes, mut foreign) = (Vec::new(), Vec::new());
    for File { path, text } in files.into_iter().chain([Record::file(&paths)]) {
        let after = ownership::marked(&path, text.replace("\r\n", "\n"));
        match read(&folder.join(&path))? {
            Some(before) if before == after => {}
            Some(before) if !record.owns(&path, &before) => foreign.push(folder.join(&path)),
            before => changes.push(change(&path, before, Some(after))),
        }
    }
    if !foreign.is_empty() {
        let paths: String = foreign
            .iter()
            .map(|path| format!("\n  {}", path.display()))
            .collect();
        let cause = "a2a-codegen did not write these files, and will not replace them";
        return Err(Error::report(&format!(
            "{cause}:{paths}\nMove them away, or choose another output folder."
        )));
    }
    for path in record
        .paths()
        .filter(|path| !paths.contains(*path) && is_inside(folder, path))
    {
        if let Some(before) = read(&folder.join(path))?.filter(|text| record.owns(path, text)) {
            changes.insert(0, change(path, Some(before), None));
        }
    }
    Ok(changes)
}

/// Makes the changes. Every file is written in full beside its place before any takes that place.
pub(crate) fn apply(changes: &[Change]) -> Result<()> {
    let failed = |change: &Change, error| Error::at(change.path.display(), error);
    let staged = changes
        .iter()
        .map(|change| stage(change).map_err(|error| failed(change, error)));
    let staged = staged
        .collect::<Result<Vec<_>>>()
        .inspect_err(|_| changes.iter().for_each(prune))?;
    for (change, file) in changes.iter().zip(staged) {
        match file {
            Some(file) => file
                .persist(&change.path)
                .map_err(|error| failed(change, error.error))?,
            None => fs::remove_file(&change.path).map_err(|error| failed(change, error))?,
        }
    }
    changes
        .iter()
        .filter(|change| change.after.is_none())
        .for_each(prune);
    Ok(())
}

fn stage(change: &Change) -> std::io::Result<Option<TempPath>> {
    let (Some(text), Some(parent)) = (&change.after, change.path.parent()) else {
        return Ok(None);
    };
    fs::create_dir_all(parent)?;
    // Unlike a plain temporary file, this one gets the permissions of any new file.
    let mut file = tempfile::Builder::new().make_in(parent, |path| fs::File::create_new(path))?;
    file.write_all(text.as_bytes())?;
    Ok(Some(file.into_temp_path()))
}

/// Removes the folders above a file that are left empty.
fn prune(change: &Change) {
    let folders = change
        .path
        .ancestors()
        .skip(1)
        .take_while(|folder| *folder != change.folder);
    for folder in folders {
        if fs::remove_dir(folder).is_err() {
            break;
        }
    }
}

/// Whether a recorded path stays in the folder, links and `..` resolved.
fn is_inside(folder: &Path, path: &str) -> bool {
    match (folder.canonicalize(), folder.join(path).canonicalize()) {
        (Ok(folder), Ok(file)) => file.starts_with(folder) && file.is_file(),
        _ => false,
    }
}

/// A file's text, less what a checkout or an editor on Windows adds.
fn read(path: &Path) -> Result<Option<String>> {
    match fs::read(path) {
        Ok(bytes) => {
            let text = String::from_utf8_lossy(&bytes);
            Ok(Some(
                text.trim_start_matches('\u{feff}').replace("\r\n", "\n"),
            ))
        }
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::at(path.display(), error)),
    }
}
