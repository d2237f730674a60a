//! A company's own cloud: stock OpenStack, plus one private service.

use tfwasm_openstack::{
    Collection, Instance, Keypair, Service, Settings, Volume, VolumeAttach, log_in,
};
use tfwasm_sdk::prelude::*;

const GATEWAYS: Collection = Collection::new(
    Service::NETWORK,
    "common_function_gateways",
    "common_function_gateway",
)
.busy_while(&["PENDING_CREATE", "PENDING_UPDATE", "PENDING_DELETE"]);

/// A gateway to a pool of the cloud's shared services, with a network of its own.
#[derive(Model)]
#[tf(timeouts(create = "90m", update = "90m", delete = "90m"))]
struct Gateway {
    /// The gateway's id, and its import id.
    #[tf(computed)]
    id: String,
    /// The region. It defaults to the provider's.
    #[tf(optional, computed, stable, replace)]
    #[api(skip_send)]
    region: Option<String>,
    /// The id of the pool that the gateway leads to.
    #[tf(replace)]
    common_function_pool_id: String,
    /// The gateway's name.
    #[tf(optional)]
    name: String,
    /// What the gateway is for.
    #[tf(optional)]
    description: String,
    /// The tenant that owns the gateway. It defaults to the one that is logged in.
    #[tf(optional, computed, stable, replace)]
    tenant_id: Option<String>,
    /// The id of the gateway's network, for a server's `network` block.
    #[tf(computed, stable)]
    network_id: Option<String>,
    /// The id of that network's subnet.
    #[tf(computed, stable)]
    subnet_id: Option<String>,
}

impl Resource for Gateway {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        GATEWAYS.create(&self, cx)
    }

    fn read(id: &str, cx: &Context) -> Result<Option<Self>> {
        GATEWAYS.read(id, cx)
    }

    fn delete(id: &str, cx: &Context) -> Result<()> {
        GATEWAYS.delete(id, cx)
    }
}

impl Update for Gateway {
    fn update(self, id: &str, cx: &Context) -> Result<Self> {
        GATEWAYS.update(id, &cx.merge_patch(), cx)
    }
}

plugin!(
    name = "ecl",
    endpoint(name = "auth_url", env = "OS_AUTH_URL"),
    wants(env = ["OS_*"]),
    settings = Settings,
    login = log_in,
    stand_ins = ["password", "application_credential_secret"],
    resources = [
        Instance as compute_instance_v2,
        Keypair as compute_keypair_v2,
        VolumeAttach as compute_volume_attach_v2,
        Volume as compute_volume_v2,
        Gateway as network_common_function_gateway_v2,
    ],
);
