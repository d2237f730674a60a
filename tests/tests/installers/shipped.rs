//! `tfwasm add NAME`, from the archive's layout and from a tool that has only its sources.

use std::fs;
use std::path::Path;
use tfwasm_tests::{Api, Core, Launch, Outcome, Workspace, artifacts, json};

/// Applies one object with the plugin `rest`.
pub fn apply_with_rest(ws: &Workspace) {
    let (api, things) = Api::crud("/things");
    let requirement =
        "terraform {\n  required_providers {\n    wasm = { source = \"tfwasm.local/tfwasm/wasm\" }\n  }\n}";
    let object = "resource \"wasm_rest_object\" \"a\" {\n  path = \"/things\"\n  body = { size = 1 }\n}";
    ws.env("REST_ENDPOINT", api.url()).config([requirement, object].join("\n")).apply().says("1 added");
    assert_eq!(things.all(), [json!({"id": "1", "size": 1})]);
    ws.assert_empty_plan();
}

/// A workspace with a copy of the tool alone in `tool/bin`, as `cargo install` leaves it.
fn with_lone_tool() -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    fs::create_dir_all(ws.outside("tool/bin")).unwrap();
    ws.program("cp").arg(artifacts::tfwasm()).arg(ws.outside("tool/bin")).outcome().succeeds();
    ws
}

fn add(ws: &Workspace, args: &[&str], has_compiler: bool) -> Outcome {
    let mut command = ws.program(ws.outside("tool/bin/tfwasm"));
    command.arg("add").args(args).envs((!has_compiler).then_some(("PATH", ws.outside("nothing")))).outcome()
}

#[test]
fn a_built_plugin_is_locked_by_name_and_restored() {
    let ws = with_lone_tool();
    let place = |from: &Path, to: &str| _ = ws.write(ws.outside(to), fs::read(from).unwrap());
    place(&artifacts::plugin("rest"), "tool/plugins/rest.wasm");
    add(&ws, &["rest"], false).fails().says("no built plugins").says("plugins/rest.wasm in the release archive");

    place(&artifacts::engine(), "tool/bin/tfwasm-engine.wasm");
    ws.write("rest/notes.txt", "A folder of that name is no plugin.");
    add(&ws, &["rest"], false).succeeds().says("Added rest");
    assert!(ws.read("plugins/plugins.lock").contains("source = \"shipped:rest\""));
    add(ws.remove("plugins/rest.wasm"), &[], false).succeeds().says("Restored rest");
    add(&ws, &["reset"], false).fails().says("The shipped plugins are").says("rest, url");

    // As another version's lock has it.
    ws.remove("plugins/rest.wasm").edit("plugins/plugins.lock", "sha256:", "sha256:0");
    add(&ws, &[], false).fails().says("ships another build").says("`tfwasm add rest`");
    add(&ws, &["rest"], false).succeeds();

    ws.remove("plugins/rest.wasm").edit("plugins/plugins.lock", "sha256:", "sha256:0");
    ws.edit("plugins/plugins.lock", "shipped:rest", "../ours/rest.wasm");
    add(&ws, &["rest"], false).fails().says("from ../ours/rest.wasm").says("--force");
    add(&ws, &["rest", "--force"], false).succeeds();
}

#[test]
fn without_built_plugins_one_is_compiled_once() {
    let ws = with_lone_tool();
    add(ws.rust(), &["rest"], true).succeeds().says("Compiling rest");
    add(ws.remove("plugins/rest.wasm"), &[], false).succeeds().says("Restored rest").lacks("Compiling");
    apply_with_rest(&ws);
}
