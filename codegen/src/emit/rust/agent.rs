//! Emits an agent's typed server and client.

use proc_macro2::TokenStream;

use crate::Result;
use crate::contract::Agent;

/// The items of the agent's module, beside its `types`.
pub(super) fn items(_agent: &Agent) -> Result<TokenStream> {
    Ok(TokenStream::new())
}
