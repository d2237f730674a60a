//! A real OCI registry.

use super::{Daemon, Port};
use crate::{Authority, artifacts, json, tools};
use std::fs;
use std::process::Command;

/// The user `tester` with the password `open:sesame`.
const HTPASSWD: &str = "tester:$2b$04$abcdefghijklmnopqrstuu2GbQLdjwBFdH8CcOE866nGziodmvO8K\n";

pub struct Registry {
    pub host: String,
    _daemon: Daemon,
    _port: Port,
}

impl Registry {
    /// With an authority it serves HTTPS, and wants a password.
    pub fn start(authority: Option<&Authority>) -> Self {
        let port = Port::reserve();
        let host = format!("127.0.0.1:{port}");
        let daemon = Daemon::start(|dir| {
            let storage = json!({ "filesystem": { "rootdirectory": dir.join("data") } });
            let mut config = json!({ "version": "0.1", "storage": storage, "http": { "addr": host } });
            if let Some(identity) = authority.map(Authority::issue) {
                for (name, text) in [("cert", &*identity.certificate), ("key", &identity.key), ("users", HTPASSWD)] {
                    fs::write(dir.join(name), text).unwrap();
                }
                config["http"]["tls"] = json!({ "certificate": "cert", "key": "key" });
                config["auth"] = json!({ "htpasswd": { "realm": "test", "path": "users" } });
            }
            fs::write(dir.join("config.yml"), config.to_string()).unwrap();
            let mut command = Command::new(artifacts::tool(tools::DOCKER_REGISTRY));
            command.args(["serve", "config.yml"]);
            command
        });
        Self { host, _daemon: daemon.wait_for_port(&port), _port: port }
    }
}
