//! The configurations in `examples/`. Those that need a real server run beside their plugin's tests.

use tfwasm_tests::{Api, Core, Reply, Value, Workspace, json, root, under_both};

under_both!(hello, example, url, file, inventory);

/// Applies, checks the outputs, plans nothing and destroys.
#[track_caller]
fn run(ws: &Workspace, outputs: Value) {
    ws.apply();
    for (name, value) in outputs.as_object().unwrap() {
        assert_eq!(&ws.output(name), value);
    }
    ws.assert_empty_plan();
    ws.destroy();
}

fn hello(core: Core) {
    run(Workspace::new(core).example("hello").plugin("hello"), json!({ "message": "Hello, World!" }));
}

fn example(core: Core) {
    let uuids = || json!(["00000000-0000-1000-8000-000000000000"]);
    let (api, ws) = (Api::start(move |_| Reply::json(200, uuids())), Workspace::empty_mirror(core));
    ws.provider("terraform-example.com/exampleprovider/example", "1.0.0").env("EXAMPLE_ENDPOINT", api.url());
    run(ws.example("example").plugin("example"), json!({ "uuids": uuids() }));
}

fn url(core: Core) {
    run(Workspace::new(core).example("url").plugin("url"), json!({ "host": "blog.example.com", "port": "6379" }));
}

fn file(core: Core) {
    let ws = Workspace::new(core);
    run(ws.example("file").plugin("file"), json!({ "content": "Written from a sandbox.\n" }));
    assert!(ws.path("out").is_dir() && !ws.path("out/note.txt").exists());
}

fn inventory(core: Core) {
    let ((api, shelves), ws) = (Api::crud("/shelves"), Workspace::new(core));
    run(ws.example("inventory").plugin("inventory").env("INVENTORY_ENDPOINT", api.url()), json!({ "id": "1" }));
    assert!(shelves.all().is_empty());
}

/// Those that need a server are applied beside their plugin's tests. One that no test names must still be valid.
#[test]
fn every_example_is_valid_for_its_plugin() {
    for example in xtask::shell::entries(&root().join("examples")).iter().filter(|path| path.is_dir()) {
        let (name, ws) = (example.file_name().unwrap().to_str().unwrap(), Workspace::new(Core::Terraform));
        ws.example(name).plugin(name).provider("terraform-example.com/exampleprovider/example", "1.0.0");
        ws.provider(&format!("tfwasm.local/tfwasm/{name}"), env!("CARGO_PKG_VERSION"));
        ws.run(&["validate"]).succeeds().says("The configuration is valid");
    }
}
