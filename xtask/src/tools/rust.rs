//! A Rust toolchain with the standard library of a given target.

use super::{install_once, is_installed, tools_dir};
use crate::shell::{CommandExt, cargo_from, find_on_path, remove_dir_if_present};
use crate::{cross, root};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const WASI_TARGETS: [&str; 2] = ["wasm32-wasip2", "wasm32-wasip1"];

/// A cargo that builds for WASI, in the guests' workspace.
pub fn guest_cargo() -> Result<Command> {
    Ok(among_guests(cargo_from(&guest_rust_bin()?)))
}

pub fn among_guests(mut cargo: Command) -> Command {
    cargo.current_dir(root().join("guests")).env_remove("CARGO_TARGET_DIR");
    cargo
}

pub fn guest_rust_bin() -> Result<PathBuf> {
    rust_bin(&WASI_TARGETS)
}

/// The folder that holds `cargo` and `rustc`: the machine's if it has `targets` or rustup can add them, else Debian's.
pub fn rust_bin(targets: &[&str]) -> Result<PathBuf> {
    let remedy = || format!("cannot get Rust's standard library: run `rustup target add {}`", targets.join(" "));
    let sysroot = PathBuf::from(Command::new("rustc").args(["--print", "sysroot"]).read()?);
    if targets.iter().all(|target| target_dir(&sysroot, target).exists()) {
        return Ok(sysroot.join("bin"));
    }
    let debian = tools_dir().join("rust-debian");
    if !is_installed(&debian) {
        let added = Command::new("rustup").args(["target", "add"]).args(targets).read();
        if added.is_ok() || find_on_path("apt-get").is_none() {
            return added.map(|_| sysroot.join("bin")).with_context(remedy);
        }
    }
    assemble(&debian, targets).with_context(remedy)
}

fn target_dir(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target)
}

fn assemble(dir: &Path, targets: &[&str]) -> Result<PathBuf> {
    install_once(dir, || Command::new(root().join("xtask/rust/install")).arg(dir).run())?;
    let sysroot = dir.join("usr");
    for target in targets.iter().filter(|target| !WASI_TARGETS.contains(target)) {
        install_once(&target_dir(&sysroot, target), || build_std(&sysroot, target))?;
    }
    Ok(sysroot.join("bin"))
}

/// Debian lacks the released platforms, so their standard library is built from its sources. Zig brings the C library.
fn build_std(sysroot: &Path, target: &str) -> Result<()> {
    let (scratch, libs) = (target_dir(sysroot, target).join("scratch"), target_dir(sysroot, target).join("lib"));
    fs::create_dir_all(&libs)?;
    fs::create_dir_all(&scratch)?;
    let manifest = "[package]\nname = \"empty\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n";
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    fs::write(scratch.join("lib.rs"), "")?;
    // The library's panic messages go into every program.
    let flags = format!("-Cembed-bitcode=yes\x1f--remap-path-prefix={}=/rust", sysroot.display());
    let report = cross::zigbuild(&sysroot.join("bin"), "build")?
        .args(["--release", "--target-dir", "target", "--target", target, "-Zbuild-std=std,panic_unwind"])
        .arg("--message-format=json-render-diagnostics")
        .current_dir(&scratch)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags)
        .read()?;
    for message in serde_json::Deserializer::from_str(&report).into_iter::<serde_json::Value>() {
        for file in message?["filenames"].as_array().into_iter().flatten().flat_map(|file| file.as_str()) {
            let name = Path::new(file).file_name().unwrap_or_default().to_string_lossy();
            if [".rlib", ".rmeta"].iter().any(|kind| name.ends_with(kind)) && !name.starts_with("libempty") {
                fs::copy(file, libs.join(&*name))?;
            }
        }
    }
    remove_dir_if_present(&scratch)
}
