//! Links from an API. The `url` crate would put a whole parser into every plugin.

/// The parts of a URL or link but its fragment, each with its punctuation, or empty.
pub(super) struct Parts<'a> {
    pub scheme: &'a str,
    pub authority: &'a str,
    pub path: &'a str,
    pub query: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(url: &'a str) -> Self {
        let split = |text: &'a str, mark: char, from: usize| {
            text.split_at(text[from..].find(mark).map_or(text.len(), |at| from + at))
        };
        let (rest, query) = split(split(url, '#', 0).0, '?', 0);
        let colon = split(rest, '/', 0).0.find(':');
        let (scheme, rest) = rest.split_at(colon.map_or(0, |at| at + 1));
        let (authority, path) = match rest.starts_with("//") {
            true => split(rest, '/', 2),
            false => ("", rest),
        };
        Parts {
            scheme,
            authority,
            path,
            query,
        }
    }
}

/// Resolves a link as RFC 3986 says, but leaves `.` and `..` for the host to remove.
pub(super) fn resolve(base: &str, reference: &str) -> String {
    let (from, link) = (Parts::of(base), Parts::of(reference));
    let parts: &[&str] = if !link.scheme.is_empty() {
        &[link.scheme, link.authority, link.path, link.query]
    } else if !link.authority.is_empty() {
        &[from.scheme, link.authority, link.path, link.query]
    } else if link.path.starts_with('/') {
        &[from.scheme, from.authority, link.path, link.query]
    } else if !link.path.is_empty() {
        let (folder, _) = from.path.rsplit_once('/').unwrap_or_default();
        &[
            from.scheme,
            from.authority,
            folder,
            "/",
            link.path,
            link.query,
        ]
    } else if !link.query.is_empty() {
        &[from.scheme, from.authority, from.path, link.query]
    } else {
        &[from.scheme, from.authority, from.path, from.query]
    };
    parts.concat()
}
