//! Runs a plugin's logic under plain `cargo test`, against scripted HTTP replies.
//!
//! Requests must come in the scripted order. One that was not expected fails the test, and so does
//! one that never came. Waits take no time.
//!
//! ```
//! # use tfwasm_sdk::prelude::*;
//! # #[derive(Model)] struct Shelf { #[tf(computed)] id: String, room: String }
//! # impl Resource for Shelf {
//! #     type Key = String;
//! #     fn create(self, cx: &Context) -> Result<Self> { cx.post(["shelves"]).json(&self).fetch() }
//! #     fn read(_: &str, _: &Context) -> Result<Option<Self>> { Ok(None) }
//! #     fn delete(_: &str, _: &Context) -> Result<()> { Ok(()) }
//! # }
//! use tfwasm_sdk::testing::Mock;
//!
//! let mock = Mock::new();
//! mock.expect("POST", "shelves")
//!     .json(json!({"room": "attic"}))
//!     .reply(201, json!({"id": 7, "room": "attic"}));
//!
//! let shelf: Shelf = mock.create(json!({"room": "attic"})).unwrap();
//! assert_eq!(shelf.id, "7");
//! ```

pub(crate) mod host;
mod lifecycle;
mod planning;
mod script;

use std::{cell::RefCell, marker::PhantomData};

pub use lifecycle::Edits;
pub use script::Expectation;
pub use tfwasm_model::Manifest;

use crate::{Context, Json, Plugin, Value, schema::object};

/// Checks a plugin's manifest as the host would, and returns it.
///
/// # Panics
///
/// With the host's message, if the host would refuse the plugin.
#[track_caller]
pub fn check(plugin: &Plugin) -> Manifest {
    let manifest = tfwasm_model::parse_json(plugin.manifest().to_string().as_bytes());
    match manifest.and_then(|manifest: Manifest| manifest.check().map(|()| manifest)) {
        Ok(manifest) => manifest,
        Err(mistake) => panic!("the host would refuse this plugin: {mistake}"),
    }
}

/// What the plugin has told the host, other than through HTTP.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Seen {
    /// The states passed to [`Context::checkpoint`].
    pub checkpoints: Vec<Json>,
    /// The private bytes.
    pub private: Vec<u8>,
    /// The names of the locks taken.
    pub locks: Vec<String>,
    /// The warnings shown.
    pub warnings: Vec<String>,
    /// The progress messages.
    pub progress: Vec<String>,
    /// The secrets concealed.
    pub concealed: Vec<String>,
    /// What was passed to [`Context::idempotency_header`].
    pub idempotency_header: Option<String>,
    /// How often the plugin paused.
    pub waits: usize,
}

#[derive(Default)]
struct State {
    endpoint: String,
    settings: Json,
    session: Option<Json>,
    script: script::Script,
    seen: Seen,
    last_error: Option<String>,
}

thread_local! {
    static STATE: RefCell<Option<State>> = const { RefCell::new(None) };
}

fn with_state<T>(visit: impl FnOnce(&mut State) -> T) -> T {
    STATE.with_borrow_mut(|state| {
        visit(
            state
                .as_mut()
                .expect("outside tfwasm, a plugin needs a `testing::Mock`"),
        )
    })
}

/// Stands in for the host, on this thread, until it is dropped.
pub struct Mock(PhantomData<*const ()>);

impl Mock {
    /// A host with the endpoint `https://api.test`, no settings and an empty script.
    pub fn new() -> Self {
        let state = State {
            endpoint: "https://api.test".to_owned(),
            settings: object([]),
            ..State::default()
        };
        let earlier = STATE.replace(Some(state));
        assert!(earlier.is_none(), "drop one `Mock` before making another");
        Mock(PhantomData)
    }

    /// Sets the endpoint.
    pub fn endpoint(self, url: &str) -> Self {
        with_state(|state| state.endpoint = url.to_owned());
        self
    }

    /// Sets the plugin's settings.
    pub fn settings(self, settings: impl Value) -> Self {
        with_state(|state| state.settings = settings.to_json());
        self
    }

    /// Sets the session's data, as if the plugin had logged in.
    pub fn session(self, data: impl Value) -> Self {
        with_state(|state| state.session = Some(data.to_json()));
        self
    }

    /// Scripts the next request. The URL is absolute or under the endpoint, with any query.
    pub fn expect(&self, method: &str, url: &str) -> Expectation {
        Expectation::new(method, url)
    }

    /// A context with no object, for calling a plugin's functions directly.
    pub fn context(&self) -> Context {
        Context::default()
    }

    /// What the plugin has told the host so far.
    pub fn seen(&self) -> Seen {
        with_state(|state| state.seen.clone())
    }
}

impl Default for Mock {
    fn default() -> Self {
        Mock::new()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        if let Some(state) = STATE.take().filter(|_| !std::thread::panicking()) {
            state.script.assert_finished(state.last_error);
        }
    }
}
