//! What `cargo xtask` and the test harness share: the tools, and how the host and the guests are built.

pub mod build;
pub mod cross;
pub mod dist;
mod licences;
pub mod packages;
pub mod platform;
pub mod shell;
pub mod tools;

use std::path::{Path, PathBuf};

/// The root of the repository.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the repository")
}

/// Where cargo puts the host workspace's output.
pub fn cargo_target_dir() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}
