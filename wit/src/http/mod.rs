//! What the host and native plugin tests both do with HTTP: resolve URLs, read replies and find pages.

mod reply;

pub use reply::{denies, failure, is_refusal, is_web_page, quote, without_bom};
use serde_json::Value as Json;
use url::Url;

/// Resolves a plugin's URL: an absolute one stands, and a relative one is appended to the endpoint.
pub fn resolve_url(endpoint: Option<&Url>, url: &str) -> Result<Option<Url>, url::ParseError> {
    if url.starts_with("http://") || url.starts_with("https://") {
        return Url::parse(url).map(Some);
    }
    let Some(endpoint) = endpoint else { return Ok(None) };
    let (path, query) = url.split_once('?').unwrap_or((url, ""));
    let mut resolved = endpoint.clone();
    if !path.is_empty() {
        resolved.set_path(&format!("{}/{}", endpoint.path().trim_end_matches('/'), path.trim_start_matches('/')));
    }
    let queries: Vec<_> =
        [endpoint.query().unwrap_or(""), query].into_iter().filter(|query| !query.is_empty()).collect();
    resolved.set_query((!queries.is_empty()).then(|| queries.join("&")).as_deref());
    Ok(Some(resolved))
}

/// Where the next page is; see `next-page` in the WIT.
#[derive(Clone, Debug, PartialEq)]
pub enum NextPage {
    Link,
    Url(String),
    Number(String),
    Cursor { pointer: String, parameter: String },
}

/// One page of a list.
#[derive(Debug, PartialEq)]
pub struct Page {
    pub items: Vec<Json>,
    pub next: Option<Url>,
}

/// Reads the successful reply from `url`. `earlier` counts the items on the pages before it.
pub fn read_page(
    url: &Url,
    headers: &[(String, String)],
    body: &[u8],
    items: &str,
    next: &NextPage,
    earlier: usize,
) -> Result<Page, String> {
    let mut json: Json = crate::parse_json(body).map_err(|cause| format!("the page {cause}"))?;
    let items = match json.pointer_mut(items).map(Json::take) {
        Some(Json::Array(items)) => items,
        Some(Json::Null) => Vec::new(),
        _ => return Err(format!("the page has no array at {items:?}")),
    };
    let header = |name: &'static str| {
        headers.iter().filter(move |(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value)
    };
    let follow = |target: Option<&str>| {
        let target = target.filter(|target| !target.is_empty());
        target
            .map(|target| url.join(target).map_err(|cause| format!("the next page's URL is invalid: {cause}")))
            .transpose()
    };
    let next = match next {
        NextPage::Link => follow(header("link").find_map(next_link))?,
        NextPage::Url(pointer) => follow(match json.pointer(pointer) {
            Some(Json::Array(links)) => {
                links.iter().find(|link| link["rel"] == "next").and_then(|link| link["href"].as_str())
            }
            other => other.and_then(Json::as_str),
        })?,
        NextPage::Number(parameter) => {
            let total = header("x-total-count").find_map(|total| total.trim().parse::<usize>().ok());
            let done = items.is_empty() || total.is_some_and(|total| earlier + items.len() >= total);
            let current =
                url.query_pairs().find(|(name, _)| name == parameter).and_then(|(_, page)| page.parse::<u32>().ok());
            (!done).then(|| with_parameter(url, parameter, &(u64::from(current.unwrap_or(1)) + 1).to_string()))
        }
        NextPage::Cursor { pointer, parameter } => match json.pointer(pointer) {
            Some(Json::String(cursor)) if !cursor.is_empty() => Some(with_parameter(url, parameter, cursor)),
            Some(Json::Number(cursor)) => Some(with_parameter(url, parameter, cursor.as_str())),
            _ => None,
        },
    };
    Ok(Page { items, next })
}

fn next_link(header: &str) -> Option<&str> {
    header.split('<').filter_map(|link| link.split_once('>')).find_map(|(target, parameters)| {
        let mut parameters = parameters.split([';', ',']).filter_map(|parameter| parameter.split_once('='));
        let (_, relations) = parameters.find(|(name, _)| name.trim().eq_ignore_ascii_case("rel"))?;
        relations.split(['"', ' ']).any(|relation| relation.eq_ignore_ascii_case("next")).then_some(target)
    })
}

fn with_parameter(url: &Url, name: &str, value: &str) -> Url {
    let mut next = url.clone();
    let others = url.query_pairs().filter(|(other, _)| other != name);
    next.query_pairs_mut().clear().extend_pairs(others).append_pair(name, value);
    next
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_url_extends_the_endpoint() {
        let endpoint = Url::parse("https://api.test/v2/?tenant=a").unwrap();
        let resolved = |url| resolve_url(Some(&endpoint), url).unwrap().unwrap().to_string();
        assert_eq!(resolved("shelves/a%2Fb?full=1"), "https://api.test/v2/shelves/a%2Fb?tenant=a&full=1");
        assert_eq!(resolved("//other.test/x"), "https://api.test/v2/other.test/x?tenant=a");
        assert_eq!(resolved("urn:thing"), "https://api.test/v2/urn:thing?tenant=a");
    }

    #[test]
    fn each_kind_of_paging_finds_the_next_url() {
        let url = Url::parse("https://api.test/a?page=2&q=x").unwrap();
        let next = |header: (&str, &str), body: &str, paging| {
            let headers = [(header.0.to_owned(), header.1.to_owned())];
            read_page(&url, &headers, body.as_bytes(), "/v", &paging, 1)
                .unwrap()
                .next
                .map(|url| url[url::Position::BeforePath..].to_owned())
        };
        let link = ("link", r#"</a?p=1,2>; rel="prev", </a?p=3>; rel="next last""#);
        assert_eq!(next(link, r#"{"v":[1]}"#, NextPage::Link).unwrap(), "/a?p=3");
        let links = r#"{"v":[1],"l":[{"rel":"previous","href":"/p"},{"rel":"next","href":"/n"}]}"#;
        assert_eq!(next(link, links, NextPage::Url("/l".into())).unwrap(), "/n");
        let cursor = NextPage::Cursor { pointer: "/c".into(), parameter: "after".into() };
        assert_eq!(next(link, r#"{"v":[1],"c":"a&b"}"#, cursor).unwrap(), "/a?page=2&q=x&after=a%26b");
        let number = || NextPage::Number("page".into());
        assert_eq!(next(("x-total-count", "3"), r#"{"v":[1]}"#, number()).unwrap(), "/a?q=x&page=3");
        assert_eq!(next(("x-total-count", "2"), r#"{"v":[1]}"#, number()), None);
        assert_eq!(next(link, r#"{"v":[]}"#, number()), None);
    }
}
