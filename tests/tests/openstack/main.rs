//! The `openstack` and `ecl` plugins. One real cloud serves all of these tests.

// The first to run, so that others can while the Go provider sleeps.
mod adoption;
mod ecl;
mod ecl_fake;
mod in_place;
mod lifecycle;
mod login;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use tfwasm_tests::servers::OpenStack;
use tfwasm_tests::{Call, Core, Outcome, Response, Value, Workspace, wait_until};

static CLOUD: LazyLock<OpenStack> = LazyLock::new(OpenStack::start);

/// The cloud has one log, so only the test that holds this may run our provider.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The requests that our provider made during `work`, as `SERVICE METHOD PATH STATUS`.
fn requests(work: impl FnOnce() -> Outcome) -> Vec<String> {
    let before = CLOUD.access_log().len();
    work();
    let log = CLOUD.access_log();
    log[before..].iter().filter_map(|line| Some(line.split_once(" tfwasm/")?.0.to_owned())).collect()
}

fn is_login(request: &str) -> bool {
    request.contains(" POST /v3/auth/tokens")
}

fn logins(requests: &[String]) -> usize {
    requests.iter().filter(|request| is_login(request)).count()
}

#[track_caller]
fn assert_no_write(requests: &[String]) {
    assert!(requests.len() > logins(requests), "the provider read nothing");
    assert!(requests.iter().all(|request| request.contains(" GET ") || is_login(request)), "{requests:#?}");
}

/// A user with a project of the same name, who can also work behind Terraform's back.
#[derive(Clone, Copy)]
struct User(&'static str);

const ADMIN: User = User("admin");

impl User {
    fn add(name: &'static str) -> Self {
        CLOUD.add_user(name);
        User(name)
    }

    /// A workspace after `source openrc`, with a plugin and its example's provider block.
    fn workspace(self, core: Core, plugin: &str) -> Workspace {
        let ws = Workspace::new(core);
        ws.plugin(plugin).example(plugin).envs(CLOUD.openrc(self.0));
        ws
    }

    /// `path` starts with the collection, such as `servers/ID`.
    fn send(self, method: &str, path: &str, body: Option<Value>) -> Response {
        let (service, version) = match path.split(['/', '?']).next().unwrap() {
            "servers" | "os-keypairs" | "flavors" => ("compute", ""),
            "volumes" | "types" => ("volumev3", ""),
            "users" => ("identity", ""),
            _ => ("network", "/v2.0"),
        };
        let request = CLOUD.api(self.0, service, method, &format!("{version}/{path}"));
        body.iter().fold(request, |request, body| request.json(body)).call()
    }

    #[track_caller]
    fn get(self, path: &str) -> Value {
        unwrapped(self.send("GET", path, None))
    }

    #[track_caller]
    fn post(self, path: &str, body: Value) -> Value {
        unwrapped(self.send("POST", path, Some(body)))
    }

    #[track_caller]
    fn put(self, path: &str, body: Value) {
        self.send("PUT", path, Some(body)).succeeds();
    }

    /// Deletes an object and waits until it is gone.
    #[track_caller]
    fn delete(self, path: &str) {
        self.send("DELETE", path, None).succeeds();
        wait_until(path, || self.send("GET", path, None).status == 404);
    }

    #[track_caller]
    fn assert_owns_nothing(self) {
        for path in ["servers", "os-keypairs", "volumes", "routers", "networks?router:external=false"] {
            assert_eq!(self.get(path), Value::Array(Vec::new()), "{path}");
        }
    }
}

/// What is inside a reply's envelope.
#[track_caller]
fn unwrapped(response: Response) -> Value {
    response.json().as_object().unwrap().values().next().unwrap().clone()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text")).to_owned()
}

/// Gives `to` the files of `from`, and an `import` block for each of its objects.
fn import_all(from: &Workspace, to: &Workspace) {
    let managed = from.instances().into_iter().filter(|(address, _)| !address.starts_with("data."));
    let block = |(address, object): (_, Value)| {
        format!("import {{\n  to = {address}\n  id = {}\n}}\n", object["attributes"]["id"])
    };
    to.write("main.tf", from.read("main.tf")).write("imports.tf", managed.map(block).collect::<String>());
}

#[test]
fn the_example_runs_with_one_login_a_process_and_no_repeated_read() {
    let (user, _turn) = (User::add("example"), turn());
    let ws = user.workspace(Core::OpenTofu, "openstack");
    ws.run(&["plan", "-out=tfplan"]).succeeds();
    let created = requests(|| ws.run(&["apply", "tfplan"]).succeeds().says("6 added"));
    assert_eq!(logins(&created), 1);

    let instance = ws.attributes("wasm_openstack_compute_instance_v2.web");
    let server = user.get(&format!("servers/{}", text(&instance["id"])));
    assert_eq!((&server["status"], &server["key_name"]), (&"ACTIVE".into(), &"web".into()));
    assert_eq!(server["addresses"]["web"][0]["addr"], ws.output("address"));
    let key = ws.attributes("wasm_openstack_compute_keypair_v2.web");
    assert!(text(&key["private_key"]).contains("PRIVATE KEY"));

    let refreshed = requests(|| ws.assert_empty_plan());
    assert_eq!(refreshed.len(), 8, "a login, the six objects and the server's ports: {refreshed:#?}");
    let fetch = format!("nova GET /v2.1/servers/{} 200", text(&instance["id"]));
    assert_eq!(refreshed.iter().filter(|request| **request == fetch).count(), 1);
    assert_eq!(logins(&refreshed), 1);

    ws.destroy().says("6 destroyed").lacks("PRIVATE KEY");
    user.assert_owns_nothing();
}
