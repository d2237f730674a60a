//! What a handler receives and returns.

use bytes::Bytes;
use http::HeaderMap;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use std::time::{Duration, Instant};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As sent, with its escapes.
    pub path: String,
    /// As sent, without the `?`.
    pub query: String,
    pub headers: HeaderMap,
    pub body: Bytes,
    pub http2: bool,
    /// Counts this API's connections from 0, to show pooling.
    pub connection: usize,
    pub received: Instant,
}

impl Request {
    /// Such as `GET /items?page=2`.
    pub fn line(&self) -> String {
        format!("{} {}{}{}", self.method, self.path, if self.query.is_empty() { "" } else { "?" }, self.query)
    }

    /// The path's segments, for `match (&*request.method, &*request.segments())`.
    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').skip(1).collect()
    }

    /// The path's segments without their escapes.
    pub fn decoded_segments(&self) -> Vec<String> {
        self.segments().iter().map(|segment| percent_decode_str(segment).decode_utf8_lossy().into()).collect()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    /// A query parameter, decoded.
    pub fn param(&self, name: &str) -> Option<String> {
        field(self.query.as_bytes(), name)
    }

    /// A field of a URL-encoded body, decoded.
    pub fn form(&self, name: &str) -> Option<String> {
        field(&self.body, name)
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.body).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_else(|error| panic!("{error} in the body of {self:?}"))
    }
}

fn field(encoded: &[u8], name: &str) -> Option<String> {
    url::form_urlencoded::parse(encoded).find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    pub(super) delay: Duration,
    pub(super) fault: Option<Fault>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fault {
    Reset,
    Stall,
    Raw,
    CutBody,
    StallBody,
}

impl Reply {
    /// A reply with an empty body.
    pub fn status(status: u16) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn json(status: u16, body: Value) -> Self {
        Self::status(status).header("content-type", "application/json").body(body.to_string())
    }

    pub fn text(status: u16, body: impl Into<String>) -> Self {
        Self::status(status).header("content-type", "text/plain").body(body.into())
    }

    /// No reply: the connection is reset.
    pub fn reset() -> Self {
        Self::default().with(Fault::Reset)
    }

    /// No reply: the connection stays open and silent.
    pub fn stall() -> Self {
        Self::default().with(Fault::Stall)
    }

    /// A few bytes written straight to the socket in place of a reply, and then it closes.
    pub fn raw(bytes: impl Into<Bytes>) -> Self {
        Self::default().body(bytes).with(Fault::Raw)
    }

    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.headers.push((name.to_owned(), value.into()));
        self
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: body.into(), ..self }
    }

    /// Waits before replying, holding no thread.
    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sends the head and half of the body, then breaks off.
    pub fn cut_body(self) -> Self {
        self.with(Fault::CutBody)
    }

    /// Sends the head and half of the body, then falls silent.
    pub fn stall_body(self) -> Self {
        self.with(Fault::StallBody)
    }

    fn with(self, fault: Fault) -> Self {
        Self { fault: Some(fault), ..self }
    }
}
