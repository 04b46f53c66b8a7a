use std::time::Duration;

use a2a_types::compat::{LEGACY_CARD_PATH, card_paths, read_card};
use a2a_types::{AGENT_CARD_PATH, PROTOCOL_VERSION, VERSION_HEADER};
use ureq::http::{HeaderName, HeaderValue, header};
use url::{Host, Url};

use super::Source;
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: u32 = 5;
pub(super) const CARD_PATHS: [&str; 2] = [AGENT_CARD_PATH, LEGACY_CARD_PATH];

/// A credential, and the one origin that gets it.
#[derive(Debug)]
pub(crate) struct Token {
    origin: url::Origin,
    header: HeaderName,
    value: HeaderValue,
}

impl Token {
    /// Reads the token for a URL from the environment.
    pub(super) fn new(url: &Url, variable: &str, header: Option<&str>) -> Result<Self, String> {
        let is_loopback = match url.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        if url.scheme() != "https" && !is_loopback {
            return Err("a token is sent only over https, or to this machine".to_owned());
        }
        let secret = std::env::var(variable).unwrap_or_default();
        let (header, value) = match (header, secret.trim()) {
            (_, "") => return Err(format!("it needs a token, and `{variable}` is not set")),
            (Some(name), secret) => (name, secret.to_owned()),
            (None, secret) => ("Authorization", format!("Bearer {secret}")),
        };
        let mut value = HeaderValue::try_from(value)
            .map_err(|_| format!("`{variable}` holds a character that no header can"))?;
        value.set_sensitive(true);
        Ok(Self {
            origin: url.origin(),
            header: (header.parse()).map_err(|_| format!("`{header}` is not a header's name"))?,
            value,
        })
    }
}

/// Reads the document that a URL names, or else the card of the agent that is served there.
///
/// As for a client, the first card in JSON wins. Only if there is none is another document read.
pub(super) fn discover(url: &Url, token: Option<&Token>) -> Result<(Source, String)> {
    let (mut refusals, mut other) = (Vec::new(), None);
    for candidate in candidates(url) {
        let source = Source::Url(candidate.clone());
        match get(&candidate, token, MAX_REDIRECTS) {
            // Sites that route in the browser answer every path with their front page.
            Ok(body) if body.trim_ascii_start().starts_with(b"<") => {
                refusals.push(format!("{source}: a web page, not JSON"));
            }
            Ok(body) => {
                let text = decode(&source, &body)?;
                if serde_json::from_str(&text).is_ok_and(|json| read_card(json).is_ok()) {
                    return Ok((source, text));
                }
                other.get_or_insert((source, text));
            }
            Err(ureq::Error::StatusCode(401)) if token.is_none() => {
                refusals.push(format!(
                    "{source}: HTTP 401; `token-env` names a token's variable"
                ));
            }
            Err(ureq::Error::StatusCode(status)) => {
                refusals.push(format!("{source}: HTTP {status}"));
            }
            Err(cause) => return Err(Error::at(source, cause)),
        }
    }
    let refusals = refusals.join("\n  ");
    other.ok_or_else(|| Error::report(&format!("found nothing to read\n  {refusals}")))
}

/// Reads one URL and follows no redirect, since that could leave the origin.
pub(super) fn read_exactly(
    url: &Url,
    token: Option<&Token>,
    verify: impl Fn(&[u8]) -> Result<()>,
) -> Result<String> {
    let source = Source::Url(url.clone());
    let body = get(url, token, 0).map_err(|cause| Error::at(&source, cause))?;
    verify(&body)?;
    decode(&source, &body)
}

/// The places at which the agent's card may be, in the order in which clients try them.
pub(super) fn candidates(url: &Url) -> Vec<Url> {
    let at = |path: String| {
        let mut card = url.clone();
        card.set_path(&path);
        card
    };
    card_paths(url.path()).into_iter().map(at).collect()
}

/// Follows redirects itself, so that the token goes with those that stay at its origin and no other.
fn get(url: &Url, token: Option<&Token>, redirects: u32) -> Result<Vec<u8>, ureq::Error> {
    let mut request = ureq::get(url.as_str())
        .header("Accept", "application/json, application/yaml, */*;q=0.1")
        .header(VERSION_HEADER, PROTOCOL_VERSION);
    if let Some(token) = token.filter(|token| token.origin == url.origin()) {
        request = request.header(&token.header, &token.value);
    }
    let settings = request.config().timeout_global(Some(TIMEOUT));
    let response = settings.max_redirects(0).build().call()?;
    let status = response.status();
    let location = response.headers().get(header::LOCATION);
    match location.and_then(|it| url.join(it.to_str().ok()?).ok()) {
        _ if status.is_success() => Ok(super::read_bounded(response.into_body().into_reader())?),
        Some(next) if url.scheme() == "https" && next.scheme() != "https" => {
            Err(ureq::Error::RequireHttpsOnly(Source::Url(next).to_string()))
        }
        Some(next) if status.is_redirection() && redirects > 0 => get(&next, token, redirects - 1),
        _ => Err(ureq::Error::StatusCode(status.as_u16())),
    }
}

fn decode(source: &Source, body: &[u8]) -> Result<String> {
    super::decode(body).map_err(|cause| Error::at(source, cause))
}
