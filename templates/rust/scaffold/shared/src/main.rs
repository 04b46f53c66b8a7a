//! Serves the agent.

mod handlers;
mod settings;
#[cfg(test)]
mod tests;

use a2a::{Registration, SetupError};

use settings::Settings;

#[tokio::main]
async fn main() -> Result<(), SetupError> {
    tracing_subscriber::fmt::init();
    let agent = Settings::from_environment().apply(handlers::agent())?;
    agent.serve_with(Registration::from_environment()?).await
}
