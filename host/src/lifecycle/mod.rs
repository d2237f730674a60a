//! The provider contract, written once for every plugin: validate, plan, apply, reconcile, upgrade.
//!
//! `compare`, `planner` and `reconcile` are pure. The other modules each serve a group of Terraform's
//! calls, and enter the guest through `invocation`.

mod apply;
mod ephemeral;
mod invocation;
mod migrate;
mod plan;
mod private;
mod queries;
mod refresh;
mod settings;
mod subject;
mod validate;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, OnceLock},
};

pub use apply::SAVED_AS_TAINTED;
pub use ephemeral::Lease;
pub use plan::{PlanRequest, Planned};
pub use queries::Listed;
pub use refresh::ImportBy;
pub use subject::{Category, Subject, with_timeouts};
pub use tfwasm_model::{Forms, generated_config, reconcile, with_defaults};
use tfwasm_model::{Type, Value};
use tokio_util::sync::CancellationToken;

use crate::{catalog::Catalog, locked};

/// A managed object, as Terraform stores it.
#[derive(Clone, Default)]
pub struct Object {
    /// Null if there is none.
    pub state: Value,
    pub private: Vec<u8>,
}

pub struct Provider {
    pub catalog: Catalog,
    config_type: OnceLock<Type>,
    run: Mutex<Arc<settings::Run>>,
    subjects: Mutex<HashMap<(Category, String), Arc<Subject>>>,
    leases: ephemeral::Leases,
    stop: Mutex<CancellationToken>,
}

impl Provider {
    pub fn new(catalog: Catalog) -> Self {
        let run = Mutex::new(Arc::new(settings::Run::new(vec![Value::Null; catalog.plugins.len()])));
        let (config_type, subjects, leases, stop) = Default::default();
        Provider { catalog, config_type, run, subjects, leases, stop }
    }

    /// Ends waits and reads, and lets no new request start.
    pub fn stop(&self) {
        locked(&self.stop).cancel();
    }
}
