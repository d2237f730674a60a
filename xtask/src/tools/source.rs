//! Where tools come from. Nothing is installed outside the tool's own folder.

use super::{Tool, tools_dir};
use crate::root;
use crate::shell::{CommandExt, cargo, entries, executable, find_on_path};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// A conda-forge package.
    Conda(&'static str),
    /// A Terraform provider from conda-forge, which arrives as a filesystem mirror.
    CondaProvider,
    /// A Debian package with no dependencies but libc.
    Debian(&'static str),
    Npm(&'static str),
    /// Type declarations from npm, which arrive as a folder for `--typeRoots`.
    NpmTypes(&'static str),
    /// A library from npm, which arrives as a `node_modules` folder.
    NpmLibrary,
    Pip,
    /// A PyPI package, and the version to take of one that it depends on.
    PipWith(&'static str),
    /// Packages from PyPI, which arrive as a virtual environment.
    PipLibraries(&'static [&'static str]),
    Cargo,
    /// A script in the repository that fills the folder it is given.
    Script(&'static str),
    /// What to use in the tool's folder, and the function that fills it.
    Machine(&'static str, fn(&Path) -> Result<()>),
}

impl Source {
    pub fn install(self, tool: &Tool, dir: &Path) -> Result<()> {
        let Tool { name, version, .. } = tool;
        match self {
            Self::Conda(package) => conda(dir, &format!("{package}={version}")),
            Self::CondaProvider => conda(dir, &format!("terraform-provider-{name}={version}")),
            Self::Debian(package) => debian(dir, package),
            Self::Npm(package) | Self::NpmTypes(package) => npm(dir, package, version),
            Self::NpmLibrary => npm(dir, name, version),
            Self::Pip => pip(dir, &[&format!("{name}=={version}")]),
            Self::PipLibraries(packages) => pip(dir, packages),
            Self::PipWith(dependency) => pip(dir, &[&format!("{name}=={version}"), dependency]),
            Self::Cargo => cargo()
                .args(["install", "--quiet", "--locked", "--debug", name, "--version", version, "--root"])
                .arg(dir)
                .env("CARGO_PROFILE_DEV_DEBUG", "false")
                .env("CARGO_INCREMENTAL", "0")
                .run(),
            Self::Script(script) => Command::new(root().join(script)).arg(dir).run(),
            Self::Machine(_, install) => install(dir),
        }
    }

    /// What the tool's users want, relative to its folder.
    pub fn entry(self, tool: &Tool) -> PathBuf {
        let bin = match self {
            Self::CondaProvider => return "plugins".into(),
            Self::NpmTypes(_) => return "node_modules/@types".into(),
            Self::NpmLibrary => return "node_modules".into(),
            Self::PipLibraries(_) | Self::Script(_) => return PathBuf::new(),
            Self::Machine(entry, _) => return entry.into(),
            Self::Conda(_) | Self::Cargo => "bin",
            Self::Debian(_) => "usr/bin",
            Self::Npm(_) => "node_modules/.bin",
            Self::Pip | Self::PipWith(_) => VENV_BIN,
        };
        Path::new(bin).join(executable(tool.name))
    }

    pub fn needs(self) -> &'static str {
        match self {
            Self::Conda(_) | Self::CondaProvider => "micromamba, mamba or conda, with access to conda-forge",
            Self::Debian(_) | Self::Script(_) => "Debian 12 with current package lists (`apt-get update`)",
            Self::Npm(_) | Self::NpmTypes(_) | Self::NpmLibrary => "Node.js 26 or later, with npm",
            Self::Pip | Self::PipWith(_) | Self::PipLibraries(_) => "Python 3.11 or later, with its venv module",
            Self::Machine(..) => "root, on Debian 12 for x86-64",
            Self::Cargo => "cargo and a C compiler",
        }
    }
}

const VENV_BIN: &str = if cfg!(windows) { "Scripts" } else { "bin" };

fn npm(dir: &Path, package: &str, version: &str) -> Result<()> {
    Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(["install", "--loglevel=error", "--no-audit", "--no-fund", "--prefix"])
        .arg(dir)
        .arg(format!("{package}@{version}"))
        .run()
}

fn pip(dir: &Path, packages: &[&str]) -> Result<()> {
    Command::new("python3").args(["-m", "venv"]).arg(dir).run()?;
    Command::new(dir.join(VENV_BIN).join("pip")).args(["install", "-q"]).args(packages).run()
}

fn conda(dir: &Path, package: &str) -> Result<()> {
    let client = ["micromamba", "mamba", "conda"].into_iter().find_map(find_on_path);
    let mut client = Command::new(client.context("there is no conda client on PATH")?);
    client.args(["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"]);
    // The client writes caches and a list of environments to its home. It gets its own, with the user's settings.
    let home = tools_dir().join("conda");
    fs::create_dir_all(&home)?;
    client.env("HOME", &home).env("MAMBA_ROOT_PREFIX", &home).env("CONDA_PKGS_DIRS", home.join("pkgs"));
    for (variable, name) in [("CONDARC", ".condarc"), ("MAMBARC", ".mambarc")] {
        let settings = env::home_dir().unwrap_or_default().join(name);
        if settings.exists() && env::var_os(variable).is_none() {
            client.env(variable, settings);
        }
    }
    client.arg(dir).arg(package).run()
}

pub fn debian(dir: &Path, package: &str) -> Result<()> {
    fs::create_dir_all(dir)?;
    let apt = |args: &[&str]| {
        Command::new("apt-get").args(["-qq", "-o", "APT::Sandbox::User=root"]).args(args).current_dir(dir).read()
    };
    apt(&["download", package]).or_else(|_| apt(&["update"]).and_then(|_| apt(&["download", package])))?;
    for archive in entries(dir) {
        Command::new("dpkg-deb").arg("--extract").args([&archive, dir]).run()?;
        fs::remove_file(archive)?;
    }
    Ok(())
}
