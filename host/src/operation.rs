//! One call into a plugin, as the runtime and the gateway both see it: when it must end, what it has
//! logged, and what it was refused.

use std::{
    sync::{
        Mutex, MutexGuard,
        atomic::{AtomicUsize, Ordering},
    },
    time::{Duration, SystemTime},
};

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{
    locked,
    log::{self, Level},
    recording::{self, Take},
    sandbox::Needs,
};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// Keeps instants in range whatever duration a user writes.
pub const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// How long an interrupted guest may go on, to record what it knows.
const GRACE: Duration = Duration::from_secs(1);

const MAX_LOG_BYTES: usize = 1 << 20;

pub struct Operation {
    /// Names the operation in the log, such as `wasm_hello_greeting create`.
    label: String,
    pub stop: CancellationToken,
    timeout: Duration,
    deadline: Instant,
    /// Whether it is meant to change things, so that a request already sent must be seen through.
    pub mutating: bool,
    writes_in_flight: AtomicUsize,
    journal: Mutex<Journal>,
    notes: Mutex<Notes>,
    pub take: Take,
}

#[derive(Default)]
struct Journal {
    bytes: usize,
    /// Entries wait here while the result may yet show that one of them holds a secret.
    held: Option<Vec<(Level, SystemTime, String)>>,
}

/// What the host learnt, to explain a failure.
#[derive(Default)]
pub struct Notes {
    pub refused: Needs,
    /// The last request that changed something, or may have.
    pub landed: Option<String>,
    /// The status of the last response.
    pub status: Option<u16>,
    pub needed_unknown_settings: bool,
}

impl Operation {
    pub fn new(label: String, stop: CancellationToken, timeout: Duration, mutating: bool) -> Self {
        Operation {
            take: Take::new(&label),
            label,
            stop,
            timeout,
            deadline: Instant::now() + timeout.min(LONGEST_WAIT),
            mutating,
            writes_in_flight: AtomicUsize::new(0),
            journal: Mutex::default(),
            notes: Mutex::default(),
        }
    }

    /// Holds the log back until the operation is dropped.
    pub fn hold_log(&self) {
        locked(&self.journal).held = Some(Vec::new());
    }

    pub fn notes(&self) -> MutexGuard<'_, Notes> {
        locked(&self.notes)
    }

    pub fn log(&self, level: Level, message: impl FnOnce() -> String) {
        if !log::enabled(level) {
            return;
        }
        let mut journal = locked(&self.journal);
        if journal.bytes > MAX_LOG_BYTES {
            return;
        }
        let mut entry = (level, SystemTime::now(), message());
        journal.bytes += entry.2.len() + 64;
        if journal.bytes > MAX_LOG_BYTES {
            (entry.0, entry.2) =
                (level.max(Level::Warn), "the log of this call passed 1 MiB; the rest is dropped".into());
        }
        match &mut journal.held {
            Some(held) => held.push(entry),
            None => log::write(entry.0, entry.1, &self.label, &entry.2),
        }
    }

    pub fn remaining(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Fails if nothing new may start.
    pub fn check(&self) -> Result<(), String> {
        if self.stop.is_cancelled() {
            return Err("the run was interrupted".into());
        }
        if self.remaining().is_zero() {
            let limit = humantime::format_duration(self.timeout);
            return Err(format!("the operation timed out after {limit}; a resource's `timeouts` block can allow more"));
        }
        Ok(())
    }

    /// Resolves, with the reason, on Ctrl-C or at the deadline.
    async fn interrupted(&self) -> String {
        loop {
            let _ = tokio::time::timeout_at(self.deadline, self.stop.cancelled()).await;
            if let Err(reason) = self.check() {
                return reason;
            }
        }
    }

    /// Runs `work` until it ends or the operation is interrupted.
    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        self.check()?;
        tokio::select! {
            biased;
            done = work => Ok(done),
            reason = self.interrupted() => Err(reason),
        }
    }

    pub async fn sleep(&self, duration: Duration) -> Result<(), String> {
        if recording::is_replaying() {
            return self.check();
        }
        self.interruptible(tokio::time::sleep(duration.min(LONGEST_WAIT))).await
    }

    /// Runs a write to its end, even past an interruption: its reply may be all that says an object
    /// exists.
    pub async fn see_through<T>(&self, write: impl Future<Output = T>) -> Result<T, String> {
        self.check()?;
        self.writes_in_flight.fetch_add(1, Ordering::SeqCst);
        let done = write.await;
        self.writes_in_flight.fetch_sub(1, Ordering::SeqCst);
        Ok(done)
    }

    /// Resolves, with the reason, once an interrupted guest has had its grace.
    pub async fn abandoned(&self) -> String {
        let reason = self.interrupted().await;
        let mut quiet_since = Instant::now();
        while quiet_since.elapsed() < GRACE {
            if self.writes_in_flight.load(Ordering::SeqCst) > 0 {
                quiet_since = Instant::now();
            }
            tokio::time::sleep(GRACE / 20).await;
        }
        reason
    }
}

impl Drop for Operation {
    fn drop(&mut self) {
        for (level, time, message) in locked(&self.journal).held.take().unwrap_or_default() {
            log::write(level, time, &self.label, &message);
        }
    }
}
