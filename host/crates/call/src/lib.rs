//! One call into a plugin, in plain types that every other layer of the host shares.

mod deadline;
mod diagnostic;
pub mod files;
mod findings;
pub mod guest;
pub mod http;
mod journal;
mod log;
mod plugin;
pub mod secrets;
pub mod text;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use deadline::{DEFAULT_TIMEOUT, Deadline, LONGEST_WAIT};
pub use diagnostic::{Diagnostic, Remedy, Report};
pub use findings::{Findings, Needs};
pub use guest::Guest;
pub use journal::Journal;
pub use log::{Level, Log};
pub use plugin::{Brief, GENERAL_NAME, Plugin, Purpose};
pub use secrets::Secrets;

/// What the runtime and the gateway both see of a call.
pub struct Call {
    pub deadline: Deadline,
    pub journal: Journal,
    /// Whether it is meant to change things, so that a request already sent must be seen through.
    pub mutating: bool,
}

/// Locks a mutex whose data stays valid whatever its last holder did.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
