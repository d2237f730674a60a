//! `tfwasm build`: from a project's sources to a checked, stamped and compiled plugin file.

mod losses;
mod sources;

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::HumanBytes;
use sources::Sources;
use tfwasm::catalog::{Plugin, read_plugin, stamp};
use tfwasm_call::text;
use tfwasm_model::Manifest;
use tfwasm_runtime::{Runtime, Source};

use crate::{
    language::{self, Language},
    progress,
    stamp::write_atomically,
    watch::Edits,
};

/// Build the plugin in this folder, check it, and put NAME.wasm where Terraform finds it
///
/// At the root of a cargo workspace, it builds each of its plugins.
#[derive(clap::Args)]
pub struct Args {
    /// The folder to put it in [default: example/plugins in the project]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Build again whenever a source file changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// Write no plugin, and fail unless this one was built from the project's sources
    #[arg(long, value_name = "FILE", conflicts_with_all = ["out", "watch"])]
    check: Option<PathBuf>,
}

pub async fn run(args: Args) -> Result<()> {
    let here = env::current_dir().context("cannot find the current folder")?;
    let (root, language) = language::find_project(&here)?;
    if let Some(file) = &args.check {
        check(file, root, language).await?;
        eprintln!("{} was built from these sources", file.display());
        return Ok(());
    }
    let build_all = async || {
        let mut files = Vec::new();
        for project in language::plugins_in(root, language)? {
            let out = args.out.clone().unwrap_or_else(|| default_out(&project, &here));
            let file = build(&project, language, &out).await?;
            ensure!(!files.contains(&file), "two of the plugins were written to {}. Rename one", file.display());
            files.push(file);
        }
        Ok(())
    };
    if !args.watch {
        return build_all().await;
    }
    let mut edits = Edits::watch(root, language)?;
    loop {
        if let Err(error) = build_all().await {
            eprintln!("error: {error:#}");
        }
        eprintln!("Watching for changes. Ctrl-C stops.");
        edits.next().await;
    }
}

/// Where a project's plugin goes, as a path from the current folder `here` if it lies within that.
pub fn default_out(project: &Path, here: &Path) -> PathBuf {
    let out = project.join("example").join("plugins");
    out.strip_prefix(here).ok().filter(|rest| *rest != Path::new("")).unwrap_or(&out).to_owned()
}

/// Returns the file that it wrote.
pub async fn build(project: &Path, language: &Language, out: &Path) -> Result<PathBuf> {
    let started = Instant::now();
    let (plugin, finished) = compile(project, language).await?;
    let file = out.join(format!("{}.wasm", plugin.manifest.name));
    let replaced = manifest_of(&file).await;
    fs::create_dir_all(out).with_context(|| format!("cannot create the folder {}", out.display()))?;
    write_atomically(&file, &finished.bytes)?;
    for loss in replaced.iter().flat_map(|old| losses::between(old, &plugin.manifest)) {
        eprintln!("warning: since the last build, {}", text::printable(&loss));
    }
    let (size, seconds) = (HumanBytes(finished.bytes.len() as u64), started.elapsed().as_secs_f32());
    eprintln!("Built {} ({size}) in {seconds:.1} s", file.display());
    Ok(file)
}

/// The plugin, and its file's bytes.
async fn compile(project: &Path, language: &Language) -> Result<(Plugin, Source)> {
    let sources = (!language.is_reproducible).then(|| Sources::of(project, language)).transpose()?;
    let component = (language.compile)(project)?;

    let spinner = progress::spinner("Checking the plugin and compiling it for this machine");
    let plugin = Plugin::verify(&Runtime::quiet(), &component).await?;
    let mut bytes = plugin.code.source().map_err(anyhow::Error::msg)?.bytes.to_vec();
    sources.iter().for_each(|sources| sources.append_to(&mut bytes));
    let finished = Source::new(stamp::apply(&bytes, &plugin.manifest));
    plugin.code.cache_for(&finished).await.map_err(anyhow::Error::msg)?;
    spinner.finish_and_clear();
    Ok((plugin, finished))
}

/// None unless the file is a plugin.
async fn manifest_of(file: &Path) -> Option<Manifest> {
    match stamp::read(file).ok()?.and_then(|head| head.manifest()) {
        Some(manifest) => Some(manifest),
        None => Plugin::verify(&Runtime::quiet(), file).await.ok().map(|plugin| (*plugin.manifest).clone()),
    }
}

async fn check(file: &Path, root: &Path, language: &Language) -> Result<()> {
    let (name, bytes) = (file.display(), read_plugin(file));
    let bytes = bytes.map_err(|cause| anyhow!("cannot check {name}: {cause}"))?;
    if language.is_reproducible {
        for project in language::plugins_in(root, language)? {
            if compile(&project, language).await?.1.bytes == bytes {
                return Ok(());
            }
        }
        bail!(
            "{name} is not what these sources give with this tfwasm and toolchain. Build it again with `tfwasm build`"
        );
    }
    let built = Sources::in_plugin(&bytes)
        .with_context(|| format!("{name} has no record of its sources. Build it again with `tfwasm build`"))?;
    let changes = text::printable(&Sources::of(root, language)?.changes_since(&built).join(", "));
    ensure!(changes.is_empty(), "since {name} was built, {changes}. Build it again with `tfwasm build`");
    Ok(())
}
