//! `cargo xtask`: the project's commands.

mod dependencies;
mod lint;
mod scripts;

use anyhow::{Result, bail};
use std::process::{Command, ExitCode};
use std::{env, thread};
use xtask::build::{self, Profile};
use xtask::platform::Platform;
use xtask::shell::{CommandExt, cargo, executable};
use xtask::tools;

const USAGE: &str = "\
Usage: cargo xtask COMMAND

  demo [--dev]                        Apply, plan and destroy against a loopback API
  build                               Put release builds in target/dist
  dist [--all]                        Build, and pack the release in target/dist, for this platform or all five
  test                                Run every test
  test [--dev] CARGO_TEST_ARGS...     Run some end-to-end tests, such as `--test basics hello`
  test --platforms [FILTER...]        Build all five platforms, and try them under qemu and Wine and in chroots
  docs [--dev]                        Write the shipped plugins' pages in docs/reference
  lint                                Check formatting, lints and dependencies
  bench [--dev] [--runs N] [ROW...]   Measure beside the Go providers (see `bench --help`)
  setup [TOOL...]                     Install tools now rather than on first use

--dev uses unoptimised host binaries, and builds only the guests that are needed.";

/// Naming the host beside the harness gives their shared dependencies one set of features, so they are built once.
const HARNESS: [&str; 4] = ["--package", "tfwasm", "--package", "tfwasm-tests"];

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let profile = if args.iter().any(|arg| arg == "--dev") { Profile::Dev } else { Profile::Release };
    let args: Vec<&str> = args.iter().map(String::as_str).filter(|arg| *arg != "--dev").collect();
    let result = match args.as_slice() {
        ["setup", names @ ..] => setup(names),
        ["build"] if profile == Profile::Release => build::release(false),
        ["test"] if profile == Profile::Release => test_everything(),
        ["test", "--platforms", args @ ..] if profile == Profile::Release => test_platforms(args),
        ["test", args @ ..] => test_end_to_end(profile, args),
        ["dist"] if profile == Profile::Release => Platform::native().and_then(|native| dist(&[native])),
        ["dist", "--all"] if profile == Profile::Release => dist(&Platform::ALL),
        ["docs"] => reference_pages(profile),
        ["lint"] => lint::all(),
        ["demo"] => demo(profile),
        ["bench", args @ ..] => bench(profile, args),
        [] | ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => {
            eprintln!("{USAGE}");
            return ExitCode::from(2);
        }
    };
    if let Err(error) = result {
        eprintln!("error: {error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn setup(names: &[&str]) -> Result<()> {
    let all = || tools::ALL.iter().chain(tools::MACHINES);
    let mut known: Vec<_> = ["rust"].into_iter().chain(all().map(|tool| tool.name)).collect();
    known.dedup();
    if let Some(name) = names.iter().find(|name| !known.contains(name)) {
        bail!("there is no tool `{name}`: choose from {}", known.join(", "));
    }
    let wanted = |name| names.is_empty() || names.contains(&name);
    if wanted("rust") {
        println!("{:16} {}", "rust", tools::guest_rust_bin()?.display());
    }
    for tool in all().filter(|tool| wanted(tool.name)) {
        println!("{:16} {}", tool.name, tool.path()?.display());
    }
    Ok(())
}

/// Builds what the harness expects to find. With `Dev` it builds what it needs by itself.
fn prepare(profile: Profile, with_test_guests: bool) -> Result<()> {
    match profile {
        Profile::Dev => Ok(()),
        Profile::Release => build::release(with_test_guests),
    }
}

fn dist(platforms: &[Platform]) -> Result<()> {
    build::release(false)?;
    let (out, mut packed) = (build::dist_dir(), Vec::new());
    for &platform in platforms {
        build::host_for(platform, Profile::Release)?;
        packed.push(xtask::dist::archive(platform, Profile::Release, &out)?);
        let release = xtask::dist::files(platform, Profile::Release)?;
        packed.push(xtask::packages::wheel(platform, Profile::Release, &release, &out)?);
        packed.push(xtask::packages::npm(platform, Profile::Release, &release, &out)?);
    }
    packed.push(xtask::dist::checksums(&packed, &out)?);
    packed.iter().for_each(|file| println!("{}", file.display()));
    Ok(())
}

fn test_everything() -> Result<()> {
    let guest_tests = |extra| tools::among_guests(cargo()).args(["test", "--workspace", extra]).run();
    // Linking with LTO leaves cores idle, so all else that the tests need is made meanwhile.
    thread::scope(|scope| {
        let rest = scope.spawn(|| {
            tools::ALL.iter().try_for_each(|tool| tool.path().map(drop))?;
            cargo().args(["test", "--workspace", "--no-run"]).run()?;
            guest_tests("--no-run")
        });
        prepare(Profile::Release, true)?;
        rest.join().expect("building does not panic")
    })?;
    let guests = guest_tests("--no-fail-fast");
    let scripts = scripts::test();
    cargo_test(Profile::Release).arg("--workspace").run().and(guests).and(scripts)
}

fn test_end_to_end(profile: Profile, args: &[&str]) -> Result<()> {
    prepare(profile, true)?;
    let mut cargo = cargo_test(profile);
    cargo.args(HARNESS);
    if !args.iter().any(|arg| *arg == "--test" || arg.starts_with("--test=")) {
        cargo.args(["--test", "*"]);
    }
    cargo.args(args).run()
}

fn test_platforms(filters: &[&str]) -> Result<()> {
    tools::MACHINES.iter().try_for_each(|tool| tool.path().map(drop))?;
    dist(&Platform::ALL)?;
    test_end_to_end(Profile::Release, &[&["--test", "platforms", "--", "--include-ignored"], filters].concat())
}

fn cargo_test(profile: Profile) -> Command {
    let mut cargo = cargo();
    profile.pass_to(&mut cargo).args(["test", "--no-fail-fast"]);
    // These tests spend about half of their time waiting.
    let threads = thread::available_parallelism().map_or(2, |cores| 2 * cores.get());
    cargo.env("RUST_TEST_THREADS", env::var("RUST_TEST_THREADS").unwrap_or(threads.to_string()));
    cargo
}

fn reference_pages(profile: Profile) -> Result<()> {
    let shipped: Vec<_> = build::Guest::all().into_iter().filter(|guest| guest.shipped).collect();
    build::host(profile)?;
    build::guests(&shipped, profile)?;
    shipped.iter().try_for_each(|guest| {
        let out = xtask::root().join("docs/reference").join(&guest.name);
        let mut docs = Command::new(profile.binary(build::CLI));
        docs.current_dir(xtask::root().join("guests/plugins").join(&guest.name));
        docs.arg("docs").arg(guest.file(profile)).arg("--out").arg(out).run()
    })
}

fn demo(profile: Profile) -> Result<()> {
    prepare(profile, false)?;
    profile.pass_to(&mut harness_program("demo", Profile::Dev)?).run()
}

fn bench(profile: Profile, args: &[&str]) -> Result<()> {
    let profile = if args.contains(&"--help") { Profile::Dev } else { profile };
    prepare(profile, true)?;
    // The benchmark serves the API that both sides call, so it is optimised along with the host.
    profile.pass_to(&mut harness_program("bench", profile)?).args(args).run()
}

fn harness_program(name: &str, profile: Profile) -> Result<Command> {
    cargo().args(["build", "--profile", profile.name(), "--example", name]).args(HARNESS).run()?;
    Ok(Command::new(profile.cargo_output().join("examples").join(executable(name))))
}
