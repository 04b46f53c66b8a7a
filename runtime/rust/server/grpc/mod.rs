//! The gRPC binding of the server.

mod calls;
pub(super) mod listener;
mod messages;
mod standard;
