//! URLs from users' paths and servers' ids, neither of which can change a URL's structure.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use tfwasm_model::Gather;
use tfwasm_sdk::{http::escape, prelude::*};

use crate::{Key, Texts};

/// What a path cannot hold as it is. `%` is dealt with apart.
const NOT_IN_PATH: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'^')
    .add(b'`')
    .add(b'{')
    .add(b'|')
    .add(b'}');

/// Escapes a path. An escape that is there already stands, so `%2F` is a slash within a name.
fn escape_path(path: &str) -> String {
    let mut escaped = String::new();
    for (index, part) in path.split('%').enumerate() {
        let is_escape = part.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
        if index > 0 {
            escaped += if is_escape { "%" } else { "%25" };
        }
        escaped.extend(utf8_percent_encode(part, NOT_IN_PATH));
    }
    escaped
}

fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// Replaces each `{name}` that `value_of` knows. All the rest goes through `literal`.
pub(crate) fn fill(
    template: &str,
    literal: fn(&str) -> String,
    value_of: &dyn Fn(&str) -> Result<Option<String>>,
) -> Result<String> {
    let mut parts = template.split('{');
    let mut filled = literal(parts.next().unwrap_or_default());
    for part in parts {
        let (name, rest) = part.split_once('}').unwrap_or_default();
        match if name.is_empty() {
            None
        } else {
            value_of(name)?
        } {
            Some(value) => filled += &(value + &literal(rest)),
            None => filled += &literal(&format!("{{{part}")),
        }
    }
    Ok(filled)
}

/// A parameter's value, if `key` has that parameter. An empty one is an error.
pub(crate) fn parameter(key: &Key, name: &str) -> Result<Option<String>> {
    match key.get(name) {
        Some(value) if value.is_empty() => {
            bail!("a request needs {{{name}}}, and there is none; set the field that holds it")
        }
        value => Ok(value.cloned()),
    }
}

/// The URL, under the endpoint, for a path and a query in which `{name}` stands for a parameter.
pub fn build(path: &str, query: &Texts, key: &Key) -> Result<String> {
    build_with(path, query, &|name| parameter(key, name))
}

pub(crate) fn build_with(
    path: &str,
    query: &Texts,
    value_of: &dyn Fn(&str) -> Result<Option<String>>,
) -> Result<String> {
    let escaped = |name: &str| Ok(value_of(name)?.map(|value| escape(&value)));
    let mut url = fill(path, escape_path, &escaped)?;
    let is_dots = |segment: &str| matches!(&*unescape(segment), "." | "..");
    if url.contains("//") || url.split('/').any(is_dots) {
        bail!("a part of {url} is empty, \".\" or \"..\", so it would lead to another object");
    }
    for (index, (name, value)) in query.iter().enumerate() {
        url.push(if index == 0 { '?' } else { '&' });
        url += &format!("{}={}", escape(name), fill(value, escape, &escaped)?);
    }
    Ok(url)
}

/// A URL without its query, its fragment and its last slash.
pub fn bare(url: &str) -> &str {
    let path = url.split(['?', '#']).next().unwrap_or(url);
    path.trim_end_matches('/')
}

/// The end of a URL's path, as text.
pub fn last_segment(url: &str) -> String {
    unescape(bare(url).rsplit('/').next().unwrap_or_default())
}

/// The parameters of a URL under the endpoint, as pairs of text.
pub fn query_of(url: &str) -> Texts {
    let url = url.split('#').next().unwrap_or(url);
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let text = |part: &str| unescape(&part.replace('+', " "));
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs
        .map(|(name, value)| (text(name), text(value)))
        .gather()
}

/// What stands for `{name}` in a URL that ends as `path` does, with the other parameters from `key`.
pub(crate) fn parameter_within(url: &str, path: &str, name: &str, key: &Key) -> Option<String> {
    let (before, after) = path
        .trim_end_matches('/')
        .split_once(&format!("{{{name}}}"))?;
    let filled = |part| {
        let escaped = |name: &str| Ok(key.get(name).map(|value| escape(value)));
        fill(part, escape_path, &escaped).ok()
    };
    let (_, value) = bare(url)
        .strip_suffix(&filled(after)?)?
        .rsplit_once(&filled(before)?)?;
    (!value.is_empty() && !value.contains('/')).then(|| unescape(value))
}
