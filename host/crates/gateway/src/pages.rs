//! Following a list from page to page.

use std::collections::HashSet;

use tfwasm_call::http::{Page, Request};
use tfwasm_grants::origin_of;
use tfwasm_model::http::{NextPage, read_page};
use url::Url;

use crate::{Conversation, Gateway};

/// Some APIs filter a page after cutting it, so a few may be empty.
const MAX_EMPTY_PAGES: usize = 100;

/// The list that a call is reading.
#[derive(Default)]
pub struct Paging {
    pages_seen: HashSet<Url>,
    items_seen: usize,
    next_page: Option<Url>,
    last_page: String,
    empty_in_a_row: usize,
}

impl Gateway {
    pub async fn fetch_page(
        &self,
        talk: &mut Conversation,
        request: Request,
        items: &str,
        next: &NextPage,
    ) -> Result<Page, String> {
        let outgoing = self.outgoing(talk, request.clone(), true)?;
        if talk.paging.next_page.take().as_ref() != Some(&outgoing.url) {
            talk.paging = Paging::default();
        }
        talk.paging.pages_seen.insert(outgoing.url.clone());
        let response = self.deliver(talk, &outgoing).await?;
        if let Some(failure) = response.failure {
            return Err(failure);
        }
        let signed_in = talk.findings.ledger.last().is_some_and(|exchange| exchange.signed_in);
        let paging = &mut talk.paging;
        let url = Url::parse(&response.url).unwrap_or_else(|_| outgoing.url.clone());
        let mut page = read_page(&url, &response.headers, &response.body, items, next, paging.items_seen)
            .map_err(|cause| format!("{outgoing}: {cause}"))?;
        page.next = page
            .next
            .map(|next| self.beside(&url, next, signed_in))
            .transpose()
            .map_err(|cause| format!("{outgoing}: {cause}"))?;
        paging.items_seen += page.items.len();
        let is_empty = page.items.is_empty();
        let items = serde_json::Value::Array(page.items).to_string();
        let repeats = |next: &Url| paging.pages_seen.contains(next) || (!is_empty && items == paging.last_page);
        if page.next.as_ref().is_some_and(repeats) {
            return Err(format!("{outgoing}: the API's pages repeat, so the list would never end"));
        }
        paging.empty_in_a_row = if is_empty { paging.empty_in_a_row + 1 } else { 0 };
        if paging.empty_in_a_row >= MAX_EMPTY_PAGES && page.next.is_some() {
            return Err(format!(
                "{outgoing}: {MAX_EMPTY_PAGES} empty pages in a row each named a next one, so the list would never end"
            ));
        }
        (paging.next_page, paging.last_page) = (page.next.clone(), items.clone());
        Ok(Page { items, next: page.next.map(|url| Request { url: url.into(), ..request }) })
    }

    /// A server behind a proxy names its next page by the address that it believes it has.
    fn beside(&self, page: &Url, next: Url, signed_in: bool) -> Result<Url, String> {
        if next.origin() == page.origin() || self.credentials.reach(&next) {
            return Ok(next);
        }
        let [ours, theirs] = [page, &next].map(|url| url.path().trim_end_matches('/'));
        if !ours.is_empty() && !theirs.is_empty() && (ours.ends_with(theirs) || theirs.ends_with(ours)) {
            let mut same_list = page.clone();
            same_list.set_query(next.query());
            return Ok(same_list);
        }
        match signed_in && self.credentials.reach(page) {
            true => Err(format!(
                "the next page is at {}, where the credentials would not go, so the list could come out short. \
                 If that is the same API, make it the endpoint, or add it to hosts in the auth block",
                origin_of(&next)
            )),
            false => Ok(next),
        }
    }
}
