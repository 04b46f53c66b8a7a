//! Call A2A agents: discovery, both bindings, credentials, retries and resumable streams.

mod builder;
mod channel;
#[expect(clippy::module_inception, reason = "as in the other runtimes")]
mod client;
mod credentials;
mod endpoints;
mod errors;
#[cfg(feature = "grpc")]
pub mod grpc;
pub(crate) mod http;
mod options;
mod retry;
mod run;
mod snapshots;
mod stub;
mod transport;
pub(crate) mod urls;
mod versions;

pub use self::http::exchange::HttpRequest;
pub use self::http::oauth::OAuthClient;
pub use builder::ClientBuilder;
pub use client::Client;
pub use credentials::Credential;
pub use errors::{ClientError, Fault};
pub use retry::RetryPolicy;
pub use run::Run;
pub use stub::{ClientRequest, ClientResponse};
pub use transport::{ClientCall, Events, Proceed, Transport};
