//! The tfwasm host. A request flows one way: protocol, lifecycle, runtime, guest, gateway.

pub mod catalog;
pub mod diagnostic;
pub mod gateway;
pub mod lifecycle;
pub mod log;
pub mod operation;
pub mod protocol;
pub mod recording;
pub mod runtime;
pub mod sandbox;
pub mod secrets;
pub mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays valid whatever its last holder did.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
