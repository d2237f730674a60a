//! The wheel. The SDK is its package `tfwasm`, and the release lies in `tfwasm_cli`.

use super::{Files, LICENCE, SUMMARY, VERSION, placed, readme};
use crate::build::Profile;
use crate::platform::{OLDEST_MACOS, Platform};
use crate::root;
use crate::tools::COMPONENTIZE_PY;
use anyhow::{Context, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};
use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

const PROGRAMS: &str = "tfwasm_cli/bin/";

/// Packs the files of a `release` into `out`, and returns the wheel's path.
pub fn wheel(platform: Platform, profile: Profile, release: &Files, out: &Path) -> Result<PathBuf> {
    let (version, tag) = (VERSION.replace('-', ""), format!("py3-none-{}", platform_tag(platform, profile)));
    let info = format!("tfwasm-{version}.dist-info");
    let is_licence = |name: &&String| name.starts_with("LICENSE");

    let mut files = placed(&root().join("guests/python/tfwasm"), "tfwasm");
    files.retain(|name, _| !name.contains("__pycache__"));
    files.insert("tfwasm/component/plugin.wit".into(), root().join("wit/plugin.wit"));
    files.extend(release.iter().map(|(name, source)| {
        let folder = if is_licence(&name) { format!("{info}/licenses") } else { "tfwasm_cli".into() };
        (format!("{folder}/{name}"), source.clone())
    }));
    let mut contents = Vec::new();
    for (name, source) in files {
        contents.push((name, fs::read(&source).with_context(|| format!("cannot read {}", source.display()))?));
    }
    let wheel = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    contents.extend([
        ("tfwasm_cli/__init__.py".into(), Vec::new()),
        ("tfwasm_cli/__main__.py".into(), include_bytes!("launcher.py").into()),
        (format!("{info}/METADATA"), metadata(&version, release.keys().filter(is_licence)).into()),
        (format!("{info}/WHEEL"), wheel.into()),
        (format!("{info}/entry_points.txt"), "[console_scripts]\ntfwasm = tfwasm_cli.__main__:main\n".into()),
    ]);
    contents.sort_by_key(|(name, _)| name.starts_with(&info));

    let path = out.join(format!("tfwasm-{version}-{tag}.whl"));
    fs::write(&path, pack(contents, &info, profile)?).with_context(|| format!("cannot write {}", path.display()))?;
    Ok(path)
}

/// A release's Linux binaries would run on musl too, but componentize-py has no wheel for it.
fn platform_tag(platform: Platform, profile: Profile) -> String {
    let arch = platform.arch;
    match platform.os {
        "windows" => "win_amd64".into(),
        "macos" => format!("macosx_{}_{}", OLDEST_MACOS.replace('.', "_"), arch.replace("aarch64", "arm64")),
        // These need the C library of the machine that built them.
        _ if profile == Profile::Dev && platform.is_native() => format!("linux_{arch}"),
        _ => format!("manylinux_2_17_{arch}"),
    }
}

/// pip is for a project's dependencies: the environments of uv and pipx lack it.
fn metadata<'a>(version: &str, licences: impl Iterator<Item = &'a String>) -> String {
    let licences: String = licences.map(|name| format!("License-File: {name}\n")).collect();
    format!(
        "Metadata-Version: 2.4\nName: tfwasm\nVersion: {version}\nSummary: {SUMMARY}\n\
         License-Expression: {LICENCE}\n{licences}Requires-Python: >=3.11\n\
         Requires-Dist: componentize-py=={}\nRequires-Dist: pip>=22.3\n\
         Description-Content-Type: text/markdown\n\n{}",
        COMPONENTIZE_PY.version,
        readme("Python")
    )
}

/// Adds the `RECORD`. Only the names and the contents reach the result.
fn pack(mut contents: Vec<(String, Vec<u8>)>, info: &str, profile: Profile) -> Result<Vec<u8>> {
    let line = |(name, bytes): &(String, Vec<u8>)| {
        format!("{name},sha256={},{}\n", BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
    };
    let record = contents.iter().map(line).chain([format!("{info}/RECORD,,\n")]).collect::<String>();
    contents.push((format!("{info}/RECORD"), record.into()));

    let method = if profile == Profile::Dev { CompressionMethod::Stored } else { CompressionMethod::Deflated };
    let options = SimpleFileOptions::default().compression_method(method).system(System::Unix);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in contents {
        let mode = if name.starts_with(PROGRAMS) && !name.ends_with(".wasm") { 0o755 } else { 0o644 };
        zip.start_file(name, options.last_modified_time(DateTime::default()).unix_permissions(mode))?;
        zip.write_all(&bytes)?;
    }
    Ok(zip.finish()?.into_inner())
}
