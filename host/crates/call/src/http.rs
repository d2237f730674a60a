//! A plugin's requests and their responses. `plugin.wit` says what each part means.

use std::time::Duration;

use tfwasm_model::http::Layout;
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
    BusyFor(Duration),
    LoggedOut,
}

pub struct Page {
    /// A JSON array.
    pub items: String,
    pub next: Option<Request>,
}

/// A list that holds the object that is about to be read.
#[derive(Clone)]
pub struct Listing {
    pub request: Request,
    pub layout: Layout,
    pub id_at: String,
    pub id: String,
    /// Empty for all of the object.
    pub needs: Vec<String>,
}

/// Parses an HTTP or HTTPS URL.
pub fn web_url(text: &str) -> Option<Url> {
    Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// A URL for a log or an error. Any value in its query may be a secret, so only the names show.
pub fn shown(url: &Url) -> String {
    let name = |pair: &str| pair.split_once('=').map_or("…".to_owned(), |(name, _)| format!("{name}=…"));
    let query = url.query().map(|query| format!("?{}", query.split('&').map(name).collect::<Vec<_>>().join("&")));
    format!("{}{}", &url[..url::Position::AfterPath], query.unwrap_or_default())
}
