//! Running a command to its end, or in the background.

use crate::outcome::{Outcome, unwrap_lines, without_colours};
use std::io::{Seek, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};
use tempfile::NamedTempFile;
use xtask::shell::describe;

/// Only a hang takes this long, even on a crowded machine.
const PATIENCE: Duration = Duration::from_secs(900);

/// Polls until `condition` holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep((start.elapsed() / 20).clamp(Duration::from_millis(2), Duration::from_millis(50)));
    }
}

/// Ways to run a command from [`crate::Workspace::command`] or [`crate::Workspace::program`].
pub trait Launch {
    fn start_with_stdin(&mut self, stdin: Stdio) -> Running;

    fn start(&mut self) -> Running {
        self.start_with_stdin(Stdio::null())
    }

    #[track_caller]
    fn outcome(&mut self) -> Outcome {
        self.start().finish()
    }

    #[track_caller]
    fn outcome_with_input(&mut self, input: &str) -> Outcome {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_bytes()).and_then(|()| file.rewind()).unwrap();
        self.start_with_stdin(file.into()).finish()
    }
}

impl Launch for Command {
    fn start_with_stdin(&mut self, stdin: Stdio) -> Running {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        self.stdin(stdin).stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(self, 0);
        let (command, started) = (describe(self), Instant::now());
        let child = self.spawn().unwrap_or_else(|error| panic!("cannot start {command}: {error}"));
        Running { child, command, started, stdout, stderr }
    }
}

/// A command in the background. Dropping it kills it and its children.
pub struct Running {
    child: Child,
    command: String,
    started: Instant,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        without_colours(&fs::read(&self.stdout).unwrap())
    }

    pub fn stderr(&self) -> String {
        without_colours(&fs::read(&self.stderr).unwrap())
    }

    /// Waits until either stream holds `phrase`.
    #[track_caller]
    pub fn wait_for(&mut self, phrase: &str) -> &mut Self {
        wait_until(phrase, || {
            let (ended, output) = (self.has_ended(), format!("{}\n{}", self.stdout(), self.stderr()));
            let found = unwrap_lines(&output).contains(&unwrap_lines(phrase));
            assert!(found || !ended, "{} ended without saying {phrase:?}:\n{output}", self.command);
            found
        });
        self
    }

    /// Ctrl-C, as a terminal sends it: to the command and its children.
    #[cfg(unix)]
    pub fn interrupt(&mut self) -> &mut Self {
        self.signal(rustix::process::Signal::INT).unwrap();
        self
    }

    /// SIGTERM to the command and its children, as `timeout` and CI runners send it.
    #[cfg(unix)]
    pub fn terminate(&mut self) -> &mut Self {
        self.signal(rustix::process::Signal::TERM).unwrap();
        self
    }

    /// Waits for the end, and fails the test on a crash or on Core's "bug in the provider".
    #[track_caller]
    pub fn finish(self) -> Outcome {
        self.finish_unchecked().without_crash()
    }

    /// For a command that may die of a signal, or that runs another provider with faults of its own.
    #[track_caller]
    pub fn finish_unchecked(mut self) -> Outcome {
        let command = self.command.clone();
        wait_until(&command, || self.has_ended());
        let (status, elapsed) = (self.child.wait().unwrap(), self.started.elapsed());
        Outcome { command, status, stdout: self.stdout(), stderr: self.stderr(), elapsed }
    }

    #[cfg(unix)]
    fn signal(&self, signal: rustix::process::Signal) -> rustix::io::Result<()> {
        rustix::process::kill_process_group(rustix::process::Pid::from_child(&self.child), signal)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if !self.has_ended() {
            #[cfg(unix)]
            let _ = self.signal(rustix::process::Signal::KILL);
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
    }
}

pub(crate) const NOBODY: u32 = 65534;

pub(crate) fn is_root() -> bool {
    #[cfg(unix)]
    return rustix::process::geteuid().is_root();
    #[cfg(not(unix))]
    false
}

/// If this process is root, gives `dir` to `nobody` and makes `command` run as that user.
pub(crate) fn drop_privileges(command: &mut Command, dir: &std::path::Path) {
    if is_root() {
        Command::new("chown").args(["-hR", &format!("{NOBODY}:{NOBODY}")]).arg(dir).outcome().succeeds();
        #[cfg(unix)]
        std::os::unix::process::CommandExt::gid(std::os::unix::process::CommandExt::uid(command, NOBODY), NOBODY);
    }
}

/// A temporary folder that `nobody` can be given, which root's `TMPDIR` may not be.
pub(crate) fn temp_dir() -> tempfile::TempDir {
    let parent = if is_root() { "/tmp".into() } else { std::env::temp_dir() };
    tempfile::Builder::new().prefix("tfwasm-").tempdir_in(parent).unwrap()
}

/// Copies in another process: a file that this one has open for writing while a thread forks cannot be executed.
pub(crate) fn copy_program(from: &std::path::Path, to: &std::path::Path) {
    Command::new("cp").args([from, to]).outcome().succeeds();
}
