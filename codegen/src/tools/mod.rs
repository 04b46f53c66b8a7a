//! The commands that call and serve agents. They stand on the Rust runtime, which the generator
//! itself does without.

mod argument;
mod call;
mod check;
mod connect;
mod dev;
mod listen;
mod mcp;
mod mock;
mod request;
mod schema;
mod task;
mod ui;

use a2a_codegen::Error;
use clap::Subcommand;

use crate::cli::Outcome;

#[derive(Subcommand)]
pub enum Command {
    /// List an agent's skills, or call one
    Call(Box<call::Args>),
    /// Serve a contract or a card as an agent that makes up its answers
    Mock(mock::Args),
    /// Serve agents' skills as MCP tools
    Mcp(mcp::Args),
    /// Open a web page on which to try an agent
    Ui(ui::Args),
    /// Run a project's agent with its page, and restart it on each change
    Dev(dev::Args),
}

impl Command {
    pub fn run(self) -> Outcome {
        connect::enable_grpc();
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        if matches!(self, Self::Call(_) | Self::Mcp(_)) {
            // They mostly wait, and handing work from thread to thread would only add to that.
            builder.worker_threads(1);
        }
        let runtime = builder.enable_all().build().map_err(Error::new)?;
        let outcome = runtime.block_on(async {
            match self {
                Self::Call(args) => call::run(*args).await,
                Self::Mock(args) => mock::run(args).await,
                Self::Mcp(args) => mcp::run(args).await,
                Self::Ui(args) => ui::run(args).await,
                Self::Dev(args) => dev::run(args).await,
            }
        });
        // A read of stdin cannot be interrupted, so waiting for it could take for ever.
        runtime.shutdown_background();
        outcome
    }
}
