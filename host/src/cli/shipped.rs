//! The components that come with tfwasm: the engine of plugins with no code, and the shipped plugins.
//!
//! The archive, the wheel and the npm package have them built, with `bin/` beside `plugins/`. After `cargo install`
//! each is compiled on first use.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use tfwasm::catalog::Plugin;
use tfwasm_runtime::Runtime;

use crate::{language::embedded, stamp::stamped};

const ENGINE: &str = "tfwasm-engine.wasm";

pub fn names() -> impl Iterator<Item = &'static str> {
    embedded::PLUGINS.dirs().filter_map(|folder| folder.path().to_str())
}

pub fn named(name: &str) -> Option<&'static str> {
    names().find(|shipped| *shipped == name)
}

pub fn engine() -> anyhow::Result<Vec<u8>> {
    let built = built_engine()?;
    if built.is_file() {
        return read(&built);
    }
    let missing = || format!("{} is missing, and cannot be compiled. Copy it from the release", built.display());
    read(&embedded::engine().with_context(missing)?)
}

/// The stamped plugin of one of [`names`].
pub async fn plugin(name: &str) -> anyhow::Result<Vec<u8>> {
    let engine = built_engine()?;
    let built = engine.ancestors().nth(2).unwrap_or(&engine).join("plugins").join(format!("{name}.wasm"));
    // Without the engine this is no release, and a folder named plugins near it may be anyone's.
    if engine.is_file() && built.is_file() {
        return read(&built);
    }
    let compiled = embedded::plugin(name).with_context(|| {
        format!(
            "this tfwasm has no built plugins, and cannot compile one. Give the path of plugins/{name}.wasm in the \
             release archive"
        )
    })?;
    stamped(&Plugin::verify(&Runtime::quiet(), &compiled).await?)
}

fn built_engine() -> anyhow::Result<PathBuf> {
    let tool = env::current_exe().and_then(dunce::canonicalize).context("cannot find the tfwasm program")?;
    Ok(tool.with_file_name(ENGINE))
}

fn read(file: &Path) -> anyhow::Result<Vec<u8>> {
    fs::read(file).with_context(|| format!("cannot read {}", file.display()))
}
