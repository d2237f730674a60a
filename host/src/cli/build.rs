//! `tfwasm build`: from a project's sources to a checked, stamped and compiled plugin file.

use std::{
    collections::BTreeMap,
    env, fs,
    path::{Path, PathBuf},
    time::{Duration, Instant, SystemTime},
};

use anyhow::Context;
use indicatif::HumanBytes;
use tfwasm::{catalog::Plugin, runtime::Source};

use crate::{
    language::{self, Language},
    progress,
    stamp::{stamped, write_atomically},
};

const POLL: Duration = Duration::from_millis(100);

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
    loop {
        // Taken first, so that an edit made during the build starts another.
        let built = sources(project, language);
        if let Err(error) = build(project, language, out).await {
            eprintln!("error: {error:#}");
        }
        eprintln!("Watching for changes. Ctrl-C stops.");
        while sources(project, language) == built {
            tokio::time::sleep(POLL).await;
        }
    }
}

/// Where a project's plugin goes, as a path from the current folder `here` if it lies within that.
pub fn default_out(project: &Path, here: &Path) -> PathBuf {
    let out = project.join("example").join("plugins");
    out.strip_prefix(here).ok().filter(|rest| *rest != Path::new("")).unwrap_or(&out).to_owned()
}

async fn build(project: &Path, language: &Language, out: &Path) -> anyhow::Result<()> {
    let started = Instant::now();
    let component = (language.compile)(project)?;

    let spinner = progress::spinner("Checking the plugin and compiling it for this machine");
    let plugin = Plugin::verify(&component).await?;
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

/// When each source file below `folder` last changed. A file that vanishes meanwhile is left out.
fn sources(folder: &Path, language: &Language) -> BTreeMap<PathBuf, SystemTime> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        if name.as_encoded_bytes().starts_with(b".") || language.generated_folders.iter().any(|other| name == *other) {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            found.append(&mut sources(&path, language));
        } else if path.extension().is_some_and(|own| language.source_extensions.iter().any(|other| own == *other))
            && let Ok(modified) = path.metadata().and_then(|metadata| metadata.modified())
        {
            found.insert(path, modified);
        }
    }
    found
}
