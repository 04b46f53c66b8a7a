//! Chooses among a card's interfaces, and keeps secrets from those that are not trusted.

use std::future::ready;
use std::sync::Arc;

use a2a_types::tables::client as table;
use a2a_types::{
    AgentCard, AgentInterface, HTTP_JSON_BINDING, JSONRPC_BINDING, PROTOCOL_VERSION, compat,
};
use url::Url;

use super::transport::Answer;
use super::urls::{self, Trusted};
use super::versions::other_version;
use super::{ClientBuilder, ClientCall, ClientError, Fault, Proceed};

/// An interface that the client can call.
pub(super) struct Endpoint {
    pub interface: Arc<AgentInterface>,
    pub address: String,
    pub is_legacy: bool,
    pub send: Proceed,
}

impl Endpoint {
    /// The card's first interface that the client can use, 1.0 before 0.3, then its fallbacks.
    pub fn choose(
        card: &AgentCard,
        source: Option<&Url>,
        trusted: &Trusted,
        settings: &ClientBuilder,
    ) -> Result<Vec<Self>, Fault> {
        let mut interfaces: Vec<_> = card.supported_interfaces.iter().collect();
        interfaces.sort_by_key(|interface| !is_current(interface));
        let (mut chosen, mut reasons) = (Vec::new(), Vec::new());
        for each in interfaces {
            let (name, version) = (&each.protocol_binding, &each.protocol_version);
            match Self::open(each, source, trusted, settings) {
                Ok(new) if chosen.iter().all(|other| new.can_replace(other)) => chosen.push(new),
                Ok(_) => {}
                Err(reason) => reasons.push(format!("{name:?} {version:?}: {reason}")),
            }
            if chosen.len() as u64 == table::MAX_ENDPOINTS {
                break;
            }
        }
        if chosen.is_empty() {
            return Err(Fault::Discovery(table::no_interface(reasons.join("; "))));
        }
        Ok(chosen)
    }

    /// Whether it offers the same tasks and features at another host or port.
    fn can_replace(&self, other: &Self) -> bool {
        let [here, there] = [self, other].map(|it| it.address.split('/').take(3));
        self.is_legacy == other.is_legacy
            && self.interface.tenant == other.interface.tenant
            && here.ne(there)
    }

    fn open(
        interface: &AgentInterface,
        source: Option<&Url>,
        trusted: &Trusted,
        settings: &ClientBuilder,
    ) -> Result<Self, String> {
        let name = interface.protocol_binding.to_ascii_uppercase();
        let is_legacy = compat::is_legacy_version(&interface.protocol_version);
        let is_wanted = settings.binding.as_ref().is_none_or(|it| *it == name);
        let open = (settings.transports.get(&name))
            .filter(|_| is_wanted && (is_legacy || is_current(interface)))
            .ok_or(table::BINDING_NOT_IN_USE)?;
        if is_legacy && settings.refuse_legacy {
            return Err(table::LEGACY_NOT_ALLOWED.into());
        }
        let mut resolved = interface.clone();
        resolved.url = urls::address(&interface.url, source)?;
        let is_trusted = trusted.includes(&resolved.url);
        if settings.has_secrets() && !is_trusted {
            return Err(table::not_trusted(urls::origin(&resolved.url)));
        }
        let mut send = open(&resolved)?;
        if [JSONRPC_BINDING, HTTP_JSON_BINDING].contains(&&*name) && !settings.refuse_legacy {
            resolved.protocol_version = match is_legacy {
                true => PROTOCOL_VERSION.into(),
                false => compat::LEGACY_VERSION.into(),
            };
            send = send.behind(other_version(open(&resolved)?));
        }
        if !is_trusted {
            send = send.behind(Arc::new(refuse_secrets));
        }
        Ok(Self {
            interface: Arc::new(interface.clone()),
            address: resolved.url,
            is_legacy,
            send: (settings.interceptors.iter().cloned()).rfold(send, Proceed::behind),
        })
    }
}

fn refuse_secrets(call: ClientCall, proceed: Proceed) -> Answer {
    if call.headers.is_empty() && call.query.is_empty() {
        return proceed.start(call);
    }
    let fault = Fault::Credentials(table::not_trusted(urls::origin(&call.interface.url)));
    Box::pin(ready(Err(ClientError::from(fault).not_run())))
}

fn is_current(interface: &AgentInterface) -> bool {
    let major_minor = interface.protocol_version.split('.').take(2);
    major_minor.eq(PROTOCOL_VERSION.split('.'))
}
