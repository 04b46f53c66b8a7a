//! The rules for a card that its types do not express.

use a2a_types::{HTTP_JSON_BINDING, JSONRPC_BINDING};
use serde_json::Value;
use url::{Host, Url};

use crate::diagnostic::Report;
use crate::source::{Document, pointer};

/// The rules for values that a contract has too.
pub(super) fn check_values(card: &Document, report: &mut Report) {
    let modes = [
        "/defaultInputModes/*",
        "/defaultOutputModes/*",
        "/skills/*/inputModes/*",
        "/skills/*/outputModes/*",
    ];
    for (at, mode) in texts(card, &modes).filter(|(_, it)| !is_media_type(it)) {
        let error = card.error(&at, format!("`{mode}` is not a media type"));
        report.push(error.with_hint("write a type and a subtype, as in text/plain"));
    }
    let links = ["/documentationUrl", "/iconUrl", "/provider/url"];
    for (at, url) in texts(card, &links).filter(|(_, it)| !it.is_empty()) {
        absolute(card, &at, url, report);
    }
    let interfaces = pointer::select(&card.value, "/supportedInterfaces/*").into_iter();
    let over_http = |it: &Value| {
        [JSONRPC_BINDING, HTTP_JSON_BINDING]
            .iter()
            .any(|name| it == name)
    };
    let endpoints = interfaces
        .filter(|(_, it)| over_http(&it["protocolBinding"]))
        .filter_map(|(at, it)| Some((format!("{at}/url"), it["url"].as_str()?)));
    let authorities = ["/securitySchemes/*/*/*", "/securitySchemes/*/*/flows/*/*"];
    let authorities = texts(card, &authorities).filter(|(at, _)| at.ends_with("Url"));
    for (at, url) in endpoints
        .chain(authorities)
        .filter(|(_, it)| !it.is_empty())
    {
        if absolute(card, &at, url, report).is_some_and(|it| is_exposed(&it)) {
            let warning = card.warning(&at, "this address is not encrypted");
            report.push(warning.with_hint("the specification requires HTTPS in production"));
        }
    }
    for (at, extension) in pointer::select(&card.value, "/capabilities/extensions/*") {
        if extension.is_object() && extension["uri"].is_null() {
            let error = card.error(&at, "nothing identifies this extension");
            report.push(error.with_hint("add `uri`"));
        }
    }
}

/// The rules for what a contract derives.
pub(super) fn check_published(card: &Document, report: &mut Report) {
    let at = "/capabilities/extendedAgentCard";
    let has_schemes = !pointer::select(&card.value, "/securitySchemes/*").is_empty();
    if card.value.pointer(at).is_some_and(|it| it == true) && !has_schemes {
        let error = card.error(
            at,
            "an extended card needs authentication, and none is declared",
        );
        report.push(error.with_hint("declare `securitySchemes`"));
    }
}

fn texts<'a>(card: &'a Document, patterns: &'a [&str]) -> impl Iterator<Item = (String, &'a str)> {
    let found = patterns
        .iter()
        .flat_map(|it| pointer::select(&card.value, it));
    found.filter_map(|(at, value)| Some((at, value.as_str()?)))
}

/// By the grammar of RFC 6838, with wildcards.
fn is_media_type(text: &str) -> bool {
    let is_name = |name: &str| {
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$&-^_.+".contains(&byte);
        name == "*" || (1..=127).contains(&name.len()) && name.bytes().all(is_allowed)
    };
    let essence = text.split(';').next().unwrap_or_default().trim_end();
    essence
        .split_once('/')
        .is_some_and(|(kind, subtype)| is_name(kind) && is_name(subtype))
}

fn absolute(card: &Document, at: &str, text: &str, report: &mut Report) -> Option<Url> {
    let url = Url::parse(text)
        .ok()
        .filter(|it| it.has_host() || it.scheme() == "data");
    if url.is_none() {
        let error = card.error(at, format!("`{text}` is not an absolute URL"));
        report.push(error.with_hint("start it with https://"));
    }
    url
}

/// Whether requests to a URL cross a network in the clear.
fn is_exposed(url: &Url) -> bool {
    let is_loopback = match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    };
    url.scheme() == "http" && !is_loopback
}
