//! Folder grants, and the `file` plugin.

#![cfg(unix)]

use std::os::unix::fs::symlink;
use tfwasm_tests::puppet::step;
use tfwasm_tests::{Core, Workspace, files_under, json, under_both};

under_both!(the_file_plugin_manages_a_file);

fn the_file_plugin_manages_a_file(core: Core) {
    let ws = Workspace::new(core);
    ws.plugin("file").example("file").apply();
    assert_eq!(ws.read("out/note.txt"), "Written from a sandbox.\n");
    assert_eq!(ws.output("content"), "Written from a sandbox.\n");
    ws.write("out/note.txt", "edited").apply().says("1 changed");
    assert_eq!(ws.read("out/note.txt"), "Written from a sandbox.\n");
    ws.destroy();
    assert_eq!(files_under(&ws.path("out")).len(), 0);
}

#[test]
fn nothing_leads_out_of_a_granted_folder() {
    let ws = Workspace::new(Core::Terraform);
    let vault = ws.outside("vault");
    ws.plugin("puppet").write(vault.join("key"), "private").write("data/a.txt", "a").write("out/sub/b.txt", "b");
    symlink(&vault, ws.path("out/absolute")).unwrap();
    symlink("../../vault/key", ws.path("out/relative")).unwrap();
    symlink(ws.path("data/a.txt"), ws.path("out/granted")).unwrap();
    symlink(ws.dir(), ws.outside("alias")).unwrap();
    let hcl = r#"provider "wasm" {
      puppet {
        sandbox {
          write_dirs = ["out"]
          read_dirs  = ["out/sub", "data"]
        }
      }
    }"#;
    let cases = ws.cases(
        hcl,
        json!({
            "read": step("read", "out/../data/./a.txt"),
            "read_by_link": step("read", "out/granted"),
            "read_by_alias": step("read", ws.outside("alias/data/a.txt").to_str()),
            "write": step("write", "out/sub/new.txt"),
            "dots": step("open", "sub/../../../vault/key"),
            "absolute": step("open", vault.join("key").to_str()),
            "absolute_link": step("open", "absolute/key"),
            "relative_link": step("open", "relative"),
            "create_by_link": step("create", "absolute/new"),
            "create_read_only": step("create_in_last", "new"),
            "hard_link": step("link_from_last", "a.txt"),
            "move": step("move_from_last", "a.txt"),
            "symlink": step("symlink", "../main.tf"),
            "asks_outside": step("read", "out/relative"),
            "asks_to_write": step("write", "out/granted"),
            "asks_for_root": step("write", "main.tf"),
            "asks_for_home": step("read", ws.home().join(".terraformrc").to_str()),
        }),
    );
    for name in ["read", "read_by_link", "read_by_alias"] {
        assert_eq!(cases.result(name), "a");
    }
    assert!(cases.result("write").is_null());
    assert_eq!(ws.read("out/sub/new.txt"), "written");
    for name in ["dots", "absolute", "absolute_link", "relative_link", "create_by_link"] {
        cases.failed(name, &["not-permitted"]);
    }
    for name in ["create_read_only", "hard_link", "move"] {
        cases.failed(name, &["not-permitted"]);
    }
    cases.failed("symlink", &["it tried to create a symbolic link"]);
    cases.failed("asks_outside", &[&format!(r#"read_dirs = ["{}", "data", "out/sub"]"#, vault.display())]);
    cases.failed("asks_to_write", &[r#"write_dirs = ["data", "out"]"#]);
    // No advice names a folder that cannot be granted.
    cases.failed("asks_for_root", &[r#"write_dirs = ["out", "…"]"#]);
    cases.failed("asks_for_home", &[r#"read_dirs = ["data", "out/sub", "…"]"#]);
    assert_eq!(files_under(&vault), [vault.join("key")]);
    assert_eq!(files_under(&ws.path("data")), [ws.path("data/a.txt")]);
}

#[test]
fn a_folder_is_not_writable_while_planning() {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").write("out/kept.txt", "kept");
    ws.config(
        r#"provider "wasm" {
          puppet {
            sandbox { write_dirs = ["out"] }
          }
        }
        data "wasm_puppet_run" "write" {
          steps = jsonencode([{ do = "open", name = "kept.txt" }, { do = "create", name = "new.txt" }])
        }"#,
    );
    ws.plan_fails().says("new.txt: not-permitted");
    assert!(!ws.path("out/new.txt").exists());
}

#[test]
fn a_folder_that_controls_the_run_cannot_be_granted() {
    let ws = Workspace::new(Core::Terraform);
    let policy = ws.outside("runner/policy.toml");
    ws.plugin("file").write(&policy, "read_dirs = ['/']").env("TFWASM_POLICY", &policy);
    symlink(ws.home(), ws.path("innocent")).unwrap();
    let refusals = [
        (".", "contains the root module"),
        ("out/../..", "contains the root module"),
        ("/", "contains the root module"),
        ("../home", "contains the home folder"),
        ("innocent", "contains the home folder"),
        ("plugins", "contains a plugins folder"),
        ("plugins/more", "lies within a plugins folder"),
        ("../cache/compiled", "lies within tfwasm's cache"),
        (".terraform/providers", "lies within Terraform's data folder"),
        ("../runner", "contains the policy"),
        (".git/hooks", "lies within .git"),
        ("innocent/.terraform.d/plugins", "lies within .terraform.d"),
        ("terraform.d", "lies within terraform.d"),
        ("/proc/self", "lies within /proc"),
        ("~/data", r#"Write pathexpand("~/data")"#),
    ];
    let aliased = refusals.iter().enumerate().map(|(index, (dir, _))| {
        format!(
            r#"provider "wasm" {{
              alias = "a{index}"
              file {{
                sandbox {{ read_dirs = ["{dir}"] }}
              }}
            }}
            data "wasm_file_text" "a{index}" {{
              provider = wasm.a{index}
              path     = "{dir}/none"
            }}
            "#
        )
    });
    let errors = ws.config(aliased.collect::<String>()).plan_fails().errors();
    for (dir, reason) in refusals {
        let is_its = |error: &String| error.contains(&format!("{dir:?} cannot be granted")) && error.contains(reason);
        assert!(errors.iter().any(is_its), "{dir}: {errors:#?}");
    }
}
