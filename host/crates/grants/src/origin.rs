//! Origins that a user grants, and the addresses that a granted name may lead to.

use std::{
    fmt,
    net::{IpAddr, Ipv4Addr, Ipv6Addr},
    str::FromStr,
};

use serde::Deserialize;
use url::{Host, Url};

/// Cloud metadata services that lie outside the link-local ranges.
const METADATA: [IpAddr; 2] =
    [IpAddr::V4(Ipv4Addr::new(100, 100, 100, 200)), IpAddr::V6(Ipv6Addr::new(0xfd00, 0xec2, 0, 0, 0, 0, 0, 0x254))];

/// A scheme, host and port, such as `api.example.com`, `*.example.com` or `http://10.0.0.5:*`.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct OriginPattern {
    secure: bool,
    host: Host,
    subdomains: bool,
    /// None stands for any port.
    port: Option<u16>,
}

/// How a URL's host was granted, which decides where its name may lead.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Wildcard,
    Named,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Origins(pub Vec<OriginPattern>);

/// The origins of a policy, if there is one.
#[derive(Clone, Debug, Default)]
pub struct Ceiling(pub Option<Origins>);

impl Ceiling {
    /// The most that a grant can give `url`. Naming a host in full does not lift the limits of a policy's wildcard.
    pub fn reach(&self, url: &Url) -> Reach {
        self.0.as_ref().map_or(Reach::Named, |origins| origins.reach(url).unwrap_or(Reach::Wildcard))
    }
}

/// A URL's origin, as a user would write it in a grant.
pub fn origin_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}

impl OriginPattern {
    /// Exactly the origin of an HTTP or HTTPS URL.
    pub fn of(url: &Url) -> Option<Self> {
        let secure = url.scheme() == "https";
        let host = url.host().filter(|_| secure || url.scheme() == "http")?.to_owned();
        Some(OriginPattern { secure, host, subdomains: false, port: url.port_or_known_default() })
    }

    /// Whether all that `other` matches, this matches too.
    fn covers(&self, other: &OriginPattern) -> bool {
        let host = match (&self.host, &other.host) {
            (Host::Domain(parent), Host::Domain(name)) if self.subdomains => name
                .strip_suffix(&**parent)
                .is_some_and(|rest| rest.ends_with('.') || (rest.is_empty() && other.subdomains)),
            (ours, theirs) => ours == theirs && !other.subdomains,
        };
        host && self.secure == other.secure && (self.port.is_none() || self.port == other.port)
    }
}

impl FromStr for OriginPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("https", text.trim()));
        let rest = rest.strip_suffix('/').unwrap_or(rest);
        let (subdomains, rest) = rest.strip_prefix("*.").map_or((false, rest), |rest| (true, rest));
        let (any_port, rest) = rest.strip_suffix(":*").map_or((false, rest), |rest| (true, rest));
        let url =
            Url::parse(&format!("{scheme}://{rest}")).ok().filter(|_| !rest.contains(['*', '/', '\\', '?', '#', '@']));
        let exact = url.filter(|url| !(any_port && url.port().is_some())).as_ref().and_then(OriginPattern::of);
        let exact = exact.filter(|exact| !subdomains || matches!(exact.host, Host::Domain(_))).ok_or_else(|| {
            format!(
                "{text:?} is not an origin. Write a host with no path, such as \"api.example.com\", \"*.example.com\" or \
                 \"http://10.0.0.5:*\""
            )
        })?;
        Ok(OriginPattern { subdomains, port: exact.port.filter(|_| !any_port), ..exact })
    }
}

impl TryFrom<String> for OriginPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for OriginPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, usual_port) = if self.secure { ("https", 443) } else { ("http", 80) };
        write!(out, "{scheme}://{}{}", if self.subdomains { "*." } else { "" }, self.host)?;
        match self.port {
            None => out.write_str(":*"),
            Some(port) if port != usual_port => write!(out, ":{port}"),
            Some(_) => Ok(()),
        }
    }
}

impl Origins {
    pub fn parse(patterns: &[String]) -> Result<Self, String> {
        patterns.iter().map(|pattern| pattern.parse()).collect::<Result<_, _>>().map(Origins)
    }

    pub fn covers(&self, pattern: &OriginPattern) -> bool {
        self.0.iter().any(|ours| ours.covers(pattern))
    }

    /// How `url` is granted, if it is.
    pub fn reach(&self, url: &Url) -> Option<Reach> {
        let origin = OriginPattern::of(url)?;
        let matching = self.0.iter().filter(|pattern| pattern.covers(&origin));
        matching.map(|pattern| if pattern.subdomains { Reach::Wildcard } else { Reach::Named }).max()
    }
}

impl Reach {
    /// Whether a name may lead to `address`. Whoever controls a name picks its addresses, so none may
    /// be link-local, where cloud credentials are served, and a wildcard's may not be this machine's.
    pub fn admits(self, address: IpAddr) -> bool {
        let address = match address.to_canonical() {
            // NAT64 carries an IPv4 address in the last 32 bits.
            IpAddr::V6(v6) if v6.segments()[..2] == [0x64, 0xff9b] => Ipv4Addr::from(v6.to_bits() as u32).into(),
            other => other,
        };
        let (link_local, this_machine) = match address {
            IpAddr::V4(v4) => (v4.is_link_local(), v4.is_loopback() || v4.octets()[0] == 0),
            IpAddr::V6(v6) => (v6.is_unicast_link_local(), v6.is_loopback() || v6.is_unspecified()),
        };
        !link_local && !METADATA.contains(&address) && (self == Reach::Named || !this_machine)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_matches_scheme_host_and_port() {
        for (pattern, url, reach) in [
            ("api.example.com", "https://API.example.com/a", Some(Reach::Named)),
            ("api.example.com", "http://api.example.com/", None),
            ("api.example.com", "https://api.example.com:8443/", None),
            ("api.example.com", "https://api.example.com@other.test/", None),
            ("api.example.com:*", "https://api.example.com:8443/", Some(Reach::Named)),
            ("*.example.com", "https://a.b.example.com/", Some(Reach::Wildcard)),
            ("*.example.com", "https://example.com/", None),
            ("*.example.com", "https://badexample.com/", None),
            ("http://[::1]:*", "http://[::1]:5/", Some(Reach::Named)),
            ("bücher.example", "https://xn--bcher-kva.example/", Some(Reach::Named)),
        ] {
            let origins = Origins::parse(&[pattern.to_owned()]).unwrap();
            assert_eq!(origins.reach(&url.parse().unwrap()), reach, "{pattern} and {url}");
        }
    }

    #[test]
    fn what_is_not_an_origin_is_refused() {
        for pattern in ["", "*", "a.*.test", "a.test/v1", "ftp://a.test", "me@a.test", "*.10.0.0.1", "a.test:1:*"] {
            assert!(pattern.parse::<OriginPattern>().is_err(), "{pattern}");
        }
    }

    #[test]
    fn a_ceiling_covers_only_narrower_patterns() {
        let ceiling = Origins::parse(&["*.example.com".into(), "one.test:*".into()]).unwrap();
        let covers = |pattern: &str| ceiling.covers(&pattern.parse().unwrap());
        assert!(["*.example.com", "*.a.example.com", "a.example.com", "one.test:5"].into_iter().all(covers));
        assert!(!["*.example.com:*", "*.com", "example.com", "*.one.test"].into_iter().any(covers));
    }

    #[test]
    fn names_lead_only_to_fitting_addresses() {
        let admitted =
            |address: &str| [Reach::Named, Reach::Wildcard].map(|reach| reach.admits(address.parse().unwrap()));
        for address in ["169.254.169.254", "::ffff:169.254.0.1", "64:ff9b::a9fe:a9fe", "fe80::1", "fd00:ec2::254"] {
            assert_eq!(admitted(address), [false, false], "{address}");
        }
        for address in ["127.0.0.1", "127.9.9.9", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1"] {
            assert_eq!(admitted(address), [true, false], "{address}");
        }
        for address in ["10.0.0.5", "192.0.2.1", "2001:db8::1"] {
            assert_eq!(admitted(address), [true, true], "{address}");
        }
    }
}
