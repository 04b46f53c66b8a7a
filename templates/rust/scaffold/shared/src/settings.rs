//! Where tasks are kept, and who may call.

use a2a::{Agent, ApiKeyVerifier, SetupError, SkillAgent};

pub struct Settings {
    pub database_url: String,
    /// Callers and their secrets, as in `ann:secret,bo:other`.
    pub api_keys: Option<String>,
}

impl Settings {
    pub fn from_environment() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        Self {
            database_url: variable("DATABASE_URL").unwrap_or_else(|| "sqlite:tasks.db".to_owned()),
            api_keys: variable("API_KEYS"),
        }
    }

    /// Builds the agent with these settings.
    pub fn apply(self, agent: SkillAgent) -> Result<Agent, SetupError> {
        // For tokens from an identity provider, give that scheme a JwtVerifier instead.
        let verifier = match &self.api_keys {
            Some(keys) => keys.parse()?,
            None => ApiKeyVerifier::new(Vec::<(String, String)>::new())?,
        };
        let agent = agent.configure(move |mut builder| {
            let schemes = Vec::from_iter(builder.card().security_schemes.keys().cloned());
            if !schemes.is_empty() && self.api_keys.is_none() {
                tracing::warn!("API_KEYS is not set, so no credentials are accepted");
            }
            for scheme in schemes {
                builder = builder.verifier(scheme, verifier.clone());
            }
            builder.database_url(self.database_url)
        });
        agent.build()
    }
}
