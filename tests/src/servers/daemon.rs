//! A server process and the port it listens on.

use crate::process::{drop_privileges, temp_dir};
use crate::{root, wait_until};
use std::fs::{self, File};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, fmt, thread};

/// A loopback port that no other test, in any process, is given while this lives.
pub struct Port {
    pub number: u16,
    _claim: TcpListener,
}

impl Port {
    /// Ports lie below those that the system hands out by itself, and each is claimed by listening on its twin.
    pub fn reserve() -> Self {
        const FIRST: u16 = 20_000;
        const COUNT: u16 = 5_000;
        let listen = |port| TcpListener::bind(("127.0.0.1", port)).ok();
        let claim =
            |number| listen(number + COUNT).filter(|_| listen(number).is_some()).map(|_claim| Self { number, _claim });
        (FIRST..FIRST + COUNT).find_map(claim).expect("a free port")
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{self}")
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.number.fmt(f)
    }
}

/// A server with a temporary folder, which is its home and working directory. Both go when this is dropped.
pub struct Daemon {
    supervisor: Child,
    dir: PathBuf,
}

impl Daemon {
    /// `prepare` fills the folder and returns the server's command, which gets only the variables set on it.
    pub fn start(prepare: impl FnOnce(&Path) -> Command) -> Self {
        Self::launch(prepare, false)
    }

    /// Like [`Self::start`], never as root. The server can then count on reaching only its own folder.
    pub fn start_unprivileged(prepare: impl FnOnce(&Path) -> Command) -> Self {
        Self::launch(prepare, true)
    }

    fn launch(prepare: impl FnOnce(&Path) -> Command, unprivileged: bool) -> Self {
        let temp = temp_dir();
        let server = prepare(temp.path());
        let log = File::create(temp.path().join("daemon.log")).unwrap();
        let mut command = Command::new("bash");
        command.args(["-c", &fs::read_to_string(root().join("tests/servers/supervise")).unwrap(), "supervise"]);
        command.arg(temp.path()).arg(server.get_program()).args(server.get_args());
        command.current_dir(temp.path()).env_clear().env("HOME", temp.path());
        command.env("PATH", env::var_os("PATH").unwrap_or_default());
        command.envs(server.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log);
        if unprivileged {
            drop_privileges(&mut command, temp.path());
        }
        Self { supervisor: command.spawn().unwrap(), dir: temp.keep() }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// All that the server has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.dir.join("daemon.log")).unwrap_or_default()).into_owned()
    }

    /// Waits until `ready` holds, and fails if the server ends first.
    #[track_caller]
    pub fn wait_until(self, ready: impl Fn(&Self) -> bool) -> Self {
        wait_until("a server to start", || {
            assert!(!self.dir.join("daemon.ended").exists(), "the server ended");
            ready(&self)
        });
        self
    }

    #[track_caller]
    pub fn wait_for_port(self, port: &Port) -> Self {
        self.wait_until(|_| TcpStream::connect(("127.0.0.1", port.number)).is_ok())
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            eprintln!("--- the end of the server's log\n{}", lines[lines.len().saturating_sub(40)..].join("\n"));
        }
        // Waiting closes the supervisor's input first, which is its signal.
        let _ = self.supervisor.wait();
    }
}
