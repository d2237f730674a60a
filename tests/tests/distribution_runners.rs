//! What remote runners do to a configuration: other clones, other folders, and many runs at once.

use std::ffi::OsStr;
use tfwasm_tests::{Api, Core, Launch, WASM_ADDRESS, Workspace, files_under, under_both};

const GREETING: &str = r#"resource "wasm_hello_greeting" "a" { name = "Ada" }"#;

fn versions() -> String {
    format!("terraform {{\n required_providers {{\n wasm = {{ source = \"{WASM_ADDRESS}\" }}\n }}\n}}\n")
}

fn git(ws: &Workspace, args: &[impl AsRef<OsStr>]) {
    let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
    ws.program("git").args(identity).args(args).outcome().succeeds();
}

under_both!(
    a_plan_saved_in_one_clone_applies_in_another,
    aliases_and_child_modules_work_under_chdir_in_an_awkward_path,
    twenty_runs_share_a_cold_cache,
);

fn a_plan_saved_in_one_clone_applies_in_another(core: Core) {
    let [author, planner, applier] = [core; 3].map(Workspace::bare);
    author.tfwasm(&["package", "--out", "terraform.d/plugins"]).succeeds();
    author.plugin("hello").tfwasm(&["add", "plugins/hello.wasm"]).succeeds();
    author.write("main.tf", versions() + GREETING).write(".gitignore", ".terraform/\n").init();
    git(&author, &["init"]);
    git(&author, &["add", "."]);
    git(&author, &["commit", "--message", "Add a greeting"]);

    for runner in [&planner, &applier] {
        git(runner, &["clone", author.dir().to_str().unwrap(), "."]);
        runner.remove(runner.outside("bin/tfwasm")).run(&["init", "-lockfile=readonly"]).succeeds();
    }
    planner.run(&["plan", "-out", applier.path("saved.tfplan").to_str().unwrap()]).succeeds();
    drop((author, planner));
    applier.run(&["apply", "saved.tfplan"]).succeeds().says("1 added");
    assert_eq!(applier.attributes("wasm_hello_greeting.a")["message"], "Hello, Ada!");
}

fn aliases_and_child_modules_work_under_chdir_in_an_awkward_path(core: Core) {
    let ((east, _), (west, _)) = (Api::crud("/shelves"), Api::crud("/shelves"));
    let (ws, root) = (Workspace::new(core), "équipe réseau/mon module");
    ws.plugin("inventory").env("TFWASM_CACHE", ws.outside("mémoire cache"));
    ws.tfwasm(&["add", "plugins/inventory.wasm", "--dir", &format!("{root}/plugins")]).succeeds();
    let shelf = |room| format!("resource \"wasm_inventory_shelf\" \"a\" {{ room = \"{room}\" }}\n");
    let provider = |alias, api: &Api| {
        format!("provider \"wasm\" {{\n {alias}\n inventory {{ endpoint = \"{}\" }}\n}}\n", api.url())
    };
    let module = "module \"west\" {\n source = \"./étagère\"\n providers = { wasm = wasm.west }\n}\n";
    let main = [versions(), provider("", &east), provider("alias = \"west\"", &west), shelf("attic"), module.into()];
    ws.remove("plugins").write(format!("{root}/main.tf"), main.concat());
    ws.write(format!("{root}/étagère/main.tf"), versions() + &shelf("cellar"));

    let run = |args: &[&str]| ws.command(&[&format!("-chdir={root}")]).args(args).outcome().succeeds();
    run(&["init"]);
    run(&["apply", "-auto-approve"]).says("2 added");
    run(&["plan", "-detailed-exitcode"]);
    let rooms = |api: &Api| -> Vec<_> {
        api.requests().iter().filter(|request| request.method == "POST").map(|it| it.json()["room"].clone()).collect()
    };
    assert_eq!([rooms(&east), rooms(&west)], [["attic"], ["cellar"]]);
}

fn twenty_runs_share_a_cold_cache(core: Core) {
    let ws = Workspace::new(core);
    ws.plugin("hello").config(GREETING).env("TF_LOG_PROVIDER", "debug").init();
    assert!(files_under(&ws.cache()).is_empty());
    let runs: Vec<_> = (0..20).map(|n| ws.start(&["apply", "-auto-approve", &format!("-state={n}.tfstate")])).collect();
    let outcomes: Vec<_> = runs.into_iter().map(|run| run.finish().succeeds().says("1 added")).collect();
    assert!((0..20).all(|n| ws.read(format!("{n}.tfstate")).contains("Hello, Ada!")));
    assert!(outcomes.iter().any(|outcome| outcome.contains("compiled plugins/hello.wasm")));
    ws.apply().lacks("compiled plugins/hello.wasm");
}
