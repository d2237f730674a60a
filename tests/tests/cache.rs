//! The cache of compiled code saves time, and never changes a result.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, Instant};
use tfwasm_tests::puppet::{send, step};
use tfwasm_tests::{
    Api, Core, Launch, Outcome, Reply, WASM_ADDRESS, Workspace, artifacts, files_under, json, under_both,
};

under_both!(
    a_damaged_entry_is_made_again,
    a_file_swapped_with_its_size_and_time_kept_runs_as_the_new_one,
    many_processes_share_one_empty_cache,
    a_read_only_home_only_costs_time,
);

const PLUGIN: &str = "plugins/echo.wasm";
const CONFIG: &str = r#"output "version" { value = provider::wasm::echo_manifest().version }"#;
const COMPILED: &str = "compiled plugins/echo.wasm";

/// A plugin whose function shows which bytes ran.
fn echo(version: &str) -> Vec<u8> {
    let function = json!({ "name": "manifest", "returns": "dynamic" });
    artifacts::blank_plugin(json!({ "name": "echo", "version": version, "functions": [function] }))
}

fn workspace(core: Core) -> Workspace {
    let ws = Workspace::new(core);
    ws.write(PLUGIN, echo("1.0.0")).config(CONFIG).env("TF_LOG_PROVIDER", "debug").init();
    ws
}

#[track_caller]
fn plan_shows(ws: &Workspace, version: &str) -> Outcome {
    ws.plan().says(format!("version = \"{version}\""))
}

fn a_damaged_entry_is_made_again(core: Core) {
    let ws = workspace(core);
    plan_shows(&ws, "1.0.0").says(COMPILED);
    let flip_a_bit: fn(&mut Vec<u8>) = |bytes| {
        let middle = bytes.len() / 2;
        bytes.get_mut(middle).into_iter().for_each(|byte| *byte ^= 1);
    };
    for damage in [flip_a_bit, |bytes| bytes.truncate(bytes.len() / 2), Vec::clear] {
        for entry in files_under(&ws.cache()) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            ws.write(entry, bytes);
        }
        plan_shows(&ws, "1.0.0").says(COMPILED);
    }
    plan_shows(&ws, "1.0.0").lacks(COMPILED);
}

fn a_file_swapped_with_its_size_and_time_kept_runs_as_the_new_one(core: Core) {
    let ws = workspace(core);
    plan_shows(&ws, "1.0.0");
    let before = fs::metadata(ws.path(PLUGIN)).unwrap();
    ws.write(PLUGIN, echo("2.0.0"));
    let file = File::options().write(true).open(ws.path(PLUGIN)).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
    assert_eq!(file.metadata().unwrap().len(), before.len());
    plan_shows(&ws, "2.0.0");
}

fn many_processes_share_one_empty_cache(core: Core) {
    let ws = workspace(core);
    let plans: Vec<_> = (0..8).map(|_| ws.start(&["plan", "-lock=false"])).collect();
    for plan in plans {
        plan.finish().succeeds().says(r#"version = "1.0.0""#).lacks("damaged");
    }
    plan_shows(&ws, "1.0.0").lacks(COMPILED);
}

fn a_read_only_home_only_costs_time(core: Core) {
    let ws = Workspace::unprivileged(core);
    let providers = r#"terraform {
      required_providers {
        wasm = { source = "tfwasm.local/tfwasm/wasm" }
      }
    }"#;
    ws.unset("TFWASM_CACHE").write(PLUGIN, echo("1.0.0")).config(format!("{providers}\n{CONFIG}"));
    ws.tfwasm(&["install"]).succeeds();
    ws.init();
    let chmod_home = |mode| ws.program("chmod").args(["-R", mode]).arg(ws.home()).outcome().succeeds();

    let before = files_under(&ws.home());
    chmod_home("a-w");
    plan_shows(&ws, "1.0.0").lacks("Warning");
    assert_eq!(files_under(&ws.home()), before);

    chmod_home("u+w");
    plan_shows(&ws, "1.0.0");
    assert!(files_under(&ws.home()).len() > before.len(), "the default cache is in the home folder");
}

const REFUSED: &str = "Warning: tfwasm does not use the cache in";

/// A workspace with a resource, so that the provider is configured, and a cache that holds its code.
fn warmed() -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("hello").config(r#"resource "wasm_hello_greeting" "g" { name = "World" }"#);
    ws.env("TF_LOG_PROVIDER", "debug").apply().says(HELLO_COMPILED).lacks(REFUSED);
    ws
}

const HELLO_COMPILED: &str = "compiled plugins/hello.wasm";

/// Puts good entries in `folder`, as anyone who can write there could.
fn plant(ws: &Workspace, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    ws.program("cp").arg("-a").arg(ws.cache().join("compiled")).arg(folder).outcome().succeeds();
}

#[cfg(unix)]
#[test]
fn a_cache_that_a_commit_or_another_user_could_fill_is_not_used() {
    use std::os::unix::fs::symlink;
    let ws = warmed();
    let chmod = |mode, path: &str| ws.program("chmod").args(["-R", mode]).arg(ws.outside(path)).outcome().succeeds();
    for folder in ["module/tfwasm", "repo/cache", "fine", "copied"] {
        plant(&ws, &ws.outside(folder));
    }
    for (parent, mode) in [("open", "777"), ("sticky", "1777")] {
        fs::create_dir(ws.outside(parent)).unwrap();
        chmod(mode, parent);
        plant(&ws, &ws.outside(parent).join("cache"));
    }
    ws.write(ws.outside("repo/.git"), "gitdir: elsewhere");
    let links = [("into", "repo/cache"), ("repo/out", "../fine"), ("through", "repo/out"), ("plain", "fine")];
    links.iter().for_each(|(link, target)| symlink(target, ws.outside(link)).unwrap());

    let unsafe_places = [
        ("TFWASM_CACHE", "tfwasm".into(), "the path is relative"),
        ("TFWASM_CACHE", ws.path("tfwasm"), "through the root module"),
        ("TFWASM_CACHE", ws.outside("into"), "through the checkout"),
        ("TFWASM_CACHE", ws.outside("through"), "through the checkout"),
        ("TFWASM_CACHE", ws.outside("open/cache"), "other users can write to"),
        #[cfg(target_os = "linux")]
        ("XDG_CACHE_HOME", ws.dir(), "through the root module"),
    ];
    for (variable, folder, cause) in unsafe_places {
        ws.unset("TFWASM_CACHE").env(variable, folder).plan().says(REFUSED).says(cause).says(HELLO_COMPILED);
    }
    for folder in ["sticky/cache", "plain", "module/../fine"] {
        ws.env("TFWASM_CACHE", ws.outside(folder)).plan().lacks(REFUSED).lacks(HELLO_COMPILED);
    }

    // A repository's files without its `.git`, as from an archive.
    chmod("go+rX", "copied");
    ws.env("TFWASM_CACHE", ws.outside("copied")).plan().says(HELLO_COMPILED);

    // The checkout is above the root module, and the warning needs no log.
    ws.write(ws.outside(".git/HEAD"), "").env("TFWASM_CACHE", ws.outside("fine")).unset("TF_LOG_PROVIDER");
    let from_above = ws.command(&["-chdir=module", "plan"]).current_dir(ws.outside("")).outcome();
    from_above.succeeds().says(REFUSED).says("through the checkout").says("Set TFWASM_CACHE");
}

#[cfg(target_os = "linux")]
#[test]
fn a_home_that_is_a_checkout_or_the_root_module_caches_in_the_temporary_folder() {
    let ws = warmed();
    ws.unset("TFWASM_CACHE").write(ws.home().join(".git/HEAD"), "");
    for home in [ws.home(), ws.dir()] {
        plant(&ws, &home.join(".cache/tfwasm"));
        ws.env("HOME", home).plan().says(HELLO_COMPILED).lacks("Warning");
        ws.plan().lacks(HELLO_COMPILED).lacks("Warning");
        fs::create_dir(ws.remove(ws.outside("tmp")).outside("tmp")).unwrap();
    }
    ws.env("TMPDIR", ws.dir()).plan().says(REFUSED).says(HELLO_COMPILED);
}

#[test]
fn a_cache_that_is_overwritten_in_place_does_not_disturb_a_run() {
    let ws = Workspace::new(Core::Terraform);
    let cache = ws.cache();
    // As `cp -a` leaves each file between opening it and filling it.
    let api = Api::start(move |request| {
        if request.path == "/overwrite" {
            files_under(&cache).iter().for_each(|entry| drop(File::create(entry).unwrap()));
        }
        Reply::text(200, "done")
    });
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url()).env("TF_LOG_PROVIDER", "debug");
    ws.cases("", json!({ "warm": send("GET a") })).result("warm");
    let later = json!({ "steps": send("GET a"), "depends_on": ["wasm_puppet_run.during"] });
    let cases = ws.cases("", json!({ "during": send("GET overwrite"), "later": later }));
    assert_eq!([&cases.result("during")["body"], &cases.result("later")["body"]], ["done"; 2]);
    cases.outcome.lacks("compiled plugins/");
}

#[cfg(all(unix, target_arch = "x86_64"))]
#[test]
fn a_run_that_ends_before_the_optimiser_does_gives_the_next_a_head_start() {
    let ws = Workspace::new(Core::Terraform);
    let limited = |limit: &str| format!("provider \"wasm\" {{\n puppet {{\n sandbox {{ max_cpu = {limit:?} }}\n}}\n}}");
    let entry = |kind: &str| files_under(&ws.cache()).into_iter().find(|file| file.extension().unwrap() == kind);
    // Optimising the puppet is reckoned at about 250 ms.
    ws.plugin("puppet").cases(&limited("1s"), json!({ "busy": step("loop", ()) })).failed("busy", &["CPU time"]);
    // A fast machine may have finished all the same.
    entry("optimized").map(|file| ws.remove(file));
    let note = fs::read(entry("called-in").unwrap()).unwrap();

    let run = |name: &str, step| format!("resource \"wasm_puppet_run\" {name:?} {{ steps = jsonencode([{step}]) }}");
    ws.config([limited("80ms"), run("brief", step("loop", ())), run("lasting", step("sleep", 600_000))].join("\n"));
    let mut apply = ws.remove("cases.tf.json").env("TF_LOG_PROVIDER", "debug").start(&["apply", "-auto-approve"]);
    apply.wait_for("compiled plugins/puppet.wasm (optimized)").interrupt();
    apply.finish().fails().says("more than 80ms of CPU time");
    assert!(fs::read(entry("called-in").unwrap()).unwrap().len() < note.len(), "the head start is given once");
}

#[test]
fn another_patch_release_of_wasmtime_compiles_again() {
    let lock = fs::read_to_string(tfwasm_tests::root().join("Cargo.lock")).unwrap();
    let version = lock.split("name = \"wasmtime\"\nversion = \"").nth(1).unwrap().split('"').next().unwrap();
    let other = format!("{}{}", &version[..version.len() - 1], if version.ends_with('0') { 1 } else { 0 });
    let ws = warmed();
    let rebuilt = ws.outside("rebuilt");
    fs::copy(artifacts::provider(), &rebuilt).unwrap();
    let edit = format!("s/{}/{other}/g", version.replace('.', "\\."));
    ws.program("sed").args(["-i.old", &edit]).arg(&rebuilt).env("LC_ALL", "C").outcome().succeeds();
    ws.add_to_mirror(WASM_ADDRESS, env!("CARGO_PKG_VERSION"), &rebuilt).remove(".terraform.lock.hcl");
    ws.plan().says(HELLO_COMPILED);
    ws.plan().lacks(HELLO_COMPILED);
}

#[cfg(unix)]
#[test]
fn ctrl_c_or_sigterm_ends_a_wait_for_the_compiler() {
    let ws = workspace(Core::Terraform);
    plan_shows(&ws, "1.0.0");
    // A lock that is held stands for a compiler that takes a minute.
    let (locks, entries): (Vec<_>, Vec<_>) =
        files_under(&ws.cache()).into_iter().partition(|file| file.extension().unwrap() == "lock");
    entries.iter().for_each(|entry| fs::remove_file(entry).unwrap());
    let lock = File::open(&locks[0]).unwrap();
    lock.lock().unwrap();

    for signal in [tfwasm_tests::Running::interrupt, tfwasm_tests::Running::terminate] {
        let mut plan = ws.start(&["plan"]);
        signal(plan.wait_for("waiting for another process to compile"));
        let interrupted = Instant::now();
        plan.finish().fails().says("interrupted before it was compiled");
        assert!(interrupted.elapsed() < Duration::from_secs(30));
    }
}
