//! What tfwasm wrote into a project's SDK folder. It tells the SDK's files from the user's own, and from edited ones.

use std::{
    collections::BTreeMap,
    io,
    path::{Component, Path},
};

use anyhow::{Context, ensure};
use semver::Version;
use serde::{Deserialize, Serialize};
use tfwasm_call::text;
use tfwasm_runtime::Source;

pub const FILE: &str = "tfwasm-sdk.toml";

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Serialize, Deserialize)]
pub struct Record {
    /// Of the tfwasm that wrote it.
    version: String,
    /// Each file's [`digest`], by its path in the folder.
    pub files: BTreeMap<String, String>,
}

impl Record {
    pub fn of(files: &BTreeMap<String, Vec<u8>>) -> Record {
        let files = files.iter().map(|(path, content)| (path.clone(), digest(content))).collect();
        Record { version: VERSION.into(), files }
    }

    /// Reads the record in an SDK folder. The first release wrote none, so the tool holds one for each language.
    pub fn read(folder: &Path, language: &str) -> anyhow::Result<Record> {
        let path = folder.join(FILE);
        let text = match text::read(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                let mut records: BTreeMap<String, Record> = toml::from_str(include_str!("first-release.toml"))?;
                return Ok(records.remove(language).unwrap_or_else(|| Record::of(&BTreeMap::new())));
            }
            text => text.map_err(anyhow::Error::from),
        };
        let (record, version) = text
            .and_then(|text| Record::parse(&text))
            .with_context(|| format!("{} is damaged. Restore it from version control, or delete it", path.display()))?;
        ensure!(
            version <= Version::parse(VERSION)?,
            "the project has the SDK of tfwasm {version}, which is newer than this {VERSION}. Upgrade tfwasm"
        );
        Ok(record)
    }

    fn parse(text: &str) -> anyhow::Result<(Record, Version)> {
        let record: Record = toml::from_str(text)?;
        for path in record.files.keys() {
            let is_inside = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_inside, "{path:?} is not in the SDK's folder");
        }
        let version = Version::parse(&record.version)?;
        Ok((record, version))
    }

    pub fn to_toml(&self) -> String {
        let toml = toml::to_string(self).expect("a record is plain data");
        format!("# Commit this. `tfwasm update-sdk` tells by it which files you have changed.\n{toml}")
    }
}

/// Git's line endings and an editor's byte order mark are no change.
pub fn digest(content: &[u8]) -> String {
    let text = str::from_utf8(content).map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    let digest = Source::new(text.map_or_else(|_| content.to_vec(), String::into_bytes)).digest;
    digest.trim_start_matches("sha256:")[..16].to_owned()
}
