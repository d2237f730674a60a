//! A Rust toolchain with the standard library of a given target.

use super::source::{conda, conda_client, debian};
use super::{install_once, tools_dir};
use crate::shell::{CommandExt, cargo_from, entries, find_on_path, remove_dir_if_present};
use crate::{cross, root};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const CONDA_VERSION: &str = "1.96.0";
const WASI_TARGETS: [&str; 2] = ["wasm32-wasip2", "wasm32-wasip1"];

/// The guests' cargo, in their workspace.
pub fn guest_cargo() -> Result<Command> {
    let mut cargo = cargo_from(&guest_rust_bin()?);
    cargo.current_dir(root().join("guests")).env_remove("CARGO_TARGET_DIR");
    Ok(cargo)
}

pub fn guest_rust_bin() -> Result<PathBuf> {
    rust_bin(&WASI_TARGETS)
}

/// The folder that holds `cargo` and `rustc`: the machine's if it has `targets`, else conda-forge's, else rustup's.
pub fn rust_bin(targets: &[&str]) -> Result<PathBuf> {
    let remedy = || format!("cannot get Rust's standard library: run `rustup target add {}`", targets.join(" "));
    let sysroot = PathBuf::from(Command::new("rustc").args(["--print", "sysroot"]).read()?);
    if targets.iter().all(|target| target_dir(&sysroot, target).exists()) {
        return Ok(sysroot.join("bin"));
    }
    if conda_client().is_some() && find_on_path("apt-get").is_some() {
        return assemble(targets).with_context(remedy);
    }
    Command::new("rustup").args(["target", "add"]).args(targets).run().with_context(remedy)?;
    Ok(sysroot.join("bin"))
}

fn target_dir(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target)
}

fn assemble(targets: &[&str]) -> Result<PathBuf> {
    let dir = tools_dir().join(format!("wasi-rust-{CONDA_VERSION}"));
    let sysroot = dir.join("rust");
    install_once(&dir, || {
        conda(&sysroot, &["rust", "rust-src"].map(|package| format!("{package}={CONDA_VERSION}")))?;
        WASI_TARGETS.iter().try_for_each(|target| build_std(&sysroot, target))
    })?;
    for target in targets.iter().filter(|target| !WASI_TARGETS.contains(target)) {
        install_once(&target_dir(&sysroot, target), || build_std(&sysroot, target))?;
    }
    Ok(sysroot.join("bin"))
}

/// conda-forge lacks most targets, so their standard library is built from its sources.
fn build_std(sysroot: &Path, target: &str) -> Result<()> {
    let (scratch, libs) = (target_dir(sysroot, target).join("scratch"), target_dir(sysroot, target).join("lib"));
    let self_contained = libs.join("self-contained");
    fs::create_dir_all(&self_contained)?;
    fs::create_dir_all(&scratch)?;
    let is_wasi = WASI_TARGETS.contains(&target);
    // Zig brings the C library of every other target.
    if is_wasi {
        debian(&scratch, "wasi-libc")?;
        for name in ["crt1-command.o", "crt1-reactor.o", "libc.a"] {
            fs::copy(scratch.join("usr/lib/wasm32-wasi").join(name), self_contained.join(name))?;
        }
    }
    let manifest = "[package]\nname = \"empty\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n";
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    fs::write(scratch.join("lib.rs"), "")?;
    let flags = [
        format!("-L{}", self_contained.display()),
        "-Cembed-bitcode=yes".into(),
        // The library's panic messages go into every program.
        format!("--remap-path-prefix={}=/rust", sysroot.display()),
    ];
    let bin = sysroot.join("bin");
    let mut cargo = if is_wasi { cargo_from(&bin) } else { cross::zigbuild(&bin, "build")? };
    cargo
        .args(is_wasi.then_some("build"))
        .args(["--quiet", "--release", "--target-dir", "target", "--target", target])
        .arg(if is_wasi { "-Zbuild-std=std,panic_abort" } else { "-Zbuild-std=std,panic_unwind" })
        .current_dir(&scratch)
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"))
        .run()?;
    for file in entries(&scratch.join("target").join(target).join("release/deps")) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if !name.ends_with(".d") && !name.starts_with("libempty") {
            fs::copy(&file, libs.join(&*name))?;
        }
    }
    remove_dir_if_present(&scratch)
}
