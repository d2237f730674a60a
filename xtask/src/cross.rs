//! Cargo for the released platforms. Zig compiles their C and links them, so any Linux machine builds all five.

use crate::platform::{OLDEST_MACOS, Platform};
use crate::shell::{CommandExt, executable, nested_cargo, prepend_to_path};
use crate::tools::{CARGO_ZIGBUILD, rust_bin};
use anyhow::Result;
use std::env;
use std::path::PathBuf;
use std::process::Command;

const CACHES: [&str; 3] = ["CARGO_ZIGBUILD_CACHE_DIR", "ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"];

/// `cargo build` or `cargo clippy`, for `platforms`.
pub fn cargo(verb: &str, platforms: &[Platform]) -> Result<Command> {
    let targets: Vec<_> = platforms.iter().map(|platform| platform.target).collect();
    let (rust, zigbuild) = (rust_bin(&targets)?, CARGO_ZIGBUILD.path()?);
    let cache = zigbuild.ancestors().nth(2).unwrap_or(&zigbuild).join("cache");
    let mut cargo = nested_cargo(&zigbuild);
    cargo.arg(if verb == "build" { "zigbuild" } else { verb });
    cargo.env("PATH", prepend_to_path(&rust, &env::var_os("PATH").unwrap_or_default()));
    cargo.env("CARGO_ZIGBUILD_PYTHON_PATH", python()?).envs(CACHES.map(|name| (name, &cache)));
    for platform in platforms {
        let flags = format!("CARGO_TARGET_{}_RUSTFLAGS", platform.target.replace('-', "_").to_uppercase());
        cargo.args(["--target", platform.target]);
        match platform.os {
            "linux" => cargo.env(flags, "-Clink-self-contained=no"),
            "macos" => cargo.env(flags, "-Lframework=xtask/apple").env("MACOSX_DEPLOYMENT_TARGET", OLDEST_MACOS),
            _ => &mut cargo,
        };
    }
    Ok(cargo)
}

/// Where Zig and the sources of its C libraries lie.
pub(crate) fn zig_dir() -> Result<PathBuf> {
    Ok(Command::new(python()?).args(["-c", "import ziglang; print(*ziglang.__path__)"]).read()?.into())
}

fn python() -> Result<PathBuf> {
    Ok(CARGO_ZIGBUILD.path()?.with_file_name(executable("python")))
}
