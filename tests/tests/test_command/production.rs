//! What `tfwasm test` catches before production does: outside changes, secrets in the state and lost values.

use crate::{SHELF, vault, with_fault, workspace};
use std::fs;
use tfwasm_tests::{Api, Collection, Core, Reply, Workspace, artifacts, json, under_both};

under_both!(outside_changes_touch_only_what_the_test_made, a_renamed_one_time_secret_fails_the_test_and_the_plan_warns);

fn outside_changes_touch_only_what_the_test_made(core: Core) {
    let (api, shelves) = Api::crud("/shelves");
    shelves.insert(json!({"room": "cellar", "slots": 5}));
    let hcl = r#"
    variable "slots" { default = 5 }
    import {
      to = wasm_inventory_shelf.real
      id = "1"
    }
    resource "wasm_inventory_shelf" "real" {
      room  = "cellar"
      slots = var.slots
    }
    resource "wasm_inventory_shelf" "parent" {
      room  = "attic"
      slots = var.slots
    }
    resource "wasm_inventory_shelf" "child" {
      for_each = toset(["a \"[b]\""])
      room     = "${wasm_inventory_shelf.parent.id} ${wasm_inventory_shelf.real.id}"
      slots    = var.slots
    }"#;
    let ws = workspace(core, "inventory", hcl);
    ws.write("update.tfvars", "slots = 6").env("INVENTORY_ENDPOINT", api.url());
    ws.tfwasm(&["test", "--record"]).succeeds().lacks("not tested");
    // Editing the child would bring along the imported shelf, and the child needs its parent.
    let (edit, deletion) = (["PUT /shelves/2"; 2], ["DELETE /shelves/3", "POST /shelves"]);
    assert_eq!(api.writes()[5..], [edit, deletion, ["DELETE /shelves/4", "DELETE /shelves/2"]].concat());
    assert_eq!(shelves.all(), [json!({"id": "1", "room": "cellar", "slots": 6})]);
    drop(api);
    ws.tfwasm(&["test"]).succeeds().says("empty plan after outside edit ... ok").lacks("not tested").lacks("skipped");
}

#[test]
fn a_read_that_misses_an_outside_edit_fails_the_test() {
    static IS_FROZEN: std::sync::Mutex<bool> = std::sync::Mutex::new(false);
    let (outcome, left, _) = with_fault(|method, shelves| {
        let (shelf, mut is_frozen) = (shelves.get("1")?, IS_FROZEN.lock().unwrap());
        *is_frozen |= shelf["slots"] == 6;
        let frozen = json!({"id": "1", "room": "attic", "slots": 6});
        match method {
            "GET" if *is_frozen => Some(Reply::json(200, frozen)),
            "LIST" if *is_frozen => Some(Reply::json(200, json!([frozen]))),
            _ => None,
        }
    });
    outcome.says("a read of wasm_inventory_shelf.one still gives the old slots").says("clean up ... ok");
    assert!(left.is_empty());
}

#[test]
fn a_read_that_fails_on_a_deleted_object_fails_the_test() {
    let (outcome, left, _) = with_fault(|method, shelves| {
        (method == "GET" && shelves.all().is_empty()).then(|| Reply::text(400, "No such shelf"))
    });
    outcome.says("the step \"repair after outside deletion\" failed").says("No such shelf").lacks("may be left");
    assert!(left.is_empty());
}

#[test]
fn an_update_that_cannot_be_undone_is_no_fault() {
    let shelves = Collection::new("/shelves");
    let api = Api::start(move |request| match request.method == "PUT" && request.json()["slots"] == 5 {
        true => Reply::text(400, "Shelves only grow"),
        false => shelves.handle(request),
    });
    let ws = workspace(Core::Terraform, "inventory", SHELF);
    ws.write("update.tfvars", "slots = 6").env("INVENTORY_ENDPOINT", api.url());
    ws.tfwasm(&["test"]).succeeds().says("not tested, since the updates cannot be undone").says("Shelves only grow");
}

#[test]
fn a_credential_or_write_only_value_in_the_state_fails_the_test() {
    let items = Collection::new("/items");
    let served = items.clone();
    let api = Api::start(move |request| {
        served
            .all()
            .iter()
            .for_each(|item| served.set(item["id"].as_str().unwrap(), "seen", request.header("authorization")));
        served.handle(request)
    });
    let hcl = r#"
    variable "password" { default = "twelve-chars" }
    variable "exported" { default = "password" }
    resource "wasm_rest_object" "user" {
      path             = "/items"
      body             = { name = "ada" }
      body_wo          = { password = var.password }
      export_sensitive = [var.exported]
    }"#;
    let ws = workspace(Core::Terraform, "rest", hcl);
    ws.env("REST_ENDPOINT", api.url()).env("REST_TOKEN", "user-token-8123");
    let fails = |arguments: &[&str]| {
        let outcome =
            ws.tfwasm(arguments).fails().says("reached the state, in wasm_rest_object.user.sensitive_output.");
        outcome.lacks("twelve-chars").lacks("user-token");
        assert!(items.all().is_empty());
    };
    fails(&["test"]);
    fails(&["test", "--var=exported=seen"]);
    ws.tfwasm(&["test", "--record", "--var=password=eleven-char", "--skip=deletion", "--skip=import"]).succeeds();
    // A replay echoes today's value, as the API would.
    fails(&["test"]);
}

const SAFE: &str = r#"
variable "owner" {
  default   = "private-owner"
  sensitive = true
}
resource "wasm_vault_safe" "one" {
  name        = "safe of ${var.owner}"
  combination = "left 7"
}
"#;

fn a_renamed_one_time_secret_fails_the_test_and_the_plan_warns(core: Core) {
    let (api, ws) = (vault(), Workspace::new(core));
    ws.plugin("vault").config(SAFE).env("VAULT_ENDPOINT", api.url()).env("TFWASM_TERRAFORM", core.tool().name);
    let old = fs::read(artifacts::plugin("vault")).unwrap();
    ws.write("../old.wasm", &old).apply();
    ws.assert_empty_plan().lacks("Warning");

    ws.write("plugins/vault.wasm", artifacts::patched(&old, "spare", "extra"));
    let outcome = ws.tfwasm(&["test", "--from", "../old.wasm"]).fails().lacks("spare-key");
    outcome.says("loses what the earlier one stored in wasm_vault_safe.one.spare.").says("clean up ... ok");
    assert_eq!(api.writes().last().unwrap(), "DELETE /safes/2");

    let warns = |arguments: &[&str]| {
        let outcome = ws.run(arguments).succeeds().says("The state holds spare, which the plugin vault does not store");
        assert_eq!(outcome.lacks("spare-key").warnings().len(), 1);
    };
    warns(&["plan"]);
    warns(&["plan", "-refresh=false"]);
    warns(&["apply", "-auto-approve"]);
    ws.assert_empty_plan().lacks("Warning");
}

#[test]
fn a_higher_version_with_no_hook_warns_of_each_value_that_it_drops() {
    let (api, _) = Api::crud("/shelves");
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("inventory").config(SHELF).env("INVENTORY_ENDPOINT", api.url()).apply();
    let id = json!({"name": "id", "type": "string", "computed": true});
    let shelf = json!({"name": "shelf", "version": 1, "attributes": [id, {"name": "room", "type": "string", "required": true}]});
    ws.write(
        "plugins/inventory.wasm",
        artifacts::blank_plugin(json!({"name": "inventory", "version": "2", "resources": [shelf]})),
    );
    ws.edit("main.tf", "slots = var.slots", "")
        .run(&["plan", "-refresh=false"])
        .succeeds()
        .says("The state holds slots, which");
}

#[test]
fn an_earlier_build_replays_the_same_recording_and_must_be_of_the_same_plugin() {
    let ws = workspace(Core::Terraform, "inventory", SHELF);
    ws.write("recording.json", include_str!("../../fixtures/recording-1.json"));
    let from = |name| ws.tfwasm(&["test", "--from", artifacts::plugin(name).to_str().unwrap()]);
    from("inventory").succeeds().says("upgrade ... ok").says("outside deletion ... skipped: the recording lacks it");
    from("hello").fails().says("a build of hello, and the configuration has no such plugin");
}

#[test]
fn a_failed_step_shows_its_requests_with_no_secret() {
    let api = Api::start(|request| match request.segments()[..] {
        ["login"] => Reply::json(200, json!({"ticket": "ticket-4471"})),
        _ => Reply::json(201, json!({"id": ["odd"], "Spare": "spare-key", "seen": request.header("authorization")})),
    });
    let ws = workspace(Core::Terraform, "vault", SAFE);
    ws.env("VAULT_ENDPOINT", api.url()).env("VAULT_TOKEN", "user-token-8123");
    let shown = ws.tfwasm(&["test", "--show-requests"]).fails().stderr;
    let shown = shown.split("error: the step").next().unwrap();
    for expected in ["wasm_vault_safe create\n  > POST /safes\n  > {", "\"safe of REDACTED_", "  < 201\n", r#"["odd"]"#]
    {
        assert!(shown.contains(expected), "expected {expected:?} in:\n{shown}");
    }
    for secret in ["user-token", "ticket-4471", "spare-key", "left 7", "private-owner"] {
        assert!(!shown.contains(secret), "{shown}");
    }
}
