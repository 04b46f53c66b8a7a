//! Serves the orchestrator.

mod handlers;
mod links;
mod relay;
mod routing;
mod settings;
mod team;
#[cfg(test)]
mod tests;

use a2a::{Registration, SetupError};

use settings::Settings;
use team::Team;

#[tokio::main]
async fn main() -> Result<(), SetupError> {
    tracing_subscriber::fmt::init();
    let team = Team::from_environment()?;
    let agent = Settings::from_environment().apply(handlers::agent(team))?;
    agent.serve_with(Registration::from_environment()?).await
}
