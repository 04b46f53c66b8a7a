//! The requests that a new project's README offers to paste.

use a2a_types::{
    AgentCard, HTTP_JSON_BINDING, JSONRPC_BINDING, PROTOCOL_VERSION, SecurityRequirement,
    SecurityScheme, VERSION_HEADER,
};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::contract::{Agent, example};
use crate::emit::layout;
use crate::emit::skills::Stubs;

const BASE_URL: &str = "http://127.0.0.1:8000";
const SECRET: &str = "change-me";

pub(super) struct Requests {
    /// What goes before the start command so that the agent knows the requests' credentials.
    pub environment: String,
    /// For a POSIX shell.
    pub commands: String,
}

impl Requests {
    /// Fetches the card, sends plain text if the agent takes it, and calls a typed skill.
    pub fn new(stubs: &Stubs) -> Self {
        let card = &stubs.agent.card;
        let mut commands = vec![format!("curl {BASE_URL}{}", a2a_types::AGENT_CARD_PATH)];
        if stubs.needs_on_message() {
            commands.push(send(
                &LOCAL,
                card,
                &[],
                "text",
                json!({"text": "Hello"}),
                None,
            ));
        }
        let mut public = stubs.typed.iter().filter(|it| !it.skill.extended_only);
        commands.extend(public.find_map(|typed| {
            let data = example::of(typed.input, &stubs.agent.types)?;
            let part = json!({"mediaType": typed.input.media_type, "data": data});
            Some(send(
                &LOCAL,
                card,
                &typed.skill.security,
                "data",
                part,
                None,
            ))
        }));
        let is_secured = !card.security_schemes.is_empty();
        let environment = is_secured.then(|| format!("API_KEYS=me:{SECRET} "));
        Self {
            environment: environment.unwrap_or_default(),
            commands: commands.join("\n\n"),
        }
    }
}

/// Where a message is posted.
struct Endpoint<'a> {
    url: &'a str,
    is_jsonrpc: bool,
}

const LOCAL: Endpoint = Endpoint {
    url: BASE_URL,
    is_jsonrpc: false,
};

/// The command that sends a part to an agent, unless it has no interface for 1.0 over HTTP.
pub(crate) fn send_to(
    agent: &Agent,
    of_skill: &[SecurityRequirement],
    part: Value,
    metadata: Option<&Value>,
) -> Option<String> {
    let mut endpoints = agent.interfaces.iter().filter_map(|it| {
        let is_jsonrpc = it.protocol_binding == JSONRPC_BINDING;
        let is_http = is_jsonrpc || it.protocol_binding == HTTP_JSON_BINDING;
        (is_http && it.protocol_version.starts_with("1.")).then_some(Endpoint {
            url: &it.url,
            is_jsonrpc,
        })
    });
    let endpoint = if agent.interfaces.is_empty() {
        LOCAL
    } else {
        endpoints.next()?
    };
    let card = agent.extended_card.as_ref().unwrap_or(&agent.card);
    let id = crate::source::fingerprint(&part.to_string());
    Some(send(&endpoint, card, of_skill, &id, part, metadata))
}

fn send(
    endpoint: &Endpoint,
    card: &AgentCard,
    of_skill: &[SecurityRequirement],
    id: &str,
    part: Value,
    metadata: Option<&Value>,
) -> String {
    let mut options = vec![
        header("Content-Type", "application/json"),
        header(VERSION_HEADER, PROTOCOL_VERSION),
    ];
    let requirements = card.security_requirements.first().into_iter();
    for requirement in requirements.chain(of_skill.first()) {
        let schemes = requirement.schemes.keys();
        for credential in schemes.filter_map(|name| credential(card.security_schemes.get(name)?)) {
            if !options.contains(&credential) {
                options.push(credential);
            }
        }
    }
    // An agent takes a repeated id for a resend, and would return its first task for ever.
    let (path, open, close) = match endpoint.is_jsonrpc {
        true => (
            "",
            r#"{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":"#,
            "}",
        ),
        false => ("/message:send", "", ""),
    };
    let before = quoted(&format!(r#"{open}{{"message":{{"messageId":"{id}-"#));
    let part = layout::json(&part);
    let metadata = metadata.map_or(String::new(), |it| {
        format!(r#","metadata":{}"#, layout::json(it))
    });
    let after = quoted(&format!(
        r#"","role":"ROLE_USER","parts":[{part}]{metadata}}}}}{close}"#
    ));
    options.push(format!("-d {before}$(date +%s){after}"));
    let url = match path {
        "" => endpoint.url.to_owned(),
        _ => endpoint.url.trim_end_matches('/').to_owned() + path,
    };
    let is_plain = url.starts_with("http")
        && url
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || ":/.-_".contains(it));
    let url = if is_plain {
        url
    } else {
        format!("--url {}", quoted(&url))
    };
    format!("curl {url} \\\n  {}", options.join(" \\\n  "))
}

/// The option with which curl presents the secret as a scheme asks.
fn credential(scheme: &SecurityScheme) -> Option<String> {
    Some(match scheme {
        SecurityScheme::ApiKey(key) => match key.location.to_lowercase().as_str() {
            "query" => {
                let name = utf8_percent_encode(&key.name, NON_ALPHANUMERIC);
                format!("--url-query '+{name}={SECRET}'")
            }
            "cookie" => header("Cookie", &format!("{}={SECRET}", key.name)),
            _ => header(&key.name, SECRET),
        },
        SecurityScheme::HttpAuth(http) => {
            header("Authorization", &format!("{} {SECRET}", http.scheme))
        }
        SecurityScheme::MutualTls(_) => return None,
        _ => header("Authorization", &format!("Bearer {SECRET}")),
    })
}

fn header(name: &str, value: &str) -> String {
    // After a leading `@`, curl would read a file.
    let name = name.trim_start_matches('@');
    format!("-H {}", quoted(&format!("{name}: {value}")))
}

/// One word on one line for the shell, whatever a contract put in it.
pub(super) fn quoted(text: &str) -> String {
    format!("'{}'", crate::printable(text).replace('\'', r"'\''"))
}
