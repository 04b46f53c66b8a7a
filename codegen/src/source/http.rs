use std::time::Duration;

use a2a_types::compat::LEGACY_CARD_PATH;
use a2a_types::{AGENT_CARD_PATH, PROTOCOL_VERSION, VERSION_HEADER};
use url::Url;

use super::{Document, Source};
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: u32 = 5;
pub(super) const CARD_PATHS: [&str; 2] = [AGENT_CARD_PATH, LEGACY_CARD_PATH];

/// Reads the document that a URL names, or else the card of the agent that is served there.
pub(super) fn discover(url: &Url) -> Result<Document> {
    let mut refusals = Vec::new();
    for candidate in candidates(url) {
        let source = Source::Url(candidate.clone());
        match get(&candidate, MAX_REDIRECTS) {
            // Sites that route in the browser answer every path with their front page.
            Ok(body) if body.trim_ascii_start().starts_with(b"<") => {
                refusals.push(format!("{source}: a web page, not JSON"));
            }
            Ok(body) => return parse(source, &body),
            Err(ureq::Error::StatusCode(status)) => {
                refusals.push(format!("{source}: HTTP {status}"));
            }
            Err(cause) => return Err(Error::at(source, cause)),
        }
    }
    let refusals = refusals.join("\n  ");
    Err(Error::report(&format!(
        "found nothing to read\n  {refusals}"
    )))
}

/// Reads one URL and follows no redirect, since that could leave the origin.
pub(super) fn read_exactly(url: &Url, verify: impl Fn(&[u8]) -> Result<()>) -> Result<Document> {
    let source = Source::Url(url.clone());
    let body = get(url, 0).map_err(|cause| Error::at(&source, cause))?;
    verify(&body)?;
    parse(source, &body)
}

/// The well-known paths under the URL's own path and then at its origin, or the URL if it is a file.
fn candidates(url: &Url) -> Vec<Url> {
    let base = url.path().trim_end_matches('/');
    let is_file = [".json", ".yaml", ".yml"].map(|ending| base.ends_with(ending));
    if is_file.contains(&true) {
        return vec![url.clone()];
    }
    let under = |base: &str| {
        CARD_PATHS.map(|path| {
            let mut card = url.clone();
            card.set_path(&format!("{base}{path}"));
            card
        })
    };
    let mut candidates = Vec::from(under(base));
    if !base.is_empty() {
        candidates.extend(under(""));
        candidates.push(url.clone());
    }
    candidates
}

fn get(url: &Url, max_redirects: u32) -> Result<Vec<u8>, ureq::Error> {
    let response = ureq::get(url.as_str())
        .header("Accept", "application/json, application/yaml, */*;q=0.1")
        .header(VERSION_HEADER, PROTOCOL_VERSION)
        .config()
        .timeout_global(Some(TIMEOUT))
        .max_redirects(max_redirects)
        .https_only(url.scheme() == "https")
        .build()
        .call()?;
    if !response.status().is_success() {
        return Err(ureq::Error::StatusCode(response.status().as_u16()));
    }
    Ok(super::read_bounded(response.into_body().into_reader())?)
}

fn parse(source: Source, body: &[u8]) -> Result<Document> {
    let text = super::decode(body).map_err(|cause| Error::at(&source, cause))?;
    Document::parse(source, text)
}
