//! The host's own way through a list, which is no part of any call's ledger or recording.
//!
//! Where pages are numbered, the next few are requested together. Such a reply is used only if the page before it
//! leads to exactly its address.

use std::{collections::VecDeque, sync::Arc};

use serde_json::Value as Json;
use tfwasm_call::{
    Call, Findings,
    http::{Listing, Request, Response},
};
use tokio::task::JoinHandle;

use crate::{Conversation, Gateway};

/// Of the items that one list may hold.
const MAX_BYTES: usize = 128 << 20;

pub struct Reader {
    pub talk: Conversation,
    next: Option<Request>,
    bytes: usize,
    /// How the address changed from the last page to the next.
    count: Option<Count>,
    ahead: VecDeque<Early>,
    has_guessed_wrong: bool,
}

/// A page that was requested before its address was known.
struct Early {
    url: String,
    reply: JoinHandle<(Result<Response, String>, Findings)>,
}

impl Drop for Early {
    fn drop(&mut self) {
        self.reply.abort();
    }
}

impl Reader {
    pub fn new(like: &Conversation, listing: &Listing) -> Self {
        let journal = like.call.journal.beside("list");
        let call = Arc::new(Call::reading(like.call.deadline.inner(), journal));
        let (talk, next) = (Conversation::new(call, None, like.caller.login.clone()), Some(listing.request.clone()));
        Reader { talk, next, bytes: 0, count: None, ahead: VecDeque::new(), has_guessed_wrong: false }
    }

    pub fn has_more(&self) -> bool {
        self.next.is_some()
    }

    pub fn is_next_requested(&self) -> bool {
        self.ahead.front().zip(self.next.as_ref()).is_some_and(|(early, next)| early.url == next.url)
    }

    /// Has up to `pages` beyond the next one on their way. Returns how many it has added.
    pub fn request_ahead(&mut self, gateway: &Arc<Gateway>, pages: usize) -> usize {
        let (Some(next), Some(count)) = (&self.next, &self.count) else { return 0 };
        let requested = self.ahead.len() - usize::from(self.is_next_requested());
        for url in (requested + 1..=pages).map(|pages| count.after(pages)) {
            let (gateway, request) = (gateway.clone(), Request { url: url.clone(), ..next.clone() });
            let mut talk = Conversation::new(self.talk.call.clone(), None, self.talk.caller.login.clone());
            let reply = tokio::spawn(async move { (gateway.query_page(&mut talk, request).await, talk.findings) });
            self.ahead.push_back(Early { url, reply });
        }
        pages.saturating_sub(requested)
    }

    pub async fn read(&mut self, gateway: &Gateway, listing: &Listing) -> Result<Vec<Json>, String> {
        let Some(request) = self.next.take() else { return Ok(Vec::new()) };
        let response = match self.ahead.pop_front_if(|early| early.url == request.url) {
            Some(mut early) => {
                let response;
                (response, self.talk.findings) = (&mut early.reply).await.map_err(|cause| cause.to_string())?;
                response
            }
            None => gateway.query_page(&mut self.talk, request.clone()).await,
        };
        let page = gateway.read_page(&mut self.talk, request.clone(), response?, &listing.layout)?;
        let items: Vec<Json> = serde_json::from_str(&page.items).map_err(|cause| cause.to_string())?;
        self.bytes += page.items.len();
        self.next = page.next.filter(|_| self.bytes < MAX_BYTES);
        let next = self.next.as_ref().filter(|next| next.body == request.body);
        if self.ahead.front().is_some_and(|early| next.is_none_or(|next| next.url != early.url)) {
            self.has_guessed_wrong = true;
            self.ahead.clear();
        }
        let next = next.filter(|_| !self.has_guessed_wrong);
        self.count = next.and_then(|next| Count::between(&request.url, &next.url, items.len()));
        Ok(items)
    }
}

/// An address with a page's number or an offset in its query.
struct Count {
    before: String,
    number: usize,
    after: String,
    step: usize,
}

impl Count {
    /// None unless just one parameter of `next` is new, and it has grown by one or by the `items` of the `last` page.
    fn between(last: &str, next: &str, items: usize) -> Option<Count> {
        let ((_, query), old) = (next.split_once('?')?, last.split_once('?').unwrap_or_default().1);
        let new: Vec<_> = query.split('&').filter(|pair| old.split('&').all(|known| known != *pair)).collect();
        let [pair] = new[..] else { return None };
        let (name, digits) = pair.split_once('=')?;
        let number = digits.parse::<u32>().ok()? as usize;
        let step = match old.split('&').find_map(|known| known.strip_prefix(name)?.strip_prefix('=')) {
            Some(was) => number.checked_sub(was.parse().ok()?)?,
            None if number == 2 && items != 2 => 1,
            None => number,
        };
        let place = next.substr_range(digits)?;
        let (before, after) = (next[..place.start].to_owned(), next[place.end..].to_owned());
        (step > 0 && [1, items].contains(&step)).then_some(Count { before, number, after, step })
    }

    fn after(&self, pages: usize) -> String {
        format!("{}{}{}", self.before, self.number + pages * self.step, self.after)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_page_number_or_an_offset_is_counted_on() {
        let table = [
            ("/a", "/a?page=2", Some("/a?page=4")),
            ("/a", "/a?page=1", Some("/a?page=3")),
            ("/a?n=50&p=7&q=a%20b", "/a?n=50&p=8&q=a%20b", Some("/a?n=50&p=10&q=a%20b")),
            ("/a?limit=50", "/a?limit=50&offset=50", Some("/a?limit=50&offset=150")),
            ("/a?skip=50", "/a?skip=100", Some("/a?skip=200")),
            ("/a", "/a?page=2&limit=50", None),
            ("/a?since=50", "/a?since=173", None),
            ("/a?page=3", "/a?page=2", None),
            ("/a?cursor=x1", "/a?cursor=x2", None),
            ("/a/1", "/a/2", None),
        ];
        for (last, next, expected) in table {
            assert_eq!(Count::between(last, next, 50).map(|count| count.after(2)).as_deref(), expected, "{next}");
        }
    }
}
