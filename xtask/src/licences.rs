//! The notices that the licences of the code in a release ask for.

use crate::build::Guest;
use crate::platform::Platform;
use crate::shell::{CommandExt, cargo, entries};
use crate::{cross, root};
use anyhow::{Context, Result};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

const FILE_NAMES: [&str; 5] = ["LICENSE", "LICENCE", "COPYING", "COPYRIGHT", "NOTICE"];

/// What Zig links in, and where it keeps the licence. The plugins' C library comes from musl too.
const RUNTIMES: [(&str, &str); 4] = [
    ("Zig's compiler runtime", "LICENSE"),
    ("musl", "lib/libc/musl/COPYRIGHT"),
    ("mingw-w64", "lib/libc/mingw/COPYING"),
    ("LLVM's libunwind", "lib/libunwind/LICENSE.TXT"),
];

/// A list of all the code of others in `platform`'s binaries and in the plugins, then each licence once.
pub fn notices(platform: Platform) -> Result<String> {
    let shipped = Guest::all().into_iter().filter(|guest| guest.shipped).map(|guest| guest.package());
    let guests: Vec<_> = shipped.chain(["tfwasm-described".into()]).collect();
    let mut crates = linked_crates(root(), &["tfwasm".into()], platform.target)?;
    crates.extend(linked_crates(&root().join("guests"), &guests, "wasm32-wasip2")?);

    let mut notices =
        String::from("tfwasm and its plugins hold this code of others. The licences follow the list.\n\n");
    notices += "Rust's standard library: MIT OR Apache-2.0\nwasi-libc: MIT OR Apache-2.0\n";
    let zig = cross::zig_dir()?;
    let mut files = Vec::from(RUNTIMES.map(|(name, file)| (name.to_owned(), zig.join(file))));
    for (name, Crate { licence, source, dir }) in crates {
        writeln!(notices, "{name}: {licence} {source}")?;
        files.extend(entries(&dir).into_iter().filter(|file| is_licence(file)).map(|file| (name.clone(), file)));
    }
    let mut holders: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (name, file) in files {
        let text = fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
        holders.entry(String::from_utf8_lossy(&text).trim().replace("\r\n", "\n")).or_default().insert(name);
    }
    for (text, names) in holders {
        writeln!(notices, "\n{:=<80}\n{}\n\n{text}", "", Vec::from_iter(names).join("\n"))?;
    }
    Ok(notices)
}

fn is_licence(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    file.is_file() && FILE_NAMES.iter().any(|start| name.starts_with(start))
}

struct Crate {
    licence: String,
    source: String,
    dir: PathBuf,
}

/// By name and version. `cargo tree` knows which crates a build links, and `cargo metadata` where they lie.
fn linked_crates(workspace: &Path, packages: &[String], target: &str) -> Result<BTreeMap<String, Crate>> {
    let mut tree = cargo();
    tree.args(["tree", "--edges=normal,no-proc-macro", "--prefix=none", "--no-dedupe", "--target", target]);
    let tree = tree.args(packages.iter().map(|name| format!("--package={name}"))).current_dir(workspace).read()?;
    let linked: BTreeSet<_> = tree.lines().collect();

    let mut metadata = cargo();
    metadata.args(["metadata", "--format-version=1", "--filter-platform", target]).current_dir(workspace);
    let metadata: Value = serde_json::from_str(&metadata.read()?)?;
    let describe = |package: &Value| {
        let text = |member| package[member].as_str().unwrap_or_default().to_owned();
        let dir = PathBuf::from(text("manifest_path")).with_file_name("");
        (
            format!("{} v{}", text("name"), text("version")),
            Crate { licence: text("license"), source: text("repository"), dir },
        )
    };
    // The tree gives our own crates a path, so they match nothing.
    let all = metadata["packages"].as_array().context("cargo lists no packages")?.iter().map(describe);
    Ok(all.filter(|(name, _)| linked.contains(name.as_str())).collect())
}
