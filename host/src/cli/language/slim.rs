//! Takes out of a Python component the code that no call can reach: over a quarter of what a first start compiles.

use std::ops::RangeInclusive;

use tfwasm::catalog::next_section;
use wasm_encoder::Encode;
use wasmparser::{BinaryReader, FunctionBody, KnownCustom, Name, Parser, Payload, Result, TypeRef};

const HEADER_BYTES: usize = 8;
const CUSTOM_SECTION: u8 = 0;
const MODULE_SECTION: u8 = 1;
const CODE_SECTION: u8 = 10;

/// No locals, `unreachable`, `end`.
const TRAP: &[u8] = &[0x00, 0x00, 0x0b];

/// These ran before the snapshot was taken, and run only once.
const SPENT: &[&str] = &["__wasm_apply_data_relocs", "_PyUnicode_InitStaticStrings"];

pub fn component(bytes: &[u8]) -> Result<Vec<u8>> {
    rewrite(bytes, |id, content| Ok(Some(if id == MODULE_SECTION { module(content)? } else { content.to_vec() })))
}

fn module(bytes: &[u8]) -> Result<Vec<u8>> {
    let (imported, names) = functions(bytes)?;
    let sqlite = sqlite(&names);
    let spent: Vec<_> = names.iter().filter(|(_, name)| SPENT.contains(name)).map(|(index, _)| *index).collect();
    let is_dead = |index| spent.contains(&index) || sqlite.as_ref().is_some_and(|range| range.contains(&index));
    rewrite(bytes, |id, content| {
        let mut reader = BinaryReader::new(content, 0);
        Ok(match id {
            // The host shows no WebAssembly backtraces.
            CUSTOM_SECTION if reader.read_string()? == "name" => None,
            CODE_SECTION => {
                let count = reader.read_var_u32()?;
                let mut code = content[..reader.current_position()].to_vec();
                for index in imported..imported + count {
                    let body = reader.read::<FunctionBody<'_>>()?.as_bytes();
                    if is_dead(index) { TRAP } else { body }.encode(&mut code);
                }
                Some(code)
            }
            _ => Some(content.to_vec()),
        })
    })
}

/// How many functions a module imports, and the index and name of each that has one.
fn functions(module: &[u8]) -> Result<(u32, Vec<(u32, &str)>)> {
    let (mut imported, mut names) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(module) {
        match payload? {
            Payload::ImportSection(section) => {
                for import in section.into_imports() {
                    imported += u32::from(matches!(import?.ty, TypeRef::Func(_)));
                }
            }
            Payload::CustomSection(section) => {
                let KnownCustom::Name(subsections) = section.as_known() else { continue };
                for subsection in subsections {
                    let Name::Function(map) = subsection? else { continue };
                    names =
                        map.into_iter().map(|each| each.map(|each| (each.index, each.name))).collect::<Result<_>>()?;
                }
            }
            _ => {}
        }
    }
    Ok((imported, names))
}

/// SQLite, which the SDK lets no plugin import. It is one object file, so its functions lie together.
fn sqlite(names: &[(u32, &str)]) -> Option<RangeInclusive<u32>> {
    let mut own = names.iter().filter(|(_, name)| name.starts_with("sqlite3")).map(|(index, _)| *index);
    let range = own.next()?..=own.next_back()?;
    let is_mixed = names.iter().any(|(index, name)| range.contains(index) && name.contains("Py"));
    (!is_mixed).then_some(range)
}

/// Replaces or drops each section of a module or component.
fn rewrite(bytes: &[u8], change: impl Fn(u8, &[u8]) -> Result<Option<Vec<u8>>>) -> Result<Vec<u8>> {
    let mut reader = BinaryReader::new(bytes, 0);
    let mut rewritten = reader.read_bytes(HEADER_BYTES)?.to_vec();
    while !reader.eof() {
        let (id, content) = next_section(&mut reader)?;
        if let Some(content) = change(id, content)? {
            rewritten.push(id);
            content.encode(&mut rewritten);
        }
    }
    Ok(rewritten)
}
