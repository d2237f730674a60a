//! A Rust toolchain that builds for WASI. Only guests use it.

use super::source::{conda, conda_client, debian};
use super::{install_once, tools_dir};
use crate::root;
use crate::shell::{CommandExt, cargo_from, entries, find_on_path, remove_dir_if_present};
use anyhow::{Context, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const CONDA_VERSION: &str = "1.96.0";
const TARGETS: [&str; 2] = ["wasm32-wasip2", "wasm32-wasip1"];

/// The guests' cargo, in their workspace.
pub fn guest_cargo() -> Result<Command> {
    let mut cargo = cargo_from(&guest_rust_bin()?);
    cargo.current_dir(root().join("guests")).env_remove("CARGO_TARGET_DIR");
    Ok(cargo)
}

/// The folder that holds `cargo` and `rustc`: the machine's if it has the targets, else conda-forge's, else rustup's.
pub fn guest_rust_bin() -> Result<PathBuf> {
    let sysroot = PathBuf::from(Command::new("rustc").args(["--print", "sysroot"]).read()?);
    if TARGETS.iter().all(|target| target_libs(&sysroot, target).exists()) {
        return Ok(sysroot.join("bin"));
    }
    if conda_client().is_some() && find_on_path("apt-get").is_some() {
        let dir = tools_dir().join(format!("wasi-rust-{CONDA_VERSION}"));
        install_once(&dir, || assemble(&dir)).with_context(remedy)?;
        return Ok(dir.join("rust/bin"));
    }
    Command::new("rustup").args(["target", "add"]).args(TARGETS).run().with_context(remedy)?;
    Ok(sysroot.join("bin"))
}

fn remedy() -> String {
    format!("cannot get a Rust toolchain for WASI: run `rustup target add {}`", TARGETS.join(" "))
}

fn target_libs(sysroot: &Path, target: &str) -> PathBuf {
    sysroot.join("lib/rustlib").join(target).join("lib")
}

/// conda-forge has no WASI targets, so their standard library is built from its sources against Debian's libc.
fn assemble(dir: &Path) -> Result<()> {
    let (sysroot, scratch) = (dir.join("rust"), dir.join("scratch"));
    conda(&sysroot, &["rust", "rust-src"].map(|package| format!("{package}={CONDA_VERSION}")))?;
    debian(&scratch, "wasi-libc")?;
    let libc = scratch.join("usr/lib/wasm32-wasi");
    let manifest = "[package]\nname = \"empty\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n[workspace]\n";
    fs::write(scratch.join("Cargo.toml"), manifest)?;
    fs::write(scratch.join("lib.rs"), "")?;

    for target in TARGETS {
        cargo_from(&sysroot.join("bin"))
            .args(["build", "--quiet", "--release", "--target-dir", "target", "--target", target])
            .arg("-Zbuild-std=std,panic_abort")
            .current_dir(&scratch)
            .env("RUSTC_BOOTSTRAP", "1")
            .env("CARGO_ENCODED_RUSTFLAGS", format!("-L{}\x1f-Cembed-bitcode=yes", libc.display()))
            .run()?;
        let libs = target_libs(&sysroot, target);
        fs::create_dir_all(libs.join("self-contained"))?;
        for file in entries(&scratch.join("target").join(target).join("release/deps")) {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if !name.ends_with(".d") && !name.starts_with("libempty") {
                fs::copy(&file, libs.join(&*name))?;
            }
        }
        for name in ["crt1-command.o", "crt1-reactor.o", "libc.a"] {
            fs::copy(libc.join(name), libs.join("self-contained").join(name))?;
        }
    }
    remove_dir_if_present(&scratch)
}
