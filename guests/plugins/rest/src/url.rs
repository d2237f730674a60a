//! URLs from users' paths and servers' ids, neither of which can change a URL's structure.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use tfwasm_sdk::{http::escape, prelude::*};

use crate::Texts;

pub const ID: &str = "{id}";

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
pub fn escape_path(path: &str) -> String {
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

pub fn unescape(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// The URL, under the endpoint, for a path and a query in which `{id}` stands for `id`.
pub fn build(path: &str, query: &Texts, id: &str) -> Result<String> {
    let is_needed = path.contains(ID) || query.values().any(|value| value.contains(ID));
    if is_needed && id.is_empty() {
        bail!("{path} needs an id, and there is none; put the field that id_field names in body");
    }
    let path = path
        .split(ID)
        .map(escape_path)
        .collect::<Vec<_>>()
        .join(&escape(id));
    let is_dots = |segment: &str| matches!(&*unescape(segment), "." | "..");
    if path.contains("//") || path.split('/').any(is_dots) {
        bail!("a part of {path} is empty, \".\" or \"..\", so it would lead to another object");
    }
    let pair = |(name, value): (&String, &String)| {
        format!("{}={}", escape(name), escape(&value.replace(ID, id)))
    };
    let pairs: Vec<_> = query.iter().map(pair).collect();
    Ok(match pairs.is_empty() {
        true => path,
        false => format!("{path}?{}", pairs.join("&")),
    })
}

/// A URL without its query and its last slash.
pub fn bare(url: &str) -> &str {
    let path = url.split_once('?').map_or(url, |(path, _)| path);
    path.trim_end_matches('/')
}

pub fn last_segment(url: &str) -> String {
    unescape(bare(url).rsplit('/').next().unwrap_or_default())
}

/// What stands for `{id}` in a URL that was built from `path`.
pub fn id_within(url: &str, path: &str) -> Option<String> {
    let (before, after) = path.trim_end_matches('/').split_once(ID)?;
    let rest = bare(url).strip_prefix(&escape_path(before))?;
    let id = rest.strip_suffix(&escape_path(after))?;
    (!id.is_empty() && !id.contains('/')).then(|| unescape(id))
}
