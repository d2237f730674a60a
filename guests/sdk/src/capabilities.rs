//! What a plugin can offer.

use std::{borrow::Borrow, time::Duration};

use crate::{
    Context, Json, Model, Result, Value,
    bindings::exports::tfwasm::plugin::login::{self, Expiry},
    schema::object,
};

/// A managed object. Every change replaces it, unless it also implements [`Update`].
pub trait Resource: Model {
    /// The type of the `key` field, or of `id` if none is marked. For several key fields it is a
    /// tuple, in their order. With `()` there is no key, and no import.
    type Key: Key;

    /// Makes the object and returns it as it now is. `self` is the plan, in which computed fields
    /// are `None` or blank. If more can fail once the object exists, call [`Context::checkpoint`].
    fn create(self, cx: &Context) -> Result<Self>;

    /// Returns the object, or `None` if it is certainly gone. Imports come here too.
    fn read(key: &KeyOf<Self>, cx: &Context) -> Result<Option<Self>>;

    /// Deletes the object. One that is already gone is a success.
    fn delete(key: &KeyOf<Self>, cx: &Context) -> Result<()>;
}

/// A resource that changes in place.
pub trait Update: Resource {
    /// Makes the object match `self`, the plan, and returns it as it now is. `key` is from before
    /// the change. See also [`Context::changed`] and [`Context::merge_patch`].
    fn update(self, key: &KeyOf<Self>, cx: &Context) -> Result<Self>;
}

/// What identifies an object: a string, an integer, a tuple of those, or `()`.
pub trait Key: Value + Borrow<Self::Borrowed> {
    /// How methods receive it: `str` for a `String`, and otherwise the type itself.
    type Borrowed: ?Sized;
}

/// A resource's key as its methods receive it.
pub type KeyOf<R> = <<R as Resource>::Key as Key>::Borrowed;

impl Key for String {
    type Borrowed = str;
}

macro_rules! keys {
    ($($ty:ty $(where $($part:ident)+)?;)*) => {$(
        impl$(<$($part: Value),+>)? Key for $ty {
            type Borrowed = Self;
        }
    )*};
}

keys! {
    (); bool; crate::Number;
    u8; u16; u32; u64; u128; usize; i8; i16; i32; i64; i128; isize;
    (A, B) where A B;
    (A, B, C) where A B C;
    (A, B, C, D) where A B C D;
    (A, B, C, D, E) where A B C D E;
    (A, B, C, D, E, F) where A B C D E F;
}

/// Something to look up.
///
/// ```
/// # use tfwasm_sdk::prelude::*;
/// # #[derive(Model)] struct Shelf { id: String, room: String }
/// /// Finds a shelf by its id.
/// #[derive(Model)]
/// struct ShelfQuery {
///     id: String,
/// }
///
/// impl DataSource for Shelf {
///     type Query = ShelfQuery;
///
///     fn lookup(query: ShelfQuery, cx: &Context) -> Result<Self> {
///         cx.get(["shelves", &query.id]).fetch()
///     }
/// }
/// ```
pub trait DataSource: Model {
    /// What the user writes. With `Self`, the struct's declarations stand as they are. With another
    /// model, its fields are the inputs and all other fields of `Self` are computed, so that a
    /// resource's struct can serve.
    type Query: Model;

    /// Returns what was asked for. Finding nothing is an error.
    fn lookup(query: Self::Query, cx: &Context) -> Result<Self>;
}

/// A resource whose objects `terraform query` can find.
///
/// ```
/// # use tfwasm_sdk::prelude::*;
/// # #[derive(Model)] struct Shelf { id: String }
/// # impl Resource for Shelf {
/// #     type Key = String;
/// #     fn create(self, _: &Context) -> Result<Self> { Ok(self) }
/// #     fn read(_: &str, _: &Context) -> Result<Option<Self>> { Ok(None) }
/// #     fn delete(_: &str, _: &Context) -> Result<()> { Ok(()) }
/// # }
/// impl List for Shelf {
///     type Filter = ();
///
///     fn list((): (), cx: &Context) -> Result<impl Iterator<Item = Result<Self>>> {
///         Ok(cx.get(["shelves"]).pages(Paging::Link))
///     }
/// }
/// ```
pub trait List: Resource {
    /// The attributes of the `list` block's `config`, or `()`.
    type Filter: Model;

    /// Returns the objects. No more are taken than Terraform asked for.
    fn list(filter: Self::Filter, cx: &Context) -> Result<impl Iterator<Item = Result<Self>>>;

    /// What to call the object, in place of its key.
    fn display_name(&self) -> Option<String> {
        None
    }
}

/// A value that lives for one run and is never stored.
pub trait Ephemeral: Model {
    /// Returns `self` with its computed fields filled in. Keep what the later calls need with
    /// [`Context::remember`], and ask for renewal with [`Context::renew_in`].
    fn open(self, cx: &Context) -> Result<Self>;

    /// Extends the value's life. Call [`Context::renew_in`] to be called again.
    fn renew(_cx: &Context) -> Result<()> {
        Ok(())
    }

    /// Revokes the value.
    fn close(_cx: &Context) -> Result<()> {
        Ok(())
    }
}

/// An operation that changes no state.
pub trait Action: Model {
    /// Does the work, telling the user of it with [`Context::progress`].
    fn invoke(self, cx: &Context) -> Result<()>;
}

/// What a login function returns. The host shares it among all calls, and logs in again when it
/// expires or a request gets 401.
///
/// ```
/// # use tfwasm_sdk::prelude::*;
/// #[derive(Model)]
/// struct Grant {
///     token: String,
///     expires_at: String,
/// }
///
/// fn log_in(cx: &Context) -> Result<Session> {
///     let grant: Grant = cx.post(["sessions"]).fetch()?;
///     Ok(Session::new().header("X-Token", &grant.token).expires_at(&grant.expires_at))
/// }
///
/// plugin!(name = "vault", endpoint, login = log_in);
/// # fn main() { assert!(tfwasm_sdk::testing::check(&PLUGIN).login); }
/// ```
#[must_use]
pub struct Session(pub(crate) login::Session);

impl Session {
    /// A session with no headers and no data, which never expires.
    pub fn new() -> Self {
        Session(login::Session {
            headers: Vec::new(),
            data: Json::to_string(&object([])),
            expires: Expiry::Never,
        })
    }

    /// Adds a header to later requests. Its value is treated as a secret.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.0.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Sets what [`Context::session`] returns, such as a service catalog.
    pub fn data(mut self, data: &impl Value) -> Self {
        self.0.data = data.to_json().to_string();
        self
    }

    /// Ends the session after this long.
    pub fn expires_in(mut self, life: Duration) -> Self {
        self.0.expires = Expiry::InSeconds(life.as_secs());
        self
    }

    /// Ends the session at an RFC 3339 time.
    pub fn expires_at(mut self, time: &str) -> Self {
        self.0.expires = Expiry::At(time.to_owned());
        self
    }
}

impl Default for Session {
    fn default() -> Self {
        Session::new()
    }
}
