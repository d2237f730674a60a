//! What `cargo xtask dist --all` leaves, the macOS builds included, which nothing here can run.

use ring::digest::{SHA256, digest};
use std::fs;
use tfwasm_tests::{Core, Launch, WASM_ADDRESS, Workspace};
use xtask::build::{CLI, PROVIDER, Profile, dist_dir};
use xtask::platform::{OLDEST_MACOS, Platform};

#[test]
#[ignore = "needs --platforms"]
fn one_lock_file_serves_every_platform() {
    let ws = Workspace::new(Core::Terraform);
    ws.program("sha256sum").args(["--check", "SHA256SUMS"]).current_dir(dist_dir()).outcome().succeeds();
    ws.plugin("hello").example("hello").remove(ws.mirror());
    let mut package = ws.tfwasm_command(&["package", "--hosts"]);
    let printed = package.arg(dist_dir()).arg("--out").arg(ws.mirror()).outcome().succeeds().stdout;
    let advice = printed.lines().find_map(|line| line.trim().strip_prefix("terraform providers lock")).unwrap();
    assert!(Platform::ALL.iter().all(|platform| advice.contains(platform.os_arch)) && advice.ends_with(WASM_ADDRESS));
    let advice = advice.replace("DIR", "../mirror");
    ws.command(&["providers", "lock"]).args(advice.split_whitespace()).outcome().succeeds();
    assert_eq!(ws.read(".terraform.lock.hcl").matches("h1:").count(), 5);
    ws.command(&["init", "-lockfile=readonly"]).outcome().succeeds();
    ws.apply().says("1 added");
}

#[test]
#[ignore = "needs --platforms"]
fn the_macos_builds_are_fit_to_load() {
    for (platform, processor) in [(Platform::DARWIN_AMD64, 0x0100_0007), (Platform::DARWIN_ARM64, 0x0100_000c)] {
        for name in [PROVIDER, CLI] {
            let program = fs::read(platform.binary(Profile::Release, name)).unwrap();
            assert_eq!((little(&program, 0), little(&program, 4)), (0xfeed_facf, processor));
            let version = little(commands(&program, BUILD_VERSION)[0], 12);
            assert_eq!(format!("{}.{}", version >> 16, (version >> 8) & 0xff), OLDEST_MACOS);

            let libraries = commands(&program, LOAD_LIBRARY).into_iter().map(|command| {
                std::ffi::CStr::from_bytes_until_nul(&command[little(command, 8)..]).unwrap().to_str().unwrap()
            });
            let libraries: Vec<_> = libraries.collect();
            assert!(libraries.contains(&"/usr/lib/libSystem.B.dylib"));
            assert!(libraries.iter().all(|library| SYSTEM_LIBRARIES.contains(library)), "{libraries:#?}");
            // Apple's processors run nothing unsigned. Intel's need no signature.
            if platform.arch == "aarch64" {
                check_signature(&program, little(commands(&program, SIGNATURE)[0], 8));
            }
        }
    }
}

const SYSTEM_LIBRARIES: [&str; 6] = [
    "/usr/lib/libSystem.B.dylib",
    "/usr/lib/libcharset.1.dylib",
    "/usr/lib/libiconv.2.dylib",
    "/System/Library/Frameworks/CoreFoundation.framework/Versions/A/CoreFoundation",
    "/System/Library/Frameworks/CoreServices.framework/Versions/A/CoreServices",
    "/System/Library/Frameworks/Security.framework/Versions/A/Security",
];

const LOAD_LIBRARY: usize = 0xc;
const SIGNATURE: usize = 0x1d;
const BUILD_VERSION: usize = 0x32;

fn little(bytes: &[u8], offset: usize) -> usize {
    u32::from_le_bytes(*bytes[offset..].first_chunk().unwrap()) as usize
}

fn big(bytes: &[u8], offset: usize) -> usize {
    u32::from_be_bytes(*bytes[offset..].first_chunk().unwrap()) as usize
}

/// A Mach-O file's load commands of one kind.
fn commands(program: &[u8], kind: usize) -> Vec<&[u8]> {
    let all = std::iter::successors(Some(&program[32..]), |command| command.get(little(command, 4)..));
    all.take(little(program, 16)).filter(|command| little(command, 0) == kind).collect()
}

/// As the kernel does: each page before the signature has its hash there.
fn check_signature(program: &[u8], offset: usize) {
    const AD_HOC: usize = 0x2;
    const HARDENED_RUNTIME: usize = 0x1_0000;
    let (code, signature) = program.split_at(offset);
    let directory = &signature[big(signature, 16)..];
    assert_eq!((big(signature, 0), big(directory, 0), big(directory, 32)), (0xfade_0cc0, 0xfade_0c02, code.len()));
    // The hardened runtime would forbid making compiled plugins executable.
    assert_eq!(big(directory, 12) & (AD_HOC | HARDENED_RUNTIME), AD_HOC);
    let hashes = directory[big(directory, 16)..][..big(directory, 28) * 32].chunks(32);
    assert!(hashes.eq(code.chunks(1 << directory[39]).map(|page| digest(&SHA256, page).as_ref().to_vec())));
}
