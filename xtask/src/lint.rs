//! `cargo xtask lint`.

use anyhow::Result;
use xtask::platform::Platform;
use xtask::shell::{CommandExt, cargo};
use xtask::tools::{ACTIONLINT, RUFF, among_guests, guest_cargo};
use xtask::{cross, root};

const DENY_WARNINGS: [&str; 3] = ["--", "-D", "warnings"];

/// The quick checks come first.
pub fn all() -> Result<()> {
    cargo().args(["fmt", "--all", "--check"]).run()?;
    among_guests(cargo()).args(["fmt", "--all", "--check"]).run()?;
    crate::dependencies::check()?;
    ACTIONLINT.command()?.arg(".github/workflows/release.yml").current_dir(root()).run()?;
    python()?;
    crate::scripts::lint()?;
    cargo().args(["clippy", "--workspace", "--all-targets"]).args(DENY_WARNINGS).run()?;
    let others = [Platform::DARWIN_ARM64, Platform::WINDOWS_AMD64];
    cross::cargo("clippy", &others)?.args(["--package", "tfwasm"]).args(DENY_WARNINGS).run()?;
    // Guests are built for WASI and tested natively, and each has code that the other lacks.
    guest_cargo()?.args(["clippy", "--workspace", "--target", "wasm32-wasip2"]).args(DENY_WARNINGS).run()?;
    among_guests(cargo()).args(["clippy", "--workspace", "--all-targets"]).args(DENY_WARNINGS).run()
}

fn python() -> Result<()> {
    RUFF.command()?.args(["check", "--no-cache"]).current_dir(root()).run()?;
    RUFF.command()?.args(["format", "--no-cache", "--check"]).current_dir(root()).run()
}
