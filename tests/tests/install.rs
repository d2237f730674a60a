//! `tfwasm install`, on a new user's machine.

use std::fs;
use tfwasm_tests::{Api, Core, Launch, Reply, WASM_ADDRESS, Workspace, artifacts, files_under, json, under_both};

const HELLO: &str = r#"
terraform {
  required_providers {
    wasm = { source = "tfwasm.local/tfwasm/wasm" }
  }
}
resource "wasm_hello_greeting" "a" { name = "Ada" }
"#;

under_both!(
    the_installed_provider_needs_no_configuration,
    a_named_provider_runs_an_unchanged_configuration,
    the_advice_for_a_hidden_mirror_works,
    opentofus_own_folder_stays_in_use,
);

fn the_installed_provider_needs_no_configuration(core: Core) {
    let ws = Workspace::bare(core);
    ws.tfwasm(&["install"]).succeeds().says(format!("wasm = {{ source = \"{WASM_ADDRESS}\"")).lacks("warning");
    assert!(ws.home().join(".terraform.d/plugins").join(WASM_ADDRESS).is_dir());
    ws.plugin("hello").config(HELLO).apply().says("1 added");
    ws.tfwasm(&["install"]).succeeds().says("already installed");
    ws.assert_empty_plan();
}

fn a_named_provider_runs_an_unchanged_configuration(core: Core) {
    let api = Api::start(|_| Reply::json(200, json!(["a"])));
    let ws = Workspace::bare(core);
    let address = "terraform-example.com/exampleprovider/example";
    ws.tfwasm(&["install", "--as", address, "--version", "1.0.0"]).succeeds();
    ws.write(ws.home().join("providers/.keep"), "");
    ws.cli_config("plugin_cache_dir = \"$HOME/providers\"\n");
    ws.plugin("example").env("EXAMPLE_ENDPOINT", api.url()).config(format!(
        r#"terraform {{
          required_providers {{
            example = {{ source = "{address}", version = "~> 1.0.0" }}
          }}
        }}
        resource "example_server" "my-server-name" {{ uuid_count = "1" }}"#
    ));
    ws.apply().says("id = (known after apply)").says("[id=1]");
    assert!(ws.home().join("providers").join(address).exists());
    ws.destroy().says("1 destroyed");
    assert_eq!(api.log(), ["GET /api/generate/v1/count/1"]);
}

fn the_advice_for_a_hidden_mirror_works(core: Core) {
    let ws = Workspace::bare(core);
    let file = ws.home().join(".terraformrc");
    ws.plugin("hello").config(HELLO).write(&file, "# provider_installation {}\r\n");
    ws.tfwasm(&["install"]).succeeds().lacks("warning");

    ws.write(&file, "provider_installation {\r\n  direct {\r\n  }\r\n}\r\n");
    let advice = ws.tfwasm(&["install"]).succeeds().says(format!("{} hides this mirror", file.display())).stderr;
    ws.run(&["init"]).fails();

    let pasted: Vec<_> = advice.split("\n\n").filter(|part| part.starts_with("  ")).collect();
    ws.write(&file, format!("provider_installation {{\n{}\n  direct {{\n{}  }}\n}}\n", pasted[0], pasted[1]));
    ws.tfwasm(&["install"]).succeeds().lacks("warning");
    ws.plan().says("1 to add");
}

fn opentofus_own_folder_stays_in_use(core: Core) {
    let ws = Workspace::bare(core);
    ws.env("XDG_CONFIG_HOME", ws.home().join(".config"));
    ws.write(ws.home().join(".config/opentofu/credentials.tfrc.json"), "{}");
    ws.tfwasm(&["install"]).succeeds();
    assert!(!ws.home().join(".terraform.d").exists());
    ws.plugin("hello").config(HELLO).plan().says("1 to add");
    ws.write(ws.home().join(".terraform.d/checkpoint_cache"), "");
    ws.tfwasm(&["install"]).succeeds().says("already installed");
}

#[test]
fn versions_sit_side_by_side_and_replacing_one_takes_force() {
    let ws = Workspace::bare(Core::Terraform);
    let installed = || files_under(&ws.home().join(".terraform.d"));
    ws.tfwasm(&["install", "--version", "1.0.0"]).succeeds();
    let first = installed().remove(0);
    ws.write(&first, "an older build");

    ws.tfwasm(&["install", "--version", "1.0.0"]).fails().says("a different build").says("--force");
    ws.tfwasm(&["install", "--version", "v1.0.1"]).succeeds();
    assert_eq!((ws.read(&first).as_str(), installed().len()), ("an older build", 2));

    ws.tfwasm(&["install", "--version", "1.0.0", "--force"]).succeeds().says(".terraform.lock.hcl");
    assert!(fs::read(&first).unwrap() == fs::read(artifacts::provider()).unwrap());
    assert_eq!(installed().len(), 2);
}

#[test]
fn what_could_never_work_is_not_installed() {
    let ws = Workspace::bare(Core::Terraform);
    ws.tfwasm(&["install", "--as", "acme/shop"]).fails().says("HOST/NAMESPACE/NAME");
    ws.tfwasm(&["install", "--as", "example.com/acme/my-shop"]).fails().says("the name of its plugin");
    ws.tfwasm(&["install", "--version", "1.0"]).fails().says("such as 1.0.0");
    ws.program("cp").arg(artifacts::tfwasm()).arg("alone").outcome().succeeds();
    ws.program(ws.path("alone")).arg("install").outcome().fails().says("in one folder");
    assert!(files_under(&ws.home()).is_empty());
}
