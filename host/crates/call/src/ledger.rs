//! The exchanges of one call, from which the host judges what the plugin concludes.

use std::{fmt, sync::OnceLock};

use serde_json::Value as Json;
use tfwasm_model::http::{denies, is_refusal, is_unclear, is_web_page, quote};
use url::Url;

use crate::{
    Secrets, Tail,
    http::{Response, shown},
};

/// A long poll or list adds nothing to its first and last exchanges.
const MAX_EXCHANGES: usize = 64;

#[derive(Clone, Default)]
pub struct Ledger(Vec<Exchange>);

/// A request, after all its retries and redirects.
#[derive(Clone)]
pub struct Exchange {
    pub method: String,
    pub url: Url,
    /// The plugin's own.
    pub headers: Vec<(String, String)>,
    pub is_write: bool,
    pub signed_in: bool,
    /// An attempt at this write may have been carried out without a reply saying so.
    pub in_doubt: bool,
    pub answer: Option<Answer>,
}

#[derive(Clone)]
pub struct Answer {
    pub status: u16,
    /// After redirects.
    pub url: Url,
    pub media_type: String,
    pub location: Option<String>,
    pub is_page: bool,
    /// Of the whole body.
    pub length: usize,
    /// The start of the body.
    pub head: Vec<u8>,
    json: OnceLock<Option<Json>>,
}

impl Answer {
    pub const KEPT_BYTES: usize = 64 << 10;

    /// `asked` is the request's URL.
    pub fn new(response: &Response, asked: &Url) -> Self {
        let header = |name| response.headers.iter().find(|(other, _)| other == name).map(|(_, value)| &**value);
        let head = response.body[..response.body.len().min(Self::KEPT_BYTES)].to_vec();
        let content_type = header("content-type");
        Answer {
            status: response.status,
            url: (response.url != asked.as_str())
                .then(|| response.url.parse().ok())
                .flatten()
                .unwrap_or_else(|| asked.clone()),
            media_type: content_type
                .and_then(|label| label.split(';').next())
                .unwrap_or_default()
                .trim()
                .to_lowercase(),
            location: header("location").map(str::to_owned),
            is_page: is_web_page(content_type, &head),
            length: response.body.len(),
            head,
            json: OnceLock::new(),
        }
    }

    pub fn json(&self) -> Option<&Json> {
        self.json.get_or_init(|| serde_json::from_slice(&self.head).ok()).as_ref()
    }

    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn is_not_found(&self) -> bool {
        matches!(self.status, 404 | 410)
    }

    /// Whether it says in so many words that the request was turned down.
    pub fn denies(&self) -> bool {
        self.json().is_some_and(denies)
    }

    pub fn looks_refused(&self) -> bool {
        self.json().is_some_and(is_refusal)
    }

    pub fn is_unclear(&self) -> bool {
        self.status == 200 && self.json().is_some_and(is_unclear)
    }

    /// Whether `test` holds for its `Location`, for a string or number in its JSON, or else for its text.
    pub fn holds(&self, test: &impl Fn(&str) -> bool) -> bool {
        fn within(json: &Json, test: &impl Fn(&str) -> bool) -> bool {
            match json {
                Json::String(text) => test(text),
                Json::Number(number) => test(number.as_str()),
                Json::Array(items) => items.iter().any(|item| within(item, test)),
                Json::Object(members) => members.values().any(|member| within(member, test)),
                _ => false,
            }
        }
        let in_text = || String::from_utf8_lossy(&self.head).split(['<', '>', '"', '\n']).any(|part| test(part.trim()));
        self.location.as_deref().is_some_and(test) || self.json().map_or_else(in_text, |json| within(json, test))
    }
}

impl Exchange {
    /// Its answer, if that is a success and no web page.
    pub fn success(&self) -> Option<&Answer> {
        self.answer.as_ref().filter(|answer| answer.is_success() && !answer.is_page)
    }

    pub fn is_not_found(&self) -> bool {
        self.answer.as_ref().is_some_and(Answer::is_not_found)
    }

    /// Whether a redirect led to another path.
    pub fn was_redirected(&self) -> bool {
        let path = |url: &Url| url.path().trim_end_matches('/').to_owned();
        self.answer.as_ref().is_some_and(|answer| path(&answer.url) != path(&self.url))
    }

    /// A write with a successful status whose reply is no sign that it was carried out.
    pub fn is_unconvincing(&self) -> bool {
        let is_hollow = |answer: &Answer| answer.is_page || answer.looks_refused() || self.was_redirected();
        self.is_write && self.answer.as_ref().is_some_and(|answer| answer.is_success() && is_hollow(answer))
    }

    /// Whether it is a write that was, or may have been, carried out.
    pub fn may_have_landed(&self) -> bool {
        let is_taken = |answer: &Answer| answer.is_success() && !answer.denies();
        self.is_write && (self.in_doubt || self.answer.as_ref().is_some_and(is_taken))
    }

    /// The request and its reply, in the server's words.
    pub fn quoted(&self, secrets: &Secrets) -> String {
        let Some(answer) = &self.answer else { return format!("{self} got no reply") };
        let led = if self.was_redirected() { format!(" led to {}, which", shown(&answer.url)) } else { String::new() };
        let words = quote(secrets.redact(&String::from_utf8_lossy(&answer.head)).as_bytes());
        let page = if answer.is_page { " with a web page" } else { "" };
        format!("{self}{led} answered {}{page}{}{words}", answer.status, if words.is_empty() { "" } else { ": " })
    }
}

impl fmt::Display for Exchange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.method, shown(&self.url))
    }
}

impl Ledger {
    /// Enters a request before it is sent, since its call may be stopped at any moment.
    pub fn open(&mut self, exchange: Exchange) {
        if self.0.len() == MAX_EXCHANGES {
            let middle = MAX_EXCHANGES / 4..MAX_EXCHANGES * 3 / 4;
            self.0.remove(middle.clone().find(|&index| !self.0[index].is_write).unwrap_or(middle.start));
        }
        self.0.push(exchange);
    }

    pub fn last_mut(&mut self) -> Option<&mut Exchange> {
        self.0.last_mut()
    }

    /// The status of the last response.
    pub fn status(&self) -> Option<u16> {
        Some(self.last()?.answer.as_ref()?.status)
    }

    /// Whether a read before the first write found nothing.
    pub fn saw_absence(&self) -> bool {
        let reads = self.iter().take_while(|exchange| !exchange.is_write).filter_map(|read| read.answer.as_ref());
        reads.last().is_some_and(Answer::is_not_found)
    }

    /// In a create: the unconvincing write after which `url` was read. What is there may be someone else's.
    pub fn doubt_about(&self, url: &Url) -> Option<&Exchange> {
        let position = self.iter().rposition(|exchange| exchange.is_write)?;
        let is_hollow = |answer: &Answer| {
            let names_it = Tail::of(url.path()).is_in(answer);
            answer.status != 201 && (answer.is_page || answer.denies() || (answer.looks_refused() && !names_it))
        };
        let was_read = self[position..]
            .iter()
            .any(|read| !read.is_write && read.success().is_some() && read.url.path() == url.path());
        Some(&self[position]).filter(|write| {
            write.is_unconvincing() && write.answer.as_ref().is_some_and(is_hollow) && was_read && !self.saw_absence()
        })
    }
}

impl std::ops::Deref for Ledger {
    type Target = [Exchange];

    fn deref(&self) -> &[Exchange] {
        &self.0
    }
}
