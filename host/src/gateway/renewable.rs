//! A credential that is fetched when first needed, once for all parallel calls, and again when it
//! expires or is turned down.

use std::{
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use tokio::time::Instant;

use crate::{locked, operation::Operation, sandbox::Needs};

pub struct Renewable<T> {
    /// Held while fetching. It keeps the last failure, for those who were waiting on that attempt.
    fetching: tokio::sync::Mutex<Option<(Instant, String, Needs)>>,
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
        // Ten calls must not try a wrong password ten times and lock the account.
        if let Some((_, failure, refused)) = failed.as_ref().filter(|(when, ..)| *when >= asked) {
            operation.notes().refused.add(refused);
            return Err(failure.clone());
        }
        let (value, lifetime) = operation.interruptible(Box::pin(fetch())).await?.inspect_err(|failure| {
            *failed = Some((Instant::now(), failure.clone(), operation.notes().refused.clone()));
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
