//! What must not cost a server or a volume its life.

use crate::lifecycle::network_with_subnet;
use crate::{ADMIN, CLOUD, User, import_all, text, turn};
use tfwasm_tests::{Call, Core, json, wait_until};

const INSTANCE: &str = "wasm_openstack_compute_instance_v2.it";
const VOLUME: &str = "wasm_openstack_blockstorage_volume_v3.it";

fn add_image(name: &str) -> String {
    let image = json!({ "name": name, "disk_format": "raw", "container_format": "bare", "visibility": "public" });
    let id = text(&CLOUD.api("admin", "image", "POST", "/v2/images").json(&image).call().json()["id"]);
    let upload = CLOUD.api("admin", "image", "PUT", &format!("/v2/images/{id}/file"));
    upload.header("content-type", "application/octet-stream").body(vec![0; 1024]).call().succeeds();
    id
}

#[test]
fn a_server_boots_from_an_image_with_a_colon_and_keeps_its_zone_while_shelved() {
    let (user, _turn) = (User::add("shelver"), turn());
    let image = add_image("ubuntu:24.04");
    network_with_subnet(user, json!({ "name": "only" }), "10.4.0.0/24");
    let ws = user.workspace(Core::Terraform, "openstack");
    ws.write(
        "main.tf",
        r#"resource "wasm_openstack_compute_instance_v2" "it" {
             name              = "first"
             image_name        = "ubuntu:24.04"
             flavor_name       = "m1.tiny"
             availability_zone = "nova"
           }"#,
    );
    ws.apply().says("1 added");
    assert_eq!(ws.attributes(INSTANCE)["image_id"], image);

    let path = format!("servers/{}", text(&ws.attributes(INSTANCE)["id"]));
    user.send("POST", &format!("{path}/action"), Some(json!({ "shelve": null }))).succeeds();
    wait_until("shelving", || user.get(&path)["status"] == "SHELVED_OFFLOADED");
    assert_eq!(user.get(&path)["OS-EXT-AZ:availability_zone"], "");
    ws.assert_empty_plan();

    let imported = user.workspace(Core::Terraform, "openstack");
    import_all(&ws, &imported);
    imported.apply().says("1 imported, 0 added").says("0 destroyed");
    imported.assert_empty_plan();

    ws.edit("main.tf", "\"nova\"", "\"other\"").plan().says("must be replaced");
    ws.destroy().says("1 destroyed");
}

#[test]
fn a_volume_is_retyped_in_place_or_left_as_it_was() {
    let (user, _turn) = (User::add("retyper"), turn());
    ADMIN.post("types", json!({ "volume_type": { "name": "fast" } }));
    let elsewhere = json!({ "RESKEY:availability_zones": "elsewhere" });
    ADMIN.post("types", json!({ "volume_type": { "name": "remote", "extra_specs": elsewhere } }));
    let ws = user.workspace(Core::Terraform, "openstack");
    let apply = |settings: &str| {
        let volume = format!("resource \"wasm_openstack_blockstorage_volume_v3\" \"it\" {{\n{settings}\n}}");
        ws.write("main.tf", volume).run(&["apply", "-auto-approve"])
    };
    apply("size = 1").succeeds();
    let path = format!("volumes/{}", text(&ws.attributes(VOLUME)["id"]));
    let assert_fast_and_grown = || {
        let volume = user.get(&path);
        assert_eq!(json!([volume["volume_type"], volume["size"], volume["status"]]), json!(["fast", 2, "available"]));
        assert_eq!(ws.attributes(VOLUME)["volume_type"], "fast");
    };

    apply("size = 2\nvolume_type = \"fast\"").succeeds().says("0 added, 1 changed, 0 destroyed");
    assert_fast_and_grown();
    apply("size = 2\nvolume_type = \"remote\"").fails().says("kept its type");
    assert_fast_and_grown();
    ws.destroy();
}
