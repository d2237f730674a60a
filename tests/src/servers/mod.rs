//! Real servers on loopback. Each stops when dropped, or when the test process ends, so one may live in a `static`.

mod daemon;
mod gitea;
mod kubernetes;
mod openstack;
mod powerdns;

pub use daemon::{Daemon, Port};
pub use gitea::Gitea;
pub use kubernetes::Kubernetes;
pub use openstack::OpenStack;
pub use powerdns::PowerDns;
