//! Real servers on loopback. Each stops when dropped, or when the test process ends, so one may live in a `static`.

mod daemon;
mod gitea;
mod openstack;

pub use daemon::{Daemon, Port};
pub use gitea::Gitea;
pub use openstack::OpenStack;
