//! `tfwasm docs`: reference pages in the Terraform Registry's layout.

mod authored;
mod example;
mod markdown;
mod pages;

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, bail, ensure};
use tfwasm_call::{GENERAL_NAME, text};
use tfwasm_runtime::Runtime;

use crate::{plugins, stamp::write_atomically};

/// Write a plugin's reference pages as Markdown, in the Terraform Registry's layout
#[derive(clap::Args)]
pub struct Args {
    /// The plugin file [default: the one in the plugins folder, else this project's build]
    file: Option<PathBuf>,
    /// The folder to write to
    #[arg(long, value_name = "DIR", default_value = "docs")]
    out: PathBuf,
    /// The folder of your own examples, such as resources/TYPE/resource.tf
    #[arg(long, value_name = "DIR", default_value = "examples")]
    examples: PathBuf,
    /// The provider's name: the plugin's own for a named or packaged provider
    #[arg(long, value_name = "NAME", default_value = GENERAL_NAME, value_parser = provider_name)]
    provider: String,
    /// Write nothing, and fail if the pages are out of date
    #[arg(long)]
    check: bool,
}

fn provider_name(name: &str) -> Result<String, &'static str> {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9'));
    name.split('-').all(is_word).then(|| name.to_owned()).ok_or("use lower-case letters, digits and dashes")
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let catalog =
        plugins::load(&Runtime::quiet(), args.file, Some(&*args.provider).filter(|name| *name != GENERAL_NAME)).await?;
    let [plugin] = &catalog.plugins[..] else {
        let files: Vec<_> = catalog.plugins.iter().map(|plugin| plugin.code.path.display().to_string()).collect();
        bail!("there are several plugins here. Name one of {}", files.join(", "));
    };
    let pages = pages::all(&catalog, plugin, &authored::Authored(args.examples))?;
    let pages: Vec<_> = pages.into_iter().map(|(path, page)| (args.out.join(path), page)).collect();
    let changed: Vec<_> = pages.iter().filter(|(path, page)| read(path).as_ref() != Some(page)).collect();
    let mut obsolete = generated_in(&args.out);
    obsolete.retain(|path| pages.iter().all(|(current, _)| current != path));

    if args.check {
        let stale = changed.iter().map(|(path, _)| path).chain(&obsolete);
        let stale: Vec<_> = stale.map(|path| path.display().to_string()).collect();
        ensure!(stale.is_empty(), "out of date: {}. Run this again without --check", stale.join(", "));
        return Ok(());
    }
    if let Some((path, _)) = changed.iter().find(|(path, _)| path.exists() && !is_generated(path)) {
        bail!("`tfwasm docs` did not write {}. Move it away, or choose another folder with --out", path.display());
    }
    for (path, page) in changed {
        let folder = path.parent().unwrap_or(&args.out);
        fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
        write_atomically(path, page.as_bytes())?;
    }
    for path in obsolete {
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    eprintln!("Wrote the pages of {} to {}", plugin.manifest.name, args.out.display());
    Ok(())
}

/// A page, whatever line endings its checkout gave it.
fn read(path: &Path) -> Option<String> {
    text::read(path).ok().map(|page| page.replace("\r\n", "\n"))
}

fn is_generated(path: &Path) -> bool {
    read(path).is_some_and(|page| page.starts_with(pages::GENERATED))
}

/// The pages that an earlier run left in the Registry's folders.
fn generated_in(out: &Path) -> Vec<PathBuf> {
    let entries = pages::folders().flat_map(|folder| fs::read_dir(out.join(folder)).into_iter().flatten().flatten());
    entries.map(|entry| entry.path()).filter(|path| is_generated(path)).collect()
}
