//! Cargo for the released platforms. Zig compiles their C and links them, so any Linux machine builds all five.

use crate::platform::{OLDEST_MACOS, Platform};
use crate::shell::{CommandExt, executable, nested_cargo, prepend_to_path};
use crate::tools::{CARGO_ZIGBUILD, rust_bin};
use anyhow::Result;
use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// `cargo build` or `cargo clippy`, for `platforms`.
pub fn cargo(verb: &str, platforms: &[Platform]) -> Result<Command> {
    let targets: Vec<_> = platforms.iter().map(|platform| platform.target).collect();
    let mut cargo = zigbuild(&rust_bin(&targets)?, verb)?;
    for platform in platforms {
        let flags = format!("CARGO_TARGET_{}_RUSTFLAGS", platform.target.replace('-', "_").to_uppercase());
        cargo.args(["--target", platform.target]);
        match platform.os {
            // Zig passes over rustc's -static-pie, which would leave the program at a fixed address.
            "linux" => cargo.env(flags, "-Clink-self-contained=no -Clink-arg=-pie"),
            "macos" => cargo.env(flags, "-Lframework=xtask/apple").env("MACOSX_DEPLOYMENT_TARGET", OLDEST_MACOS),
            _ => &mut cargo,
        };
    }
    Ok(cargo)
}

/// `rust` is the folder of the toolchain to use.
pub(crate) fn zigbuild(rust: &Path, verb: &str) -> Result<Command> {
    let mut cargo = nested_cargo(CARGO_ZIGBUILD.path()?);
    cargo.arg(if verb == "build" { "zigbuild" } else { verb });
    cargo.env("PATH", prepend_to_path(rust, &env::var_os("PATH").unwrap_or_default()));
    cargo.env("CARGO_ZIGBUILD_PYTHON_PATH", python()?).envs(caches());
    Ok(cargo)
}

pub(crate) fn zig() -> Result<Command> {
    let mut zig = Command::new(zig_dir()?.join(executable("zig")));
    zig.envs(caches());
    Ok(zig)
}

/// Where Zig and the sources of its C libraries lie.
pub(crate) fn zig_dir() -> Result<PathBuf> {
    Ok(Command::new(python()?).args(["-c", "import ziglang; print(*ziglang.__path__)"]).read()?.into())
}

fn python() -> Result<PathBuf> {
    Ok(CARGO_ZIGBUILD.path()?.with_file_name(executable("python")))
}

/// In the tool's own folder, and not in the user's home.
fn caches() -> [(&'static str, PathBuf); 3] {
    let cache = CARGO_ZIGBUILD.dir().join("cache");
    ["CARGO_ZIGBUILD_CACHE_DIR", "ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"].map(|name| (name, cache.clone()))
}
