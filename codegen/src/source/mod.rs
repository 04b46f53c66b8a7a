//! Bounded reading of YAML and JSON from files, URLs and git revisions.

mod document;
mod git;
mod http;
pub mod pointer;
mod scalar;
mod tree;

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use url::Url;

pub use document::Document;
pub use git::Revision;

use crate::{Error, Result};

/// The most bytes read from one file or URL.
pub const MAX_BYTES: usize = 32 << 20;
/// The deepest nesting of objects and arrays in a document.
pub const MAX_DEPTH: usize = 100;
/// The most values in a document, counting each copy that a YAML alias makes.
pub const MAX_VALUES: usize = 1_000_000;

/// Reads the YAML or JSON at a path or an `http(s)` URL.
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
}

impl Source {
    /// Reads a command-line argument as a URL or a path.
    pub fn parse(text: &str) -> Result<Self> {
        if !text.contains("://") {
            return Ok(Self::File(text.into()));
        }
        let url = Url::parse(text).map_err(|cause| Error::at(text, cause))?;
        match url.scheme() {
            "http" | "https" => Ok(Self::Url(url)),
            _ => Err(Error::at(text, "expected a path or an http(s) URL")),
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
        match self {
            Self::File(path) => Document::parse(self.clone(), read_text(path)?),
            Self::Url(url) => http::discover(url),
            Self::Git(revision) => Document::parse(self.clone(), revision.read_text()?),
        }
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
            Self::Url(base) => match base.join(reference) {
                Ok(url) if url.origin() == base.origin() && url.scheme() == base.scheme() => {
                    Ok(Self::Url(url))
                }
                _ => Err("a document from a URL can refer only to URLs of the same origin"),
            },
        }
    }

    /// Reads a source that another document named, and so the user did not choose.
    pub(crate) fn read_neighbour(&self, verify: impl Fn(&[u8]) -> Result<()>) -> Result<Document> {
        match self {
            Self::Url(url) => http::read_exactly(url, verify),
            Self::File(path) if path.exists() && !path.is_file() => {
                Err(Error::at(self, "not a regular file"))
            }
            _ => self.read(),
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
