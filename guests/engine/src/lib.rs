//! Creates, reads, updates, deletes and lists one kind of object in a JSON API, as a
//! [`Description`] says. All JSON here has the API's own shape, without its envelopes.
//!
//! The engine owns the object's private bytes.

#![warn(missing_docs)]

mod body;
mod create;
mod delete;
mod description;
pub mod fields;
mod identity;
mod jobs;
mod line_up;
mod list;
mod memory;
mod new_id;
mod projection;
mod read;
mod read_back;
mod relocate;
mod rename;
mod reply;
mod request;
mod stored;
mod update;
pub mod url;
mod vacancy;
mod wait;

use std::{cell::RefCell, rc::Rc};

pub use description::*;
use memory::Memory;
pub use projection::Projection;
pub use tfwasm_model::Gather;
use tfwasm_sdk::{Context, Json};

/// The values of the paths' parameters, as unescaped text.
pub type Key = Texts;

/// Told of an object, or of its new key, while more can still fail.
pub type Checkpoint<'a> = &'a mut dyn FnMut(&Found);

/// Runs a [`Description`] for one call.
pub struct Engine<'a> {
    api: &'a Description,
    cx: &'a Context,
    memory: RefCell<Option<Memory>>,
}

/// An object on the server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// Where it is.
    pub key: Key,
    /// The server's latest word on it. Null if a write's reply said nothing, and no read followed.
    pub object: Rc<Json>,
    /// What the write's reply held, which may be the only sight of a secret.
    pub reply: Rc<Json>,
    /// Only in a checkpoint: the URL of a job that has yet to name the object. See
    /// [`Engine::resume`].
    pub job: Option<String>,
}

/// What a create or an update is to store.
#[derive(Clone, Debug, Default)]
pub struct Write {
    /// Our fields. Null sends no body.
    pub body: Json,
    /// Our fields before an update.
    pub before: Json,
    /// Laid over every request's body, and never compared.
    pub write_only: Json,
}

impl<'a> Engine<'a> {
    /// An engine for the object that this call is about.
    pub fn new(api: &'a Description, cx: &'a Context) -> Self {
        let memory = RefCell::default();
        Engine { api, cx, memory }
    }
}
