//! Where each kind of security scheme keeps its credential.

use a2a_types::{AgentCard, SecurityRequirement, SecurityScheme};

/// The place of a credential in a request.
#[derive(Debug, PartialEq)]
pub enum Location {
    Header(String),
    Query(String),
    Cookie(String),
    /// The `Authorization` header, with an HTTP scheme such as `Bearer`.
    Authorization(String),
    /// A client's certificate.
    Connection,
}

impl Location {
    pub fn bearer() -> Self {
        Self::Authorization("Bearer".into())
    }

    /// The error says why the scheme has no place.
    pub fn of(declared: &SecurityScheme) -> Result<Self, String> {
        Ok(match declared {
            SecurityScheme::ApiKey(key) => match key.location.to_lowercase().as_str() {
                "header" => Self::Header(key.name.clone()),
                "query" => Self::Query(key.name.clone()),
                "cookie" => Self::Cookie(key.name.clone()),
                other => Err(format!(
                    "an API key's location is header, query or cookie, not {other:?}"
                ))?,
            },
            SecurityScheme::HttpAuth(http) => {
                let mut word = http.scheme.to_ascii_lowercase();
                let initial = word.get_mut(..1).ok_or(no_http_scheme(&http.scheme))?;
                initial.make_ascii_uppercase();
                Self::Authorization(word)
            }
            SecurityScheme::MutualTls(_) => Self::Connection,
            _ => Self::bearer(),
        })
    }
}

pub fn no_http_scheme(name: &str) -> String {
    format!("{name:?} is not the name of an HTTP authentication scheme")
}

/// The card's own requirements, and then its skills'.
pub fn all_requirements(card: &AgentCard) -> impl Iterator<Item = &SecurityRequirement> {
    let of_skills = card.skills.iter().flat_map(|it| &it.security_requirements);
    card.security_requirements.iter().chain(of_skills)
}
