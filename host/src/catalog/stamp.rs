//! A manifest in the first section of its own file, so that a schema needs no compiling.
//!
//! A stamp is a cache entry: one that does not fit the file or this host is passed over. It is one line of JSON.
//! That of a large plugin lacks the resources and data sources, which follow in lines of their own.

use std::{io::Read, ops::Range, path::Path};

use memchr::{memchr, memmem};
use serde::{Deserialize, Serialize};
use tfwasm_model::{Manifest, Resource, Shape, parse_json};
use tfwasm_runtime::INTERFACE_VERSION;
use wasm_encoder::Encode;
use wasmparser::BinaryReader;

use super::file::{self, COMPONENT_HEADER};

const CUSTOM_SECTION: u8 = 0;

/// The section's name, after its length.
const NAME: &[u8] = b"\x0ftfwasm.manifest";

/// A smaller manifest is quicker to read at once.
const MAX_UNDIVIDED_BYTES: usize = 32 << 10;

#[derive(Serialize, Deserialize)]
struct Stamp {
    /// Of the host that checked the plugin's imports and exports.
    interface: String,
    /// Of all that follows the stamp.
    length: u64,
    manifest: Manifest,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum TypeLine {
    Resource(Box<Resource>),
    DataSource(Shape),
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("a manifest is plain data")
}

/// Returns a component with `manifest` stamped into it, in place of any earlier stamp.
pub fn apply(component: &[u8], manifest: &Manifest) -> Vec<u8> {
    let sections = &component[COMPONENT_HEADER.len()..];
    let mut reader = BinaryReader::new(sections, 0);
    let stamped = matches!(file::next_section(&mut reader), Ok((CUSTOM_SECTION, content)) if content.starts_with(NAME));
    let rest = if stamped { &sections[reader.current_position()..] } else { sections };
    let (mut manifest, mut lines) = (manifest.clone(), Vec::new());
    if json(&manifest).len() > MAX_UNDIVIDED_BYTES {
        let resources = manifest.resources.drain(..).map(|it| (it.name.clone(), TypeLine::Resource(it.into())));
        let data_sources = manifest.data_sources.drain(..).map(|it| (it.name.clone(), TypeLine::DataSource(it)));
        for (name, line) in resources.chain(data_sources) {
            lines.extend(format!("\n{name} ").bytes().chain(json(&line)));
        }
    }
    let stamp = Stamp { interface: INTERFACE_VERSION.into(), length: rest.len() as u64, manifest };
    let mut head = [&COMPONENT_HEADER[..], &[CUSTOM_SECTION]].concat();
    [NAME, &json(&stamp), &lines].concat().encode(&mut head);
    [&head, rest].concat()
}

/// A file's bytes up to the end of its stamp.
pub struct Head {
    pub bytes: Vec<u8>,
    first_line: Range<usize>,
    pub(super) rest_length: u64,
}

impl Head {
    /// None unless the stamp fits.
    pub fn manifest(&self) -> Option<Manifest> {
        self.add_types(self.outline()?, None).ok()
    }

    /// The manifest without the types that stand apart.
    pub(super) fn outline(&self) -> Option<Manifest> {
        let stamp: Stamp = parse_json(&self.bytes[self.first_line.clone()]).ok()?;
        (stamp.interface == INTERFACE_VERSION && stamp.length == self.rest_length).then_some(stamp.manifest)
    }

    pub(super) fn has_types_apart(&self) -> bool {
        self.first_line.end < self.bytes.len()
    }

    /// Adds those types, or just the ones of a name.
    pub(super) fn add_types(&self, mut manifest: Manifest, name: Option<&str>) -> Result<Manifest, String> {
        let (lines, start) =
            (&self.bytes[self.first_line.end..], name.map_or("\n".into(), |name| format!("\n{name} ")));
        for at in memmem::find_iter(lines, &start) {
            let text = line(&lines[at + 1..]).splitn(2, |byte| *byte == b' ').nth(1).unwrap_or_default();
            match parse_json(text).map_err(|cause| format!("the manifest {cause}"))? {
                TypeLine::Resource(resource) => manifest.resources.push(*resource),
                TypeLine::DataSource(shape) => manifest.data_sources.push(shape),
            }
        }
        Ok(manifest)
    }
}

fn line(text: &[u8]) -> &[u8] {
    &text[..memchr(b'\n', text).unwrap_or(text.len())]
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
    let Some(lines) = head.get(start..) else { return Ok(None) };
    let first_line = start..start + line(lines).len();
    Ok(Some(Head { bytes: head, first_line, rest_length: length - end }))
}
