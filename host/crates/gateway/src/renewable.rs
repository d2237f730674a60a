//! A credential that is fetched when first needed, once for all parallel calls, and again when it
//! expires or is turned down.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use tfwasm_call::{Call, Needs, locked};
use tokio::time::Instant;

/// How long credentials that were rejected are not offered again. Hundreds of calls that each tried
/// a wrong password would lock the account.
const REJECTION_LASTS: Duration = Duration::from_secs(60);

/// Why a credential could not be had.
#[derive(Clone)]
pub struct Rejection {
    pub(crate) message: String,
    /// What a guest gets in its place.
    pub(crate) told: Option<String>,
    /// Whether the server judged what it was given, and would judge it so again.
    is_verdict: bool,
    pub refused: Box<Needs>,
}

impl Rejection {
    /// `status` is that of the last response.
    pub fn new(message: String, status: Option<u16>) -> Self {
        let is_verdict = matches!(status, Some(400 | 401 | 403));
        Rejection { message, told: None, is_verdict, refused: Box::default() }
    }

    /// One that trying again would only repeat.
    pub(crate) fn lasting(message: String) -> Self {
        Rejection { is_verdict: true, ..message.into() }
    }

    /// Keeps the message for the user alone.
    pub fn told_as(self, told: impl Into<String>) -> Self {
        Rejection { told: Some(told.into()), ..self }
    }
}

impl From<String> for Rejection {
    fn from(message: String) -> Self {
        Rejection::new(message, None)
    }
}

pub struct Renewable<T> {
    /// Held while fetching. A failed fetch also answers those who asked before its instant.
    fetching: tokio::sync::Mutex<Option<(Instant, Rejection)>>,
    current: Mutex<Option<(Arc<T>, Option<SystemTime>)>>,
}

impl<T> Default for Renewable<T> {
    fn default() -> Self {
        Renewable { fetching: Default::default(), current: Mutex::default() }
    }
}

impl<T> Renewable<T> {
    fn fresh(&self) -> Option<Arc<T>> {
        let current = locked(&self.current);
        let (value, renew_at) = current.as_ref()?;
        renew_at.is_none_or(|renew_at| SystemTime::now() < renew_at).then(|| value.clone())
    }

    /// `fetch` gives the credential and how long it lasts.
    pub async fn get<F>(&self, call: &Call, fetch: impl FnOnce() -> F) -> Result<Arc<T>, Rejection>
    where
        F: Future<Output = Result<(T, Option<Duration>), Rejection>>,
    {
        if let Some(value) = self.fresh() {
            return Ok(value);
        }
        let asked = Instant::now();
        let mut failed = call.deadline.interruptible(self.fetching.lock()).await?;
        if let Some(value) = self.fresh() {
            return Ok(value);
        }
        if let Some((_, rejection)) = failed.as_ref().filter(|(until, _)| asked <= *until) {
            return Err(rejection.clone());
        }
        let (value, lifetime) = call.deadline.interruptible(Box::pin(fetch())).await?.inspect_err(|rejection| {
            let until = Instant::now() + if rejection.is_verdict { REJECTION_LASTS } else { Duration::ZERO };
            // One call's timeout is no reason for the others to give up.
            *failed = call.deadline.check().is_ok().then(|| (until, rejection.clone()));
        })?;
        let early = |lifetime: Duration| lifetime - (lifetime / 4).min(Duration::from_secs(60));
        let value = Arc::new(value);
        *locked(&self.current) =
            Some((value.clone(), lifetime.and_then(|lifetime| SystemTime::now().checked_add(early(lifetime)))));
        Ok(value)
    }

    /// Forgets `used`, unless another call has replaced it already.
    pub fn discard(&self, used: &Arc<T>) {
        locked(&self.current).take_if(|(current, _)| Arc::ptr_eq(current, used));
    }
}
