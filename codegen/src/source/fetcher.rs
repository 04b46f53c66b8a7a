//! Reads a source's documents and remembers the remote ones, or reads those back with no network.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::http::{self, Token};
use super::repository::Checkout;
use super::{Document, Source, read_text};
use crate::{Error, Result};

/// What was read from a URL or a repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(crate) struct Snapshot {
    /// The commit that a repository's revision stood for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    commit: Option<String>,
    /// The lines of each document, by [`Source::key`]. Lines make an update readable as a diff.
    documents: BTreeMap<String, Vec<String>>,
}

/// How the documents of one source are reached.
#[derive(Debug, Default)]
pub(crate) struct Fetcher {
    token: Option<Token>,
    checkout: Option<Checkout>,
    snapshot: Snapshot,
    is_replaying: bool,
}

impl Fetcher {
    pub fn with_token(token: Option<Token>) -> Self {
        Self {
            token,
            ..Self::default()
        }
    }

    pub fn replaying(snapshot: Snapshot) -> Self {
        Self {
            snapshot,
            is_replaying: true,
            ..Self::default()
        }
    }

    /// Reads the source that the user named. An agent's base URL stands for its card.
    pub fn read(&mut self, source: &Source) -> Result<Document> {
        match source {
            Source::Url(url) if self.is_replaying => {
                let mut candidates = http::candidates(url).into_iter().map(Source::Url);
                let found = candidates.find(|it| self.snapshot.documents.contains_key(&it.key()));
                self.replay(found.as_ref().unwrap_or(source))
            }
            Source::Url(url) => {
                let (source, text) = http::discover(url, self.token.as_ref())?;
                self.remember(source, text)
            }
            _ => self.read_exactly(source, |_| Ok(())),
        }
    }

    fn read_exactly(
        &mut self,
        source: &Source,
        verify: impl Fn(&[u8]) -> Result<()>,
    ) -> Result<Document> {
        let text = match source {
            Source::File(path) => return Document::parse(source.clone(), read_text(path)?),
            Source::Git(revision) => return Document::parse(source.clone(), revision.read_text()?),
            _ if self.is_replaying => return self.replay(source),
            Source::Url(url) => http::read_exactly(url, self.token.as_ref(), verify)?,
            Source::Repository(file) => match &mut self.checkout {
                Some(checkout) => checkout.read_text(file)?,
                none => none.insert(Checkout::new(file)?).read_text(file)?,
            },
        };
        self.remember(source.clone(), text)
    }

    fn remember(&mut self, source: Source, text: String) -> Result<Document> {
        let lines = text.lines().map(str::to_owned).collect();
        let (key, document) = (source.key(), Document::parse(source, text)?);
        self.snapshot.documents.insert(key, lines);
        Ok(document)
    }

    fn replay(&self, source: &Source) -> Result<Document> {
        let cause = "the record does not have it; run with --update, or delete .a2a-codegen.lock";
        let lines = self.snapshot.documents.get(&source.key());
        let lines = lines.ok_or_else(|| Error::at(source, cause))?;
        Document::parse(source.clone(), lines.join("\n") + "\n")
    }
}

/// The fetcher that a document came from, and that reads the documents which it refers to.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedFetcher(Arc<Mutex<Fetcher>>);

impl SharedFetcher {
    pub fn new(fetcher: Fetcher) -> Self {
        Self(Arc::new(Mutex::new(fetcher)))
    }

    /// Reads a source that another document named, and so the user did not choose.
    pub fn read_neighbour(
        &self,
        source: &Source,
        verify: impl Fn(&[u8]) -> Result<()>,
    ) -> Result<Document> {
        match source {
            Source::File(path) if path.exists() && !path.is_file() => {
                Err(Error::at(source, "not a regular file"))
            }
            _ => self.lock().read_exactly(source, verify),
        }
    }

    /// What was read. Removes the clone that it may have come from.
    pub fn finish(&self) -> Snapshot {
        let mut fetcher = std::mem::take(&mut *self.lock());
        if let Some(checkout) = fetcher.checkout {
            fetcher.snapshot.commit = Some(checkout.commit);
        }
        fetcher.snapshot
    }

    fn lock(&self) -> MutexGuard<'_, Fetcher> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
