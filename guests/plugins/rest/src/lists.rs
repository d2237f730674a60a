//! The lists that answer reads. They are settings, so that declaring one changes no object's state.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_engine::{Description, Gather, Operation, Paging, Texts, fields};
use tfwasm_sdk::prelude::*;

#[derive(Model)]
pub struct Settings {
    /// The lists that hold their objects whole, and as fresh as their reads, so that a plan of many
    /// needs few requests. A key is the objects' `path`, in which `*` stands for any one part. `{}`
    /// is a list at that path that is one page or follows `Link` headers.
    #[tf(optional)]
    lists: BTreeMap<String, Listing>,
}

#[derive(Model)]
pub struct Listing {
    /// Where the list is, if not at the objects' `path`. Each `*` is the part that the key's next `*` stood for.
    #[tf(pattern = "^/")]
    path: Option<String>,
    /// More query parameters, such as a page size.
    #[tf(optional)]
    query: Texts,
    /// The field of a page that holds its array.
    items: Option<String>,
    /// The field of a page that holds the next page's URL, or with `cursor`, its token.
    #[tf(length = 1.., conflicts_with = ["page", "offset"])]
    next: Option<String>,
    /// The query parameter that carries that token.
    #[tf(length = 1.., requires = "next")]
    cursor: Option<String>,
    /// The query parameter that counts pages from 1.
    #[tf(length = 1.., conflicts_with = "offset")]
    page: Option<String>,
    /// The query parameter that counts items from 0.
    #[tf(length = 1..)]
    offset: Option<String>,
    /// Vouches that an item would have any field that a read would, for an API that leaves out
    /// what is null or empty.
    sparse: Option<bool>,
}

impl Settings {
    /// The list that is declared for the objects at `path`.
    pub fn list_of(self, path: &str) -> Option<Listing> {
        let lists = self.lists.into_iter();
        let fitting = lists.filter_map(|(key, list)| Some((starred(&key, path)?, list)));
        let (parts, mut list) = fitting.min_by_key(|(parts, _)| parts.len())?;
        let mut parts = parts.into_iter();
        let mut fill = |own| {
            if own == "*" {
                parts.next().unwrap_or(own)
            } else {
                own
            }
        };
        list.path = list
            .path
            .as_ref()
            .map(|own| Vec::from_iter(own.split('/').map(&mut fill)).join("/"));
        Some(list)
    }
}

impl Listing {
    /// `usual` is a GET of the objects' collection.
    pub fn add_to(self, api: &mut Description, mut usual: Operation) {
        usual.path = self.path.unwrap_or(usual.path);
        usual.query.extend(self.query);
        usual.response_envelope = self.items.unwrap_or_default();
        let next = self.next.map(|at| match self.cursor {
            Some(parameter) => Paging::Cursor { at, parameter },
            None => Paging::Url(at),
        });
        let counted = self.page.map(Paging::Number);
        api.paging = next.or(counted).or(self.offset.map(Paging::Offset));
        api.sparse_list = self.sparse == Some(true);
        (api.list, api.whole_list) = (Some(usual), true);
    }
}

/// The parts of `path` that a key's stars stand for, if the key fits.
pub fn starred<'a>(key: &str, path: &'a str) -> Option<Vec<&'a str>> {
    let (key, path) = (
        key.trim_matches('/').split('/'),
        path.trim_matches('/').split('/'),
    );
    let is_as_long = key.clone().count() == path.clone().count();
    let (stars, names): (Vec<_>, Vec<_>) = key.zip(path).partition(|(own, _)| *own == "*");
    let fits = is_as_long && names.iter().all(|(own, part)| own == part);
    fits.then(|| stars.into_iter().map(|(_, part)| part).collect())
}

/// The places of `body` that an item must be able to show.
pub fn compared(body: &Json, is_sparse: bool) -> BTreeSet<String> {
    let names = body
        .as_object()
        .into_iter()
        .flat_map(|members| members.keys());
    let places = names.map(|name| fields::member("", name));
    let unset: BTreeSet<_> = fields::unset_within("", body).into_iter().gather();
    if is_sparse {
        places.filter(|place| !unset.contains(place)).gather()
    } else {
        places.chain(unset).gather()
    }
}
