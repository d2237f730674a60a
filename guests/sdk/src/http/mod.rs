//! The HTTP client. The host adds credentials, follows redirects and retries.
//!
//! ```
//! # use tfwasm_sdk::prelude::*;
//! # #[derive(Model)] struct Server { id: String, name: String }
//! fn rename(server: &Server, cx: &Context) -> Result<Server> {
//!     let compute = cx.client("https://compute.example.com/v2.1").header("Api-Version", "2.60");
//!     compute.put(["servers", &server.id]).envelope("server").json(server).fetch()
//! }
//! ```

mod bodies;
mod link;
mod multipart;
mod pages;
mod request;
mod response;
mod route;
mod setback;

pub use bodies::{FromReply, Serde, ToBody};
pub use multipart::Multipart;
pub use pages::{Pages, Paging};
pub use request::Request;
pub use response::Response;
pub use route::{RawUrl, Route, Segment, escape};
pub use setback::Setback;

use crate::Context;

/// Starts requests that share a base URL and headers; see [`Context::client`].
#[derive(Clone)]
#[must_use]
pub struct Client<'a> {
    cx: &'a Context,
    base: String,
    headers: Vec<(String, String)>,
    resend_if: Option<fn(&Response) -> Option<Setback>>,
}

macro_rules! methods {
    ($life:lifetime) => {
        methods!($life, get "GET", head "HEAD", post "POST", put "PUT", patch "PATCH", delete "DELETE");
    };
    ($life:lifetime, $($name:ident $method:literal),*) => {$(
        #[doc = concat!("Starts a ", $method, " request.")]
        pub fn $name(&self, route: impl Route) -> Request<$life> {
            self.request($method, route)
        }
    )*};
}

impl Context {
    /// A client for another base URL, such as one from a service catalog. A relative one, `""`
    /// included, is under the endpoint.
    pub fn client(&self, base: &str) -> Client<'_> {
        Client {
            cx: self,
            base: base.to_owned(),
            headers: Vec::new(),
            resend_if: None,
        }
    }

    /// Starts a request to a route under the endpoint.
    pub fn request(&self, method: &str, route: impl Route) -> Request<'_> {
        self.client("").request(method, route)
    }

    methods!('_);
}

impl<'a> Client<'a> {
    /// Adds a header to every request.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Applies [`Request::resend_if`] to every request.
    pub fn resend_if(mut self, setback: fn(&Response) -> Option<Setback>) -> Self {
        self.resend_if = Some(setback);
        self
    }

    /// Starts a request to a route under the base URL.
    pub fn request(&self, method: &str, route: impl Route) -> Request<'a> {
        Request::new(self, method, route.under(&self.base))
    }

    methods!('a);
}
