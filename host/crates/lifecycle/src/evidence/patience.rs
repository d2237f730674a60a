//! Waiting for reads to catch up with a write.

use std::time::{Duration, SystemTime};

use tfwasm_call::{Diagnostic, LONGEST_WAIT, text};

use crate::{Subject, invocation::Invocation};

const DEFAULT_LAG: Duration = Duration::from_secs(10);

pub struct Patience {
    until: SystemTime,
    /// Pauses are added up too, since in a replay they take no time.
    left: Duration,
    pauses: u32,
}

impl Subject {
    /// How long reads may lag a write.
    pub(crate) fn lag(&self) -> Duration {
        let declared = self.declared.appears_within.as_deref();
        declared.map_or(DEFAULT_LAG, |span| text::duration(span).unwrap_or_default().min(LONGEST_WAIT))
    }

    /// The moment that is `span` from now, in seconds since 1970, as private bytes keep it.
    pub(crate) fn moment(&self, span: Duration) -> u64 {
        let now = self.plugin.now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        now.saturating_add(span).as_secs_f64().ceil() as u64
    }

    /// Until a stored moment, but no longer than the lag, as another machine's clock may have set it.
    pub(crate) fn patience_until(&self, moment: u64) -> Patience {
        let left = Duration::from_secs(moment.saturating_sub(self.moment(Duration::ZERO))).min(self.lag());
        Patience { until: self.plugin.now() + left, left, pauses: 0 }
    }

    pub(crate) fn patience(&self) -> Patience {
        self.patience_until(u64::MAX)
    }
}

impl Patience {
    /// Pauses before another try, or returns false if the time is up.
    pub async fn pause(&mut self, after: &Invocation<'_>) -> Result<bool, Diagnostic> {
        let left = self.left.min(self.until.duration_since(after.subject.plugin.now()).unwrap_or_default());
        if left.is_zero() {
            return Ok(false);
        }
        let pause = Duration::from_millis(100 << self.pauses.min(4)).min(left);
        (self.left, self.pauses) = (left - pause, self.pauses + 1);
        after.guest.deadline().sleep(pause).await.map_err(|reason| after.failure(text::sentence(reason)))?;
        Ok(true)
    }
}
