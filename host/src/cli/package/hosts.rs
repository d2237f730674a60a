//! The host binary for each platform of a package.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    fs,
    path::PathBuf,
    str::FromStr,
};

use anyhow::{Context, ensure};

use crate::provider::{this_host, this_platform};

#[derive(Clone)]
pub struct HostBinary {
    os: String,
    arch: String,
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
                Ok(HostBinary { os: os.into(), arch: arch.into(), path: path.into() })
            }
            _ => Err(format!(
                "write OS_ARCH=FILE, with an OS from {} and an ARCH from {}",
                SYSTEMS.join(", "),
                processors.join(", ")
            )),
        }
    }
}

impl HostBinary {
    /// A mix-up would otherwise show only on a colleague's machine, after the version is published.
    fn fits(&self, program: &[u8]) -> Option<bool> {
        let number_at = |offset: usize| Some(u16::from_le_bytes(*program.get(offset..)?.first_chunk()?));
        let (_, [elf, mach_o, pe]) = PROCESSORS.into_iter().find(|(name, _)| *name == self.arch)?;
        Some(match &*self.os {
            "darwin" if program.starts_with(b"\xca\xfe\xba\xbe") => true, // A universal binary.
            "darwin" => program.starts_with(b"\xcf\xfa\xed\xfe") && number_at(4)? == mach_o,
            "windows" => program.starts_with(b"MZ") && number_at(usize::from(number_at(0x3c)?) + 4)? == pe,
            _ => program.starts_with(b"\x7fELF") && number_at(18)? == elf,
        })
    }
}

/// By platform. This platform's is the one beside `tfwasm`, unless another is given.
pub fn read(given: Vec<HostBinary>) -> anyhow::Result<BTreeMap<String, Vec<u8>>> {
    let mut hosts = BTreeMap::new();
    for host in given {
        let (platform, path) = (format!("{}_{}", host.os, host.arch), host.path.display());
        let program = fs::read(&host.path).with_context(|| format!("cannot read the host binary {path}"))?;
        ensure!(
            host.fits(&program) == Some(true),
            "{path} is not a program for {platform}. Give the terraform-provider-wasm that was built there"
        );
        ensure!(!hosts.contains_key(&platform), "--host-binary names {platform} twice. Keep one");
        hosts.insert(platform, program);
    }
    if let Entry::Vacant(here) = hosts.entry(this_platform()) {
        here.insert(this_host()?);
    }
    Ok(hosts)
}
