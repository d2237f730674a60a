//! The WIT imports, served by the current [`Mock`](super::Mock).

use super::with_state;
pub use crate::bindings::tfwasm::plugin::types;

type Reply<T> = Result<T, types::Error>;

fn error(message: impl Into<String>) -> types::Error {
    types::Error {
        message: message.into(),
        path: None,
    }
}

pub mod call {
    use super::{Reply, error, with_state};

    pub fn settings() -> Reply<String> {
        Ok(with_state(|state| state.settings.to_string()))
    }

    pub fn endpoint() -> Option<String> {
        Some(with_state(|state| state.endpoint.clone()))
    }

    pub fn session() -> Reply<String> {
        let data = with_state(|state| state.session.as_ref().map(ToString::to_string));
        data.ok_or_else(|| error("there is no session; call `Mock::session` or `Mock::log_in`"))
    }

    pub fn stand_in(name: &str) -> Option<String> {
        Some(tfwasm_model::credentials::stand_in(name))
    }

    pub fn get_private() -> Vec<u8> {
        with_state(|state| state.seen.private.clone())
    }

    pub fn set_private(bytes: &[u8]) {
        with_state(|state| state.seen.private = bytes.to_vec());
    }

    pub fn checkpoint(json: &str) {
        let json = serde_json::from_str(json).expect("the SDK writes JSON");
        with_state(|state| state.seen.checkpoints.push(json));
    }

    /// A test has the error itself to ask.
    pub fn refused() {}

    pub fn lock(name: &str) -> Reply<()> {
        with_state(|state| state.seen.locks.push(name.to_owned()));
        Ok(())
    }

    /// As under `tfwasm test`, no note is kept.
    pub fn note(_fact: &str) {}

    pub fn is_noted(_fact: &str) -> bool {
        false
    }

    pub fn warn(message: &str, _path: Option<&str>) {
        with_state(|state| state.seen.warnings.push(message.to_owned()));
    }

    pub fn progress(message: &str) {
        with_state(|state| state.seen.progress.push(message.to_owned()));
    }

    pub fn conceal(secret: &str) {
        with_state(|state| state.seen.concealed.push(secret.to_owned()));
    }

    pub fn resolve_file(file: &str, _write: bool) -> Reply<String> {
        Ok(file.to_owned())
    }
}

pub mod log {
    pub fn log(level: crate::Level, message: &str) {
        eprintln!("{level:?}: {message}");
    }
}

pub mod wait {
    use super::{Reply, error, with_state};

    /// Stands in for the operation's timeout, so that an endless poll ends.
    const MAX_WAITS: usize = 10_000;

    pub fn backoff(_attempt: u32) -> Reply<()> {
        sleep(0)
    }

    pub fn sleep(_milliseconds: u64) -> Reply<()> {
        with_state(|state| {
            state.seen.waits += 1;
            let in_time = state.seen.waits <= MAX_WAITS;
            in_time.then_some(()).ok_or_else(|| error("timed out"))
        })
    }
}

pub mod http {
    use tfwasm_model::http as model;

    use super::{Reply, error, with_state};
    use crate::{
        Json,
        bindings::tfwasm::plugin::http::{Page, Paging, Request, Response, Setback, Slot},
        testing::script::{play, resolve},
    };

    pub fn send(request: &Request) -> Reply<Response> {
        play(request).map_err(error)
    }

    pub fn query(request: &Request) -> Reply<Response> {
        send(request)
    }

    /// One read never uses a list.
    pub fn listed_in(_listing: &crate::bindings::tfwasm::plugin::http::Listing) {}

    pub fn idempotency_header(name: &str) {
        with_state(|state| state.seen.idempotency_header = Some(name.to_owned()));
    }

    pub fn resend(request: &Request, _setback: Setback) -> Reply<Response> {
        send(request)
    }

    pub fn resend_after(request: &Request, milliseconds: u64) -> Reply<Response> {
        super::wait::sleep(milliseconds)?;
        send(request)
    }

    pub fn query_page(request: &Request) -> Reply<Response> {
        send(request)
    }

    pub fn read_page(
        request: &Request,
        reply: &Response,
        items: &str,
        next: &Paging,
        more: Option<&str>,
    ) -> Reply<Page> {
        if let Some(failure) = &reply.failure {
            return Err(error(failure));
        }
        let layout = model::Layout {
            items: items.to_owned(),
            next: next_page(next.clone()),
            more: more.map(str::to_owned),
        };
        let asked = model::Address {
            url: resolve(&request.url),
            body: request.body.clone(),
        };
        let fetched = model::Fetched {
            asked: &asked,
            url: &asked.url,
            headers: &reply.headers,
            body: model::without_bom(&reply.body),
        };
        let page = with_state(|state| {
            state
                .script
                .lists
                .read(&fetched, &layout, Ok, str::to_owned)
        });
        let page = page.map_err(error)?;
        Ok(Page {
            items: Json::Array(page.items).to_string(),
            next: page.next.map(|next| Request {
                url: next.url.into(),
                body: next.body,
                ..request.clone()
            }),
        })
    }

    fn next_page(paging: Paging) -> model::NextPage {
        let slot = |slot| match slot {
            Slot::Parameter(name) => model::Slot::Parameter(name),
            Slot::Body(place) => model::Slot::Body(place),
        };
        match paging {
            Paging::Link => model::NextPage::Link,
            Paging::Url(place) => model::NextPage::Url(place),
            Paging::Number(to) => model::NextPage::Number(slot(to)),
            Paging::Offset(to) => model::NextPage::Offset(slot(to)),
            Paging::Cursor((place, to)) => model::NextPage::Cursor(place, slot(to)),
        }
    }
}
