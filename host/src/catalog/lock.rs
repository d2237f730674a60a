//! `plugins.lock`: the digests that a folder's plugins must have.

use std::{
    collections::BTreeMap,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};
use tfwasm_call::{Diagnostic, text};
use tfwasm_model::check_plugin_name;
use tfwasm_runtime::{Runtime, Source};

use super::{Candidate, file, unloadable};

pub const FILE: &str = "plugins.lock";

const FORMAT: u32 = 1;

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    format: u32,
    /// By the plugin's name. `tfwasm add` keeps each as `NAME.wasm`.
    #[serde(default)]
    pub plugins: BTreeMap<String, Entry>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub version: String,
    /// The OCI reference or the file that it was added from.
    pub source: String,
    pub digest: String,
}

impl Lock {
    /// Reads a folder's lock. Without one, nothing is locked.
    pub fn read(folder: &Path) -> Result<Lock, Diagnostic> {
        let path = folder.join(FILE);
        let parsed = match text::read_at_most(&path, MAX_BYTES) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Ok(Lock { format: FORMAT, plugins: BTreeMap::new() })
            }
            Err(cause) => Err(format!("{cause}. Save it as UTF-8, readable by this user")),
            Ok(text) => Lock::parse(&text),
        };
        parsed.map_err(|cause| Diagnostic::error(format!("Cannot read {}", path.display()), cause))
    }

    fn parse(text: &str) -> Result<Lock, String> {
        let damaged = |cause: &dyn std::fmt::Display| {
            format!("{cause}\nRestore it from version control, or delete it and add the plugins again")
        };
        let table: toml::Table = text.parse().map_err(|cause| damaged(&cause))?;
        if table.get("format").and_then(toml::Value::as_integer).is_some_and(|format| format > FORMAT.into()) {
            return Err("a newer tfwasm wrote it. Upgrade tfwasm".into());
        }
        let lock: Lock = table.try_into().map_err(|cause| damaged(&cause))?;
        lock.plugins.keys().try_for_each(|name| check_plugin_name(name)).map_err(|cause| damaged(&cause))?;
        Ok(lock)
    }

    pub fn to_toml(&self) -> String {
        let toml = toml::to_string(self).expect("a lock is plain data");
        format!("# Written by `tfwasm add`. Commit it; a bare `tfwasm add` restores what it lists.\n{toml}")
    }
}

fn is_named(path: &Path, name: &str) -> bool {
    path.file_stem().is_some_and(|stem| stem.eq_ignore_ascii_case(name))
}

pub fn has_digest(path: &Path, digests: &[&str]) -> bool {
    file::read_plugin(path).is_ok_and(|bytes| digests.contains(&&*Source::new(bytes).digest))
}

/// Where a folder keeps a locked plugin: under its name, or else in a renamed file with one of its digests.
pub fn file_for(folder: &Path, name: &str, digests: &[&str]) -> PathBuf {
    let paths = file::plugin_paths(folder).unwrap_or_default();
    let named = paths.iter().find(|path| is_named(path, name));
    let found = named.or_else(|| paths.iter().find(|path| has_digest(path, digests)));
    found.cloned().unwrap_or_else(|| folder.join(format!("{name}.wasm")))
}

/// Opens one file. Unless the lock beside it has its digest, it may be a locked plugin that was changed and
/// renamed, so then the whole folder must satisfy the lock.
pub(super) fn open_alone(runtime: &Arc<Runtime>, path: &Path) -> Result<Candidate, Diagnostic> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let (candidate, locked) = (Candidate::open(runtime, path.to_owned())?, Lock::read(folder)?.plugins);
    if locked.is_empty() || candidate.digest().is_ok_and(|digest| locked.values().any(|e| e.digest == digest)) {
        return Ok(candidate);
    }
    let others =
        file::plugin_paths(folder).unwrap_or_default().into_iter().flat_map(|path| Candidate::open(runtime, path));
    let mut all: Vec<_> = [candidate].into_iter().chain(others).collect();
    enforce(folder, &all)?;
    Ok(all.swap_remove(0))
}

/// Checks one of a module's files against the lock beside it, which only the module's author can mend.
pub(super) fn enforce_in_module(path: &Path, digest: &str) -> Result<(), Diagnostic> {
    let lock_path = path.with_file_name(FILE);
    // A link to a device or a pipe might never end.
    let Some(folder) = path.parent().filter(|_| lock_path.is_file()) else { return Ok(()) };
    let locked = Lock::read(folder)?.plugins;
    if locked.iter().any(|(name, entry)| is_named(path, name) && entry.digest != digest) {
        let cause = format!(
            "its digest, {digest}, is not the one in {}. Install the module again, or tell its author",
            lock_path.display()
        );
        return Err(unloadable(path, cause));
    }
    Ok(())
}

/// Checks a folder's files against its lock, before any of them runs.
pub(super) fn enforce(folder: &Path, candidates: &[Candidate]) -> Result<(), Diagnostic> {
    let lock_path = folder.join(FILE);
    for (name, entry) in Lock::read(folder)?.plugins {
        let is_locked = |candidate: &Candidate| candidate.digest().is_ok_and(|digest| digest == entry.digest);
        match candidates.iter().find(|candidate| is_named(&candidate.code.path, &name)) {
            Some(candidate) if !is_locked(candidate) => {
                let cause = format!(
                    "its digest is {}, but {} expects {}. Run `tfwasm add` to restore the locked plugin, or `tfwasm add {}` to accept this one",
                    candidate.digest()?,
                    lock_path.display(),
                    entry.digest,
                    candidate.code.path.display(),
                );
                return Err(unloadable(&candidate.code.path, cause));
            }
            None if !candidates.iter().any(is_locked) => {
                let detail = format!(
                    "{} lists it, but no file there has its digest. Run `tfwasm add` to restore it from {}",
                    lock_path.display(),
                    entry.source
                );
                return Err(Diagnostic::error(format!("The locked plugin {name:?} is missing"), detail));
            }
            _ => {}
        }
    }
    Ok(())
}
