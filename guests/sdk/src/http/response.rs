//! What a server answered.

use crate::{Error, Json, Result, Value, bindings::tfwasm::plugin::http, schema::parse};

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

    /// The body.
    pub fn bytes(&self) -> &[u8] {
        &self.0.body
    }

    /// The body, which must be UTF-8.
    pub fn text(&self) -> Result<&str> {
        let text = std::str::from_utf8(self.bytes());
        text.map_err(|_| Error::new(format!("{} is not UTF-8 text", self.subject())))
    }

    /// The body, which must be JSON, as [`Value::from_api`] reads it.
    pub fn json<T: Value>(&self) -> Result<T> {
        crate::Context::default().decode_as(&self.parse()?, &self.subject())
    }

    /// Fails, with the server's own words, unless the status is from 200 to 299.
    pub fn success(self) -> Result<Self> {
        match &self.0.failure {
            Some(message) => Err(Error::new(message).with_status(self.status())),
            None => Ok(self),
        }
    }

    pub(super) fn parse(&self) -> Result<Json> {
        let subject = self.subject();
        match self.bytes().trim_ascii() {
            [] => Err(Error::new(format!(
                "{subject} is empty, but should be JSON"
            ))),
            body => parse(body).map_err(|cause| cause.context(format!("{subject} is not JSON"))),
        }
    }

    pub(super) fn subject(&self) -> String {
        subject(self.url())
    }
}

/// Names a reply in a message. The query is left out, since it may hold a secret.
pub(super) fn subject(url: &str) -> String {
    format!("the reply from {}", url.split('?').next().unwrap_or(url))
}
