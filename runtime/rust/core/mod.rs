//! What the client, the server and the generated types all stand on.

#[cfg(feature = "skills")]
pub mod automaton;
#[cfg(feature = "server")]
pub(crate) mod budget;
#[cfg(feature = "server")]
pub(crate) mod call;
#[cfg(any(feature = "client", feature = "server", feature = "skills"))]
pub(crate) mod debug;
#[cfg(feature = "grpc")]
mod descriptors;
#[cfg(feature = "server")]
pub(crate) mod errors;
#[cfg(feature = "grpc")]
#[allow(dead_code, reason = "the client and the server each use a share")]
pub(crate) mod grpc_status;
#[cfg(feature = "grpc")]
#[allow(unused, reason = "the client and the server each use a share")]
pub(crate) mod protobuf;
#[cfg(feature = "skills")]
pub mod schema;
#[cfg(any(feature = "client", feature = "server"))]
pub(crate) mod schemes;
#[cfg(feature = "server")]
pub(crate) mod settings;
#[cfg(feature = "server")]
pub(crate) mod timers;
#[cfg(feature = "skills")]
mod validator;
