//! One call into a plugin, in plain types that every other layer of the host shares.

mod deadline;
mod diagnostic;
pub mod files;
mod findings;
pub mod guest;
pub mod http;
mod journal;
mod ledger;
mod log;
pub mod panics;
mod plugin;
pub mod secrets;
mod tail;
pub mod text;

use std::{
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

pub use deadline::{DEFAULT_TIMEOUT, Deadline, LONGEST_WAIT};
pub use diagnostic::{Diagnostic, Remedy, Report};
pub use findings::{Findings, Needs};
pub use guest::Guest;
pub use journal::Journal;
pub use ledger::{Answer, Exchange, Ledger};
pub use log::{Level, Log};
pub use plugin::{Api, Brief, Creating, GENERAL_NAME, Listable, Plugin, Purpose};
pub use secrets::Secrets;
pub use tail::Tail;

/// What the runtime and the gateway both see of a call.
pub struct Call {
    pub deadline: Deadline,
    pub journal: Journal,
    /// Whether it is meant to change things, so that a request already sent must be seen through.
    pub mutating: bool,
    pub listable: Option<Listable>,
    pub creating: Option<Creating>,
    /// How long reads may lag its writes.
    pub lag: Duration,
}

impl Call {
    /// One that is meant to change nothing.
    pub fn reading(deadline: Deadline, journal: Journal) -> Self {
        Call { deadline, journal, mutating: false, listable: None, creating: None, lag: Duration::ZERO }
    }

    pub fn new(brief: &Brief<'_>, deadline: Deadline, log: &Log) -> Self {
        let journal = Journal::new(log, brief.label.clone(), brief.may_return_secrets);
        Call {
            deadline,
            journal,
            mutating: brief.purpose.is_mutating(),
            listable: brief.listable.clone(),
            creating: brief.creating.clone(),
            lag: brief.lag,
        }
    }
}

/// Locks a mutex whose data stays valid whatever its last holder did.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
