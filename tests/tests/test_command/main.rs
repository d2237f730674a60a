//! `tfwasm test`: its steps, its clean-up, and recordings.

mod production;

use std::sync::Mutex;
use tfwasm_tests::{Api, Collection, Core, Outcome, Reply, Value, Workspace, json, under_both};

under_both!(a_recording_holds_no_secret_and_replays_with_no_server, an_imported_object_is_never_destroyed);

/// A workspace in which the provider is not installed.
fn workspace(core: Core, plugin: &str, hcl: &str) -> Workspace {
    let ws = Workspace::empty_mirror(core);
    ws.plugin(plugin).env("TFWASM_TERRAFORM", core.tool().name);
    let source = r#"terraform {
      required_providers { wasm = { source = "tfwasm.local/tfwasm/wasm" } }
      backend "local" { path = "../precious.tfstate" }
    }"#;
    ws.config(format!("{source}\n{hcl}"));
    ws
}

fn passed_steps(outcome: Outcome) -> Vec<String> {
    let steps = outcome.json()["steps"].as_array().unwrap().clone();
    steps.iter().filter(|step| step["passed"] == true).map(|step| step["step"].as_str().unwrap().to_owned()).collect()
}

fn vault() -> Api {
    let (safes, index) = (Collection::new("/safes"), Mutex::new(json!([])));
    Api::start(move |request| match (request.method.as_str(), &request.segments()[..]) {
        (_, ["login"]) => Reply::json(200, json!({"ticket": "ticket-4471", "refresh_token": "refresh-9902"}))
            .header("Set-Cookie", "session=cookie-5566; Path=/"),
        _ if request.header("x-ticket") != Some("ticket-4471") => Reply::status(401),
        ("GET", ["index"]) => Reply::json(200, index.lock().unwrap().clone()),
        ("PUT", ["index"]) => {
            *index.lock().unwrap() = request.json();
            Reply::status(204)
        }
        ("POST", _) => {
            let mut safe = request.json();
            safe["status"] = "new".into();
            let mut safe = safes.insert(safe);
            safe["spare"] = format!("spare-key-{}", safe["id"].as_str().unwrap()).into();
            safe["seen"] = request.header("authorization").into();
            Reply::json(201, safe)
        }
        (_, ["safes", id]) => {
            let reply = safes.handle(request);
            if let Some(safe) = safes.get(id) {
                safes.set(id, "status", if safe["status"] == "new" { "building" } else { "ready" });
            }
            reply
        }
        _ => Reply::status(404),
    })
}

const SAFES: &str = r#"
variable "pause" { default = 0 }
variable "label" { default = "safe" }
variable "combination" { default = "left \"7\" & right 9" }
variable "owner" {
  default   = "private-owner"
  sensitive = true
}
provider "wasm" {
  vault { pause = var.pause }
}
resource "wasm_vault_safe" "each" {
  count       = 4
  name        = "${var.label} ${count.index} of ${var.owner}"
  combination = "${var.combination} ${count.index}"
}
"#;

const TFTEST: &str = r#"
run "first" {}
run "renamed" {
  variables { label = "box" }
  assert {
    condition     = startswith(wasm_vault_safe.each[0].name, "box")
    error_message = "not renamed"
  }
}
"#;

fn a_recording_holds_no_secret_and_replays_with_no_server(core: Core) {
    let (api, ws) = (vault(), workspace(core, "vault", SAFES));
    ws.write("update.tfvars", r#"label = "strongbox""#).write("tests/rename.tftest.hcl", TFTEST);
    ws.env("VAULT_ENDPOINT", api.url()).env("VAULT_TOKEN", "user-token-8123");
    let steps =
        passed_steps(ws.tfwasm(&["test", "--record", "--json"]).succeeds().says("4 imported").says("4 confirmed"));
    let outside = [
        ["outside edit", "repair after outside edit", "empty plan after outside edit"],
        ["outside deletion", "repair after outside deletion", "empty plan after outside deletion"],
    ];
    let updates = ["update 1, update.tfvars", "empty plan after update 1, update.tfvars"];
    assert_eq!(
        steps,
        [&["create", "empty plan", "import"][..], &updates, &outside.concat(), &["destroy", "gone", "tftest files"]]
            .concat()
    );
    let recording = ws.read("recording.json");
    for secret in ["user-token", "ticket-4471", "refresh-9902", "cookie-5566", "spare-key", "right 9", "private-owner"]
    {
        assert!(!recording.contains(secret), "the recording holds {secret}");
    }
    assert!(!ws.outside("precious.tfstate").exists() && !ws.path(".terraform").exists());

    // Saved on Windows, with other secrets, no endpoint, and a pause that would outlast the suite.
    drop(api);
    ws.write("recording.json", format!("\u{feff}{}", recording.replace('\n', "\r\n")));
    ws.unset("VAULT_ENDPOINT").unset("VAULT_TOKEN");
    let replayed = ws.tfwasm(&["test", "--json", "--var=pause=1000", "--var=combination=other", "--var=owner=nobody"]);
    assert_eq!(passed_steps(replayed.succeeds().says("against its recording")), steps);

    ws.tfwasm(&["test", "--var=label=chest"])
        .fails()
        .says("not in the recording of the step \"create\"")
        .says("\"name\":\"chest 0 of")
        .says("The nearest is: POST /safes");
}

const SHELF: &str = r#"
variable "slots" { default = 5 }
resource "wasm_inventory_shelf" "one" {
  room  = "attic"
  slots = var.slots
}
"#;

/// Tests the inventory plugin against an API with one fault. Returns what the API then holds.
fn with_fault(fault: fn(&str, &Collection) -> Option<Reply>) -> (Outcome, Vec<Value>, (Workspace, Api)) {
    let shelves = Collection::new("/shelves");
    let served = shelves.clone();
    let api = Api::start(move |request| {
        let verb = if request.line() == "GET /shelves" { "LIST" } else { &request.method };
        fault(verb, &served).unwrap_or_else(|| served.handle(request))
    });
    let ws = workspace(Core::Terraform, "inventory", SHELF);
    ws.env("INVENTORY_ENDPOINT", api.url()).write("bigger.tfvars", "slots = 6");
    let outcome = ws.tfwasm(&["test", "--record", "--update", "bigger.tfvars"]).fails();
    assert!(!ws.path("recording.json").exists());
    (outcome, shelves.all(), (ws, api))
}

#[test]
fn drift_fails_the_test_and_is_cleaned_up() {
    let (outcome, left, _) = with_fault(|method, shelves| {
        (method == "GET").then(|| shelves.set("1", "slots", 7));
        None
    });
    outcome.says("the step \"empty plan\" failed").says("slots = 7 -> 5").says("clean up ... ok");
    assert_eq!(left, [] as [Value; 0]);
}

#[test]
fn an_object_that_outlives_its_delete_fails_the_test() {
    let (outcome, left, (ws, _api)) = with_fault(|method, _| (method == "DELETE").then(|| Reply::status(204)));
    outcome.says("a read still finds wasm_inventory_shelf.one");
    assert_eq!(left.len(), 1);
    ws.tfwasm(&["test", "--skip=deletion"]).fails().says("after the destroy, a read still finds");
}

#[test]
fn the_state_is_kept_when_cleaning_up_fails() {
    let (outcome, _, (ws, _)) =
        with_fault(|method, _| matches!(method, "PUT" | "DELETE").then(|| Reply::text(403, "Not today")));
    outcome.says("the step \"update 1, bigger.tfvars\" failed").says("Not today").says("Objects may be left");
    let kept = tfwasm_tests::files_under(&ws.outside(""))
        .into_iter()
        .find(|file| file.ends_with("terraform.tfstate") && !file.to_string_lossy().contains(".terraform"));
    assert!(std::fs::read_to_string(kept.unwrap()).unwrap().contains("attic"));
}

#[test]
fn an_object_that_lives_in_state_alone_passes() {
    let ws = workspace(Core::Terraform, "hello", r#"resource "wasm_hello_greeting" "g" { name = "Ada" }"#);
    ws.tfwasm(&["test"]).succeeds().says("1 imported").says("0 confirmed");
}

#[test]
fn an_import_that_would_change_the_object_fails_the_test() {
    let reads = std::sync::atomic::AtomicUsize::new(0);
    let shelves = Collection::new("/shelves");
    let api = Api::start(move |request| {
        if request.line() == "GET /shelves/1" && reads.fetch_add(1, std::sync::atomic::Ordering::SeqCst) == 1 {
            return Reply::json(200, json!({"id": "1", "room": "cellar", "slots": 5}));
        }
        shelves.handle(request)
    });
    let ws = workspace(Core::Terraform, "inventory", SHELF);
    ws.env("INVENTORY_ENDPOINT", api.url());
    ws.tfwasm(&["test"]).fails().says("once imported, wasm_inventory_shelf.one differs in room");
}

/// Every later release must replay this file as it is.
#[test]
fn a_recording_of_format_1_replays() {
    let ws = workspace(Core::Terraform, "inventory", SHELF);
    ws.write("recording.json", include_str!("../../fixtures/recording-1.json"));
    ws.tfwasm(&["test"]).succeeds().says("1 confirmed");
    ws.edit("recording.json", "\"format\": 1", "\"format\": 99");
    ws.tfwasm(&["test"]).fails().says("Upgrade tfwasm");
}

fn an_imported_object_is_never_destroyed(core: Core) {
    let (api, shelves) = Api::crud("/shelves");
    let real = shelves.insert(json!({"room": "cellar", "slots": 10}));
    let hcl = r#"
    variable "room" { default = "cellar" }
    import {
      to = wasm_inventory_shelf.real
      id = "1"
    }
    resource "wasm_inventory_shelf" "real" { room = var.room }
    resource "wasm_inventory_shelf" "made" { room = "beside ${wasm_inventory_shelf.real.id}" }"#;
    let ws = workspace(core, "inventory", hcl);
    ws.env("INVENTORY_ENDPOINT", api.url()).tfwasm(&["test", "--record"]).succeeds();
    assert_eq!(api.writes(), ["POST /shelves", "DELETE /shelves/2", "POST /shelves", "DELETE /shelves/3"]);
    ws.tfwasm(&["test"]).succeeds();

    ws.write("update.tfvars", "room = \"attic\"")
        .tfwasm(&["test", "--live"])
        .fails()
        .says("was imported and is not the test's");
    assert_eq!(shelves.all(), [real]);
}

#[test]
fn a_failed_replay_destroys_what_another_provider_made() {
    let (api, _) = Api::crud("/shelves");
    let hcl = r#"
    resource "terraform_data" "real" {
      provisioner "local-exec" { command = "touch \"$HOME/made\"" }
      provisioner "local-exec" {
        when    = destroy
        command = "rm \"$HOME/made\""
      }
    }
    resource "wasm_inventory_shelf" "a" {
      room       = "attic"
      depends_on = [terraform_data.real]
    }"#;
    let ws = workspace(Core::Terraform, "inventory", hcl);
    ws.env("INVENTORY_ENDPOINT", api.url()).tfwasm(&["test", "--record"]).succeeds();
    ws.edit("main.tf", "attic", "cellar")
        .tfwasm(&["test"])
        .fails()
        .says("not in the recording")
        .says("clean up ... ok");
    assert!(!ws.home().join("made").exists());
}
