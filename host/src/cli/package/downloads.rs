//! The host binaries in tfwasm's own release archives.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, ensure};
use flate2::bufread::GzDecoder;

use crate::provider::platform_name;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Far more than any host, debug builds included.
const MAX_HOST_BYTES: u64 = 512 << 20;

pub struct Download {
    pub archive: PathBuf,
    pub platform: String,
    pub host: Vec<u8>,
}

/// `path` is an archive, or a folder whose other files are passed over.
pub fn read(path: &Path) -> anyhow::Result<Vec<Download>> {
    if !path.is_dir() {
        return Ok(vec![unpack(path)?]);
    }
    let (start, mut downloads) = (format!("tfwasm-{VERSION}-"), Vec::new());
    for entry in fs::read_dir(path).with_context(|| format!("cannot read {}", path.display()))? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with(&start) && [".tar.gz", ".tar"].iter().any(|ending| name.ends_with(ending)) {
            downloads.push(unpack(&entry.path())?);
        }
    }
    ensure!(
        !downloads.is_empty(),
        "{} holds no archive named {start}ARCH-OS.tar.gz. Download those of this version into it",
        path.display()
    );
    Ok(downloads)
}

fn unpack(archive: &Path) -> anyhow::Result<Download> {
    let name = archive.display();
    let file = File::open(archive).with_context(|| format!("cannot read {name}"))?;
    let found = find_host(BufReader::new(file))
        .map_err(|cause| anyhow!("{name} is damaged, or is not a .tar.gz ({}). Download it again", cause.kind()))?;
    let foreign = || anyhow!("{name} is not a release archive of tfwasm. Give tfwasm-{VERSION}-ARCH-OS.tar.gz");
    let (folder, host) = found.ok_or_else(foreign)?;
    let parts: Vec<_> = folder.strip_prefix("tfwasm-").unwrap_or_default().rsplitn(3, '-').collect();
    let [os, arch, version] = parts[..] else { return Err(foreign()) };
    ensure!(version == VERSION, "{name} holds tfwasm {version:?}, and this is {VERSION}. Use one version for both");
    Ok(Download { archive: archive.to_owned(), platform: platform_name(os, arch), host })
}

/// The archive's top folder, and the host within it.
fn find_host(mut file: BufReader<File>) -> io::Result<Option<(String, Vec<u8>)>> {
    // Safari takes the compression off what it downloads.
    let is_compressed = file.fill_buf()?.starts_with(b"\x1f\x8b");
    let reader: Box<dyn Read> = if is_compressed { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
    let (mut tar, mut found) = (tar::Archive::new(reader), None);
    for entry in tar.entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        if let Some(folder) = path.trim_end_matches(".exe").strip_suffix("/bin/terraform-provider-wasm") {
            if entry.size() > MAX_HOST_BYTES {
                return Err(io::ErrorKind::FileTooLarge.into());
            }
            let mut host = vec![0; entry.size() as usize];
            entry.read_exact(&mut host)?;
            found = Some((folder.to_owned(), host));
        }
    }
    // gzip's checksum comes last.
    io::copy(&mut tar.into_inner(), &mut io::sink())?;
    Ok(found)
}
