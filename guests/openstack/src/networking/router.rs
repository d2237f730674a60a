//! Routers.

use tfwasm_sdk::prelude::*;

use crate::{Collection, Service, Strings, given, with_specs};

const ROUTERS: Collection = Collection::new(Service::NETWORK, "routers", "router");

/// A router between networks.
#[derive(Model)]
#[tf(timeouts(delete = "10m"))]
pub struct Router {
    /// The router's id, and its import id.
    #[tf(computed)]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed, stable, replace)]
    #[api(skip_send)]
    region: Option<String>,
    /// The router's name.
    #[tf(optional)]
    name: String,
    /// What the router is for.
    #[tf(optional)]
    description: String,
    /// Whether the router carries traffic. A new one does.
    #[tf(optional, computed, stable)]
    admin_state_up: Option<bool>,
    /// The id of the external network that the router's gateway is on. `""` removes the gateway.
    #[tf(optional, computed, stable)]
    #[api(receive = "external_gateway_info.network_id", skip_send)]
    external_network_id: Option<String>,
    /// Whether the gateway translates source addresses. Setting it takes an administrator.
    #[tf(optional, computed, requires = "external_network_id")]
    #[api(receive = "external_gateway_info.enable_snat", skip_send)]
    enable_snat: Option<bool>,
    /// The gateway's addresses.
    #[tf(computed)]
    #[api(name = "external_gateway_info.external_fixed_ips")]
    external_fixed_ip: Vec<ExternalIp>,
    /// The project that owns the router. Choosing another takes an administrator.
    #[tf(optional, computed, stable, replace)]
    tenant_id: Option<String>,
    /// More members for the request that makes the router.
    #[tf(optional, replace, unreturned)]
    #[api(skip)]
    value_specs: Strings,
}

#[derive(Model)]
struct ExternalIp {
    /// The id of the external subnet.
    subnet_id: String,
    /// The address.
    ip_address: String,
}

impl Router {
    /// Neutron takes the gateway only as a whole, and an empty one for none.
    fn gateway(&self) -> Json {
        match (given(&self.external_network_id), self.enable_snat) {
            (Some(id), Some(snat)) => json!({"network_id": id, "enable_snat": snat}),
            (Some(id), None) => json!({"network_id": id}),
            (None, _) => json!({}),
        }
    }
}

impl Resource for Router {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let mut body = self.to_api();
        if given(&self.external_network_id).is_some() {
            body["external_gateway_info"] = self.gateway();
        }
        ROUTERS.create(&with_specs(body, &self.value_specs), cx)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        ROUTERS.read(id, cx)
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        ROUTERS.delete(id, cx)
    }
}

impl Update for Router {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        let mut patch = cx.merge_patch();
        if cx.changed(Self::EXTERNAL_NETWORK_ID) || cx.changed(Self::ENABLE_SNAT) {
            patch["external_gateway_info"] = self.gateway();
        }
        ROUTERS.update(id, &patch, cx)
    }
}

/// Finds the one router that matches all that is set.
#[derive(Model)]
pub struct RouterQuery {
    #[api(skip)]
    region: Option<String>,
    /// The router's id, to find it by.
    #[api(name = "id")]
    router_id: Option<String>,
    name: Option<String>,
    description: Option<String>,
    /// Whether the router carries traffic.
    admin_state_up: Option<bool>,
    /// The project that owns the router.
    tenant_id: Option<String>,
}

impl DataSource for Router {
    type Query = RouterQuery;

    fn lookup(query: RouterQuery, cx: &Context) -> Result<Self> {
        ROUTERS.find(&query, cx)
    }
}
