//! `tfwasm update-sdk`: a project's copy of the SDK, made the same as a new project's.

mod record;

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use tfwasm_call::text::{self, printable};

use crate::{
    language::{File, Language, find_project, pyproject},
    stamp::write_atomically,
};
use record::{Record, digest};

/// Replace this project's copy of the SDK with that of this tfwasm, keeping any file that you have changed
#[derive(clap::Args)]
pub struct Args {}

pub fn run(Args {}: Args) -> anyhow::Result<()> {
    let here = env::current_dir().context("cannot find the current folder")?;
    let (project, language) = project_around(&here)?;
    let Some(sdk) = Sdk::of(language) else {
        eprintln!("A plugin with no code has no SDK. `tfwasm build` gives it this tfwasm's engine.");
        return Ok(());
    };
    let (folder, marker) = (project.join(sdk.folder), project.join(language.marker));
    ensure!(
        sdk.files.keys().any(|path| path.contains('/') && folder.join(path).exists())
            || text::read(&marker).is_ok_and(|text| text.contains(sdk.folder) && text.contains("tfwasm")),
        "{} does not use a copy of the SDK in {}/. Run this in a project that `tfwasm new` made",
        marker.display(),
        sdk.folder
    );
    match sdk.replace(&folder, &Record::read(&folder, language.name)?)? {
        0 => eprintln!("The SDK in {}/ is up to date.", sdk.folder),
        _ => eprintln!("Updated the SDK in {}/. Run `tfwasm build` to use it.", sdk.folder),
    }
    add_pyproject(project, language)
}

/// An SDK has files with a marker's name too, so a project that lies in another's SDK folder is none.
fn project_around(folder: &Path) -> anyhow::Result<(&Path, &'static Language)> {
    let holds_sdk_here = |(project, language): &(&Path, &Language)| {
        language.sdk_folder.is_some_and(|sdk| folder.starts_with(project.join(sdk)))
    };
    let (project, language) = find_project(folder)?;
    let outer = project.parent().and_then(|parent| find_project(parent).ok());
    Ok(outer.filter(holds_sdk_here).unwrap_or((project, language)))
}

fn add_pyproject(project: &Path, language: &Language) -> anyhow::Result<()> {
    let name = project.file_name().and_then(|name| name.to_str());
    let name = name.filter(|name| tfwasm_model::check_plugin_name(name).is_ok()).unwrap_or("my");
    let template = (language.files)(name).into_iter().find(|file| file.path == Path::new(pyproject::FILE));
    if let Some(file) = template.filter(|file| project.join(&file.path).symlink_metadata().is_err()) {
        write_atomically(&project.join(file.path), &file.content)?;
        eprintln!("Added {}.", pyproject::FILE);
    }
    Ok(())
}

/// A language's SDK, as this tfwasm has it.
pub struct Sdk {
    folder: &'static str,
    /// By their paths in `folder`, with `/` on every system.
    files: BTreeMap<String, Vec<u8>>,
}

impl Sdk {
    pub fn of(language: &Language) -> Option<Sdk> {
        let folder = language.sdk_folder?;
        let within = |File { path, content }| {
            Some((path.strip_prefix(folder).ok()?.to_string_lossy().replace('\\', "/"), content))
        };
        Some(Sdk { folder, files: (language.files)("any").into_iter().filter_map(within).collect() })
    }

    pub fn record_file(&self) -> File {
        File::new(Path::new(self.folder).join(record::FILE), Record::of(&self.files).to_toml())
    }

    /// Returns how many files changed. The record is written last, so an update that broke off can be run again.
    fn replace(&self, folder: &Path, earlier: &Record) -> anyhow::Result<usize> {
        let mut changed = 0;
        for name in earlier.files.keys().chain(self.files.keys()).collect::<BTreeSet<_>>() {
            let (path, wanted) = (folder.join(name), self.files.get(name));
            let found = match fs::read(&path) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
                content => Some(digest(&content.with_context(|| format!("cannot read {}", path.display()))?)),
            };
            if found == wanted.map(|content| digest(content)) {
                continue;
            }
            if found.is_some() && found.as_ref() != earlier.files.get(name) {
                let kept = set_aside(&path).with_context(|| format!("cannot rename {}", path.display()))?;
                let kept = kept.strip_prefix(folder).unwrap_or(&kept).display();
                eprintln!("{}", printable(&format!("Kept your version of {}/{name} as {kept}.", self.folder)));
            }
            match wanted {
                Some(content) => write(&path, content)?,
                None => remove(&path, folder).with_context(|| format!("cannot remove {}", path.display()))?,
            }
            changed += 1;
        }
        write(&folder.join(record::FILE), &self.record_file().content).map(|()| changed)
    }
}

/// Gives a file a free name that no compiler reads, and returns that.
fn set_aside(path: &Path) -> io::Result<PathBuf> {
    let numbered = (2..).map(|number| path.with_added_extension(format!("{number}.orig")));
    let mut names = [path.with_added_extension("orig")].into_iter().chain(numbered);
    let free = names.find(|name| name.symlink_metadata().is_err()).expect("the names have no end");
    fs::rename(path, &free).map(|()| free)
}

fn write(path: &Path, content: &[u8]) -> anyhow::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    write_atomically(path, content)
}

/// Removes a file if it is there, and the folders within `top` that this leaves empty.
fn remove(path: &Path, top: &Path) -> io::Result<()> {
    if path.exists() {
        fs::remove_file(path)?;
    }
    _ = path.ancestors().skip(1).take_while(|folder| *folder != top).try_for_each(fs::remove_dir);
    Ok(())
}
