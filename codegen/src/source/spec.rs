//! A source as the user gives it: where it is, and how to use it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::http::Token;
use super::{Fetcher, Snapshot, Source};
use crate::contract::{self, Agent};
use crate::{Error, Result};

/// A contract, a card or an agent to generate from. Make one from its location with `From`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceSpec {
    /// A path, an `http(s)` URL, or `git+URL#REVISION:PATH`.
    pub location: String,
    /// The name of its module, in place of the one that comes from the agent's.
    pub module: Option<String>,
    /// Other names for its types, by the names that they would have.
    pub names: BTreeMap<String, String>,
    /// The environment variable that holds a token for its URL.
    pub token_env: Option<String>,
    /// The header that carries the token as it is. Without it, the token is a bearer token.
    pub token_header: Option<String>,
    /// Where relative paths start.
    pub(crate) base: PathBuf,
}

impl<Location: Into<String>> From<Location> for SourceSpec {
    fn from(location: Location) -> Self {
        Self {
            location: location.into(),
            ..Self::default()
        }
    }
}

impl SourceSpec {
    /// Reads the agent as its source has it now.
    pub fn load(&self) -> Result<Agent> {
        Ok(self.load_from(None)?.0.unfolded())
    }

    /// Where it is, with relative paths resolved.
    pub fn source(&self) -> Result<Source> {
        Source::parse_from(&self.location, &self.base)
    }

    /// Reads the agent, still folded, from a snapshot or else from its source. Returns what was read.
    pub(crate) fn load_from(&self, snapshot: Option<&Snapshot>) -> Result<(Agent, Snapshot)> {
        let source = self.source()?;
        let mut fetcher = match snapshot {
            Some(snapshot) => Fetcher::replaying(snapshot.clone()),
            None => Fetcher::with_token(self.token(&source)?),
        };
        let document = fetcher.read(&source)?.fetched_by(fetcher);
        let fetcher = document.fetcher();
        let mut agent = contract::examine_folded(document)??;
        agent.module.clone_from(&self.module);
        agent
            .rename_types(&self.names)
            .map_err(|cause| Error::at(&source, cause))?;
        Ok((agent, fetcher.finish()))
    }

    fn token(&self, source: &Source) -> Result<Option<Token>> {
        let token = match (source, &self.token_env) {
            (_, None) if self.token_header.is_none() => return Ok(None),
            (_, None) => Err("`token-header` needs `token-env`".to_owned()),
            (Source::Url(url), Some(name)) => Token::new(url, name, self.token_header.as_deref()),
            _ => Err("only an http(s) URL takes a token; git uses its own credentials".to_owned()),
        };
        token.map(Some).map_err(|cause| Error::at(source, cause))
    }
}
