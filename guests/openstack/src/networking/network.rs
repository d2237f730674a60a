//! Networks.

use tfwasm_sdk::prelude::*;

use crate::{Collection, Service, Strings, with_specs};

pub const NETWORKS: Collection = Collection::new(Service::NETWORK, "networks", "network");

/// A layer 2 network. Servers can join it once it has a subnet.
#[derive(Model)]
#[tf(timeouts(delete = "10m"))]
pub struct Network {
    /// The network's id, and its import id.
    #[tf(computed)]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed, stable, replace)]
    #[api(skip_send)]
    region: Option<String>,
    /// The network's name.
    #[tf(optional)]
    name: String,
    /// What the network is for.
    #[tf(optional)]
    description: String,
    /// Whether the network carries traffic. A new one does.
    #[tf(optional, computed, stable)]
    admin_state_up: Option<bool>,
    /// Whether every project may use the network. Setting it takes an administrator.
    #[tf(optional, computed, stable)]
    shared: Option<bool>,
    /// Whether routers may have their gateway on the network. Setting it takes an administrator.
    #[tf(optional, computed, stable)]
    #[api(name = "router:external")]
    external: Option<bool>,
    /// The largest packet, in bytes.
    #[tf(optional, computed, stable)]
    mtu: Option<u32>,
    /// Whether new ports are subject to security groups and anti-spoofing rules.
    #[tf(optional, computed, stable)]
    port_security_enabled: Option<bool>,
    /// The project that owns the network. Choosing another takes an administrator.
    #[tf(optional, computed, stable, replace)]
    tenant_id: Option<String>,
    /// More members for the request that makes the network.
    #[tf(optional, replace, unreturned)]
    #[api(skip)]
    value_specs: Strings,
}

impl Resource for Network {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        NETWORKS.create(&with_specs(self.to_api(), &self.value_specs), cx)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        NETWORKS.read(id, cx)
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        NETWORKS.delete(id, cx)
    }
}

impl Update for Network {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        NETWORKS.update(id, &cx.merge_patch(), cx)
    }
}
