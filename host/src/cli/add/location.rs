//! Where a plugin comes from, as the user types it and as the lock records it.

use std::{
    fmt, io,
    path::{Path, PathBuf},
};

use crate::{oci::Reference, shipped};

/// Starts a shipped plugin's name in the lock.
const SHIPPED: &str = "shipped:";

#[derive(Clone)]
pub enum Location {
    File(PathBuf),
    Registry(Reference),
    /// The name of a plugin that comes with tfwasm.
    Shipped(&'static str),
}

impl Location {
    pub fn typed(text: &str) -> Result<Location, String> {
        let path = Path::new(text);
        if let Some(name) = shipped::named(text.strip_prefix(SHIPPED).unwrap_or(text)).filter(|_| !path.is_file()) {
            return Ok(Location::Shipped(name));
        }
        if path.exists() || (text.to_ascii_lowercase().ends_with(".wasm") && !text.contains("://")) {
            return Ok(Location::File(path.to_owned()));
        }
        text.parse().map(Location::Registry).map_err(|cause| {
            let shipped = shipped::names().collect::<Vec<_>>().join(", ");
            format!("there is no such file, and as a reference: {cause}. The shipped plugins are {shipped}")
        })
    }

    pub fn from_lock(text: &str, folder: &Path) -> Result<Location, String> {
        if let Some(name) = text.strip_prefix(SHIPPED).filter(|name| !name.contains('/')) {
            let name = shipped::named(name).ok_or("this tfwasm ships no such plugin. Use the version that added it")?;
            return Ok(Location::Shipped(name));
        }
        if text.starts_with(['.', '/']) || Path::new(text).is_absolute() {
            return Ok(Location::File(folder.join(text)));
        }
        text.parse().map(Location::Registry)
    }

    /// A relative path is recorded from the lock's folder, so that it holds in every clone and on every system.
    pub fn to_lock(&self, folder: &Path) -> io::Result<String> {
        let Location::File(path) = self else { return Ok(self.to_string()) };
        if path.is_absolute() {
            return Ok(self.to_string());
        }
        let (path, folder) = (dunce::canonicalize(path)?, dunce::canonicalize(folder)?);
        let Some((up, down)) =
            folder.ancestors().enumerate().find_map(|(up, shared)| Some((up, path.strip_prefix(shared).ok()?)))
        else {
            return Ok(path.display().to_string());
        };
        let down: Vec<_> = down.iter().map(|name| name.to_string_lossy()).collect();
        Ok(if up == 0 { "./".to_owned() } else { "../".repeat(up) } + &down.join("/"))
    }

    pub fn is(&self, file: &Path) -> bool {
        let Location::File(path) = self else { return false };
        dunce::canonicalize(path).is_ok_and(|path| dunce::canonicalize(file).is_ok_and(|file| file == path))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::File(path) => path.display().fmt(out),
            Location::Registry(reference) => reference.fmt(out),
            Location::Shipped(name) => write!(out, "{SHIPPED}{name}"),
        }
    }
}
