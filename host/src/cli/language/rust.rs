//! Rust projects: the `inventory` plugin under a new name, with a copy of the SDK.

use std::path::Path;

use include_dir::{Dir, include_dir};
use toml::{Table, Value};

use super::{File, Language, cargo::compile};

pub const RUST: Language = Language {
    name: "rust",
    marker: "Cargo.toml",
    main_file: "src/lib.rs",
    test_command: "cargo test",
    source_extensions: &["rs", "toml"],
    generated_folders: &["target"],
    sdk_folder: Some("vendor"),
    is_reproducible: true,
    files,
    compile,
};

/// A crate's name, manifest and `src` folder.
pub(super) type Crate = (&'static str, &'static str, Dir<'static>);

static CRATES: [Crate; 3] = [
    (
        "tfwasm-sdk",
        include_str!("../../../../guests/sdk/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../guests/sdk/src"),
    ),
    (
        "tfwasm-derive",
        include_str!("../../../../guests/derive/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../guests/derive/src"),
    ),
    ("tfwasm-model", include_str!("../../../../wit/Cargo.toml"), include_dir!("$CARGO_MANIFEST_DIR/../wit/src")),
];

fn files(name: &str) -> Vec<File> {
    let code = include_str!("../../../../guests/plugins/inventory/src/lib.rs");
    let mut files = vec![
        File::new("Cargo.toml", include_str!("../new/Cargo.toml.in").replace("{name}", name)),
        File::new(RUST.main_file, code.replace("\"inventory\"", &format!("\"{name}\""))),
        File::new("src/tests.rs", include_str!("../../../../guests/plugins/inventory/src/tests.rs")),
    ];
    files.extend(sdk_files(&[]));
    files
}

/// What a project needs to build on the SDK and on `more` crates.
pub(super) fn sdk_files(more: &[Crate]) -> Vec<File> {
    let mut files = vec![
        // The versions that the SDK was tested with. Cargo drops the entries that it does not need.
        File::new("Cargo.lock", include_str!("../../../../guests/Cargo.lock")),
        File::new("vendor/tfwasm-model/plugin.wit", tfwasm_model::WIT),
        File::new("vendor/LICENSE", include_str!("../../../../LICENSE-MIT")),
    ];
    for (name, manifest, sources) in CRATES.iter().chain(more) {
        let folder = Path::new("vendor").join(name);
        files.push(File::new(folder.join("Cargo.toml"), standalone(manifest)));
        files.extend(File::all_in(sources, &folder.join("src")));
    }
    files
}

/// A crate's manifest with all that it inherits written out, and its siblings beside it.
pub(super) fn standalone(manifest: &str) -> String {
    let parse = |text: &str| text.parse::<Table>().expect("cargo has read this manifest");
    let (mut manifest, guests) = (parse(manifest), parse(include_str!("../../../../guests/Cargo.toml")));
    manifest.retain(|section, _| section != "lints" && section != "dev-dependencies");
    inherit(&mut manifest, "", &guests["workspace"]);
    manifest.to_string()
}

fn inherit(table: &mut Table, section: &str, workspace: &Value) {
    for (name, value) in table {
        let Value::Table(own) = value else { continue };
        if own.remove("workspace").is_some() {
            match &workspace[section][name] {
                Value::Table(shared) => own.extend(shared.clone()),
                shared if own.is_empty() => *value = shared.clone(),
                version => drop(own.insert("version".into(), version.clone())),
            }
        }
        let Value::Table(own) = value else { continue };
        if let Some(path) = own.get_mut("path").filter(|_| section == "dependencies") {
            *path = format!("../{name}").into();
        }
        inherit(own, name, workspace);
    }
}
