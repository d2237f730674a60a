//! Changing several files of a folder that another `tfwasm` may be changing too.

use std::{
    fs::{self, File},
    path::Path,
};

use anyhow::Context;

/// Creates the folder, and keeps other commands waiting until the result is dropped.
/// Where a folder cannot be locked, as on Windows, they do not wait.
pub fn take_turn(folder: &Path) -> anyhow::Result<Option<File>> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create the folder {}", folder.display()))?;
    Ok(File::open(folder).ok().filter(|handle| handle.lock().is_ok()))
}
