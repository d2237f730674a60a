//! A real Gitea with one administrator.

use super::{Daemon, Port};
use crate::process::copy_program;
use crate::{Call, artifacts, http, root, tools};
use reqwest::RequestBuilder;
use std::fs;
use std::process::Command;

pub struct Gitea {
    /// Such as `http://127.0.0.1:20000`. The API lies below `/api/v1`.
    pub url: String,
    /// The administrator's, with every scope.
    pub token: String,
    pub daemon: Daemon,
    _port: Port,
}

impl Gitea {
    pub const USER: &str = "tester";
    pub const PASSWORD: &str = "loopback-only";

    pub fn start() -> Self {
        let (port, files) = (Port::reserve(), root().join("tests/servers/gitea"));
        // Gitea refuses to run as root, and the checkout may be closed to other users, so all it needs is copied.
        let daemon = Daemon::start_unprivileged(|dir| {
            copy_program(&artifacts::tool(tools::GITEA), &dir.join("gitea"));
            copy_program(&files.join("up"), &dir.join("up"));
            let config = fs::read_to_string(files.join("app.ini")).unwrap();
            fs::write(dir.join("app.ini"), config.replace("@PORT@", &port.to_string())).unwrap();
            let mut command = Command::new(dir.join("up"));
            command.args([Self::USER, Self::PASSWORD]);
            command
        });
        let url = port.url();
        let answers = || http("GET", format!("{url}/api/v1/version")).try_call().is_ok_and(|reply| reply.status == 200);
        let daemon = daemon.wait_until(|_| answers());
        let token = fs::read_to_string(daemon.dir().join("token")).unwrap().trim().to_owned();
        Self { url, token, daemon, _port: port }
    }

    /// Begins the administrator's request for a path below `/api/v1`, such as `/orgs`.
    pub fn api(&self, method: &str, path: &str) -> RequestBuilder {
        http(method, format!("{}/api/v1{path}", self.url)).header("authorization", format!("token {}", self.token))
    }
}
