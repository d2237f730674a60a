//! A real Vault in development mode, which logs each request.

use super::{Daemon, Port};
use crate::{Call, Value, artifacts, http, json, tools};
use std::{fs, process::Command};

pub struct Vault {
    /// The API's base, such as `http://127.0.0.1:20000/v1`.
    pub url: String,
    pub daemon: Daemon,
    _ports: [Port; 2],
}

impl Vault {
    const ROOT_TOKEN: &str = "loopback-only";

    pub fn start() -> Self {
        let (program, ports) = (artifacts::tool(tools::VAULT), [Port::reserve(), Port::reserve()]);
        let daemon = Daemon::start(|_| {
            let mut command = Command::new(program);
            command.args(["server", "-dev", "-dev-kv-v1", "-dev-root-token-id", Self::ROOT_TOKEN]);
            command.args(["-dev-listen-address", &format!("127.0.0.1:{}", ports[0])]);
            command.env("VAULT_CLUSTER_ADDR", format!("https://127.0.0.1:{}", ports[1]));
            command
        });
        let daemon = daemon.wait_until(|daemon| daemon.log().contains("Root Token:"));
        let vault = Self { url: format!("{}/v1", ports[0].url()), daemon, _ports: ports };
        let file = vault.daemon.dir().join("audit.log");
        vault.post("sys/audit/file", json!({ "type": "file", "options": { "file_path": file } }));
        vault
    }

    /// As the root user. Returns the reply's body.
    #[track_caller]
    pub fn post(&self, path: &str, body: Value) -> String {
        let request = http("POST", format!("{}/{path}", self.url)).bearer_auth(Self::ROOT_TOKEN);
        request.json(&body).call().succeeds().body
    }

    /// As the root user.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        http("GET", format!("{}/{path}", self.url)).bearer_auth(Self::ROOT_TOKEN).call().json()
    }

    /// The path of each request so far.
    pub fn paths(&self) -> Vec<String> {
        let log = fs::read_to_string(self.daemon.dir().join("audit.log")).unwrap();
        let entries = log.lines().map(|line| line.parse::<Value>().unwrap()).filter(|entry| entry["type"] == "request");
        entries.map(|entry| entry["request"]["path"].as_str().unwrap().to_owned()).collect()
    }
}
