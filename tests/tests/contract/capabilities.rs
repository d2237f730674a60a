//! Ephemeral resources, lists, actions and `--debug`.

use crate::{assert_errors, lab};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use tfwasm_tests::{Core, Launch, Reply, Value, json, under_all, under_both, wait_until};

under_all!(a_lease_is_renewed_closed_and_never_stored);
under_both!(terraform_attaches_to_a_provider_that_runs_for_debugging);

fn a_lease_is_renewed_closed_and_never_stored(core: Core) {
    let (issued, renewals) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let (ws, api, widgets) = lab(core, move |request| {
        match (&*request.method, &*request.segments()) {
            ("POST", ["leases"]) => renewals.store(0, SeqCst),
            ("PUT", ["leases", _]) => drop(renewals.fetch_add(1, SeqCst)),
            ("DELETE", ["leases", _]) => return Some(Reply::status(204)),
            _ => {
                wait_until("two renewals", || renewals.load(SeqCst) >= 2);
                return None;
            }
        }
        let id = issued.fetch_add(1, SeqCst).to_string();
        Some(Reply::json(200, json!({"id": id, "role": "reader", "token": "hunter2"})))
    });
    ws.config(
        r#"ephemeral "wasm_lab_lease" "l" {}
        resource "wasm_lab_widget" "w" {
          name     = "w"
          password = "${ephemeral.wasm_lab_lease.l.role}:${ephemeral.wasm_lab_lease.l.token}"
        }"#,
    );
    ws.apply().lacks("hunter2");
    assert_eq!(widgets.get("1").unwrap()["password"], "reader:hunter2");
    assert!(!ws.read("terraform.tfstate").contains("hunter2"));

    let lines: Vec<_> = api.log().into_iter().filter(|line| line.contains("/leases")).collect();
    let count = |method| lines.iter().filter(|line| line.starts_with(method)).count();
    assert_eq!((count("POST"), count("DELETE")), (2, 2), "once for the plan and once for the apply: {lines:?}");
    // A renewal may still be under way at the close, but the first is long over.
    let id = |line: &String| line.rsplit('/').next().unwrap().parse::<usize>().unwrap();
    let applying = &lines[lines.iter().rposition(|line| line.starts_with("POST")).unwrap() + 1..];
    assert!(applying[1..].iter().all(|line| id(line) > id(&applying[0])), "{lines:?}");
}

#[test]
fn a_query_lists_objects_and_generates_their_imports() {
    let (ws, api, widgets) = lab(Core::Terraform, |_| None);
    for name in ["ab", "ac", "b"] {
        widgets.insert(json!({"name": name, "size": 2}));
    }
    let list =
        |name: &str, body: &str| format!("list \"wasm_lab_widget\" \"{name}\" {{\nprovider = wasm\n{body}\n}}\n");
    let lists = [("all", ""), ("one", "limit = 1"), ("none", "config { prefix = \"z\" }")];
    ws.config("").write("find.tfquery.hcl", lists.map(|(name, body)| list(name, body)).concat());
    let events = ws.run(&["query", "-json"]).succeeds().stdout;
    let found = events.lines().map(|line| line.parse::<Value>().unwrap()["list_resource_found"].take());
    let line = |found: Value| {
        Some(format!(
            "{} {} {}",
            found["address"].as_str()?.rsplit('.').next()?,
            found["identity"]["id"].as_str()?,
            found["display_name"].as_str()?
        ))
    };
    let mut found: Vec<_> = found.filter_map(line).collect();
    found.sort();
    assert_eq!(found, ["all 1 ab", "all 2 ac", "all 3 b", "one 1 ab"]);

    ws.write("find.tfquery.hcl", list("long", "config { prefix = \"too long\" }"));
    ws.run(&["query"]).fails().says("prefix must have at most 5 characters");

    ws.write("find.tfquery.hcl", list("a", "config { prefix = \"a\" }"));
    ws.run(&["query", "-generate-config-out=found.tf"]).succeeds();
    ws.apply().says("2 imported, 0 added, 0 changed, 0 destroyed");
    assert_eq!(api.writes(), [""; 0]);
}

#[test]
fn actions_report_progress_and_take_write_only_values() {
    let (ws, api, _) = lab(Core::Terraform, |request| {
        (request.path == "/restarts").then(|| Reply::status(if request.json()["times"] == 3 { 403 } else { 204 }))
    });
    ws.env("TF_VAR_password", "hunter2").config(
        r#"variable "password" { ephemeral = true }
        action "wasm_lab_restart" "plain" {}
        action "wasm_lab_restart" "twice" {
          config {
            times    = 2
            password = var.password
          }
        }
        resource "wasm_lab_widget" "w" {
          name = "w"
          lifecycle {
            action_trigger {
              events  = [after_create]
              actions = [action.wasm_lab_restart.plain, action.wasm_lab_restart.twice]
            }
          }
        }"#,
    );
    ws.apply().says("restart 1 of 1").says("restart 2 of 2").lacks("hunter2");
    let bodies: Vec<_> = api.requests()[1..].iter().map(|request| request.json()).collect();
    let twice = json!({"times": 2, "password": "hunter2"});
    assert_eq!(bodies, [json!({"times": 1}), twice.clone(), twice]);

    let invoke = || ws.run(&["apply", "-auto-approve", "-invoke=action.wasm_lab_restart.twice"]).fails();
    ws.edit("main.tf", "= 2", "= 3");
    invoke().says("restart 1 of 3").says("403");
    ws.edit("main.tf", "= 3", "= 4");
    assert_errors(&invoke(), &[&["times must be from 1 to 3"]]);
}

fn terraform_attaches_to_a_provider_that_runs_for_debugging(core: Core) {
    let (ws, _api, widgets) = lab(core, |_| None);
    ws.config(r#"resource "wasm_lab_widget" "w" { name = "w" }"#);
    let (mut provider, reattach) = ws.debug_provider();
    // Only the process that is already running can serve now.
    ws.remove(ws.mirror().join("tfwasm.local")).unset("LAB_ENDPOINT").env("TF_REATTACH_PROVIDERS", reattach);
    for command in ["apply", "destroy"] {
        ws.command(&[command, "-auto-approve"]).outcome().succeeds();
        assert_eq!(widgets.all().len(), usize::from(command == "apply"));
    }
    assert!(!provider.wait_for("DELETE").has_ended());
}
