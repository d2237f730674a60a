//! Building the host's two binaries and the guests, and where the results lie.

use crate::platform::Platform;
use crate::shell::{CommandExt, cargo, entries, executable, lock};
use crate::tools::{guest_cargo, guest_rust_bin};
use crate::{cargo_target_dir, cross, root};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const PROVIDER: &str = "terraform-provider-wasm";
pub const CLI: &str = "tfwasm";

/// The component of plugins with no code, which `tfwasm` finds beside itself.
pub const ENGINE: &str = "tfwasm-engine.wasm";

const BINARIES: [&str; 3] = ["--package", "tfwasm", "--bins"];

/// Which build of the host is in use. Guests are always optimised.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Profile {
    Dev,
    Release,
}

impl Profile {
    const VARIABLE: &str = "TFWASM_TEST_PROFILE";

    /// The profile that `cargo xtask` chose for this process. Under plain `cargo test` it is `Dev`.
    pub fn inherited() -> Self {
        if env::var_os(Self::VARIABLE).is_some_and(|name| name == "release") { Self::Release } else { Self::Dev }
    }

    pub fn pass_to(self, command: &mut Command) -> &mut Command {
        command.env(Self::VARIABLE, self.name())
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Dev => "dev",
            Self::Release => "release",
        }
    }

    pub(crate) fn folder(self) -> &'static str {
        if self == Self::Dev { "debug" } else { "release" }
    }

    pub fn cargo_output(self) -> PathBuf {
        cargo_target_dir().join(self.folder())
    }

    pub fn engine(self) -> PathBuf {
        self.binary(CLI).with_file_name(ENGINE)
    }

    pub fn binary(self, name: &str) -> PathBuf {
        self.bin_dir().join(executable(name))
    }

    pub(crate) fn bin_dir(self) -> PathBuf {
        match self {
            Self::Dev => self.cargo_output(),
            Self::Release => dist_dir().join("bin"),
        }
    }
}

pub fn dist_dir() -> PathBuf {
    root().join("target/dist")
}

/// Fills `target/dist`, and builds the test guests too if asked.
pub fn release(with_test_guests: bool) -> Result<()> {
    host(Profile::Release)?;
    engine(Profile::Release)?;
    let mut wanted = Guest::all();
    wanted.retain(|guest| guest.shipped || with_test_guests);
    guests(&wanted, Profile::Release)
}

/// Builds both binaries for this machine.
pub fn host(profile: Profile) -> Result<()> {
    match profile {
        Profile::Dev => cargo().args(["build", "--quiet"]).args(BINARIES).run(),
        Profile::Release => host_for(Platform::native()?, profile),
    }
}

/// Builds both binaries as they are released for `platform`.
pub fn host_for(platform: Platform, profile: Profile) -> Result<()> {
    cross::cargo("build", &[platform])?.args(["--profile", profile.name()]).args(BINARIES).run()?;
    if profile == Profile::Dev {
        return Ok(());
    }
    for name in [PROVIDER, CLI] {
        let built = platform.cargo_output(profile).join(platform.executable(name));
        let published = platform.binary(profile, name);
        if is_stale(&published, &[&built])? {
            publish(&built, &published, |_| Ok(()))?;
        }
    }
    Ok(())
}

pub fn engine(profile: Profile) -> Result<()> {
    let _lock = compile(["tfwasm-described".to_owned()], profile)?;
    publish(&compiled("tfwasm-described"), &profile.engine(), |_| Ok(()))
}

/// Cargo unlinks its output even when nothing changed, so no other build may start while the result lives.
fn compile(packages: impl IntoIterator<Item = String>, profile: Profile) -> Result<impl Sized> {
    let lock = lock(&root().join("target/guests"))?;
    let mut cargo = guest_cargo()?;
    cargo.args(["build", "--release", "--target", "wasm32-wasip2"]);
    cargo.args(packages.into_iter().map(|package| format!("--package={package}")));
    if profile == Profile::Release {
        cargo.env("CARGO_ENCODED_RUSTFLAGS", without_local_paths()?);
    }
    cargo.args((profile == Profile::Dev).then_some("--quiet")).run()?;
    Ok(lock)
}

/// Flags that keep the builder's folders out of what is shipped. The last that matches counts.
fn without_local_paths() -> Result<String> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let (home, toolchain) = (home.context("cannot find cargo's home")?, guest_rust_bin()?);
    let toolchain = toolchain.parent().context("a toolchain needs a folder")?;
    let folders = [(root(), "/tfwasm"), (&*home, "/cargo"), (toolchain, "/rust")];
    Ok(folders.map(|(folder, name)| format!("--remap-path-prefix={}={name}", folder.display())).join("\x1f"))
}

fn compiled(package: &str) -> PathBuf {
    root().join(format!("guests/target/wasm32-wasip2/release/{}.wasm", package.replace('-', "_")))
}

/// Builds `guests` and stamps the shipped ones, which needs the host of `profile`.
pub fn guests(guests: &[Guest], profile: Profile) -> Result<()> {
    let _lock = compile(guests.iter().map(Guest::package), profile)?;
    let cli = profile.binary(CLI);
    for guest in guests {
        let (built, published) = (compiled(&guest.package()), guest.file(profile));
        if !guest.shipped {
            publish(&built, &published, |_| Ok(()))?;
        } else if is_stale(&published, &[&built, &cli])? {
            publish(&built, &published, |file| Command::new(&cli).arg("stamp").arg(file).run())?;
        }
    }
    Ok(())
}

/// A plugin in `guests/plugins`, or a test guest in `tests/guests`.
#[derive(Clone, Debug)]
pub struct Guest {
    pub name: String,
    pub shipped: bool,
}

impl Guest {
    pub fn all() -> Vec<Self> {
        let within = |dir: &str, shipped| {
            let packages = entries(&root().join(dir)).into_iter().filter(|dir| dir.join("Cargo.toml").exists());
            packages.filter_map(move |dir| Some(Self { name: dir.file_name()?.to_str()?.to_owned(), shipped }))
        };
        within("guests/plugins", true).chain(within("tests/guests", false)).collect()
    }

    pub fn named(name: &str) -> Result<Self> {
        let guest = Self::all().into_iter().find(|guest| guest.name == name);
        guest.with_context(|| format!("neither guests/plugins nor tests/guests has a package in `{name}`"))
    }

    /// The finished component: stamped if it is shipped, as the compiler left it otherwise.
    pub fn file(&self, profile: Profile) -> PathBuf {
        let dir = match (self.shipped, profile) {
            (true, Profile::Release) => dist_dir().join("plugins"),
            _ => root().join("target/guests"),
        };
        dir.join(format!("{}.wasm", self.name))
    }

    pub(crate) fn package(&self) -> String {
        format!("{}-{}", self.name, if self.shipped { "plugin" } else { "guest" })
    }
}

fn is_stale(output: &Path, inputs: &[&Path]) -> Result<bool> {
    let modified = |file: &Path| fs::metadata(file).and_then(|metadata| metadata.modified());
    let Ok(made) = modified(output) else { return Ok(true) };
    for input in inputs {
        if modified(input).with_context(|| format!("{} was not built", input.display()))? >= made {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Replaces `to` in one step with a finished copy of `from`, so that it may be in use meanwhile.
fn publish(from: &Path, to: &Path, finish: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    let draft = root().join("target").join(format!(
        "draft-{}-{}",
        std::process::id(),
        to.file_name().unwrap_or_default().display()
    ));
    fs::create_dir_all(to.parent().context("a file needs a folder")?)?;
    fs::copy(from, &draft).with_context(|| format!("cannot copy {}", from.display()))?;
    finish(&draft)?;
    Ok(fs::rename(draft, to)?)
}
