//! Running another platform's build under this machine's Terraform.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use tfwasm_tests::{Core, Launch, WASM_ADDRESS, Workspace, artifacts, tools};
use xtask::build::{CLI, ENGINE, PROVIDER, Profile};
use xtask::platform::Platform;

#[derive(Clone, Copy, PartialEq)]
pub enum Machine {
    Native,
    Qemu,
    Wine,
}

impl Machine {
    pub fn platform(self) -> Platform {
        match self {
            Self::Native => Platform::native().unwrap(),
            Self::Qemu => Platform::LINUX_ARM64,
            Self::Wine => Platform::WINDOWS_AMD64,
        }
    }

    pub fn is_windows(self) -> bool {
        self.platform() == Platform::WINDOWS_AMD64
    }

    pub fn first_compiler(self) -> &'static str {
        if self.platform().arch == "x86_64" { "quick" } else { "optimized" }
    }

    /// One whose `wasm` provider is this machine's.
    pub fn workspace(self) -> Workspace {
        let ws = Workspace::empty_mirror(Core::Terraform);
        self.serve(&ws, WASM_ADDRESS, &self.binary(PROVIDER));
        ws.env("TFWASM_CACHE", self.own_path(&ws.cache()));
        ws
    }

    /// Puts one of this machine's programs into the mirror.
    pub fn serve(self, ws: &Workspace, address: &str, program: &Path) {
        match self.emulator() {
            Some(emulator) => serve_through(ws, address, &[emulator, program.to_owned()]),
            None => _ = ws.add_to_mirror(address, "0.1.0", program),
        }
    }

    pub fn tfwasm(self, ws: &Workspace) -> Command {
        let engine = artifacts::engine();
        let Some(emulator) = self.emulator() else { return ws.tfwasm_command(&[]) };
        let (bin, platform) = (ws.outside(self.platform().os_arch), self.platform());
        if !bin.exists() {
            ws.write(bin.join(ENGINE), fs::read(engine).unwrap());
            ws.program("cp").args([self.binary(CLI), self.binary(PROVIDER), bin.clone()]).outcome().succeeds();
        }
        let mut command = ws.program(emulator);
        command.arg(bin.join(platform.executable(CLI)));
        command
    }

    /// What its programs call one of our files.
    pub fn own_path(self, path: &Path) -> String {
        let path = path.to_str().unwrap();
        if self == Self::Wine { format!("Z:{}", path.replace('/', r"\")) } else { path.to_owned() }
    }

    /// What we call one of its files.
    pub fn local_path(self, path: &str) -> PathBuf {
        if self != Self::Wine {
            return path.into();
        }
        let (drive, rest) = path.split_once('\\').unwrap();
        let drives = artifacts::tool(tools::WINE).with_file_name("prefix/dosdevices");
        drives.join(drive.to_lowercase()).join(rest.replace('\\', "/"))
    }

    fn binary(self, name: &str) -> PathBuf {
        self.platform().binary(if self == Self::Native { Profile::inherited() } else { Profile::Release }, name)
    }

    fn emulator(self) -> Option<PathBuf> {
        match self {
            Self::Native => None,
            Self::Qemu => Some(artifacts::tool(tools::QEMU)),
            Self::Wine => Some(artifacts::tool(tools::WINE)),
        }
    }
}

/// Puts a script into the mirror that runs `command`.
pub fn serve_through(ws: &Workspace, address: &str, command: &[impl AsRef<Path>]) {
    let quoted = |word: &Path| format!("'{}'", word.to_str().unwrap().replace('\'', r"'\''"));
    let words: Vec<_> = command.iter().map(|word| quoted(word.as_ref())).collect();
    let (draft, script) = (ws.outside("draft"), ws.outside(address.replace('/', "-")));
    ws.write(&draft, format!("#!/bin/sh\nexec {}\n", words.join(" ")));
    // A file that this process has open for writing while a thread forks cannot be executed.
    ws.program("install").args([&draft, &script]).outcome().succeeds();
    ws.add_to_mirror(address, "0.1.0", &script);
}
