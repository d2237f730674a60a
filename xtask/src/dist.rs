//! The release archive.

use crate::build::{CLI, ENGINE, Guest, PROVIDER, Profile};
use crate::platform::Platform;
use crate::shell::lock;
use crate::{cargo_target_dir, licences, root};
use anyhow::{Context, Result};
use flate2::{Compression, write::GzEncoder};
use sha2::{Digest, Sha256};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// 2000-01-01. Some tools take a time of zero for a missing one.
const MODIFIED: u64 = 946_684_800;

/// What a release for `platform` holds: each file's name there, and where it lies now.
pub fn files(platform: Platform, profile: Profile) -> Result<BTreeMap<String, PathBuf>> {
    let notices = cargo_target_dir().join(format!("{}.licences", platform.os_arch));
    let _lock = lock(&notices)?;
    // Another test may be reading the file.
    let text = licences::notices(platform)?;
    if !fs::read_to_string(&notices).is_ok_and(|present| present == text) {
        fs::write(&notices, text)?;
    }
    let mut files = BTreeMap::from([("LICENSE-THIRD-PARTY".to_owned(), notices)]);
    for name in [CLI, PROVIDER] {
        files.insert(format!("bin/{}", platform.executable(name)), platform.binary(profile, name));
    }
    files.insert(format!("bin/{ENGINE}"), profile.engine());
    files.extend(["LICENSE-APACHE", "LICENSE-MIT"].map(|name| (name.to_owned(), root().join(name))));
    let shipped = Guest::all().into_iter().filter(|guest| guest.shipped);
    files.extend(shipped.map(|guest| (format!("plugins/{}.wasm", guest.name), guest.file(profile))));
    Ok(files)
}

/// Packs the finished binaries and plugins into `out`, and returns the archive's path.
pub fn archive(platform: Platform, profile: Profile, out: &Path) -> Result<PathBuf> {
    let files = files(platform, profile)?;
    let name = format!("tfwasm-{}-{}-{}", env!("CARGO_PKG_VERSION"), platform.arch, platform.os);
    let compression = if profile == Profile::Dev { Compression::none() } else { Compression::default() };
    let path = out.join(format!("{name}.tar.gz"));
    fs::write(&path, pack(&name, &files, compression)?).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// Writes `SHA256SUMS` in `out`, for `files` within it, and returns its path.
pub fn checksums(files: &[PathBuf], out: &Path) -> Result<PathBuf> {
    let mut lines = String::new();
    for file in files {
        let digest: String = Sha256::digest(fs::read(file)?).iter().map(|byte| format!("{byte:02x}")).collect();
        lines += &format!("{digest}  {}\n", file.strip_prefix(out)?.display());
    }
    let path = out.join("SHA256SUMS");
    fs::write(&path, lines)?;
    Ok(path)
}

/// Only the names and contents of `files` reach the result.
pub(crate) fn pack(folder: &str, files: &BTreeMap<String, PathBuf>, compression: Compression) -> Result<Vec<u8>> {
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
