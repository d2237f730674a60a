//! State that the real terraform-provider-openstack wrote.

use crate::{CLOUD, User, assert_no_write, requests, turn};
use tfwasm_tests::{Core, Workspace, peer_address, tools};

const ADDRESS: &str = "tfwasm.local/tfwasm/openstack";
const INSTANCE: &str = "openstack_compute_instance_v2.web";
const KEYPAIR: &str = "openstack_compute_keypair_v2.web";

const ROUTER: &str = r#"resource "openstack_networking_router_v2" "web" { name = "web" }"#;
const POOLED: &str = r#"resource "openstack_networking_subnet_v2" "pooled" {
                          network_id = openstack_compute_instance_v2.web.network[0].uuid
                          cidr       = "10.0.1.0/24"
                          allocation_pool {
                            start = "10.0.1.10"
                            end   = "10.0.1.20"
                          }
                        }"#;
const PROVIDER: &str = r#"provider "openstack" {
                            sandbox {
                              allow_env   = ["OS_*"]
                              allow_hosts = ["http://127.0.0.1:*"]
                            }
                          }"#;

#[test]
fn the_go_providers_state_is_taken_over_with_no_write() {
    let (user, ws) = (User::add("mover"), Workspace::empty_mirror(Core::Terraform));
    ws.example("openstack").remove("provider.tf").peer(tools::PEER_OPENSTACK).envs(CLOUD.openrc(user.0));
    let resources = [&ws.read("main.tf").replace("wasm_openstack_", "openstack_"), ROUTER, POOLED].join("\n");
    ws.config(&resources).apply().says("8 added");
    let (instance, keypair) = (ws.attributes(INSTANCE), ws.attributes(KEYPAIR));
    assert_eq!(instance["user_data"].as_str().unwrap().len(), 40, "the peer stores a hash");

    let _turn = turn();
    ws.provider(ADDRESS, "0.1.0").plugin("openstack").config(&resources).write("provider.tf", PROVIDER);
    let peer = peer_address(tools::PEER_OPENSTACK);
    ws.run(&["state", "replace-provider", "-auto-approve", &peer, ADDRESS]).succeeds();
    ws.init();
    // Only the written pools are new to the state.
    let plan = ws.json_plan();
    for address in ws.addresses() {
        let expected = if address.ends_with(".pooled") { "update" } else { "no-op" };
        assert_eq!(plan.actions(&address), [expected], "{address}: {:#}", plan.change(&address));
    }
    assert_no_write(&requests(|| ws.apply().says("0 added, 1 changed, 0 destroyed")));
    ws.assert_empty_plan();
    assert_eq!(ws.attributes(KEYPAIR)["private_key"], keypair["private_key"]);

    // The hash stands for that text and no other.
    assert_eq!(ws.edit("main.tf", "nginx", "caddy").json_plan().actions(INSTANCE), ["delete", "create"]);
    ws.edit("main.tf", "caddy", "nginx").edit("main.tf", "role = \"web\"", "role = \"www\"");
    ws.apply().says("0 added, 1 changed, 0 destroyed");
    assert_eq!(ws.attributes(INSTANCE)["id"], instance["id"]);

    ws.destroy().says("8 destroyed");
    user.assert_owns_nothing();
}
