//! Brings the files that a document refers to into it, so that every reference is a local one.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value as Json;

use super::parse_file;
use crate::text::MAX_BYTES;

const MEMBER: &str = "x-tfwasm-files";
const MAX_FILES: usize = 10_000;

struct Bundle {
    files: Vec<PathBuf>,
    folders: [PathBuf; 2],
    bytes: u64,
}

/// Returns `path` and the files that it leads to.
pub fn bundle(root: &mut Json, path: &Path, within: &Path) -> Result<Vec<PathBuf>> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folders = [path.parent().unwrap_or(&path).to_owned(), within.canonicalize()?];
    let mut bundle = Bundle { files: vec![path], folders, bytes: 0 };
    bundle.rewrite(root, 0, false)?;
    let mut others = vec![Json::Null];
    while let Some(file) = bundle.files.get(others.len()) {
        let mut other = parse_file(file)?;
        bundle.rewrite(&mut other, others.len(), false)?;
        others.push(other);
    }
    root[MEMBER] = others.into();
    Ok(bundle.files)
}

impl Bundle {
    /// `names` says that the members of `value` are an author's names, and no keywords.
    fn rewrite(&mut self, value: &mut Json, file: usize, names: bool) -> Result<()> {
        match value {
            Json::Array(items) => items.iter_mut().try_for_each(|item| self.rewrite(item, file, false)),
            Json::Object(members) => members.iter_mut().try_for_each(|(key, member)| match (&**key, member) {
                (_, member) if names => self.rewrite(member, file, false),
                ("$ref", Json::String(reference)) => {
                    let local = self.localize(reference, file);
                    let from = self.files[file].display();
                    *reference =
                        local.with_context(|| format!("cannot follow the reference {reference:?} in {from}"))?;
                    Ok(())
                }
                ("example" | "examples" | "enum" | "const" | "externalDocs", _) => Ok(()),
                (key, _) if key.starts_with("x-") => Ok(()),
                (key, member) => self.rewrite(member, file, matches!(key, "properties" | "schemas" | "definitions")),
            }),
            _ => Ok(()),
        }
    }

    fn localize(&mut self, reference: &str, from: usize) -> Result<String> {
        let (name, pointer) = reference.split_once('#').unwrap_or((reference, ""));
        let file = if name.is_empty() { from } else { self.add(name, from)? };
        Ok(if file == 0 { format!("#{pointer}") } else { format!("#/{MEMBER}/{file}{pointer}") })
    }

    fn add(&mut self, name: &str, from: usize) -> Result<usize> {
        ensure!(
            !name.contains(':') && !name.starts_with("//"),
            "it is a URL, and tfwasm fetches nothing. Save that file beside the document, and refer to it by its name"
        );
        let name = percent_encoding::percent_decode_str(name).decode_utf8_lossy().replace('\\', "/");
        ensure!(!name.starts_with('/'), "it is an absolute path. Write it from the document's folder");
        let path = self.files[from].with_file_name(name).canonicalize().context("that file is missing")?;
        if let Some(known) = self.files.iter().position(|file| *file == path) {
            return Ok(known);
        }
        // `new` copies these files into a project, which is then shared.
        ensure!(
            self.folders.iter().any(|folder| path.starts_with(folder)),
            "it leads out of the document's folder and of {}. Move that file into one of them",
            self.folders[1].display()
        );
        ensure!(path.is_file(), "that is not a file");
        self.bytes += path.metadata()?.len();
        ensure!(
            self.files.len() < MAX_FILES && self.bytes <= MAX_BYTES,
            "the document's other files pass the limit of {MAX_FILES} files or {} MiB",
            MAX_BYTES >> 20
        );
        self.files.push(path);
        Ok(self.files.len() - 1)
    }
}
