//! The one writer. It compares generated files with a folder, and brings the folder up to date.
//!
//! A file is ours if it says so in its first line or, where its format has no comments, if the
//! folder's record lists it. No other file is ever changed or removed.

mod exclusion;
mod git_files;
mod ownership;
mod write;

use std::collections::BTreeSet;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::{fs, mem};

use serde::Serialize;

use crate::emit::{File, with_unix_lines};
use crate::{Error, Result, printable};
use exclusion::FolderLock;
pub(crate) use git_files::git_files;
use ownership::{RECORD, Record};
pub(crate) use write::apply;

/// A difference between a folder and what is generated.
#[derive(Clone, Debug)]
pub struct Change {
    pub path: PathBuf,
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

/// A folder, and all that is generated for it.
#[derive(Debug)]
pub(crate) struct Output {
    folder: PathBuf,
    files: Vec<File>,
}

impl Output {
    pub fn new(folder: &Path, mut files: Vec<File>) -> Result<Self> {
        let mut paths = BTreeSet::new();
        if let Some(twice) = files.iter().find(|file| !paths.insert(&file.path)) {
            let path = folder.join(&twice.path);
            return Err(Error::at(path.display(), "two outputs have this path"));
        }
        for file in &mut files {
            let text = with_unix_lines(mem::take(&mut file.text));
            file.text = ownership::marked(&file.path, text);
        }
        let folder = folder.to_owned();
        Ok(Self { folder, files })
    }

    /// What must change for the folder to hold exactly these files. Touches nothing.
    pub fn changes(&self) -> Result<Vec<Change>> {
        let lock = FolderLock::to_read(&self.folder);
        let _lock = lock.map_err(|error| Error::at(self.folder.display(), error))?;
        self.changes_now()
    }

    /// The changes, in an order that lets the next run finish them if this one is killed: stale
    /// files go while the record lists them, and new ones come once it does.
    fn changes_now(&self) -> Result<Vec<Change>> {
        let record_before = read(&self.folder.join(RECORD))?;
        let record = Record::parse(record_before.as_deref());
        let (mut paths, mut written, mut foreign) = (BTreeSet::new(), Vec::new(), Vec::new());
        let mut checked_folders = BTreeSet::new();
        for File { path, text } in &self.files {
            if checked_folders.insert(path.rsplit_once('/').map(|(folder, _)| folder))
                && let Some(link) = self.link_above(path)
            {
                let cause = "this is a symbolic link, and a2a-codegen does not write through one";
                return Err(Error::at(link.display(), cause));
            }
            match read(&self.folder.join(path))? {
                Some(before) if before == *text => {}
                Some(before) if record.owns(path, &before) => {
                    written.push(self.change(path, Some(before), Some(text)));
                }
                Some(_) if git_files::is_optional(path) => continue,
                Some(_) => foreign.push(path.as_str()),
                None => written.push(self.change(path, None, Some(text))),
            }
            paths.insert(path.as_str());
        }
        foreign.extend(
            (record_before.as_ref()).and_then(|it| (!record.owns(RECORD, it)).then_some(RECORD)),
        );
        if !foreign.is_empty() {
            return Err(self.refusal(&foreign));
        }
        let mut changes = Vec::new();
        for path in record.paths() {
            if !paths.contains(path)
                && self.holds(path)
                && let Some(before) = read(&self.folder.join(path))?
                && record.owns(path, &before)
            {
                changes.push(self.change(path, Some(before), None));
            }
        }
        let record_after = Record::text(&paths);
        if record_before.as_ref() != Some(&record_after) {
            changes.push(self.change(RECORD, record_before, Some(&record_after)));
        }
        changes.append(&mut written);
        Ok(changes)
    }

    fn change(&self, path: &str, before: Option<String>, after: Option<&String>) -> Change {
        Change {
            path: self.folder.join(path),
            before,
            after: after.cloned(),
        }
    }

    /// A symbolic link among the folders that lead from the output's own to a file.
    fn link_above(&self, path: &str) -> Option<PathBuf> {
        let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let mut folders = folders.map(|folder| self.folder.join(folder));
        folders.find(|folder| folder.is_symlink())
    }

    /// Whether a recorded path is a file in the folder, reached with no link and no `..`.
    fn holds(&self, path: &str) -> bool {
        let mut parts = Path::new(path).components();
        parts.all(|part| matches!(part, Component::Normal(_)))
            && !path.contains('\\')
            && self.link_above(path).is_none()
            && self.folder.join(path).is_file()
    }

    fn refusal(&self, foreign: &[&str]) -> Error {
        let line = |path: &&str| format!("\n  {}", self.folder.join(path).display());
        let paths: String = foreign.iter().map(line).collect();
        let cause = "a2a-codegen did not write these files, and will not replace them";
        Error::report(&format!(
            "{cause}:{paths}\nMove them away, or choose another output folder."
        ))
    }
}

/// A file's text, less what a checkout or an editor on Windows adds.
pub(crate) fn read(path: &Path) -> Result<Option<String>> {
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
