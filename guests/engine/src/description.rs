//! What an API does with one kind of object, as plain data.
//!
//! A field is named as `owner.login`, `rules.0.port` or by a JSON Pointer. The empty field is the
//! whole value.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use tfwasm_sdk::Json;

/// Names with their values, such as headers.
pub type Texts = BTreeMap<String, String>;

/// One kind of object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Description {
    /// The parameter that names the object itself, such as `id`. A singleton has none.
    pub id: Option<String>,
    /// For [`id`](Self::id) and any other parameter that the object holds, its field there, such
    /// as `metadata.name`. The caller supplies all other parameters.
    pub key_fields: Texts,
    /// A PUT whose id is known beforehand looks first, unless [`overwrite`](Self::overwrite) is set.
    pub create: Operation,
    /// Its `response_envelope` leads to the object.
    pub read: Operation,
    /// Without one, the object cannot change in place.
    pub update: Option<Operation>,
    /// Without one, a delete leaves the object as it is.
    pub delete: Option<Operation>,
    /// Its `response_envelope` leads to a page's array.
    pub list: Option<Operation>,
    /// Without it, the list is one page, or follows `Link` headers.
    pub paging: Option<Paging>,
    /// The list holds each object whole, and as fresh as a read does.
    pub whole_list: bool,
    /// A field that is in none of its items is in none of the reads either.
    pub sparse_list: bool,
    /// Lets a create replace what is at its id already.
    pub overwrite: bool,
    /// The id to advise for importing what is there, such as `{owner}/{repo}`, if not its path.
    pub import_id: Option<String>,
    /// The object's own status, which every write waits for.
    pub poll: Option<Status>,
    /// A read may answer with any JSON or with nothing, as that of a membership does.
    pub bare_reads: bool,
    /// Signs of a deleted object that still reads 200. Any one is enough.
    pub gone: Vec<Gone>,
    /// Makes the engine see that writes took effect. An update then follows a create that ignored
    /// a field, and an update fails if a changed field stays as it was. Without it, the caller
    /// gets the server's values to judge.
    pub verify: bool,
    /// Fields whose values say nothing, since the server masks or rewrites them.
    pub ignore_drift: Vec<String>,
    /// Lists whose order does not matter.
    pub ignore_order: Vec<String>,
    /// Lists that hold others' members too, each with the field that identifies a member.
    pub shared_lists: Texts,
    /// Fields that the caller needs. A write's reply that lacks one cannot stand in for a read.
    pub outputs: Vec<String>,
}

/// One request. `{name}` stands for a parameter in `path`, and in the values of `query`, `headers`
/// and `body`. In those values, `{etag}` and `{object.FIELD}` come from a read just before.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Operation {
    /// In capitals.
    pub method: String,
    /// Under the endpoint, such as `/repos/{owner}/{repo}/labels/{id}`.
    pub path: String,
    /// Query parameters.
    pub query: Texts,
    /// `Accept` and `Content-Type` are `application/json` unless they are named here. The body
    /// follows its type: a form, a multipart form, a string as text, and anything else as JSON.
    /// In a multipart form, `{"file_name", "content_base64"}` is a file.
    pub headers: Texts,
    /// Laid over the fields that a create or update sends. Any other request sends it as it is.
    pub body: Json,
    /// The field to wrap the body in. A step of `0` is a list of one.
    pub request_envelope: String,
    /// The field of the reply that holds the object.
    pub response_envelope: String,
    /// What an update sends.
    pub send: Send,
    /// Fields to copy into the body from a read just before, such as a version.
    pub echo: Vec<String>,
    /// Fields to leave out of the body.
    pub omit: Vec<String>,
    /// A reply that holds the object holds all of it, so no read need follow.
    pub whole_reply: bool,
    /// The job that a write may start.
    pub job: Option<Job>,
    /// The header that makes a create safe to repeat.
    pub idempotency_header: Option<String>,
}

/// What an update sends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Send {
    /// All of our fields.
    #[default]
    Whole,
    /// A JSON merge patch, with null for a field that is no longer set.
    Changed,
    /// A fresh read with our fields laid over it, and without those that are no longer set.
    Merged,
}

/// A field that tells how work in the background is going.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Status {
    /// Where the status is.
    pub field: String,
    /// The values that end the wait.
    pub ready: Vec<String>,
    /// If `ready` is empty, any value but these ends it.
    pub pending: Vec<String>,
    /// The values that end it with an error.
    pub failed: Vec<String>,
}

/// Work that a write starts, with a URL of its own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    /// A path in which `{FIELD}` is a field of the write's whole reply or else a parameter, such
    /// as `/tasks/{taskUid}`. Or the header that holds the URL, such as `Location`.
    pub at: String,
    /// In the job's whole reply.
    pub status: Status,
    /// The field of the finished job that holds the new object's id or URL.
    pub id_field: Option<String>,
}

/// A sign that an object is deleted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gone {
    /// The field has one of these values.
    Is(String, Vec<String>),
    /// The field is there, and neither false nor empty, as `deleted_at` would be.
    Set(String),
    /// The field is missing or empty.
    Empty(String),
}

/// Where the next page of a list is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Paging {
    /// In a `Link` header.
    Link,
    /// In this field.
    Url(String),
    /// In this query parameter, counting pages from 1.
    Number(String),
    /// In this query parameter, counting the items so far, until a page is empty.
    Offset(String),
    /// In a token that one page gives and the next request carries.
    Cursor {
        /// The token's field.
        at: String,
        /// The query parameter that carries it.
        parameter: String,
    },
}
