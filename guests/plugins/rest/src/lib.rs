//! Objects in any JSON API. This file declares them; the modules give them their behaviour.

mod adopt;
mod drift;
mod fields;
mod lifecycle;
mod lookup;
mod plan;
mod requests;
#[cfg(test)]
mod tests;
mod url;

use std::collections::BTreeMap;

use tfwasm_sdk::prelude::*;

plugin!(
    name = "rest",
    resources = [Object],
    data_sources = [lookup::Lookup as object]
);

type Texts = BTreeMap<String, String>;

/// An object in a JSON API: created with POST at `path`, and read, updated and deleted with GET, PUT
/// and DELETE at `path/{id}`. Options name a field as `owner.login`, or by a JSON Pointer if a name
/// has a dot in it. Import an object by its own path, such as `/items/7`.
#[derive(Model)]
struct Object {
    /// The collection's path under the endpoint, such as `/items`. A change replaces the object.
    #[tf(unreturned, pattern = "^/")]
    path: String,
    /// The fields to manage, as an HCL object. It is sent as JSON, and drift is judged on these
    /// fields alone.
    #[tf(keep_empty)]
    body: Json,
    /// The field that identifies the object. If the reply to the create lacks it, it is taken from
    /// `body`, or else from the end of the `Location` header.
    #[tf(unreturned, default = "id", length = 1..)]
    id_field: String,
    /// Where the object is read, updated and deleted, if not at `path/{id}`.
    #[tf(unreturned, pattern = "^/")]
    object_path: Option<String>,
    /// How to create it, if not with POST at `path`.
    #[tf(unreturned)]
    create: Option<Operation>,
    /// How to read it, if not with GET at its path.
    #[tf(unreturned)]
    read: Option<Operation>,
    /// How to update it, if not with PUT at its path. Any method sends the whole `body`.
    #[tf(unreturned)]
    update: Option<Operation>,
    /// How to delete it, if not with DELETE at its path.
    #[tf(unreturned)]
    delete: Option<Operation>,
    /// Query parameters for every request.
    #[tf(unreturned, optional)]
    query: Texts,
    /// Headers for every request. They are stored in state, so credentials belong in the provider's
    /// `auth`.
    #[tf(unreturned, optional)]
    headers: Texts,
    /// The field to wrap `body` in when it is sent, such as `item`.
    #[tf(unreturned, optional)]
    request_envelope: String,
    /// The field of each reply that holds the object, such as `data.item`.
    #[tf(unreturned, optional)]
    response_envelope: String,
    /// Waits after a create or an update until the object is ready, and after a delete until it is
    /// gone. `timeouts` limits the wait.
    #[tf(unreturned)]
    poll: Option<Poll>,
    /// Fields of `body` that are sent but never compared, such as a password that comes back masked.
    #[tf(unreturned, optional, pattern = ".")]
    ignore_drift: Vec<String>,
    /// Lists in `body` whose order does not matter.
    #[tf(unreturned, optional, pattern = ".")]
    ignore_order: Vec<String>,
    /// The fields of the server's object to put in `output`.
    #[tf(unreturned, optional, pattern = ".")]
    export: Vec<String>,
    /// The fields of the server's object to put in `sensitive_output`.
    #[tf(unreturned, optional, pattern = ".")]
    export_sensitive: Vec<String>,
    /// The value of `id_field`, as text.
    #[tf(computed)]
    id: String,
    /// The URL that the object is read from, under the endpoint.
    #[tf(computed, key, stable)]
    location: String,
    /// The fields in `export`, nested as the server has them. One that a reply leaves out keeps its
    /// last value.
    #[tf(computed)]
    output: Json,
    /// The fields in `export_sensitive`. One that only the reply to the create held is kept.
    #[tf(computed, sensitive)]
    sensitive_output: Json,
}

#[derive(Model)]
struct Operation {
    /// The HTTP method.
    #[tf(one_of = ["GET", "POST", "PUT", "PATCH", "DELETE"])]
    method: Option<String>,
    /// The path, in which `{id}` stands for the object's id. For a create, the id comes from `body`.
    #[tf(pattern = "^/")]
    path: Option<String>,
    /// More query parameters. Their values may hold `{id}`.
    #[tf(optional)]
    query: Texts,
}

#[derive(Model)]
struct Poll {
    /// The field that holds the object's status.
    #[tf(length = 1..)]
    field: String,
    /// The statuses that end the wait.
    #[tf(length = 1..)]
    ready: Vec<String>,
    /// The statuses that end it with an error.
    #[tf(optional)]
    failed: Vec<String>,
    /// The statuses of a deleted object, for an API that does not answer 404.
    #[tf(optional)]
    gone: Vec<String>,
}
