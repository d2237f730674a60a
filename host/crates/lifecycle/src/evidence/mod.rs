//! What the host checks before it believes that an object is gone, is the same one, or is ours.

mod identity;
mod listed;
mod memory;
mod observe;
mod patience;
mod route;
mod unique;
mod witness;

pub use memory::Memory;
pub use observe::{Seen, Sought};
