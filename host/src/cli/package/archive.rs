//! A provider's zip for one platform, and its place among those that a folder already holds.

use std::{
    collections::BTreeMap,
    fs::{self, File},
    io::{Cursor, Read, Write},
    path::Path,
};

use anyhow::{Context, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use ring::digest::{SHA256, digest};
use zip::{DateTime, System, ZipArchive, ZipWriter, result::ZipResult, write::SimpleFileOptions};

use super::Release;
use crate::stamp::write_atomically;

/// Contents by file name.
pub type Files = BTreeMap<String, Vec<u8>>;

pub struct Archive {
    pub platform: String,
    pub zip: Vec<u8>,
    /// What Terraform records in `.terraform.lock.hcl`.
    pub hash: String,
}

impl Archive {
    /// The same files give the same bytes, at any time and on any system.
    pub fn new(program: &str, host: &[u8], files: &Files, platform: String) -> ZipResult<Archive> {
        let mut entries: BTreeMap<_, _> = files.iter().map(|(name, bytes)| (&**name, &**bytes)).collect();
        entries.insert(program, host);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        let options = SimpleFileOptions::default().last_modified_time(DateTime::default()).system(System::Unix);
        for (name, bytes) in &entries {
            zip.start_file(name, options.unix_permissions(if *name == program { 0o755 } else { 0o644 }))?;
            zip.write_all(bytes)?;
        }
        let hash = format!("h1:{}", BASE64_STANDARD.encode(digest(&SHA256, checksums(entries).as_bytes())));
        Ok(Archive { platform, zip: zip.finish()?.into_inner(), hash })
    }
}

/// The lines that `sha256sum` prints.
pub fn checksums<'a>(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> String {
    files.into_iter().map(|(name, bytes)| format!("{}  {name}\n", hex::encode(digest(&SHA256, bytes)))).collect()
}

/// The platforms that a folder has for this version, besides those now packaged.
#[derive(Default)]
pub struct Earlier {
    pub kept: Vec<String>,
    /// These hold another plugin or other grants, and one version must mean the same everywhere.
    pub outdated: Vec<String>,
}

impl Release {
    /// Refuses, unless forced, to change what this version already means in `folder`.
    pub(super) fn compare_with(&self, folder: &Path, force: bool) -> anyhow::Result<Earlier> {
        let (mut earlier, prefix) = (Earlier::default(), self.prefix());
        for entry in fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))? {
            let path = entry?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let Some(platform) = name.strip_prefix(&prefix).and_then(|rest| rest.strip_suffix(".zip")) else {
                continue;
            };
            let same = match self.archives.iter().find(|archive| archive.platform == platform) {
                Some(archive) => fs::read(&path).is_ok_and(|zip| zip == archive.zip),
                None => {
                    let same = self.shares_files_with(&path, platform).unwrap_or(false);
                    if same { &mut earlier.kept } else { &mut earlier.outdated }.push(platform.to_owned());
                    same
                }
            };
            ensure!(
                same || force,
                "{} is a different build of version {}, and replacing it breaks every lock file that names it. \
                 Give a new --version, or replace it with --force",
                path.display(),
                self.version
            );
        }
        Ok(earlier)
    }

    fn shares_files_with(&self, path: &Path, platform: &str) -> ZipResult<bool> {
        let (mut zip, mut files) = (ZipArchive::new(File::open(path)?)?, Files::new());
        for index in 0..zip.len() {
            let mut file = zip.by_index(index)?;
            let name = String::from_utf8_lossy(file.name_raw()).into_owned();
            if name != self.address.program(&self.version, platform) {
                file.read_to_end(files.entry(name).or_default())?;
            }
        }
        Ok(files == self.files)
    }

    pub(super) fn write_archives(&self, folder: &Path, earlier: &Earlier) -> anyhow::Result<()> {
        for archive in &self.archives {
            write_atomically(&folder.join(self.archive_name(&archive.platform)), &archive.zip)?;
        }
        for platform in &earlier.outdated {
            let path = folder.join(self.archive_name(platform));
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            eprintln!(
                "warning: removed the earlier build for {platform}. Package it again with --hosts or --host-binary"
            );
        }
        Ok(())
    }
}
