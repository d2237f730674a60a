//! Following a list from page to page.

use std::collections::HashSet;

use tfwasm_call::http::{Page, Request};
use tfwasm_model::http::{NextPage, read_page};
use url::Url;

use crate::{Conversation, Gateway};

/// The list that a call is reading.
#[derive(Default)]
pub struct Paging {
    pages_seen: HashSet<Url>,
    items_seen: usize,
    next_page: Option<Url>,
    last_page: String,
}

impl Gateway {
    pub async fn fetch_page(
        &self,
        talk: &mut Conversation,
        request: Request,
        items: &str,
        next: &NextPage,
    ) -> Result<Page, String> {
        let outgoing = self.outgoing(talk, request.clone())?;
        if talk.paging.next_page.take().as_ref() != Some(&outgoing.url) {
            talk.paging = Paging::default();
        }
        talk.paging.pages_seen.insert(outgoing.url.clone());
        let response = self.deliver(talk, &outgoing).await?;
        if let Some(failure) = response.failure {
            return Err(failure);
        }
        let paging = &mut talk.paging;
        let url = Url::parse(&response.url).unwrap_or_else(|_| outgoing.url.clone());
        let page = read_page(&url, &response.headers, &response.body, items, next, paging.items_seen)
            .map_err(|cause| format!("{outgoing}: {cause}"))?;
        paging.items_seen += page.items.len();
        let is_empty = page.items.is_empty();
        let items = serde_json::Value::Array(page.items).to_string();
        let repeats = |next: &Url| paging.pages_seen.contains(next) || (!is_empty && items == paging.last_page);
        if page.next.as_ref().is_some_and(repeats) {
            return Err(format!("{outgoing}: the API's pages repeat, so the list would never end"));
        }
        (paging.next_page, paging.last_page) = (page.next.clone(), items.clone());
        Ok(Page { items, next: page.next.map(|url| Request { url: url.into(), ..request }) })
    }
}
