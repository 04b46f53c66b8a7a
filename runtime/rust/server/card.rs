//! The Agent Card as the server publishes it.

use a2a_types::compat::{self, LEGACY_VERSION};
use a2a_types::tables::grpc::BINDING as GRPC_BINDING;
use a2a_types::{AgentCard, AgentInterface, HTTP_JSON_BINDING, JSONRPC_BINDING};
use a2a_types::{Error, parse_json};
use aws_lc_rs::digest::{SHA256, digest};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bytes::Bytes;
use parking_lot::Mutex;
use serde_json::Value;
use url::Url;

use super::SetupError;
use crate::core::settings::setting;
use crate::signing::{SigningKey, sign_card};

/// Fills in a card's interfaces, signs it and renders it.
pub(super) struct CardPublisher {
    card: AgentCard,
    pub public_url: Option<String>,
    signing_key: Option<SigningKey>,
    legacy: bool,
    grpc_port: Mutex<Option<u16>>,
    latest: Mutex<Option<Document>>,
}

#[derive(Clone)]
pub(super) struct Document {
    base_url: String,
    pub body: Bytes,
    pub etag: String,
}

impl CardPublisher {
    pub fn new(
        card: AgentCard,
        public_url: Option<String>,
        signing_key: Option<SigningKey>,
        legacy: bool,
    ) -> Result<Self, SetupError> {
        if signing_key.is_some() && public_url.is_none() {
            // Otherwise anyone could get a signature on a card that points at their own host.
            let message = "a signed card needs a fixed address: set PUBLIC_URL or public_url";
            return Err(SetupError::new(message));
        }
        let publisher = Self {
            card,
            public_url,
            signing_key,
            legacy,
            grpc_port: Mutex::new(None),
            latest: Mutex::new(None),
        };
        if let Some(url) = &publisher.public_url {
            publisher.document(url);
        }
        Ok(publisher)
    }

    /// Lists the gRPC interface from now on.
    #[cfg(feature = "grpc")]
    pub fn add_grpc(&self, port: u16) {
        *self.grpc_port.lock() = Some(port);
        *self.latest.lock() = None;
    }

    fn grpc_address(&self, base_url: &str) -> Option<String> {
        let port = (*self.grpc_port.lock())?;
        let beside = || Some(format!("{}:{port}", Url::parse(base_url).ok()?.host_str()?));
        setting("GRPC_PUBLIC_URL").or_else(beside)
    }

    /// The card with this server's interfaces and signature. A signed one stays as it is.
    pub fn complete(&self, mut card: AgentCard, base_url: &str) -> AgentCard {
        if !card.signatures.is_empty() && self.signing_key.is_none() {
            return card;
        }
        let tenant = (card.supported_interfaces.iter()).find_map(|each| each.tenant.clone());
        let interface = |url: &str, binding: &str| {
            let mut interface = AgentInterface::new(url, binding);
            interface.tenant.clone_from(&tenant);
            interface
        };
        let mut served =
            Vec::from([JSONRPC_BINDING, HTTP_JSON_BINDING].map(|it| interface(base_url, it)));
        served.extend((self.grpc_address(base_url)).map(|it| interface(&it, GRPC_BINDING)));
        // 0.3 cannot name a tenant.
        if self.legacy && tenant.is_none() {
            served.push(interface(base_url, JSONRPC_BINDING).with_protocol_version(LEGACY_VERSION));
        }
        card.signatures.clear();
        card.supported_interfaces = served;
        match &self.signing_key {
            Some(key) => sign_card(card, key),
            None => card,
        }
    }

    /// The base URL of a server that listens at `local_url`, and its card as served.
    pub fn published(&self, local_url: &str) -> Result<(String, Value), Error> {
        let url = self.public_url.as_deref().unwrap_or(local_url);
        Ok((url.to_owned(), parse_json(self.document(url).body)?))
    }

    /// The JSON of the card at a base URL, and its ETag.
    pub fn document(&self, base_url: &str) -> Document {
        let mut latest = self.latest.lock();
        if let Some(document) = latest.as_ref().filter(|each| each.base_url == base_url) {
            return document.clone();
        }
        let card = self.complete(self.card.clone(), base_url);
        let body = if self.legacy {
            compat::publish_card(&card).to_string().into()
        } else {
            card.to_json()
        };
        let hash = BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, &body));
        let document = Document {
            base_url: base_url.to_owned(),
            body: body.into(),
            etag: format!("\"{hash}\""),
        };
        latest.insert(document).clone()
    }
}
