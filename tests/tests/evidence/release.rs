//! Plugins that were built with the first release keep working, and gain the host's checks.

use crate::{Scene, page};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use tfwasm_tests::{Core, Reply, json, root, tools};
use xtask::shell::CommandExt;

const RELEASE: &str = "cce6737";

/// Where that commit's plugins are, built from the repository's history.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let dir = root().join("target/releases").join(RELEASE);
    std::fs::create_dir_all(&dir).unwrap();
    let archive = dir.join("source.tar");
    Command::new("git")
        .current_dir(root())
        .args(["archive", RELEASE, "--output"])
        .arg(&archive)
        .run()
        .expect("the history");
    Command::new("tar").current_dir(&dir).arg("-xf").arg(archive).run().unwrap();
    let mut cargo = tools::guest_cargo().unwrap();
    cargo.current_dir(dir.join("guests")).env("CARGO_TARGET_DIR", dir.join("target"));
    cargo
        .args(["build", "--quiet", "--release", "--target=wasm32-wasip2", "-p=inventory-plugin", "-p=rest-plugin"])
        .run()
        .unwrap();
    dir.join("target/wasm32-wasip2/release")
});

fn released(plugin: &str, hcl: &str) -> Scene {
    let scene = Scene::with_api(Core::Terraform, plugin);
    scene.ws.write("plugins/old.wasm", std::fs::read(BUILT.join(format!("{plugin}_plugin.wasm"))).unwrap());
    scene.ws.env(&format!("{}_ENDPOINT", plugin.to_uppercase()), scene.api.url()).config(hcl);
    scene
}

#[test]
fn the_released_inventory_keeps_its_state() {
    let scene = released("inventory", r#"resource "wasm_inventory_shelf" "a" { room = "attic" }"#);
    let shelves = tfwasm_tests::Collection::new("/shelves");
    let served = shelves.clone();
    scene.answer(move |request, _| Some(served.handle(request))).ws.apply();
    scene.ws.run(&["plan", "-destroy", "-out=destroy"]).succeeds();
    assert_eq!(scene.take_log(), ["POST /shelves", "GET /shelves/1"]);

    scene.answer(|_, _| Some(page(200))).ws.run(&["apply", "destroy"]).fails().says("with a web page");
    scene.answer(|_, _| Some(page(404))).ws.apply_fails().says("Cannot tell whether");
    scene.answer(|_, _| Some(Reply::json(200, json!({"id": "99", "room": "attic", "slots": 10}))));
    scene.ws.apply_fails().says("another object");
    assert_eq!(scene.ws.attributes("wasm_inventory_shelf.a")["id"], "1");

    shelves.remove("1");
    scene.answer(move |request, _| Some(shelves.handle(request))).ws.apply().says("1 added");
}

#[test]
fn the_released_rest_leaves_another_teams_object_alone_and_follows_renames() {
    let hcl = "resource \"wasm_rest_object\" \"a\" {\npath = \"/things\"\nbody = { id = \"one\", size = 1 }\n}";
    let scene = released("rest", hcl);
    let theirs = scene.things.insert(json!({"id": "one", "size": 9}));
    for refusal in
        [|| page(200), || Reply::json(200, json!({"ok": false})), || Reply::json(200, json!({"error": "taken"}))]
    {
        scene.answer(move |request, _| (request.method == "POST").then(refusal)).ws.apply_fails().says("answered 200");
        assert_eq!((scene.things.all(), scene.ws.addresses().len()), (vec![theirs.clone()], 0));
    }

    scene.behave().things.remove("one");
    scene.ws.apply();
    scene.answer(|request, _| (request.method == "PUT").then(|| Reply::json(200, json!({"ok": false}))));
    scene.ws.edit("main.tf", "size = 1", "size = 2").apply_fails().says("the change was not made");

    scene.things.remove("one");
    scene.things.insert(json!({"id": "two", "size": 2}));
    scene.answer(|request, _| {
        (request.path == "/things/one").then(|| Reply::status(301).header("Location", "/things/two"))
    });
    scene.ws.run(&["apply", "-refresh-only", "-auto-approve"]).succeeds();
    assert_eq!(scene.ws.attributes("wasm_rest_object.a")["location"], "/things/two");
}
