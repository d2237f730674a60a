//! The provider contract, written once for every plugin: validate, plan, apply, refresh, upgrade.
//!
//! Each module serves a group of Terraform's calls on a [`Subject`], and enters the guest through
//! `invocation`. `evidence` decides which of a guest's conclusions to believe.

mod adoption;
mod apply;
mod create;
mod delete;
mod dropped;
mod ephemeral;
mod evidence;
mod function;
mod import;
mod invocation;
mod migrate;
mod plan;
mod private;
mod queries;
mod refresh;
mod settle;
mod spelling;
mod subject;
mod update;
mod validate;

pub use ephemeral::{Lease, Leases};
pub use function::call_function;
pub use import::ImportBy;
pub use plan::{PlanRequest, Planned};
pub use private::without_grace;
pub use queries::Listed;
pub use subject::{Subject, with_timeouts};
pub use tfwasm_call::guest::Category;
use tfwasm_model::Value;
pub use validate::problems;

/// A managed object, as Terraform stores it.
#[derive(Clone, Default)]
pub struct Object {
    /// Null if there is none.
    pub state: Value,
    pub private: Vec<u8>,
}
