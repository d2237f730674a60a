//! Where the API is, and how it wants to be logged in to.

use serde_json::{Value as Json, json};

use crate::document::{Document, items, members, plain};

/// The security scheme that suits automation best.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Scheme {
    #[default]
    Bearer,
    Header {
        name: String,
        prefix: Option<String>,
    },
    Query(String),
    Basic,
    /// With the URL that gives out tokens.
    ClientCredentials(String),
}

fn schemes(document: &Document) -> impl Iterator<Item = (&str, &Json)> {
    let root = &document.root;
    let written = members(root.get("securityDefinitions").unwrap_or(&root["components"]["securitySchemes"]));
    written.filter_map(|(name, scheme)| Some((name, document.resolve(scheme).ok()?)))
}

/// Whether a parameter carries a credential, which the host sends.
pub fn is_credential(document: &Document, name: &str) -> bool {
    schemes(document).any(|(_, scheme)| plain(&scheme["name"]).eq_ignore_ascii_case(name))
}

pub fn scheme(document: &Document) -> Scheme {
    let is_default = |name: &str| items(&document.root["security"]).iter().any(|choice| choice.get(name).is_some());
    let ranked = schemes(document).filter_map(|(name, scheme)| Some((!is_default(name), ranked(scheme)?)));
    ranked.min_by_key(|(is_other, (rank, _))| (*is_other, *rank)).map(|(_, (_, scheme))| scheme).unwrap_or_default()
}

fn ranked(scheme: &Json) -> Option<(u8, Scheme)> {
    let text = |key: &str| scheme[key].as_str().unwrap_or_default();
    let name = text("name").to_owned();
    let is_key = ["key", "token", "auth"].iter().any(|word| name.to_lowercase().ends_with(word));
    let token_url = scheme["flows"]["clientCredentials"]["tokenUrl"].as_str();
    let token_url = token_url.or(scheme["tokenUrl"].as_str().filter(|_| text("flow") == "application"));
    Some(match (text("type"), text("in"), &*text("scheme").to_lowercase()) {
        ("http", _, "bearer") => (0, Scheme::Bearer),
        ("apiKey", "header", _) if name.eq_ignore_ascii_case("authorization") => {
            (1, Scheme::Header { name: "Authorization".into(), prefix: prefix_in(text("description")) })
        }
        ("apiKey", "header", _) => (if is_key { 2 } else { 7 }, Scheme::Header { name, prefix: None }),
        ("oauth2" | "openIdConnect", ..) => {
            token_url.map_or((4, Scheme::Bearer), |url| (3, Scheme::ClientCredentials(url.into())))
        }
        ("basic", ..) | ("http", _, "basic") => (5, Scheme::Basic),
        ("apiKey", "query", _) => (6, Scheme::Query(name)),
        ("http", _, "token" | "apikey") => {
            (1, Scheme::Header { name: "Authorization".into(), prefix: Some(format!("{} ", text("scheme"))) })
        }
        _ => return None,
    })
}

/// An `apiKey` scheme can give its prefix only in words, and these quote it.
fn prefix_in(description: &str) -> Option<String> {
    let quoted = description.split(['"', '`']).skip(1).step_by(2);
    let mut words = quoted.filter_map(|quote| quote.trim_start_matches("Authorization:").split_whitespace().next());
    let is_prefix = |word: &&str| ["token", "bearer", "apikey", "api-key", "key"].contains(&&*word.to_lowercase());
    words.find(is_prefix).map(|word| format!("{word} "))
}

/// The API's base URL, or only its path if the document names no host.
pub fn base(document: &Document) -> String {
    let (root, server) = (&document.root, &document.root["servers"][0]);
    let path = root["basePath"].as_str().unwrap_or_default();
    let fill = |mut url: String, (name, variable): (&str, &Json)| {
        url.truncate(url.floor_char_boundary(500));
        url.replacen(&format!("{{{name}}}"), &plain(&variable["default"]), 1)
    };
    let base = match (server["url"].as_str(), root["host"].as_str()) {
        (Some(url), _) => members(&server["variables"]).fold(url.to_owned(), fill),
        (None, Some(host)) if root["schemes"] == json!(["http"]) => format!("http://{host}{path}"),
        (None, Some(host)) => format!("https://{host}{path}"),
        (None, None) => path.into(),
    };
    let is_plain = base.len() < 500 && base.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/%".contains(c));
    if is_plain { base.trim_end_matches('/').into() } else { String::new() }
}
