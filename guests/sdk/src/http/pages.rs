//! Lists that come a page at a time.

use std::marker::PhantomData;

use super::{FromReply, Response, Segment, Setback, request::pointer, response::subject, setback};
use crate::{
    Context, Error, Json, Result,
    bindings::tfwasm::plugin::http::{self, Slot},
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
    /// As `Number`, counting items from 0.
    Offset(&'a str),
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
    paging: http::Paging,
    more_at: Option<String>,
    resend_if: Option<fn(&Response) -> Option<Setback>>,
    subject: String,
    items: std::vec::IntoIter<Json>,
}

impl<'a, T: FromReply> Pages<'a, T> {
    pub(super) fn new(
        cx: &'a Context,
        first: Result<http::Request>,
        items_at: String,
        paging: Paging<'_>,
        resend_if: Option<fn(&Response) -> Option<Setback>>,
    ) -> Self {
        let slot = |parameter: &str| Slot::Parameter(parameter.to_owned());
        let paging = match paging {
            Paging::Link => http::Paging::Link,
            Paging::Url(place) => http::Paging::Url(pointer(place)),
            Paging::Number(parameter) => http::Paging::Number(slot(parameter)),
            Paging::Offset(parameter) => http::Paging::Offset(slot(parameter)),
            Paging::Cursor { at, parameter } => {
                http::Paging::Cursor((pointer(at), slot(parameter)))
            }
        };
        let pager = Pager {
            next: Some(first),
            items_at,
            paging,
            more_at: None,
            resend_if,
            subject: String::new(),
            items: Vec::new().into_iter(),
        };
        Pages {
            cx,
            pager,
            item: PhantomData,
        }
    }

    /// Takes the [`Paging`]'s parameter as a place in the request's JSON body, such as
    /// `variables.after`.
    pub fn in_body(mut self) -> Self {
        use http::Paging::{Cursor, Number, Offset};
        if let Number(slot) | Offset(slot) | Cursor((_, slot)) = &mut self.pager.paging
            && let Slot::Parameter(place) = slot
        {
            *slot = Slot::Body(pointer(place));
        }
        self
    }

    /// Goes on while the reply is true at this place, such as GraphQL's `hasNextPage`.
    pub fn more_at(mut self, place: &str) -> Self {
        self.pager.more_at = Some(pointer(place));
        self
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

impl Pages<'_, Json> {
    /// In a read: says that these pages hold the object that the next request fetches, whole and as
    /// fresh. It is the item with `id` at the place `id_at`. A refresh of many objects then needs
    /// few requests.
    pub fn hold(self, id_at: &str, id: impl Segment) {
        self.hold_parts(id_at, id, &[] as &[&str]);
    }

    /// As [`hold`](Self::hold), for items that are whole in just these places, which are all that
    /// the read uses.
    pub fn hold_parts(self, id_at: &str, id: impl Segment, places: &[impl AsRef<str>]) {
        if let (Some(Ok(request)), Some(id)) = (self.pager.next, id.text()) {
            host::http::listed_in(&http::Listing {
                request,
                items: self.pager.items_at,
                next: self.pager.paging,
                more: self.pager.more_at,
                id_at: pointer(id_at),
                id,
                needs: places.iter().map(|at| pointer(at.as_ref())).collect(),
            });
        }
    }
}

impl Pager {
    fn next(&mut self) -> Result<Option<Json>> {
        while self.items.len() == 0 {
            let Some(request) = self.next.take().transpose()? else {
                break;
            };
            let sent = host::http::query_page(&request);
            let Response(reply) = setback::outlast(&request, sent, self.resend_if)?;
            let more_at = self.more_at.as_deref();
            let page =
                host::http::read_page(&request, &reply, &self.items_at, &self.paging, more_at);
            drop(reply);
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

impl<T: FromReply> Iterator for Pages<'_, T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        let item = self.pager.next().transpose()?;
        Some(item.and_then(|item| self.cx.decode_as(&item, &self.pager.subject)))
    }
}
