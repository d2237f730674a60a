//! `tfwasm stamp`: the last step of `tfwasm build`, for files that were built some other way.

use std::path::{Path, PathBuf};

use anyhow::Context;
use tfwasm::catalog::{Plugin, stamp};
use tfwasm_call::files::{self, Readers};
use tfwasm_runtime::Runtime;

/// Check built plugins, and stamp each one's manifest into it
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    for file in &args.files {
        write_atomically(file, &stamped(&Plugin::verify(&Runtime::quiet(), file).await?)?)?;
    }
    Ok(())
}

/// A plugin's bytes with its manifest stamped in.
pub fn stamped(plugin: &Plugin) -> anyhow::Result<Vec<u8>> {
    Ok(stamp::apply(&plugin.code.source().map_err(anyhow::Error::msg)?.bytes, &plugin.manifest))
}

/// Replaces a file in one step, so that a running Terraform never sees half of it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    files::write_atomically(path, &[bytes], Readers::Anyone).with_context(|| format!("cannot write {}", path.display()))
}
