//! `tfwasm push`: a plugin, unchanged, into an OCI registry.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use tfwasm::catalog::Plugin;
use tfwasm_call::text::printable;
use tfwasm_runtime::Runtime;

use crate::{
    oci::{Reference, Registry},
    output,
};

/// Publish a plugin to an OCI registry, with the login that Docker has stored
#[derive(clap::Args)]
pub struct Args {
    /// The plugin
    file: PathBuf,

    /// Where it goes, such as registry.example.com/acme/inventory:1.0.0
    reference: Reference,
}

pub async fn run(Args { file, reference }: Args) -> anyhow::Result<()> {
    ensure!(!reference.has_digest(), "a push goes to a tag. Leave the digest out of {reference}");
    let Plugin { manifest, code, .. } = Plugin::verify(&Runtime::quiet(), &file).await?;
    let source = code.source().map_err(anyhow::Error::msg)?;
    let push = async { Registry::for_pushing(&reference).await?.upload(&manifest, source).await };
    push.await.with_context(|| format!("cannot push to {reference}"))?;
    output::print(&format!("Pushed {} {} ({})", manifest.name, printable(&manifest.version), source.digest))?;
    output::print(&format!("Add it to a root module with `tfwasm add {reference}`"))?;
    Ok(())
}
