//! What changed: comparing values, planning from declarations, and reconciling what came back.

mod compare;
mod form;
mod forms;
mod generate;
mod matching;
mod planner;
pub mod reconcile;

pub use form::{formless, same_form};
pub use forms::Forms;
pub use generate::generated_config;
pub use planner::{Planner, root, with_defaults};
