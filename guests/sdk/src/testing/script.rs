//! Scripted requests and their replies.

use std::collections::VecDeque;

use url::Url;

use super::with_state;
use crate::{
    Json,
    bindings::tfwasm::plugin::http::{Request, Response},
};

/// A request that the plugin must make. It joins the script when it is given a reply.
#[must_use = "an expectation needs a reply"]
pub struct Expectation {
    method: String,
    url: Url,
    headers: Vec<(String, String)>,
    json: Option<Json>,
    bytes: Option<Vec<u8>>,
    reply_headers: Vec<(String, String)>,
}

type Reply = Result<(u16, Vec<u8>), String>;

#[derive(Default)]
pub(super) struct Script {
    steps: VecDeque<(Expectation, Reply)>,
    pub(super) lists: tfwasm_model::http::Lists,
}

pub(super) fn resolve(url: &str) -> Url {
    let endpoint = with_state(|state| Url::parse(&state.endpoint));
    let resolved = endpoint.and_then(|base| tfwasm_model::http::resolve_url(Some(&base), url));
    resolved
        .ok()
        .flatten()
        .unwrap_or_else(|| panic!("{url:?} is no URL"))
}

impl Expectation {
    pub(super) fn new(method: &str, url: &str) -> Self {
        Expectation {
            method: method.to_owned(),
            url: resolve(url),
            headers: Vec::new(),
            json: None,
            bytes: None,
            reply_headers: Vec::new(),
        }
    }

    /// Requires this header.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Requires this JSON body.
    pub fn json(mut self, body: Json) -> Self {
        self.json = Some(body);
        self
    }

    /// Requires exactly these bytes as the body.
    pub fn bytes(mut self, body: impl Into<Vec<u8>>) -> Self {
        self.bytes = Some(body.into());
        self
    }

    /// Adds a header to the reply.
    pub fn reply_header(mut self, name: &str, value: &str) -> Self {
        self.reply_headers.push((name.to_lowercase(), value.into()));
        self
    }

    /// Replies with JSON.
    pub fn reply(self, status: u16, body: Json) {
        self.reply_bytes(status, body.to_string());
    }

    /// Replies with no body.
    pub fn reply_empty(self, status: u16) {
        self.reply_bytes(status, "");
    }

    /// Replies with any body.
    pub fn reply_bytes(self, status: u16, body: impl Into<Vec<u8>>) {
        self.push(Ok((status, body.into())));
    }

    /// Gives no response, as when the connection breaks.
    pub fn fail(self, message: &str) {
        self.push(Err(message.to_owned()));
    }

    fn push(self, reply: Reply) {
        with_state(|state| state.script.steps.push_back((self, reply)));
    }

    fn assert_matches(&self, request: &Request, url: &Url) {
        let line = format!("{} {url}", request.method);
        assert_eq!(line, self.line(), "an unexpected request (left) came");
        for (name, value) in &self.headers {
            let mut headers = request.headers.iter();
            let sent = headers.find(|(other, _)| other.eq_ignore_ascii_case(name));
            let sent = sent.map(|(_, value)| value);
            assert_eq!(sent, Some(value), "the header {name} of {line}");
        }
        if let Some(expected) = &self.json {
            let sent = serde_json::from_slice::<Json>(&request.body).ok();
            assert_eq!(sent.as_ref(), Some(expected), "the body of {line}");
        }
        if let Some(expected) = &self.bytes {
            let text = |bytes: &[u8]| bytes.escape_ascii().to_string();
            assert_eq!(text(&request.body), text(expected), "the body of {line}");
        }
    }

    fn line(&self) -> String {
        format!("{} {}", self.method, self.url)
    }
}

impl Script {
    pub(super) fn assert_finished(&self, last_error: Option<String>) {
        let cause = last_error.map_or(String::new(), |error| {
            format!("; the last error was: {error}")
        });
        let unused: Vec<_> = self.steps.iter().map(|(step, _)| step.line()).collect();
        assert!(
            unused.is_empty(),
            "expected requests never came: {unused:?}{cause}"
        );
    }
}

/// Answers a request from the script.
pub(super) fn play(request: &Request) -> Result<Response, String> {
    let (method, url) = (&request.method, resolve(&request.url));
    let step = with_state(|state| state.script.steps.pop_front());
    let (expected, reply) =
        step.unwrap_or_else(|| panic!("an unexpected request came: {method} {url}"));
    expected.assert_matches(request, &url);
    let (status, body) = reply?;
    Ok(Response {
        status,
        failure: tfwasm_model::http::failure(method, url.as_str(), status, &body, str::to_owned),
        url: url.into(),
        headers: expected.reply_headers,
        body,
    })
}
