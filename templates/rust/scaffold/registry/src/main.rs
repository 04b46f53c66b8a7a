//! Serves the registry.

mod database;
mod entries;
mod handlers;
mod lint;
mod settings;
#[cfg(test)]
mod tests;

use std::{env, fs};

use a2a::{HandlerResult, SetupError, TrustStore, parse_json};

use entries::Entries;
use settings::Settings;

#[tokio::main]
async fn main() -> Result<(), SetupError> {
    tracing_subscriber::fmt::init();
    let settings = Settings::from_environment();
    let trust = trusted_keys()
        .map_err(|cause| SetupError::new(format!("cannot use TRUSTED_KEYS: {cause}")))?;
    let entries = (Entries::open(&settings.database_url).await)
        .map_err(|cause| SetupError::new(format!("cannot open the entries: {cause}")))?;
    let agent = settings.apply(handlers::agent(entries, trust))?;
    agent.serve().await
}

/// The keys in the PEM or JWKS file that `TRUSTED_KEYS` names, if it names one.
fn trusted_keys() -> HandlerResult<Option<TrustStore>> {
    let Some(path) = env::var_os("TRUSTED_KEYS").filter(|path| !path.is_empty()) else {
        return Ok(None);
    };
    let text = fs::read_to_string(path)?;
    let text = text.trim_start_matches('\u{feff}').trim_start();
    Ok(Some(match text.starts_with('{') {
        true => TrustStore::from_jwks(&parse_json(text.as_bytes())?)?,
        false => TrustStore::from_pem(text, None)?,
    }))
}
