//! Stock OpenStack, under the names that terraform-provider-openstack gives its types.

use tfwasm_openstack::{
    Flavor, Instance, Keypair, Network, PublicKey, Router, Settings, Subnet, Volume, VolumeAttach,
    log_in,
};
use tfwasm_sdk::plugin;

// The library holds the resources, so that other clouds' plugins can list them too.
plugin!(
    name = "openstack",
    endpoint(name = "auth_url", env = "OS_AUTH_URL"),
    wants(env = ["OS_*"]),
    settings = Settings,
    login = log_in,
    stand_ins = ["password", "application_credential_secret"],
    resources = [
        Volume as blockstorage_volume_v3,
        Instance as compute_instance_v2,
        Keypair as compute_keypair_v2,
        VolumeAttach as compute_volume_attach_v2,
        Network as networking_network_v2,
        Router as networking_router_v2,
        Subnet as networking_subnet_v2,
    ],
    data_sources = [
        Flavor as compute_flavor_v2,
        PublicKey as compute_keypair_v2,
        Router as networking_router_v2,
    ],
);
