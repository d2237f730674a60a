//! A guest's request, checked, and what its outcome means.

use std::fmt;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use tfwasm_call::{
    Exchange, Secrets,
    http::{Request, Response, Retry, shown},
};
use url::{Origin, Url};

use crate::{
    credentials::Course,
    retry::Retries,
    wire::{Fault, Reply},
};

/// Headers that pick the server or frame the message.
const HOST_HEADERS: &[&str] = &[
    "host",
    "connection",
    "content-length",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
];

/// Methods that only read, besides those of HTTP itself: Vault's, WebDAV's and QUERY.
const READING_METHODS: &[&str] = &["LIST", "PROPFIND", "REPORT", "SEARCH", "QUERY"];

const MAX_URL_BYTES: usize = 60 << 10;
const MAX_HEADER_BYTES: usize = 256 << 10;

/// How much of a failing response is searched for the server's message.
const MAX_EXPLAINED_BYTES: usize = 1 << 20;

pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub retry: Retry,
    pub retry_statuses: Vec<u16>,
    pub follow_redirects: bool,
    pub anonymous: bool,
    /// It only reads, whatever its method.
    pub is_query: bool,
    /// It asks for a page of a list, which other calls may want too.
    pub is_page: bool,
    /// The start of the reply will do.
    pub is_glance: bool,
    /// Where the plugin aimed, and how it came to the URL. Its client may have followed redirects since.
    pub aim: Origin,
    pub course: Course,
}

pub fn is_host_header(name: &str) -> bool {
    HOST_HEADERS.iter().any(|ours| name.eq_ignore_ascii_case(ours))
}

/// Checks a header. No error quotes the value, which may be a secret.
pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let parsed = HeaderName::try_from(name).map_err(|_| format!("{name:?} is not a valid header name"))?;
    if is_host_header(name) {
        return Err(format!("the {name} header cannot be set: the host manages it"));
    }
    let value = HeaderValue::try_from(value)
        .map_err(|_| format!("the {name} header holds a line break or a control character"))?;
    Ok((parsed, value))
}

pub fn check_size(headers: &[(String, String)]) -> Result<(), String> {
    let bytes: usize = headers.iter().map(|(name, value)| name.len() + value.len() + 32).sum();
    if bytes > MAX_HEADER_BYTES { Err("the headers pass the limit of 256 KiB".into()) } else { Ok(()) }
}

/// The message for a failing status. A guest reads it, so it is not redacted until it leaves the process.
pub fn failure(method: &str, url: &str, status: u16, body: &[u8], secrets: &Secrets) -> Option<String> {
    let body = &body[..body.len().min(MAX_EXPLAINED_BYTES)];
    tfwasm_model::http::failure(method, url, status, body, |words| expecting_cut(words, secrets))
}

/// Notes where quoting will cut a server's words, so that the start of a secret is redacted too.
pub fn expecting_cut(words: &str, secrets: &Secrets) -> String {
    if let Some(kept) = tfwasm_model::http::quote(words.as_bytes()).strip_suffix('…') {
        let on_one_line = words.split_whitespace().collect::<Vec<_>>().join(" ").replace(char::is_control, "");
        secrets.expect_cut(&on_one_line, kept.len());
    }
    words.to_owned()
}

fn as_text(headers: &HeaderMap) -> Vec<(String, String)> {
    headers.iter().map(|(name, value)| (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into())).collect()
}

impl Outgoing {
    pub fn new(mut url: Url, request: Request) -> Result<Self, String> {
        let method = Method::try_from(&*request.method.to_uppercase()).ok();
        // The first two would echo credentials to the guest, and the last would open a tunnel.
        let method = method.filter(|method| !["TRACE", "TRACK", "CONNECT"].contains(&method.as_str()));
        let method = method.ok_or_else(|| format!("the method {:?} is not allowed", request.method))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("a URL cannot hold a user name or password; send a header".into());
        }
        url.set_fragment(None);
        if url.as_str().len() > MAX_URL_BYTES {
            return Err("the request's URL passes the limit of 60 KiB".into());
        }
        check_size(&request.headers)?;
        Ok(Outgoing {
            aim: url.origin(),
            course: Course::Meant,
            is_query: READING_METHODS.contains(&method.as_str()),
            method,
            url,
            headers: request.headers.iter().map(|(name, value)| header(name, value)).collect::<Result<_, _>>()?,
            body: request.body.into(),
            retry: request.retry,
            retry_statuses: request.retry_statuses,
            follow_redirects: request.follow_redirects,
            anonymous: request.anonymous,
            is_page: false,
            is_glance: false,
        })
    }

    pub fn is_write(&self) -> bool {
        !self.method.is_safe() && !self.is_query
    }

    /// What a ledger holds of it before it is sent.
    pub fn entry(&self) -> Exchange {
        let (method, url, is_write) = (self.method.to_string(), self.url.clone(), self.is_write());
        Exchange {
            method,
            url,
            headers: as_text(&self.headers),
            is_write,
            signed_in: false,
            in_doubt: false,
            answer: None,
        }
    }

    pub fn may_repeat(&self) -> bool {
        self.retry != Retry::Never
    }

    /// Whether carrying it out twice is the same as once.
    pub fn is_idempotent(&self) -> bool {
        let keyed = ["idempotency-key", "x-idempotency-key"].iter().any(|name| self.headers.contains_key(*name));
        self.method.is_idempotent() || self.retry == Retry::Idempotent || keyed || self.is_query
    }

    /// Whether to send the same request to where a redirect points. After 302 or 303 a write may be done
    /// already, and the target is a page to look at, so neither a GET nor the write belongs there.
    pub fn follows(&self, status: u16) -> bool {
        self.follow_redirects && (self.method.is_safe() || !matches!(status, 302 | 303))
    }

    /// Whether a write may have been carried out without the reply saying so.
    pub fn is_in_doubt(&self, outcome: &Result<Reply, Fault>) -> bool {
        self.is_write()
            && match outcome {
                Ok(reply) => reply.status >= 500 || matches!(reply.status, 302 | 303),
                Err(fault) => fault.may_have_landed(),
            }
    }

    /// Turns the last attempt into what the guest gets.
    pub fn conclude(
        &self,
        outcome: Result<Reply, Fault>,
        retries: &Retries<'_>,
        secrets: &Secrets,
    ) -> Result<Response, String> {
        let explained = |mut message: String| {
            match retries.made() {
                0 => {}
                1 => message += " (after 1 retry)",
                made => message += &format!(" (after {made} retries)"),
            }
            message
        };
        let reply = outcome.map_err(|fault| match fault {
            Fault::Refused(refusal) => explained(refusal),
            other => explained(format!("{self} failed: {other}")),
        })?;
        let said = failure(self.method.as_str(), &shown(&reply.url), reply.status, &reply.body, secrets);
        let failure = said.map(|said| match reply.header("location").filter(|_| reply.status < 400) {
            Some(target) => explained(format!(
                "{said} (the redirect to {} was not followed)",
                target.split('?').next().unwrap_or(target)
            )),
            None => explained(said),
        });
        let headers = as_text(&reply.headers);
        Ok(Response { status: reply.status, url: reply.url.into(), headers, body: reply.body, failure })
    }
}

impl fmt::Display for Outgoing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, shown(&self.url))
    }
}
