//! Following a list from page to page.

use tfwasm_call::http::{Page, Request, Response};
use tfwasm_grants::origin_of;
use tfwasm_model::http::{Address, Fetched, Layout, quote};
use url::Url;

use crate::{
    Conversation, Gateway,
    request::{Outgoing, expecting_cut},
};

impl Gateway {
    pub async fn query_page(&self, talk: &mut Conversation, request: Request) -> Result<Response, String> {
        let request = Outgoing { is_page: true, ..self.afresh(talk, request, true)? };
        self.deliver(talk, &request).await
    }

    pub fn read_page(
        &self,
        talk: &mut Conversation,
        request: Request,
        response: Response,
        layout: &Layout,
    ) -> Result<Page, String> {
        if let Some(failure) = response.failure {
            return Err(failure);
        }
        let outgoing = self.outgoing(talk, request.clone(), true)?;
        let signed_in = talk.findings.ledger.last().is_some_and(|exchange| exchange.signed_in);
        let url = Url::parse(&response.url).unwrap_or_else(|_| outgoing.url.clone());
        let asked = Address { url: outgoing.url.clone(), body: outgoing.body.to_vec() };
        let fetched = Fetched { asked: &asked, url: &url, headers: &response.headers, body: &response.body };
        let quoted = |words: &str| quote(expecting_cut(words, &self.commons.log.secrets).as_bytes());
        let page = talk.lists.read(&fetched, layout, |next| self.beside(&url, next, signed_in), quoted);
        let page = page.map_err(|cause| format!("{outgoing}: {cause}"))?;
        Ok(Page {
            items: serde_json::Value::Array(page.items).to_string(),
            next: page.next.map(|next| Request { url: next.url.into(), body: next.body, ..request }),
        })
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
