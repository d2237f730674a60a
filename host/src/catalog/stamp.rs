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

/// Reads the stamp and no more. Returns the file's bytes up to the stamp's end, and the manifest.
pub fn read(path: &Path) -> Result<Option<(Vec<u8>, Manifest)>, String> {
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
    (&file).take(end.saturating_sub(head.len() as u64)).read_to_end(&mut head).map_err(file::unreadable)?;
    head.truncate(end as usize);
    head.shrink_to_fit();
    let stamp = head.get(start..).and_then(|json| parse_json::<Stamp<Manifest>>(json).ok());
    let fitting = stamp.filter(|stamp| stamp.interface == INTERFACE_VERSION && stamp.length == length - end);
    Ok(fitting.map(|stamp| (head, stamp.manifest)))
}
