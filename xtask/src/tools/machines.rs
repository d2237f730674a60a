//! Stand-ins for other machines, for `cargo xtask test --platforms`.

use super::source::debian;
use crate::shell::{CommandExt, remove_dir_if_present};
use crate::{cross, root};
use anyhow::Result;
use std::fs;
use std::path::Path;
use std::process::Command;

/// Debian 12's Wine, with a prefix of its own. `wine` in `dir` runs a program there.
pub fn wine(dir: &Path) -> Result<()> {
    let sources = root().join("tests/servers/wine");
    Command::new(sources.join("install")).arg(dir).run()?;
    cross::zig()?
        .args(["cc", "-target", "x86_64-windows-gnu", "-shared", "-ladvapi32", "-o"])
        .arg(dir.join("prefix/drive_c/windows/system32/bcryptprimitives.dll"))
        .arg(sources.join("bcryptprimitives.c"))
        .run()
}

/// The files of a minimal Debian, in `root`.
pub fn debian_root(dir: &Path, suite: &str) -> Result<()> {
    let installer = dir.join("debootstrap");
    debian(&installer, "debootstrap")?;
    Command::new(installer.join("usr/sbin/debootstrap"))
        .args(["--variant=minbase", "--include=libnss-myhostname", suite])
        .arg(dir.join("root"))
        .env("DEBOOTSTRAP_DIR", installer.join("usr/share/debootstrap"))
        .read()?;
    // It names this machine's name servers, which no test may ask.
    fs::write(dir.join("root/etc/resolv.conf"), "")?;
    remove_dir_if_present(&installer)
}
