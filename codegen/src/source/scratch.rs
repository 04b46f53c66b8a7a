//! A temporary folder that goes away even if the process is interrupted.

use std::io;
use std::path::Path;
use std::process::Child;

use tempfile::TempDir;

#[derive(Debug)]
pub(super) struct Scratch {
    folder: TempDir,
    sweeper: Option<Child>,
}

impl Scratch {
    pub fn new() -> io::Result<Self> {
        let folder = tempfile::tempdir()?;
        let sweeper = sweeper(folder.path());
        Ok(Self { folder, sweeper })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes its input, which is its cue.
        _ = self.sweeper.as_mut().map(Child::wait);
    }
}

/// A shell that removes the folder when its input closes, as it does however we end. A library may
/// not take over its program's signals.
#[cfg(unix)]
fn sweeper(folder: &Path) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    let mut shell = Command::new("sh");
    shell
        .args(["-c", r#"read _; rm -rf -- "$1""#, "sh"])
        .arg(folder);
    // Ctrl-C goes to every process of the terminal's group.
    shell.process_group(0).stdin(Stdio::piped()).spawn().ok()
}

#[cfg(not(unix))]
fn sweeper(_: &Path) -> Option<Child> {
    None
}
