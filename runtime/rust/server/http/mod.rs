//! JSON-RPC and HTTP+JSON, as adapters from HTTP to the pipeline.

mod binding;
mod body;
mod calls;
mod cors;
mod exchange;
mod jsonrpc;
pub(super) mod listener;
mod rest;
mod router;
mod sse;
mod waiting;
mod writer;

pub(super) use cors::Origins;
pub(super) use router::Router;
