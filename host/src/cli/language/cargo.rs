//! Building Rust projects, with none of the builder's paths in the result.

use std::{
    env,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use super::{run_tool, rust::RUST};

const TARGET: &str = "wasm32-wasip2";
const INSTALL: &str = "with Rust, from https://rustup.rs";

/// What `cargo metadata` says of a workspace.
#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
    workspace_root: PathBuf,
    target_directory: PathBuf,
}

#[derive(Deserialize)]
struct Package {
    manifest_path: PathBuf,
    targets: Vec<Target>,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Target {
    crate_types: Vec<String>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    path: Option<PathBuf>,
}

/// A line of cargo's output about something that it built.
#[derive(Deserialize)]
struct Artifact {
    manifest_path: PathBuf,
    filenames: Vec<PathBuf>,
}

fn run(project: &Path, tool: &str, arguments: &[&str]) -> Result<String> {
    run_tool(Command::new(tool).args(arguments).current_dir(project), INSTALL)
}

fn workspace(project: &Path) -> Result<Workspace> {
    let json = run(project, "cargo", &["metadata", "--no-deps", "--format-version=1"])?;
    serde_json::from_str(&json).context("cannot read what `cargo metadata` printed")
}

impl Package {
    /// Another kind of shared library may be in the same workspace.
    fn is_plugin(&self) -> bool {
        let mut crate_types = self.targets.iter().flat_map(|target| &target.crate_types);
        crate_types.any(|kind| kind == "cdylib")
            && self.dependencies.iter().any(|it| it.name == "tfwasm-sdk" || it.name.starts_with("wit-bindgen"))
    }
}

/// The folders of the plugins in the workspace whose root this is, or else just itself.
pub fn plugins_in(project: &Path) -> Result<Vec<PathBuf>> {
    let manifest = tfwasm_call::text::read(&project.join(RUST.marker)).unwrap_or_default().parse::<toml::Table>();
    let has_members = manifest.is_ok_and(|it| it.get("workspace").is_some_and(|it| it.get("members").is_some()));
    let packages = if has_members { workspace(project)?.packages } else { Vec::new() };
    let plugins = packages.iter().filter(|package| package.is_plugin());
    let mut folders: Vec<_> = plugins.filter_map(|plugin| Some(plugin.manifest_path.parent()?.to_owned())).collect();
    folders.sort();
    Ok(if folders.is_empty() { vec![project.into()] } else { folders })
}

pub fn compile(project: &Path) -> Result<PathBuf> {
    let rustc = env::var("RUSTC").unwrap_or_else(|_| "rustc".into());
    let libraries = run(project, &rustc, &["--print", "target-libdir", "--target", TARGET])?;
    let libraries = Path::new(libraries.trim());
    ensure!(libraries.is_dir(), "Rust lacks the target {TARGET}. Install it with `rustup target add {TARGET}`");

    let (workspace, settings) = (workspace(project)?, cargo_config2::Config::load_with_cwd(project)?);
    let mut flags = settings.rustflags(TARGET)?.unwrap_or_default();
    let version = run(project, &rustc, &["-vV"])?;
    for (path, name) in local_paths(&workspace, settings.cargo_home(), libraries, &version) {
        flags.push(format!("--remap-path-prefix={}={name}", path.display()));
    }
    let mut cargo = Command::new("cargo");
    cargo.args(["build", "--release", "--target", TARGET, "--message-format=json-render-diagnostics"]);
    let messages = run_tool(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?).current_dir(project), INSTALL)?;

    let manifest = project.join(RUST.marker);
    let artifacts = messages.lines().filter_map(|line| serde_json::from_str::<Artifact>(line).ok());
    let mut built = artifacts.filter(|artifact| artifact.manifest_path == manifest).flat_map(|own| own.filenames);
    built.find(|file| file.extension().is_some_and(|extension| extension == "wasm")).with_context(|| {
        format!(
            "{} builds no WebAssembly file. A plugin's package has crate-type = [\"cdylib\"] in its [lib]",
            manifest.display()
        )
    })
}

/// The folders that panic messages would name, each with a name that is the same everywhere. Cargo itself gives what is
/// within the workspace by relative paths.
fn local_paths(workspace: &Workspace, home: Option<&Path>, libraries: &Path, version: &str) -> Vec<(PathBuf, String)> {
    // As the standard library is named when its sources are not installed.
    let commit = version.lines().find_map(|line| line.strip_prefix("commit-hash: ")).unwrap_or_default();
    let standard = libraries.ancestors().nth(2).map(|all| (all.join("src").join("rust"), format!("/rustc/{commit}")));
    let dependencies = workspace.packages.iter().flat_map(|package| &package.dependencies);
    let folders = dependencies.filter_map(|dependency| dependency.path.as_deref());
    // Their own dependencies tend to lie beside them.
    let outside = folders.filter(|path| !path.starts_with(&workspace.workspace_root)).filter_map(Path::parent);
    let mut paths: Vec<_> = outside.map(|path| (path.to_owned(), "/crates".into())).collect();
    paths.extend(home.map(|home| (home.into(), "/cargo".into())).into_iter().chain(standard));
    paths.push((workspace.target_directory.clone(), "/target".into()));
    // The last that matches counts, and so must be the longest.
    paths.sort();
    paths.dedup();
    paths
}
