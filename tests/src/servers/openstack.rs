//! A real OpenStack: Keystone, Placement, Glance, Neutron, Cinder and Nova.

use super::{Daemon, Port};
use crate::{Call, Value, artifacts, http, json, root, tools};
use reqwest::RequestBuilder;
use std::fs;
use std::process::Command;

/// Has the user and project `demo`, the flavors `m1.tiny`, `m1.small` and `m1.medium`, and the image `blank`.
/// It takes half a minute and 900 MB to start, so share one among tests.
pub struct OpenStack {
    /// Keystone's, ending in `/v3`.
    pub auth_url: String,
    /// That of a second Keystone with the same users and catalog, whose tokens last 8 seconds.
    pub brief_auth_url: String,
    pub daemon: Daemon,
    _ports: [Port; 7],
}

impl OpenStack {
    /// Of every user.
    pub const PASSWORD: &str = "loopback-only";

    pub fn start() -> Self {
        let (packages, ports) = (artifacts::tool(tools::OPENSTACK), std::array::from_fn(|_| Port::reserve()));
        let daemon = Daemon::start(|_| {
            let mut command = Command::new(root().join("tests/servers/openstack/up"));
            command.args(ports.iter().map(Port::to_string)).env("PACKAGES", packages);
            command.env("PASSWORD", Self::PASSWORD);
            command
        });
        let daemon = daemon.wait_until(|daemon| daemon.dir().join("cloud.ready").exists());
        let [auth_url, brief_auth_url] = [&ports[0], &ports[6]].map(|port| format!("{}/v3", port.url()));
        Self { auth_url, brief_auth_url, daemon, _ports: ports }
    }

    /// Adds a project and its one member, both called `name`, and returns the user's id.
    pub fn add_user(&self, name: &str) -> String {
        let admin = |method, path: &str| self.api("admin", "identity", method, path);
        let id = |object: &Value| object["id"].as_str().unwrap().to_owned();
        let project = admin("POST", "/projects").json(&json!({ "project": { "name": name } })).call().json();
        let user = json!({ "user": { "name": name, "password": Self::PASSWORD } });
        let user = id(&admin("POST", "/users").json(&user).call().json()["user"]);
        let role = id(&admin("GET", "/roles?name=member").call().json()["roles"][0]);
        admin("PUT", &format!("/projects/{}/users/{user}/roles/{role}", id(&project["project"]))).call().succeeds();
        user
    }

    /// What `source openrc` sets for a user, and the examples' variables, for [`crate::Workspace::envs`].
    pub fn openrc(&self, user: &str) -> Vec<(&'static str, String)> {
        let variables = [
            ("OS_AUTH_URL", self.auth_url.as_str()),
            ("OS_IDENTITY_API_VERSION", "3"),
            ("OS_REGION_NAME", "RegionOne"),
            ("OS_USERNAME", user),
            ("OS_PASSWORD", Self::PASSWORD),
            ("OS_PROJECT_NAME", user),
            ("OS_USER_DOMAIN_NAME", "Default"),
            ("OS_PROJECT_DOMAIN_NAME", "Default"),
            ("TF_VAR_services", "http://127.0.0.1:*"),
            ("TF_VAR_image", "blank"),
        ];
        variables.map(|(name, value)| (name, value.to_owned())).into()
    }

    /// Logs in as `user` and begins a request for `path` below the catalog's endpoint for `service`:
    /// `identity`, `compute`, `volumev3`, `network` (whose paths start with `/v2.0`) or `image` (`/v2`).
    pub fn api(&self, user: &str, service: &str, method: &str, path: &str) -> RequestBuilder {
        let domain = json!({ "id": "default" });
        let password = json!({ "user": { "name": user, "domain": domain, "password": Self::PASSWORD } });
        let auth = json!({ "auth": {
            "identity": { "methods": ["password"], "password": password },
            "scope": { "project": { "name": user, "domain": domain } },
        }});
        let login = http("POST", format!("{}/auth/tokens", self.auth_url)).json(&auth).call().succeeds();
        let token = login.headers["x-subject-token"].clone();
        let catalog: Vec<Value> = serde_json::from_value(login.json()["token"]["catalog"].take()).unwrap();
        let entry = catalog.iter().find(|entry| entry["type"] == service).expect("a service in the catalog");
        http(method, format!("{}{path}", entry["endpoints"][0]["url"].as_str().unwrap())).header("x-auth-token", token)
    }

    /// A line for each request to any service: `SERVICE METHOD PATH STATUS USER-AGENT`.
    pub fn access_log(&self) -> Vec<String> {
        fs::read_to_string(self.daemon.dir().join("access.log")).unwrap().lines().map(str::to_owned).collect()
    }
}
