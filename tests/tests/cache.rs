//! The cache of compiled code saves time, and never changes a result.

use std::fs::{self, File};
use tfwasm_tests::{Core, Launch, Outcome, Workspace, artifacts, files_under, json, under_both};

under_both!(
    a_damaged_entry_is_made_again,
    a_file_swapped_with_its_size_and_time_kept_runs_as_the_new_one,
    many_processes_share_one_empty_cache,
    a_read_only_home_only_costs_time,
);

const PLUGIN: &str = "plugins/echo.wasm";
const CONFIG: &str = r#"output "version" { value = provider::wasm::echo_manifest().version }"#;
const COMPILED: &str = "compiled plugins/echo.wasm";

/// A plugin whose function shows which bytes ran.
fn echo(version: &str) -> Vec<u8> {
    let function = json!({ "name": "manifest", "returns": "dynamic" });
    artifacts::blank_plugin(json!({ "name": "echo", "version": version, "functions": [function] }))
}

fn workspace(core: Core) -> Workspace {
    let ws = Workspace::new(core);
    ws.write(PLUGIN, echo("1.0.0")).config(CONFIG).env("TF_LOG_PROVIDER", "debug").init();
    ws
}

#[track_caller]
fn plan_shows(ws: &Workspace, version: &str) -> Outcome {
    ws.plan().says(format!("version = \"{version}\""))
}

fn a_damaged_entry_is_made_again(core: Core) {
    let ws = workspace(core);
    plan_shows(&ws, "1.0.0").says(COMPILED);
    let flip_a_bit: fn(&mut Vec<u8>) = |bytes| {
        let middle = bytes.len() / 2;
        bytes.get_mut(middle).into_iter().for_each(|byte| *byte ^= 1);
    };
    for damage in [flip_a_bit, |bytes| bytes.truncate(bytes.len() / 2), Vec::clear] {
        for entry in files_under(&ws.cache()) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            ws.write(entry, bytes);
        }
        plan_shows(&ws, "1.0.0").says(COMPILED);
    }
    plan_shows(&ws, "1.0.0").lacks(COMPILED);
}

fn a_file_swapped_with_its_size_and_time_kept_runs_as_the_new_one(core: Core) {
    let ws = workspace(core);
    plan_shows(&ws, "1.0.0");
    let before = fs::metadata(ws.path(PLUGIN)).unwrap();
    ws.write(PLUGIN, echo("2.0.0"));
    let file = File::options().write(true).open(ws.path(PLUGIN)).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(file.metadata().unwrap().len(), before.len());
    plan_shows(&ws, "2.0.0");
}

fn many_processes_share_one_empty_cache(core: Core) {
    let ws = workspace(core);
    let plans: Vec<_> = (0..8).map(|_| ws.start(&["plan", "-lock=false"])).collect();
    for plan in plans {
        plan.finish().succeeds().says(r#"version = "1.0.0""#).lacks("damaged");
    }
    plan_shows(&ws, "1.0.0").lacks(COMPILED);
}

fn a_read_only_home_only_costs_time(core: Core) {
    let ws = Workspace::unprivileged(core);
    let providers = r#"terraform {
      required_providers {
        wasm = { source = "tfwasm.local/tfwasm/wasm" }
      }
    }"#;
    ws.unset("TFWASM_CACHE").write(PLUGIN, echo("1.0.0")).config(format!("{providers}\n{CONFIG}"));
    ws.tfwasm(&["install"]).succeeds();
    ws.init();
    let chmod_home = |mode| ws.program("chmod").args(["-R", mode]).arg(ws.home()).outcome().succeeds();

    let before = files_under(&ws.home());
    chmod_home("a-w");
    plan_shows(&ws, "1.0.0").lacks("Warning");
    assert_eq!(files_under(&ws.home()), before);

    chmod_home("u+w");
    plan_shows(&ws, "1.0.0");
    assert!(files_under(&ws.home()).len() > before.len(), "the default cache is in the home folder");
}
