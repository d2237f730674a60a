//! What a call may use.

use std::sync::Arc;

use tfwasm_gateway::Gateway;
use tfwasm_grants::{Grants, Surroundings};
use tfwasm_model::Manifest;

use crate::{locks::Locks, notes::Notes};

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
    pub gateway: Arc<Gateway>,
    pub locks: Locks,
    pub notes: Notes,
}
