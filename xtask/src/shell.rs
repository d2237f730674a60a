//! Running programs and replacing files.

use crate::root;
use anyhow::{Context, Result, ensure};
use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub trait CommandExt {
    /// Runs to completion, and fails unless the program succeeds.
    fn run(&mut self) -> Result<()>;
    /// Like `run`, returning standard output and hiding standard error.
    fn read(&mut self) -> Result<String>;
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot start {}", describe(self)))?;
        ensure!(status.success(), "{} failed ({status})", describe(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stdin(Stdio::null()).output().with_context(|| format!("cannot start {}", describe(self)))?;
        ensure!(output.status.success(), "{} failed: {}", describe(self), String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }
}

/// The command line, for messages.
pub fn describe(command: &Command) -> String {
    let words: Vec<_> = [command.get_program()].into_iter().chain(command.get_args()).collect();
    format!("`{}`", words.join(OsStr::new(" ")).display())
}

/// The machine's cargo, in the root of the repository.
pub fn cargo() -> Command {
    nested_cargo("cargo")
}

/// The cargo in `bin`, with the compiler and linker beside it.
pub fn cargo_from(bin: &Path) -> Command {
    let mut command = nested_cargo(bin.join("cargo"));
    command.env("PATH", prepend_to_path(bin, &env::var_os("PATH").unwrap_or_default()));
    command
}

/// Build scripts watch the variables that `cargo run` gave this process, so inheriting them would cause rebuilds.
pub(crate) fn nested_cargo(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root()).env_remove("CARGO");
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

pub fn prepend_to_path(dir: &Path, path: &OsStr) -> OsString {
    env::join_paths([dir.to_owned()].into_iter().chain(env::split_paths(path))).expect("a folder fit for PATH")
}

pub fn executable(name: &str) -> String {
    format!("{name}{}", env::consts::EXE_SUFFIX)
}

pub fn find_on_path(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?).map(|dir| dir.join(executable(name))).find(|file| file.is_file())
}

/// Waits until no other process or thread works on `path`. Dropping the result, or dying, lets the next one in.
pub fn lock(path: &Path) -> Result<File> {
    let path = path.with_added_extension("lock");
    fs::create_dir_all(path.parent().context("a lock needs a folder")?)?;
    let file = File::create(&path).with_context(|| format!("cannot create {}", path.display()))?;
    file.lock()?;
    Ok(file)
}

pub fn remove_dir_if_present(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))?;
    }
    Ok(())
}

/// The entries of `dir` in order, or none if it does not exist.
pub fn entries(dir: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
