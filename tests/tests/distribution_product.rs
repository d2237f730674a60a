//! The ways to get tfwasm itself: the release archive, `cargo install`, and the published crates.

use std::path::{Path, PathBuf};
use std::{env, fs};
use tfwasm_tests::{Core, Launch, Workspace, artifacts, files_under, root};
use xtask::build::{CLI, Guest, PROVIDER, Profile};
use xtask::platform::Platform;
use xtask::shell::{cargo, entries, executable};
use xtask::{cargo_target_dir, dist};

/// The main job and `tfwasm new`, from the binaries in `bin` alone and as a user who is not root.
fn use_as_a_newcomer(core: Core, bin: &Path, hello: &Path) {
    let ws = Workspace::unprivileged(core);
    for name in [CLI, PROVIDER].map(executable) {
        let installed = ws.outside("bin").join(&name);
        ws.remove(&installed);
        std::process::Command::new("cp").arg(bin.join(name)).arg(installed).outcome().succeeds();
    }
    assert_ne!(ws.program("id").arg("-u").outcome().succeeds().stdout.trim(), "0");
    ws.tfwasm(&["install"]).succeeds();
    ws.example("hello").write("plugins/hello.wasm", fs::read(hello).unwrap()).apply().says("1 added");
    ws.assert_empty_plan();
    ws.destroy().says("1 destroyed");

    ws.tfwasm(&["new", "shop"]).succeeds();
    assert!(ws.read("shop/src/lib.rs").contains("\"shop\""));
    let checkout = root().to_str().unwrap();
    assert!(files_under(&ws.path("shop")).iter().all(|file| !ws.read(file).contains(checkout)));
}

#[test]
fn the_release_archive_is_all_that_a_user_needs() {
    let shipped: Vec<_> = Guest::all().into_iter().filter(|guest| guest.shipped).map(|guest| guest.name).collect();
    shipped.iter().for_each(|name| _ = artifacts::plugin(name));
    artifacts::engine();
    let (ws, profile) = (Workspace::bare(Core::Terraform), Profile::inherited());
    let archive = dist::archive(Platform::native().unwrap(), profile, &ws.home()).unwrap();
    let sums = dist::checksums(std::slice::from_ref(&archive), &ws.home()).unwrap();
    ws.program("sha256sum").arg("--check").arg(sums).current_dir(ws.home()).outcome().succeeds().says(".tar.gz: OK");
    ws.program("tar").arg("-xzf").arg(archive).arg("--strip-components=1").outcome().succeeds();

    let programs = [PROVIDER, CLI].map(|name| format!("bin/{}", executable(name)));
    let expected =
        ["APACHE", "MIT", "THIRD-PARTY"].map(|name| format!("LICENSE-{name}")).into_iter().chain(programs.clone());
    let expected = expected.chain([format!("bin/{}", xtask::build::ENGINE)]);
    let expected = expected.chain(shipped.iter().map(|name| format!("plugins/{name}.wasm")));
    assert_eq!(files_under(&ws.dir()), expected.map(|name| ws.path(name)).collect::<Vec<_>>());
    let notices = ws.read("LICENSE-THIRD-PARTY");
    for phrase in ["\nwasmtime v", "\nwit-bindgen v", "LLVM Exceptions", "Mozilla Public License", "Rich Felker"] {
        assert!(notices.contains(phrase), "{phrase}");
    }
    assert!(!notices.contains("\nproptest v"), "only what is linked");
    if cfg!(target_os = "linux") {
        for program in programs {
            let libraries = ws.program("ldd").arg(program).outcome();
            assert_eq!(
                libraries.contains("libc.so"),
                profile == Profile::Dev,
                "release builds are static: {libraries}"
            );
        }
    }
    for core in [Core::Terraform, Core::OpenTofu] {
        use_as_a_newcomer(core, &ws.path("bin"), &ws.path("plugins/hello.wasm"));
    }
}

/// The working tree as a repository of one commit, beside a workspace's root module.
fn snapshot(ws: &Workspace) -> PathBuf {
    let dir = ws.outside("tfwasm-snapshot");
    fs::create_dir(&dir).unwrap();
    for args in [
        &["init"][..],
        &["--work-tree", root().to_str().unwrap(), "add", "--all"],
        &["-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Snapshot"],
        &["reset", "--hard"],
    ] {
        ws.program("git").current_dir(&dir).args(args).outcome().succeeds();
    }
    dir
}

/// All that cargo keeps of our crates: their builds, and its clones of a snapshot.
fn kept_by_cargo() -> Vec<PathBuf> {
    let home = env::var_os("CARGO_HOME").map_or_else(|| env::home_dir().unwrap().join(".cargo"), PathBuf::from);
    let ours = |dir: PathBuf| {
        entries(&dir).into_iter().filter(|path| path.file_name().unwrap().to_string_lossy().starts_with("tfwasm"))
    };
    let builds = ours(Profile::Dev.cargo_output().join("build")).flat_map(|package| entries(&package));
    builds.chain(["git/db", "git/checkouts"].into_iter().flat_map(|dir| ours(home.join(dir)))).collect()
}

#[test]
fn cargo_installs_both_binaries_from_git() {
    let (ws, hello) = (Workspace::bare(Core::Terraform), artifacts::plugin("hello"));
    let url = url::Url::from_file_path(snapshot(&ws)).unwrap();
    let mut install = cargo();
    install.args(["install", "--git", url.as_str(), "tfwasm", "--locked", "--debug", "--root"]).arg(ws.dir());
    // The dependencies are already built there. The finished binaries go elsewhere, as other tests run these.
    install.env("CARGO_BUILD_BUILD_DIR", cargo_target_dir()).arg("--target-dir").arg(ws.outside("target"));
    // Cargo would take any earlier build of our crates for the snapshot's, unless one of their settings is new.
    let settings = ["incremental=false".to_owned(), format!("codegen-units={}", 257 + std::process::id())];
    for name in ["tfwasm", "tfwasm-model", "tfwasm-call"] {
        install.args(settings.iter().map(|setting| format!("--config=profile.dev.package.{name}.{setting}")));
    }
    let before = kept_by_cargo();
    let installed = install.outcome();
    kept_by_cargo().iter().filter(|path| !before.contains(path)).for_each(|path| _ = ws.remove(path));

    installed.succeeds().says("Compiling tfwasm-model v").says("Compiling tfwasm v");
    use_as_a_newcomer(Core::Terraform, &ws.path("bin"), &hello);
}

#[test]
fn the_published_crates_build_from_their_packages() {
    let ws = Workspace::bare(Core::Terraform);
    let repository = snapshot(&ws);
    // Each finds those before it through a patch, as they are not yet published.
    let mut patches = Vec::new();
    for (name, folder) in [("tfwasm-model", "wit"), ("tfwasm-derive", "guests/derive"), ("tfwasm-sdk", "guests/sdk")] {
        let mut cargo = cargo();
        // These settings reuse the dependencies of the guests' unit tests.
        cargo.env("CARGO_TARGET_DIR", root().join("guests/target")).env("CARGO_PROFILE_DEV_DEBUG", "false");
        cargo.current_dir(repository.join(folder)).args(["package", "--allow-dirty"]).args(&patches);
        cargo.outcome().succeeds().says(format!("Verifying {name}"));
        patches.push(format!("--config=patch.crates-io.{name}.path={:?}", repository.join(folder)));
    }
}
