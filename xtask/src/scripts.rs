//! Checking and testing the Python and TypeScript SDKs, which needs no WebAssembly.

use anyhow::Result;
use std::path::PathBuf;
use std::process::Command;
use xtask::shell::{CommandExt, remove_dir_if_present};
use xtask::tools::{BIOME, COMPONENTIZE_PY, MYPY, NODE_TYPES, PYTHON_CLIENTS, TSC};
use xtask::{cargo_target_dir, root};

pub fn lint() -> Result<()> {
    let (python, bindings) = (root().join("guests/python"), cargo_target_dir().join("python/bindings"));
    remove_dir_if_present(&bindings)?;
    COMPONENTIZE_PY
        .command()?
        .args(["--quiet", "--wit-path", "../../wit/plugin.wit", "--wit-path", "tfwasm/component/world.wit"])
        .args(["--world", "tfwasm:python/python", "bindings"])
        .arg(&bindings)
        .current_dir(&python)
        .run()?;
    MYPY.command()?
        .args(["--strict", "--follow-imports=silent", "tfwasm", "template", "tests/probe.py", "tests/truth.py"])
        .args(["tests/clients.py", "--python-executable"])
        .arg(python_with_clients()?)
        .env("MYPYPATH", bindings)
        .env("MYPY_CACHE_DIR", cargo_target_dir().join("python/mypy"))
        .current_dir(python)
        .run()?;
    BIOME.command()?.args(["ci", "--error-on-warnings"]).current_dir(root().join("guests/typescript")).run()?;
    let mut tsc = TSC.command()?;
    tsc.args(["--noEmit", "--typeRoots"]).arg(NODE_TYPES.path()?).current_dir(root().join("guests/typescript")).run()
}

/// The templates' own tests run in the projects that `tfwasm new` makes of them.
pub fn test() -> Result<()> {
    Command::new(python_with_clients()?)
        .args(["-B", "-m", "unittest", "discover", "--start-directory", "tests"])
        .current_dir(root().join("guests/python"))
        .run()?;
    Command::new("node").args(["--test", "tests/sdk.test.ts"]).current_dir(root().join("guests/typescript")).run()
}

fn python_with_clients() -> Result<PathBuf> {
    Ok(PYTHON_CLIENTS.path()?.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" }))
}
