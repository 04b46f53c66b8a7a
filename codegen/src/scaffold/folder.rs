//! Fills an empty folder, and empties it again if that fails.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::Files;
use crate::{Error, Result};

pub(super) fn require_empty(folder: &Path) -> Result<()> {
    let refusal = |cause: &dyn std::fmt::Display| Err(Error::at(folder.display(), cause));
    if folder.as_os_str().is_empty() {
        return Err(Error::new("the folder needs a name; `.` is this one"));
    }
    match fs::read_dir(folder).map(|mut entries| entries.next()) {
        Ok(None) => Ok(()),
        Ok(Some(_)) => refusal(&"the folder is not empty; choose a new one"),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        Err(error) => refusal(&error),
    }
}

/// Writes the files and then calls `finish`, which may write more.
pub(super) fn fill<T>(
    folder: &Path,
    files: &Files,
    finish: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
    let missing = Vec::from_iter(folder.ancestors().take_while(is_missing));
    fs::create_dir_all(folder).map_err(|error| Error::at(folder.display(), error))?;
    // Only now does a path such as `missing/..` show where it leads.
    let result = require_empty(folder).and_then(|()| {
        let result = write(folder, files).and_then(|()| finish());
        result.inspect_err(|_| drop(clear(folder)))
    });
    if result.is_err() {
        for made in missing {
            // The first error is the one to report.
            let _ = fs::remove_dir(made);
        }
    }
    result
}

pub(super) fn write(folder: &Path, files: &Files) -> Result<()> {
    files.iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        let made = path.parent().map_or(Ok(()), fs::create_dir_all);
        let written = made.and_then(|()| fs::write(&path, text));
        written.map_err(|error| Error::at(path.display(), error))
    })
}

fn clear(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else {
            fs::remove_file(entry.path())?;
        }
    }
    Ok(())
}
