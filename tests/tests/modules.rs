//! Plugins that modules carry.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use tfwasm_tests::artifacts::{self, blank_plugin, patched};
use tfwasm_tests::{Api, Core, Launch, Outcome, Value, WASM_ADDRESS, Workspace, json, under_both};

under_both!(
    a_module_from_git_brings_functions_at_once_and_resources_for_one_command,
    the_root_wins_and_is_led_to_a_newer_build,
    nested_and_local_modules_may_carry_the_same_file_but_not_two_of_one_name,
);

const CALL: &str = r#"output "port" { value = provider::wasm::url_parse("a:81").port }"#;

fn built(name: &str) -> Vec<u8> {
    fs::read(artifacts::plugin(name)).unwrap()
}

/// A plugin whose resource has these attributes beside its id.
fn kit(version: &str, attributes: &[&str], functions: &[&str]) -> Vec<u8> {
    let attribute = |name: &&str| json!({"name": name, "type": "string", "optional": true});
    let id = json!({"name": "id", "type": "string", "required": true});
    let attributes: Value = attributes.iter().map(attribute).chain([id]).collect();
    let functions: Value = functions.iter().map(|name| json!({"name": name, "returns": "dynamic"})).collect();
    let resources = json!([{"name": "box", "attributes": attributes}]);
    blank_plugin(json!({"name": "kit", "version": version, "resources": resources, "functions": functions}))
}

fn module(ws: &Workspace, dir: &str, hcl: &str) {
    let versions = format!("terraform {{\n required_providers {{\n wasm = {{ source = {WASM_ADDRESS:?} }}\n }}\n}}\n");
    ws.write(format!("{dir}/main.tf"), versions + hcl);
}

fn calling(name: &str, source: &str) -> String {
    format!("module {name:?} {{ source = {source:?} }}\n")
}

fn shell(ws: &Workspace, script: &str) -> Outcome {
    ws.program("sh").args(["-ec", script]).outcome().succeeds()
}

/// Pastes into a shell the last command that a diagnostic gave.
fn follow(ws: &Workspace, outcome: &Outcome) -> Outcome {
    let mut lines = outcome.stdout.lines().chain(outcome.stderr.lines());
    let line = lines.rfind(|line| line.contains("  tfwasm add ")).unwrap_or_else(|| panic!("no command in {outcome}"));
    shell(ws, line.trim_start_matches('│'))
}

fn a_module_from_git_brings_functions_at_once_and_resources_for_one_command(core: Core) {
    let (ws, (api, shelves)) = (Workspace::new(core), Api::crud("/shelves"));
    let shelf = r#"resource "wasm_inventory_shelf" "s" { room = "attic" }"#;
    module(&ws, "../repo", CALL);
    module(&ws, "../repo/shelf", shelf);
    ws.write("../repo/plugins/url.wasm", built("url"));
    ws.write("../repo/shelf/plugins/it's $(touch pwned) `touch pwned`; é.wasm", built("inventory"));
    shell(&ws, "cd ../repo; git init -q; git add .; git -c user.name=t -c user.email=t@example.com commit -qm one");
    let url = format!("git::file://{}", ws.outside("repo").display());
    ws.env("INVENTORY_ENDPOINT", api.url()).env("INVENTORY_TOKEN", "t0ken-5521");

    let functions = calling("net", &url) + "output \"port\" { value = module.net.port }\n";
    ws.config(&functions).apply();
    assert_eq!(ws.output("port"), "81");

    let both = functions + &calling("store", &format!("{url}//shelf"));
    ws.config(&both).init();
    let refused = ws.apply_fails().says("module.store carries version").says("add '.terraform/modules/store/shelf/");
    let block = format!("provider \"wasm\" {{\n inventory {{ endpoint = {:?} }}\n}}\n", api.url());
    ws.config(both + &block).apply_fails().says("The plugin inventory has not been added").says("tfwasm add");
    ws.tfwasm(&["inspect"]).succeeds().says("module.store, so it serves only functions");
    assert!(api.log().is_empty() && !ws.path("plugins").exists());

    follow(&ws, &refused).says("Added inventory");
    assert!(ws.read("plugins/plugins.lock").contains("[plugins.inventory]") && !ws.path("pwned").exists());
    ws.apply().says("1 added").lacks("Warning");

    ws.config(block).remove("../repo").remove(".terraform").init();
    ws.apply().says("1 destroyed");
    assert!(shelves.all().is_empty());
}

fn the_root_wins_and_is_led_to_a_newer_build(core: Core) {
    let ws = Workspace::new(core);
    ws.write("../old.wasm", kit("1.9.0", &[], &["about"])).tfwasm(&["add", "../old.wasm"]).succeeds();
    ws.write("m/plugins/kit.wasm", kit("1.10.0", &["color"], &["about", "more"]));
    ws.write("older/plugins/kit.wasm", kit("1.2.0", &["size"], &[]));
    let root = calling("m", "./m") + &calling("older", "./older") + "output \"v\" { value = module.m.v }\n";
    let using = |function: &str, resource: &str| {
        let call = format!("output \"v\" {{ value = provider::wasm::kit_{function}().version }}\n");
        module(&ws, "m", &format!("{call}resource \"wasm_kit_box\" \"b\" {{\n id = \"b\"\n{resource}\n}}"));
    };
    let hint = "version 1.9.0, is the one in use. module.m carries version 1.10.0, which adds box.color, more.";
    module(&ws, "older", "");

    using("about", "");
    ws.config(&root).apply().says(hint).lacks("module.older");
    assert_eq!(ws.output("v"), "1.9.0");
    ws.tfwasm(&["inspect"]).succeeds().says(hint).lacks("kit_more");

    using("more", "");
    ws.plan_fails().says("The plugin kit is too old to have more").says(hint);

    using("more", r#"color = "red""#);
    let valid = r#"resource "wasm_kit_box" "valid" { id = "v" }"#;
    ws.config(root.clone() + valid).plan_fails().says("Unsupported argument").says(hint);
    ws.config(root + "provider \"wasm\" {\n kit {}\n}\n");
    let refused = ws.plan_fails().says(r#"An argument named "color" is not expected"#).says(hint);
    follow(&ws, &refused);
    ws.apply().lacks("Warning");
    assert_eq!(ws.output("v"), "1.10.0");

    ws.write("m/plugins/kit.wasm", kit("1.10.0", &["color", "lid"], &["about", "more"]));
    ws.tfwasm(&["inspect"]).succeeds().says("carries version 1.10.0, which adds box.lid.");
}

fn nested_and_local_modules_may_carry_the_same_file_but_not_two_of_one_name(core: Core) {
    let ws = Workspace::new(core);
    let one = kit("1.0.0", &[], &["about"]);
    ws.env("TF_DATA_DIR", ws.outside("data dir")).write("-a/plugins/kit.wasm", &one);
    ws.write("../b/inner/plugins/copy.wasm", &one).write("../b/inner/plugins/url.wasm", built("url"));
    module(&ws, "-a", "");
    module(&ws, "../b", &calling("inner", "./inner"));
    module(&ws, "../b/inner", CALL);
    let modules = calling("a", "./-a") + &calling("again", "./-a") + &calling("b", "../b");
    let using = |function| format!("{modules}output \"v\" {{ value = provider::wasm::kit_{function}().version }}");
    ws.config(using("about")).plan().says(r#"v = "1.0.0""#);

    ws.write("../b/inner/plugins/copy.wasm", kit("2.0.0", &[], &["more"]));
    ws.config(&modules).plan();
    let both = "module.a carries version 1.0.0, and module.b.module.inner carries version 2.0.0";
    ws.config(using("about")).plan_fails().says(both).says("tfwasm add ./-a/plugins/kit.wasm");
    let refused = ws.config(using("more")).plan_fails().says(both);
    follow(&ws, &refused);
    ws.plan().says(r#"v = "2.0.0""#);
}

#[test]
fn a_bad_file_in_a_module_stops_nothing() {
    let (ws, good) = (Workspace::new(Core::Terraform), kit("1.0.0", &[], &[]));
    let wide = artifacts::declaring("blank", json!({"description": "x".repeat(4 << 20)}));
    let files = [
        ("filter", b"\0asm\x01\0\0\0".to_vec(), "it is a core WebAssembly module"),
        ("pointer", "version https://git-lfs.github.com/spec/v1\n".into(), "it is a Git LFS pointer"),
        ("cut", built("url")[..20_000].into(), "it is cut short"),
        ("other", patched(&good, "tfwasm:plugin", "others:plugin"), "it is a component but not a tfwasm plugin"),
        ("invalid", blank_plugin(json!({"name": "alias"})), "its schema is invalid"),
        ("wide", wide, "its manifest passes the limit of 4 MiB"),
        ("new\nline", good, "its path could not be shown"),
        ("huge", Vec::new(), "it is larger than the limit"),
    ];
    for (name, bytes, _) in &files {
        ws.write(format!("m/plugins/{name}.wasm"), bytes);
    }
    File::create(ws.path("m/plugins/huge.wasm")).unwrap().set_len(1 << 30).unwrap();
    shell(&ws, "mkfifo m/plugins/pipe.wasm m/plugins/plugins.lock; ln -s nowhere m/plugins/link.wasm");
    module(&ws, "m", "");
    let refused = ws.config(calling("m", "./m") + CALL).plan_fails().says("No plugins were found");
    files.iter().fold(refused, |outcome, (name, _, cause)| outcome.says(format!("{name}.wasm: {cause}")));

    ws.write("m/plugins/url.wasm", built("url")).plan().says(r#"port = "81""#).lacks("Warning");
    ws.tfwasm(&["inspect"]).succeeds().says("pointer.wasm: it is a Git LFS pointer");
}

#[test]
fn the_policy_and_a_modules_lock_bind_its_plugins_when_they_are_used() {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("hello").write("../url.wasm", built("url"));
    ws.tfwasm(&["add", "--dir", "m/plugins", "../url.wasm"]).succeeds();
    ws.write("m/plugins/unstamped.wasm", kit("1.0.0", &[], &["about"]));
    module(&ws, "m", "");
    let digest = |file: &str| format!("sha256:{}", &shell(&ws, &format!("sha256sum {file}")).stdout[..64]);
    let (hello, url) = (digest("plugins/hello.wasm"), digest("../url.wasm"));
    let unused = calling("m", "./m") + "resource \"wasm_hello_greeting\" \"g\" { name = \"World\" }\n";

    ws.write("../policy.toml", format!("plugins = [{hello:?}]")).env("TFWASM_POLICY", ws.outside("policy.toml"));
    ws.config(&unused).plan().says("1 to add");
    ws.tfwasm(&["inspect"]).succeeds().says("unstamped.wasm: the runner's policy does not allow").lacks("kit_about");
    ws.config(unused.clone() + CALL).plan_fails().says(format!("does not allow a plugin with the digest {url}"));
    ws.write("../policy.toml", format!("plugins = [{hello:?}, {url:?}]")).plan().says(r#"port = "81""#);

    ws.edit("m/plugins/plugins.lock", &url, &hello).plan_fails().says("is not the one in m/plugins/plugins.lock");
    ws.config(unused).plan().says("1 to add");
}

#[test]
fn a_modules_plugins_folder_cannot_be_granted() {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("file").write("m/plugins/url.wasm", built("url")).write("m/data/a.txt", "text");
    module(&ws, "m", "");
    module(&ws, "linked", "");
    // A module must not be able to bar other folders.
    symlink(ws.path("m/data"), ws.path("linked/plugins")).unwrap();
    let granting = |dir: &str| {
        let block = format!("provider \"wasm\" {{\n file {{\n sandbox {{ write_dirs = [{dir:?}] }}\n }}\n}}\n");
        let read = r#"data "wasm_file_text" "a" { path = "m/data/a.txt" }"#;
        ws.config(calling("m", "./m") + &calling("linked", "./linked") + &block + read)
    };
    granting("m").plan_fails().says("it contains a module's plugins folder");
    granting("m/plugins/sub").plan_fails().says("it lies within a module's plugins folder");
    granting("m/data").plan();
}

#[test]
fn a_provider_with_a_plugins_name_finds_it_in_a_module() {
    let ws = Workspace::empty_mirror(Core::Terraform);
    ws.provider("example.com/acme/url", "1.0.0").write("m/main.tf", "").write("m/plugins/url.wasm", built("url"));
    let call = calling("m", "./m") + &CALL.replace("wasm::url_", "url::");
    ws.config(&call).plan().says(r#"port = "81""#);
    ws.config(call + "\ndata \"url_parts\" \"p\" { url = \"a:81\" }");
    ws.plan_fails().says("tfwasm add m/plugins/url.wasm");
}
