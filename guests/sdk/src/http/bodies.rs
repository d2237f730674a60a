//! What can be a JSON body: the SDK's own values, and serde's.

use std::ops::Deref;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Context, Error, Json, Result, Value, place::token, schema::Type};

/// A type of serde's, such as one from an API's own crate, as a request's body or as a reply.
///
/// ```
/// # use tfwasm_sdk::prelude::*;
/// # #[derive(serde::Serialize)] struct Query {}
/// # #[derive(serde::Deserialize)] struct Hits {}
/// fn search(query: &Query, cx: &Context) -> Result<Hits> {
///     let Serde(hits) = cx.post(["search"]).json(&Serde(query)).fetch()?;
///     Ok(hits)
/// }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Serde<T>(pub T);

impl<T> Deref for Serde<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

/// A request's JSON body: a [`Value`], or a [`Serde`].
#[diagnostic::on_unimplemented(note = "derive `Model`, or wrap a serde type in `Serde(…)`")]
pub trait ToBody {
    #[doc(hidden)]
    fn to_body(&self) -> Result<Json>;
}

/// A JSON reply: a [`Value`], or a [`Serde`].
#[diagnostic::on_unimplemented(note = "derive `Model`, or ask for a serde type as `Serde<…>`")]
pub trait FromReply: Sized {
    #[doc(hidden)]
    const READ_AS: &'static Type;

    #[doc(hidden)]
    fn from_reply(reply: &Json, cx: &Context) -> Result<Self>;
}

impl<T: Value> ToBody for T {
    fn to_body(&self) -> Result<Json> {
        Ok(self.to_api())
    }
}

impl<T: Value> FromReply for T {
    const READ_AS: &'static Type = T::TYPE;

    fn from_reply(reply: &Json, cx: &Context) -> Result<Self> {
        T::from_json(&cx.fit(reply, T::TYPE)?)
    }
}

impl<T: Serialize> ToBody for Serde<T> {
    fn to_body(&self) -> Result<Json> {
        let json = serde_json::to_value(&self.0);
        json.map_err(|cause| Error::new(cause).context("the request's body cannot be JSON"))
    }
}

impl<T: DeserializeOwned> FromReply for Serde<T> {
    const READ_AS: &'static Type = &Type::Dynamic;

    fn from_reply(reply: &Json, _: &Context) -> Result<Self> {
        let value = serde_path_to_error::deserialize(reply).map_err(|misfit| {
            let step = |step: &serde_path_to_error::Segment| match step {
                serde_path_to_error::Segment::Seq { index } => token(&index.to_string()),
                other => token(&other.to_string()),
            };
            // Serde quotes the value before it says what it expected, and that may be a secret.
            let words = misfit.inner().to_string();
            let message = match words.rsplit_once(", expected ") {
                Some((_, expected)) => format!("must be {expected}"),
                None => format!("does not fit: {words}"),
            };
            Error::new(message).under(&misfit.path().iter().map(step).collect::<String>())
        });
        value.map(Serde)
    }
}
