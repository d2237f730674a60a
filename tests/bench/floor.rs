//! The least time that Terraform needs for a plugin's schema and state, whatever the provider does.
//!
//! Terraform attaches to a server that gives the real provider's answers from memory. Nothing is launched, hashed or
//! encrypted, no plugin runs, and the API is never called.

use bytes::Bytes;
use http::{HeaderMap, Request, Response};
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Incoming};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::Value;
use std::collections::HashMap;
use std::convert::Infallible;
use std::future::ready;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Running, WASM_ADDRESS, Workspace, json, runtime};
use tokio::net::UnixListener;

pub struct Floor {
    /// The value of `TF_REATTACH_PROVIDERS`.
    pub reattach: String,
    memory: Arc<Memory>,
    _provider: Running,
}

struct Memory {
    provider: reqwest::Client,
    /// By method and request.
    answers: Mutex<HashMap<(String, Bytes), Bytes>>,
    misses: AtomicUsize,
}

impl Floor {
    pub fn start(ws: &Workspace) -> Self {
        let _inside = runtime().enter();
        let (provider, reattach) = ws.debug_provider();
        let mut reattach: Value = serde_json::from_str(&reattach).unwrap();
        let socket = ws.outside("floor.sock");
        let theirs = std::mem::replace(&mut reattach[WASM_ADDRESS]["Addr"]["String"], json!(socket));
        let client = reqwest::Client::builder().unix_socket(theirs.as_str().unwrap()).http2_prior_knowledge();
        let (answers, misses) = Default::default();
        let memory = Arc::new(Memory { provider: client.build().unwrap(), answers, misses });
        tokio::spawn(memory.clone().serve(UnixListener::bind(socket).unwrap()));
        Floor { reattach: reattach.to_string(), memory, _provider: provider }
    }

    /// How many calls the real provider has had to answer since this was last asked.
    pub fn take_misses(&self) -> usize {
        self.memory.misses.swap(0, Ordering::Relaxed)
    }
}

impl Memory {
    async fn serve(self: Arc<Self>, listener: UnixListener) {
        while let Ok((stream, _)) = listener.accept().await {
            let memory = self.clone();
            let service = hyper::service::service_fn(move |request| memory.clone().respond(request));
            let server = hyper::server::conn::http2::Builder::new(TokioExecutor::new());
            tokio::spawn(server.serve_connection(TokioIo::new(stream), service));
        }
    }

    async fn respond(
        self: Arc<Self>,
        request: Request<Incoming>,
    ) -> anyhow::Result<Response<impl Body<Data = Bytes, Error = Infallible>>> {
        let method = request.uri().path().to_owned();
        // The plugin system's own calls are streams that never end, and get "unimplemented".
        let (status, answer) = match method.starts_with("/tfplugin6.") {
            true => (0, self.answer(method, request.into_body().collect().await?.to_bytes()).await?),
            false => (12, Bytes::new()),
        };
        let trailers = HeaderMap::from_iter([("grpc-status".parse()?, status.into())]);
        let body = Full::new(answer).with_trailers(ready(Some(Ok(trailers))));
        Ok(Response::builder().header("content-type", "application/grpc").body(body)?)
    }

    async fn answer(&self, method: String, request: Bytes) -> anyhow::Result<Bytes> {
        let call = (method, request);
        if let Some(answer) = self.answers.lock().unwrap().get(&call) {
            return Ok(answer.clone());
        }
        self.misses.fetch_add(1, Ordering::Relaxed);
        let asked = self.provider.post(format!("http://localhost{}", call.0)).body(call.1.clone());
        let answer = asked.header("content-type", "application/grpc").send().await?.bytes().await?;
        self.answers.lock().unwrap().insert(call, answer.clone());
        Ok(answer)
    }
}
