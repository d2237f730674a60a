//! Compiling the engine or a shipped plugin into the cache, from the sources that the tool holds.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use include_dir::{Dir, include_dir};
use tfwasm_runtime::{Runtime, Source};

use super::{
    File,
    rust::{self, Crate, RUST},
};
use crate::stamp::write_atomically;

/// A package for each shipped plugin, in a folder of its name.
pub static PLUGINS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/../guests/plugins");

static LIBRARIES: [Crate; 3] = [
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
    (
        "tfwasm-openstack",
        include_str!("../../../../guests/openstack/Cargo.toml"),
        include_dir!("$CARGO_MANIFEST_DIR/../guests/openstack/src"),
    ),
];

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

pub fn engine() -> anyhow::Result<PathBuf> {
    let sources = File::all_in(&include_dir!("$CARGO_MANIFEST_DIR/../guests/described/src"), Path::new("src"));
    compiled("the engine", include_str!("../../../../guests/described/Cargo.toml"), sources)
}

pub fn plugin(name: &str) -> anyhow::Result<PathBuf> {
    let package = Path::new(name);
    let manifest = PLUGINS.get_file(package.join(RUST.marker)).and_then(include_dir::File::contents_utf8);
    let (manifest, sources) =
        manifest.zip(PLUGINS.get_dir(package.join("src"))).context("no such plugin is shipped")?;
    let within_package = |File { path, content }| File::new(path.iter().skip(1).collect::<PathBuf>(), content);
    compiled(name, manifest, File::all_in(sources, Path::new("")).into_iter().map(within_package).collect())
}

fn compiled(title: &str, manifest: &str, mut files: Vec<File>) -> anyhow::Result<PathBuf> {
    files.extend(rust::sdk_files(&LIBRARIES));
    files.push(File::new(RUST.marker, rust::standalone(manifest).replace("\"../", "\"vendor/") + PROFILE));

    let digest = Source::new(files.iter().flat_map(|file| &file.content).copied().collect()).digest;
    // The first is where the cache is meant to be. The second has passed the checks.
    let cache = Runtime::quiet().cache_folders().nth(1);
    let cache = cache.context("there is no cache to keep it in; set TFWASM_CACHE to a folder of your own")?;
    let file = cache.join(format!("{}.component", digest.trim_start_matches("sha256:")));
    if !file.is_file() {
        eprintln!("Compiling {title}. This happens once.");
        let project = tempfile::tempdir_in(&cache)?;
        files.into_iter().try_for_each(|file| file.write_in(project.path()))?;
        write_atomically(&file, &fs::read((RUST.compile)(project.path())?)?)?;
    }
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tool_holds_every_library_of_a_shipped_plugin() {
        let held = rust::sdk_files(&LIBRARIES);
        for package in PLUGINS.dirs() {
            let manifest = PLUGINS.get_file(package.path().join(RUST.marker)).unwrap().contents_utf8().unwrap();
            let manifest: toml::Table = rust::standalone(manifest).parse().unwrap();
            for (name, _) in
                manifest["dependencies"].as_table().unwrap().iter().filter(|(_, it)| it.get("path").is_some())
            {
                assert!(held.iter().any(|file| file.path.starts_with(format!("vendor/{name}"))), "{name}");
            }
        }
    }
}
