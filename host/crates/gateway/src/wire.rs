//! What carries one finished request to its server.

use std::{fmt, sync::Arc};

use bytes::Bytes;
use http::{HeaderMap, Method};
use tfwasm_call::http::web_url;
use tfwasm_grants::Reach;
use url::Url;

use crate::throttle::Throttle;

#[async_trait::async_trait]
pub trait Wire: Send + Sync {
    async fn carry(&self, sent: Sent) -> Result<Reply, Fault>;
}

/// One hop of one attempt, with its credentials.
pub struct Sent {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub reach: Reach,
    /// Whether the client certificate may be shown.
    pub trusted: bool,
    /// Whether the start of the reply's body will do.
    pub is_glance: bool,
    pub origin_has_answered: bool,
}

pub struct Reply {
    pub status: u16,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// That of the origin which answered.
    pub(crate) throttle: Option<Arc<Throttle>>,
}

impl Reply {
    pub fn new(status: u16, url: Url, headers: HeaderMap, body: Vec<u8>) -> Self {
        Reply { status, url, headers, body, throttle: None }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// Where it sends the client on to.
    pub(crate) fn redirect(&self) -> Option<Url> {
        let location = self.header("location").filter(|_| matches!(self.status, 301..=303 | 307 | 308))?;
        let mut target = web_url(self.url.join(location).ok()?.as_str())?;
        target.set_username("").and_then(|()| target.set_password(None)).ok()?;
        Some(target)
    }
}

/// Why there is no reply.
pub enum Fault {
    /// The host would not send it. The text is the whole message.
    Refused(String),
    /// Nothing was sent, and trying again may help.
    Unreachable(String),
    /// Nothing was sent, or the outcome does not matter, and trying again will not help.
    Hopeless(String),
    /// The request may have been carried out.
    Broken(String),
    /// The request was answered, at too great a length.
    Oversized,
}

impl Fault {
    pub fn may_have_landed(&self) -> bool {
        matches!(self, Fault::Broken(_) | Fault::Oversized)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Fault::Refused(text) | Fault::Unreachable(text) | Fault::Hopeless(text) | Fault::Broken(text) => {
                out.write_str(text)
            }
            Fault::Oversized => out.write_str("the response passes the limit of 64 MiB"),
        }
    }
}
