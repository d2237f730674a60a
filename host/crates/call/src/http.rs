//! A plugin's requests and their responses. `plugin.wit` says what each part means.

use url::Url;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Retry {
    #[default]
    Standard,
    Idempotent,
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub method: String,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub retry: Retry,
    pub retry_statuses: Vec<u16>,
    pub follow_redirects: bool,
    pub anonymous: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Response {
    pub status: u16,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
    pub failure: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Setback {
    Busy,
    LoggedOut,
}

pub struct Page {
    /// A JSON array.
    pub items: String,
    pub next: Option<Request>,
}

/// Parses an HTTP or HTTPS URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}
