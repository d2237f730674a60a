//! The host binary for each platform of a package.

use std::{
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    fs,
    path::PathBuf,
    str::FromStr,
};

use anyhow::{Context, ensure};

use super::downloads::{self, Download};
use crate::provider::{this_host, this_platform};

#[derive(Clone)]
pub struct HostBinary {
    platform: String,
    path: PathBuf,
}

const SYSTEMS: [&str; 6] = ["darwin", "freebsd", "linux", "openbsd", "solaris", "windows"];

/// Each processor that the compiler supports, with its number in ELF, Mach-O and PE headers.
const PROCESSORS: [(&str, [u16; 3]); 4] = [
    ("amd64", [62, 7, 0x8664]),
    ("arm64", [183, 12, 0xaa64]),
    ("riscv64", [243, 24, 0x5064]),
    ("s390x", [0x1600, 0, 0]),
];

impl FromStr for HostBinary {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts = text.split_once('=').and_then(|(platform, path)| Some((platform.split_once('_')?, path)));
        let processors = PROCESSORS.map(|(name, _)| name);
        match parts {
            Some(((os, arch), path)) if SYSTEMS.contains(&os) && processors.contains(&arch) => {
                Ok(HostBinary { platform: format!("{os}_{arch}"), path: path.into() })
            }
            _ => Err(format!(
                "write OS_ARCH=FILE, with an OS from {} and an ARCH from {}",
                SYSTEMS.join(", "),
                processors.join(", ")
            )),
        }
    }
}

/// A mix-up would otherwise show only on a colleague's machine, after the version is published.
fn fits(program: &[u8], platform: &str) -> Option<bool> {
    let number_at = |offset: usize| Some(u16::from_le_bytes(*program.get(offset..)?.first_chunk()?));
    let (os, arch) = platform.split_once('_').filter(|(os, _)| SYSTEMS.contains(os))?;
    let (_, [elf, mach_o, pe]) = PROCESSORS.into_iter().find(|(name, _)| *name == arch)?;
    Some(match os {
        "darwin" if program.starts_with(b"\xca\xfe\xba\xbe") => true, // A universal binary.
        "darwin" => program.starts_with(b"\xcf\xfa\xed\xfe") && number_at(4)? == mach_o,
        "windows" => program.starts_with(b"MZ") && number_at(usize::from(number_at(0x3c)?) + 4)? == pe,
        _ => program.starts_with(b"\x7fELF") && number_at(18)? == elf,
    })
}

/// By platform. Each comes from the first that has it: the binaries given, the releases, and the one beside `tfwasm`.
pub fn read(given: Vec<HostBinary>, releases: &[PathBuf]) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
    let mut hosts = from_releases(releases)?;
    let mut named = BTreeSet::new();
    for HostBinary { platform, path } in given {
        let program = fs::read(&path).with_context(|| format!("cannot read the host binary {}", path.display()))?;
        ensure!(
            fits(&program, &platform) == Some(true),
            "{} is not a program for {platform}. Give the terraform-provider-wasm that was built there",
            path.display()
        );
        ensure!(named.insert(platform.clone()), "--host-binary names {platform} twice. Keep one");
        hosts.insert(platform, program);
    }
    if let Entry::Vacant(here) = hosts.entry(this_platform()) {
        here.insert(this_host()?);
    }
    Ok(hosts)
}

fn from_releases(releases: &[PathBuf]) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
    let mut hosts = BTreeMap::new();
    for path in releases {
        for Download { archive, platform, host } in downloads::read(path)? {
            let archive = archive.display();
            ensure!(
                fits(&host, &platform) == Some(true),
                "{archive} holds no program for {platform:?}. Download it again"
            );
            ensure!(
                hosts.get(&platform).is_none_or(|other| *other == host),
                "{archive} and another archive hold different builds for {platform}. Keep one"
            );
            hosts.insert(platform, host);
        }
    }
    Ok(hosts)
}
