//! Bounded reading of YAML and JSON from files, URLs and git revisions.

mod document;
mod fetcher;
mod git;
mod http;
pub mod pointer;
mod repository;
mod scalar;
mod scratch;
mod spec;
mod tree;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use sha2::{Digest, Sha256};
use url::Url;

pub use document::Document;
pub(crate) use fetcher::Snapshot;
use fetcher::{Fetcher, SharedFetcher};
pub use git::Revision;
pub use repository::RepositoryFile;
pub use spec::SourceSpec;

use crate::{Error, Result};

/// The most bytes read from one file or URL.
pub const MAX_BYTES: usize = 32 << 20;
/// The deepest nesting of objects and arrays in a document.
pub const MAX_DEPTH: usize = 100;
/// The most values in a document, counting each copy that a YAML alias makes.
pub const MAX_VALUES: usize = 1_000_000;

/// Reads the YAML or JSON at a path, an `http(s)` URL or `git+URL#REVISION:PATH`.
///
/// An agent's base URL stands for its card.
pub fn read(source: &str) -> Result<Document> {
    Source::parse(source)?.read()
}

/// Reads a text file of at most [`MAX_BYTES`]: UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: impl AsRef<Path>) -> Result<String> {
    let path = path.as_ref();
    File::open(path)
        .and_then(decode)
        .map_err(|cause| Error::at(path.display(), cause))
}

/// Where a document comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// A local file.
    File(PathBuf),
    /// An `http` or `https` URL.
    Url(Url),
    /// A file as a git revision has it.
    Git(Revision),
    /// A file in another git repository.
    Repository(RepositoryFile),
}

impl Source {
    /// Reads a command-line argument as a URL or a path.
    pub fn parse(text: &str) -> Result<Self> {
        Self::parse_from(text, Path::new(""))
    }

    fn parse_from(text: &str, base: &Path) -> Result<Self> {
        if let Some(file) = text.strip_prefix(repository::PREFIX) {
            return RepositoryFile::parse(file, base).map(Self::Repository);
        }
        if !text.contains("://") {
            let (path, authority) = (base.join(text), text.split('/').next().unwrap_or(text));
            let port = authority.rsplit_once(':').map(|it| it.1.parse::<u16>());
            if port.is_some_and(|it| it.is_ok()) && !path.exists() {
                let cause = "there is no such file; a URL starts with http:// or https://";
                return Err(Error::at(text, cause));
            }
            return Ok(Self::File(path));
        }
        let url = Url::parse(text).map_err(|cause| Error::at(text, cause))?;
        match url.scheme() {
            "http" | "https" => Ok(Self::Url(url)),
            _ => Err(Error::at(
                text,
                "expected a path, an http(s) URL or git+URL#REVISION:PATH",
            )),
        }
    }

    /// Reads what to compare this source with: any source, `git:REF` or `git:REF:PATH`.
    pub fn baseline(&self, text: &str) -> Result<Self> {
        let Some(revision) = text.strip_prefix("git:") else {
            return Self::parse(text);
        };
        match (revision.split_once(':'), self) {
            (Some((revision, path)), _) => Revision::new(revision, Path::new(path)),
            (None, Self::File(path)) => Revision::new(revision, path),
            (None, _) => Err(Error::at(text, "name the file too, as in git:REF:PATH")),
        }
        .map(Self::Git)
    }

    /// Reads and parses the document. An agent's base URL stands for its card.
    pub fn read(&self) -> Result<Document> {
        let mut fetcher = Fetcher::default();
        Ok(fetcher.read(self)?.fetched_by(fetcher))
    }

    /// Whether reading it takes the network or another repository.
    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Url(_) | Self::Repository(_))
    }

    /// What tells it from every other remote source, with no secret in it.
    pub(crate) fn key(&self) -> String {
        let query = match self {
            Self::Url(url) => url.query(),
            _ => None,
        };
        query.map_or_else(
            || self.to_string(),
            |it| format!("{self}?{}", fingerprint(it)),
        )
    }

    /// The source that a reference inside this one names, or why it is out of reach.
    ///
    /// A URL reaches only its own origin, and a file only other files.
    pub(crate) fn neighbour(&self, reference: &str) -> Result<Self, &'static str> {
        let path = || match Url::parse(reference) {
            Ok(_) => Err("a file can refer to other files by their paths, but not to URLs"),
            Err(_) => Ok(PathBuf::from(pointer::percent_decoded(reference))),
        };
        match self {
            Self::File(file) => Ok(Self::File(beside(file, &path()?))),
            Self::Git(revision) => Ok(Self::Git(revision.neighbour(&path()?))),
            Self::Repository(file) => Ok(Self::Repository(file.neighbour(&path()?))),
            Self::Url(base) => match base.join(reference) {
                Ok(url) if url.origin() == base.origin() && url.scheme() == base.scheme() => {
                    Ok(Self::Url(url))
                }
                _ => Err("a document from a URL can refer only to URLs of the same origin"),
            },
        }
    }

    /// Whether it is a URL at which agents publish their cards.
    pub(crate) fn is_well_known(&self) -> bool {
        matches!(self, Self::Url(url) if http::CARD_PATHS.iter().any(|it| url.path().ends_with(it)))
    }

    /// The last segment of the path.
    pub(crate) fn file_name(&self) -> String {
        let path = match self {
            Self::File(path) => path,
            Self::Url(url) => Path::new(url.path()),
            Self::Git(revision) => revision.path(),
            Self::Repository(file) => file.path(),
        };
        let name = path.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            // Leaves out the user, the password and the query, which may hold secrets.
            Self::Url(url) => {
                let origin = url.origin().ascii_serialization();
                write!(formatter, "{origin}{}", url.path())
            }
            Self::Git(revision) => revision.fmt(formatter),
            Self::Repository(file) => file.fmt(formatter),
        }
    }
}

/// Resolves a path against a file's folder the way URLs do, so that each file has one spelling.
fn beside(file: &Path, relative: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in file.with_file_name("").join(relative).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => drop(resolved.pop()),
            _ => resolved.push(component),
        }
    }
    resolved
}

/// A path with `/` between its parts.
fn slashed(path: &Path) -> String {
    let path = path.to_string_lossy();
    path.replace(std::path::MAIN_SEPARATOR, "/")
}

/// A short name for a text, which does not give the text away.
pub(crate) fn fingerprint(text: &str) -> String {
    let hash = Sha256::digest(text);
    hash[..4].iter().map(|it| format!("{it:02x}")).collect()
}

fn read_bounded(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    if bytes.len() > MAX_BYTES {
        let cause = format!("larger than the limit of {} MiB", MAX_BYTES >> 20);
        return Err(io::Error::other(cause));
    }
    Ok(bytes)
}

fn decode(reader: impl Read) -> io::Result<String> {
    let bytes = read_bounded(reader)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    if malformed {
        let valid = text.split(char::REPLACEMENT_CHARACTER).next();
        let line = valid.unwrap_or_default().split('\n').count();
        let cause = format!("line {line} is not valid UTF-8; save the file as UTF-8");
        return Err(io::Error::other(cause));
    }
    Ok(text.into_owned())
}
