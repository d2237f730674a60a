//! Which proxy a request goes through. The variables are read as Terraform reads them, by Go's rules, except that
//! `ALL_PROXY` counts too, and loopback is exempt only if `NO_PROXY` lists it.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

const SOCKS_PORT: u16 = 1080;

#[derive(Default)]
pub struct Proxies {
    /// An error is told only to a request that would use the proxy.
    http: Option<Result<Url, String>>,
    https: Option<Result<Url, String>>,
    exemptions: Vec<Exemption>,
}

impl Proxies {
    /// The block's `proxy`, which replaces all the variables.
    pub fn only(proxy: Url) -> Self {
        let proxy = Some(Ok(resolving_remotely(proxy)));
        Proxies { http: proxy.clone(), https: proxy, exemptions: Vec::new() }
    }

    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let first_set = |name: &str| {
            let set = |name: String| variable(&name).filter(|value| !value.is_empty()).map(|value| (name, value));
            set(name.to_owned()).or_else(|| set(name.to_lowercase()))
        };
        let proxy = |name| {
            let (name, value) = first_set(name).or_else(|| first_set("ALL_PROXY"))?;
            let fault =
                || format!("{name} must be host:port, or a URL that starts with http://, https:// or socks5://");
            Some(parse_proxy(value.trim()).ok_or_else(fault))
        };
        let listed = first_set("NO_PROXY").unwrap_or_default().1;
        Proxies {
            // Under CGI, a client's `Proxy` header arrives as this variable.
            http: proxy("HTTP_PROXY").filter(|_| variable("REQUEST_METHOD").is_none()),
            https: proxy("HTTPS_PROXY"),
            exemptions: listed.split(',').filter_map(|entry| Exemption::parse(entry.trim())).collect(),
        }
    }

    pub fn passwords(&self) -> impl Iterator<Item = &str> {
        [&self.http, &self.https].into_iter().flatten().flatten().filter_map(Url::password)
    }

    pub fn choose(&self, url: &Url) -> Result<Option<Url>, String> {
        let proxy = if url.scheme() == "https" { &self.https } else { &self.http };
        proxy.clone().filter(|_| !self.exemptions.iter().any(|exemption| exemption.covers(url))).transpose()
    }
}

fn parse_proxy(text: &str) -> Option<Url> {
    let url = if text.contains("://") { Url::parse(text) } else { Url::parse(&format!("http://{text}")) }.ok()?;
    let is_usable = url.has_host() && ["http", "https", "socks5", "socks5h"].contains(&url.scheme());
    is_usable.then(|| resolving_remotely(url))
}

/// Go leaves names to a SOCKS proxy, whichever way its scheme is spelled.
fn resolving_remotely(mut proxy: Url) -> Url {
    if proxy.scheme().starts_with("socks5") {
        let _ = proxy.set_scheme("socks5h").and(proxy.set_port(proxy.port().or(Some(SOCKS_PORT))));
    }
    proxy
}

/// An entry of `NO_PROXY`.
struct Exemption {
    hosts: Hosts,
    port: Option<u16>,
}

enum Hosts {
    All,
    Addresses(IpNet),
    /// A name and those below it.
    Domain(String),
    Below(String),
}

impl Exemption {
    /// An entry that cannot be read is passed over: other programs share the variable.
    fn parse(entry: &str) -> Option<Exemption> {
        let any_port = |hosts| Some(Exemption { hosts, port: None });
        if entry == "*" {
            return any_port(Hosts::All);
        }
        if let Ok(addresses) = entry.parse().or_else(|_| entry.parse::<IpAddr>().map(|ip| ip.to_canonical().into())) {
            return any_port(Hosts::Addresses(addresses));
        }
        let (host, port) = match entry.rsplit_once(':').filter(|_| !entry.ends_with(']')) {
            Some((host, "")) => (host, None),
            Some((host, port)) => (host, Some(port.parse().ok()?)),
            None => (entry, None),
        };
        let parent = host.strip_prefix("*.").or(host.strip_prefix('.'));
        let hosts = match Host::parse(parent.unwrap_or(host)).ok()? {
            Host::Domain(name) if parent.is_some() => Hosts::Below(name),
            Host::Domain(name) => Hosts::Domain(name),
            address => Hosts::Addresses(address_of(&address)?.into()),
        };
        Some(Exemption { hosts, port })
    }

    fn covers(&self, url: &Url) -> bool {
        let before = |name: &str| url.domain().and_then(|domain| domain.strip_suffix(name));
        let has_host = match &self.hosts {
            Hosts::All => true,
            Hosts::Addresses(range) => url.host().as_ref().and_then(address_of).is_some_and(|ip| range.contains(&ip)),
            Hosts::Domain(name) => before(name).is_some_and(|labels| labels.is_empty() || labels.ends_with('.')),
            Hosts::Below(name) => before(name).is_some_and(|labels| labels.ends_with('.')),
        };
        has_host && self.port.is_none_or(|port| url.port_or_known_default() == Some(port))
    }
}

fn address_of<S>(host: &Host<S>) -> Option<IpAddr> {
    match host {
        Host::Domain(_) => None,
        Host::Ipv4(address) => Some((*address).into()),
        Host::Ipv6(address) => Some(address.to_canonical()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chosen(variables: &[(&str, &str)], url: &str) -> Result<Option<String>, String> {
        let variable = |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string());
        Ok(Proxies::from_variables(variable).choose(&url.parse().unwrap())?.map(String::from))
    }

    #[test]
    fn each_form_of_exemption_covers_its_hosts_and_no_others() {
        let table = [
            ("corp.test", "corp.test a.b.corp.test:81", "mycorp.test corp.test.other"),
            ("*.corp.test", "a.corp.test a.b.corp.test", "corp.test mycorp.test"),
            (".corp.test", "a.corp.test", "corp.test"),
            ("*.corp.test:443", "a.corp.test", "a.corp.test:8443"),
            ("a.test:8443", "a.test:8443", "a.test"),
            (" other , ,:80,a:b,CORP.Test ", "corp.test", "a"),
            ("bücher.test", "xn--bcher-kva.test", "bucher.test"),
            ("192.0.2.1:81", "192.0.2.1:81", "192.0.2.1 192.0.2.2:81"),
            ("192.0.2.9/24", "192.0.2.1 [::ffff:192.0.2.1]", "192.0.3.1 a.test"),
            ("2001:db8::1,[2001:db8::2]:81", "[2001:db8:0::1] [2001:db8::2]:81", "[2001:db8::2]"),
            ("a.test,*", "b.test 192.0.2.1", ""),
        ];
        for (listed, direct, proxied) in table {
            let is_direct =
                |host| chosen(&[("HTTPS_PROXY", "p:1"), ("NO_PROXY", listed)], &format!("https://{host}")) == Ok(None);
            assert!(direct.split_whitespace().all(is_direct), "{listed}");
            assert!(!proxied.split_whitespace().any(is_direct), "{listed}");
        }
    }

    #[test]
    fn the_first_variable_that_is_not_empty_names_the_proxy() {
        let proxy = |variables: &[_]| chosen(variables, "https://a.test").unwrap().unwrap_or_default();
        assert_eq!(proxy(&[("HTTPS_PROXY", "upper:1"), ("https_proxy", "lower:1")]), "http://upper:1/");
        assert_eq!(proxy(&[("HTTPS_PROXY", ""), ("https_proxy", "al:pw@lower:1")]), "http://al:pw@lower:1/");
        assert_eq!(proxy(&[("HTTP_PROXY", "plain:1"), ("all_proxy", "socks5://all")]), "socks5h://all:1080");
        assert_eq!(proxy(&[("HTTP_PROXY", "plain:1")]), "");
    }
}
