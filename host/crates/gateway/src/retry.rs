//! Whether a request is tried again, and when.

use std::time::{Duration, SystemTime};

use tfwasm_call::{Call, Level};

use crate::{
    request::Outgoing,
    wire::{Fault, Reply},
};

/// A reset that is further off may be of another limit than the one that was met.
const LATEST_RESET: Duration = Duration::from_secs(120);

/// 100 ms, doubling up to 30 s, with jitter so that parallel calls spread out.
pub fn backoff(retries_made: u32) -> Duration {
    let pause = Duration::from_millis(100 << retries_made.min(9)).min(Duration::from_secs(30));
    pause.mul_f64(0.75 + fastrand::f64() / 2.0)
}

pub struct Retries<'a> {
    request: &'a Outgoing,
    allowed: u32,
    made: u32,
    /// Those that count against `allowed`.
    spent: u32,
    /// How many requests the origin had served when this one was last told to slow down.
    served_before: Option<u64>,
}

impl<'a> Retries<'a> {
    pub fn new(allowed: u32, request: &'a Outgoing) -> Self {
        Retries { request, allowed, made: 0, spent: 0, served_before: None }
    }

    pub fn made(&self) -> u32 {
        self.made
    }

    /// Waits for the next attempt, or returns false if `outcome` is the last.
    pub async fn pause(&mut self, call: &Call, outcome: &Result<Reply, Fault>) -> bool {
        if !is_worth_retrying(self.request, outcome) {
            return false;
        }
        let asked = outcome.as_ref().ok().and_then(|reply| retry_after(reply).or_else(|| limit_reset(reply)));
        let throttle =
            outcome.as_ref().ok().filter(|reply| reply.status == 429).and_then(|reply| reply.throttle.as_ref());
        // Losing a turn to parallel calls is no failure, so long as some of them get through.
        let served = throttle.as_ref().map(|throttle| throttle.served());
        let lost_turn = served.is_some()
            && std::mem::replace(&mut self.served_before, served).is_some_and(|before| Some(before) < served);
        // Rate limits tend to last seconds.
        let pause = asked.unwrap_or_else(|| backoff(self.spent + if throttle.is_some() { 2 } else { 0 }));
        if (self.spent >= self.allowed && !lost_turn) || pause >= call.deadline.remaining() {
            return false;
        }
        if let Some(throttle) = throttle {
            throttle.hold(pause);
        }
        self.made += 1;
        self.spent += u32::from(!lost_turn);
        let spread = asked.map_or(Duration::ZERO, |_| backoff(0).mul_f64(fastrand::f64()));
        if pause.as_secs() >= 5 {
            call.journal.log(Level::Info, || format!("waiting {} s to retry {}", pause.as_secs(), self.request));
        }
        call.deadline.sleep(pause + spread).await.is_ok()
    }
}

fn is_worth_retrying(request: &Outgoing, outcome: &Result<Reply, Fault>) -> bool {
    match outcome {
        Err(Fault::Unreachable(_)) => true,
        _ if !request.may_repeat() => false,
        Err(Fault::Broken(_)) => request.is_idempotent(),
        Err(_) => false,
        // A server error leaves a write in doubt, even if the plugin listed its status.
        Ok(reply) if reply.status >= 500 => {
            request.is_idempotent()
                && (matches!(reply.status, 502..=504) || request.retry_statuses.contains(&reply.status))
        }
        Ok(reply) => reply.status == 429 || request.retry_statuses.contains(&reply.status),
    }
}

fn retry_after(reply: &Reply) -> Option<Duration> {
    let text = reply.header("retry-after")?.trim();
    let until = |date: SystemTime| date.duration_since(SystemTime::now()).unwrap_or_default();
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.or_else(|| httpdate::parse_http_date(text).ok().map(until))
}

/// The time until a rate limit's window ends, which APIs give in seconds from now or since 1970.
fn limit_reset(reply: &Reply) -> Option<Duration> {
    let text = reply.header("ratelimit-reset").or(reply.header("x-ratelimit-reset")).filter(|_| reply.status == 429)?;
    let given = Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()?;
    let pause =
        if given <= LATEST_RESET { given } else { given.checked_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?)? };
    (!pause.is_zero() && pause <= LATEST_RESET).then_some(pause)
}
