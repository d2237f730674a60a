//! Between the interface's generated types and the host's plain ones.

use tfwasm_call::{Level, guest, http as plain};
use tfwasm_model::http::{Layout, NextPage, Slot};

use crate::wit::{ephemeral_resources, hooks, http, lists, log, resources, types};

/// Converts structs with the same fields, or enums with the same variants.
macro_rules! alike {
    ($from:ty => $to:ty { $($field:ident),* }) => {
        impl From<$from> for $to {
            #[allow(clippy::useless_conversion)]
            fn from(from: $from) -> Self {
                Self { $($field: from.$field.into()),* }
            }
        }
    };
    ($from:ty => $to:ty [ $($variant:ident),* ]) => {
        impl From<$from> for $to {
            fn from(from: $from) -> Self {
                type From = $from;
                match from { $(From::$variant => Self::$variant),* }
            }
        }
    };
}

alike!(types::Error => guest::Error { message, path });
alike!(guest::Partial => types::Partial { value, unknown });
alike!(guest::Change => resources::Change { key, prior, plan, config, changed });
alike!(hooks::Edits => guest::Edits { set, unknown, replace });
alike!(ephemeral_resources::Opened => guest::Opened { value, renew_in_seconds });
alike!(lists::Found => guest::Found { name, state });
alike!(log::Level => Level [Trace, Debug, Info, Warn, Error]);
alike!(http::Setback => plain::Setback [Busy, LoggedOut]);
alike!(http::Retry => plain::Retry [Standard, Idempotent, Never]);
alike!(plain::Retry => http::Retry [Standard, Idempotent, Never]);
alike!(plain::Response => http::Response { status, url, headers, body, failure });
alike!(http::Response => plain::Response { status, url, headers, body, failure });
alike!(http::Request => plain::Request { method, url, headers, body, retry, retry_statuses, follow_redirects, anonymous });
alike!(plain::Request => http::Request { method, url, headers, body, retry, retry_statuses, follow_redirects, anonymous });

impl From<String> for types::Error {
    fn from(message: String) -> Self {
        types::Error { message, path: None }
    }
}

impl From<plain::Page> for http::Page {
    fn from(page: plain::Page) -> Self {
        http::Page { items: page.items, next: page.next.map(Into::into) }
    }
}

impl From<http::Listing> for plain::Listing {
    fn from(http::Listing { request, items, next, more, id_at, id, needs }: http::Listing) -> Self {
        plain::Listing { request: request.into(), layout: Layout { items, next: next.into(), more }, id_at, id, needs }
    }
}

impl From<guest::Category> for hooks::Category {
    fn from(category: guest::Category) -> Self {
        match category {
            guest::Category::Managed | guest::Category::List => Self::Managed,
            guest::Category::DataSource => Self::DataSource,
            guest::Category::Ephemeral => Self::Ephemeral,
            guest::Category::Action => Self::Action,
        }
    }
}

impl From<http::NextPage> for NextPage {
    fn from(next: http::NextPage) -> Self {
        match next {
            http::NextPage::Link => NextPage::Link,
            http::NextPage::Url(pointer) => NextPage::Url(pointer),
            http::NextPage::Number(parameter) => NextPage::Number(Slot::Parameter(parameter)),
            http::NextPage::Cursor((pointer, parameter)) => NextPage::Cursor(pointer, Slot::Parameter(parameter)),
        }
    }
}

impl From<http::Paging> for NextPage {
    fn from(next: http::Paging) -> Self {
        let slot = |slot| match slot {
            http::Slot::Parameter(name) => Slot::Parameter(name),
            http::Slot::Body(pointer) => Slot::Body(pointer),
        };
        match next {
            http::Paging::Link => NextPage::Link,
            http::Paging::Url(pointer) => NextPage::Url(pointer),
            http::Paging::Number(to) => NextPage::Number(slot(to)),
            http::Paging::Offset(to) => NextPage::Offset(slot(to)),
            http::Paging::Cursor((pointer, to)) => NextPage::Cursor(pointer, slot(to)),
        }
    }
}
