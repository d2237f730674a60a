//! How Terraform names a provider and its files, for `install` and `package`.

use std::{env, fmt, fs, path::PathBuf, str::FromStr};

use anyhow::{Context, anyhow};
use semver::Version;
use tfwasm_call::{GENERAL_NAME, text::hcl_string};
use tfwasm_model::check_plugin_name;

/// A provider's source address, in the lower case that Terraform compares.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: String,
    pub namespace: String,
    pub name: String,
}

impl Address {
    /// Its folder, within a mirror.
    pub fn folder(&self) -> PathBuf {
        [&self.host, &self.namespace, &self.name].into_iter().collect()
    }

    /// A provider with no plugin sealed in finds its plugin by its own name.
    pub fn check_for_plugins_folder(&self) -> anyhow::Result<()> {
        let checked = if self.name == GENERAL_NAME { Ok(()) } else { check_plugin_name(&self.name) };
        checked.map_err(|cause| anyhow!("a named provider takes the name of its plugin, but {cause}"))
    }

    /// The name of the program in its package.
    pub fn program(&self, version: &Version, platform: &str) -> String {
        let suffix = if platform.starts_with("windows_") { ".exe" } else { "" };
        format!("terraform-provider-{}_v{version}{suffix}", self.name)
    }

    /// The block with which a configuration asks for it.
    pub fn requirement(&self, version: &Version) -> String {
        let source = hcl_string(&self.to_string());
        let entry = format!("{} = {{ source = {source}, version = \"{version}\" }}", self.name);
        format!("  terraform {{\n    required_providers {{\n      {entry}\n    }}\n  }}")
    }
}

fn is_label(text: &str) -> bool {
    text.split('-').all(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.to_ascii_lowercase();
        let [host, namespace, name] = text.split('/').collect::<Vec<_>>()[..] else {
            return Err("write all three parts of HOST/NAMESPACE/NAME, such as example.com/acme/inventory".into());
        };
        let host = host.strip_suffix(":443").unwrap_or(host);
        let (domain, port) = host.split_once(':').unwrap_or((host, "443"));
        if !domain.split('.').all(is_label) || port.parse::<u16>().is_err() {
            return Err(format!("{host:?} is not a host name. Write one such as example.com; it need not exist"));
        }
        if let Some(part) = [namespace, name].into_iter().find(|part| !is_label(part)) {
            return Err(format!("Terraform does not accept {part:?}. Use letters and digits, joined by single dashes"));
        }
        if name.starts_with("terraform-") {
            return Err("Terraform does not accept a name that starts with \"terraform-\". Leave that out".into());
        }
        Ok(Address { host: host.into(), namespace: namespace.into(), name: name.into() })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}/{}", self.host, self.namespace, self.name)
    }
}

/// Takes a version, or a git tag such as `v1.2.0`. Terraform reads the names of archives in lower case.
pub fn parse_version(text: &str) -> Result<Version, String> {
    let version = Version::parse(text.strip_prefix('v').unwrap_or(text)).ok().filter(|_| text == text.to_lowercase());
    version.filter(|version| version.build.is_empty()).ok_or("write a version such as 1.0.0 or 1.1.0-beta.1".into())
}

/// Terraform's name for the platform of this program, such as `linux_amd64`.
pub fn this_platform() -> String {
    platform_name(env::consts::OS, env::consts::ARCH)
}

/// Terraform's name for what Rust calls `os` and `arch`.
pub fn platform_name(os: &str, arch: &str) -> String {
    format!("{}_{}", os.replace("macos", "darwin"), arch.replace("x86_64", "amd64").replace("aarch64", "arm64"))
}

/// The provider binary that lies beside `tfwasm`.
pub fn this_host_path() -> anyhow::Result<PathBuf> {
    let tool = env::current_exe().and_then(dunce::canonicalize).context("cannot find the tfwasm program")?;
    let path = tool.with_file_name(format!("terraform-provider-wasm{}", env::consts::EXE_SUFFIX));
    anyhow::ensure!(
        path.is_file(),
        "{} is missing. Keep terraform-provider-wasm and tfwasm in one folder",
        path.display()
    );
    Ok(path)
}

pub fn this_host() -> anyhow::Result<Vec<u8>> {
    let path = this_host_path()?;
    fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_terraform_reads_it() {
        let read = |text: &str| text.parse::<Address>().map(|address| address.to_string());
        assert_eq!(read("Example.com:443/Acme-Inc/Shop").unwrap(), "example.com/acme-inc/shop");
        assert_eq!(read("localhost:8443/a/b").unwrap(), "localhost:8443/a/b");
        for text in ["a/b", "a/b/c/d", "../b/c", "a/../c", "a/b/c_d", "a/b--c/d", "a:x/b/c", "a/b/terraform-c", "/b/c"]
        {
            assert!(read(text).is_err(), "{text}");
        }
    }
}
