//! A guest's request, checked, and what its outcome means.

use std::fmt;

use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use percent_encoding::percent_decode_str;
use url::Url;

use super::{
    transport::{Fault, Reply},
    web_url,
};
use crate::{
    operation::Operation,
    runtime::wit::http::{Request, Response, Retry},
    secrets,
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

const MAX_HEAD_BYTES: usize = 256 << 10;

const UNCERTAIN: &str = "The server may have carried out this request, so the object may exist or have changed.";

pub struct Outgoing {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub retry: Retry,
    pub retry_statuses: Vec<u16>,
    pub follow_redirects: bool,
    pub anonymous: bool,
}

/// Checks a header. No error quotes the value, which may be a secret.
pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), String> {
    let parsed = HeaderName::try_from(name).map_err(|_| format!("{name:?} is not a valid header name"))?;
    if HOST_HEADERS.contains(&parsed.as_str()) {
        return Err(format!("the {name} header cannot be set: the host manages it"));
    }
    let value = HeaderValue::try_from(value)
        .map_err(|_| format!("the {name} header holds a line break or a control character"))?;
    Ok((parsed, value))
}

/// A URL for a message. Clients escape secrets in many ways, so they are looked for unescaped too.
pub fn shown(url: &Url) -> String {
    let unescaped = percent_decode_str(url.as_str()).decode_utf8_lossy();
    let redacted = secrets::redact(&unescaped);
    secrets::redact(if redacted == unescaped { url.as_str() } else { &redacted })
}

impl Outgoing {
    pub fn new(mut url: Url, request: Request) -> Result<Self, String> {
        let method = Method::try_from(&*request.method.to_uppercase()).ok();
        // TRACE would echo credentials to the guest, and CONNECT would open a tunnel.
        let method = method.filter(|method| method != Method::TRACE && method != Method::CONNECT);
        let method = method.ok_or_else(|| format!("the method {:?} is not allowed", request.method))?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("a URL cannot hold a user name or password; send a header".into());
        }
        url.set_fragment(None);
        let head_bytes = request.headers.iter().map(|(name, value)| name.len() + value.len() + 32).sum::<usize>();
        if head_bytes + url.as_str().len() > MAX_HEAD_BYTES {
            return Err("the request's URL and headers pass the limit of 256 KiB".into());
        }
        Ok(Outgoing {
            method,
            url,
            headers: request.headers.iter().map(|(name, value)| header(name, value)).collect::<Result<_, _>>()?,
            body: request.body.into(),
            retry: request.retry,
            retry_statuses: request.retry_statuses,
            follow_redirects: request.follow_redirects,
            anonymous: request.anonymous,
        })
    }

    pub fn is_write(&self) -> bool {
        !self.method.is_safe()
    }

    pub fn may_repeat(&self) -> bool {
        self.retry != Retry::Never
    }

    /// Whether carrying it out twice is the same as once.
    pub fn is_idempotent(&self) -> bool {
        let keyed = ["idempotency-key", "x-idempotency-key"].iter().any(|name| self.headers.contains_key(*name));
        self.method.is_idempotent() || self.retry == Retry::Idempotent || keyed
    }

    /// Where to send the same request next. After 302 or 303 a write may be done already, and the
    /// target is a page to look at, so neither a GET nor the write belongs there.
    pub fn redirect(&self, reply: &Reply) -> Option<Url> {
        let follows =
            matches!(reply.status, 301 | 307 | 308) || (matches!(reply.status, 302 | 303) && !self.is_write());
        let mut target = web_url(reply.url.join(reply.header("location")?).ok()?.as_str())?;
        target.set_username("").and_then(|()| target.set_password(None)).ok()?;
        (follows && self.follow_redirects).then_some(target)
    }

    /// Turns the last attempt into what the guest gets.
    pub fn conclude(
        &self,
        operation: &Operation,
        outcome: Result<Reply, Fault>,
        retries: u32,
    ) -> Result<Response, String> {
        let uncertain = self.is_write()
            && match &outcome {
                Ok(reply) => reply.status >= 500 || matches!(reply.status, 302 | 303),
                Err(fault) => fault.may_have_landed(),
            };
        if uncertain || (self.is_write() && outcome.as_ref().is_ok_and(|reply| reply.status < 300)) {
            operation.notes().landed = Some(self.to_string());
        }
        let explained = |mut message: String| {
            if retries > 0 {
                message += &format!(" (after {retries} {})", if retries == 1 { "retry" } else { "retries" });
            }
            if uncertain && self.retry != Retry::Idempotent { format!("{message}\n{UNCERTAIN}") } else { message }
        };
        let reply = outcome.map_err(|fault| match fault {
            Fault::Refused(refusal) => refusal,
            other => explained(format!("{self} failed: {other}")),
        })?;
        let failure = (reply.status >= 300).then(|| {
            let said = tfwasm_model::http::failure(
                self.method.as_str(),
                &shown(&reply.url),
                reply.status,
                &reply.body,
                secrets::redact,
            );
            let redirect = reply.header("location").filter(|_| reply.status < 400);
            let redirect = redirect.map(|target| format!(" (the redirect to {target} was not followed)"));
            explained(said.unwrap_or_default() + &redirect.unwrap_or_default())
        });
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).into_owned();
        let headers = reply.headers.iter().map(|(name, value)| (name.to_string(), text(value))).collect();
        Ok(Response { status: reply.status, url: reply.url.into(), headers, body: reply.body, failure })
    }
}

impl fmt::Display for Outgoing {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, self.url)
    }
}
