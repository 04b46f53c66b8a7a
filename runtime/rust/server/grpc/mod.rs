//! The gRPC binding of the server.

mod calls;
mod connection;
mod exchange;
pub(super) mod listener;
mod messages;
mod standard;
