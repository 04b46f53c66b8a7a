//! Serves a [`Service`] over JSON-RPC and HTTP+JSON, as an axum router.

mod access;
mod api_keys;
mod app;
mod card;
#[cfg(feature = "grpc")]
mod grpc;
mod hosts;
mod http;
mod interceptor;
pub(crate) mod invocation;
mod jwks;
mod jwt;
mod lifecycle;
pub(crate) mod memory;
mod options;
pub mod pipeline;
mod rate;
mod repairs;
mod schemes;
pub(crate) mod service;
mod serving;
mod socket;
mod upload;
mod verifier;
mod version;

pub use api_keys::ApiKeyVerifier;
pub use app::Server;
pub use hosts::is_loopback;
pub use interceptor::ServerInterceptor;
pub use invocation::EventStream;
pub use jwt::{JwtVerifier, TokenProvider};
pub use options::ServerOptions;
pub use service::{Service, ServiceRequest};
pub use serving::Presence;
pub use verifier::{Identity, PresentedCredential, Verifier};

pub use crate::core::budget::{Budget, Hold};
pub use crate::core::call::{CallContext, CallMetadata, Caller};
pub use crate::core::settings::SetupError;
