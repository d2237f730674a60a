//! The release archive.

use crate::build::{CLI, ENGINE, Guest, PROVIDER, Profile};
use crate::root;
use crate::shell::executable;
use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::fs;
use std::path::{Path, PathBuf};

/// 2000-01-01. Some tools take a time of zero for a missing one.
const MODIFIED: u64 = 946_684_800;

/// Packs the finished binaries and plugins into `out`, and returns the archive's path.
pub fn archive(profile: Profile, out: &Path) -> Result<PathBuf> {
    let mut files = BTreeMap::new();
    files.extend([CLI, PROVIDER].map(|name| (format!("bin/{}", executable(name)), profile.binary(name))));
    files.insert(format!("bin/{ENGINE}"), profile.engine());
    files.extend(["LICENSE-APACHE", "LICENSE-MIT"].map(|name| (name.to_owned(), root().join(name))));
    let shipped = Guest::all().into_iter().filter(|guest| guest.shipped);
    files.extend(shipped.map(|guest| (format!("plugins/{}.wasm", guest.name), guest.file(profile))));

    let name = format!("tfwasm-{}-{ARCH}-{OS}", env!("CARGO_PKG_VERSION"));
    let compression = if profile == Profile::Dev { Compression::none() } else { Compression::default() };
    let path = out.join(format!("{name}.tar.gz"));
    fs::write(&path, pack(&name, &files, compression)?).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Only the names and contents of `files` reach the result.
fn pack(folder: &str, files: &BTreeMap<String, PathBuf>, compression: Compression) -> Result<Vec<u8>> {
    let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), compression));
    for (name, source) in files {
        let bytes = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
        let mut header = tar::Header::new_ustar();
        header.set_mode(if name.starts_with("bin/") { 0o755 } else { 0o644 });
        header.set_mtime(MODIFIED);
        header.set_uid(0);
        header.set_gid(0);
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, format!("{folder}/{name}"), &bytes[..])?;
    }
    Ok(tar.into_inner()?.finish()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_archive_depends_on_contents_alone() -> Result<()> {
        let packed = |file: &Path| pack("a", &[("bin/a".to_owned(), file.to_owned())].into(), Compression::default());
        let original = root().join("LICENSE-MIT");
        let copy = std::env::temp_dir().join(format!("tfwasm-dist-{}", std::process::id()));
        fs::write(&copy, fs::read(&original)?)?;
        let (first, second) = (packed(&original)?, packed(&copy)?);
        fs::remove_file(copy)?;
        assert_eq!(first, second);
        assert_eq!(first[4..8], [0; 4], "gzip's own time stamp");
        assert_ne!(first, packed(&root().join("LICENSE-APACHE"))?);
        Ok(())
    }
}
