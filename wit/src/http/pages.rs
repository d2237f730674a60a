//! Following a list from page to page; see `read-page` in the WIT.

use std::{
    collections::{HashSet, VecDeque},
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

use serde_json::Value as Json;
use url::Url;

use super::reply::{explanation, is_refusal};

/// Some APIs filter a page after cutting it, so a few may be empty.
const MAX_EMPTY_PAGES: usize = 100;

/// Lists nest, and a plugin may stop reading one at any page.
const MAX_OPEN_LISTS: usize = 16;

/// Where a request carries its number, offset or cursor.
#[derive(Clone, Debug, PartialEq)]
pub enum Slot {
    Parameter(String),
    Body(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum NextPage {
    Link,
    Url(String),
    Number(Slot),
    Offset(Slot),
    Cursor(String, Slot),
}

/// Where a list's replies hold what.
#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub items: String,
    pub next: NextPage,
    pub more: Option<String>,
}

/// What tells the request for one page from that for another.
#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Address {
    pub url: Url,
    pub body: Vec<u8>,
}

/// A successful reply.
pub struct Fetched<'a> {
    pub asked: &'a Address,
    /// After redirects.
    pub url: &'a Url,
    pub headers: &'a [(String, String)],
    pub body: &'a [u8],
}

#[derive(Debug, PartialEq)]
pub struct Page {
    pub items: Vec<Json>,
    pub next: Option<Address>,
}

/// The lists that one call is reading, each under the hash of its next address.
#[derive(Default)]
pub struct Lists(VecDeque<(u64, Progress)>);

#[derive(Default)]
struct Progress {
    addresses: HashSet<u64>,
    pages: HashSet<u64>,
    last_items: Vec<u64>,
    /// How far the last page had moved on from the one before it, if they overlapped.
    last_shift: Option<usize>,
    items_given: usize,
    empty_in_a_row: usize,
}

fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

impl Lists {
    /// `relocate` may correct or refuse the next page's URL, and `quote` shortens the server's words.
    pub fn read(
        &mut self,
        fetched: &Fetched<'_>,
        layout: &Layout,
        relocate: impl FnOnce(Url) -> Result<Url, String>,
        quote: impl FnOnce(&str) -> String,
    ) -> Result<Page, String> {
        let here = hash(fetched.asked);
        let open = self.0.iter().position(|(next, _)| *next == here).and_then(|index| self.0.remove(index));
        let mut progress = open.map(|(_, progress)| progress).unwrap_or_default();
        progress.addresses.insert(here);

        let mut json: Json = crate::parse_json(fetched.body).map_err(|cause| format!("the page {cause}"))?;
        let mut items = take_items(&mut json, &layout.items, quote)?;
        let (hashes, length): (Vec<_>, _) = (items.iter().map(hash).collect(), items.len());
        let is_repeat = length > 0 && !progress.pages.insert(hash(&hashes));
        items.drain(..progress.overlap(hashes, &layout.next)?);
        progress.items_given += items.len();
        progress.empty_in_a_row = if items.is_empty() { progress.empty_in_a_row + 1 } else { 0 };

        let Some(Address { url, body }) = fetched.next(&json, layout, length, progress.items_given)? else {
            return Ok(Page { items, next: None });
        };
        let mut next = Address { url: relocate(url)?, body };
        next.url.set_fragment(None);
        if is_repeat || progress.addresses.contains(&hash(&next)) {
            return Err("the API's pages repeat, so the list would never end".into());
        }
        if progress.empty_in_a_row >= MAX_EMPTY_PAGES {
            return Err(format!(
                "{MAX_EMPTY_PAGES} empty pages in a row each named a next one, so the list would never end"
            ));
        }
        self.0.truncate(MAX_OPEN_LISTS - 1);
        self.0.push_front((hash(&next), progress));
        Ok(Page { items, next: Some(next) })
    }
}

fn take_items(json: &mut Json, place: &str, quote: impl FnOnce(&str) -> String) -> Result<Vec<Json>, String> {
    let is_refused = is_refusal(json);
    match json.pointer_mut(place) {
        Some(Json::Array(items)) => Ok(std::mem::take(items)),
        Some(Json::Null) if !is_refused => Ok(Vec::new()),
        _ => Err(match explanation(json).filter(|_| is_refused) {
            Some(words) => format!("the API refused the page: {}", quote(&words)),
            None => format!("the page has no array at {place:?}"),
        }),
    }
}

impl Progress {
    /// How many of a page's first items ended the last page too, as when the list grows while it is read.
    fn overlap(&mut self, items: Vec<u64>, next: &NextPage) -> Result<usize, String> {
        let last = std::mem::replace(&mut self.last_items, items);
        let start = last.iter().position(|item| Some(item) == self.last_items.first());
        // A list with equal items on one page may have them across two.
        let are_distinct = || last.iter().collect::<HashSet<_>>().len() == last.len();
        let shift = start.filter(|start| self.last_items.starts_with(&last[*start..]) && are_distinct());
        match (std::mem::replace(&mut self.last_shift, shift), shift, next) {
            (Some(1 | 2), Some(1), NextPage::Number(Slot::Parameter(name) | Slot::Body(name))) => Err(format!(
                "each page repeats all but one item of the last, so {name} counts items and not pages. \
                 The plugin must page by offset"
            )),
            _ => Ok(shift.map_or(0, |shift| last.len() - shift)),
        }
    }
}

impl Fetched<'_> {
    fn header(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.headers.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    }

    /// `length` counts this page's items, and `given` the list's so far.
    fn next(&self, json: &Json, layout: &Layout, length: usize, given: usize) -> Result<Option<Address>, String> {
        let is_promised = match layout.more.as_ref().map(|place| (place, json.pointer(place))) {
            None => false,
            Some((_, Some(Json::Bool(true)))) => true,
            Some((_, Some(Json::Bool(false)))) => return Ok(None),
            Some(_) if length == 0 => return Ok(None),
            Some((place, _)) => return Err(format!("the page has neither true nor false at {place:?}")),
        };
        let total = self.header("x-total-count").find_map(|total| total.trim().parse::<usize>().ok());
        let goes_on = is_promised || (length > 0 && total.is_none_or(|total| given < total));
        let count_on = |slot, first: u64, step: u64| {
            goes_on.then(|| self.with(slot, self.count(slot).unwrap_or(first).saturating_add(step).into()))
        };
        let next = match &layout.next {
            NextPage::Link => self.follow(self.header("link").find_map(next_link)),
            NextPage::Url(place) => self.follow(match json.pointer(place) {
                Some(Json::Array(links)) => {
                    links.iter().find(|link| link["rel"] == "next").and_then(|link| link["href"].as_str())
                }
                other => other.and_then(Json::as_str),
            }),
            NextPage::Number(slot) => count_on(slot, 1, 1),
            NextPage::Offset(slot) => count_on(slot, 0, length as u64),
            NextPage::Cursor(place, slot) => {
                let cursor = json.pointer(place).filter(|cursor| cursor.is_number() || cursor.is_string());
                cursor.filter(|cursor| **cursor != "").map(|cursor| self.with(slot, cursor.clone()))
            }
        };
        if is_promised && next.is_none() {
            return Err("the page says that there are more, but not where, so the list would come out short".into());
        }
        next.transpose()
    }

    fn follow(&self, target: Option<&str>) -> Option<Result<Address, String>> {
        let url = self.url.join(target.filter(|target| !target.is_empty())?);
        let url = url.map_err(|cause| format!("the next page's URL is invalid: {cause}"));
        Some(url.map(|url| Address { url, body: self.asked.body.clone() }))
    }

    /// The number that the request carried.
    fn count(&self, slot: &Slot) -> Option<u64> {
        match slot {
            Slot::Parameter(name) => self.url.query_pairs().find(|(other, _)| other == name)?.1.parse().ok(),
            Slot::Body(place) => text(crate::parse_json::<Json>(&self.asked.body).ok()?.pointer(place)?).parse().ok(),
        }
    }

    /// The same request with another value in `slot`.
    fn with(&self, slot: &Slot, value: Json) -> Result<Address, String> {
        match slot {
            Slot::Parameter(name) => {
                let mut url = self.url.clone();
                let others = self.url.query_pairs().filter(|(other, _)| other != name);
                url.query_pairs_mut().clear().extend_pairs(others).append_pair(name, &text(&value));
                Ok(Address { url, body: self.asked.body.clone() })
            }
            Slot::Body(place) => {
                let body = crate::parse_json(&self.asked.body).ok().and_then(|body| with_member(body, place, value));
                let body = body.ok_or_else(|| format!("the request has no JSON body with room for {place:?}"))?;
                Ok(Address { url: self.asked.url.clone(), body: body.to_string().into() })
            }
        }
    }
}

fn text(value: &Json) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// Sets a member, making the objects on the way to it.
fn with_member(mut body: Json, place: &str, value: Json) -> Option<Json> {
    let steps = place.strip_prefix('/').filter(|steps| steps.matches('/').count() < 100)?;
    let member = steps.split('/').try_fold(&mut body, |json, step| match json {
        Json::Array(items) => items.get_mut(step.parse::<usize>().ok()?),
        Json::Object(_) | Json::Null => Some(&mut json[crate::pointer::unescape(step)]),
        _ => None,
    })?;
    *member = value;
    Some(body)
}

fn next_link(header: &str) -> Option<&str> {
    header.split('<').filter_map(|link| link.split_once('>')).find_map(|(target, parameters)| {
        let mut parameters = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let (_, relations) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
        relations.split(['"', ' ']).any(|relation| relation.eq_ignore_ascii_case("next")).then_some(target)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn parameter(name: &str) -> Slot {
        Slot::Parameter(name.into())
    }

    fn layout(next: NextPage) -> Layout {
        Layout { items: "/v".into(), next, more: None }
    }

    fn first(query: &str) -> Address {
        Address { url: format!("https://api.test/a{query}").parse().unwrap(), body: br#"{"query":"q"}"#.into() }
    }

    fn read(lists: &mut Lists, asked: &Address, header: &str, body: &Json, layout: &Layout) -> Result<Page, String> {
        let headers = Vec::from_iter(header.split_once(": ").map(|(name, value)| (name.into(), value.into())));
        let body = body.to_string();
        lists.read(
            &Fetched { asked, url: &asked.url, headers: &headers, body: body.as_bytes() },
            layout,
            Ok,
            str::to_owned,
        )
    }

    /// The whole list from an API that answers each request by its `n`.
    fn list(next: NextPage, api: impl Fn(Option<usize>) -> Vec<usize>) -> Result<Json, String> {
        let (mut lists, layout, mut items, mut next) = (Lists::default(), layout(next), Vec::new(), Some(first("")));
        while let Some(asked) = next {
            let n = asked.url.query_pairs().next().map(|(_, n)| n.parse().unwrap());
            let page = read(&mut lists, &asked, "", &json!({"v": api(n)}), &layout)?;
            items.extend(page.items);
            next = page.next;
        }
        Ok(items.into())
    }

    #[test]
    fn each_kind_of_paging_finds_the_next_url() {
        let next = |header: &str, body: Json, next| {
            let page = read(&mut Lists::default(), &first("?page=2&q=x"), header, &body, &layout(next)).unwrap();
            page.next.map(|next| next.url[url::Position::BeforePath..].to_owned())
        };
        let link = r#"link: </a?p=1,2>; rel="prev", </a?p=3>; rel="next last""#;
        assert_eq!(next(link, json!({"v": [1]}), NextPage::Link).unwrap(), "/a?p=3");
        let links = json!({"v": [1], "l": [{"rel": "previous", "href": "/p"}, {"rel": "next", "href": "/n"}]});
        assert_eq!(next(link, links, NextPage::Url("/l".into())).unwrap(), "/n");
        let cursor = NextPage::Cursor("/c".into(), parameter("after"));
        assert_eq!(next(link, json!({"v": [1], "c": "a&b"}), cursor).unwrap(), "/a?page=2&q=x&after=a%26b");
        let number = || NextPage::Number(parameter("page"));
        assert_eq!(next("x-total-count: 2", json!({"v": [1]}), number()).unwrap(), "/a?q=x&page=3");
        assert_eq!(next("x-total-count: 1", json!({"v": [1]}), number()), None);
        assert_eq!(next(link, json!({"v": []}), number()), None);
        assert_eq!(next("", json!({"v": [1, 2, 3]}), NextPage::Offset(parameter("page"))).unwrap(), "/a?q=x&page=5");
    }

    #[test]
    fn a_cursor_goes_in_the_body_while_the_page_says_that_there_are_more() {
        let cursor = NextPage::Cursor("/end".into(), Slot::Body("/variables/after".into()));
        let layout = Layout { more: Some("/more".into()), ..layout(cursor) };
        let next = |body| {
            let page = read(&mut Lists::default(), &first(""), "", &body, &layout)?;
            Ok::<_, String>(page.next.map(|next| serde_json::from_slice::<Json>(&next.body).unwrap()))
        };
        let second = json!({"query": "q", "variables": {"after": "c"}});
        assert_eq!(next(json!({"v": [1], "end": "c", "more": true})), Ok(Some(second)));
        assert_eq!(next(json!({"v": [1], "end": "c", "more": false})), Ok(None));
        for (body, said) in [
            (json!({"v": [1], "end": "c"}), "neither true nor false at \"/more\""),
            (json!({"v": [1], "more": true}), "would come out short"),
            (json!({"v": null, "errors": [{"message": "No access"}]}), "refused the page: No access"),
        ] {
            assert!(next(body).unwrap_err().contains(said), "{said}");
        }
    }

    #[test]
    fn an_item_or_page_that_repeats_is_noticed() {
        let (number, offset) = (|| NextPage::Number(parameter("n")), || NextPage::Offset(parameter("n")));
        for size in [2, 3, 10] {
            let by_offset = |n: Option<usize>| (n.unwrap_or(0)..7).take(size).collect();
            assert_eq!(list(offset(), by_offset), Ok(json!([0, 1, 2, 3, 4, 5, 6])));
            assert!(list(number(), by_offset).unwrap_err().contains("n counts items and not pages"));
        }
        assert!(list(offset(), |_| vec![1, 2]).unwrap_err().contains("pages repeat"));
        assert!(list(number(), |n| vec![n.unwrap_or(1) % 2]).unwrap_err().contains("pages repeat"));

        let pages = |pages: [&[usize]; 3]| list(number(), |n| pages[n.unwrap_or(1) - 1].to_vec());
        assert_eq!(pages([&[1, 2, 3], &[3, 4], &[]]), Ok(json!([1, 2, 3, 4])), "the list grew at its start");
        assert_eq!(pages([&[1, 1, 3], &[3, 4], &[]]), Ok(json!([1, 1, 3, 3, 4])), "its items are not distinct");
    }
}
