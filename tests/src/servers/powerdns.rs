//! A real PowerDNS authoritative server with no zones.

use super::{Daemon, Port};
use crate::{Call, artifacts, http, root, tools};
use reqwest::RequestBuilder;
use std::process::Command;

pub struct PowerDns {
    /// Such as `http://127.0.0.1:20000`. The API lies below `/api/v1`, and its document at `/api/docs`.
    pub url: String,
    pub daemon: Daemon,
    _ports: [Port; 2],
}

impl PowerDns {
    /// For the header `X-API-Key`.
    pub const KEY: &str = "loopback-only";

    pub fn start() -> Self {
        let (packages, ports) = (artifacts::tool(tools::POWERDNS), [Port::reserve(), Port::reserve()]);
        let daemon = Daemon::start(|_| {
            let mut command = Command::new(root().join("tests/servers/powerdns/up"));
            command.arg(packages).args(ports.iter().map(Port::to_string)).arg(Self::KEY);
            command
        });
        let url = ports[0].url();
        let daemon = daemon.wait_until(|_| http("GET", format!("{url}/api/v1/servers")).try_call().is_ok());
        Self { url, daemon, _ports: ports }
    }

    /// Begins a request for a path below `/api/v1`, such as `/servers/localhost/zones`.
    pub fn api(&self, method: &str, path: &str) -> RequestBuilder {
        http(method, format!("{}/api/v1{path}", self.url)).header("x-api-key", Self::KEY)
    }

    /// Its Swagger document, in YAML.
    pub fn document(&self) -> String {
        http("GET", format!("{}/api/docs", self.url)).header("x-api-key", Self::KEY).call().succeeds().body
    }
}
