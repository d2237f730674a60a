//! The systems that tfwasm is released for.

use crate::build::{Profile, dist_dir};
use crate::cargo_target_dir;
use anyhow::{Context, Result};
use std::env::consts::{ARCH, OS};
use std::path::PathBuf;

/// The oldest that Zig builds for.
pub const OLDEST_MACOS: &str = "13.0";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Platform {
    /// As Terraform spells it.
    pub os_arch: &'static str,
    /// As in `std::env::consts`.
    pub os: &'static str,
    pub arch: &'static str,
    /// Rust's target.
    pub target: &'static str,
}

impl Platform {
    pub const LINUX_AMD64: Self = Self::new("linux_amd64", "linux", "x86_64", "x86_64-unknown-linux-musl");
    pub const LINUX_ARM64: Self = Self::new("linux_arm64", "linux", "aarch64", "aarch64-unknown-linux-musl");
    pub const DARWIN_AMD64: Self = Self::new("darwin_amd64", "macos", "x86_64", "x86_64-apple-darwin");
    pub const DARWIN_ARM64: Self = Self::new("darwin_arm64", "macos", "aarch64", "aarch64-apple-darwin");
    pub const WINDOWS_AMD64: Self = Self::new("windows_amd64", "windows", "x86_64", "x86_64-pc-windows-gnu");

    pub const ALL: [Self; 5] =
        [Self::LINUX_AMD64, Self::LINUX_ARM64, Self::DARWIN_AMD64, Self::DARWIN_ARM64, Self::WINDOWS_AMD64];

    const fn new(os_arch: &'static str, os: &'static str, arch: &'static str, target: &'static str) -> Self {
        Self { os_arch, os, arch, target }
    }

    /// This machine's.
    pub fn native() -> Result<Self> {
        let native = Self::ALL.into_iter().find(|platform| platform.is_native());
        native.with_context(|| format!("there is no release for {OS} on {ARCH}: use `cargo install --path host`"))
    }

    pub fn is_native(self) -> bool {
        (self.os, self.arch) == (OS, ARCH)
    }

    pub fn executable(self, name: &str) -> String {
        format!("{name}{}", if self.os == "windows" { ".exe" } else { "" })
    }

    /// The folder of its finished binaries.
    pub fn bin_dir(self, profile: Profile) -> PathBuf {
        match profile {
            _ if self.is_native() => profile.bin_dir(),
            Profile::Dev => self.cargo_output(profile),
            Profile::Release => dist_dir().join(self.os_arch),
        }
    }

    pub fn binary(self, profile: Profile, name: &str) -> PathBuf {
        self.bin_dir(profile).join(self.executable(name))
    }

    pub(crate) fn cargo_output(self, profile: Profile) -> PathBuf {
        cargo_target_dir().join(self.target).join(profile.folder())
    }
}
