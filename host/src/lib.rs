//! The tfwasm host: finding plugins, wiring each to its grants, and serving them to Terraform.

pub mod catalog;
pub mod protocol;
mod provider;
mod wiring;

pub use provider::Provider;
