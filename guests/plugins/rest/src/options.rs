//! The options of each operation.

use tfwasm_engine::{Operation, Texts};
use tfwasm_sdk::prelude::*;

/// Declares the options that every operation has, and then its own.
macro_rules! operation {
    ($name:ident, body = $body:literal, $($own:tt)*) => {
        #[derive(Clone, Default, Model)]
        pub struct $name {
            /// The HTTP method.
            #[tf(one_of = ["GET", "POST", "PUT", "PATCH", "DELETE"])]
            pub method: Option<String>,
            /// The path, in which `{id}` stands for the object's id. For a create, the id comes from
            /// `body`.
            #[tf(pattern = "^/")]
            pub path: Option<String>,
            /// More query parameters. Their values may hold `{id}`, and in an update or a delete
            /// `{etag}` or `{object.FIELD}`, from a read just before.
            #[tf(optional)]
            pub query: Texts,
            /// More headers, whose values are as in `query`.
            #[tf(optional)]
            pub headers: Texts,
            #[doc = $body]
            #[tf(keep_empty)]
            pub body: Option<Json>,
            $($own)*
        }

        impl $name {
            /// The usual operation, with these options laid over it.
            pub fn over(&self, mut usual: Operation) -> Operation {
                usual.method = self.method.clone().unwrap_or(usual.method);
                usual.path = self.path.clone().unwrap_or(usual.path);
                usual.query.extend(self.query.clone());
                let is_ours = |name: &str| self.headers.keys().any(|own| own.eq_ignore_ascii_case(name));
                usual.headers.retain(|name, _| !is_ours(name));
                usual.headers.extend(self.headers.clone());
                usual.body = self.body.clone().unwrap_or_default();
                usual
            }
        }
    };
}

operation! {
    Create,
    body = "More fields for the create alone, laid over `body`. They are not compared.",
    /// Lets a PUT at a chosen id write over an object that is there already.
    pub overwrite: Option<bool>,
    /// The header, such as `Idempotency-Key`, with which the API makes a repeated create safe. It
    /// gets a random value, and the create is then retried after a lost reply.
    #[tf(length = 1..)]
    pub idempotency_header: Option<String>,
}

operation! {
    Read,
    body = "The request's body, whose strings may hold `{id}`.",
    /// How to tell a deleted object that still reads 200.
    pub gone: Option<Gone>,
}

operation! {
    Update,
    body = "More fields for updates alone, laid over `body`. They are not compared.",
    /// What to send: the `whole` of `body`, as by default; what has `changed`, as a merge patch and
    /// by default with PATCH; or `body` `merged` into a fresh read.
    pub send: Option<Send>,
    /// Fields of `body` that cannot change in place, so that a change replaces the object.
    #[tf(optional, pattern = ".")]
    pub replace_on: Vec<String>,
    /// Fields to copy into the request from a read just before, such as a version.
    #[tf(optional, pattern = ".")]
    pub echo: Vec<String>,
    /// Fields to leave out of the request.
    #[tf(optional, pattern = ".")]
    pub omit: Vec<String>,
    /// Lists in `body` that hold others' members too, each with the field that identifies a member,
    /// or `.` in a list of strings. Those other members are kept, and are no drift.
    #[tf(optional)]
    pub shared_lists: Texts,
}

operation! {
    Delete,
    body = "The request's body, whose strings are as in `query`.",
    /// Sends nothing: the object leaves the state, and stays on the server.
    pub skip: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Model)]
pub enum Send {
    Whole,
    Changed,
    Merged,
}

#[derive(Clone, Model)]
pub struct Gone {
    /// The field that tells. Alone, it means deleted when it is set, as `deleted_at` would be.
    #[tf(length = 1..)]
    pub field: String,
    /// The field means deleted when it has one of these values.
    #[tf(optional, conflicts_with = "empty")]
    pub values: Vec<String>,
    /// The field means deleted when it is empty or missing.
    pub empty: Option<bool>,
}

#[derive(Clone, Model)]
pub struct Poll {
    /// The field that holds the status of the object, or of the job.
    #[tf(length = 1..)]
    pub field: String,
    /// The statuses that end the wait.
    #[tf(length = 1..)]
    pub ready: Vec<String>,
    /// The statuses that end it with an error.
    #[tf(optional)]
    pub failed: Vec<String>,
    /// The statuses of a deleted object, for an API that does not answer 404.
    #[tf(optional)]
    pub gone: Vec<String>,
    /// Where the job of a write is: a path that holds fields of the write's reply, such as
    /// `/tasks/{task.id}`, or the header that holds its URL, such as `Location`.
    #[tf(length = 1..)]
    pub job: Option<String>,
    /// The field of the finished job that holds the new object's id or URL.
    #[tf(length = 1.., requires = "job")]
    pub id_field: Option<String>,
}
