//! Measuring provider processes. Terraform is made to launch this program, which runs the real provider as its child.
//! That changes what Terraform hashes and starts, so wall time comes from other runs.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{ChildStdout, Command, ExitCode, Stdio};
use std::time::Duration;
use std::{env, thread};
use tempfile::TempDir;
use tfwasm_tests::{Workspace, json};

const PROVIDER: &str = "TFWASM_BENCH_PROVIDER";
const LOG: &str = "TFWASM_BENCH_LOG";

/// What all the provider processes of one command used, with the programs that they ran.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    pub cpu_seconds: f64,
    pub peak_bytes: f64,
    /// Zero where there is no `/proc`.
    pub peak_threads: f64,
}

/// Has `run` run `command` with the provider at `address`, whose program is `provider`, under the meter.
pub fn metered(
    ws: &Workspace,
    address: &str,
    provider: &Path,
    mut command: Command,
    run: impl FnOnce(Command),
) -> Usage {
    let (dir, config, log) = (ws.outside("meter"), ws.outside("meter.tfrc"), ws.outside("meter.log"));
    if fs::create_dir(&dir).is_ok() {
        let name = format!("terraform-provider-{}", address.rsplit('/').next().unwrap());
        std::os::unix::fs::symlink(env::current_exe().unwrap(), dir.join(name)).unwrap();
        ws.write(
            &config,
            format!("provider_installation {{\n  dev_overrides {{ {address:?} = {} }}\n}}\n", json!(dir)),
        );
    }
    ws.write(&log, "");
    command.env("TF_CLI_CONFIG_FILE", config).env(PROVIDER, provider).env(LOG, &log);
    run(command);

    let lines = ws.read(&log);
    assert!(!lines.is_empty(), "no provider process was measured");
    lines.lines().fold(Usage::default(), |total, line| {
        let [cpu, bytes, threads]: [f64; 3] = serde_json::from_str(line).unwrap();
        Usage {
            cpu_seconds: total.cpu_seconds + cpu,
            peak_bytes: total.peak_bytes.max(bytes),
            peak_threads: total.peak_threads.max(threads),
        }
    })
}

/// Runs the provider and logs its usage, if Terraform launched this process.
pub fn stand_in_for_provider() -> Option<ExitCode> {
    let (mut command, name) = (Command::new(env::var_os(PROVIDER)?), env::args().next()?);
    if name.ends_with("-wasm") {
        command.stdout(Stdio::piped());
    }
    let mut child = command.arg0(name).spawn().unwrap();
    let _folder = child.stdout.as_mut().map(relay);
    let mut threads = 0;
    while child.try_wait().unwrap().is_none() {
        threads = threads.max(fs::read_dir(format!("/proc/{}/task", child.id())).map_or(0, Iterator::count));
        thread::sleep(Duration::from_millis(20));
    }
    let usage = children_usage();
    let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
    let bytes = usage.ru_maxrss * if cfg!(target_os = "macos") { 1 } else { 1024 };
    let line = format!("{}\n", json!([seconds(usage.ru_utime) + seconds(usage.ru_stime), bytes, threads]));
    File::options().append(true).open(env::var_os(LOG)?).unwrap().write_all(line.as_bytes()).unwrap();
    Some(if child.wait().unwrap().success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Passes on the handshake and then the connection. Our provider checks a certificate unless its own parent connects,
/// as Terraform does when nothing stands between them.
fn relay(stdout: &mut ChildStdout) -> TempDir {
    let handshake = BufReader::new(stdout).lines().next().unwrap().unwrap();
    let (theirs, folder) = (handshake.split('|').nth(3).unwrap().to_owned(), TempDir::new().unwrap());
    let ours = folder.path().join("socket");
    let listener = UnixListener::bind(&ours).unwrap();
    println!("{}", handshake.replace(&theirs, ours.to_str().unwrap()));
    thread::spawn(move || {
        let (terraform, provider) = (listener.accept().unwrap().0, UnixStream::connect(theirs).unwrap());
        let pass =
            |mut from: &UnixStream, mut to: &UnixStream| io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Write));
        thread::scope(|scope| {
            scope.spawn(|| pass(&terraform, &provider));
            pass(&provider, &terraform)
        })
    });
    folder
}

#[allow(unsafe_code)]
fn children_usage() -> libc::rusage {
    // SAFETY: `rusage` holds only integers, and `getrusage` writes only to the one it is given.
    unsafe {
        let mut usage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    }
}
