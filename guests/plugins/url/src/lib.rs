//! A function, and a data source that gives the same result.

use fluent_uri::IriRef;
use tfwasm_sdk::prelude::*;

/// The parts of a URL, exactly as written. One that is absent is `""`.
#[derive(Model)]
struct Url {
    /// The scheme, without `://`.
    scheme: String,
    /// The host, without user info. An IPv6 address keeps its brackets.
    host: String,
    /// The port, even if it is the scheme's default.
    port: String,
    /// The path, with its leading slash.
    path: String,
    /// The query, without `?`.
    query: String,
    /// The fragment, without `#`.
    hash: String,
}

/// Whether `text` starts with a scheme. By RFC 3986 alone, `example.com:8080` would.
fn has_scheme(text: &str) -> bool {
    let head = text.split(['/', '?', '#']).next().unwrap_or(text);
    let Some((name, rest)) = head.split_once(':') else {
        return false;
    };
    let port = rest.rsplit_once(':').filter(|(user, _)| user.contains('@'));
    let port = port.map_or(rest, |(_, port)| port);
    let has_port = !port.is_empty() && port.bytes().all(|byte| byte.is_ascii_digit());
    let is_domain = name.contains('.') && !rest.is_empty();
    !has_port && !is_domain && !name.contains(['[', '@'])
}

fn split(text: &str) -> Result<Url> {
    let prefix = match has_scheme(text) || text.starts_with('/') {
        true => "",
        false => "//",
    };
    let reference = format!("{prefix}{text}");
    let url = IriRef::parse(reference.as_str()).map_err(|error| {
        let valid = reference.get(prefix.len()..error.index()).unwrap_or("");
        let position = valid.chars().count() + 1;
        Error::new(format!(
            "this is not a URL from character {position} on; correct or escape it"
        ))
    })?;
    let authority = url.authority();
    let host = authority.map_or("", |authority| authority.host());
    let port = authority.and_then(|authority| authority.port());
    if host.is_empty() && (url.scheme().is_none() || url.path().is_empty() || port.is_some()) {
        bail!("this is not a URL: it has no host, as in https://example.com/a");
    }
    if authority.is_some_and(|authority| authority.port_to_u16().is_err()) {
        bail!("this is not a URL: its port is above 65535");
    }
    Ok(Url {
        scheme: url.scheme().map_or("", |scheme| scheme.as_str()).into(),
        host: host.into(),
        port: port.map_or("", |port| port.as_str()).into(),
        path: url.path().as_str().into(),
        query: url.query().map_or("", |query| query.as_str()).into(),
        hash: url.fragment().map_or("", |hash| hash.as_str()).into(),
    })
}

/// Splits a URL into its scheme, host, port, path, query and hash.
#[function]
fn parse(
    /// The URL. Without a scheme, it starts at the host.
    url: &str,
) -> Result<Url> {
    split(url).map_err(|error| error.argument(0))
}

/// Splits a URL into its parts.
#[derive(Model)]
struct Parts {
    /// The URL. Without a scheme, it starts at the host.
    url: String,
    /// The parts, exactly as written. One that is absent is `""`.
    #[tf(computed)]
    result: Url,
}

impl DataSource for Parts {
    type Query = Self;

    fn lookup(query: Self, _: &Context) -> Result<Self> {
        let result = split(&query.url).map_err(|error| error.at(Self::URL))?;
        Ok(Parts { result, ..query })
    }
}

plugin!(
    name = "url",
    endpoint = false,
    data_sources = [Parts],
    functions = [parse]
);

#[cfg(test)]
mod tests;
