//! Checks what a caller registers. Nothing here, or anywhere in the registry, fetches a URL.

use a2a::compat::{read_card, repair_card};
use a2a::{AgentCard, HTTP_JSON_BINDING, JSONRPC_BINDING, Model, TrustStore, verify_card};
use serde_json::Value;
use url::Url;

/// What is wrong with a card. One with errors is refused.
#[derive(Debug, Default)]
pub struct Findings {
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
}

/// A base URL in the one spelling under which it is stored.
pub fn base_url(text: &str) -> Result<String, &'static str> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.as_str() == url.origin().ascii_serialization() + url.path()
    };
    let url = Url::parse(text).ok().filter(is_plain);
    let url = url.ok_or("The URL must be http or https, with no user name, query or fragment.")?;
    Ok(url.as_str().trim_end_matches('/').to_owned())
}

/// Checks a card of any generation for the agent at `url`, and its signature if there is `trust`.
pub fn check(json: &Value, url: &str, trust: Option<&TrustStore>) -> Findings {
    let mut findings = Findings::default();
    let card = match trust {
        Some(trust) => verify_card(json, trust).map_err(|error| error.to_string()),
        None => read_card(json.clone()).map_err(|error| error.to_string()),
    };
    match card {
        Ok(card) => {
            check_specification(json, &mut findings);
            check_addresses(&card, url, &mut findings);
        }
        Err(error) => findings.errors.push(error),
    }
    findings
}

/// Reports what clients have to forgive. Many cards in use have such faults, and work.
fn check_specification(json: &Value, findings: &mut Findings) {
    let Ok(reading) = repair_card(json.clone()) else {
        return;
    };
    let repairs = reading.repairs.into_iter();
    let repairs = repairs.map(|it| format!("{}: {}; {}", it.pointer, it.problem, it.fix));
    let faults = AgentCard::validate_json(&reading.value).into_iter();
    let faults = faults.map(|it| format!("{}: {}", it.pointer, it.description));
    findings.warnings.extend(repairs.chain(faults));
}

fn check_addresses(card: &AgentCard, url: &str, findings: &mut Findings) {
    let mut is_served_here = false;
    for (index, interface) in card.supported_interfaces.iter().enumerate() {
        if ![JSONRPC_BINDING, HTTP_JSON_BINDING].contains(&interface.protocol_binding.as_str()) {
            continue;
        }
        match Url::parse(&interface.url).ok().filter(Url::has_host) {
            Some(address) => {
                is_served_here |= format!("{address}/").starts_with(&format!("{url}/"));
            }
            None => {
                let place = format!("/supportedInterfaces/{index}/url");
                findings
                    .errors
                    .push(format!("{place}: is not an absolute URL"));
            }
        }
    }
    // Otherwise anyone could list a URL of their own with another agent's signed card.
    if !is_served_here {
        let error = format!("/supportedInterfaces: none is an HTTP interface at or below {url}");
        findings.errors.push(error);
    }
}
