//! `tfwasm add`: a plugin into the plugins folder and its lock, or back from the lock.

mod location;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, bail, ensure};
use tfwasm::catalog::{
    self, Catalog, Origin, Plugin,
    lock::{self, Entry, Lock},
};
use tfwasm_call::{Diagnostic, Secrets, text::printable};
use tfwasm_model::Manifest;
use tfwasm_runtime::{Runtime, Source};

use crate::{folder, inspect, oci::Registry, output, progress, shipped, stamp::write_atomically};
use location::Location;

/// Add a shipped plugin, or one from an OCI registry or a file, and lock its digest, or restore the locked plugins
#[derive(clap::Args)]
pub struct Args {
    /// A shipped plugin such as rest, a reference such as registry.example.com/acme/inventory:1.0.0, or a .wasm
    /// file. Without one, the plugins in plugins.lock are restored
    #[arg(value_name = "NAME|REFERENCE|FILE", value_parser = Location::typed)]
    source: Option<Location>,

    /// The plugins folder [default: those in TFWASM_PLUGINS, adding to the first; or else plugins]
    #[arg(long)]
    dir: Option<PathBuf>,

    /// Accept new bytes under a locked reference, or replace a file that the lock does not list
    #[arg(long, requires = "source")]
    force: bool,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let folders = args.dir.map_or_else(|| catalog::folders().0, |folder| vec![folder]);
    if let Some(source) = &args.source {
        return add(source, &folders[0], args.force).await.with_context(|| format!("cannot add {source}"));
    }
    let locked: Vec<_> = folders.iter().filter(|folder| folder.join(lock::FILE).exists()).collect();
    ensure!(
        !locked.is_empty(),
        "there is no {} to restore from. Run this in a root module, or name a plugin to add",
        folders[0].join(lock::FILE).display()
    );
    let mut failures = 0;
    for folder in locked {
        for (name, entry) in Lock::read(folder)?.plugins {
            let outcome = restore(folder, &name, &entry).await;
            let title = printable(&format!("{name} {}", entry.version));
            match outcome {
                Ok(true) => output::print(&format!("Restored {title}"))?,
                Ok(false) => output::print(&format!("{title} is in place"))?,
                Err(error) => {
                    eprintln!("error: cannot restore {title} from {}: {error:#}", printable(&entry.source));
                    failures += 1;
                }
            }
        }
    }
    ensure!(failures == 0, "{failures} of the locked plugins could not be restored");
    Ok(())
}

async fn add(location: &Location, folder: &Path, force: bool) -> anyhow::Result<()> {
    let locked = Lock::read(folder)?.plugins;
    let source = Source::new(match location {
        Location::File(path) => catalog::read_plugin(path).map_err(anyhow::Error::msg)?,
        Location::Shipped(name) => {
            let source = Source::new(shipped::plugin(name).await?);
            let is_another = |entry: &&Entry| entry.source != location.to_string() && entry.digest != source.digest;
            if let Some(entry) = locked.get(*name).filter(is_another).filter(|_| !force) {
                bail!(
                    "the lock has a plugin of that name from {}. Run `tfwasm add` to restore that one, or replace it \
                     with --force",
                    printable(&entry.source)
                );
            }
            source.bytes
        }
        Location::Registry(reference) => {
            let registry = Registry::for_pulling(reference).await?;
            let digest = registry.resolve().await?;
            let earlier = locked.values().find(|entry| entry.source == reference.to_string());
            if let Some(entry) = earlier.filter(|entry| entry.digest != digest && !force) {
                bail!(
                    "it now has the digest {}, but {} has {} for it. Run `tfwasm add` to keep the locked plugin, or \
                     accept the new one with --force",
                    printable(&digest),
                    folder.join(lock::FILE).display(),
                    entry.digest
                );
            }
            registry.download(&digest).await?
        }
    });
    let manifest = examine(&source).await?;

    let _turn = folder::take_turn(folder)?;
    let mut lock = Lock::read(folder)?;
    let earlier = lock.plugins.remove(&manifest.name);
    let known: Vec<_> = earlier.iter().map(|entry| &*entry.digest).chain([&*source.digest]).collect();
    let file = lock::file_for(folder, &manifest.name, &known);
    ensure!(
        force || !file.exists() || lock::has_digest(&file, &known),
        "it would replace {}, whose digest is not in the lock. Move that file away, or replace it with --force",
        file.display()
    );
    let mut entry =
        Entry { version: manifest.version.clone(), source: location.to_lock(folder)?, digest: source.digest.clone() };
    if let Some(earlier) = earlier.filter(|earlier| earlier.digest == entry.digest && location.is(&file)) {
        // The folder's own copy is no place to restore from.
        entry.source = earlier.source;
    }
    lock.plugins.insert(manifest.name.clone(), entry);
    if !lock::has_digest(&file, &[&source.digest]) {
        write_atomically(&file, &source.bytes)?;
    }
    write_atomically(&folder.join(lock::FILE), lock.to_toml().as_bytes())?;

    output::print(&format!(
        "Added {} {} as {} ({})",
        manifest.name,
        printable(&manifest.version),
        file.display(),
        source.digest
    ))?;
    output::print(&printable(&inspect::reach(&manifest)))
}

/// Loads the bytes as the provider will, under any policy, and checks that their stamp tells the truth.
async fn examine(source: &Source) -> anyhow::Result<std::sync::Arc<Manifest>> {
    let _progress = progress::spinner("Checking the plugin");
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("plugin.wasm");
    fs::write(&path, &source.bytes)?;
    let cause = |fault: Diagnostic| anyhow!(fault.detail(&Secrets::default()));
    let runtime = Runtime::quiet();
    let served = Catalog::load(&runtime, Origin::File(path.clone()), None).await.map_err(cause)?;
    let manifest = Plugin::verify(&runtime, &path).await.map_err(cause)?.manifest;
    ensure!(
        served.plugins[0].manifest == manifest,
        "its stamped manifest is not the one that its code declares. Ask its author to build it again"
    );
    Ok(manifest)
}

/// Returns whether the file had to be fetched. No fetched plugin runs: the digest is the whole check.
async fn restore(folder: &Path, name: &str, entry: &Entry) -> anyhow::Result<bool> {
    let file = lock::file_for(folder, name, &[&entry.digest]);
    if lock::has_digest(&file, &[&entry.digest]) {
        return Ok(false);
    }
    let source = Source::new(match Location::from_lock(&entry.source, folder).map_err(anyhow::Error::msg)? {
        Location::File(path) => catalog::read_plugin(&path).map_err(anyhow::Error::msg)?,
        Location::Registry(reference) => Registry::for_pulling(&reference).await?.download(&entry.digest).await?,
        Location::Shipped(name) => {
            let bytes = shipped::plugin(name).await?;
            ensure!(
                Source::new(bytes.clone()).digest == entry.digest,
                "this tfwasm ships another build of it. Use the tfwasm that added it, or accept this build with \
                 `tfwasm add {name}`"
            );
            bytes
        }
    });
    ensure!(
        source.digest == entry.digest,
        "its digest is now {}, but the lock has {}. Bring the locked file back, or accept this one by naming it to \
         `tfwasm add`",
        source.digest,
        printable(&entry.digest)
    );
    write_atomically(&file, &source.bytes).map(|()| true)
}
