//! `tfwasm new` and `tfwasm build` for Rust, and the same project under plain cargo.

use std::fs;
use tfwasm_tests::{Api, Core, Launch, Workspace, files_under, json, root, tools, wait_until};

#[test]
fn new_and_build_say_what_to_do_next() {
    let ws = Workspace::new(Core::Terraform);
    ws.tfwasm(&["new", "My-Plugin"]).fails().says("lower-case letters and digits").says("`tfwasm new myplugin`");
    ws.tfwasm(&["new", "../up"]).fails().says("lower-case letters and digits");
    ws.tfwasm(&["new", "wasm"]).fails().says("reserved");
    ws.tfwasm(&["new", "a", "--lang", "cobol"]).fails().says("possible values: rust");
    ws.tfwasm(&["build"]).fails().says("`tfwasm new NAME`");
    assert!(files_under(&ws.outside("up")).is_empty() && files_under(&ws.dir()).is_empty());

    ws.write("taken/notes.txt", "mine").tfwasm(&["new", "taken"]).fails().says("taken already exists");
    assert_eq!(files_under(&ws.dir()), [ws.path("taken/notes.txt")]);

    ws.remove("taken/notes.txt").tfwasm(&["new", "taken"]).succeeds();
    for file in files_under(&ws.path("taken")) {
        assert!(!ws.read(&file).contains(root().to_str().unwrap()), "{} names the checkout", file.display());
    }
    let in_project = |command| {
        let mut command = ws.tfwasm_command(&[command]);
        command.current_dir(ws.path("taken/src")).env("PATH", ws.outside("tools")).outcome().fails()
    };
    in_project("inspect").says("Run `tfwasm build` first");
    in_project("build").says("rustc is not on PATH").says("https://rustup.rs");

    // What a compiler without the target answers.
    ws.write(ws.outside("tools/rustc"), "#!/bin/sh\necho /no/such/rustlib/wasm32-wasip2/lib\n");
    ws.program("chmod").arg("+x").arg(ws.outside("tools/rustc")).outcome().succeeds();
    // A program that a sibling thread's fork still holds open cannot start yet.
    wait_until("the compiler can start", || ws.program(ws.outside("tools/rustc")).output().is_ok());
    in_project("build").says("`rustup target add wasm32-wasip2`");
}

/// One project serves all, since each compiles its own copy of the SDK.
#[test]
fn a_new_project_builds_every_way_and_follows_edits() {
    let (api, shelves) = Api::crud("/shelves");
    let ws = Workspace::new(Core::Terraform);
    ws.rust().tool(tools::CARGO_COMPONENT).env("TF_VAR_endpoint", api.url());
    // A project must not join a workspace that happens to lie above it.
    ws.write("Cargo.toml", "[workspace]\n").tfwasm(&["new", "stock"]).succeeds();
    ws.config(ws.read("stock/example/main.tf"));
    let in_project = |program: &str, args: &[&str]| {
        let mut command = ws.program(program);
        command.args(args).current_dir(ws.path("stock"));
        command
    };

    let mut watch = in_project("tfwasm", &["build", "--watch", "--out", "../plugins"]).start();
    let mut after_build = |count| {
        wait_until("a build", || watch.has_ended() || watch.stderr().matches("Watching for changes").count() >= count);
        watch.stderr().rsplit("Watching for changes").nth(1).map_or_else(|| panic!("{}", watch.stderr()), str::to_owned)
    };
    assert!(after_build(1).contains("Built ../plugins/stock.wasm"));
    ws.init();
    let cold = ws.command(&["apply", "-auto-approve"]).env("TF_LOG_PROVIDER", "debug").outcome().succeeds();
    cold.says("wasm_stock_shelf create: POST").lacks("tfwasm: compiled");
    assert_eq!(shelves.all(), [json!({"id": "1", "room": "attic", "slots": 12})]);

    // Each edit replaces the file in one step, so that it starts one build.
    let edit = |from: &str, to: &str| {
        ws.write("draft", ws.read("stock/src/lib.rs")).edit("draft", from, to);
        fs::rename(ws.path("draft"), ws.path("stock/src/lib.rs")).unwrap();
    };
    let built = fs::read(ws.path("plugins/stock.wasm")).unwrap();
    edit("slots: u32", "slots: Slots");
    let failed = after_build(2);
    assert!(failed.contains("cannot find type `Slots`") && failed.contains("error: cargo failed"), "{failed}");
    assert!(fs::read(ws.path("plugins/stock.wasm")).unwrap() == built);
    edit("1..=50)]\n    slots: Slots", "1..=25)]\n    slots: u32");
    assert!(after_build(3).contains("Built"));
    ws.env("TF_VAR_slots", "30").plan_fails().says("slots must be from 1 to 25");
    drop(watch);

    rebuilds_elsewhere_and_in_a_workspace(&ws, &built);

    in_project("cargo", &["test"]).outcome().succeeds().says("2 passed").lacks("warning");
    let plain_builds = [
        (&["build", "--release", "--target", "wasm32-wasip2"][..], "wasm32-wasip2/release"),
        (&["build", "--target", "wasm32-wasip2"], "wasm32-wasip2/debug"),
        (&["component", "build"], "wasm32-wasip1/debug"),
    ];
    for (slots, (args, folder)) in (1..).zip(plain_builds) {
        let output = root().join("guests/target").join(folder).join("stock_plugin.wasm");
        let _ = fs::remove_file(&output);
        in_project("cargo", args).outcome().succeeds();
        ws.write("plugins/stock.wasm", fs::read(output).unwrap()).env("TF_VAR_slots", slots.to_string()).apply();
        assert_eq!(shelves.get("1").unwrap()["slots"], slots);
    }
}

const UPGRADE: &str = "impl Upgrade for Shelf {
    fn upgrade(_: u64, mut state: Json) -> Result<Json> {
        state[\"places\"] = state[\"slots\"].take();
        Ok(state)
    }
}
plugin!";

fn rebuilds_elsewhere_and_in_a_workspace(ws: &Workspace, built: &[u8]) {
    let tfwasm = |folder: &str, args: &[&str]| ws.tfwasm_command(args).current_dir(ws.outside(folder)).outcome();
    tfwasm("", &["new", "stock"]).succeeds();
    tfwasm("stock", &["build"]).succeeds();
    assert!(fs::read(ws.outside("stock/example/plugins/stock.wasm")).unwrap() == built);
    let text = String::from_utf8_lossy(built);
    assert!(
        text.contains("/cargo/registry/") && !text.contains("/.cargo/") && !text.contains(ws.dir().to_str().unwrap())
    );

    // The package becomes a member, beside another, and renames an attribute.
    let manifest = ws.read("../stock/Cargo.toml");
    let (package, rest) = manifest.split_at(manifest.find("[profile").unwrap());
    let code = ws.read("../stock/src/lib.rs").replace("#[cfg(test)]\nmod tests;", "");
    for name in ["stock", "stack"] {
        ws.write(
            format!("../stock/{name}/Cargo.toml"),
            package.replace("vendor/", "../vendor/").replace("stock", name),
        );
        ws.write(format!("../stock/{name}/src/lib.rs"), code.replace("stock", name));
    }
    ws.write("../stock/Cargo.toml", format!("{rest}members = [\"stock\", \"stack\"]\nresolver = \"3\"\n"));
    ws.write("../old.wasm", built).write("../old/main.tf", ws.read("../stock/example/main.tf"));
    ws.edit("../stock/example/main.tf", "slots = var", "places = var")
        .edit("../stock/stock/src/lib.rs", "    slots: u32", "    #[api(name = \"slots\")]\n    places: u32")
        .edit("../stock/stock/src/lib.rs", "struct Shelf", "#[tf(version = 1)]\nstruct Shelf")
        .edit("../stock/stock/src/lib.rs", "plugin!", UPGRADE);
    let outcome = tfwasm("stock", &["build", "--out", "example/plugins"]).succeeds().lacks("warning");
    outcome.says("Built example/plugins/stock.wasm").says("Built example/plugins/stack.wasm");
    let (api, shelves) = Api::crud("/shelves");
    let from = [
        "test",
        "--from=../old.wasm",
        "--from-config=../old",
        "--var=slots=7",
        &format!("--var=endpoint={}", api.url()),
    ];
    tfwasm("stock", &from).succeeds().says("upgrade ... ok");
    assert!(shelves.all().is_empty());
}
