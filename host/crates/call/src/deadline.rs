//! When a call must end: at its timeout, or on Ctrl-C.

use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);

/// Keeps instants in range whatever duration a user writes.
pub const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

/// How long an interrupted guest may go on, to record what it knows.
const GRACE: Duration = Duration::from_secs(1);

pub struct Deadline {
    stop: CancellationToken,
    timeout: Duration,
    end: Instant,
    /// In a replay there is nothing to wait for.
    skips_sleep: bool,
    writes_in_flight: AtomicUsize,
}

impl Deadline {
    pub fn new(stop: CancellationToken, timeout: Duration) -> Self {
        let end = Instant::now() + timeout.min(LONGEST_WAIT);
        Deadline { stop, timeout, end, skips_sleep: false, writes_in_flight: AtomicUsize::new(0) }
    }

    /// One that no Ctrl-C ends.
    pub fn after(timeout: Duration) -> Self {
        Deadline::new(CancellationToken::new(), timeout)
    }

    pub fn skipping_sleep(self, skips_sleep: bool) -> Self {
        Deadline { skips_sleep, ..self }
    }

    /// For a call that this one waits for.
    pub fn inner(&self) -> Self {
        Deadline::new(self.stop.clone(), self.remaining()).skipping_sleep(self.skips_sleep)
    }

    pub fn remaining(&self) -> Duration {
        self.end.saturating_duration_since(Instant::now())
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
            let _ = tokio::time::timeout_at(self.end, self.stop.cancelled()).await;
            if let Err(reason) = self.check() {
                return reason;
            }
        }
    }

    /// Runs `work` until it ends or the call is interrupted.
    pub async fn interruptible<T>(&self, work: impl Future<Output = T>) -> Result<T, String> {
        self.check()?;
        tokio::select! {
            biased;
            done = work => Ok(done),
            reason = self.interrupted() => Err(reason),
        }
    }

    pub async fn sleep(&self, duration: Duration) -> Result<(), String> {
        if self.skips_sleep {
            return self.check();
        }
        self.interruptible(tokio::time::sleep(duration.min(LONGEST_WAIT))).await
    }

    /// Runs a write to its end, even past an interruption: its reply may be all that says an object
    /// exists.
    pub async fn see_through<T>(&self, write: impl Future<Output = T>) -> Result<T, String> {
        self.check()?;
        let _in_flight = InFlight::count(&self.writes_in_flight);
        Ok(write.await)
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

/// Counts a write until it ends or is dropped.
struct InFlight<'a>(&'a AtomicUsize);

impl<'a> InFlight<'a> {
    fn count(writes: &'a AtomicUsize) -> Self {
        writes.fetch_add(1, Ordering::SeqCst);
        InFlight(writes)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_write_that_is_dropped_does_not_hold_an_interrupted_call() {
        let deadline = Deadline::after(Duration::from_millis(20));
        let dropped = deadline.interruptible(deadline.see_through(std::future::pending::<()>())).await;
        assert!(dropped.is_err());
        assert!(tokio::time::timeout(5 * GRACE, deadline.abandoned()).await.is_ok());
    }
}
