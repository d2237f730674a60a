//! What the host and native plugin tests both do with HTTP: resolve URLs, read replies and find pages.

mod pages;
mod reply;

pub use pages::{Address, Fetched, Layout, Lists, NextPage, Page, Slot};
pub use reply::{denies, failure, is_refusal, is_unclear, is_web_page, quote, without_bom};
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
}
