//! Agent Cards: reading those of any generation, and publishing one that both read.

use std::collections::HashSet;
use std::fmt;

use serde_json::{Value, json};

use super::json::{Object, find, items, put, remove, take};
use super::read::Reader;
use super::repair::RepairKind::{Dropped, Malformed, Outdated};
use super::repair::{Generation, Place, Reading};
use super::table::MAPPING;
use super::write::{Audience, write};
use super::{LEGACY_VERSION, is_legacy_version};
use crate::tables::client::{CARD_ENDINGS, CARD_PATHS, NO_ADDRESS, likely_address};
use crate::{AgentCard, JSONRPC_BINDING, Model, PROTOCOL_VERSION};

const INTERFACES: &str = "supportedInterfaces";

/// Why a document could not be read as an Agent Card.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CardError {
    /// It is some other kind of document.
    NotACard(String),
    /// It is a card, with a fault that cannot be repaired.
    Invalid(String),
}

impl fmt::Display for CardError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotACard(reason) => write!(formatter, "not an A2A Agent Card: {reason}"),
            Self::Invalid(fault) => write!(formatter, "invalid Agent Card: {fault}"),
        }
    }
}

impl std::error::Error for CardError {}

/// Reads a card of any generation, or a mixture, as 1.0. No security requirement is weakened.
///
/// ```
/// let card = serde_json::json!({"name": "Echo", "url": "https://echo.example", "skills": []});
/// let card = a2a_types::compat::read_card(card)?;
/// assert_eq!(card.supported_interfaces[0].protocol_version, "0.3");
/// # Ok::<(), a2a_types::compat::CardError>(())
/// ```
pub fn read_card(json: Value) -> Result<AgentCard, CardError> {
    let card = Reader::default().card(recognize(json)?);
    if !card.contains_key(INTERFACES) {
        let hint = address_key(&card).map(likely_address).unwrap_or_default();
        return Err(CardError::NotACard(format!("{NO_ADDRESS}{hint}")));
    }
    AgentCard::from_value(card.into()).map_err(|fault| CardError::Invalid(fault.to_string()))
}

/// The changes that [`read_card`] makes before it validates. The card need not have an address.
pub fn repair_card(json: Value) -> Result<Reading, CardError> {
    let card = recognize(json)?;
    let has = |key| find(&card, key).is_some();
    let (is_current, is_legacy) = (has(INTERFACES), has("url") || has("endpoint"));
    let has_later_keys = has("protocolVersion") || has("securitySchemes");
    let has_current_keys = has("securityRequirements");

    let mut reader = Reader::recording();
    let value = Value::from(reader.card(card));
    let repairs = reader.repairs.unwrap_or_default();
    let is_outdated = repairs.iter().any(|repair| repair.kind == Outdated);
    let claimed = value[INTERFACES][0]["protocolVersion"]
        .as_str()
        .unwrap_or_default();
    let generation = match (is_current, is_legacy) {
        (true, true) if !is_outdated => Generation::Dual,
        (_, false) if !is_outdated => Generation::Current,
        (false, true) if has_current_keys || !claimed.starts_with("0.") => Generation::Mixed,
        (false, true) if claimed == "0.1" => Generation::First,
        (false, true) if reader.saw_first_generation && !has_later_keys => Generation::First,
        (false, true) => Generation::Legacy,
        _ => Generation::Mixed,
    };
    Ok(Reading {
        value,
        generation,
        repairs,
    })
}

/// The JSON to serve for a card. If it has a 0.3 interface, clients of both versions read it.
///
/// The added fields are outside any signature, so sign the card first.
pub fn publish_card(card: &AgentCard) -> Value {
    write_card(card.to_value(), Audience::Both)
}

/// The paths at which to look for the card of the agent at `path`: the well-known ones below it,
/// itself, and those at its origin. A path that names a file is the only one.
pub fn card_paths(path: &str) -> Vec<String> {
    let base = path.trim_end_matches('/');
    if CARD_ENDINGS.iter().any(|ending| base.ends_with(ending)) {
        return vec![path.into()];
    }
    let mut paths: Vec<_> = CARD_PATHS.iter().map(|it| [base, it].concat()).collect();
    if !base.is_empty() {
        paths.extend(
            [&path]
                .into_iter()
                .chain(CARD_PATHS)
                .map(|&it| it.to_owned()),
        );
    }
    paths
}

/// A key, in the card or one level down, that seems to hold the agent's address.
fn address_key(card: &Object) -> Option<String> {
    let nested = card.iter().flat_map(|(parent, value)| {
        let entries = value.as_object().into_iter().flatten();
        entries.map(move |(key, value)| (format!("{parent}.{key}"), value))
    });
    let keys = card.iter().map(|(key, value)| (key.clone(), value));
    let found = keys.chain(nested).filter(|(key, value)| {
        let has = |words: &[&str]| words.iter().any(|it| key.to_lowercase().contains(it));
        value.as_str().is_some_and(|text| text.starts_with("http"))
            && key.bytes().all(|byte| byte.is_ascii_graphic())
            && has(MAPPING.address_words)
            && !has(MAPPING.other_url_words)
    });
    found.map(|(key, _)| key).min()
}

fn recognize(json: Value) -> Result<Object, CardError> {
    let refuse = |reason: &str| Err(CardError::NotACard(reason.to_owned()));
    let Value::Object(card) = json else {
        return refuse("it is not an object");
    };
    if !MAPPING
        .card_marks
        .iter()
        .any(|mark| find(&card, mark).is_some())
    {
        return refuse("it has no skills, interfaces or modes");
    }
    if find(&card, "name").is_none() {
        return refuse("it has no `name`");
    }
    Ok(card)
}

impl Reader {
    pub(super) fn card(&mut self, mut card: Object) -> Object {
        if find(&card, "capabilities.extendedAgentCard").is_some() {
            take(&mut card, "supportsAuthenticatedExtendedCard");
        }
        self.security(&mut card);
        let Some(Value::Object(mut card)) = self.read("AgentCard", card.into(), &Place::Root)
        else {
            return Object::new();
        };
        self.interfaces(&mut card);
        card
    }

    /// Settles `supportedInterfaces`. The 0.3 fields count only when the card lists none.
    fn interfaces(&mut self, card: &mut Object) {
        let mut field = |key| remove(card, key).filter(|value| !value.is_null());
        let mut interfaces = field(INTERFACES).map(items).unwrap_or_default();
        let version = field("protocolVersion");
        let binding = field("preferredTransport").unwrap_or(JSONRPC_BINDING.into());
        let main = field("url").map(|url| json!({"url": url, "protocolBinding": binding}));
        let additional = field("additionalInterfaces").map(items).unwrap_or_default();
        let mut legacy: Vec<_> = main.into_iter().chain(additional).collect();
        self.forget(&[
            "/protocolVersion",
            "/preferredTransport",
            "/additionalInterfaces",
        ]);

        let url_at = Place::Field(&Place::Root, "url");
        if interfaces.is_empty() {
            let mut seen = HashSet::new();
            legacy.retain(|interface| seen.insert(address(interface)));
            interfaces = legacy;
            claim(&mut interfaces, version.unwrap_or(LEGACY_VERSION.into()));
            if interfaces.is_empty() {
                return;
            }
            let problem = "A2A 1.0 has no `url`, `preferredTransport` or `additionalInterfaces`";
            let fix = format_args!("write `{INTERFACES}`: {}", json!(interfaces));
            self.note(&url_at, Outdated, problem, fix);
        } else {
            let listed: HashSet<_> = interfaces.iter().map(address).collect();
            for stray in legacy.iter().filter(|it| !listed.contains(&address(it))) {
                let problem = format_args!("{} is not among the `{INTERFACES}`", stray["url"]);
                self.note(&url_at, Dropped, problem, "list it there, or remove it");
            }
            let version = version.unwrap_or(PROTOCOL_VERSION.into());
            let list_at = Place::Field(&Place::Root, INTERFACES);
            for index in claim(&mut interfaces, version.clone()) {
                let problem =
                    format_args!("`protocolVersion` is missing, and is read as {version}");
                let at = Place::Index(&list_at, index);
                self.note(&at, Malformed, problem, "add `protocolVersion`");
            }
        }
        put(card, INTERFACES, interfaces.into());
    }

    /// Withdraws the repairs within fields that 1.0 does not have at all.
    fn forget(&mut self, pointers: &[&str]) {
        if let Some(repairs) = &mut self.repairs {
            let is_within = |pointer: &str| pointers.iter().any(|it| pointer.starts_with(it));
            repairs.retain(|repair| repair.kind == Dropped || !is_within(&repair.pointer));
        }
    }
}

fn address(interface: &Value) -> String {
    format!("{}{}", interface["url"], interface["protocolBinding"])
}

/// Gives the version to each interface that has none, and returns their positions.
fn claim(interfaces: &mut [Value], version: Value) -> Vec<usize> {
    let mut unversioned = Vec::new();
    for (index, interface) in interfaces.iter_mut().enumerate() {
        if let Value::Object(interface) = interface
            && find(interface, "protocolVersion").is_none()
        {
            put(interface, "protocolVersion", version.clone());
            unversioned.push(index);
        }
    }
    unversioned
}

/// Writes the 0.3 fields of a card. They hold the interfaces of one version: 0.3, if it has any.
pub(super) fn write_card(card: Value, audience: Audience) -> Value {
    let interfaces = card[INTERFACES].as_array().cloned().unwrap_or_default();
    let is_legacy = |it: &&Value| {
        it["protocolVersion"]
            .as_str()
            .is_some_and(is_legacy_version)
    };
    let fallback = interfaces.first().filter(|_| audience == Audience::Legacy);
    let Some(main) = interfaces.iter().find(is_legacy).or(fallback) else {
        return card;
    };
    let version = &main["protocolVersion"];
    let peers = interfaces
        .iter()
        .filter(|it| it["protocolVersion"] == *version);
    let peers: Vec<_> = peers
        .map(|it| write("AgentInterface", it.clone(), Audience::Legacy))
        .collect();

    let Value::Object(mut card) = write("AgentCard", card, audience) else {
        return Value::Null;
    };
    put(&mut card, "protocolVersion", version.clone());
    put(&mut card, "url", main["url"].clone());
    put(
        &mut card,
        "preferredTransport",
        main["protocolBinding"].clone(),
    );
    if peers.len() > 1 {
        put(&mut card, "additionalInterfaces", peers.into());
    }
    match audience {
        Audience::Both => card.insert(INTERFACES.to_owned(), interfaces.into()),
        Audience::Legacy => remove(&mut card, INTERFACES),
    };
    card.into()
}
