//! Puts a description into the room that the engine keeps for it.

use anyhow::{Context, Result, ensure};
use tfwasm_description::parts::{MARK, MAX_BYTES};
use wasm_encoder::{ConstExpr, Encode};
use wasmparser::BinaryReader;

const HEADER_BYTES: usize = 8;

const CORE_MODULE: u8 = 1;
const DATA: u8 = 11;
const DATA_COUNT: u8 = 12;

const ACTIVE_SEGMENT: u8 = 0;

pub fn join(engine: &[u8], description: &[u8]) -> Result<Vec<u8>> {
    ensure!(
        description.len() <= MAX_BYTES,
        "the resources take more than the limit of {} MiB to describe. Split them between plugins",
        MAX_BYTES >> 20
    );
    // The other modules are glue.
    let in_main_module = |id, module: &[u8]| match room_in(module).filter(|_| id == CORE_MODULE) {
        Some(address) => rewrite(module, |id, section| with_segment(id, section, address, description)),
        None => Some(module.to_vec()),
    };
    let joined = room_in(engine).and_then(|_| rewrite(engine, in_main_module));
    joined.context("the engine is damaged. Install tfwasm again")
}

fn room_in(binary: &[u8]) -> Option<i32> {
    let mark = memchr::memmem::find(binary, &MARK)?;
    Some(i32::from_le_bytes(*binary[mark + MARK.len()..].first_chunk()?))
}

/// A module's section, with one more data segment.
fn with_segment(id: u8, section: &[u8], address: i32, content: &[u8]) -> Option<Vec<u8>> {
    if id != DATA && id != DATA_COUNT {
        return Some(section.to_vec());
    }
    let (mut reader, mut new) = (BinaryReader::new(section, 0), Vec::new());
    (reader.read_var_u32().ok()? + 1).encode(&mut new);
    if id == DATA {
        new.extend(&section[reader.current_position()..]);
        new.push(ACTIVE_SEGMENT);
        ConstExpr::i32_const(address).encode(&mut new);
        content.encode(&mut new);
    }
    Some(new)
}

/// A component or a module, with each section's content changed.
fn rewrite(binary: &[u8], change: impl Fn(u8, &[u8]) -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let mut reader = BinaryReader::new(binary, 0);
    let mut new = reader.read_bytes(HEADER_BYTES).ok()?.to_vec();
    while !reader.eof() {
        let (id, length) = (reader.read_u8().ok()?, reader.read_var_u32().ok()?);
        new.push(id);
        change(id, reader.read_bytes(length as usize).ok()?)?.encode(&mut new);
    }
    Some(new)
}
