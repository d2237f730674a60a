//! The packages in a Python project's `pyproject.toml`. These come from a folder of wheels.

use crate::in_folder;
use std::fs;
use std::io::Write;
use tfwasm_tests::{Core, Launch, Workspace};

/// Writes a wheel of the package `rooms`, whose `PREFIX` is its version, in a folder beside the root module.
pub fn write_wheel(ws: &Workspace, version: &str, tag: &str) {
    let (folder, info) = (ws.outside("wheels"), format!("rooms-{version}.dist-info"));
    fs::create_dir_all(&folder).unwrap();
    let mut zip = zip::ZipWriter::new(fs::File::create(folder.join(format!("rooms-{version}-{tag}.whl"))).unwrap());
    for (name, text) in [
        ("rooms.py".to_owned(), format!("PREFIX = \"{version} \"\n")),
        (format!("{info}/METADATA"), format!("Metadata-Version: 2.1\nName: rooms\nVersion: {version}\n")),
        (format!("{info}/WHEEL"), format!("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")),
        (format!("{info}/RECORD"), String::new()),
    ] {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(text.as_bytes()).unwrap();
    }
    zip.finish().unwrap();
    ws.env("PIP_NO_INDEX", "1").env("PIP_FIND_LINKS", folder);
}

/// `packages.rs` builds a plugin with a dependency. Here the build stops once its packages are in place.
#[test]
fn the_build_follows_the_list() {
    let ws = Workspace::new(Core::Terraform);
    for (version, tag) in [("1.0", "py3-none-any"), ("2.0", "py3-none-any"), ("3.0", "py3-none-linux_x86_64")] {
        write_wheel(&ws, version, tag);
    }
    ws.env("TFWASM_COMPONENTIZE_PY", ws.outside("no-tool")).tfwasm(&["new", "depot", "--lang", "python"]).succeeds();
    let build = |list: &str| {
        ws.write("depot/pyproject.toml", format!("\u{feff}[project]\r\ndependencies = [{list}]\r\n"));
        in_folder(&ws, "depot", &["build"]).fails()
    };
    let installed = || ws.read("depot/build/packages/rooms.py");

    build(r#""rooms<2", "TFWasm>=0.1", "componentize-py==0.26.0""#).says("Installing").says("no-tool");
    assert!(installed().contains("1.0"));
    build(r#""rooms<2""#).lacks("Installing").says("no-tool");
    build(r#""rooms==3.0""#).says("a wheel of pure Python or for WASI");
    build(r#""rooms""#).says("Installing").says("no-tool");
    assert!(installed().contains("2.0"));
    build(r#""--dry-run""#).says("Invalid requirement");
    build("rooms").says("cannot read").says("pyproject.toml").says("line 2");

    let venv = ws.path("depot/.venv");
    ws.program("python3").args(["-m", "venv", "--without-pip"]).arg(&venv).outcome().succeeds();
    let mut pip = ws.program("python3");
    pip.args(["-m", "pip", "--python"]).arg(&venv).args(["install", "rooms==1.0"]).outcome().succeeds();
    build(r#""rooms>=1""#).lacks("Installing").says("no-tool");
    build(r#""rooms>=2""#).says("Installing").says("no-tool");
}
