//! `tfwasm stamp`: the last step of `tfwasm build`, for files that were built some other way.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::Context;
use tfwasm::catalog::{Plugin, stamp};

/// Check built plugins, and stamp each one's manifest into it
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true)]
    files: Vec<PathBuf>,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    for file in &args.files {
        write_atomically(file, &stamped(&Plugin::verify(file).await?)?)?;
    }
    Ok(())
}

/// A plugin's bytes with its manifest stamped in.
pub fn stamped(plugin: &Plugin) -> anyhow::Result<Vec<u8>> {
    Ok(stamp::apply(&plugin.code.source().map_err(anyhow::Error::msg)?.bytes, &plugin.manifest))
}

/// Replaces a file in one step, so that a running Terraform never sees half of it.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> anyhow::Result<()> {
    let write = || {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.persist(path).map(drop).map_err(std::io::Error::from)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
