//! Answering the reads of a refresh from the pages of a list that holds their objects whole.
//!
//! The lifecycle takes such an answer only if it leaves the object as it was stored.

mod audit;
mod collection;
mod likeness;
mod members;
mod pace;
mod reader;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use collection::Collection;
use reader::Reader;
use tfwasm_call::{
    Call, Level,
    http::{Listing, Response},
    locked,
};
use tokio::{sync::Notify, time::Instant};

use crate::{Conversation, Gateway, request::Outgoing, throttle::Throttle};

/// The lists of one plugin, by all that decides their content.
#[derive(Default)]
pub struct WholeLists(Mutex<HashMap<String, Arc<List>>>);

pub struct List {
    state: Mutex<State>,
    turned: Notify,
    /// Under a rate limit, reads queue here and not at their origin, so that a page can pass them and spare them.
    queue: Throttle,
}

struct State {
    collection: Collection,
    is_paging: bool,
    /// None while a task has it, and once the list has ended or failed.
    reader: Option<Reader>,
}

/// How a call's next request is to be answered.
pub enum Source {
    Item(String),
    Own(Arc<List>, Listing),
    Audited(Listing),
}

/// Counts a read while it waits for a page.
struct Waiting<'a>(&'a List);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        locked(&self.0.state).collection.pace.waiting -= 1;
    }
}

/// Where an item must be able to show a new value. For a plugin that names no places, its attributes' names stand in.
fn watched<'a>(call: &'a Call, listing: &'a Listing) -> &'a [String] {
    call.listable.as_ref().filter(|_| listing.needs.is_empty()).map_or(&listing.needs, |listable| &listable.unset)
}

impl Gateway {
    /// Takes note that the call's next request reads an object of this list. It may wait for the object's page.
    pub async fn expect_listed(self: &Arc<Self>, talk: &mut Conversation, listing: Listing, keeps_private: bool) {
        talk.source = match &self.commons.tape {
            _ if talk.call.listable.is_none() => None,
            Some(tape) => (!tape.is_replay()).then_some(Source::Audited(listing)),
            None => {
                let list = self.list(talk, &listing);
                let item = self.item(&list, &listing, watched(&talk.call, &listing), keeps_private);
                let item = talk.call.deadline.interruptible(item).await;
                Some(item.ok().flatten().map_or(Source::Own(list, listing), Source::Item))
            }
        };
    }

    fn list(&self, talk: &Conversation, listing: &Listing) -> Arc<List> {
        let Listing { request, layout, id_at, .. } = listing;
        let new = || {
            let reader = Some(Reader::new(talk, listing));
            let state = State { collection: Collection::default(), is_paging: false, reader };
            Arc::new(List { state: Mutex::new(state), turned: Notify::new(), queue: Throttle::default() })
        };
        locked(&self.whole_lists.0).entry(format!("{:?}", (request, layout, id_at))).or_insert_with(new).clone()
    }

    async fn item(
        self: &Arc<Self>,
        list: &Arc<List>,
        listing: &Listing,
        watched: &[String],
        keeps_private: bool,
    ) -> Option<String> {
        let dismissals = {
            let collection = &mut locked(&list.state).collection;
            collection.begin_read(&listing.id).then_some(collection.dismissals)?
        };
        loop {
            let turned = list.turned.notified();
            let waiting = {
                let State { collection, is_paging, reader } = &mut *locked(&list.state);
                if !collection.may_serve(listing, keeps_private) {
                    return None;
                }
                if let Some(reader) = reader.take_if(|_| collection.pace.has_earned_page()) {
                    *is_paging = true;
                    tokio::spawn(self.clone().page_through(list.clone(), reader, listing.clone(), keeps_private));
                }
                if collection.is_listed(&listing.id) {
                    return collection.answer(&listing.id, watched);
                }
                (*is_paging && collection.dismissals == dismissals && collection.pace.is_worth_waiting()).then(|| {
                    collection.pace.waiting += 1;
                    (collection.pace.pages.mean() * 4 + Duration::from_millis(200), Waiting(list))
                })
            };
            match waiting {
                Some((patience, _waiting)) => tokio::time::timeout(patience, turned).await.ok()?,
                None => tokio::select! {
                    biased;
                    () = list.queue.turn(self.transport.spacing) => return None,
                    () = turned => {}
                },
            }
        }
    }

    /// Reads as many pages as have been earned.
    async fn page_through(self: Arc<Self>, list: Arc<List>, mut reader: Reader, listing: Listing, keeps_private: bool) {
        loop {
            let (spacing, is_early) = (self.transport.spacing, reader.is_next_requested());
            let ahead = locked(&list.state).collection.pace.pages_ahead(spacing);
            let requests = usize::from(!is_early) + reader.request_ahead(&self, ahead);
            (0..requests).for_each(|_| list.queue.cut_in(spacing));
            let started = Instant::now();
            let page = reader.read(&self, &listing).await;
            let state = &mut *locked(&list.state);
            list.turned.notify_waiters();
            match page {
                Ok(items) => state.collection.add_page(items, &listing.id_at, started.elapsed(), is_early),
                Err(cause) => {
                    reader.talk.call.journal.log(Level::Info, || format!("reading objects one by one: {cause}"))
                }
            }
            let is_wanted =
                state.collection.pace.has_earned_page() && state.collection.may_serve(&listing, keeps_private);
            if !is_wanted || !reader.has_more() {
                (state.is_paging, state.reader) = (false, reader.has_more().then_some(reader));
                return;
            }
        }
    }

    /// As `deliver`, for the request that follows [`Self::expect_listed`].
    pub(crate) async fn deliver_listed(
        &self,
        talk: &mut Conversation,
        request: &Outgoing,
        source: Source,
    ) -> Result<Response, String> {
        let is_conditional = request.headers.keys().any(|name| name.as_str().starts_with("if-"));
        match source {
            _ if request.is_write() || is_conditional => self.deliver(talk, request).await,
            Source::Item(body) => {
                talk.findings.is_from_list = true;
                let headers = vec![("content-type".into(), "application/json".into())];
                Ok(Response { status: 200, url: request.url.to_string(), headers, body: body.into(), failure: None })
            }
            Source::Own(list, listing) => {
                let started = Instant::now();
                let response = self.deliver(talk, request).await?;
                locked(&list.state).collection.add_reply(&listing, &response, started.elapsed());
                Ok(response)
            }
            Source::Audited(listing) => {
                let response = self.deliver(talk, request).await?;
                self.audit(talk, &listing, &response).await.map(|()| response)
            }
        }
    }
}
