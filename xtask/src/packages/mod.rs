//! The wheel and the npm package: a release's files, a launcher, and that language's SDK.

mod npm;
mod wheel;

pub use npm::npm;
pub use wheel::wheel;

use crate::shell::entries;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

/// Each file's name in a package, and where it lies now.
pub type Files = BTreeMap<String, PathBuf>;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LICENCE: &str = env!("CARGO_PKG_LICENSE");
const SUMMARY: &str = "A Terraform and OpenTofu provider that runs sandboxed WebAssembly plugins";

fn readme(language: &str) -> String {
    include_str!("README.md").replace("{language}", language).replace("{lang}", &language.to_lowercase())
}

/// The files in `folder` and below it, as a package has them in `place`.
fn placed(folder: &Path, place: &str) -> Files {
    let with_place = |path: PathBuf| {
        let place = format!("{place}/{}", path.file_name().unwrap_or_default().display());
        if path.is_dir() { placed(&path, &place) } else { Files::from([(place, path)]) }
    };
    entries(folder).into_iter().flat_map(with_place).collect()
}
