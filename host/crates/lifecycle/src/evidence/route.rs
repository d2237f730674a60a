//! A gateway may pass a collection on to the API and answer 404 itself for the objects in it.

use serde_json::Value as Json;
use tfwasm_call::{Exchange, Tail};
use url::Url;

const MAX_PROBES: usize = 4;

/// What a collection's reply says of a 404, for one of its objects, that is not JSON.
pub enum Doubt {
    /// It lists the object.
    Listed,
    /// The 404 is a web page, and one of these URLs should lead to an object that it lists.
    Probe(Vec<Url>),
}

pub fn doubt(collection: &Exchange, absence: &Exchange) -> Option<Doubt> {
    let not_found = absence.answer.as_ref().filter(|answer| answer.json().is_none() && !answer.head.is_empty())?;
    let (path, id) = absence.url.path().trim_end_matches('/').rsplit_once('/')?;
    let reply = collection.success().filter(|_| collection.url.path().trim_end_matches('/') == path)?.json()?;
    let items = reply.as_array().or_else(|| reply.as_object()?.values().find_map(Json::as_array))?;
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let like_id = |member: &Json| {
        let text = member.as_str().map(str::to_owned).or_else(|| member.as_u64().map(|number| number.to_string()))?;
        (!text.is_empty() && is_number(&text) == is_number(id)).then_some(text)
    };
    let names = if is_number(id) { &["id"][..] } else { &["id", "uuid", "name", "slug", "key"] };
    let is_ours =
        |item: &Json| names.iter().filter_map(|name| like_id(&item[name])).any(|it| Tail::of(&it) == Tail::of(id));
    if items.iter().any(is_ours) {
        return Some(Doubt::Listed);
    }
    // Which member is in the URL is not known, so the likely ones come first.
    let item = items.first().filter(|item| not_found.is_page && like_id(&item["id"]).is_some())?;
    let members = ["id", "number", "iid", "index", "name", "slug", "key", "uuid"].iter().map(|name| &item[name]);
    let beside = |other: String| {
        let mut url = absence.url.clone();
        let slash = url.path().ends_with('/').then_some("");
        url.path_segments_mut().ok()?.pop_if_empty().pop().push(&other).extend(slash);
        Some(url)
    };
    Some(Doubt::Probe(members.filter_map(like_id).filter_map(beside).take(MAX_PROBES).collect()))
}
