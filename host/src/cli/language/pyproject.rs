//! A Python project's `pyproject.toml`, and the packages that it lists.

use std::{env, fs, io, path::Path, process::Command};

use anyhow::Context;
use serde::Deserialize;
use tfwasm_call::text;

use super::{File, packaged_tool, run_tool};

pub const FILE: &str = "pyproject.toml";

pub const PACKAGES: &str = "build/packages";
/// The dependencies that [`PACKAGES`] was filled for.
const INSTALLED: &str = "build/packages/.dependencies";
/// The CPython that componentize-py embeds.
const EMBEDDED_PYTHON: [&str; 3] = ["--python-version=3.15", "--platform=wasi_0_0_0_wasm32", "--only-binary=:all:"];
/// These build the plugin, and are no part of it.
const TOOLS: [&str; 3] = ["tfwasm", "componentize-py", "componentize_py"];
const INSTALL: &str = "with pip 22.3 or later, which fetches the dependencies in pyproject.toml";

#[derive(Deserialize)]
struct Pyproject {
    #[serde(default)]
    project: Project,
}

#[derive(Default, Deserialize)]
struct Project {
    #[serde(default)]
    dependencies: Vec<String>,
}

/// What pip would do.
#[derive(Deserialize)]
struct Report {
    install: Vec<serde::de::IgnoredAny>,
}

pub fn template(name: &str) -> File {
    let text = include_str!("../../../../guests/python/template/pyproject.toml");
    File::new(FILE, text.replace("\"inventory-plugin\"", &format!("\"{name}-plugin\"")))
}

/// The folders of the project in which the build finds modules, before it looks in a virtual environment.
/// Installs the dependencies if need be.
pub fn python_path(project: &Path) -> anyhow::Result<Vec<&'static str>> {
    let file = project.join(FILE);
    let wanted = dependencies(&file).with_context(|| format!("cannot read {}", file.display()))?;
    if wanted.is_empty() || environment_has(project, &wanted) {
        return Ok(vec!["."]);
    }
    if !fs::read_to_string(project.join(INSTALLED)).is_ok_and(|installed| installed == wanted.join("\n")) {
        install(project, &wanted).with_context(|| {
            format!("cannot install the dependencies in {FILE}, each of which needs a wheel of pure Python or for WASI")
        })?;
    }
    Ok(vec![".", PACKAGES])
}

fn dependencies(file: &Path) -> anyhow::Result<Vec<String>> {
    let text = match text::read(file) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        text => text?,
    };
    let mut dependencies = toml::from_str::<Pyproject>(&text)?.project.dependencies;
    dependencies.retain(|requirement| {
        let name = requirement.trim().split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next();
        !TOOLS.iter().any(|tool| name.is_some_and(|name| name.eq_ignore_ascii_case(tool)))
    });
    Ok(dependencies)
}

/// An environment that has them all is used as it is: a lock file may have chosen its versions.
fn environment_has(project: &Path, wanted: &[String]) -> bool {
    let environment = env::var_os("VIRTUAL_ENV").map_or_else(|| project.join(".venv"), Into::into);
    if !environment.is_dir() {
        return false;
    }
    let mut pip = pip(project);
    pip.arg("--python").arg(environment).args(["install", "--dry-run", "--no-index", "--report=-", "--"]).args(wanted);
    let report = pip.output().ok().and_then(|output| serde_json::from_slice::<Report>(&output.stdout).ok());
    report.is_some_and(|report| report.install.is_empty())
}

fn install(project: &Path, wanted: &[String]) -> anyhow::Result<()> {
    eprintln!("Installing the dependencies in {FILE}");
    let folder = project.join(PACKAGES);
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    let mut pip = pip(project);
    pip.args(["install", "--no-user", "--no-compile", "--no-warn-conflicts", "--target", PACKAGES]);
    run_tool(pip.args(EMBEDDED_PYTHON).arg("--").args(wanted), INSTALL)?;
    Ok(File::new(INSTALLED, wanted.join("\n")).write_in(project)?)
}

fn pip(project: &Path) -> Command {
    let mut pip = Command::new(packaged_tool("TFWASM_PYTHON", if cfg!(windows) { "python" } else { "python3" }));
    pip.current_dir(project).env("PIP_REQUIRE_VIRTUALENV", "0");
    pip.args(["-m", "pip", "--quiet", "--disable-pip-version-check"]);
    pip
}
