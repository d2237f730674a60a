//! A manifest in the first section of its own file, so that a schema needs no compiling.
//!
//! A stamp is a cache entry: one that does not fit the file or this host is passed over.

use std::{io::Read, path::Path};

use serde::{Deserialize, Serialize};
use tfwasm_model::{Manifest, parse_json};
use tfwasm_runtime::INTERFACE_VERSION;
use wasm_encoder::Encode;
use wasmparser::BinaryReader;

use super::file::{self, COMPONENT_HEADER};

const CUSTOM_SECTION: u8 = 0;

/// The section's name, after its length.
const NAME: &[u8] = b"\x0ftfwasm.manifest";

#[derive(Serialize, Deserialize)]
struct Stamp<M> {
    /// Of the host that checked the plugin's imports and exports.
    interface: String,
    /// Of all that follows the stamp.
    length: u64,
    manifest: M,
}

/// Returns a component with `manifest` stamped into it, in place of any earlier stamp.
pub fn apply(component: &[u8], manifest: &Manifest) -> Vec<u8> {
    let sections = &component[COMPONENT_HEADER.len()..];
    let mut reader = BinaryReader::new(sections, 0);
    let stamped = matches!(file::next_section(&mut reader), Ok((CUSTOM_SECTION, content)) if content.starts_with(NAME));
    let rest = if stamped { &sections[reader.current_position()..] } else { sections };
    let stamp = Stamp { interface: INTERFACE_VERSION.into(), length: rest.len() as u64, manifest };
    let json = serde_json::to_vec(&stamp).expect("a manifest is plain data");
    let mut head = [&COMPONENT_HEADER[..], &[CUSTOM_SECTION]].concat();
    [NAME, &json].concat().encode(&mut head);
    [&head, rest].concat()
}

/// A file's bytes up to the end of its stamp.
pub struct Head {
    pub bytes: Vec<u8>,
    json_start: usize,
    rest_length: u64,
}

impl Head {
    /// None unless the stamp fits.
    pub fn manifest(&self) -> Option<Manifest> {
        self.fitting(parse_json(self.bytes.get(self.json_start..)?).ok()?)
    }

    /// As [`Self::manifest`], for a type that leaves the manifest's members as text, and so cannot nest deeply.
    pub(super) fn skim<'a, M: Deserialize<'a>>(&'a self) -> Option<M> {
        self.fitting(serde_json::from_slice(self.bytes.get(self.json_start..)?).ok()?)
    }

    fn fitting<M>(&self, stamp: Stamp<M>) -> Option<M> {
        (stamp.interface == INTERFACE_VERSION && stamp.length == self.rest_length).then_some(stamp.manifest)
    }
}

/// Reads the stamp and no more.
pub fn read(path: &Path) -> Result<Option<Head>, String> {
    let (file, length) = file::open(path)?;
    let mut head = Vec::with_capacity(4096);
    (&file).take(4096).read_to_end(&mut head).map_err(file::unreadable)?;
    let locate = || {
        let mut reader = BinaryReader::new(head.strip_prefix(COMPONENT_HEADER)?.strip_prefix(&[CUSTOM_SECTION])?, 0);
        let size = reader.read_var_u32().ok()?;
        let start = head.len() - reader.bytes_remaining();
        let end = start as u64 + u64::from(size);
        (end <= length && head[start..].starts_with(NAME)).then_some((start + NAME.len(), end))
    };
    let Some((start, end)) = locate() else { return Ok(None) };
    let unread = end.saturating_sub(head.len() as u64);
    head.reserve_exact(unread as usize);
    (&file).take(unread).read_to_end(&mut head).map_err(file::unreadable)?;
    head.truncate(end as usize);
    head.shrink_to_fit();
    Ok(Some(Head { bytes: head, json_start: start, rest_length: length - end }))
}
