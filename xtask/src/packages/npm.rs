//! The npm package. The release lies at its top, and the SDK in `sdk/`.

use super::{Files, LICENCE, SUMMARY, VERSION, placed, readme};
use crate::build::Profile;
use crate::platform::Platform;
use crate::shell::{CommandExt, remove_dir_if_present};
use crate::tools::{NODE_TYPES, TSC};
use crate::{dist, root};
use anyhow::{Context, Result};
use flate2::Compression;
use serde_json::{Value, json};
use std::fs;
use std::path::{Path, PathBuf};

const LAUNCHER: &str = "bin/launcher.mjs";
const JCO: &str = "@bytecodealliance/jco";

/// Packs the files of a `release` into `out`, and returns the package's path.
pub fn npm(platform: Platform, profile: Profile, release: &Files, out: &Path) -> Result<PathBuf> {
    let os = platform.os.replace("macos", "darwin").replace("windows", "win32");
    let cpu = platform.arch.replace("x86_64", "x64").replace("aarch64", "arm64");
    let path = out.join(format!("tfwasm-{VERSION}-{os}-{cpu}.tgz"));

    let scratch = path.with_extension("parts");
    remove_dir_if_present(&scratch)?;
    let mut files = compiled_sdk(&scratch)?;
    for (name, text) in [("package.json", manifest(&os, &cpu)?), ("README.md", readme("TypeScript"))] {
        fs::write(scratch.join(name), text)?;
        files.insert(name.into(), scratch.join(name));
    }
    files.insert(LAUNCHER.into(), root().join("xtask/src/packages/launcher.mjs"));
    files.extend(release.clone());

    let compression = if profile == Profile::Dev { Compression::none() } else { Compression::default() };
    let packed = dist::pack("package", &files, compression)?;
    fs::write(&path, packed).with_context(|| format!("cannot write {}", path.display()))?;
    remove_dir_if_present(&scratch).map(|()| path)
}

/// Node.js runs no TypeScript in `node_modules`. A build takes `component/` from the project's own copy.
fn compiled_sdk(scratch: &Path) -> Result<Files> {
    let mut tsc = TSC.command()?;
    tsc.args(["--declaration", "--newLine", "lf", "--outDir"]).arg(scratch).arg("--typeRoots").arg(NODE_TYPES.path()?);
    tsc.current_dir(root().join("guests/typescript")).run()?;
    let mut files = placed(&scratch.join("tfwasm"), "sdk");
    files.retain(|name, _| !name.starts_with("sdk/component/"));
    Ok(files)
}

fn manifest(os: &str, cpu: &str) -> Result<String> {
    let template: Value = serde_json::from_slice(&fs::read(root().join("guests/typescript/template/package.json"))?)?;
    let jco = template["devDependencies"][JCO].as_str().context("the TypeScript template does not ask for jco")?;
    let manifest = json!({
        "name": "tfwasm",
        "version": VERSION,
        "description": SUMMARY,
        "license": LICENCE,
        "type": "module",
        "bin": { "tfwasm": LAUNCHER },
        "exports": { ".": "./sdk/index.js", "./testing": "./sdk/testing.js" },
        "engines": { "node": ">=26" },
        "os": [os],
        "cpu": [cpu],
        "dependencies": { JCO: jco },
    });
    Ok(format!("{manifest:#}\n"))
}
