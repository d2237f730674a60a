//! The main jobs on each platform that can run here. `cargo xtask test --platforms` runs the ignored tests too.

#[cfg(target_os = "linux")]
mod chroots;
mod machine;
mod release;
mod windows;

use machine::Machine;
use std::fs;
use tfwasm_tests::puppet::step;
use tfwasm_tests::{Api, Launch, files_under, json};

macro_rules! on_each_machine {
    ($($name:ident),+ $(,)?) => {
        $(mod $name {
            #[test]
            fn native() {
                super::$name(super::Machine::Native);
            }

            #[test]
            #[ignore = "needs --platforms"]
            fn qemu() {
                super::$name(super::Machine::Qemu);
            }

            #[test]
            #[ignore = "needs --platforms"]
            fn wine() {
                super::$name(super::Machine::Wine);
            }
        })+
    };
}

on_each_machine!(
    an_object_lives_over_tls_and_its_plugin_is_compiled_once,
    a_granted_folder_is_written,
    the_sandbox_holds,
    a_new_plugin_is_built_called_and_installed_under_its_name,
);
#[cfg(unix)]
on_each_machine!(ctrl_c_keeps_what_was_made);

fn an_object_lives_over_tls_and_its_plugin_is_compiled_once(machine: Machine) {
    let ((api, shelves), ws) = (Api::builder().tls().crud("/shelves"), machine.workspace());
    ws.plugin("inventory").write("ca.pem", api.authority().pem()).env("TF_LOG_PROVIDER", "debug");
    ws.env("INVENTORY_ENDPOINT", format!("https://localhost:{}", api.port()));
    ws.config(r#"resource "wasm_inventory_shelf" "a" { room = "attic" }"#);
    let compiled = format!("inventory.wasm ({})", machine.first_compiler());
    ws.apply_fails().says("give it as ca_cert").says(&compiled);

    ws.write("tls.tf", "provider \"wasm\" {\n inventory {\n http { ca_cert = file(\"ca.pem\") }\n}\n}");
    ws.apply().says("1 added").lacks(&compiled);
    assert_eq!(shelves.all()[0]["room"], "attic");
    assert!(!files_under(&ws.cache()).is_empty());
    ws.assert_empty_plan();
    ws.destroy().says("1 destroyed");
    assert!(shelves.all().is_empty());
}

fn a_granted_folder_is_written(machine: Machine) {
    let ws = machine.workspace();
    ws.plugin("file").example("file").apply();
    assert_eq!(ws.output("content"), ws.read("out/note.txt"));
    ws.write("out/note.txt", "edited").apply().says("1 changed");
    assert_eq!(ws.read("out/note.txt"), "Written from a sandbox.\n");
    ws.destroy();
    assert!(files_under(&ws.path("out")).is_empty());
}

/// Each system has its own way to report a trap, and each processor its own way to switch stacks.
fn the_sandbox_holds(machine: Machine) {
    let ws = machine.workspace();
    ws.plugin("puppet").write("out/a.txt", "a");
    let cases = ws.cases(
        "provider \"wasm\" {\n puppet {\n sandbox {\n write_dirs = [\"out\"]\n max_cpu = \"3s\"\n}\n}\n}",
        json!({
            "calm": [step("sleep", 10), step("read", "out/a.txt")],
            "panic": step("panic", ""),
            "recurse": step("recurse", ""),
            "loop": step("loop", ""),
            "grow": step("grow", 600),
            "dots": step("open", "../main.tf"),
        }),
    );
    assert_eq!(cases.result("calm"), "a");
    cases.failed("panic", &["I know"]);
    cases.failed("recurse", &["stack"]);
    cases.failed("loop", &["3s of CPU time"]);
    cases.failed("grow", &["memory"]);
    cases.failed("dots", &["not-permitted"]);
}

fn a_new_plugin_is_built_called_and_installed_under_its_name(machine: Machine) {
    const ADDRESS: &str = "example.com/acme/depot";
    let ((api, shelves), ws) = (Api::crud("/shelves"), machine.workspace());
    ws.unset("TFWASM_CACHE").env("DEPOT_ENDPOINT", api.url());
    let tfwasm = |folder, args: &[&str]| machine.tfwasm(&ws).args(args).current_dir(ws.path(folder)).outcome();
    tfwasm("", &["new", "depot", "--lang", "yaml"]).succeeds();
    tfwasm("depot", &["build"]).succeeds();
    let created = tfwasm("depot", &["call", "create", "shelf", r#"{"room": "Küche"}"#]).succeeds().json();
    assert_eq!((&created["slots"], &shelves.all()[0]["room"]), (&json!(10), &json!("Küche")));

    let installed = tfwasm("", &["install", "--as", ADDRESS, "--version", "1.0.0", "--force"]).succeeds();
    let mirror = machine.local_path(installed.stdout.lines().next().unwrap().split_once(" in ").unwrap().1);
    let folder = if machine.is_windows() { "AppData/Roaming/terraform.d/plugins" } else { ".terraform.d/plugins" };
    assert!(mirror.ends_with(folder), "{}", mirror.display());
    let platform = machine.platform();
    let package = mirror.join(ADDRESS).join("1.0.0").join(platform.os_arch);
    machine.serve(&ws, ADDRESS, &package.join(platform.executable("terraform-provider-depot_v1.0.0")));

    ws.write("plugins/depot.wasm", fs::read(ws.path("depot/example/plugins/depot.wasm")).unwrap());
    ws.config(r#"resource "depot_shelf" "a" { room = "attic" }"#).apply().says("1 added").lacks("Warning");
    assert_eq!(shelves.all().len(), 2);
}

#[cfg(unix)]
fn ctrl_c_keeps_what_was_made(machine: Machine) {
    use tfwasm_tests::{Reply, puppet::send};
    let (api, ws) = (Api::start(|_| Reply::status(204)), machine.workspace());
    let steps = json!([step("checkpoint", ""), send("GET made"), step("sleep", 600_000)]).to_string();
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url());
    ws.config(format!(r#"resource "wasm_puppet_run" "slow" {{ steps = {steps:?} }}"#));
    let mut apply = ws.start(&["apply", "-auto-approve"]);
    api.wait_for("GET /made");
    apply.interrupt();
    apply.finish().fails().says("run was interrupted");
    assert_eq!(ws.instance("wasm_puppet_run.slow")["status"], "tainted");
}
