//! The programs that the build, the tests and the benchmark need. Each is installed on first use.

mod machines;
mod rust;
mod source;

pub use rust::{among_guests, guest_cargo, guest_rust_bin, rust_bin};

use crate::root;
use crate::shell::{CommandExt, find_on_path, lock, remove_dir_if_present};
use anyhow::{Context, Result};
use source::Source::{
    self, Cargo, Conda, CondaProvider, Debian, Machine, Npm, NpmLibrary, NpmTypes, Pip, PipLibraries, PipWith, Script,
};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

macro_rules! tools {
    ($list:ident: $($constant:ident = $tool:expr;)*) => {
        $(pub const $constant: Tool = $tool;)*
        pub const $list: &[Tool] = &[$($constant),*];
    };
}

tools! { ALL:
    TERRAFORM = tool("terraform", "1.15.5", Conda("terraform")).or_on_path("Terraform v1.15.");
    OLD_TERRAFORM = tool("terraform", "1.11", Conda("terraform")).or_on_path("Terraform v1.11.");
    OPENTOFU = tool("tofu", "1.11.5", Conda("opentofu")).or_on_path("OpenTofu v1.11.");

    PEER_EXTERNAL = tool("external", "2.4.0", CondaProvider);
    PEER_KUBERNETES = tool("kubernetes", "3.1.0", CondaProvider);
    PEER_OPENSTACK = tool("openstack", "1.31.0", CondaProvider);
    PEER_RESTAPI = tool("restapi", "3.0.0", CondaProvider);
    PEER_TIME = tool("time", "0.14.0", CondaProvider);

    DOCKER_REGISTRY = tool("docker-registry", "debian", Debian("docker-registry")).or_on_path("distribution");
    ETCD = tool("etcd", "3.4.16", Conda("etcd"));
    GITEA = tool("gitea", "1.25.5", Conda("gitea"));
    KUBE_APISERVER = tool("kube-apiserver", "1.34.3", Conda("kubernetes-server"));
    MINIO = tool("minio", "2025.01.20.14.49.07", Conda("minio-server"));
    OPENSTACK = tool("openstack", "debian", Script("tests/servers/openstack/install"));
    POWERDNS = tool("powerdns", "debian", Script("tests/servers/powerdns/install"));
    TINYPROXY = tool("tinyproxy", "debian", Debian("tinyproxy-bin"));
    VAULT = tool("vault", "2.0.1", Conda("vault"));

    ACTIONLINT = tool("actionlint", "1.7.12", Conda("actionlint")).or_on_path("1.7.");
    CARGO_COMPONENT = tool("cargo-component", "0.21.1", Cargo).or_on_path(" 0.21.");
    CARGO_DENY = tool("cargo-deny", "0.19.0", Conda("cargo-deny")).or_on_path(" 0.19.");
    CARGO_MACHETE = tool("cargo-machete", "0.9.1", Conda("cargo-machete")).or_on_path("0.9.");
    CARGO_ZIGBUILD = tool("cargo-zigbuild", "0.25.1", PipWith("ziglang==0.17.1"));

    COMPONENTIZE_PY = tool("componentize-py", "0.26.0", Pip).or_on_path(" 0.26.");
    OLD_COMPONENTIZE_PY = tool("componentize-py", "0.25.1", Pip).or_on_path(" 0.25.");
    MYPY = tool("mypy", "2.5.0", Pip).or_on_path("mypy 2.5.");
    PYTHON_CLIENTS = tool("python-clients", "1", PipLibraries(&["httpx==0.29.0", "hvac==2.4.0", "requests==2.34.2"]));
    RUFF = tool("ruff", "0.17.9", Pip).or_on_path("ruff 0.17.9");
    TWINE = tool("twine", "7.0.0", Pip);
    UV = tool("uv", "0.14.1", Pip).or_on_path("uv 0.14.");

    AXIOS = tool("axios", "1.23.0", NpmLibrary);
    BIOME = tool("biome", "2.6.13", Npm("@biomejs/biome"));
    JCO = tool("jco", "1.43", Npm("@bytecodealliance/jco")).or_on_path("1.43.");
    NODE_TYPES = tool("node-types", "26.6", NpmTypes("@types/node"));
    TSC = tool("tsc", "7.1.2", Npm("typescript"));
}

// Only `cargo xtask test --platforms` needs these.
tools! { MACHINES:
    BUBBLEWRAP = tool("bwrap", "debian", Debian("bubblewrap")).or_on_path("bubblewrap");
    DEBIAN_11 = tool("debian", "11", Machine("root", |dir| machines::debian_root(dir, "bullseye")));
    DEBIAN_13 = tool("debian", "13", Machine("root", |dir| machines::debian_root(dir, "trixie")));
    QEMU = tool("qemu-aarch64-static", "debian", Debian("qemu-user-static")).or_on_path("qemu-aarch64");
    WINE = tool("wine", "debian", Machine("wine", machines::wine));
}

#[derive(Clone, Copy, Debug)]
pub struct Tool {
    pub name: &'static str,
    pub version: &'static str,
    source: Source,
    /// A copy on `PATH` will do if its `--version` says this.
    accepted: Option<&'static str>,
}

const fn tool(name: &'static str, version: &'static str, source: Source) -> Tool {
    Tool { name, version, source, accepted: None }
}

impl Tool {
    pub const fn or_on_path(self, accepted: &'static str) -> Self {
        Self { accepted: Some(accepted), ..self }
    }

    /// The program, or the folder of a tool that is not one program. Installs it if need be.
    pub fn path(&self) -> Result<PathBuf> {
        let dir = self.dir();
        if !is_installed(&dir)
            && let Some(program) = self.on_path()
        {
            return Ok(program);
        }
        install_once(&dir, || self.source.install(self, &dir)).with_context(|| self.remedy())?;
        Ok(dir.join(self.source.entry(self)))
    }

    pub fn command(&self) -> Result<Command> {
        Ok(Command::new(self.path()?))
    }

    pub(crate) fn dir(&self) -> PathBuf {
        tools_dir().join(format!("{}-{}", self.name, self.version))
    }

    fn on_path(&self) -> Option<PathBuf> {
        let (accepted, program) = (self.accepted?, find_on_path(self.name)?);
        let version = Command::new(&program).arg("--version").env("CHECKPOINT_DISABLE", "1").read().ok()?;
        version.contains(accepted).then_some(program)
    }

    fn remedy(&self) -> String {
        let alternative = if self.accepted.is_some() { ", or put that version on PATH yourself" } else { "" };
        format!("cannot install {} ({}): it needs {}{alternative}", self.name, self.version, self.source.needs())
    }
}

fn tools_dir() -> PathBuf {
    root().join(env::var_os("TFWASM_TOOLS").unwrap_or_else(|| "target/tools".into()))
}

const INSTALLED: &str = ".installed";

fn is_installed(dir: &Path) -> bool {
    dir.join(INSTALLED).exists()
}

/// Most tools cannot be moved once installed, so `install` fills `dir` in place and a marker is written last.
fn install_once(dir: &Path, install: impl FnOnce() -> Result<()>) -> Result<()> {
    if is_installed(dir) {
        return Ok(());
    }
    let _lock = lock(dir)?;
    if !is_installed(dir) {
        eprintln!("Installing {}", dir.display());
        remove_dir_if_present(dir)?;
        install()?;
        fs::write(dir.join(INSTALLED), "")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interrupted_install_starts_afresh_and_a_finished_one_is_kept() -> Result<()> {
        let parent = env::temp_dir().join(format!("tfwasm-install-{}", std::process::id()));
        let dir = parent.join("tool-1.0");
        let interrupted = install_once(&dir, || {
            fs::create_dir_all(dir.join("half"))?;
            anyhow::bail!("interrupted")
        });
        assert!(interrupted.is_err());
        install_once(&dir, || Ok(fs::create_dir(&dir)?))?;
        assert!(!dir.join("half").exists());
        install_once(&dir, || anyhow::bail!("installed twice"))?;
        remove_dir_if_present(&parent)
    }
}
