//! What a call may use.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, Weak},
};

use tfwasm_call::locked;
use tfwasm_gateway::Gateway;
use tfwasm_grants::{Grants, Surroundings};
use tfwasm_model::Manifest;

#[derive(Clone)]
pub enum Scope {
    /// Nothing but its arguments.
    Pure,
    /// Nothing yet: its settings are not known until apply.
    Unknown,
    Granted {
        access: Arc<Access>,
        writes_files: bool,
    },
}

/// What the calls to one configured plugin share.
pub struct Access {
    pub manifest: Arc<Manifest>,
    pub around: Arc<Surroundings>,
    pub grants: Grants,
    pub gateway: Gateway,
    pub locks: Locks,
}

#[derive(Default)]
pub struct Locks(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl Locks {
    pub(crate) fn named(&self, name: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = locked(&self.0);
        locks.retain(|_, lock| lock.strong_count() > 0);
        locks.get(name).and_then(Weak::upgrade).unwrap_or_else(|| {
            let lock = Arc::default();
            locks.insert(name.to_owned(), Arc::downgrade(&lock));
            lock
        })
    }
}
