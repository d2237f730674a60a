//! `cargo xtask demo`: the main job, in a temporary folder with a home of its own.

use std::process::Command;
use tfwasm_tests::{Api, Workspace};

const CONFIG: &str = r#"terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}

provider "wasm" {
  inventory {
    endpoint = "ENDPOINT" # the only place that the plugin may reach
  }
}

resource "wasm_inventory_shelf" "attic" {
  room  = "attic"
  slots = 12
}
"#;

fn main() {
    let (api, shelves) = Api::crud("/shelves");
    let config = CONFIG.replace("ENDPOINT", &api.url());
    let ws = Workspace::any_terraform();
    ws.plugin("inventory").write("main.tf", &config);
    println!("\nA temporary folder holds plugins/inventory.wasm (from guests/plugins/inventory) and this main.tf:");
    println!("\n{config}");

    let show = |program: &str, mut command: Command| {
        let args: Vec<_> = command.get_args().map(|arg| arg.to_string_lossy()).collect();
        println!("\n$ {program} {}", args.join(" "));
        assert!(command.status().unwrap().success(), "{program} failed");
        api.take_requests().iter().for_each(|request| println!("[the API received {}]", request.line()));
    };
    show("tfwasm", ws.tfwasm_command(&["install"]));
    show("terraform", ws.command(&["init"]));
    show("terraform", ws.command(&["apply", "-auto-approve"]));
    println!("[the API now holds {}]", shelves.all()[0]);
    show("terraform", ws.command(&["plan", "-detailed-exitcode"]));
    show("terraform", ws.command(&["destroy", "-auto-approve"]));
    assert!(shelves.all().is_empty(), "the shelf is still there");
    println!("[the API is empty again]");
}
