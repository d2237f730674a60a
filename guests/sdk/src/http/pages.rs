//! Lists that come a page at a time.

use std::marker::PhantomData;

use super::{request::pointer, response::subject};
use crate::{
    Context, Error, Json, Result, Value,
    bindings::tfwasm::plugin::http::{self, NextPage},
    host,
    schema::parse,
};

/// Where an API says that the next page is. Places in the body are written as `a.b`.
#[derive(Clone, Copy)]
pub enum Paging<'a> {
    /// In a `Link` header with `rel="next"`.
    Link,
    /// At this place in the body: a URL, or an array of `{"rel", "href"}` objects.
    Url(&'a str),
    /// In this query parameter, counting from 1, until a page is empty or `X-Total-Count` is met.
    Number(&'a str),
    /// In a token that one page gives and the next request carries.
    Cursor {
        /// The token's place in the body.
        at: &'a str,
        /// The query parameter that carries it.
        parameter: &'a str,
    },
}

/// The items of all pages; see [`Request::pages`](super::Request::pages).
#[must_use = "no page is fetched until the items are taken"]
pub struct Pages<'a, T> {
    cx: &'a Context,
    pager: Pager,
    item: PhantomData<T>,
}

struct Pager {
    next: Option<Result<http::Request>>,
    items_at: String,
    paging: NextPage,
    subject: String,
    items: std::vec::IntoIter<Json>,
}

impl<'a, T: Value> Pages<'a, T> {
    pub(super) fn new(
        cx: &'a Context,
        first: Result<http::Request>,
        items_at: String,
        paging: Paging<'_>,
    ) -> Self {
        let paging = match paging {
            Paging::Link => NextPage::Link,
            Paging::Url(place) => NextPage::Url(pointer(place)),
            Paging::Number(parameter) => NextPage::Number(parameter.to_owned()),
            Paging::Cursor { at, parameter } => NextPage::Cursor((pointer(at), parameter.into())),
        };
        let pager = Pager {
            next: Some(first),
            items_at,
            paging,
            subject: String::new(),
            items: Vec::new().into_iter(),
        };
        Pages {
            cx,
            pager,
            item: PhantomData,
        }
    }

    /// Fetches every page.
    pub fn all(self) -> Result<Vec<T>> {
        self.collect()
    }

    /// Fetches pages until an item passes `test`. `None` means that no page has one.
    pub fn first_where(mut self, mut test: impl FnMut(&T) -> bool) -> Result<Option<T>> {
        let found = self.find(|item| item.as_ref().map_or(true, &mut test));
        found.transpose()
    }
}

impl Pager {
    fn next(&mut self) -> Result<Option<Json>> {
        while self.items.len() == 0 {
            let Some(request) = self.next.take().transpose()? else {
                break;
            };
            let page = host::http::fetch_page(&request, &self.items_at, &self.paging);
            let page = page.map_err(Error::from_host)?;
            if let Json::Array(items) = parse(page.items.as_bytes())? {
                self.items = items.into_iter();
            }
            self.subject = format!("an item of {}", subject(&request.url));
            self.next = page.next.map(Ok);
        }
        Ok(self.items.next())
    }
}

impl<T: Value> Iterator for Pages<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let item = self.pager.next().transpose()?;
        Some(item.and_then(|item| self.cx.decode_as(&item, &self.pager.subject)))
    }
}
