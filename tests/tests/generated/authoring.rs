//! `tfwasm new` and `tfwasm build` with no compiler.

use crate::fixture;
use std::fs;
use tfwasm_tests::{Api, Core, Launch, Outcome, Workspace, artifacts, files_under, under_both};

under_both!(each_example_validates_and_each_omission_has_its_reason);

/// Runs `tfwasm` in a folder, with no other program to call.
fn alone(ws: &Workspace, folder: &str, arguments: &[&str]) -> Outcome {
    artifacts::engine();
    ws.tfwasm_command(arguments).current_dir(ws.path(folder)).env("PATH", ws.outside("nothing")).outcome()
}

fn each_example_validates_and_each_omission_has_its_reason(core: Core) {
    let ws = Workspace::new(core);
    ws.write("api.yaml", fixture("depot.yaml"));
    alone(&ws, "", &["new", "depot", "--openapi", "api.yaml"]).succeeds().says("with 2 resources").says("2 paths");
    alone(&ws, "depot/example", &["build"]).succeeds();
    for command in [&["init"][..], &["validate"], &["fmt", "-check", "-diff"]] {
        ws.command(command).current_dir(ws.path("depot/example")).outcome().succeeds();
    }
    let readme = ws.read("depot/README.md");
    assert!(
        readme.contains(
            r##"| /broken/{id} | in the create's body\: the reference "#/components/schemas/Nothing" leads"##
        )
    );
    assert!(readme.contains("| /tasks/{taskUid} | no DELETE removes it |"), "{readme}");
}

#[test]
fn a_failed_new_leaves_nothing() {
    let ws = Workspace::new(Core::Terraform);
    ws.write("api.yaml", fixture("depot.yaml"));
    let new = |more: &[&str]| alone(&ws, "", &[&["new", "depot", "--openapi"], more].concat()).fails();
    new(&["api.yaml", "--only", "alerts"]).says("Choose from alert, broken, index");
    new(&["missing.json"]).says("cannot read missing.json");
    new(&["http://127.0.0.1:9/api.json"]).says("tfwasm fetches nothing");
    assert_eq!(files_under(&ws.dir()), [ws.path("api.yaml")]);
}

#[test]
fn a_new_yaml_project_passes_its_test() {
    let ((api, shelves), ws) = (Api::crud("/shelves"), Workspace::new(Core::Terraform));
    alone(&ws, "", &["new", "depot", "--lang", "yaml"]).succeeds().says("depot/plugin.yaml");
    alone(&ws, "depot", &["build"]).succeeds();
    ws.env("DEPOT_ENDPOINT", api.url()).tfwasm(&["test", "depot/example"]).succeeds().says("1 changed");
    assert!(shelves.all().is_empty());
}

#[test]
fn a_build_gives_the_same_bytes_anywhere_and_warns_of_a_lost_value() {
    let ws = Workspace::new(Core::Terraform);
    alone(&ws, "", &["new", "depot", "--lang", "yaml"]).succeeds();
    ws.write("else/where/plugin.yaml", ws.read("depot/plugin.yaml").replace('\n', "\r\n"));
    alone(&ws, "depot", &["build"]).succeeds();
    let check = || alone(&ws, "else/where", &["build", "--check", "../../depot/example/plugins/depot.wasm"]);
    check().succeeds();

    ws.edit("depot/plugin.yaml", "slots", "places");
    alone(&ws, "depot", &["build"]).succeeds().says("warning: since the last build, shelf.slots is gone");
    check().fails().says("is not what these sources give");
}

#[test]
fn a_key_that_the_user_chooses_is_sent_in_the_create() {
    let ((api, shelves), ws) = (Api::crud("/shelves"), Workspace::new(Core::Terraform));
    let attributes = "{ id: { type: string, required: true }, room: { type: string, required: true } }";
    let shelf = format!("{{ path: '/shelves/{{id}}', attributes: {attributes} }}");
    ws.write("plugin.yaml", format!("name: depot\nresources:\n  shelf: {shelf}\n"));
    crate::build(&ws).succeeds();
    ws.env("DEPOT_ENDPOINT", api.url());
    ws.config("resource \"wasm_depot_shelf\" \"s\" {\n  id = \"top\"\n  room = \"hall\"\n}").apply();
    assert_eq!(shelves.all(), [serde_json::json!({"id": "top", "room": "hall"})]);
}

#[test]
fn without_the_engine_beside_it_tfwasm_compiles_it_once() {
    let (ws, installed) = (Workspace::bare(Core::Terraform), "../installed/tfwasm");
    ws.rust()
        .env("CARGO_HTTP_PROXY", std::env::var("HTTPS_PROXY").or(std::env::var("https_proxy")).unwrap_or_default());
    fs::create_dir(ws.path("../installed")).unwrap();
    ws.program("cp").arg(artifacts::tfwasm()).arg(installed).outcome().succeeds();
    ws.tfwasm(&["new", "depot", "--lang", "yaml"]).succeeds();
    let build = |has_compiler: bool| {
        let mut command = ws.program(ws.path(installed));
        command
            .arg("build")
            .current_dir(ws.path("depot"))
            .envs((!has_compiler).then_some(("PATH", ws.outside("nothing"))));
        command.outcome()
    };
    build(false).fails().says("tfwasm-engine.wasm is missing").says("rustc is not on PATH");
    build(true).succeeds().says("Compiling the engine");
    build(false).succeeds().lacks("Compiling the engine");
}
