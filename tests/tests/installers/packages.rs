//! The wheel and the npm package, installed from their files by a user who is not root and has no Rust.

use crate::{build_and_create, build_and_create_at, dependencies, in_folder, shipped, with_registries};
use std::path::{Path, PathBuf};
use std::{env, fs};
use tfwasm_tests::{Api, Core, Launch, Reply, Workspace, artifacts, json, root, tools};
use xtask::build::Profile;
use xtask::packages::{self, Files};
use xtask::platform::Platform;

type Pack = fn(Platform, Profile, &Files, &Path) -> anyhow::Result<PathBuf>;

/// A machine with Terraform, Python and Node.js, and the package that was downloaded to it.
fn newcomer(pack: Pack) -> (Workspace, PathBuf) {
    let rest = artifacts::plugin("rest");
    artifacts::engine();
    let (ws, platform, profile) =
        (Workspace::unprivileged(Core::Terraform), Platform::native().unwrap(), Profile::inherited());
    let mut release = xtask::dist::files(platform, profile).unwrap();
    // One plugin stands for all, which would each have to be built.
    release.retain(|name, file| !name.starts_with("plugins/") || *file == rest);
    let package = pack(platform, profile, &release, &ws.home()).unwrap();

    ws.remove(ws.outside("bin/tfwasm")).remove(ws.outside("bin/terraform-provider-wasm"));
    let has_no_tool = |folder: &PathBuf| {
        !["cargo", "rustc", "componentize-py", "jco", "tfwasm"].iter().any(|tool| folder.join(tool).exists())
    };
    let path = env::var_os("PATH").unwrap();
    let path = [ws.outside("bin")].into_iter().chain(env::split_paths(&path).filter(has_no_tool));
    ws.env("PATH", env::join_paths(path).unwrap());
    assert_ne!(ws.program("id").arg("-u").outcome().succeeds().stdout.trim(), "0");
    with_registries(&ws);
    (ws, package)
}

/// Makes `tfwasm` run a command, and puts nothing else of its installation on `PATH`.
fn define_tfwasm(ws: &Workspace, command: &str) {
    let draft = ws.outside("tfwasm.sh");
    ws.write(&draft, format!("#!/bin/sh\nexec {command} \"$@\"\n"));
    ws.program("install").arg(draft).arg(ws.outside("bin/tfwasm")).outcome().succeeds();
}

/// The main job and a plugin with no code, neither of which needs a registry.
fn use_without_code(ws: &Workspace) {
    let dead_end = Api::start(|_| Reply::status(502));
    ws.env("HTTPS_PROXY", dead_end.url()).env("NO_PROXY", "127.0.0.1");
    ws.tfwasm(&["install"]).succeeds();
    ws.tfwasm(&["add", "rest"]).succeeds().lacks("Compiling");
    shipped::apply_with_rest(ws);
    assert_eq!(ws.tfwasm(&["no-such-command"]).status.code(), Some(2));

    let rack = json!({"content": {"application/json": {"schema": {"required": ["room"], "properties": {
        "id": {"type": "string", "readOnly": true}, "room": {"type": "string"}}}}}});
    let paths = json!({
        "/racks": {"post": {"requestBody": rack, "responses": {"201": rack}}},
        "/racks/{id}": {"get": {"responses": {"200": rack}}, "delete": {"responses": {"204": {}}}},
    });
    ws.write("the api.json", json!({"openapi": "3.1.0", "info": {"title": "Racks"}, "paths": paths}).to_string());
    ws.tfwasm(&["new", "forge", "--openapi", "the api.json"]).succeeds();
    assert_eq!(build_and_create_at(ws, "forge", "rack", "/racks"), json!({"id": "1", "room": "attic"}));
    with_registries(ws);
}

#[test]
fn the_wheel_is_a_whole_set_up() {
    let (ws, wheel) = newcomer(packages::wheel);
    let venv = ws.outside("venv");
    ws.program("python3").args(["-m", "venv"]).arg(&venv).outcome().succeeds();
    ws.program(venv.join("bin/pip")).arg("install").arg(&wheel).outcome().succeeds();
    define_tfwasm(&ws, &format!("{:?}", venv.join("bin/tfwasm")));
    use_without_code(&ws);
    ws.tfwasm(&["new", "depot", "--lang", "python"]).succeeds();
    assert_eq!(build_and_create(&ws, "depot"), json!({"id": "1", "room": "attic", "slots": 10}));

    // The wheel's own SDK passes the project's tests.
    let mut tests = ws.remove("depot/tfwasm").program(venv.join("bin/python"));
    tests.args(["-m", "unittest"]).current_dir(ws.path("depot")).outcome().succeeds().says("Ran 1 test");

    // So does uvx, whose environments have no pip of their own, with a dependency.
    ws.remove(venv).tool(tools::UV).env("UV_PYTHON_DOWNLOADS", "never");
    define_tfwasm(&ws, &format!("uv tool run --from {wheel:?} tfwasm"));
    in_folder(&ws, "depot", &["update-sdk"]).succeeds();
    dependencies::write_wheel(&ws, "1.0", "py3-none-any");
    ws.edit("depot/pyproject.toml", "dependencies = []", "dependencies = [\"rooms\"]");
    ws.edit("depot/plugin.py", "from tfwasm", "import rooms\nfrom tfwasm");
    ws.edit(
        "depot/plugin.py",
        "\"shelves\", json=self",
        "\"shelves\", json={\"room\": self.room, \"slots\": self.slots, \"by\": rooms.PREFIX}",
    );
    assert_eq!(build_and_create(&ws, "depot")["by"], "1.0 ");
}

#[test]
fn the_npm_package_is_a_whole_set_up() {
    let (ws, package) = newcomer(packages::npm);
    let prefix = ws.outside("npm");
    let mut npm = ws.program("npm");
    npm.args(["install", "--no-audit", "--no-fund", "--prefix"]).arg(&prefix).arg(&package).outcome().succeeds();
    define_tfwasm(&ws, &format!("{:?}", prefix.join("node_modules/.bin/tfwasm")));
    use_without_code(&ws);

    ws.tfwasm(&["new", "depot", "--lang", "typescript"]).succeeds();
    ws.edit("depot/plugin.ts", "\"./tfwasm/index.ts\"", "\"tfwasm\"");
    assert_eq!(build_and_create(&ws, "depot"), json!({"id": "1", "room": "attic", "slots": 10}));

    // The package's own SDK has its types, and passes the project's tests.
    for name in ["plugin.ts", "plugin.test.ts", "tsconfig.json"] {
        let text = ws.read(format!("depot/{name}")).replace("./tfwasm/index.ts", "tfwasm");
        ws.write(prefix.join("own").join(name), text.replace("./tfwasm/testing.ts", "tfwasm/testing"));
    }
    ws.write(prefix.join("own/package.json"), r#"{"type": "module"}"#);
    let mut tsc = std::process::Command::new(artifacts::tool(tools::TSC));
    tsc.arg("--typeRoots").arg(artifacts::tool(tools::NODE_TYPES)).current_dir(prefix.join("own")).outcome().succeeds();
    ws.program("node").arg("--test").arg(prefix.join("own/build/plugin.test.js")).outcome().succeeds().says("pass 1");

    // Ctrl-C and its result pass through the launcher.
    let mut mock = ws.tfwasm_command(&["mock", "--port", "0"]).start();
    mock.wait_for("Serving").interrupt();
    assert_eq!(mock.finish_unchecked().status.code(), Some(130));

    // npx needs no installing first.
    ws.remove(prefix).remove(ws.home().join(".terraform.d"));
    define_tfwasm(&ws, &format!("npx --yes --package {package:?} tfwasm"));
    ws.edit("depot/plugin.ts", "\"tfwasm\"", "\"./tfwasm/index.ts\"").tfwasm(&["install"]).succeeds();
    assert_eq!(build_and_create(&ws, "depot")["room"], "attic");
}

/// Any small file stands in for a release's, since no checker reads those.
#[test]
fn each_platforms_packages_are_reproducible_and_taken_there_alone() {
    let ws = Workspace::bare(Core::Terraform);
    let systems = [
        (Platform::LINUX_AMD64, "manylinux_2_17_x86_64", "linux", "x64"),
        (Platform::LINUX_ARM64, "manylinux_2_17_aarch64", "linux", "arm64"),
        (Platform::DARWIN_AMD64, "macosx_13_0_x86_64", "darwin", "x64"),
        (Platform::DARWIN_ARM64, "macosx_13_0_arm64", "darwin", "arm64"),
        (Platform::WINDOWS_AMD64, "win_amd64", "win32", "x64"),
    ];
    assert_eq!(systems.map(|system| system.0), Platform::ALL);
    let pack = |pack: Pack, platform: Platform, folder: &str| {
        let names = ["LICENSE-MIT".to_owned(), format!("bin/{}", platform.executable("tfwasm"))];
        ws.write(format!("{folder}/file"), ws.read(root().join("LICENSE-MIT")));
        let files = names.map(|name| (name, ws.path(folder).join("file"))).into();
        pack(platform, Profile::Release, &files, &ws.path(folder)).unwrap()
    };
    let mut twine = ws.program(artifacts::tool(tools::TWINE));
    twine.args(["check", "--strict"]);
    for (platform, tag, os, cpu) in systems {
        let (wheel, package) = (pack(packages::wheel, platform, "first"), pack(packages::npm, platform, "first"));
        twine.arg(&wheel);
        let version = env!("CARGO_PKG_VERSION");
        assert_eq!(wheel, ws.path(format!("first/tfwasm-{version}-py3-none-{tag}.whl")));
        let manifest = ws.program("tar").arg("-xzOf").arg(package).arg("package/package.json").outcome().json();
        assert_eq!([&manifest["os"], &manifest["cpu"]], [&json!([os]), &json!([cpu])]);
    }
    twine.outcome().succeeds();

    let platform = Platform::WINDOWS_AMD64;
    let [wheel, package] = [packages::wheel as Pack, packages::npm].map(|kind| {
        let again = pack(kind, platform, "second");
        assert!(fs::read(&again).unwrap() == fs::read(ws.path("first").join(again.file_name().unwrap())).unwrap());
        again
    });
    let pip = |tag: &str| {
        let mut pip = ws.program("python3");
        pip.args(["-m", "pip", "install", "--no-index", "--no-deps", "--target=target", "--platform", tag]);
        pip.arg(&wheel).outcome()
    };
    pip("manylinux_2_17_x86_64").fails().says("not a supported wheel");
    pip("win_amd64").succeeds();
    ws.program("npm").args(["pack", "--offline"]).arg(&package).outcome().succeeds().says("bin/tfwasm.exe");
}
