//! A real Kubernetes API server, with no controllers or nodes.

use super::{Daemon, Port};
use crate::{Authority, Call, artifacts, root, runtime, tools};
use reqwest::{Certificate, Client, RequestBuilder};
use std::fs;
use std::process::Command;

pub struct Kubernetes {
    /// Such as `https://127.0.0.1:20000`. The core group's document is at `/openapi/v3/api/v1`.
    pub url: String,
    /// The certificate, in PEM, of the authority that signed the server's.
    pub ca: String,
    pub daemon: Daemon,
    client: Client,
    _ports: [Port; 3],
}

impl Kubernetes {
    /// An administrator's bearer token.
    pub const TOKEN: &str = "loopback-only";

    pub fn start() -> Self {
        let programs = [tools::KUBE_APISERVER, tools::ETCD].map(artifacts::tool);
        let (authority, ports) = (Authority::new(), std::array::from_fn(|_| Port::reserve()));
        let daemon = Daemon::start(|dir| {
            let identity = authority.issue();
            fs::write(dir.join("tls.crt"), identity.certificate).unwrap();
            fs::write(dir.join("tls.key"), identity.key).unwrap();
            let mut command = Command::new(root().join("tests/servers/kubernetes/up"));
            command.args(programs).args(ports.iter().map(Port::to_string)).arg(Self::TOKEN);
            command
        });
        let (url, ca) = (format!("https://127.0.0.1:{}", ports[0]), authority.pem());
        let client = {
            let _runtime = runtime().enter();
            let trusted = [Certificate::from_pem(ca.as_bytes()).unwrap()];
            Client::builder().no_proxy().tls_certs_only(trusted).pool_max_idle_per_host(0).build().unwrap()
        };
        let ready = || client.get(format!("{url}/readyz")).bearer_auth(Self::TOKEN).try_call();
        let daemon = daemon.wait_until(|_| ready().is_ok_and(|reply| reply.status == 200));
        Self { url, ca, daemon, client, _ports: ports }
    }

    /// Begins the administrator's request for a path such as `/api/v1/namespaces`.
    pub fn api(&self, method: &str, path: &str) -> RequestBuilder {
        self.client.request(method.parse().unwrap(), format!("{}{path}", self.url)).bearer_auth(Self::TOKEN)
    }
}
