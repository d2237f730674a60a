//! A scriptable HTTP API on loopback.

mod collection;
mod message;
mod serve;
mod tls;

pub use collection::Collection;
pub use message::{Reply, Request};
pub use tls::{Authority, Identity};

use crate::{runtime, wait_until};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

/// Stops when dropped, and then fails the test if its handler panicked.
pub struct Api {
    port: u16,
    authority: Option<Authority>,
    script: Arc<Script>,
    _stop: DropGuard,
}

struct Script {
    handler: Box<dyn Fn(&Request) -> Reply + Send + Sync>,
    requests: Mutex<Vec<Request>>,
    panicked: AtomicBool,
}

#[derive(Default)]
pub struct ApiBuilder {
    port: u16,
    tls: bool,
    http1_only: bool,
    client_certificates: bool,
}

impl ApiBuilder {
    /// Serves HTTPS, offering HTTP/2, with a certificate for `localhost` and `127.0.0.1` from [`Api::authority`].
    pub fn tls(self) -> Self {
        Self { tls: true, ..self }
    }

    pub fn http1_only(self) -> Self {
        Self { http1_only: true, ..self }
    }

    /// Serves HTTPS, and only to clients that show an [`Authority::issue`]d certificate.
    pub fn client_certificates(self) -> Self {
        Self { client_certificates: true, ..self.tls() }
    }

    /// Listens on a [`crate::servers::Port`], for an API that must come up late or twice.
    pub fn port(self, port: u16) -> Self {
        Self { port, ..self }
    }

    /// `handler` runs for many requests at once, and may block.
    pub fn start(self, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Api {
        let listener = runtime().block_on(TcpListener::bind(("127.0.0.1", self.port))).unwrap();
        let port = listener.local_addr().unwrap().port();
        let authority = self.tls.then(Authority::new);
        let tls = authority.as_ref().map(|authority| authority.acceptor(!self.http1_only, self.client_certificates));
        let script =
            Arc::new(Script { handler: Box::new(handler), requests: Mutex::default(), panicked: false.into() });
        let stop = CancellationToken::new();
        runtime().spawn(stop.clone().run_until_cancelled_owned(serve::accept(listener, tls, script.clone())));
        Api { port, authority, script, _stop: stop.drop_guard() }
    }

    /// Serves one collection at `path`, such as `/items`.
    pub fn crud(self, path: &str) -> (Api, Collection) {
        let collection = Collection::new(path);
        let served = collection.clone();
        (self.start(move |request| served.handle(request)), collection)
    }
}

impl Api {
    pub fn builder() -> ApiBuilder {
        ApiBuilder::default()
    }

    /// [`ApiBuilder::start`] over plain HTTP.
    pub fn start(handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::builder().start(handler)
    }

    /// [`ApiBuilder::crud`] over plain HTTP.
    pub fn crud(path: &str) -> (Self, Collection) {
        Self::builder().crud(path)
    }

    /// Such as `http://127.0.0.1:4321`.
    pub fn url(&self) -> String {
        format!("{}://127.0.0.1:{}", if self.authority.is_some() { "https" } else { "http" }, self.port)
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    /// The private CA of an API that serves TLS.
    pub fn authority(&self) -> &Authority {
        self.authority.as_ref().expect("this API has no TLS")
    }

    /// The requests so far, each recorded before its handler ran.
    pub fn requests(&self) -> Vec<Request> {
        self.script.requests.lock().unwrap().clone()
    }

    /// The requests so far, which are then forgotten.
    pub fn take_requests(&self) -> Vec<Request> {
        std::mem::take(&mut self.script.requests.lock().unwrap())
    }

    /// A [`Request::line`] for each request so far.
    pub fn log(&self) -> Vec<String> {
        self.requests().iter().map(Request::line).collect()
    }

    /// Like [`Self::log`], without GET and HEAD.
    pub fn writes(&self) -> Vec<String> {
        self.requests()
            .iter()
            .filter(|request| !["GET", "HEAD"].contains(&&*request.method))
            .map(Request::line)
            .collect()
    }

    /// Waits for a request whose [`Request::line`] starts with `prefix`.
    #[track_caller]
    pub fn wait_for(&self, prefix: &str) {
        wait_until(prefix, || self.log().iter().any(|line| line.starts_with(prefix)));
    }
}

impl Drop for Api {
    fn drop(&mut self) {
        assert!(!self.script.panicked.load(Ordering::Relaxed) || std::thread::panicking(), "an API handler panicked");
    }
}
