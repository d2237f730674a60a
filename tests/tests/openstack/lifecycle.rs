//! Every resource through its whole life, on tokens that last 8 seconds.

use crate::{ADMIN, CLOUD, User, assert_no_write, import_all, logins, requests, text, turn};
use base64::prelude::{BASE64_STANDARD, Engine};
use tfwasm_tests::{Call, Core, Value, Workspace, json};

const KEYPAIR: &str = "wasm_openstack_compute_keypair_v2.it";
const NETWORK: &str = "wasm_openstack_networking_network_v2.it";
const SUBNET: &str = "wasm_openstack_networking_subnet_v2.it";
const ROUTER: &str = "wasm_openstack_networking_router_v2.it";
const INSTANCE: &str = "wasm_openstack_compute_instance_v2.it";
const VOLUME: &str = "wasm_openstack_blockstorage_volume_v3.it";
const ATTACHMENT: &str = "wasm_openstack_compute_volume_attach_v2.it";

/// Each object that has a name: its address, its collection and its envelope.
const NAMED: [(&str, &str, &str); 5] = [
    (NETWORK, "networks", "network"),
    (SUBNET, "subnets", "subnet"),
    (ROUTER, "routers", "router"),
    (INSTANCE, "servers", "server"),
    (VOLUME, "volumes", "volume"),
];

/// Holds the router back until the token that made the network has expired.
const PAUSE: &str = r#"
    resource "terraform_data" "pause" {
      input = wasm_openstack_networking_network_v2.it.id
      provisioner "local-exec" { command = "sleep 8" }
    }
    resource "wasm_openstack_networking_router_v2" "late" { depends_on = [terraform_data.pause] }"#;

struct Stack {
    user: User,
    ws: Workspace,
}

#[test]
fn every_resource_lives_a_whole_life_on_short_tokens() {
    let (user, _turn) = (User::add("life"), turn());
    let side = network_with_subnet(user, json!({ "name": "side" }), "10.2.0.0/24");
    let stack = Stack::new(user, Core::Terraform);
    stack.create();
    stack.update();
    stack.fail_to_update();
    stack.repair_outside_edits();
    stack.import();
    stack.recreate_after_outside_deletion();

    stack.ws.destroy().says("7 destroyed");
    user.delete(&format!("networks/{side}"));
    user.assert_owns_nothing();
}

pub fn network_with_subnet(user: User, network: Value, cidr: &str) -> String {
    let id = text(&user.post("networks", json!({ "network": network }))["id"]);
    user.post("subnets", json!({ "subnet": { "network_id": id, "cidr": cidr, "ip_version": 4 } }));
    id
}

fn public_key(filler: &str) -> String {
    format!("ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAI{} test", filler.repeat(43))
}

impl Stack {
    fn new(user: User, core: Core) -> Self {
        let ws = user.workspace(core, "openstack");
        ws.env("OS_AUTH_URL", &CLOUD.brief_auth_url).write("main.tf", include_str!("stack.tf"));
        ws.write("key.pub", public_key("A") + "\r\n");
        Stack { user, ws }
    }

    fn path(&self, address: &str) -> String {
        let (_, collection, _) = NAMED.iter().find(|(named, ..)| *named == address).unwrap();
        format!("{collection}/{}", text(&self.ws.attributes(address)["id"]))
    }

    /// The object as the cloud has it.
    fn live(&self, address: &str) -> Value {
        self.user.get(&self.path(address))
    }

    fn create(&self) {
        let ws = &self.ws;
        ws.write("pause.tf", PAUSE).run(&["plan", "-out=tfplan"]).succeeds().lacks("echo é");
        let created = requests(|| ws.run(&["apply", "tfplan"]).succeeds().says("9 added"));
        assert!(logins(&created) > 1, "the token was not renewed: {created:#?}");
        ws.assert_empty_plan();
        ws.remove("pause.tf");

        let (instance, server) = (ws.attributes(INSTANCE), self.live(INSTANCE));
        assert_eq!((&server["status"], &server["flavor"]["id"]), (&json!("ACTIVE"), &instance["flavor_id"]));
        assert_eq!(server["addresses"]["first"][0]["addr"], instance["access_ip_v4"]);
        assert_eq!(server["addresses"]["side"][0]["OS-EXT-IPS-MAC:mac_addr"], instance["network"][1]["mac"]);
        let detailed = CLOUD.api("admin", "compute", "GET", &format!("/{}", self.path(INSTANCE)));
        let detailed = detailed.header("OpenStack-API-Version", "compute 2.3").call().json();
        assert_eq!(detailed["server"]["OS-EXT-SRV-ATTR:user_data"], BASE64_STANDARD.encode("#!/bin/sh\necho é\n"));
        assert_eq!(self.live(VOLUME)["attachments"][0]["device"], ws.attributes(ATTACHMENT)["device"]);
        assert_eq!(self.live(NETWORK)["mtu"], 1400);

        let flavor = ws.attributes("data.wasm_openstack_compute_flavor_v2.small");
        assert_eq!((&flavor["name"], &flavor["ram"], &flavor["swap"]), (&json!("m1.small"), &json!(2048), &json!(0)));
        assert_eq!(ws.attributes(&format!("data.{KEYPAIR}"))["fingerprint"], ws.attributes(KEYPAIR)["fingerprint"]);
        assert_eq!(ws.attributes(&format!("data.{ROUTER}"))["name"], "first");
    }

    fn update(&self) {
        let public = network_with_subnet(ADMIN, json!({ "router:external": true }), "192.0.2.0/24");
        self.user.post("security-groups", json!({ "security_group": { "name": "web" } }));
        for (from, to) in [
            ("\"first\"", "\"second\""),
            ("description = \"to be unset\"", ""),
            (", old = \"yes\"", ""),
            ("m1.tiny", "m1.small"),
            ("size        = 1", "size = 2"),
            ("[\"default\"]", "[\"web\"]"),
            ("10.1.0.50", "10.1.0.60"),
            ("dns_nameservers = [\"10.1.0.3\", \"10.1.0.2\"]", "no_gateway = true"),
            ("external_network_id = \"\"", &format!("external_network_id = \"{public}\"")),
        ] {
            self.ws.edit("main.tf", from, to);
        }
        // The keypair is replaced, and the pause and its router go.
        self.ws.write("key.pub", public_key("B")).apply().says("1 added, 5 changed, 3 destroyed");
        self.ws.assert_empty_plan();
        self.assert_updated();
        assert_eq!(self.live(ROUTER)["external_gateway_info"]["network_id"], public);
    }

    fn assert_updated(&self) {
        let [network, subnet, router, server, volume] = NAMED.map(|(address, ..)| self.live(address));
        for object in [&network, &subnet, &router, &server, &volume] {
            assert_eq!(object["name"], "second");
        }
        assert_eq!([&network["description"], &volume["description"]], ["", ""]);
        assert_eq!([&server["metadata"], &volume["metadata"]], [&json!({ "stage": "second" }); 2]);
        assert_eq!([&server["status"], &server["flavor"]["id"]], ["ACTIVE", "2"]);
        assert_eq!(server["security_groups"], json!([{ "name": "web" }, { "name": "web" }]));
        assert_eq!((&volume["status"], &volume["size"]), (&json!("in-use"), &json!(2)));
        assert_eq!((&subnet["gateway_ip"], &subnet["dns_nameservers"]), (&Value::Null, &json!([])));
        assert_eq!(subnet["allocation_pools"], json!([{ "start": "10.1.0.10", "end": "10.1.0.60" }]));
        assert_eq!(self.user.get("os-keypairs/key")["public_key"], public_key("B"));
    }

    fn fail_to_update(&self) {
        let (ws, good) = (&self.ws, self.ws.read("main.tf"));
        ws.edit("main.tf", "size = 2", "size = 1").plan_fails().says("cannot shrink from 2 to 1 GiB");

        ws.edit("main.tf", "size = 1", "size = 5000").edit(
            "main.tf",
            "flavor_name     = \"m1.small\"",
            "flavor_id = 99",
        );
        ws.edit("main.tf", "10.1.0.60", "10.9.0.60");
        ws.apply_fails()
            .says("exceeds allowed gigabytes quota")
            .says("Flavor 99 could not be found")
            .says("spans beyond");
        assert_eq!(ws.attributes(VOLUME)["size"], 2);
        assert_eq!(ws.attributes(INSTANCE)["flavor_id"], "2");
        assert_eq!(ws.attributes(SUBNET)["allocation_pool"][0]["end"], "10.1.0.60");
        ws.write("main.tf", good);
    }

    fn repair_outside_edits(&self) {
        let user = self.user;
        for (address, _, envelope) in NAMED.into_iter().filter(|(address, ..)| *address != INSTANCE) {
            user.put(&self.path(address), json!({ envelope: { "name": "edited" } }));
        }
        // Nothing else changes on the server, so this alone must be seen.
        user.put(&format!("{}/metadata", self.path(INSTANCE)), json!({ "metadata": { "stage": "second", "a": "b" } }));
        let pools = json!([{ "start": "10.1.0.5", "end": "10.1.0.90" }]);
        user.put(&self.path(SUBNET), json!({ "subnet": { "gateway_ip": "10.1.0.1", "allocation_pools": pools } }));
        user.delete("os-keypairs/key");
        user.post("os-keypairs", json!({ "keypair": { "name": "key", "public_key": public_key("C") } }));
        user.delete(&format!("{}/os-volume_attachments/{}", self.path(INSTANCE), text(&self.live(VOLUME)["id"])));

        self.ws.apply().says("2 added, 5 changed, 1 destroyed");
        self.assert_updated();
    }

    fn import(&self) {
        let Stack { ws, .. } = Stack::new(self.user, Core::OpenTofu);
        import_all(&self.ws, ws.write("key.pub", public_key("B")));
        assert_no_write(&requests(|| ws.apply().says("7 imported, 0 added").says("0 destroyed")));
        ws.assert_empty_plan();
        let macs = |ws: &Workspace| [0, 1].map(|index| ws.attributes(INSTANCE)["network"][index]["mac"].clone());
        assert_eq!(macs(&ws), macs(&self.ws));
    }

    fn recreate_after_outside_deletion(&self) {
        for address in [INSTANCE, VOLUME, ROUTER, NETWORK] {
            self.user.delete(&self.path(address));
        }
        self.user.delete("os-keypairs/key");
        self.ws.apply().says("7 added, 0 changed, 0 destroyed");
        self.assert_updated();
    }
}

#[test]
fn a_server_that_fails_to_boot_is_tainted_with_the_reason() {
    let (user, _turn) = (User::add("unlucky"), turn());
    ADMIN.post("flavors", json!({ "flavor": { "id": "gpu", "name": "gpu", "ram": 64, "vcpus": 1, "disk": 1 } }));
    ADMIN.post("flavors/gpu/os-extra_specs", json!({ "extra_specs": { "resources:VGPU": "1" } }));
    network_with_subnet(user, json!({ "name": "only" }), "10.3.0.0/24");
    let ws = user.workspace(Core::Terraform, "openstack");
    ws.write(
        "main.tf",
        r#"data "wasm_openstack_compute_flavor_v2" "it" { name = "gpu" }
           resource "wasm_openstack_compute_instance_v2" "it" {
             name       = "it"
             image_name = "blank"
             flavor_id  = data.wasm_openstack_compute_flavor_v2.it.id
           }"#,
    );
    ws.apply_fails().says("has the status ERROR: No valid host was found");
    assert_eq!(ws.instance(INSTANCE)["status"], "tainted");
    assert_eq!(ws.attributes("data.wasm_openstack_compute_flavor_v2.it")["extra_specs"]["resources:VGPU"], "1");

    // With no `network` block, it joins the project's only network.
    ws.edit("main.tf", "\"gpu\"", "\"m1.tiny\"").apply().says("1 added, 0 changed, 1 destroyed");
    assert!(text(&ws.attributes(INSTANCE)["access_ip_v4"]).starts_with("10.3.0."));
    ws.assert_empty_plan();
    assert_eq!(user.get("servers").as_array().unwrap().len(), 1);
}
