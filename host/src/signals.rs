//! The signals that Terraform takes as a request to stop. They reach its whole process group, this provider included.

use std::io;

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, ctrl_break, ctrl_c};

/// Ctrl-C, and what `timeout` or a CI runner sends. While this lives, neither ends the process.
#[cfg(unix)]
pub struct Interruptions(Signal, Signal);
#[cfg(windows)]
pub struct Interruptions(CtrlC, CtrlBreak);

impl Interruptions {
    pub fn catch() -> io::Result<Self> {
        #[cfg(unix)]
        return Ok(Interruptions(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?));
        #[cfg(windows)]
        Ok(Interruptions(ctrl_c()?, ctrl_break()?))
    }

    pub async fn first(mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
