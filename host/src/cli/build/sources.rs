//! Digests of a project's sources, kept in a plugin whose toolchain gives other bytes each time.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tfwasm::catalog::next_section;
use tfwasm_runtime::Source;
use walkdir::{DirEntry, WalkDir};
use wasm_encoder::Encode;
use wasmparser::BinaryReader;

use crate::language::Language;

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;

/// The section's name, after its length.
const NAME: &[u8] = b"\x0etfwasm.sources";

/// In a project's own folder.
const OTHER_FOLDERS: &[&str] = &["docs", "example", "examples"];

/// The endings of what people read, what Terraform uses, and what tools leave.
const OTHER_FILES: &[&str] = &[
    ".md",
    ".wasm",
    ".tf",
    ".tfvars",
    ".hcl",
    ".tfstate",
    ".backup",
    ".log",
    ".pyc",
    "~",
    "recording.json",
    "plugins.lock",
];

/// Each file's digest, by its path from the project. Any file may be data that the build reads.
#[derive(Serialize, Deserialize)]
pub struct Sources(BTreeMap<String, String>);

impl Sources {
    pub fn of(project: &Path, language: &Language) -> Result<Sources> {
        let is_source = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            let is_other = match entry.file_type().is_dir() {
                true => {
                    language.generated_folders.contains(&&*name)
                        || (entry.depth() == 1 && OTHER_FOLDERS.contains(&&*name))
                        || entry.path().join("pyvenv.cfg").exists()
                }
                false => OTHER_FILES.iter().any(|ending| name.ends_with(ending)),
            };
            !is_other && !name.starts_with('.')
        };
        let mut digests = BTreeMap::new();
        for entry in WalkDir::new(project).min_depth(1).follow_links(true).into_iter().filter_entry(is_source) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_file() => entry.into_path(),
                // A link that leads nowhere, or in a circle, adds no file.
                Err(cause) if !cause.path().is_some_and(Path::is_symlink) => return Err(cause.into()),
                _ => continue,
            };
            let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let names: Vec<_> = path.strip_prefix(project)?.iter().map(|name| name.to_string_lossy()).collect();
            digests.insert(names.join("/"), Source::new(as_committed(&bytes)).digest);
        }
        Ok(Sources(digests))
    }

    /// Those that a plugin records.
    pub fn in_plugin(component: &[u8]) -> Option<Sources> {
        let mut sections = BinaryReader::new(component.get(HEADER_BYTES..)?, 0);
        let mut all = std::iter::from_fn(|| next_section(&mut sections).ok());
        let json = all.find_map(|(id, content)| content.strip_prefix(NAME).filter(|_| id == CUSTOM_SECTION))?;
        serde_json::from_slice(json).ok()
    }

    pub fn append_to(&self, component: &mut Vec<u8>) {
        component.push(CUSTOM_SECTION);
        [NAME, &serde_json::to_vec(self).expect("plain data")].concat().encode(component);
    }

    /// Each file that differs since `built`, and how.
    pub fn changes_since(&self, built: &Sources) -> Vec<String> {
        let change = |path: &String| match (built.0.get(path), self.0.get(path)) {
            (None, _) => Some(format!("{path} is new")),
            (_, None) => Some(format!("{path} is missing")),
            (then, now) => (then != now).then(|| format!("{path} has changed")),
        };
        self.0.keys().chain(built.0.keys()).collect::<BTreeSet<_>>().into_iter().filter_map(change).collect()
    }
}

/// Text without what a checkout or an editor on Windows adds.
fn as_committed(bytes: &[u8]) -> Vec<u8> {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => text.trim_start_matches('\u{feff}').replace("\r\n", "\n").into_bytes(),
        _ => bytes.to_vec(),
    }
}
