//! `mock`: serves a contract or a card as a real agent that makes up its answers.

mod files;
mod numbers;
mod skill;
mod text;
mod values;
mod wishes;

use std::sync::Arc;

use a2a_codegen::contract::Agent;
use a2a_codegen::{Error, Result};
use a2a_codegen_runtime::{
    self as runtime, Client, Identity, PresentedCredential, SkillAgent, SkillContract,
};
use a2a_types::{AgentCard, AgentInterface, JSONRPC_BINDING, SecurityScheme};
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;
use tokio::sync::watch;
use url::Url;

use super::connect::{self, Remote};
use super::listen;
use super::ui::{self, Subject};
use crate::cli::{Outcome, Status};
pub use values::Values;
pub use wishes::{HEADER, METADATA_KEY};

/// The one credential that a mock refuses, so that callers can try that too.
const WRONG_CREDENTIAL: &str = "invalid";

#[derive(clap::Args)]
#[command(after_help = "\
It listens on HOST and PORT, which default to 127.0.0.1 and 8000, and serves its page at /.
A caller steers it with a header such as `X-Mock: fail`, `X-Mock: delay=2000` or `X-Mock: example=2`.")]
pub struct Args {
    /// A contract, an Agent Card or an agent's URL
    source: String,
    #[command(flatten)]
    settings: Settings,
    /// A web page's origin that may call the agent, such as http://localhost:5173
    #[arg(long = "allow-origin", value_name = "ORIGIN", value_parser = origin)]
    origins: Vec<String>,
}

/// What holds for a call that does not ask for something else.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Settings {
    /// Chooses the made-up values. One seed and one input always give the same answer
    #[arg(long, default_value_t)]
    seed: u64,
    /// How long each task takes
    #[arg(long, value_name = "MILLISECONDS", default_value_t)]
    delay: u32,
}

pub async fn run(args: Args) -> Outcome {
    let (server, mut subject) =
        start(connect::load(&args.source)?, args.settings, &args.origins).await?;
    let (stop, (host, port)) = (listen::stop_signal()?, listen::host_and_port()?);
    let listener = TcpListener::bind((host.trim_matches(['[', ']']), port)).await;
    let listener = listener.map_err(|it| Error::at(format_args!("{host}:{port}"), it))?;
    let url = listen::url(&listener)?;
    eprintln!("The mock is listening on {url}, where its page is too.");
    subject.url = Some(url);
    let router = ui::router(watch::channel(subject).1)
        .route("/", ui::index().fallback_service(server.router()))
        .fallback_service(server.router());
    listen::serve(listener, router, args.origins, stop).await?;
    Ok(Status::Fine)
}

/// The mock of an agent, and what its page needs to call it within this process.
/// Web pages of the `origins` may call it.
pub async fn start(
    agent: Arc<Agent>,
    settings: Settings,
    origins: &[String],
) -> Result<(runtime::Agent, Subject)> {
    // The mock lasts as long as the process.
    let server = build(
        Box::leak(Box::new(Arc::clone(&agent))),
        settings,
        origins.to_vec(),
    )?;
    let schemes = agent.card.security_schemes.iter();
    let schemes = schemes.filter(|(_, it)| !matches!(it, SecurityScheme::MutualTls(_)));
    let client = schemes.fold(Client::builder(), |it, (name, _)| {
        it.credentials_for(name, "page")
    });
    let client = client
        .in_process(server.router())
        .await
        .map_err(Error::new)?;
    let mut subject = Subject::ready(Remote { agent, client }, None);
    subject.is_mock = true;
    Ok((server, subject))
}

fn build(
    agent: &'static Agent,
    settings: Settings,
    origins: Vec<String>,
) -> Result<runtime::Agent> {
    let routes = agent
        .skills
        .iter()
        .filter_map(|it| skill::route(agent, it, settings));
    let mut server = SkillAgent::new(SkillContract {
        card: json(&agent.card),
        extended_card: agent.extended_card.as_ref().map(json),
        routes: routes.collect(),
        message_timeout_seconds: None,
    });
    if agent.skills.is_empty() || agent.skills.iter().any(|it| it.input.is_none()) {
        server = server.on_message(move |message, context| skill::chat(message, context, settings));
    }
    let server = server.configure(move |builder| {
        let builder = builder.database_url("memory:").allowed_origins(origins);
        (agent.card.security_schemes.keys()).fold(builder, |builder, name| {
            builder.verifier(name, move |credential: PresentedCredential| {
                std::future::ready(Ok(identity(agent, credential.value())))
            })
        })
    });
    server.build().map_err(Error::new)
}

/// The card as a server takes it: with an interface, which the server replaces.
fn json(card: &AgentCard) -> &'static str {
    let interface = AgentInterface::new("/", JSONRPC_BINDING);
    let card = card.clone().with_supported_interfaces([interface]);
    String::from_utf8_lossy(&card.to_json()).into_owned().leak()
}

/// Each credential is a caller of its own, who has every scope that the agent asks for.
fn identity(agent: &Agent, credential: &str) -> Option<Identity> {
    let of_skills = agent.skills.iter().flat_map(|skill| &skill.security);
    let requirements = agent.card.security_requirements.iter().chain(of_skills);
    let scopes = requirements
        .flat_map(|it| it.schemes.values())
        .flat_map(|it| it.list.clone());
    let mut identity = Identity::new(format!("caller-{:x}", hash(credential)));
    identity.scopes.extend(scopes);
    (credential != WRONG_CREDENTIAL).then_some(identity)
}

/// The same on every machine and in every run.
fn hash(text: &str) -> u64 {
    let digest = Sha256::digest(text);
    digest[..8]
        .iter()
        .fold(0, |hash, &byte| hash << 8 | u64::from(byte))
}

fn origin(text: &str) -> Result<String, &'static str> {
    let origin = Url::parse(text).ok().map(|url| url.origin());
    let origin = origin
        .filter(|it| it.is_tuple())
        .map(|it| it.ascii_serialization());
    origin.ok_or("expected an origin such as http://localhost:5173")
}
