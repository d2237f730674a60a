//! Writing a file that others may be reading.

use std::{
    io::{self, Write},
    path::Path,
};

/// Who may read and write a file, within the umask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Readers {
    Anyone,
    Owner,
}

/// Replaces a file with `parts` in one step, so that nobody sees half of it.
pub fn write_atomically(path: &Path, parts: &[&[u8]], readers: Readers) -> io::Result<()> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = tempfile::Builder::new();
    if readers == Readers::Anyone {
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut file = builder.tempfile_in(std::path::absolute(path)?.parent().unwrap_or(path))?;
    parts.iter().try_for_each(|part| file.write_all(part))?;
    Ok(file.persist(path).map(drop)?)
}
