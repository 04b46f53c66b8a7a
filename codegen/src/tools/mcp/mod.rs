//! `mcp`: serves agents' skills as MCP tools.

mod catalog;
mod form;
mod questions;
mod results;
mod schemas;
mod server;

use std::sync::Arc;
use std::time::Duration;

use a2a_codegen::{Error, Result};
use axum::Router;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService, stdio};

use super::connect::{self, PREFIX};
use super::{argument, listen};
use crate::cli::{Outcome, Status};
use catalog::Catalog;
use server::Server;

const USUAL_PORT: u16 = 8001;

#[derive(clap::Args)]
#[command(after_help = "\
A2A_CREDENTIAL holds a key or a token. With several sources, each has its own variable:
A2A_1_CREDENTIAL, A2A_2_CREDENTIAL and so on.")]
pub struct Args {
    /// Agents' URLs, Agent Cards or contracts
    #[arg(value_name = "SOURCE", required = true)]
    sources: Vec<String>,
    /// Serve Streamable HTTP on loopback, at /mcp, instead of stdio
    #[arg(long)]
    http: bool,
    /// The port for --http [default: 8001, or any that is free]
    #[arg(long, env = "PORT", hide_env_values = true)]
    port: Option<u16>,
    /// How long a tool waits for its task, before it says how to rejoin it
    #[arg(long, value_name = "SECONDS", default_value_t = 50)]
    wait: u32,
    /// The metadata of each task's first message
    #[arg(long, value_name = "JSON|@FILE")]
    metadata: Option<String>,
    #[command(flatten)]
    options: connect::Options,
}

pub async fn run(args: Args) -> Outcome {
    let is_alone = args.sources.len() == 1;
    let metadata = argument::metadata(args.metadata.as_deref())?;
    let connect::Options { url, headers, .. } = &args.options;
    if !is_alone && (url.is_some() || !headers.is_empty() || !metadata.is_empty()) {
        return Err(Error::new(
            "--url, --header and --metadata are for one SOURCE, and there are several",
        ));
    }
    let mut remotes = Vec::new();
    for (index, source) in args.sources.iter().enumerate() {
        // By position and not by name: an agent could take another's name, and get its secret.
        let prefix = match is_alone {
            true => PREFIX.to_owned(),
            false => format!("{PREFIX}{}_", index + 1),
        };
        remotes.push(args.options.open(source, &prefix).await?);
    }
    let server = Server {
        catalog: Arc::new(Catalog::new(&remotes, &metadata)),
        patience: Duration::from_secs(args.wait.into()),
    };
    match args.http {
        true => serve_http(server, args.port).await?,
        false => serve_stdio(server).await?,
    }
    Ok(Status::Fine)
}

async fn serve_stdio(server: Server) -> Result<()> {
    match server.serve(stdio()).await {
        Ok(session) => session.waiting().await.map(drop).map_err(Error::new),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(Error::new(error)),
    }
}

async fn serve_http(server: Server, port: Option<u16>) -> Result<()> {
    let service = StreamableHttpService::new(
        move || Ok(server.clone()),
        Arc::new(LocalSessionManager::default()),
        StreamableHttpServerConfig::default(),
    );
    let (stop, listener) = (
        listen::stop_signal()?,
        listen::loopback(port, USUAL_PORT).await?,
    );
    eprintln!("Serving MCP on {}/mcp", listen::url(&listener)?);
    let router = Router::new().route_service("/mcp", service);
    listen::serve(listener, router, Vec::new(), stop).await
}
