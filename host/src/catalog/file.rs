//! Reading plugin files, and telling what a file is when it is not a plugin.

use std::{
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use wasmparser::BinaryReader;

pub const MAX_PLUGIN_BYTES: u64 = 128 << 20;

/// The magic number, then the version and layer of a component.
pub const COMPONENT_HEADER: &[u8; 8] = b"\0asm\x0d\0\x01\0";

const MODULE_HEADER: &[u8; 8] = b"\0asm\x01\0\0\0";

const CUT_SHORT: &str = "it is cut short, as after an interrupted copy. Copy, build or download it again";

/// The `*.wasm` files of a folder, in order.
pub fn plugin_paths(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_plugin = |path: &PathBuf| {
        let hidden = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
        !hidden && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("wasm"))
    };
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(is_plugin);
    paths.sort();
    Ok(paths)
}

pub fn unreadable(cause: io::Error) -> String {
    format!("it cannot be read: {cause}. Check that it exists, or that its link leads somewhere, and its permissions")
}

/// Opens a file that could be a plugin, and returns its length too.
pub fn open(path: &Path) -> Result<(File, u64), String> {
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if !metadata.is_file() {
        return Err("it is not a file. Rename it or move it out of the folder".into());
    }
    if metadata.len() > MAX_PLUGIN_BYTES {
        return Err("it is larger than the limit of 128 MiB. Build it for release, without debug information".into());
    }
    Ok((File::open(path).map_err(unreadable)?, metadata.len()))
}

/// Reads a whole component. An error says what the file is instead, and what to do.
pub fn read_plugin(path: &Path) -> Result<Vec<u8>, String> {
    let (file, length) = open(path)?;
    let mut bytes = Vec::with_capacity(length as usize);
    file.take(MAX_PLUGIN_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    match bytes.strip_prefix(COMPONENT_HEADER) {
        Some(sections) if is_whole(sections) => Ok(bytes),
        Some(_) => Err(CUT_SHORT.into()),
        None => Err(identify(&bytes).into()),
    }
}

/// Splits the first section off, into its id and its content.
pub fn next_section<'a>(sections: &mut BinaryReader<'a>) -> wasmparser::Result<(u8, &'a [u8])> {
    let (id, length) = (sections.read_u8()?, sections.read_var_u32()?);
    Ok((id, sections.read_bytes(length as usize)?))
}

fn is_whole(sections: &[u8]) -> bool {
    let mut sections = BinaryReader::new(sections, 0);
    while next_section(&mut sections).is_ok() {
        if sections.eof() {
            return true;
        }
    }
    false
}

pub fn identify(bytes: &[u8]) -> &'static str {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(200)]);
    let start = start.trim_start_matches('\u{feff}').trim_start();
    if bytes.is_empty() {
        "it is empty. Copy, build or download it again"
    } else if COMPONENT_HEADER.starts_with(bytes) {
        CUT_SHORT
    } else if bytes.starts_with(MODULE_HEADER) {
        "it is a core WebAssembly module, not a component. Build it with `tfwasm build`, or for the target wasm32-wasip2"
    } else if bytes.starts_with(b"\0asm") {
        "it is damaged, or a newer kind of WebAssembly file. Copy it again as a binary file, or upgrade tfwasm"
    } else if start.starts_with("version https://git-lfs") {
        "it is a Git LFS pointer, not the plugin itself. Run `git lfs pull`"
    } else if start.starts_with('<') {
        "it is a saved web page, not the plugin itself. Download the raw file"
    } else {
        "it is not a WebAssembly file. Replace it with a built plugin, or move it out of the folder"
    }
}
