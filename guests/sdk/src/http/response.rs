//! What a server answered.

use super::{FromReply, link};
use crate::{Error, Json, Result, bindings::tfwasm::plugin::http, schema::parse};

const MAX_QUOTED_BYTES: usize = 300;

/// A server's answer.
pub struct Response(pub(super) http::Response);

impl Response {
    /// The HTTP status.
    pub fn status(&self) -> u16 {
        self.0.status
    }

    /// The URL that answered, after redirects.
    pub fn url(&self) -> &str {
        &self.0.url
    }

    /// The first header of this name, in any letter case.
    pub fn header(&self, name: &str) -> Option<&str> {
        let mut headers = self.0.headers.iter();
        let (_, value) = headers.find(|(other, _)| other.eq_ignore_ascii_case(name))?;
        Some(value)
    }

    /// Every header, with names in lower case.
    pub fn headers(&self) -> &[(String, String)] {
        &self.0.headers
    }

    /// The absolute URL of a link in this response, such as its `Location`, for a
    /// [`RawUrl`](super::RawUrl).
    pub fn link(&self, reference: &str) -> String {
        link::resolve(self.url(), reference)
    }

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.0.body
    }

    /// The body, which must be UTF-8.
    pub fn text(&self) -> Result<&str> {
        let text = std::str::from_utf8(self.bytes());
        text.map_err(|_| Error::new(format!("{} is not UTF-8 text", self.subject())))
    }

    /// The body, which must be JSON, as [`from_api`](crate::Value::from_api) reads it.
    pub fn json<T: FromReply>(&self) -> Result<T> {
        crate::Context::default().decode_as(&self.parse()?, &self.subject())
    }

    /// Fails, with the server's own words, unless the status is from 200 to 299.
    pub fn success(self) -> Result<Self> {
        match &self.0.failure {
            Some(message) => Err(Error::new(message).with_status(self.status())),
            None => Ok(self),
        }
    }

    /// As [`json`](Self::json) for plain [`Json`], in half the memory.
    pub fn parse(&self) -> Result<Json> {
        let body = self.bytes();
        let body = body
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(body)
            .trim_ascii();
        parse(body).map_err(|cause| Error::new(unreadable(body, cause)).about(&self.subject()))
    }

    pub(super) fn subject(&self) -> String {
        subject(self.url())
    }
}

fn unreadable(body: &[u8], cause: Error) -> String {
    let text = String::from_utf8_lossy(body);
    if text.is_empty() {
        return "is empty, but should be JSON".to_owned();
    }
    // Broken JSON is most likely the object itself, secrets and all.
    if text.starts_with(['{', '[']) && text.contains("\":") {
        return format!("is not JSON: {cause}");
    }
    if text.len() <= MAX_QUOTED_BYTES {
        return format!("is not JSON: {text}");
    }
    // The host can conceal only whole secrets, so no word is cut.
    let start = &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)];
    let words = start.trim_end_matches(|c: char| !c.is_whitespace() && c != '<' && c != '>');
    format!("is not JSON: {words}…")
}

/// Names a reply in a message. The query is left out, since it may hold a secret.
pub(super) fn subject(url: &str) -> String {
    format!("the reply from {}", url.split('?').next().unwrap_or(url))
}
