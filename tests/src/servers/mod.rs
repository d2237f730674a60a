//! Real servers on loopback. Each stops when dropped, or when the test process ends, so one may live in a `static`.

mod daemon;
mod gitea;
mod kubernetes;
mod minio;
mod openstack;
mod powerdns;
mod registry;
mod vault;

pub use daemon::{Daemon, Port};
pub use gitea::Gitea;
pub use kubernetes::Kubernetes;
pub use minio::Minio;
pub use openstack::OpenStack;
pub use powerdns::PowerDns;
pub use registry::Registry;
pub use vault::Vault;
