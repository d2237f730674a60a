//! A blocking HTTP client, to look at or change a server behind Terraform's back.

use crate::runtime;
use http::HeaderMap;
use reqwest::{Client, RequestBuilder, redirect};
use serde_json::Value;
use std::sync::LazyLock;

/// Begins a request that uses no proxy and follows no redirect. [`Call::call`] sends it.
pub fn http(method: &str, url: impl AsRef<str>) -> RequestBuilder {
    static CLIENT: LazyLock<Client> = LazyLock::new(|| {
        let _runtime = runtime().enter();
        let builder = Client::builder().no_proxy().redirect(redirect::Policy::none());
        builder.tls_certs_only([]).pool_max_idle_per_host(0).build().unwrap()
    });
    CLIENT.request(method.parse().unwrap(), url.as_ref())
}

pub trait Call: Sized {
    fn try_call(self) -> reqwest::Result<Response>;

    #[track_caller]
    fn call(self) -> Response {
        self.try_call().unwrap()
    }
}

impl Call for RequestBuilder {
    fn try_call(self) -> reqwest::Result<Response> {
        runtime().block_on(async {
            let response = self.send().await?;
            let (url, status, headers) = (response.url().to_string(), response.status(), response.headers().clone());
            Ok(Response { url, status: status.as_u16(), headers, body: response.text().await? })
        })
    }
}

#[derive(Debug)]
pub struct Response {
    pub url: String,
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Response {
    /// Asserts a 2xx status.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        assert!((200..300).contains(&self.status), "{} answered {}: {}", self.url, self.status, self.body);
        self
    }

    /// The body of a successful response.
    #[track_caller]
    pub fn json(self) -> Value {
        serde_json::from_str(&self.succeeds().body).unwrap()
    }
}
