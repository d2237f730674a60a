//! One folder that is both a filesystem mirror and, behind any HTTPS server, a network mirror.

use std::{io, path::Path};

use anyhow::anyhow;
use serde_json::{Map, Value, json};
use tfwasm_call::text;

use super::Release;
use crate::{folder, stamp::write_atomically};

pub fn write(release: &Release, mirror: &Path, force: bool) -> anyhow::Result<()> {
    let folder = mirror.join(release.address.folder());
    let _turn = folder::take_turn(&folder)?;
    let mut versions = Listing::read(&folder.join("index.json"), "versions")?;
    let mut archives = Listing::read(&folder.join(format!("{}.json", release.version)), "archives")?;
    let earlier = release.compare_with(&folder, force)?;

    versions.entries.entry(release.version.to_string()).or_insert(json!({}));
    archives.entries.retain(|platform, _| !earlier.outdated.contains(platform));
    for archive in &release.archives {
        let entry = json!({ "url": release.archive_name(&archive.platform), "hashes": [archive.hash] });
        archives.entries.insert(archive.platform.clone(), entry);
    }
    // In this order, a server never lists what it does not have yet.
    release.write_archives(&folder, &earlier)?;
    archives.write()?;
    versions.write()
}

/// A JSON file of the mirror protocol, which holds one object under one key.
struct Listing {
    path: std::path::PathBuf,
    key: &'static str,
    entries: Map<String, Value>,
}

impl Listing {
    fn read(path: &Path, key: &'static str) -> anyhow::Result<Listing> {
        let entries = match text::read(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Map::new()),
            read => read.and_then(|json| {
                let mut file: Map<String, Value> = serde_json::from_str(&json)?;
                Ok(serde_json::from_value(file.remove(key).unwrap_or_default())?)
            }),
        };
        let entries = entries.map_err(|cause| {
            anyhow!("cannot read the {key} in {}: {cause}. Restore the file, or choose another --out", path.display())
        })?;
        Ok(Listing { path: path.to_owned(), key, entries })
    }

    fn write(mut self) -> anyhow::Result<()> {
        self.entries.sort_keys();
        write_atomically(&self.path, format!("{:#}\n", json!({ self.key: self.entries })).as_bytes())
    }
}
