//! Which addresses a webhook may reach.

use std::collections::HashSet;
use std::io;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::LazyLock;

use a2a_types::tables::push;
use ipnet::IpNet;
use tokio::net::lookup_host;

static CARRIERS: LazyLock<Vec<IpNet>> = LazyLock::new(|| networks(push::IPV4_CARRIERS));
static NOT_PUBLIC: LazyLock<Vec<IpNet>> = LazyLock::new(|| networks(push::NOT_PUBLIC));

fn networks(list: &[&str]) -> Vec<IpNet> {
    let parse = |network: &&str| network.parse().expect("the list holds only networks");
    list.iter().map(parse).collect()
}

fn is_in(networks: &[IpNet], address: IpAddr) -> bool {
    networks.iter().any(|network| network.contains(&address))
}

/// Permits public addresses, and the hosts, addresses and networks that the operator lists.
#[derive(Clone, Default)]
pub struct Guard {
    hosts: HashSet<String>,
    networks: Vec<IpNet>,
    refuses_public: bool,
}

impl Guard {
    /// The error says which item of the list is of no use.
    pub fn new(allowed: &[impl AsRef<str>]) -> Result<Self, String> {
        let mut guard = Self::default();
        for item in allowed {
            let item = item.as_ref().trim().to_lowercase();
            let is_in_name = |each: char| each.is_ascii_alphanumeric() || "_.-".contains(each);
            if let Ok(network) = (item.parse()).or_else(|_| item.parse::<IpAddr>().map(IpNet::from))
            {
                guard.networks.push(network);
            } else if item.chars().all(is_in_name) || item == push::ANY_PUBLIC_HOST {
                guard.hosts.insert(item);
            } else {
                return Err(format!(
                    "the webhook allow-list has {item:?}, which is not a host name, an address \
                     or a network"
                ));
            }
        }
        Ok(guard)
    }

    /// The guard for callers without credentials, which permits only what is listed.
    pub fn for_anonymous(&self) -> Self {
        Self {
            refuses_public: !self.hosts.contains(push::ANY_PUBLIC_HOST),
            ..self.clone()
        }
    }

    /// The addresses of a URL's host that may be connected to. Empty if it has only others.
    pub async fn addresses(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        // Even a lookup would carry a stranger's text to a host of their choice.
        if self.refuses_public && self.networks.is_empty() && !self.hosts.contains(host) {
            return Ok(Vec::new());
        }
        let found = lookup_host((host.trim_matches(['[', ']']), 0)).await?;
        let addresses = found.map(|found| found.ip());
        Ok(addresses.filter(|each| self.permits(host, *each)).collect())
    }

    /// Whether an address that `host` resolved to is public, or either of them is listed.
    pub fn permits(&self, host: &str, address: IpAddr) -> bool {
        let address = match address {
            IpAddr::V6(carrier) if is_in(&CARRIERS, address) => {
                let [.., a, b, c, d] = carrier.octets();
                Ipv4Addr::new(a, b, c, d).into()
            }
            _ => address,
        };
        self.hosts.contains(host)
            || is_in(&self.networks, address)
            || !(self.refuses_public || is_in(&NOT_PUBLIC, address))
    }
}
