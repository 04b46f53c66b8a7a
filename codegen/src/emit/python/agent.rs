//! Emits an agent's typed server and client.

use crate::Result;
use crate::contract::Agent;
use crate::emit::File;

/// The agent's files beside its types, relative to its folder.
pub(super) fn files(_agent: &Agent) -> Result<Vec<File>> {
    Ok(Vec::new())
}
