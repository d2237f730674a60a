//! `tfwasm update-sdk`, on projects of the first release and on edited ones.

use crate::{build_and_create, in_folder};
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use tfwasm_tests::{Core, Launch, Workspace, artifacts, files_under, json, root, tools};

const RELEASE: &str = "cce6737";

/// Writes `old/` as that release's `tfwasm new old` did, from the repository's history.
fn released_project(language: &str) -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    let (archive, source) = (ws.outside("release.tar"), ws.outside("release"));
    Command::new("git").current_dir(root()).args(["archive", RELEASE, "--output"]).arg(&archive).outcome().succeeds();
    fs::create_dir(&source).unwrap();
    ws.program("tar").arg("-xf").arg(archive).current_dir(&source).outcome().succeeds();

    let parts: &[(&str, &str)] = match language {
        "python" => &[
            ("guests/python/template", ""),
            ("guests/python/tfwasm", "tfwasm"),
            ("wit/plugin.wit", "tfwasm/component/plugin.wit"),
            ("LICENSE-MIT", "tfwasm/LICENSE"),
        ],
        "typescript" => &[
            ("guests/typescript/template", ""),
            ("guests/typescript/tsconfig.json", "tsconfig.json"),
            ("guests/typescript/tfwasm", "tfwasm"),
            ("wit/plugin.wit", "tfwasm/component/wit/deps/tfwasm/plugin.wit"),
            ("LICENSE-MIT", "tfwasm/LICENSE"),
        ],
        _ => &[
            ("host/src/cli/new/Cargo.toml.in", "Cargo.toml"),
            ("guests/Cargo.lock", "Cargo.lock"),
            ("guests/plugins/inventory/src", "src"),
            ("guests/sdk/src", "vendor/tfwasm-sdk/src"),
            ("guests/derive/src", "vendor/tfwasm-derive/src"),
            ("wit/src", "vendor/tfwasm-model/src"),
            ("wit/plugin.wit", "vendor/tfwasm-model/plugin.wit"),
            ("LICENSE-MIT", "vendor/LICENSE"),
        ],
    };
    for (from, to) in parts {
        let (from, is_sdk) = (source.join(from), to.starts_with("tfwasm") || to.starts_with("vendor"));
        for file in if from.is_dir() { files_under(&from) } else { vec![from.clone()] } {
            let mut text = ws.read(&file);
            if !is_sdk {
                text = text.replace("\"inventory\"", "\"old\"").replace("{name}", "old");
                text = text.replace("\"../tfwasm/", "\"./tfwasm/");
            }
            ws.write(
                ws.path("old").join(to).iter().chain(file.strip_prefix(&from).unwrap()).collect::<PathBuf>(),
                text,
            );
        }
    }
    for name in ["tfwasm-sdk", "tfwasm-derive", "tfwasm-model"].into_iter().filter(|_| language == "rust") {
        let manifest = ws.read(root().join(format!("tests/fixtures/sdk-0.1.0/{name}.toml")));
        ws.write(format!("old/vendor/{name}/Cargo.toml"), manifest);
    }
    ws
}

fn contents(ws: &Workspace, folder: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let folder = ws.path(folder);
    let entry = |file: PathBuf| (file.strip_prefix(&folder).unwrap().to_owned(), fs::read(&file).unwrap());
    files_under(&folder).into_iter().map(entry).collect()
}

/// The project builds before and after, gets a new project's SDK, and keeps every other file as it was.
fn builds_before_and_after(ws: &Workspace, language: &str, sdk: &str, upgrade_tools: impl FnOnce()) {
    let shelf = json!({"id": "1", "room": "attic", "slots": 10});
    assert_eq!(build_and_create(ws, "old"), shelf);

    let before = contents(ws, "old");
    in_folder(ws, "old", &["update-sdk"]).succeeds().says("Updated the SDK").lacks("Kept your version");
    let after = contents(ws, "old");
    for (path, content) in before.iter().filter(|(path, _)| !path.starts_with(sdk)) {
        assert!(after[path] == *content, "{} changed", path.display());
    }
    ws.tfwasm(&["new", "fresh", "--lang", language]).succeeds();
    let mut updated = contents(ws, &format!("old/{sdk}"));
    updated.retain(|path, _| path.extension().is_none_or(|extension| extension != "pyc"));
    assert!(updated == contents(ws, &format!("fresh/{sdk}")), "{:?}", updated.keys());

    upgrade_tools();
    assert_eq!(build_and_create(ws, "old"), shelf);
    in_folder(ws, "old", &["update-sdk"]).succeeds().says("is up to date");
}

#[test]
fn a_rust_project_of_the_release() {
    builds_before_and_after(released_project("rust").rust(), "rust", "vendor", || ());
}

#[test]
fn a_python_project_of_the_release() {
    let ws = released_project("python");
    let is_refused = |remedy| _ = in_folder(&ws, "old", &["build"]).fails().says(remedy);
    ws.tool(tools::COMPONENTIZE_PY);
    is_refused("Run `tfwasm update-sdk`");
    builds_before_and_after(ws.tool(tools::OLD_COMPONENTIZE_PY), "python", "tfwasm", || {
        is_refused("pip install componentize-py==");
        ws.tool(tools::COMPONENTIZE_PY);
    });
    assert!(ws.read("old/pyproject.toml").contains("name = \"old-plugin\""));
    let mut tests = ws.program("python3");
    tests.args(["-m", "unittest"]).current_dir(ws.path("old")).outcome().succeeds().says("Ran 1 test");
}

#[test]
fn a_typescript_project_of_the_release() {
    let ws = released_project("typescript");
    builds_before_and_after(ws.tool(tools::JCO).tool(tools::TSC), "typescript", "tfwasm", || ());
    let types = artifacts::tool(tools::NODE_TYPES);
    ws.program("tsc").arg("--typeRoots").arg(types).current_dir(ws.path("old")).outcome().succeeds();
    let mut tests = ws.program("node");
    tests.args(["--test", "build/plugin.test.js"]).current_dir(ws.path("old")).outcome().succeeds().says("pass 1");
}

#[test]
fn an_update_loses_nothing_of_the_users() {
    let ws = released_project("python");
    let edited = ws.read("old/tfwasm/http.py") + "# Mine.\n";
    let mine = [
        ("old/tfwasm/http.py", &*edited),
        ("old/tfwasm/http.py.orig", "an earlier copy"),
        ("old/tfwasm/helpers.py", "a file of my own"),
        ("old/tfwasm/union.py", "one whose name the SDK has since taken"),
        ("old/pyproject.toml", "[project]\nname = \"mine\"\n"),
    ];
    mine.iter().for_each(|(path, text)| _ = ws.write(path, text));
    ws.write("old/tfwasm/context.py", format!("\u{feff}{}", ws.read("old/tfwasm/context.py").replace('\n', "\r\n")));

    // The SDK has a plugin.py too.
    let outcome = in_folder(&ws, "old/tfwasm", &["update-sdk"]).succeeds().lacks("context.py");
    outcome.says("Kept your version of tfwasm/http.py as http.py.2.orig").says("tfwasm/union.py as union.py.orig");
    let now =
        ["tfwasm/http.py.2.orig", "tfwasm/http.py.orig", "tfwasm/helpers.py", "tfwasm/union.py.orig", "pyproject.toml"];
    assert_eq!(now.map(|path| ws.read(format!("old/{path}"))), mine.map(|(_, text)| text));
    assert_eq!(ws.read("old/tfwasm/http.py"), ws.read(root().join("guests/python/tfwasm/http.py")));
}

#[test]
fn an_update_drops_what_the_sdk_no_longer_has_and_restores_what_is_missing() {
    let ws = Workspace::new(Core::Terraform);
    ws.tfwasm(&["new", "depot", "--lang", "typescript"]).succeeds();
    let (fresh, record) = (contents(&ws, "depot"), "depot/tfwasm/tfwasm-sdk.toml");
    // That is the digest of no bytes.
    ws.write("depot/tfwasm/gone/empty.ts", "").edit(
        record,
        "[files]",
        "[files]\n\"gone/empty.ts\" = \"e3b0c44298fc1c14\"",
    );
    in_folder(&ws, "depot/example", &["update-sdk"]).succeeds().says("Updated");
    assert!(contents(&ws, "depot") == fresh && !ws.path("depot/tfwasm/gone").exists());

    ws.remove("depot/tfwasm");
    in_folder(&ws, "depot", &["build"]).fails().says("`tfwasm update-sdk`");
    in_folder(&ws, "depot", &["update-sdk"]).succeeds();
    assert!(contents(&ws, "depot") == fresh);
}

#[test]
fn an_update_that_would_be_wrong_changes_nothing() {
    let ws = Workspace::new(Core::Terraform);
    ws.tfwasm(&["new", "depot"]).succeeds();
    ws.write("other/Cargo.toml", "[package]\nname = \"other\"\n")
        .tfwasm(&["new", "plain", "--lang", "yaml"])
        .succeeds();
    let record = "depot/vendor/tfwasm-sdk.toml";
    for (text, cause) in [
        ("version = \"99.0.0\"\n[files]", "Upgrade tfwasm"),
        ("version = \"0.1.0\"\n[files]\n\"../src/lib.rs\" = \"0\"", "is not in the SDK's folder"),
        ("<<<<<<< HEAD", "Restore it from version control, or delete it"),
    ] {
        let before = contents(ws.write(record, text), "");
        in_folder(&ws, "depot", &["update-sdk"]).fails().says(cause);
        in_folder(&ws, "other", &["update-sdk"]).fails().says("does not use a copy of the SDK");
        in_folder(&ws, "plain", &["update-sdk"]).succeeds().says("has no SDK");
        assert!(contents(&ws, "") == before);
    }
}
