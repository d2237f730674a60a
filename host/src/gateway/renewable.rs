//! A credential that is fetched when first needed, once for all parallel calls, and again when it
//! expires or is turned down.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use tokio::time::Instant;

use crate::{locked, operation::Operation, sandbox::Needs};

/// How long credentials that were rejected are not offered again. Hundreds of calls that each tried
/// a wrong password would lock the account.
const REJECTION_LASTS: Duration = Duration::from_secs(60);

/// A failed fetch, which also answers those who asked before `until`.
struct Failure {
    until: Instant,
    message: String,
    refused: Needs,
}

pub struct Renewable<T> {
    /// Held while fetching.
    fetching: tokio::sync::Mutex<Option<Failure>>,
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
    pub async fn get<F>(&self, operation: &Operation, fetch: impl FnOnce() -> F) -> Result<Arc<T>, String>
    where
        F: Future<Output = Result<(T, Option<Duration>), String>>,
    {
        if let Some(value) = self.fresh() {
            return Ok(value);
        }
        let asked = Instant::now();
        let mut failed = operation.interruptible(self.fetching.lock()).await?;
        if let Some(value) = self.fresh() {
            return Ok(value);
        }
        if let Some(failure) = failed.as_ref().filter(|failure| asked <= failure.until) {
            operation.notes().refused.add(&failure.refused);
            return Err(failure.message.clone());
        }
        operation.notes().status = None;
        let (value, lifetime) = operation.interruptible(Box::pin(fetch())).await?.inspect_err(|message| {
            let notes = operation.notes();
            let lasts = if matches!(notes.status, Some(400 | 401 | 403)) { REJECTION_LASTS } else { Duration::ZERO };
            let failure =
                Failure { until: Instant::now() + lasts, message: message.clone(), refused: notes.refused.clone() };
            // One call's timeout is no reason for the others to give up.
            *failed = operation.check().is_ok().then_some(failure);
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
