//! The same plugin in Rust, Python and TypeScript, from `tfwasm new` to `tfwasm test`.

use tfwasm_tests::{Api, Core, Launch, Outcome, Workspace, json, tools};

fn in_project(ws: &Workspace, args: &[&str]) -> Outcome {
    ws.tfwasm_command(args).current_dir(ws.path("depot")).outcome()
}

/// Builds the project and takes it through its whole life. Returns all that it declares.
fn build_and_test(ws: &Workspace) -> tfwasm_tests::Value {
    in_project(ws, &["build"]).succeeds().says("depot.wasm");

    let (api, shelves) = Api::crud("/shelves");
    ws.write("depot/example/update.tfvars", "slots = 30\n");
    in_project(ws, &["test", "--var", &format!("endpoint={}", api.url())]).succeeds();
    let (post, put) = ("POST /shelves", "PUT /shelves/1");
    assert_eq!(api.writes(), [post, put, put, put, "DELETE /shelves/1", post, "DELETE /shelves/2"]);
    let requests = api.requests();
    let bodies: Vec<_> = requests.iter().filter(|request| !request.text().is_empty()).map(|r| r.json()).collect();
    assert_eq!(bodies, [12, 30, 12, 30, 30].map(|slots| json!({"room": "attic", "slots": slots})));
    assert!(shelves.all().is_empty());

    ws.env("TFWASM_PLUGINS", ws.path("depot/example/plugins")).config("");
    ws.run(&["providers", "schema", "-json"]).succeeds().json()
}

fn project(language: &str) -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.tfwasm(&["new", "depot", "--lang", language]).succeeds();
    ws
}

fn assert_names_the_missing_tool(ws: &Workspace, command: &str) {
    let mut build = ws.tfwasm_command(&["build"]);
    build.current_dir(ws.path("depot")).env("PATH", "").outcome().fails().says("is not on PATH").says(command);
}

/// These toolchains give other bytes each time.
fn assert_records_its_sources(ws: &Workspace, file: &str) {
    let (file, check) =
        (format!("depot/{file}"), || in_project(ws, &["build", "--check", "example/plugins/depot.wasm"]));
    ws.write(&file, format!("\u{feff}{}", ws.read(&file).replace('\n', "\r\n"))).write("depot/README.md", "");
    check().succeeds();
    ws.edit(&file, "shelves", "racks").write("depot/rooms.csv", "");
    check().fails().says(format!("{} has changed, rooms.csv is new", &file["depot/".len()..]));
}

fn rust() -> tfwasm_tests::Value {
    build_and_test(project("rust").rust())
}

fn python() -> tfwasm_tests::Value {
    let ws = project("python");
    assert_names_the_missing_tool(&ws, "pip install componentize-py");
    ws.program("python3")
        .args(["-m", "unittest"])
        .current_dir(ws.path("depot"))
        .outcome()
        .succeeds()
        .says("Ran 1 test");
    let schema = build_and_test(ws.tool(tools::COMPONENTIZE_PY));
    // Each start reads the whole file. With what no call reaches, it would be over 19 MB.
    let size = ws.path("depot/example/plugins/depot.wasm").metadata().unwrap().len();
    assert_records_its_sources(&ws, "plugin.py");
    assert!(size < 18_000_000, "{size} bytes");
    schema
}

fn typescript() -> tfwasm_tests::Value {
    let ws = project("typescript");
    assert_names_the_missing_tool(&ws, "npm install");
    let types = tfwasm_tests::artifacts::tool(tools::NODE_TYPES);
    let project = ws.tool(tools::TSC).path("depot");
    ws.program("tsc").arg("--typeRoots").arg(types).current_dir(&project).outcome().succeeds();
    ws.program("node")
        .args(["--test", "build/plugin.test.js"])
        .current_dir(&project)
        .outcome()
        .succeeds()
        .says("pass 1");
    assert_explains_mistakes(ws.tool(tools::JCO));
    let schema = build_and_test(&ws);
    assert_records_its_sources(&ws, "plugin.ts");
    schema
}

fn assert_explains_mistakes(ws: &Workspace) {
    let sound = ws.read("depot/plugin.ts");
    for (first_line, explanation) in [
        ("const sizes = { a: 1 b: 2 };", "[ plugin.ts:1:22 ]"),
        (
            r#"import "left-pad/index.js";"#,
            "plugin.ts imports left-pad/index.js, which is not installed. Run `npm install left-pad`",
        ),
        (r#"import fs from "node:fs"; console.log(fs);"#, "plugin.ts imports node:fs, which needs an operating system"),
        ("t.list(t.string().sensitive());", "not on its element at plugin.ts:1"),
    ] {
        ws.write("depot/plugin.ts", format!("{first_line}\n{sound}"));
        let refused = in_project(ws, &["build"]).fails().says(explanation).lacks("node_modules").lacks("../");
        assert!(refused.stderr.lines().count() < 15, "{refused}");
    }
    ws.write("depot/plugin.ts", sound);
}

#[test]
fn a_new_plugin_passes_its_tests_and_has_one_schema_in_every_language() {
    let [rust, python, typescript] =
        [rust, python, typescript].map(std::thread::spawn).map(|language| language.join().unwrap());
    assert!(rust.to_string().contains("wasm_depot_shelf"), "{rust}");
    assert_eq!(python, rust);
    assert_eq!(typescript, rust);
}
