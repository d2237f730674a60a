//! A real Gitea with one administrator.

use super::{Daemon, Port};
use crate::process::copy_program;
use crate::{Call, Value, artifacts, http, root, tools, wait_until};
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

    /// Reads a path as the administrator.
    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path).call().json()
    }

    /// Changes something as the administrator, behind Terraform's back.
    #[track_caller]
    pub fn change(&self, method: &str, path: &str, body: Value) {
        self.api(method, path).json(&body).call().succeeds();
    }

    /// The requests so far other than GET, such as `POST /api/v1/orgs`.
    pub fn writes(&self) -> Vec<String> {
        // The log lags, so wait until a later request shows in it.
        let marker = format!("/version?log={}", self.daemon.log().len());
        self.get(&marker);
        wait_until("Gitea's log", || self.daemon.log().contains(&marker));
        let log = self.daemon.log();
        let requests = log.lines().filter_map(|line| line.split_once("router: completed ")?.1.split(" for ").next());
        requests.filter(|request| !request.starts_with("GET ")).map(str::to_owned).collect()
    }
}
