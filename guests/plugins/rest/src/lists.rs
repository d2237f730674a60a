//! The lists that answer reads. They are settings, so that declaring one changes no object's state.

use std::collections::BTreeMap;

use tfwasm_engine::{Description, Operation, Paging, Texts};
use tfwasm_sdk::prelude::*;

#[derive(Model)]
pub struct Settings {
    /// The lists that hold their objects whole, and as fresh as their reads, so that a plan of many
    /// needs few requests. A key is the objects' `path`, in which `*` stands for any one part. `{}`
    /// is a list at that path that is one page or follows `Link` headers.
    #[tf(optional)]
    lists: BTreeMap<String, Listing>,
}

#[derive(Clone, Model)]
struct Listing {
    /// Where the list is, if not at the objects' `path`.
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
}

impl Settings {
    /// Gives `api` the list that is declared for the collection which `usual` reads, if any.
    pub fn add_list(&self, api: &mut Description, mut usual: Operation) {
        let fitting = self.lists.iter().filter(|(key, _)| fits(key, &usual.path));
        let Some((_, list)) = fitting.min_by_key(|(key, _)| key.matches('*').count()) else {
            return;
        };
        let list = list.clone();
        usual.path = list.path.unwrap_or(usual.path);
        usual.query.extend(list.query);
        usual.response_envelope = list.items.unwrap_or_default();
        let next = list.next.map(|at| match list.cursor {
            Some(parameter) => Paging::Cursor { at, parameter },
            None => Paging::Url(at),
        });
        let counted = list.page.map(Paging::Number);
        api.paging = next.or(counted).or(list.offset.map(Paging::Offset));
        (api.list, api.whole_list) = (Some(usual), true);
    }
}

pub fn fits(key: &str, path: &str) -> bool {
    let [key, path] = [key, path].map(|text| text.trim_matches('/').split('/'));
    key.clone().count() == path.clone().count()
        && key.zip(path).all(|(own, part)| own == "*" || own == part)
}
