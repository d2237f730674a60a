//! URLs from parts, so that a user's text stays one part.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::link::{self, Parts};
use crate::{Error, Json, Result, host};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

/// Escapes text for use as one path segment, or as one name or value of a query.
pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// Where a request goes: an array of [`Segment`]s, a [`path!`](crate::path) or a [`RawUrl`].
#[diagnostic::on_unimplemented(
    note = "write the segments, as in `[\"shelves\", id]`, so that each is escaped"
)]
pub trait Route {
    /// The URL of the route under a base URL.
    fn under(&self, base: &str) -> Result<String>;
}

/// One step of a path, or a value in a query: text, a number, a bool, or an `Option` of one.
pub trait Segment {
    /// The text before escaping, or `None` for null.
    fn text(&self) -> Option<String>;
}

/// A route whose segments differ in type. One that is null, empty, `.` or `..` fails the request.
///
/// ```
/// # use tfwasm_sdk::{http::Route, path};
/// assert_eq!(path!["labels", 7, Some("a/b")].under("").unwrap(), "labels/7/a%2Fb");
/// assert!(path!["labels", None::<u64>].under("").is_err());
/// ```
#[macro_export]
macro_rules! path {
    ($($segment:expr),* $(,)?) => {{
        let segments: ::std::vec::Vec<::core::option::Option<::std::string::String>> =
            ::std::vec![$($crate::http::Segment::text(&$segment)),*];
        segments
    }};
}

/// A URL that is sent as written: absolute, under the base, or with a leading `/`, from the root of
/// the base's host. It is for links that the API gave out. [`escape`] anything else that goes into it.
pub struct RawUrl<T>(pub T);

fn join(base: &str, rest: &str) -> String {
    let (base, base_query) = base.split_once('?').unwrap_or((base, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut url = match base.is_empty() || rest.is_empty() {
        true => format!("{base}{rest}"),
        false => {
            let rest = rest.trim_start_matches('/');
            format!("{}/{rest}", base.trim_end_matches('/'))
        }
    };
    append_query(&mut url, base_query);
    append_query(&mut url, query);
    url
}

pub(super) fn append_query(url: &mut String, query: &str) {
    if !query.is_empty() {
        url.push(if url.contains('?') { '&' } else { '?' });
        url.push_str(query);
    }
}

fn join_segments(base: &str, segments: &mut dyn Iterator<Item = Option<String>>) -> Result<String> {
    let mut path = String::new();
    for segment in segments {
        let problem = match segment.as_deref() {
            None => "null",
            Some("") => "empty",
            Some(".") => "\".\"",
            Some("..") => "\"..\"",
            Some(text) => {
                path = format!("{path}/{}", escape(text));
                continue;
            }
        };
        return Err(Error::new(format!(
            "the path segment after \"{path}/\" is {problem}, so the request would reach \
             another object; check the name or id that goes there"
        )));
    }
    Ok(join(base, path.trim_start_matches('/')))
}

impl<T: AsRef<str>> Route for RawUrl<T> {
    fn under(&self, base: &str) -> Result<String> {
        let url = self.0.as_ref();
        Ok(match url.starts_with('/') {
            true => from_root(base, url),
            false => join(if is_absolute(url) { "" } else { base }, url),
        })
    }
}

fn is_absolute(url: &str) -> bool {
    url.starts_with("http://") || url.starts_with("https://")
}

/// The URL for a link that starts with `/`, which the host would put under the endpoint's path. On
/// the base's host, it keeps the base's query.
fn from_root(base: &str, url: &str) -> String {
    let endpoint = (!is_absolute(base)).then(|| host::call::endpoint().unwrap_or_default());
    let base = endpoint.as_deref().unwrap_or(base);
    let root = Parts::of(base);
    if url.starts_with("//") {
        link::resolve(base, url)
    } else if endpoint.is_some() && root.path.trim_matches('/').is_empty() {
        url.to_owned()
    } else {
        join(
            &[root.scheme, root.authority, "/", root.query].concat(),
            url,
        )
    }
}

impl<S: Segment> Route for [S] {
    fn under(&self, base: &str) -> Result<String> {
        join_segments(base, &mut self.iter().map(S::text))
    }
}

impl<S: Segment, const N: usize> Route for [S; N] {
    fn under(&self, base: &str) -> Result<String> {
        self.as_slice().under(base)
    }
}

impl<S: Segment> Route for Vec<S> {
    fn under(&self, base: &str) -> Result<String> {
        self.as_slice().under(base)
    }
}

impl<R: Route + ?Sized> Route for &R {
    fn under(&self, base: &str) -> Result<String> {
        R::under(self, base)
    }
}

macro_rules! segments {
    ($($ty:ty)*) => {$(
        impl Segment for $ty {
            fn text(&self) -> Option<String> {
                Some(self.to_string())
            }
        }
    )*};
}

segments!(str String bool crate::Number u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl Segment for Json {
    fn text(&self) -> Option<String> {
        match self {
            Json::Null => None,
            Json::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        }
    }
}

impl<S: Segment> Segment for Option<S> {
    fn text(&self) -> Option<String> {
        self.as_ref()?.text()
    }
}

impl<S: Segment + ?Sized> Segment for &S {
    fn text(&self) -> Option<String> {
        S::text(self)
    }
}
