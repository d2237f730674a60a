//! The pace of requests to one origin, shared by all calls and plugins of the process.

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use tfwasm_call::{LONGEST_WAIT, locked};
use tokio::time::Instant;
use url::{Origin, Url};

#[derive(Default)]
pub struct Throttles(Mutex<HashMap<Origin, Arc<Throttle>>>);

impl Throttles {
    pub fn of(&self, url: &Url) -> Arc<Throttle> {
        locked(&self.0).entry(url.origin()).or_default().clone()
    }
}

#[derive(Default)]
pub struct Throttle {
    /// Waiters take their turns in order.
    queue: tokio::sync::Mutex<()>,
    not_before: Mutex<Option<Instant>>,
    served: AtomicU64,
}

impl Throttle {
    /// Lets no request start for a while.
    pub fn hold(&self, pause: Duration) {
        let mut not_before = locked(&self.not_before);
        *not_before = (*not_before).max(Some(Instant::now() + pause.min(LONGEST_WAIT)));
    }

    /// Puts all that waits one `spacing` further back.
    pub fn cut_in(&self, spacing: Duration) {
        self.hold(self.held_until().map_or(spacing, |start| start - Instant::now() + spacing));
    }

    /// Waits until a request may start, and keeps the next one `spacing` behind it.
    pub async fn turn(&self, spacing: Duration) {
        let _turn = self.queue.lock().await;
        while let Some(start) = self.held_until() {
            tokio::time::sleep_until(start).await;
        }
        self.hold(spacing);
    }

    fn held_until(&self) -> Option<Instant> {
        locked(&self.not_before).filter(|start| *start > Instant::now())
    }

    pub fn count_served(&self) {
        self.served.fetch_add(1, Ordering::Relaxed);
    }

    /// How many requests got an answer other than 429.
    pub fn served(&self) -> u64 {
        self.served.load(Ordering::Relaxed)
    }
}
