//! Neutron: networks, subnets and routers.

mod network;
mod router;
mod subnet;

pub use network::{NETWORKS, Network};
pub use router::Router;
pub use subnet::Subnet;
