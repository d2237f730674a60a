//! The tfwasm host: finding plugins, wiring each to its grants, and serving them to Terraform.

pub mod catalog;
pub mod protocol;
mod provider;
mod signals;
mod wiring;

pub use provider::Provider;

/// musl's own allocator has one lock for all threads, and hands memory back to the kernel at every turn.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
