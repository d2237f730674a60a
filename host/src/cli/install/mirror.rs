//! The user's implied local mirror, and the CLI configuration that can hide it.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use tfwasm_call::text::{self, hcl_string};

use crate::provider::Address;

/// Where both tools keep a user's files: the home folder, or `%APPDATA%` on Windows.
pub struct Home(PathBuf);

fn path_in(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// OpenTofu's own configuration folder, which it reads only while there is no `~/.terraform.d`.
fn opentofu_folder() -> Option<PathBuf> {
    path_in("XDG_CONFIG_HOME").filter(|_| cfg!(unix)).map(|folder| folder.join("opentofu"))
}

impl Home {
    pub fn find() -> anyhow::Result<Home> {
        let folder = if cfg!(windows) { dirs::config_dir() } else { dirs::home_dir() };
        folder.map(Home).context("cannot find the home folder. Set HOME")
    }

    fn shared_folder(&self) -> PathBuf {
        self.0.join(if cfg!(windows) { "terraform.d" } else { ".terraform.d" })
    }

    /// `~/.terraform.d/plugins`, unless creating that would turn OpenTofu away from its settings and credentials.
    /// Both tools search the platform's data folder too.
    pub fn mirror(&self, address: &Address) -> PathBuf {
        let usual = self.shared_folder().join("plugins");
        let displaces_opentofu = !self.shared_folder().exists() && opentofu_folder().is_some_and(|it| it.exists());
        let application = if cfg!(target_os = "macos") { "io.terraform" } else { "terraform" };
        let other = dirs::data_dir().filter(|_| cfg!(unix)).map(|folder| folder.join(application).join("plugins"));
        other.filter(|other| displaces_opentofu || other.join(address.folder()).exists()).unwrap_or(usual)
    }

    /// The CLI configuration files that either tool may read.
    fn configurations(&self) -> Vec<PathBuf> {
        if let Some(file) = path_in("TF_CLI_CONFIG_FILE").or_else(|| path_in("TERRAFORM_CONFIG")) {
            return vec![file];
        }
        let names = if cfg!(windows) { ["terraform.rc", "tofu.rc"] } else { [".terraformrc", ".tofurc"] };
        let folders = [self.shared_folder()].into_iter().chain(opentofu_folder());
        let in_folders = folders.flat_map(fs::read_dir).flatten().flatten().filter(|entry| {
            let name = entry.file_name().to_string_lossy().into_owned();
            name == "tofurc" || name.ends_with(".tfrc") || name.ends_with(".tfrc.json")
        });
        names.into_iter().map(|name| self.0.join(name)).chain(in_folders.map(|entry| entry.path())).collect()
    }

    /// Any `provider_installation` block turns the implied mirrors off.
    pub fn warn_if_hidden(&self, mirror: &Path, address: &Address) {
        let path = hcl_string(&mirror.to_string_lossy());
        let source = hcl_string(&address.to_string());
        for file in self.configurations() {
            if text::read(&file).is_ok_and(|configuration| hides(&configuration, &path, &source)) {
                eprintln!(
                    "\nwarning: the provider_installation block in {} hides this mirror. Add to that block:\n\n  \
                     filesystem_mirror {{\n    path    = {path}\n    include = [{source}]\n  }}\n\n\
                     and to each `direct` or `network_mirror` block beside it:\n\n  exclude = [{source}]",
                    file.display()
                );
            }
        }
    }
}

/// The format is HCL 1, which no maintained crate reads. A wrong guess costs only a needless hint.
fn hides(configuration: &str, path: &str, source: &str) -> bool {
    let lines = || configuration.lines().map(str::trim).filter(|line| !line.starts_with(['#', '/']));
    let says = |phrase: &str| lines().any(|line| line.contains(phrase));
    let admits = !says("include") || says(source) || says("*\"");
    says("provider_installation") && !(says(path) && admits)
}
