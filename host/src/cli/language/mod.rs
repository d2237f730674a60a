//! All that `new` and `build` need to know about a guest language.

mod cargo;
pub mod embedded;
pub mod pyproject;
mod python;
mod rust;
mod slim;
mod typescript;
pub mod yaml;

use std::{
    env, io,
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
};

use anyhow::{Context, bail, ensure};
use include_dir::{Dir, DirEntry};

/// The first is the default.
pub const ALL: &[&Language] = &[&rust::RUST, &python::PYTHON, &typescript::TYPESCRIPT, &yaml::YAML];

pub struct Language {
    /// As given to `--lang`.
    pub name: &'static str,
    /// The file that marks a project's folder.
    pub marker: &'static str,
    /// The file that holds a new plugin's code.
    pub main_file: &'static str,
    /// The command that runs a project's unit tests. It is empty if there is no code.
    pub test_command: &'static str,
    /// A change to a file with one of these extensions starts a build under `--watch`.
    pub source_extensions: &'static [&'static str],
    /// The names of folders that tools fill. They are neither watched nor committed.
    pub generated_folders: &'static [&'static str],
    /// Where a project keeps its copy of the SDK, which is all of `files` that lies there.
    pub sdk_folder: Option<&'static str>,
    /// Whether its toolchain gives the same bytes each time. If not, a plugin records digests of its sources.
    pub is_reproducible: bool,
    /// The files of a new plugin with this name. `new` adds the README, `.gitignore` and `example/`.
    pub files: fn(name: &str) -> Vec<File>,
    /// Builds the project in this folder, and returns the path of the component.
    pub compile: fn(project: &Path) -> anyhow::Result<PathBuf>,
}

/// A file of a new project.
pub struct File {
    /// From the project's folder.
    pub path: PathBuf,
    pub content: Vec<u8>,
}

impl File {
    pub fn new(path: impl Into<PathBuf>, content: impl Into<Vec<u8>>) -> File {
        File { path: path.into(), content: content.into() }
    }

    pub fn write_in(self, folder: &Path) -> io::Result<()> {
        let path = folder.join(self.path);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(path, self.content)
    }

    /// Every file of an embedded folder, placed in `folder`.
    ///
    /// Cargo rebuilds when an embedded file changes, but not when one is only added. Embed source folders
    /// alone, in which a new file is named by an old one and no tool leaves output.
    pub fn all_in(embedded: &Dir<'_>, folder: &Path) -> Vec<File> {
        let files = |entry: &DirEntry<'_>| match entry {
            DirEntry::Dir(inner) => File::all_in(inner, folder),
            DirEntry::File(file) => vec![File::new(folder.join(file.path()), file.contents())],
        };
        embedded.entries().iter().flat_map(files).collect()
    }
}

/// The project that `folder` is or lies within.
pub fn find_project(folder: &Path) -> anyhow::Result<(&Path, &'static Language)> {
    let language_of = |folder: &Path| ALL.iter().find(|language| folder.join(language.marker).is_file());
    folder.ancestors().find_map(|folder| Some((folder, *language_of(folder)?))).with_context(|| {
        let markers: Vec<_> = ALL.iter().map(|language| language.marker).collect();
        format!(
            "there is no {} in {} or above it. Run this in a plugin's folder, or start one with `tfwasm new NAME`",
            markers.join(" or "),
            folder.display()
        )
    })
}

/// The projects to build in this one: a cargo workspace may have several.
pub fn plugins_in(project: &Path, language: &Language) -> anyhow::Result<Vec<PathBuf>> {
    if language.name == rust::RUST.name { cargo::plugins_in(project) } else { Ok(vec![project.into()]) }
}

/// A program that came with tfwasm's wheel or npm package, whose launcher names it in `variable`. Else `name`, on `PATH`.
fn packaged_tool(variable: &str, name: &str) -> PathBuf {
    env::var_os(variable).filter(|path| !path.is_empty()).unwrap_or_else(|| name.into()).into()
}

/// Runs a build tool and returns its standard output. Its standard error goes to the user.
///
/// `install` completes the sentence "Install it …".
pub fn run_tool(command: &mut Command, install: &str) -> anyhow::Result<String> {
    let tool = command.get_program().display().to_string();
    let output = tool_output(command.stderr(Stdio::inherit()), install)?;
    ensure!(output.status.success(), "{tool} failed ({}). Correct what it reports above", output.status);
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Runs a build tool, whether or not it succeeds.
fn tool_output(command: &mut Command, install: &str) -> anyhow::Result<Output> {
    let tool = command.get_program().display().to_string();
    match command.stdin(Stdio::null()).output() {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => bail!("{tool} is not on PATH. Install it {install}"),
        output => output.with_context(|| format!("cannot start {tool}")),
    }
}

/// Makes the folder for a script's component, once a file of its SDK shows that this is a plugin's project.
fn build_folder(project: &Path, sdk_file: &str) -> anyhow::Result<PathBuf> {
    ensure!(
        project.join(sdk_file).is_file(),
        "{} lacks the SDK's {sdk_file}. Restore it with `tfwasm update-sdk`",
        project.display()
    );
    let folder = project.join("build");
    std::fs::create_dir_all(&folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    Ok(folder)
}
