//! Lets a guest be stopped between bulk instructions, in code from the quick compiler.
//!
//! Winch checks the time only at the start of a function or a loop, and one `memory.fill` can take a tenth of a
//! second. So each such instruction gets an empty loop before it. Cranelift checks there by itself.

use rayon::prelude::*;
use wasm_encoder::{CodeSection, ComponentSectionId, Encode, Instruction, SectionId};
use wasmparser::{BinaryReader, CodeSectionReader, FunctionBody, Operator, Parser, Result};

const HEADER_BYTES: usize = 8;

/// A constant length up to this costs no more than a few ordinary instructions. Compilers copy structures so.
const SHORT: u32 = 1024;

/// Returns a component or a module with the pauses added. Its nesting must have been checked.
pub fn add(binary: &[u8]) -> Result<Vec<u8>> {
    const NESTING: [u8; 2] = [ComponentSectionId::CoreModule as u8, ComponentSectionId::Component as u8];
    let (is_module, mut reader) = (Parser::is_core_wasm(binary), BinaryReader::new(binary, 0));
    let mut paused = reader.read_bytes(HEADER_BYTES)?.to_vec();
    while !reader.eof() {
        let (id, length) = (reader.read_u8()?, reader.read_var_u32()?);
        let content = reader.read_bytes(length as usize)?;
        paused.push(id);
        if is_module && id == SectionId::Code as u8 {
            let mut code = CodeSection::new();
            let bodies =
                CodeSectionReader::new(BinaryReader::new(content, 0))?.into_iter().collect::<Result<Vec<_>>>()?;
            for body in bodies.par_iter().map(add_to_function).collect::<Vec<_>>() {
                code.raw(&body?);
            }
            code.encode(&mut paused);
        } else if !is_module && NESTING.contains(&id) {
            add(content)?.encode(&mut paused);
        } else {
            content.encode(&mut paused);
        }
    }
    Ok(paused)
}

fn add_to_function(body: &FunctionBody<'_>) -> Result<Vec<u8>> {
    use Operator::*;
    let (bytes, start) = (body.as_bytes(), body.range().start);
    let (mut paused, mut copied, mut is_short) = (Vec::with_capacity(bytes.len()), 0, false);
    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        let is_slow = match operator {
            MemoryFill { .. } | MemoryCopy { .. } | MemoryInit { .. } => !is_short,
            MemoryGrow { .. } | TableFill { .. } | TableCopy { .. } | TableInit { .. } | TableGrow { .. } => true,
            _ => false,
        };
        if is_slow {
            let position = (offset - start) as usize;
            paused.extend_from_slice(&bytes[copied..position]);
            copied = position;
            Instruction::Loop(wasm_encoder::BlockType::Empty).encode(&mut paused);
            Instruction::End.encode(&mut paused);
        }
        is_short = matches!(operator, I32Const { value } if value.cast_unsigned() <= SHORT);
    }
    paused.extend_from_slice(&bytes[copied..]);
    Ok(paused)
}
