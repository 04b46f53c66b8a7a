//! From a SOURCE on the command line to a client of that agent, with the user's credentials.

use std::env;
use std::sync::Arc;

use a2a_codegen::contract::{self, Agent, Skill};
use a2a_codegen::ir::Protocol;
use a2a_codegen::source::{Document, Source};
use a2a_codegen::{Error, Result, emit, printable};
use a2a_codegen_runtime::{Client, ClientBuilder, ClientError, DESCRIPTORS, Fault, OAuthClient};
use a2a_types::tables::grpc;
use a2a_types::{AgentCard, ErrorKind, GetExtendedAgentCardRequest};
use a2a_types::{HTTP_JSON_BINDING, JSONRPC_BINDING};
use tokio::task::block_in_place;

/// The variables of one agent's credentials start with this.
pub const PREFIX: &str = "A2A_";

/// How to reach an agent.
#[derive(Clone, Default, clap::Args)]
pub struct Options {
    /// Where the agent runs, if SOURCE is a file that does not say
    #[arg(long)]
    pub url: Option<String>,
    /// The binding to use, instead of the first that the card lists
    #[arg(long, ignore_case = true, value_parser = [JSONRPC_BINDING, HTTP_JSON_BINDING, grpc::BINDING])]
    pub binding: Option<String>,
    /// An HTTP header to send
    #[arg(long = "header", short = 'H', value_name = "NAME: VALUE", value_parser = header)]
    pub headers: Vec<(String, String)>,
    /// An extension to request
    #[arg(long = "extension", value_name = "URI")]
    pub extensions: Vec<String>,
    /// Another origin to which the agent's card may direct credentials
    #[arg(long = "trust-origin", value_name = "ORIGIN")]
    pub trusted_origins: Vec<String>,
}

/// An agent's skills, and a client of it.
#[derive(Clone)]
pub struct Remote {
    pub agent: Arc<Agent>,
    pub client: Client,
}

/// Why there is no [`Remote`].
pub enum Failure {
    /// The command line or the source is at fault.
    Input(Error),
    /// The agent is out of reach, or refused us.
    Agent(ClientError),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        Self::Agent(error)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Input(error) => error,
            Failure::Agent(error) => Error::report(&explain(&error)),
        }
    }
}

impl Options {
    /// Connects to the agent of a source, with the credentials in the variables under `prefix`.
    pub async fn open(&self, source: &str, prefix: &str) -> Result<Remote, Failure> {
        let (agent, client) = self.describe(source, prefix).await?;
        let client = match client {
            Some(client) => client,
            None => self.reach(&agent, source, prefix).await?,
        };
        Ok(Remote { agent, client })
    }

    /// Reads a source. An agent's URL gives its client too, and the skills that we may see.
    pub async fn describe(
        &self,
        source: &str,
        prefix: &str,
    ) -> Result<(Arc<Agent>, Option<Client>), Failure> {
        if self.url.is_some() || !is_agent_url(source) {
            return Ok((load(source)?, None));
        }
        let client = self.connect(source, prefix).await?;
        let mut card = client.card().clone();
        if card.capabilities.extended_agent_card == Some(true) && has_credentials(prefix) {
            let request = GetExtendedAgentCardRequest::default();
            match client.get_extended_agent_card(request).await {
                Ok(extended) => card = extended,
                Err(error) => eprintln!("warning: no extended card: {}", Error::new(error)),
            }
        }
        let json = String::from_utf8_lossy(&card.to_json()).into_owned();
        let document = Document::parse(Source::parse(source)?, json)?;
        let agent = block_in_place(|| contract::from_document(document))?;
        Ok((with_warnings_shown(agent), Some(client)))
    }

    /// Whether [`reach`](Self::reach) knows where to go.
    pub fn has_address(&self, agent: &Agent) -> bool {
        self.url.is_some() || !agent.interfaces.is_empty()
    }

    /// The client of an agent that was read from a file.
    pub async fn reach(
        &self,
        agent: &Agent,
        source: &str,
        prefix: &str,
    ) -> Result<Client, Failure> {
        if let Some(url) = &self.url {
            return Ok(self.connect(url, prefix).await?);
        } else if agent.interfaces.is_empty() {
            let cause = "it does not say where the agent runs; add --url, or give the agent's URL";
            return Err(Error::at(source, cause).into());
        }
        let card = (agent.card.clone()).with_supported_interfaces(agent.interfaces.clone());
        Ok(self.builder(prefix, Some(&card)).build(card)?)
    }

    /// Discovers the agent at a URL.
    pub async fn connect(&self, url: &str, prefix: &str) -> Result<Client, ClientError> {
        let client = self.builder(prefix, None).connect(url).await?;
        // Only the card tells which schemes there are to have a variable.
        match by_scheme(prefix, client.card()).next() {
            Some(_) => (self.builder(prefix, Some(client.card())).connect(url)).await,
            None => Ok(client.clone()),
        }
    }

    fn builder(&self, prefix: &str, card: Option<&AgentCard>) -> ClientBuilder {
        let mut builder = (self.binding.iter()).fold(Client::builder(), ClientBuilder::binding);
        for (scheme, secret) in card.into_iter().flat_map(|it| by_scheme(prefix, it)) {
            builder = builder.credentials_for(scheme, secret);
        }
        if let Some(secret) = variable(prefix, "CREDENTIAL") {
            builder = builder.credentials(secret);
        }
        if let Some(id) = variable(prefix, "CLIENT_ID") {
            let oauth = OAuthClient::new(id, variable(prefix, "CLIENT_SECRET").unwrap_or_default());
            let token_url = variable(prefix, "TOKEN_URL").into_iter();
            builder = builder.credentials(token_url.fold(oauth, OAuthClient::token_url));
        }
        let headers = self.headers.iter();
        builder = headers.fold(builder, |it, (name, value)| it.header(name, value));
        builder = (self.extensions.iter()).fold(builder, ClientBuilder::extension);
        (self.trusted_origins.iter()).fold(builder, ClientBuilder::trusted_origin)
    }
}

/// Lets the runtime speak gRPC. The descriptors are compiled when a call first needs them.
pub fn enable_grpc() {
    DESCRIPTORS.get_or_init(|| {
        || {
            let text = Protocol::load().and_then(|it| emit::descriptors(&it).map(str::to_owned));
            text.expect("the model's own proto compiles")
        }
    });
}

/// Reads a contract or a card, and shows its warnings.
pub fn load(source: &str) -> Result<Arc<Agent>> {
    block_in_place(|| contract::load(source)).map(with_warnings_shown)
}

/// The skill with this id.
pub fn find_skill<'a>(agent: &'a Agent, id: &str) -> Result<&'a Skill> {
    let ids = || agent.skills.iter().map(|skill| skill.id.as_str());
    agent.skills.iter().find(|it| it.id == id).ok_or_else(|| {
        let nearest = ids().min_by_key(|other| strsim::levenshtein(id, other));
        let is_typo = |it: &&str| strsim::normalized_levenshtein(id, it) >= 0.5;
        let hint = match nearest.filter(is_typo) {
            Some(nearest) => format!("the nearest is `{nearest}`"),
            None if nearest.is_none() => "it lists none".to_owned(),
            None => format!("try `{}`", Vec::from_iter(ids().take(10)).join("`, `")),
        };
        let name = &agent.card.name;
        Error::new(format_args!("{name} has no skill `{id}`; {hint}"))
    })
}

/// A failed call in words, with the way out if the user has one.
pub fn explain(error: &ClientError) -> String {
    let hint = match error.fault() {
        Fault::Agent(it) if it.kind == ErrorKind::Unauthenticated => {
            " (credentials come from the variable A2A_CREDENTIAL)"
        }
        _ => "",
    };
    format!("{error}{hint}")
}

/// Whether the environment holds any credential under `prefix`.
pub fn has_credentials(prefix: &str) -> bool {
    env::vars_os().any(|(name, value)| {
        let name = name.to_str().and_then(|it| it.strip_prefix(prefix));
        let is_credential = |it: &str| it.starts_with("CREDENTIAL") || it == "CLIENT_ID";
        name.is_some_and(is_credential) && !value.is_empty()
    })
}

/// The credentials that are for one scheme each: `A2A_CREDENTIAL_API_KEY` for `apiKey`.
fn by_scheme<'a>(prefix: &str, card: &'a AgentCard) -> impl Iterator<Item = (&'a str, String)> {
    card.security_schemes.keys().filter_map(move |scheme| {
        let name = format!("CREDENTIAL_{}", heck::AsShoutySnakeCase(scheme));
        Some((scheme.as_str(), variable(prefix, &name)?))
    })
}

fn variable(prefix: &str, name: &str) -> Option<String> {
    let value = env::var(format!("{prefix}{name}")).ok();
    value.filter(|it| !it.is_empty())
}

/// Whether the source is an agent or its card, rather than a contract that a web server holds.
fn is_agent_url(source: &str) -> bool {
    let is_contract = |path: &str| {
        [".yaml", ".yml", ".a2a.json"]
            .iter()
            .any(|it| path.ends_with(it))
    };
    matches!(Source::parse(source), Ok(Source::Url(url)) if !is_contract(url.path()))
}

fn with_warnings_shown(agent: Agent) -> Arc<Agent> {
    if !agent.warnings.is_empty() {
        eprintln!("{}", agent.warnings);
    }
    Arc::new(agent)
}

fn header(text: &str) -> Result<(String, String), String> {
    let expected = || format!("expected NAME: VALUE, not `{}`", printable(text));
    let (name, value) = text.split_once(':').ok_or_else(expected)?;
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}
