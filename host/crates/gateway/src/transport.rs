//! One hop: waiting for its turn, sending it within its call's deadline, and logging it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use tfwasm_call::{Call, Level, http::shown};
use tfwasm_grants::{Network, Reach};
use url::Url;

use crate::{
    body,
    request::Outgoing,
    throttle::Throttles,
    wire::{Fault, Reply, Sent, Wire},
};

pub struct Transport {
    throttles: Arc<Throttles>,
    wire: Box<dyn Wire>,
    pub spacing: Duration,
}

impl Transport {
    pub fn new(network: &Network, throttles: &Arc<Throttles>, wire: Box<dyn Wire>) -> Self {
        let spacing = network.http.requests_per_second.and_then(|rate| Duration::try_from_secs_f64(1.0 / rate).ok());
        Transport { throttles: throttles.clone(), wire, spacing: spacing.unwrap_or_default() }
    }

    /// Sends `request` to `url`. Once its turn has come, `finish` adds the credentials, which may change the URL.
    pub async fn exchange(
        &self,
        call: &Call,
        request: &Outgoing,
        url: &Url,
        reach: Reach,
        finish: impl FnOnce(&mut Sent) -> Result<(), String>,
    ) -> Result<Reply, Fault> {
        let throttle = self.throttles.of(url);
        call.deadline.interruptible(throttle.turn(self.spacing)).await.map_err(Fault::Hopeless)?;
        let mut sent = Sent {
            method: request.method.clone(),
            url: url.clone(),
            headers: request.headers.clone(),
            body: request.body.clone(),
            reach,
            trusted: false,
            is_glance: request.is_glance,
            origin_has_answered: throttle.served() > 0,
        };
        finish(&mut sent).map_err(Fault::Refused)?;
        if !request.is_glance {
            body::accept_gzip(&mut sent.headers);
        }
        let (started, carrying) = (Instant::now(), self.wire.carry(sent));
        let outcome = match call.mutating && request.is_write() {
            true => call.deadline.see_through(carrying).await,
            false => call.deadline.interruptible(carrying).await,
        };
        let outcome = outcome.unwrap_or_else(|reason| Err(Fault::Hopeless(reason))).and_then(body::decoded);
        if outcome.as_ref().is_ok_and(|reply| reply.status != 429) {
            throttle.count_served();
        }
        call.journal.log(Level::Debug, || {
            let result = outcome
                .as_ref()
                .map_or_else(Fault::to_string, |reply| format!("{}, {} bytes", reply.status, reply.body.len()));
            format!("{} {}: {result}, {} ms", request.method, shown(url), started.elapsed().as_millis())
        });
        outcome.map(|reply| Reply { url: url.clone(), throttle: Some(throttle), ..reply })
    }
}
