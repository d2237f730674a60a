//! Projects with no code: a `plugin.yaml`, whose description is joined to the engine.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use include_dir::include_dir;
use tfwasm_openapi::{FILE, Plugin};
use tfwasm_runtime::{Runtime, Source};

use super::{
    File, Language,
    rust::{self, Crate, RUST},
};
use crate::stamp::write_atomically;

pub const YAML: Language = Language {
    name: "yaml",
    marker: FILE,
    main_file: FILE,
    test_command: "",
    source_extensions: &["yaml", "yml", "json"],
    generated_folders: &["build"],
    files: |name| vec![File::new(FILE, include_str!("../new/plugin.yaml.in").replace("{name}", name))],
    compile,
};

const ENGINE: &str = "tfwasm-engine.wasm";

const PROFILE: &str = r#"
[profile.release]
codegen-units = 1
lto = true
opt-level = "s"
panic = "abort"
strip = true

[workspace]
exclude = ["vendor"]
"#;

static LIBRARIES: [Crate; 2] = [
    (
        "tfwasm-description",
        include_str!("../../../../guests/description/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../guests/description/src"),
    ),
    (
        "tfwasm-engine",
        include_str!("../../../../guests/engine/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../guests/engine/src"),
    ),
];

fn compile(project: &Path) -> anyhow::Result<PathBuf> {
    let component = Plugin::load(project)?.join(&engine()?)?;
    let folder = project.join(YAML.generated_folders[0]);
    fs::create_dir_all(&folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    let file = folder.join("plugin.wasm");
    write_atomically(&file, &component).map(|()| file)
}

/// A release has the engine beside `tfwasm`. After `cargo install` it is compiled once, into the cache.
pub fn engine() -> anyhow::Result<Vec<u8>> {
    let tool = env::current_exe().and_then(dunce::canonicalize).context("cannot find the tfwasm program")?;
    let beside = tool.with_file_name(ENGINE);
    let missing = || format!("{} is missing, and cannot be compiled. Copy it from the release", beside.display());
    let file = if beside.is_file() { beside.clone() } else { compiled_engine().with_context(missing)? };
    fs::read(&file).with_context(|| format!("cannot read {}", file.display()))
}

fn compiled_engine() -> anyhow::Result<PathBuf> {
    let manifest = rust::standalone(include_str!("../../../../guests/described/Cargo.toml"));
    let mut files = rust::sdk_files(&LIBRARIES);
    files.push(File::new(RUST.marker, manifest.replace("\"../", "\"vendor/") + PROFILE));
    files.extend(File::all_in(&include_dir!("$CARGO_MANIFEST_DIR/../guests/described/src"), Path::new("src")));

    let digest = Source::new(files.iter().flat_map(|file| &file.content).copied().collect()).digest;
    // The first is where the cache is meant to be. The second has passed the checks.
    let cache = Runtime::quiet().cache_folders().nth(1);
    let cache = cache.context("there is no cache to keep it in; set TFWASM_CACHE to a folder of your own")?;
    let file = cache.join(format!("{}.engine", digest.trim_start_matches("sha256:")));
    if !file.is_file() {
        eprintln!("Compiling the engine. This happens once.");
        let project = tempfile::tempdir_in(&cache)?;
        files.into_iter().try_for_each(|file| file.write_in(project.path()))?;
        write_atomically(&file, &fs::read((RUST.compile)(project.path())?)?)?;
    }
    Ok(file)
}
