//! Finding the plugins that installed modules carry. The root has not chosen these files, so a fault in one stops
//! nothing: the file is passed over.

use std::{
    collections::BTreeSet,
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use serde::Deserialize;
use tfwasm_call::{Diagnostic, Level, text};
use tfwasm_grants::{Limits, Surroundings};
use tfwasm_runtime::Runtime;
use wasmparser::BinaryReader;

use super::{
    Candidate, Plugin, data_folder,
    file::{self, COMPONENT_HEADER},
    standing::{self, Carrier},
    unloadable,
};

const MAX_FILES: usize = 32;

/// Terraform loads every schema for every command, used or not.
const MAX_MANIFEST_BYTES: usize = 4 << 20;

/// For an unstamped file to give its manifest. One that fails is asked again at every launch.
const DESCRIBING_CPU: Duration = Duration::from_secs(2);

/// Terraform's `modules.json`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Installed {
    modules: Vec<Module>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Module {
    /// The names of the calls that lead to it, joined by dots. The root's is empty.
    key: String,
    dir: PathBuf,
}

#[derive(Default)]
pub(super) struct Found {
    pub plugins: Vec<(Carrier, Plugin)>,
    pub passed_over: Vec<Diagnostic>,
}

/// Also keeps the folders that it finds from being granted.
pub(super) async fn find(runtime: &Arc<Runtime>, around: &mut Surroundings) -> Found {
    let installed = text::read(&data_folder().join("modules/modules.json")).ok();
    let installed: Installed = installed.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default();
    let (mut found, mut seen) = (Found::default(), BTreeSet::new());
    for Module { key, dir } in installed.modules.into_iter().filter(|module| !module.key.is_empty()) {
        let folder = dir.join("plugins");
        let paths = file::plugin_paths(&folder).unwrap_or_default();
        if paths.is_empty() || !seen.insert(dir) {
            continue;
        }
        around.protected.push(("a module's plugins folder", folder));
        if let Some(path) = paths.get(MAX_FILES) {
            let cause = format!("only the first {MAX_FILES} files of a module's folder are read. Remove some");
            found.passed_over.push(unloadable(path, cause));
        }
        let module = format!("module.{}", key.replace('.', ".module."));
        for path in paths.into_iter().take(MAX_FILES) {
            match load(runtime, &path, around).await {
                Ok(plugin) => found.plugins.push((Carrier::new(&module, &plugin), plugin)),
                Err(fault) => found.passed_over.push(fault),
            }
        }
    }
    found.passed_over.iter().for_each(|fault| runtime.log.host(Level::Warn, format_args!("{fault}")));
    found
}

async fn load(runtime: &Arc<Runtime>, path: &Path, around: &Surroundings) -> Result<Plugin, Diagnostic> {
    let fault = |cause: &str| unloadable(path, cause.to_owned());
    let too_large = || fault("its manifest passes the limit of 4 MiB for a module. Add it to the root module instead");
    if path.to_str().is_none_or(|path| path.contains(char::is_control)) {
        return Err(fault("its path could not be shown in a command. Rename it"));
    }
    if leading_custom_bytes(path).map_err(|cause| fault(&cause))? > MAX_MANIFEST_BYTES {
        return Err(too_large());
    }
    let candidate = Candidate::open(runtime, path.to_owned())?;
    let is_stamped = candidate.stamped.is_some();
    if !is_stamped {
        if !exports_plugin(&file::read_plugin(path).map_err(|cause| fault(&cause))?) {
            return Err(fault("it is a component but not a tfwasm plugin"));
        }
        standing::may_run(&candidate.code, around)?;
    }
    let limits = around.default_limits();
    let mut plugin = candidate.load(Limits { cpu: limits.cpu.min(DESCRIBING_CPU), ..limits }).await?;
    plugin.read_all()?;
    if !is_stamped && serde_json::to_vec(&*plugin.manifest).is_ok_and(|json| json.len() > MAX_MANIFEST_BYTES) {
        return Err(too_large());
    }
    Ok(plugin)
}

/// The size of the section where a stamp would be, from the file's first bytes alone.
fn leading_custom_bytes(path: &Path) -> Result<usize, String> {
    let mut head = Vec::new();
    file::open(path)?.0.take(256).read_to_end(&mut head).map_err(file::unreadable)?;
    let sections = head.strip_prefix(COMPONENT_HEADER).ok_or_else(|| file::identify(&head))?;
    let size = sections.strip_prefix(&[0]).and_then(|size| BinaryReader::new(size, 0).read_var_u32().ok());
    Ok(size.unwrap_or_default() as usize)
}

/// Spares compiling a component that is meant for another program.
fn exports_plugin(component: &[u8]) -> bool {
    const EXPORT_SECTION: u8 = 11;
    let mut sections = BinaryReader::new(&component[COMPONENT_HEADER.len()..], 0);
    std::iter::from_fn(|| file::next_section(&mut sections).ok())
        .any(|(id, content)| id == EXPORT_SECTION && String::from_utf8_lossy(content).contains("tfwasm:plugin/"))
}
