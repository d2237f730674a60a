//! Waiting for reads to catch up with a write, and for a status.

use std::time::Duration;

use tfwasm_sdk::prelude::*;

use crate::{Status, fields};

/// How long reads may lag behind a write.
pub const LAG: Duration = Duration::from_secs(10);

/// The wait where the evidence is against lag, so that the error comes soon.
pub const BRIEF_LAG: Duration = Duration::from_secs(2);

/// A limited time to wait, spent in growing pauses.
pub struct Patience {
    left: Duration,
    pause: Duration,
}

impl Patience {
    pub fn new(left: Duration) -> Self {
        let pause = Duration::from_millis(100);
        Patience { left, pause }
    }

    /// Pauses, unless the time is spent.
    pub fn waits(&mut self, cx: &Context) -> Result<bool> {
        if self.left.is_zero() {
            return Ok(false);
        }
        let pause = self.pause.min(self.left);
        self.left -= pause;
        self.pause = (pause * 2).min(Duration::from_secs(2));
        cx.sleep(pause).map(|()| true)
    }
}

impl Status {
    /// The status, if it is one of failure.
    pub(crate) fn failure(&self, json: &Json) -> Option<String> {
        let status = fields::text(json, &self.field).filter(|status| self.failed.contains(status));
        status.map(|status| format!("its {} is {status:?}", self.field))
    }

    pub(crate) fn is_ready(&self, json: &Json) -> bool {
        fields::text(json, &self.field).is_some_and(|status| match self.ready.is_empty() {
            true => !self.pending.contains(&status),
            false => self.ready.contains(&status),
        })
    }
}
