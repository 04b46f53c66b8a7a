//! The task engine: write a handler, and get an agent.

mod admission;
mod agent;
mod artifacts;
mod background;
mod cancels;
mod canonical;
mod commit;
mod content;
mod context;
mod conversation;
mod deferred;
mod failure;
mod feed;
mod identity;
mod intake;
mod log;
mod operations;
mod outcome;
mod output;
mod policy;
mod push;
mod queue;
mod replica;
mod running;
mod service;
mod settings;
pub mod store;
mod sweeper;
mod tasks;
mod testing;
mod turn;
mod warnings;
mod worker;
mod writer;

pub use admission::{Admission, Admit};
pub use agent::{Agent, AgentBuilder, IntoCard, default_card};
pub use content::{IntoArtifact, IntoMessage, IntoParts};
pub use context::{Context, NamedArtifact};
pub use deferred::DeferredTask;
pub use outcome::{HandlerError, HandlerResult, IntoOutcome, Outcome};
pub use push::WebhookReceiver;
pub use service::Engine;
#[cfg(feature = "postgres")]
pub use store::postgres_pool;
#[cfg(feature = "sqlite")]
pub use store::sqlite_connection;
pub use testing::ReadyContext;
pub use worker::Worker;
