//! Calls that want the same page of a list share one request.
//!
//! A call takes only a page that was requested after it began, and after its own last request. So it sees
//! nothing that its own requests could not have shown.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use tfwasm_call::{http::Response, locked};
use tokio::{sync::OnceCell, time::Instant};

use crate::{Conversation, Gateway, request::Outgoing};

/// The latest request for each page, by all that it sends.
#[derive(Default)]
pub struct SharedPages(Mutex<HashMap<String, Weak<SharedPage>>>);

pub struct SharedPage {
    requested: Instant,
    /// A success, and whether it took credentials. A failure is each call's own to meet and explain.
    outcome: OnceCell<Option<(Response, bool)>>,
}

/// One call's part in the sharing.
pub struct Freshness {
    since: Instant,
    /// Kept for calls that are a little behind.
    _last: Option<Arc<SharedPage>>,
}

impl Freshness {
    pub fn from_now() -> Self {
        Freshness { since: Instant::now(), _last: None }
    }
}

impl SharedPages {
    fn join(&self, request: &Outgoing, since: Instant) -> Arc<SharedPage> {
        let Outgoing { method, url, headers, body, anonymous, follow_redirects, .. } = request;
        let key = format!("{method} {url} {anonymous} {follow_redirects} {headers:?} {body:?}");
        let mut pages = locked(&self.0);
        pages.retain(|_, page| page.strong_count() > 0);
        pages.get(&key).and_then(Weak::upgrade).filter(|page| page.requested > since).unwrap_or_else(|| {
            let page = Arc::new(SharedPage { requested: Instant::now(), outcome: OnceCell::new() });
            pages.insert(key, Arc::downgrade(&page));
            page
        })
    }
}

impl Gateway {
    pub(crate) async fn persist_or_share(
        &self,
        talk: &mut Conversation,
        request: &Outgoing,
    ) -> Result<Response, String> {
        if request.is_page && !talk.call.mutating && !talk.caller.is_login {
            return self.share(talk, request).await;
        }
        let outcome = self.persist_through_lag(talk, request).await;
        talk.freshness = Freshness::from_now();
        outcome
    }

    async fn share(&self, talk: &mut Conversation, request: &Outgoing) -> Result<Response, String> {
        let page = self.shared_pages.join(request, talk.freshness.since);
        talk.freshness = Freshness { since: page.requested, _last: Some(page.clone()) };
        let (call, mut own) = (talk.call.clone(), None);
        let ask = async {
            let response = own.insert(self.persist(talk, request).await).as_ref().ok()?;
            let signed_in = talk.findings.ledger.last().is_some_and(|entry| entry.signed_in);
            response.failure.is_none().then(|| (response.clone(), signed_in))
        };
        let shared = call.deadline.interruptible(page.outcome.get_or_init(|| ask)).await?;
        match (own, shared) {
            (Some(outcome), _) => outcome,
            (None, Some((response, signed_in))) => {
                talk.findings.ledger.last_mut().into_iter().for_each(|entry| entry.signed_in = *signed_in);
                Ok(response.clone())
            }
            (None, None) => self.persist(talk, request).await,
        }
    }
}
