//! The `ecl` plugin: its gateway against the fake, and its stock resources against the real cloud behind it.

use crate::ecl_fake::{Ecl, POOL};
use crate::{User, assert_no_write, import_all, requests, text, turn};
use tfwasm_tests::{Core, Workspace};

const GATEWAY: &str = "wasm_ecl_network_common_function_gateway_v2.shared";

#[test]
fn the_example_runs_and_its_gateway_lives_a_whole_life() {
    let (user, _turn) = (User::add("ecl"), turn());
    let ecl = Ecl::start(user);
    let workspace = |core| {
        let ws = user.workspace(core, "ecl");
        ws.env("OS_AUTH_URL", format!("{}/v3/", ecl.api.url())).env("TF_VAR_flavor", "m1.tiny");
        ws.env("TF_VAR_pool_id", POOL);
        ws
    };
    let id = |ws: &Workspace| text(&ws.attributes(GATEWAY)["id"]);
    let live = |ws: &Workspace| {
        let gateway = ecl.state.lock().unwrap().gateways[&id(ws)].clone();
        ["status", "name", "description"].map(|member| text(&gateway[member]))
    };

    let ws = workspace(Core::Terraform);
    let apply_gateway = || ws.run(&["apply", "-auto-approve", "-target", GATEWAY]);
    ws.env("TF_VAR_pool_id", "other");
    apply_gateway().fails().says("No such common function pool");
    ws.env("TF_VAR_pool_id", POOL);
    apply_gateway().succeeds();
    assert_eq!(live(&ws), ["ACTIVE", "shared", ""]);

    ecl.state.lock().unwrap().remove(&id(&ws));
    ws.apply().says("5 added");
    assert!(text(&ws.output("address")).starts_with("10.4.0."));
    ws.assert_empty_plan();

    // The server is not touched, since the gateway's network is known to stay.
    ws.edit("main.tf", "name                    = \"shared\"", "description = \"new\"");
    ws.apply().says("0 added, 1 changed, 0 destroyed");
    assert_eq!(live(&ws), ["ACTIVE", "", "new"]);
    ecl.state.lock().unwrap().gateways.get_mut(&id(&ws)).unwrap()["name"] = "edited".into();
    ws.apply().says("0 added, 1 changed, 0 destroyed");
    assert_eq!(live(&ws), ["ACTIVE", "", "new"]);

    let importing = workspace(Core::OpenTofu);
    import_all(&ws, &importing);
    ecl.api.take_requests();
    assert_no_write(&requests(|| importing.apply().says("5 imported, 0 added, 0 changed, 0 destroyed")));
    assert!(ecl.api.writes().iter().all(|write| write == "POST /v3/auth/tokens"));
    assert_eq!(importing.env("TF_VAR_pool_id", "other").json_plan().actions(GATEWAY), ["delete", "create"]);

    ws.destroy().says("5 destroyed");
    assert!(ecl.state.lock().unwrap().gateways.is_empty());
    user.assert_owns_nothing();
}
