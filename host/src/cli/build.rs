//! `tfwasm build`: from a project's sources to a checked, stamped and compiled plugin file.

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::Context;
use indicatif::HumanBytes;
use tfwasm::catalog::Plugin;
use tfwasm_runtime::{Runtime, Source};

use crate::{
    language::{self, Language},
    progress,
    stamp::{stamped, write_atomically},
    watch::Edits,
};

/// Build the plugin in this folder, check it, and put NAME.wasm where Terraform finds it
#[derive(clap::Args)]
pub struct Args {
    /// The folder to put it in [default: example/plugins in the project]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Build again whenever a source file changes, until Ctrl-C
    #[arg(long)]
    watch: bool,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let here = env::current_dir().context("cannot find the current folder")?;
    let (project, language) = language::find_project(&here)?;
    let out = &args.out.unwrap_or_else(|| default_out(project, &here));
    if !args.watch {
        return build(project, language, out).await;
    }
    let mut edits = Edits::watch(project, language)?;
    loop {
        if let Err(error) = build(project, language, out).await {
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

pub async fn build(project: &Path, language: &Language, out: &Path) -> anyhow::Result<()> {
    let started = Instant::now();
    let component = (language.compile)(project)?;

    let spinner = progress::spinner("Checking the plugin and compiling it for this machine");
    let plugin = Plugin::verify(&Runtime::quiet(), &component).await?;
    let finished = Source::new(stamped(&plugin)?);
    plugin.code.cache_for(&finished).await.map_err(anyhow::Error::msg)?;
    spinner.finish_and_clear();

    let file = out.join(format!("{}.wasm", plugin.manifest.name));
    fs::create_dir_all(out).with_context(|| format!("cannot create the folder {}", out.display()))?;
    write_atomically(&file, &finished.bytes)?;
    let (size, seconds) = (HumanBytes(finished.bytes.len() as u64), started.elapsed().as_secs_f32());
    eprintln!("Built {} ({size}) in {seconds:.1} s", file.display());
    Ok(())
}
