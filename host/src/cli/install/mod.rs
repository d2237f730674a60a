//! `tfwasm install`: the provider, into a mirror that Terraform and OpenTofu search unasked.

mod mirror;

use std::{fs, io, path::Path};

use anyhow::{Context, bail};
use semver::Version;
use tfwasm::catalog::GENERAL_ADDRESS;

use crate::{
    output,
    provider::{Address, parse_version, this_host, this_platform},
};
use mirror::Home;

/// Install the provider for this user, where Terraform and OpenTofu find it
#[derive(clap::Args)]
pub struct Args {
    /// The provider's source address. Under any NAME but `wasm`, it serves just the plugin of that name
    #[arg(long = "as", value_name = "HOST/NAMESPACE/NAME", default_value = GENERAL_ADDRESS)]
    address: Address,

    /// The version that Terraform sees
    #[arg(long, value_parser = parse_version, default_value = env!("CARGO_PKG_VERSION"))]
    version: Version,

    /// Replace a different build of this version, which breaks the lock files that name it
    #[arg(long)]
    force: bool,
}

pub fn run(Args { address, version, force }: Args) -> anyhow::Result<()> {
    address.check_for_plugins_folder()?;
    let (home, platform, host) = (Home::find()?, this_platform(), this_host()?);
    let mirror = home.mirror(&address);
    let package = mirror.join(address.folder()).join(version.to_string()).join(&platform);
    let program = address.program(&version, &platform);

    let present: Vec<_> = fs::read_dir(&package).into_iter().flatten().flatten().collect();
    if present.len() == 1 && fs::read(package.join(&program)).is_ok_and(|bytes| bytes == host) {
        output::print(&format!("{address} {version} is already installed in {}", mirror.display()))?;
    } else if present.is_empty() || force {
        replace(&package, &program, &host, &mirror).with_context(|| format!("cannot write {}", package.display()))?;
        output::print(&format!("Installed {address} {version} in {}", mirror.display()))?;
        if present.is_empty() {
            output::print(&format!(
                "\nAdd this to a configuration, and run `terraform init`:\n\n{}",
                address.requirement(&version)
            ))?;
        } else {
            output::print(
                "Delete its entry from each .terraform.lock.hcl that has one, and run `terraform init` there.",
            )?;
        }
    } else {
        bail!(
            "a different build of {address} {version} is in {}, and replacing it breaks every lock file that names it. \
             Install beside it with a new --version, or replace it with --force",
            package.display()
        );
    }
    home.warn_if_hidden(&mirror, &address);
    Ok(())
}

/// Terraform hashes every file of a package, so the folder is made outside the mirror and moved in whole.
fn replace(package: &Path, program: &str, host: &[u8], mirror: &Path) -> io::Result<()> {
    fs::create_dir_all(mirror)?;
    let scratch = tempfile::tempdir_in(mirror)?;
    let draft = scratch.path().join("new");
    fs::create_dir(&draft)?;
    fs::write(draft.join(program), host)?;
    #[cfg(unix)]
    fs::set_permissions(draft.join(program), std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    fs::create_dir_all(package.parent().unwrap_or(mirror))?;
    if package.exists() {
        fs::rename(package, scratch.path().join("old"))?;
    }
    match fs::rename(draft, package) {
        // Another `tfwasm install` was quicker.
        Err(_) if fs::read(package.join(program)).is_ok_and(|bytes| bytes == host) => Ok(()),
        moved => moved,
    }
}
