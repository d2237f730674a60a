//! A 404 proves absence only if the API itself said it. A witness is a sign that the API is answering.

use std::{
    collections::{HashMap, HashSet},
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use serde_json::Value as Json;
use tfwasm_call::{Answer, Api, Exchange, Guest, Ledger, locked};
use tfwasm_model::http::resolve_url;
use url::{Position, Url};

use super::{
    memory::Turns,
    route::{self, Doubt},
};

/// How long other reads get to show a sibling, where nothing else can be a witness.
const SIBLING_PAUSES: [Duration; 3] =
    [Duration::from_millis(50), Duration::from_millis(200), Duration::from_millis(500)];

#[derive(Default)]
pub struct Witnesses {
    /// Orders 404s and glances, so that no 404 rests on a glance from before it.
    clock: AtomicU64,
    glances: Turns<Url, Option<(u64, Option<Exchange>)>>,
    /// By collection: an object that was read there, or none once that has been waited for in vain.
    siblings: Mutex<HashMap<String, Option<Url>>>,
    /// Each collection's own way of saying 404.
    confirmed: Mutex<HashSet<(String, Shape)>>,
}

/// What tells one server's error from another's.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Shape {
    media_type: String,
    /// The members of a JSON object.
    members: Option<Vec<String>>,
}

impl Shape {
    pub fn of(answer: &Answer) -> Shape {
        let members = answer.json().and_then(Json::as_object).map(|members| members.keys().cloned().collect());
        Shape { media_type: answer.media_type.clone(), members }
    }
}

/// The URL up to its last segment.
fn collection(url: &Url) -> &str {
    let path = url[..Position::AfterPath].trim_end_matches('/');
    path.rsplit_once('/').map_or(path, |(collection, _)| collection)
}

/// What is above an object and below the endpoint, nearest first. A gateway may answer for the root itself.
fn parents(object: &Url, endpoint: Option<&Url>) -> Vec<Url> {
    let endpoint = endpoint.filter(|endpoint| endpoint.origin() == object.origin());
    let root = endpoint.map_or("", |endpoint| endpoint.path().trim_end_matches('/'));
    let root = if object.path().starts_with(&format!("{root}/")) { root } else { "" };
    let (path, slash) = (object.path().trim_end_matches('/'), if object.path().ends_with('/') { "/" } else { "" });
    let at = |end: usize| {
        let mut parent = object.clone();
        parent.set_path(&format!("{}{slash}", &path[..end]));
        parent
    };
    let mut parents: Vec<_> =
        path.rmatch_indices('/').filter(|(end, _)| *end > root.len()).map(|(end, _)| at(end)).collect();
    // The query may be what names the object.
    if object.query() != endpoint.and_then(Url::query) && path.len() > root.len() {
        parents.push(object.clone());
        parents.last_mut().into_iter().for_each(|bare| bare.set_query(endpoint.and_then(Url::query)));
    }
    parents
}

/// The reply of a parent or sibling, if it came from there and is no web page.
fn direct(exchange: &Exchange) -> Option<&Answer> {
    exchange.answer.as_ref().filter(|answer| !answer.is_page && !exchange.was_redirected())
}

fn vouches(parent: &Exchange, absence: &Exchange) -> bool {
    let (Some(theirs), Some(ours)) = (&parent.answer, &absence.answer) else { return false };
    let differs = match absence.method.as_str() {
        "HEAD" => !ours.media_type.is_empty() && ours.media_type != theirs.media_type,
        _ => Shape::of(ours) != Shape::of(theirs),
    };
    let routes_differently = theirs.is_not_found() && ours.is_not_found() && !ours.is_page && differs;
    (routes_differently && !parent.was_redirected())
        || direct(parent).is_some_and(|answer| answer.is_success() || answer.status == 405)
}

/// Whether the call itself got a success from beside or above the object, or from it.
pub fn within_call(ledger: &Ledger, absence: &Exchange, api: &Api) -> bool {
    let parents = parents(&absence.url, api.endpoint.as_ref());
    let is_near = |url: &Url| {
        let is_parent = |parent: &Url| parent[..Position::AfterPath] == url[..Position::AfterPath];
        (collection(url) == collection(&absence.url) && !parents.is_empty()) || parents.iter().any(is_parent)
    };
    let is_witness = |other: &Exchange| direct(other).is_some_and(Answer::is_success) && is_near(&other.url);
    api.witness.is_none() && ledger.iter().any(is_witness)
}

impl Witnesses {
    /// Remembers where an object was found.
    pub fn note_found(&self, ledger: &Ledger) {
        if let Some(read) =
            ledger.first().filter(|read| read.method == "GET" && direct(read).is_some_and(Answer::is_success))
        {
            locked(&self.siblings).insert(collection(&read.url).to_owned(), Some(read.url.clone()));
        }
    }

    pub fn confirm(&self, absence: &Exchange) {
        let own = direct(absence).map(|answer| (collection(&absence.url).to_owned(), Shape::of(answer)));
        locked(&self.confirmed).extend(own);
    }

    /// Whether it is like a 404 that had a witness earlier in this run.
    pub fn is_familiar(&self, absence: &Exchange) -> bool {
        let is_known =
            |answer| locked(&self.confirmed).contains(&(collection(&absence.url).to_owned(), Shape::of(answer)));
        direct(absence).is_some_and(is_known)
    }

    /// Looks for a witness from after `absence`. Without one, it returns the first reply that was none.
    #[expect(clippy::result_large_err, reason = "once for each missing object")]
    pub async fn find(&self, guest: &mut dyn Guest, absence: &Exchange, api: &Api) -> Result<(), Option<Exchange>> {
        let since = self.clock.fetch_add(1, Ordering::SeqCst);
        if let Some(path) = &api.witness {
            let url = resolve_url(api.endpoint.as_ref(), path).ok().flatten().ok_or(None)?;
            let named = self.glance(guest, url, absence, since).await.ok_or(None)?;
            // A login may be valid and still lack the scope for that path.
            let holds = |answer: &Answer| answer.is_success() || (answer.status == 403 && named.signed_in);
            return if direct(&named).is_some_and(holds) { Ok(()) } else { Err(Some(named)) };
        }
        let mut first = None;
        for parent in parents(&absence.url, api.endpoint.as_ref()) {
            match self.glance(guest, parent, absence, since).await {
                Some(reply) if vouches(&reply, absence) => return self.check_route(guest, reply, absence, since).await,
                // Parents further up may be open to all, and so say nothing of this login.
                Some(reply) if reply.answer.as_ref().is_some_and(|answer| answer.status == 401) => {
                    return Err(Some(reply));
                }
                reply => first = first.or(reply),
            }
        }
        let Some(sibling) = self.sibling(guest, &absence.url).await else { return Err(first) };
        let reply = self.glance(guest, sibling, absence, since).await;
        if reply.as_ref().and_then(direct).is_some_and(Answer::is_success) { Ok(()) } else { Err(first) }
    }

    #[expect(clippy::result_large_err, reason = "once for each missing object")]
    async fn check_route(
        &self,
        guest: &mut dyn Guest,
        parent: Exchange,
        absence: &Exchange,
        since: u64,
    ) -> Result<(), Option<Exchange>> {
        let probes = match route::doubt(&parent, absence) {
            None => return Ok(()),
            // The reply is not quoted, since it holds other objects' values.
            Some(Doubt::Listed) => return Err(None),
            Some(Doubt::Probe(probes)) => probes,
        };
        let mut first = None;
        for url in probes {
            match self.glance(guest, url, absence, since).await {
                Some(reply) if reply.is_not_found() => first = first.or(Some(reply)),
                _ => return Ok(()),
            }
        }
        Err(first)
    }

    async fn sibling(&self, guest: &dyn Guest, object: &Url) -> Option<Url> {
        for pause in SIBLING_PAUSES {
            if locked(&self.siblings).contains_key(collection(object)) {
                break;
            }
            guest.deadline().sleep(pause).await.ok()?;
        }
        locked(&self.siblings).entry(collection(object).to_owned()).or_default().clone().filter(|url| url != object)
    }

    /// One request serves all the calls whose 404 came before it.
    async fn glance(&self, guest: &mut dyn Guest, url: Url, like: &Exchange, since: u64) -> Option<Exchange> {
        let mut latest = self.glances.take(url.clone()).await;
        if latest.as_ref().is_none_or(|(began, _)| *began < since) {
            let began = self.clock.fetch_add(1, Ordering::SeqCst);
            *latest = Some((began, guest.glance(url, like).await));
        }
        latest.as_ref()?.1.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parents_stop_below_the_endpoint() {
        let endpoint: Url = "https://api.test/v1/".parse().unwrap();
        let above = |url: &str| {
            let parents = parents(&endpoint.join(url).unwrap(), Some(&endpoint));
            parents.iter().map(|parent| parent[Position::BeforePath..].to_owned()).collect::<Vec<_>>()
        };
        assert_eq!(above("a/1/b/2"), ["/v1/a/1/b", "/v1/a/1", "/v1/a"]);
        assert_eq!(above("a/1/"), ["/v1/a/"]);
        assert_eq!(above("a/1?tenant=t"), ["/v1/a?tenant=t", "/v1/a/1"]);
        assert_eq!(above("item?id=7"), ["/v1/item"]);
        assert_eq!(above("https://other.test/v2/a/1"), ["/v2/a", "/v2"]);
        assert!(above("settings").is_empty());
    }
}
