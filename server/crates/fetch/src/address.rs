//! Which network addresses a caller's URL may reach.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::str::FromStr;
use std::sync::Arc;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// It does not say what a name resolved to, which would map the network for the caller.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Forbidden {
    #[error("is at a link-local or reserved address, which is never fetched")]
    Reserved,
    #[error("is at a loopback or private address, and --allow-host does not name it")]
    Private,
}

/// A name or an address as it is written in URLs, on one port or on all.
#[derive(Debug, Clone)]
pub struct AllowedHost {
    host: String,
    port: Option<u16>,
}

impl AllowedHost {
    pub(crate) fn of(url: &Url) -> Self {
        Self { host: url.host_str().unwrap_or_default().into(), port: url.port_or_known_default() }
    }
}

impl FromStr for AllowedHost {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let with_port = text.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
        let (host, port) = with_port.unwrap_or((text, None));
        Ok(Self { host: Host::parse(host).map_err(|_| "expected HOST or HOST:PORT")?.to_string(), port })
    }
}

#[derive(Clone)]
pub(crate) struct Reach {
    pub(crate) allows_private: bool,
    pub(crate) hosts: Arc<[AllowedHost]>,
}

impl Reach {
    fn check(&self, host: &str, address: IpAddr) -> Result<(), Forbidden> {
        let is_allowed = self.allows_private || self.hosts.iter().any(|allowed| allowed.host == host);
        match (is_reserved(address), is_private(address)) {
            (true, _) => Err(Forbidden::Reserved),
            (_, true) if !is_allowed => Err(Forbidden::Private),
            _ => Ok(()),
        }
    }

    /// The resolver sees neither ports nor addresses that are written out, so those are checked here.
    pub(crate) fn check_url(&self, url: &Url) -> Result<(), Forbidden> {
        let AllowedHost { host, port } = AllowedHost::of(url);
        let mut named = self.hosts.iter().filter(|allowed| allowed.host == host).peekable();
        if !self.allows_private
            && named.peek().is_some()
            && !named.any(|allowed| allowed.port.is_none() || allowed.port == port)
        {
            return Err(Forbidden::Private);
        }
        match url.host() {
            Some(Host::Ipv4(v4)) => self.check(&host, v4.into()),
            Some(Host::Ipv6(v6)) => self.check(&host, v6.into()),
            _ => Ok(()),
        }
    }
}

/// Checks the very addresses that will be connected to, so that a name cannot change in between.
impl Resolve for Reach {
    fn resolve(&self, name: Name) -> Resolving {
        let reach = self.clone();
        Box::pin(async move {
            let found: Vec<SocketAddr> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
            found.iter().try_for_each(|address| reach.check(name.as_str(), address.ip()))?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

fn is_private(address: IpAddr) -> bool {
    let private_v4 =
        |v4: Ipv4Addr| v4.is_private() || v4.is_loopback() || matches!(v4.octets(), [192, 0, 0, _] | [198, 18..20, ..]);
    match address {
        IpAddr::V4(v4) => private_v4(v4),
        // Only 2000::/3 is the public internet, and Teredo's part of it tunnels to anywhere.
        IpAddr::V6(v6) => embedded(v6)
            .map_or(!matches!(v6.segments(), [0x2000..0x4000, ..]) || v6.segments()[..2] == [0x2001, 0], private_v4),
    }
}

/// Cloud metadata services live in these ranges, and no map server does.
fn is_reserved(address: IpAddr) -> bool {
    const AWS_METADATA: Ipv6Addr = Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254);
    let forbidden_v4 = |v4: Ipv4Addr| matches!(v4.octets(), [0 | 224.., ..] | [169, 254, ..] | [100, 64..128, ..]);
    match address {
        IpAddr::V4(v4) => forbidden_v4(v4),
        IpAddr::V6(v6) => {
            v6.is_unicast_link_local()
                || v6.is_multicast()
                || v6 == AWS_METADATA
                || embedded(v6).is_some_and(forbidden_v4)
        }
    }
}

/// The IPv4 address inside a mapped, compatible, NAT64 or 6to4 address.
fn embedded(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let from = |high: u16, low: u16| Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    match address.segments() {
        _ if address.is_loopback() => None,
        [0x64, 0xff9b, .., high, low] | [0x2002, high, low, ..] => from(high, low),
        _ => address.to_ipv4(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Classifies only: nothing is connected to.
    fn passes(allows_private: bool, host: &str) -> bool {
        let hosts =
            ["10.0.0.7", "127.0.0.1:81", "Tiles.Internal:80", "169.254.1.2"].map(|host| host.parse().unwrap()).into();
        Reach { allows_private, hosts }.check_url(&Url::parse(&format!("http://{host}/")).unwrap()).is_ok()
    }

    fn allowed(host: &str) -> bool {
        passes(true, host)
    }

    #[test]
    fn an_exposed_service_reaches_private_addresses_only_by_name() {
        let refused = "127.0.0.1 127.1:82 2130706433 10.0.0.8 172.31.0.1 192.168.1.1 198.18.0.1 [::1] [fd12::1] [fec0::1] \
                       [::ffff:10.0.0.7] [64:ff9b::a00:1] [2002:7f00:1::] [2001::1] tiles.internal:81 169.254.1.2";
        refused.split_whitespace().for_each(|host| assert!(!passes(false, host), "{host}"));
        for host in ["10.0.0.7:9", "127.0.0.1:81", "tiles.internal", "192.0.2.1", "172.32.0.1", "[2001:db8::1]"] {
            assert!(passes(false, host), "{host}");
        }
    }

    #[test]
    fn link_local_and_reserved_addresses_are_refused_however_written() {
        let hosts = "169.254.1.2 0xa9fe0102 2851995906 0.0.0.0 0 100.64.0.1 100.127.255.255 224.0.0.1 255.255.255.255 \
                     [fe80::1] [::] [ff02::1] [::ffff:169.254.1.2] [::169.254.1.2] [64:ff9b::a9fe:102] \
                     [2002:a9fe:102::] [fd00:ec2::254]";
        for host in hosts.split_whitespace() {
            assert!(!allowed(host), "{host}");
        }
    }

    #[test]
    fn public_private_and_loopback_addresses_pass() {
        for host in
            ["192.0.2.1", "100.128.0.1", "10.0.0.1", "127.0.0.1", "[::1]", "[2001:db8::1]", "[::ffff:192.0.2.1]"]
        {
            assert!(allowed(host), "{host}");
        }
    }
}
