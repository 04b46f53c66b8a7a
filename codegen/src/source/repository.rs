//! Files of other git repositories. Git does the fetching, with the user's own credentials.

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use url::Url;

use super::git::output_of;
use super::scratch::Scratch;
use crate::{Error, Result};

/// What a source in another repository starts with.
pub(super) const PREFIX: &str = "git+";

/// Ends a transfer that has stalled for this long.
const STALL_SECONDS: u32 = 20;

/// A file at a revision of another repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct RepositoryFile {
    /// Anything that `git fetch` takes.
    url: String,
    revision: String,
    path: PathBuf,
    /// Where a `url` that is a relative path starts.
    base: PathBuf,
}

impl RepositoryFile {
    /// Reads `URL#REVISION:PATH`.
    pub(super) fn parse(text: &str, base: &Path) -> Result<Self> {
        let (url, fragment) = text.split_once('#').unwrap_or((text, ""));
        let (revision, path) = fragment.split_once(':').unwrap_or_default();
        let is_word = |it: &str| !it.is_empty() && !it.starts_with(['-', '+']);
        if !is_word(url) || !is_word(revision) || path.is_empty() {
            let cause = "expected git+URL#REVISION:PATH, where REVISION is a tag, branch or commit";
            return Err(Error::at(without_credentials(url), cause));
        }
        Ok(Self {
            url: url.to_owned(),
            revision: revision.to_owned(),
            path: super::beside(Path::new(""), Path::new(path.trim_start_matches('/'))),
            base: base.to_owned(),
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn neighbour(&self, relative: &Path) -> Self {
        Self {
            path: super::beside(&self.path, relative),
            ..self.clone()
        }
    }
}

impl fmt::Display for RepositoryFile {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (url, path) = (without_credentials(&self.url), super::slashed(&self.path));
        write!(formatter, "{PREFIX}{url}#{}:{path}", self.revision)
    }
}

fn without_credentials(url: &str) -> String {
    match Url::parse(url) {
        Ok(url) if url.scheme().starts_with("http") => {
            url.origin().ascii_serialization() + url.path()
        }
        Ok(mut url) if url.password().is_some() => {
            let _ = url.set_password(None);
            url.into()
        }
        _ => url.to_owned(),
    }
}

/// One commit of a repository, in a temporary folder.
#[derive(Debug)]
pub(super) struct Checkout {
    folder: Scratch,
    pub commit: String,
}

impl Checkout {
    pub fn new(file: &RepositoryFile) -> Result<Self> {
        Self::fetch(file).map_err(|cause| {
            let url = without_credentials(&file.url);
            Error::at(file, cause.to_string().replace(&file.url, &url))
        })
    }

    fn fetch(file: &RepositoryFile) -> io::Result<Self> {
        let folder = Scratch::new()?;
        let run =
            |arguments: &[&str]| output_of(git(&folder).arg("-C").arg(&file.base).args(arguments));
        run(&["init", "--quiet", "--bare"])?;
        let (url, revision) = (file.url.as_str(), file.revision.as_str());
        let shallow = run(&["fetch", "--quiet", "--depth=1", "--", url, revision]);
        let is_hash = revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let fetched = match shallow {
            Ok(_) => "FETCH_HEAD",
            // No server takes an abbreviated hash, and some take no hash at all.
            Err(_) if is_hash => {
                run(&["fetch", "--quiet", "--", url, "refs/*:refs/*"])?;
                revision
            }
            Err(error) => return Err(error),
        };
        let commit = run(&["rev-parse", "--verify", &format!("{fetched}^{{commit}}")])
            .map_err(|_| io::Error::other("the repository has no such revision"))?;
        let commit = commit.trim().to_owned();
        Ok(Self { folder, commit })
    }

    pub fn read_text(&self, file: &RepositoryFile) -> Result<String> {
        let object = format!("{}:{}", self.commit, super::slashed(&file.path));
        output_of(git(&self.folder).args(["cat-file", "blob", &object]))
            .map_err(|cause| Error::at(file, cause))
    }
}

fn git(repository: &Scratch) -> Command {
    let mut git = Command::new("git");
    // A hook's environment names parts of the repository that runs it.
    for variable in ["GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"] {
        git.env_remove(variable);
    }
    git.env("GIT_DIR", repository.path())
        .env("GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh")
        .env("GIT_HTTP_LOW_SPEED_LIMIT", "1")
        .env("GIT_HTTP_LOW_SPEED_TIME", STALL_SECONDS.to_string());
    git
}
