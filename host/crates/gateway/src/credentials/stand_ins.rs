//! Putting secrets in the places of their stand-ins.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use http::{HeaderValue, header};
use memchr::memmem;
use tfwasm_call::http::shown;
use tfwasm_grants::{Network, origin_of};
use tfwasm_model::credentials::stand_in;

use super::{Carried, Credentials, escaped};
use crate::wire::Sent;

pub struct StandIns {
    /// By name. One is none if the user did not give it, and so is the token, which may change.
    secrets: BTreeMap<String, Option<String>>,
}

pub fn in_json(text: &str) -> String {
    let quoted = serde_json::Value::from(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

fn in_xml(text: &str) -> String {
    let entities = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&quot;"), ("'", "&apos;")];
    entities.iter().fold(text.to_owned(), |text, (plain, entity)| text.replace(plain, entity))
}

/// Replaces each mark with its secret, in one pass: a secret may look like a mark.
pub fn replaced(bytes: &[u8], pairs: &[(&str, &str)], escape: fn(&str) -> String) -> Vec<u8> {
    let places = pairs.iter().flat_map(|pair| memmem::find_iter(bytes, pair.0).map(move |start| (start, pair)));
    let mut found: Vec<_> = places.collect();
    found.sort_unstable_by_key(|(start, _)| *start);
    let (mut whole, mut copied) = (Vec::new(), 0);
    for (start, (mark, secret)) in found {
        if start >= copied {
            whole.extend([&bytes[copied..start], escape(secret).as_bytes()].concat());
            copied = start + mark.len();
        }
    }
    [&whole, &bytes[copied..]].concat()
}

fn basic_credentials(value: &HeaderValue) -> Option<Vec<u8>> {
    let (scheme, encoded) = value.to_str().ok()?.split_once(' ')?;
    BASE64_STANDARD.decode(encoded).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"))
}

impl StandIns {
    pub fn new(network: &Network) -> Self {
        StandIns { secrets: network.stand_ins.clone() }
    }

    pub fn names(&self, name: &str) -> bool {
        self.secrets.contains_key(name)
    }

    /// Fills a request of the login step. Any other that holds a stand-in would send nonsense, and is refused.
    pub fn fill(
        &self,
        sent: &mut Sent,
        token: Option<&str>,
        is_login: bool,
        is_reached: bool,
        carried: &mut Carried,
    ) -> Result<(), String> {
        if self.secrets.is_empty() {
            return Ok(());
        }
        let decoded: Vec<_> = sent.headers.values().filter_map(basic_credentials).collect();
        let values = sent.headers.values().map(HeaderValue::as_bytes).chain(decoded.iter().map(Vec::as_slice));
        let parts: Vec<_> = values.chain([sent.url.as_str().as_bytes(), &sent.body]).collect();
        let mut used = Vec::new();
        for (name, secret) in &self.secrets {
            let mark = stand_in(name);
            if !parts.iter().any(|part| memmem::find(part, mark.as_bytes()).is_some()) {
                continue;
            }
            let why = match if name == "auth.token" { token } else { secret.as_deref() } {
                _ if !is_login => "which works only in the login step".into(),
                _ if !is_reached => format!("and {} is not the endpoint or in auth.hosts", origin_of(&sent.url)),
                None => "which is not set".into(),
                Some(secret) => {
                    used.push((mark, secret));
                    carried.kinds.push(name.clone());
                    continue;
                }
            };
            return Err(format!(
                "{} {} was not sent: it holds the stand-in for {name}, {why}",
                sent.method,
                shown(&sent.url)
            ));
        }
        let pairs: Vec<_> = used.iter().map(|(mark, secret)| (&**mark, *secret)).collect();
        if pairs.is_empty() { Ok(()) } else { put(sent, &pairs) }
    }
}

fn put(sent: &mut Sent, pairs: &[(&str, &str)]) -> Result<(), String> {
    let in_url = |part: &str| String::from_utf8_lossy(&replaced(part.as_bytes(), pairs, escaped)).into_owned();
    sent.url.set_path(&in_url(sent.url.path()));
    sent.url.set_query(sent.url.query().map(in_url).as_deref());
    let label = sent.headers.get(header::CONTENT_TYPE).and_then(|label| label.to_str().ok()).map(str::to_lowercase);
    let escape = match label.as_deref().and_then(|label| label.split(';').next()) {
        Some(label) if label.contains("json") => in_json,
        Some(label) if label.contains("urlencoded") => escaped,
        Some(label) if label.contains("xml") => in_xml,
        None if serde_json::from_slice::<serde::de::IgnoredAny>(&sent.body).is_ok() => in_json,
        _ => str::to_owned,
    };
    sent.body = replaced(&sent.body, pairs, escape).into();
    for (name, value) in &mut sent.headers {
        let filled = match basic_credentials(value) {
            Some(plain) => format!("Basic {}", BASE64_STANDARD.encode(replaced(&plain, pairs, str::to_owned))).into(),
            None => replaced(value.as_bytes(), pairs, str::to_owned),
        };
        *value = filled.try_into().map_err(|_| format!("a secret for the {name} header holds a control character"))?;
        value.set_sensitive(true);
    }
    Ok(())
}

impl Credentials {
    /// Whether the user gave the secret of this name, and the login step is to use it.
    pub fn stands_in_for(&self, name: &str) -> bool {
        let is_token = name == "auth.token" && self.tokens.is_some();
        self.stand_ins.secrets.get(name).is_some_and(|secret| secret.is_some() || is_token)
    }
}
