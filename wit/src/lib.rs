//! The contract between tfwasm and its plugins: manifests, types, values, their checks, and what changed.
//!
//! Nothing here does I/O, so the host, the derive macro and native plugin tests share it.

mod change;
mod check;
pub mod credentials;
mod cty;
mod gather;
#[cfg(feature = "http")]
pub mod http;
mod json;
mod manifest;
mod number;
mod path;
pub mod pointer;
mod schema;
mod validate;
mod value;

pub use change::{Forms, Planner, formless, generated_config, reconcile, root, same_form, with_defaults};
pub use check::{check_attribute, check_plugin_name};
pub use gather::Gather;
pub use json::{Undeclared, parse_json};
pub use manifest::*;
pub use number::Number;
pub use path::{Path, Problem, Step};
pub use schema::*;
pub use validate::validate;
pub use value::{MAX_DEPTH, Typed, Value, nfc};

/// The source of the `tfwasm:plugin` WIT package.
pub const WIT: &str = include_str!("../plugin.wit");
