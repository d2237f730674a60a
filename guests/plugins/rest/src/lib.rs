//! Objects in any JSON API. This file declares them; the modules give them their behaviour.

mod address;
mod adopt;
mod describe;
mod lifecycle;
mod lists;
mod lookup;
mod options;
mod outputs;
mod plan;
#[cfg(test)]
mod tests;

use options::{Create, Delete, Poll, Read, Update};
use tfwasm_engine::Texts;
use tfwasm_sdk::prelude::*;

plugin!(
    name = "rest",
    settings = lists::Settings,
    resources = [Object],
    data_sources = [lookup::Lookup as object]
);

/// An object in a JSON API: created with POST at `path`, and read, updated and deleted with GET, PUT
/// and DELETE at `path/{id}`. Options name a field as `owner.login`, or by a JSON Pointer if a name
/// has a dot in it. Import an object by its own path, such as `/items/7`.
#[derive(Clone, Model)]
struct Object {
    /// The collection's path under the endpoint, such as `/items`. A change replaces the object.
    #[tf(pattern = "^/")]
    path: String,
    /// The fields to manage, as an HCL object or list. It is sent as JSON, and drift is judged on
    /// these fields alone.
    #[tf(keep_empty)]
    body: Json,
    /// Secret fields, laid over `body` in every create and update. They are never compared, and
    /// never stored unless `export_sensitive` names them.
    #[tf(write_only)]
    body_wo: Option<Json>,
    /// Change this to send `body_wo` again.
    body_wo_version: Option<u32>,
    /// The field that identifies the object. If the reply to the create lacks it, it is taken from
    /// `body`, the `Location` header, or a reply that is just an id.
    #[tf(default = "id", length = 1..)]
    id_field: String,
    /// Where the object is read, updated and deleted, if not at `path/{id}`.
    #[tf(pattern = "^/")]
    object_path: Option<String>,
    /// How to create it, if not with POST at `path`.
    create: Option<Create>,
    /// How to read it, if not with GET at its path.
    read: Option<Read>,
    /// How to update it, if not with PUT at its path.
    update: Option<Update>,
    /// How to delete it, if not with DELETE at its path.
    delete: Option<Delete>,
    /// Query parameters for every request. They are stored in state, so an API key belongs in the
    /// provider's `auth.query`.
    #[tf(optional)]
    query: Texts,
    /// Headers for every request. They are stored in state, so credentials belong in the provider's
    /// `auth`.
    #[tf(optional)]
    headers: Texts,
    /// The field to wrap `body` in when it is sent, such as `item`.
    #[tf(optional)]
    request_envelope: String,
    /// The field of each reply that holds the object, such as `data.item`.
    #[tf(optional)]
    response_envelope: String,
    /// Waits after a create or an update until the object is ready, and after a delete until it is
    /// gone. Or waits for the job that a write starts. `timeouts` limits the wait.
    poll: Option<Poll>,
    /// Fields of `body` that are sent but never compared, such as a password that comes back masked.
    #[tf(optional, pattern = ".")]
    ignore_drift: Vec<String>,
    /// Lists in `body` whose order does not matter.
    #[tf(optional, pattern = ".")]
    ignore_order: Vec<String>,
    /// The fields of the server's object to put in `output`.
    #[tf(optional, pattern = ".")]
    export: Vec<String>,
    /// The fields of the server's object to put in `sensitive_output`.
    #[tf(optional, pattern = ".")]
    export_sensitive: Vec<String>,
    /// The value of `id_field`, as text.
    #[tf(computed)]
    id: String,
    /// The URL that the object is read from, under the endpoint.
    #[tf(computed, key, stable)]
    location: String,
    /// The fields in `export`, nested as the server has them. One that a reply leaves out keeps its
    /// last value. Null if `export` is empty.
    #[tf(computed)]
    output: Json,
    /// The fields in `export_sensitive`. One that only the reply to the create held is kept.
    /// Null if `export_sensitive` is empty.
    #[tf(computed, sensitive)]
    sensitive_output: Json,
}
