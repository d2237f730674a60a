//! Machines that are set up unusually give the usual results.

use std::fs;
use tfwasm_tests::puppet::step;
use tfwasm_tests::{Core, Launch, Outcome, Workspace, json, root};

fn apply_under(ws: &Workspace, limit: &str) -> Outcome {
    let _ = fs::remove_file(ws.path("terraform.tfstate"));
    ws.program("bash").args(["-c", &format!("ulimit {limit} && exec terraform apply -auto-approve")]).outcome()
}

#[cfg(target_os = "linux")]
#[test]
fn limits_on_address_space_and_file_size_are_lived_with() {
    let ws = Workspace::new(Core::Terraform);
    let steps = json!([step("grow", 100), step("sleep", 500), step("hash", "a")]).to_string();
    let runs = format!("resource \"wasm_puppet_run\" \"r\" {{\n count = 10\n steps = {steps:?}\n}}");
    ws.plugin("puppet").config(runs).init();
    // In KiB. The first run has nothing cached, and the last has entries that are larger than its limit.
    for limit in ["-f 200", "-v 4194304", "-v 33554432", "-f 200 -v 4194304"] {
        apply_under(&ws, limit).succeeds().says("10 added");
    }
}

#[cfg(unix)]
#[test]
fn a_file_past_the_size_limit_costs_one_error() {
    let ws = Workspace::new(Core::Terraform);
    let steps = json!([{ "do": "write", "name": "out/large", "amount": 1 << 20 }]).to_string();
    ws.plugin("puppet").write("out/.keep", "").config(format!(
        r#"provider "wasm" {{
          puppet {{
            sandbox {{ write_dirs = ["out"] }}
          }}
        }}
        resource "wasm_puppet_run" "large" {{ steps = {steps:?} }}"#
    ));
    ws.init();
    // WASI's C library has one code for every failed write.
    apply_under(&ws, "-f 1024").fails().says("Cannot create wasm_puppet_run").says("I/O error");
}

#[test]
fn a_checkout_that_asks_for_crlf_has_the_same_bytes() {
    let ws = Workspace::new(Core::Terraform);
    let embedded = ["LICENSE-MIT", "wit/plugin.wit", "guests/Cargo.lock"];
    for file in embedded.iter().chain(&[".gitattributes"]) {
        ws.write(file, fs::read(root().join(file)).unwrap());
    }
    for command in ["init", "add .", "-c core.autocrlf=true checkout-index --all --prefix=windows/"] {
        ws.program("git").args(command.split(' ')).outcome().succeeds();
    }
    for file in embedded {
        assert!(ws.read(format!("windows/{file}")) == ws.read(file), "{file}");
    }
}
