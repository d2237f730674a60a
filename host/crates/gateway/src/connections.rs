//! The real [`Wire`]: pooled connections, proxies, name lookups and their failures.

use std::{
    collections::HashMap,
    env,
    error::Error,
    fmt, io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use reqwest::{Client, dns};
use tfwasm_call::{Answer, LONGEST_WAIT, Secrets, locked, text};
use tfwasm_grants::{Network, Reach};
use tfwasm_model::Manifest;
use url::Url;

use crate::{
    body::MAX_BODY_BYTES,
    proxies::Proxies,
    tls,
    wire::{Fault, Reply, Sent, Wire},
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What sets one pool of connections apart from another.
#[derive(PartialEq, Eq, Hash)]
struct Route {
    proxy: Option<Url>,
    loopback_allowed: bool,
    with_identity: bool,
}

pub struct Connections {
    anonymous_tls: rustls::ClientConfig,
    identified_tls: Option<rustls::ClientConfig>,
    asked_for_certificate: Arc<AtomicBool>,
    proxies: Proxies,
    proxy_reach: Reach,
    user_agent: String,
    timeout: Duration,
    clients: Mutex<HashMap<Route, Client>>,
}

#[async_trait::async_trait]
impl Wire for Connections {
    async fn carry(&self, sent: Sent) -> Result<Reply, Fault> {
        let proxy = self.proxies.choose(&sent.url).map_err(Fault::Hopeless)?;
        let proxied = proxy.is_some();
        // Behind a proxy, the only name resolved here is the proxy's, which the user chose.
        let loopback_allowed = (if proxied { self.proxy_reach } else { sent.reach }) == Reach::Named;
        let route = Route { proxy, loopback_allowed, with_identity: sent.trusted && self.identified_tls.is_some() };
        let client = self.client(route).map_err(|cause| Fault::Hopeless(causes(&cause)))?;
        let has_body = matches!(sent.method.as_str(), "POST" | "PUT" | "PATCH");
        let mut prepared = client.request(sent.method, sent.url).headers(sent.headers);
        if !sent.body.is_empty() {
            prepared = prepared.body(sent.body);
        } else if has_body {
            prepared = prepared.header(http::header::CONTENT_LENGTH, 0);
        }
        let mut outcome = self.receive(prepared, sent.is_glance).await;
        if let Err(Fault::Unreachable(text) | Fault::Hopeless(text) | Fault::Broken(text)) = &mut outcome {
            if proxied {
                *text += " (through the proxy)";
            }
            if self.asked_for_certificate.load(Ordering::Relaxed) && !sent.origin_has_answered {
                *text +=
                    ". The server asked for a client certificate; check client_cert and client_key in the auth block";
            }
        }
        outcome
    }
}

impl Connections {
    pub fn new(manifest: &Manifest, network: &Network, secrets: &Secrets) -> Result<Self, String> {
        let http = &network.http;
        let proxies =
            network.proxy()?.map_or_else(|| Proxies::from_variables(|name| env::var(name).ok()), Proxies::only);
        proxies.passwords().for_each(|password| secrets.conceal_unstorable(password));
        let identity = network.auth.client_cert.as_deref().zip(network.auth.client_key.as_deref());
        let timeout = http.timeout.as_deref().map_or(Ok(DEFAULT_TIMEOUT), text::duration)?;
        let asked_for_certificate = Arc::<AtomicBool>::default();
        let tls = |identity| tls::config(http.ca_cert.as_deref(), identity, asked_for_certificate.clone());
        Ok(Connections {
            anonymous_tls: tls(None)?,
            identified_tls: identity.map(|identity| tls(Some(identity))).transpose()?,
            asked_for_certificate,
            proxies,
            proxy_reach: network.proxy_reach,
            user_agent: format!("tfwasm/{} {}", env!("CARGO_PKG_VERSION"), manifest.name),
            timeout: timeout.min(network.max_timeout).min(LONGEST_WAIT),
            clients: Mutex::default(),
        })
    }

    async fn receive(&self, prepared: reqwest::RequestBuilder, is_glance: bool) -> Result<Reply, Fault> {
        let mut response = prepared.send().await.map_err(|error| self.fault(&error))?;
        if !is_glance && response.content_length().is_some_and(|length| length > MAX_BODY_BYTES as u64) {
            return Err(Fault::Oversized);
        }
        let mut body = Vec::new();
        while !(is_glance && body.len() >= Answer::KEPT_BYTES)
            && let Some(chunk) = response.chunk().await.map_err(|error| self.fault(&error))?
        {
            if body.len() + chunk.len() > MAX_BODY_BYTES {
                return Err(Fault::Oversized);
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(response.headers_mut());
        Ok(Reply::new(response.status().as_u16(), response.url().clone(), headers, body))
    }

    fn fault(&self, error: &reqwest::Error) -> Fault {
        let text = error.source().map_or_else(|| error.to_string(), causes);
        let rejection = tls::client_rejection(&text);
        let tls = rejection.as_ref().or_else(|| chain(error).find_map(|cause| cause.downcast_ref::<rustls::Error>()));
        let text = tls.map_or(text, tls::explain);
        match error {
            _ if error.is_builder() || rejection.is_some() => Fault::Hopeless(text),
            _ if error.is_connect() && (tls.is_some() || chain(error).any(|cause| cause.is::<Barred>())) => {
                Fault::Hopeless(text)
            }
            _ if error.is_connect() => Fault::Unreachable(text),
            _ if error.is_timeout() => {
                let limit = humantime::format_duration(self.timeout);
                Fault::Broken(format!("it timed out after {limit}; timeout in the http block can allow more"))
            }
            _ => Fault::Broken(text),
        }
    }

    fn client(&self, route: Route) -> reqwest::Result<Client> {
        let mut clients = locked(&self.clients);
        if let Some(client) = clients.get(&route) {
            return Ok(client.clone());
        }
        let tls = self.identified_tls.as_ref().filter(|_| route.with_identity).unwrap_or(&self.anonymous_tls);
        let builder = Client::builder()
            .tls_backend_preconfigured(tls.clone())
            .dns_resolver(Arc::new(Resolver(if route.loopback_allowed { Reach::Named } else { Reach::Wildcard })))
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(&self.user_agent)
            // Servers often close idle connections at 5 s, and a POST that meets that cannot be repeated.
            .pool_idle_timeout(Duration::from_secs(4))
            // Ending first, this tells a request that never left from one that went unanswered.
            .connect_timeout((self.timeout / 2).min(Duration::from_secs(15)))
            .timeout(self.timeout);
        let client = match &route.proxy {
            Some(proxy) => builder.proxy(reqwest::Proxy::all(proxy.clone())?),
            None => builder.no_proxy(),
        }
        .build()?;
        clients.insert(route, client.clone());
        Ok(client)
    }
}

/// An error and its causes, including those that `io::Error` wraps without listing.
fn chain<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| {
        let wrapped = error.downcast_ref::<io::Error>().and_then(io::Error::get_ref);
        wrapped.map(|inner| inner as &(dyn Error + 'static)).or(error.source())
    })
}

fn causes(error: &(dyn Error + 'static)) -> String {
    let mut texts: Vec<_> =
        chain(error).map(ToString::to_string).filter(|text| !text.starts_with("client error (")).collect();
    texts.dedup();
    texts.join(": ")
}

/// Resolves names, and hands the connector only the addresses that the grant admits.
struct Resolver(Reach);

#[derive(Debug)]
struct Barred(String);

impl fmt::Display for Barred {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{} leads only to addresses that the sandbox bars: link-local ones, and under a wildcard, loopback",
            self.0
        )
    }
}

impl Error for Barred {}

/// Loopback names need no hosts file, and none of the NSS modules that a static program cannot load.
async fn addresses(name: &str) -> io::Result<Vec<SocketAddr>> {
    let loopback = || vec![(Ipv4Addr::LOCALHOST, 0).into(), (Ipv6Addr::LOCALHOST, 0).into()];
    if name == "localhost" {
        return Ok(loopback());
    }
    match tokio::net::lookup_host((name, 0)).await {
        Err(_) if name.ends_with(".localhost") => Ok(loopback()),
        found => Ok(found?.collect()),
    }
}

impl dns::Resolve for Resolver {
    fn resolve(&self, name: dns::Name) -> dns::Resolving {
        let reach = self.0;
        Box::pin(async move {
            let found = addresses(name.as_str()).await?;
            let admitted: Vec<_> = found.into_iter().filter(|address| reach.admits(address.ip())).collect();
            if admitted.is_empty() {
                return Err(Barred(name.as_str().to_owned()).into());
            }
            Ok(Box::new(admitted.into_iter()) as dns::Addrs)
        })
    }
}
