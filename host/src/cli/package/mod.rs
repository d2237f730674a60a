//! `tfwasm package`: the host, and a plugin if one is given, as a provider whose users need no tfwasm.

mod archive;
mod downloads;
mod hosts;
mod mirror;
mod release;

use std::path::PathBuf;

use anyhow::{Context, anyhow};
use semver::Version;
use tfwasm::catalog::{
    GENERAL_ADDRESS, Plugin,
    package::{GRANTS_FILE, PLUGIN_FILE},
};
use tfwasm_call::{GENERAL_NAME, Needs, text::printable};
use tfwasm_grants::{DefaultGrants, OriginPattern, Origins, advice};
use tfwasm_model::Manifest;
use tfwasm_runtime::Runtime;

use crate::{
    output, progress,
    provider::{Address, parse_version},
    stamp::stamped,
};
use archive::{Archive, Files};
use hosts::HostBinary;

/// Every package holds a copy of the host, so it carries the host's licence.
const LICENCE: (&str, &[u8]) = ("LICENSE-tfwasm", include_bytes!("../../../../LICENSE-MIT"));

/// Package a plugin as an ordinary provider, or the `wasm` provider itself, for a mirror or a registry
#[derive(clap::Args)]
pub struct Args {
    /// The plugin to seal in. Without one, the provider reads its users' plugins folders
    #[arg(requires = "address")]
    plugin: Option<PathBuf>,

    /// The provider's source address [default without a plugin: tfwasm.local/tfwasm/wasm]
    #[arg(long = "as", value_name = "HOST/NAMESPACE/NAME")]
    address: Option<Address>,

    /// The version that Terraform sees [default: the plugin's, or else tfwasm's]
    #[arg(long, value_parser = parse_version)]
    version: Option<Version>,

    /// The mirror's folder. What it already holds is kept
    #[arg(long, value_name = "DIR")]
    out: PathBuf,

    /// An origin that the plugin may reach, unless a user lists others (repeatable)
    #[arg(long, value_name = "ORIGIN", requires = "plugin")]
    allow_host: Vec<OriginPattern>,

    /// A variable that the plugin may read, such as `OS_*`, unless a user lists others (repeatable)
    #[arg(long, value_name = "GLOB", requires = "plugin", value_parser = parse_glob)]
    allow_env: Vec<String>,

    /// Also package the platforms of tfwasm's release archives: a folder of them, or one (repeatable)
    #[arg(long, value_name = "PATH")]
    hosts: Vec<PathBuf>,

    /// terraform-provider-wasm as built for another platform, such as `darwin_arm64=FILE` (repeatable)
    #[arg(long, value_name = "OS_ARCH=FILE")]
    host_binary: Vec<HostBinary>,

    /// Write a public registry's release assets instead of a mirror, signed through gpg
    #[arg(long)]
    registry: bool,

    /// The gpg key to sign with [default: gpg's]
    #[arg(long, value_name = "ID", requires = "registry")]
    key: Option<String>,

    /// Replace a different build of this version, which breaks the lock files that name it
    #[arg(long)]
    force: bool,
}

fn parse_glob(text: &str) -> Result<String, &'static str> {
    match !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "_*?".contains(c)) {
        true => Ok(text.to_owned()),
        false => Err("write one variable's name with no value, such as ACME_REGION or 'ACME_*'"),
    }
}

/// One version of a provider.
struct Release {
    address: Address,
    version: Version,
    /// What the archives of all platforms share.
    files: Files,
    archives: Vec<Archive>,
}

impl Release {
    /// How the name of each of its files starts.
    fn prefix(&self) -> String {
        format!("terraform-provider-{}_{}_", self.address.name, self.version)
    }

    fn archive_name(&self, platform: &str) -> String {
        format!("{}{platform}.zip", self.prefix())
    }
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let address = args.address.map_or_else(|| GENERAL_ADDRESS.parse(), Ok).map_err(anyhow::Error::msg)?;
    let grants = DefaultGrants {
        allow_hosts: sorted(args.allow_host.iter().map(ToString::to_string).collect()),
        allow_env: sorted(args.allow_env),
    };
    let hosts = hosts::read(args.host_binary, &args.hosts)?;

    let mut files = Files::from([(LICENCE.0.to_owned(), LICENCE.1.to_vec())]);
    let mut manifest = None;
    if let Some(path) = &args.plugin {
        let plugin = Plugin::verify(&Runtime::quiet(), path).await?;
        files.insert(PLUGIN_FILE.into(), stamped(&plugin)?);
        files.insert(GRANTS_FILE.into(), serde_json::to_vec_pretty(&grants)?);
        manifest = Some(plugin.manifest);
    } else {
        address.check_for_plugins_folder()?;
    }
    let own_version = manifest.as_ref().map_or(env!("CARGO_PKG_VERSION"), |manifest| &manifest.version);
    let version = args.version.map_or_else(|| parse_version(own_version), Ok).map_err(|remedy| {
        anyhow!("Terraform does not accept the plugin's version {own_version:?}. With --version, {remedy}")
    })?;

    let pack = |(platform, host): (String, Vec<u8>)| {
        let _progress = progress::spinner(format!("Compressing {platform}"));
        Archive::new(&address.program(&version, &platform), &host, &files, platform).context("cannot make the archive")
    };
    let archives = hosts.into_iter().map(pack).collect::<anyhow::Result<_>>()?;
    let release = Release { address, version, files, archives };
    if args.registry {
        release::write(&release, &args.out, args.key.as_deref(), args.force)?;
    } else {
        mirror::write(&release, &args.out, args.force)?;
    }

    output::print(&format!("Packaged {} {} in {}", release.address, release.version, args.out.display()))?;
    for archive in &release.archives {
        output::print(&format!("  {:14} {}", archive.platform, archive.hash))?;
    }
    output::print(&format!(
        "\nIts users add this to a configuration:\n\n{}",
        release.address.requirement(&release.version)
    ))?;
    if !args.registry && release.archives.len() > 1 {
        let platforms: String = release.archives.iter().map(|it| format!(" -platform={}", it.platform)).collect();
        output::print(&format!(
            "\nand lock it for every platform, with the mirror's path as DIR:\n\n  \
             terraform providers lock -fs-mirror=DIR{platforms} {}",
            release.address
        ))?;
    }
    if let Some(manifest) = &manifest {
        let needs = left_to_users(manifest, &grants);
        if !needs.is_empty() {
            let named = Some(&*release.address.name).filter(|name| *name != GENERAL_NAME);
            let block = printable(&advice::block(&needs, manifest, named));
            output::print(&format!(
                "\nThe plugin asks for more than the package grants, which they allow with:\n\n{block}"
            ))?;
        }
    }
    Ok(())
}

/// The order of options must not change the package's hash.
fn sorted(mut list: Vec<String>) -> Vec<String> {
    list.sort();
    list.dedup();
    list
}

fn left_to_users(manifest: &Manifest, grants: &DefaultGrants) -> Needs {
    let origins = Origins::parse(&grants.allow_hosts).unwrap_or_default();
    let mut needs = advice::wanted_by(manifest);
    needs.endpoint.take_if(|url| url.parse().is_ok_and(|url| origins.reach(&url).is_some()));
    needs.allow_hosts.retain(|pattern| !pattern.parse().is_ok_and(|pattern| origins.covers(&pattern)));
    needs.allow_env.retain(|name| !grants.allow_env.iter().any(|glob| wildmatch::WildMatch::new(glob).matches(name)));
    // A user's list replaces the package's, so it must repeat those entries.
    for (needed, granted) in [(&mut needs.allow_hosts, &grants.allow_hosts), (&mut needs.allow_env, &grants.allow_env)]
    {
        if !needed.is_empty() {
            needed.extend(granted.iter().cloned());
        }
    }
    needs
}
