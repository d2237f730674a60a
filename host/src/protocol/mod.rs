//! Terraform's plugin protocol 6: the handshake, TLS, the gRPC handlers and the wire's values.

mod cached;
mod connection;
mod convert;
mod handlers;
mod listener;
mod schema;
mod service;
mod tls;
pub mod wire;

use std::{
    convert::Infallible,
    env,
    path::PathBuf,
    sync::Arc,
    task::{Context, Poll},
};

use anyhow::{Context as _, ensure};
use listener::Listener;
use proto::provider_server::ProviderServer;
use service::Service;
use tfwasm_call::{Level, Log};

use crate::signals::Interruptions;

#[allow(clippy::all)]
mod proto {
    tonic::include_proto!("tfplugin6");
}

const MAGIC_COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const MAX_MESSAGE_BYTES: usize = 256 << 20;

/// Serves the Terraform that started this process as `program`, until it says to stop.
pub async fn serve(program: PathBuf) -> anyhow::Result<()> {
    ensure!(
        env::var("TF_PLUGIN_MAGIC_COOKIE").is_ok_and(|cookie| cookie == MAGIC_COOKIE),
        "This is a provider, which Terraform or OpenTofu starts. Install it with `tfwasm install`, or run it with --debug."
    );
    let versions = env::var("PLUGIN_PROTOCOL_VERSIONS").unwrap_or_else(|_| "6".into());
    ensure!(
        versions.split(',').any(|version| version.trim() == "6"),
        "tfwasm needs plugin protocol 6, from Terraform 1.0 on."
    );
    let log = Log::to_terraform();
    // Terraform gets them too. It then asks for a stop, and waits for state.
    let _ignored = Interruptions::catch()?;

    let client_certificate = env::var("PLUGIN_CLIENT_CERT").ok().filter(|pem| !pem.is_empty());
    let tls = client_certificate.map(|pem| tls::Server::new(&pem)).transpose().context("cannot set up TLS")?;
    let listener = Listener::bind(&log).await.context("cannot listen for Terraform")?;
    let certificate = tls.as_ref().map(|tls| &*tls.certificate).unwrap_or_default();
    println!("1|6|{}|{}|grpc|{certificate}", listener.network(), listener.address());
    #[cfg(unix)]
    tokio::spawn(exit_when_orphaned(listener.remover()));
    run(listener, tls, program, log).await
}

/// Serves any Terraform that is pointed here, as the provider at `address`, until Ctrl-C.
pub async fn serve_debug(program: PathBuf, address: &str) -> anyhow::Result<()> {
    let log = Log::to_terminal(Level::Debug);
    let listener = Listener::bind(&log).await.context("cannot listen for Terraform")?;
    let place = serde_json::json!({"Network": listener.network(), "String": listener.address()});
    let reattach = serde_json::json!({
        address: {"Protocol": "grpc", "ProtocolVersion": 6, "Pid": std::process::id(), "Test": true, "Addr": place}
    });
    eprintln!("Set this where you run Terraform, and end this process with Ctrl-C:");
    println!("TF_REATTACH_PROVIDERS='{}'", reattach.to_string().replace('\'', r"'\''"));
    let remove = listener.remover();
    tokio::select! {
        served = run(listener, None, program, log) => served,
        () = Interruptions::catch()?.first() => {
            remove();
            Ok(())
        }
    }
}

async fn run(listener: Listener, tls: Option<tls::Server>, program: PathBuf, log: Log) -> anyhow::Result<()> {
    let provider = ProviderServer::new(Service::start(program, log.clone()))
        .max_decoding_message_size(MAX_MESSAGE_BYTES)
        .max_encoding_message_size(MAX_MESSAGE_BYTES);
    let front = Front { provider, before_exit: Arc::new(listener.remover()) };
    // Large windows spare a big value many round trips.
    let server = tonic::transport::Server::builder()
        .initial_stream_window_size(8 << 20)
        .initial_connection_window_size(32 << 20)
        .max_frame_size(1 << 20);
    Ok(server.serve_with_incoming(front, listener.connections(tls, log)).await?)
}

/// A Terraform that was killed says no goodbye.
#[cfg(unix)]
async fn exit_when_orphaned(before_exit: impl Fn()) {
    let parent = rustix::process::getppid();
    while rustix::process::getppid() == parent {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    before_exit();
    std::process::exit(1);
}

/// Serves the provider, and the one call of the plugin system's own that matters.
#[derive(Clone)]
struct Front {
    provider: ProviderServer<Service>,
    before_exit: Arc<dyn Fn() + Send + Sync>,
}

impl tower_service::Service<http::Request<tonic::body::Body>> for Front {
    type Response = http::Response<tonic::body::Body>;
    type Error = Infallible;
    type Future = tonic::codegen::BoxFuture<Self::Response, Infallible>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<tonic::body::Body>) -> Self::Future {
        // Terraform ignores the answer, and waits for the exit.
        if request.uri().path() == "/plugin.GRPCController/Shutdown" {
            (self.before_exit)();
            std::process::exit(0);
        }
        self.provider.call(request)
    }
}
