//! Requests to a URL that a user gave, which must not become a way into the operator's network.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    time::Duration,
};

use reqwest::Url;

use super::web;

const MAX_URL_BYTES: usize = 1_024;
/// For the name's lookup, and again for the request. A worker waits meanwhile.
const TIMEOUT: Duration = Duration::from_secs(5);

/// IPv4's blocks that are not for the public internet, each with the length of its prefix.
const RESERVED: [([u8; 4], u32); 14] = [
    ([0, 0, 0, 0], 8),
    ([10, 0, 0, 0], 8),
    ([100, 64, 0, 0], 10),
    ([127, 0, 0, 0], 8),
    ([169, 254, 0, 0], 16),
    ([172, 16, 0, 0], 12),
    ([192, 0, 0, 0], 24),
    ([192, 0, 2, 0], 24),
    ([192, 88, 99, 0], 24),
    ([192, 168, 0, 0], 16),
    ([198, 18, 0, 0], 15),
    ([198, 51, 100, 0], 24),
    ([203, 0, 113, 0], 24),
    ([224, 0, 0, 0], 3),
];

fn is_public(ip: IpAddr) -> bool {
    match ip.to_canonical() {
        IpAddr::V4(ip) => !RESERVED
            .iter()
            .any(|(block, bits)| (ip.to_bits() ^ Ipv4Addr::from(*block).to_bits()) >> (32 - bits) == 0),
        // Global unicast, less the blocks that are for documentation or can carry an IPv4 address inside.
        IpAddr::V6(ip) => match ip.segments() {
            [0x2001, 0..0x200 | 0xdb8, ..] | [0x2002, ..] | [0x3fff, ..] => false,
            [first, ..] => first >> 13 == 1,
        },
    }
}

/// A URL, with the addresses that were checked. Only those are dialled, whatever its name resolves to later.
pub struct Destination {
    url: Url,
    addresses: Vec<SocketAddr>,
}

impl Destination {
    /// An `Err` says why, for the URL's owner. With `private`, any address will do, and so will plain HTTP.
    pub async fn of(url: &str, private: bool) -> Result<Self, String> {
        let parsed = Url::parse(url).ok().filter(|_| url.len() <= MAX_URL_BYTES);
        let parsed = parsed.filter(|url| ["http", "https"].contains(&url.scheme()));
        let url = parsed
            .ok_or(format!("the URL must start with https://, and have at most {MAX_URL_BYTES} bytes"))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("the URL must have no user or password; check the signature instead".into());
        }
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let lookup = tokio::net::lookup_host((host, url.port_or_known_default().unwrap_or(443)));
        let found = tokio::time::timeout(TIMEOUT, lookup).await.ok().and_then(Result::ok);
        let addresses: Vec<_> = found.into_iter().flatten().collect();
        // One answer for both, so that nobody learns which names the private network has.
        if addresses.is_empty() || !(private || addresses.iter().all(|address| is_public(address.ip()))) {
            return Err(match private {
                true => "the URL's host is not known",
                false => {
                    "the URL's host is not known, or has a private address, which this server does not call"
                }
            }
            .into());
        }
        if url.scheme() != "https" && !private {
            return Err("the URL must start with https://".into());
        }
        Ok(Self { url, addresses })
    }

    /// It follows no redirect, uses no proxy, and reads nothing of the reply but its status.
    pub async fn post_json(self, headers: &[(&str, String)], body: String) -> Result<(), String> {
        let client = web::builder(self.url.as_str(), TIMEOUT).no_proxy();
        let client = client.resolve_to_addrs(self.url.host_str().unwrap_or_default(), &self.addresses);
        let request = client.build().map_err(|error| web::describe(&error))?.post(self.url);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, value));
        let reply = request.header("content-type", "application/json").body(body).send().await;
        match reply.map_err(|error| web::describe(&error))?.status() {
            status if status.is_success() => Ok(()),
            status => Err(format!("it answered {}", status.as_u16())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_of_the_public_internet_are_public() {
        let private = "0.0.0.0 10.255.0.1 100.64.0.1 100.127.255.255 127.8.9.1 169.254.1.1 172.16.0.1 172.31.255.255 \
            192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 :: ::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 \
            2001::1 2001:db8::1 2002:a00:1:: fc00::1 fdaa::3 fe80::1 ff02::1";
        let public =
            "9.255.255.255 11.0.0.1 100.128.0.1 172.32.0.1 223.255.255.1 ::ffff:11.0.0.1 2a00::1 2001:200::1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }
}
