//! Checks on what the project depends on, none of which needs an advisory database.

use anyhow::{Result, ensure};
use xtask::root;
use xtask::shell::{CommandExt, cargo};
use xtask::tools::{CARGO_DENY, CARGO_MACHETE};

/// The host's layers, and what each must do without.
const LAYERS: &[(&str, &[&str])] = &[
    ("tfwasm-lifecycle", &["wasmtime", "reqwest", "tonic"]),
    ("tfwasm-gateway", &["wasmtime", "tonic"]),
    ("tfwasm-grants", &["wasmtime", "reqwest", "tonic"]),
    ("tfwasm-openapi", &["wasmtime", "reqwest", "tonic"]),
];

pub fn check() -> Result<()> {
    for (layer, barred) in LAYERS {
        let tree = cargo().args(["tree", "--edges=normal", "--prefix=none", "--package", layer]).output()?;
        ensure!(tree.status.success(), "cargo tree failed: {}", String::from_utf8_lossy(&tree.stderr));
        for line in String::from_utf8_lossy(&tree.stdout).lines() {
            let name = line.split(' ').next().unwrap_or_default();
            ensure!(!barred.contains(&name), "{layer} depends on {name}; see docs/architecture.md");
        }
    }
    for workspace in [root().to_owned(), root().join("guests")] {
        let mut deny = CARGO_DENY.command()?;
        deny.args(["--workspace", "--exclude-dev", "--log-level=error", "check", "licenses", "bans", "--config"]);
        deny.arg(root().join("deny.toml")).current_dir(workspace).run()?;
    }
    CARGO_MACHETE
        .command()?
        .args(["--skip-target-dir", "host", "wit", "xtask", "tests/Cargo.toml", "guests"])
        .current_dir(root())
        .run()
}
