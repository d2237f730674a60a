//! Which files are plugins, and what a user is told about one that cannot be loaded.

use std::fs::{self, File};
use tfwasm_tests::artifacts::{self, blank_plugin, patched};
use tfwasm_tests::{Core, Value, Workspace, json, under_both};

under_both!(a_bad_file_stops_the_run_with_its_cause_and_remedy, plugins_are_found_by_content_in_the_folders_listed);

const GREETING: &str = r#"resource "wasm_hello_greeting" "g" { name = "World" }"#;

/// A file's bytes, then the cause and the remedy that its error must give.
fn bad_files(hello: &[u8]) -> Vec<(Vec<u8>, &'static str, &'static str)> {
    let declaring = |name: &str, attribute: Value| {
        blank_plugin(
            json!({ "name": name, "version": "1.0.0", "resources": [{ "name": "r", "attributes": [attribute] }] }),
        )
    };
    let id = json!({ "name": "id", "type": "string", "required": true });
    let good = declaring("good", id.clone());
    let lfs_pointer = "version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\nsize 1\r\n";
    vec![
        (Vec::new(), "it is empty", "download it again"),
        (hello[..hello.len() / 2].into(), "it is cut short", "download it again"),
        (lfs_pointer.into(), "Git LFS pointer", "git lfs pull"),
        ("\u{feff}\n<!DOCTYPE html><html></html>".into(), "saved web page", "Download the raw file"),
        ("just some notes".into(), "not a WebAssembly file", "move it out of the folder"),
        (b"\0asm\x01\0\0\0".into(), "core WebAssembly module", "wasm32-wasip2"),
        (patched(&good, "plugin/describe", "plugin/whatever"), "not a tfwasm plugin", "Build it with a tfwasm SDK"),
        (patched(&good, "@1.0.0", "@1.9.0"), "newer interface, tfwasm:plugin@1.9.0", "Upgrade tfwasm"),
        (patched(&good, "tfwasm:plugin/log@", "strange:thing/log@"), "strange:thing/log", "build it without"),
        (patched(&good, "tfwasm:plugin/log@1.0.0", "wasi:http/handler@0.2.0"), "wasi:http/handler", "outgoing-handler"),
        (blank_plugin("{"), "its schema is invalid", "Correct the plugin"),
        (declaring("terraform", id), r#""terraform" is reserved"#, "choose another"),
        (declaring("bad", json!({ "name": "count", "type": "string", "required": true })), "count", "choose another"),
        (
            declaring("bad", json!({ "name": "id", "type": "string", "telepathic": true })),
            "telepathic",
            "upgrade tfwasm",
        ),
        (
            blank_plugin(json!({ "name": "hello", "version": "9.0.0" })),
            r#"Two different plugins are named "hello""#,
            "Remove one of them",
        ),
    ]
}

fn a_bad_file_stops_the_run_with_its_cause_and_remedy(core: Core) {
    const BAD: &str = "plugins/bad.wasm";
    let ws = Workspace::new(core);
    ws.plugin("hello").config(GREETING);
    let refused = |cause, remedy| {
        let outcome = ws.plan_fails().says(BAD).says(cause).says(remedy);
        assert!(!outcome.errors().iter().any(|error| error.ends_with("...")), "{outcome}");
    };
    for (bytes, cause, remedy) in bad_files(&fs::read(artifacts::plugin("hello")).unwrap()) {
        ws.write(BAD, bytes);
        refused(cause, remedy);
    }
    File::create(ws.path(BAD)).unwrap().set_len((128 << 20) + 1).unwrap();
    refused("limit of 128 MiB", "Build it for release");
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("nowhere", ws.remove(BAD).path(BAD)).unwrap();
        refused("it cannot be read", "link leads somewhere");
    }
    ws.remove(BAD).plan().says("1 to add");
}

fn plugins_are_found_by_content_in_the_folders_listed(core: Core) {
    let (ws, hello) = (Workspace::new(core), fs::read(artifacts::plugin("hello")).unwrap());
    ws.config(GREETING).plan_fails().says("No plugins were found").says(ws.path("plugins").to_string_lossy());

    ws.write("plugins/Any Name.WASM", &hello).write("plugins/copy.wasm", &hello);
    ws.write("plugins/._copy.wasm", "a dot file").write("plugins/README.md", "no plugin");
    ws.plan().says("1 to add");

    let folders = [ws.outside("shared one"), ws.outside("shared two")];
    ws.env("TFWASM_PLUGINS", std::env::join_paths(&folders).unwrap()).write(folders[0].join("hello.wasm"), &hello);
    ws.plan_fails().says("shared two").says("Correct TFWASM_PLUGINS");
    ws.write(folders[1].join("url.wasm"), fs::read(artifacts::plugin("url")).unwrap());
    ws.write("plugins/unlisted.wasm", "")
        .write("url.tf", r#"output "o" { value = provider::wasm::url_parse("a:81").port }"#);
    ws.plan().says("1 to add").says(r#"o = "81""#);

    #[cfg(unix)]
    {
        use std::os::unix::fs::symlink;
        symlink(folders[1].join("url.wasm"), folders[0].join("link.wasm")).unwrap();
        symlink(&folders[0], ws.unset("TFWASM_PLUGINS").remove("plugins").path("plugins")).unwrap();
        ws.plan().says("1 to add").says(r#"o = "81""#);
    }
}

#[test]
fn a_large_plugin_s_schema_is_cached_and_follows_its_file() {
    const FILE: &str = "plugins/blank.wasm";
    let ws = Workspace::new(Core::Terraform);
    let write = |last: Value| {
        let id = json!({ "name": "id", "type": "string", "required": true, "description": "x".repeat(400) });
        let kind =
            |i| json!({ "name": format!("type{i}"), "description": "Like \"type7\".", "attributes": [id, last] });
        let types: Value = (0..100).map(kind).collect();
        let manifest = json!({ "name": "blank", "version": "1.0.0", "resources": types });
        ws.write(FILE, artifacts::blank_plugin(manifest)).tfwasm(&["stamp", FILE]).succeeds();
    };
    let schema = || ws.run(&["providers", "schema", "-json"]).succeeds().stdout;
    let cached = || {
        let files = tfwasm_tests::files_under(&ws.cache());
        files.iter().filter(|file| file.extension().is_some_and(|kind| kind == "schemas")).count()
    };
    write(json!({ "name": "size", "type": "integer", "optional": true, "range": { "max": 9 } }));
    ws.config("resource \"wasm_blank_type7\" \"it\" {\nid = \"a\"\nsize = 7\n}");
    let first = schema();
    assert!(first.contains("wasm_blank_type99") && first == schema() && cached() == 1);
    ws.apply().says("1 added");
    ws.assert_empty_plan();
    ws.edit("main.tf", "size = 7", "size = 10").plan_fails().says("9");

    write(json!({ "name": "sides", "type": "integer", "optional": true, "range": { "max": 9 } }));
    ws.plan_fails().says("\"size\" is not expected here");
    assert_eq!(cached(), 2);
    ws.write(FILE, artifacts::patched(&std::fs::read(ws.path(FILE)).unwrap(), "\"sides\"", "\"count\""));
    ws.plan_fails().says("its schema is invalid").says("choose another");
}
