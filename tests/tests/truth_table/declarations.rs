//! Manifests, unions and the server's spelling, alike in every SDK.

use crate::guests::{self, SDKS};
use crate::stage::{Kind, Stage};
use tfwasm_tests::{Reply, Value, json};

/// Drops the bounds that only a Rust type has.
fn without_type_limits(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(without_type_limits),
        Value::Object(members) => {
            members.retain(|name, member| name != "range" || member["max"].as_f64() < Some(1e18));
            members.values_mut().for_each(without_type_limits);
        }
        _ => {}
    }
}

fn declares_as_rust_does(sdk: &str) {
    let ws = guests::workspace(&["rust", sdk]);
    let [mut rust, mut other] = ["rust", sdk].map(|plugin| {
        ws.tfwasm(&["inspect", "--json", &format!("plugins/{plugin}.wasm")]).succeeds().json()[0]["manifest"].take()
    });
    without_type_limits(&mut rust);
    other["name"] = "rust".into();
    // The others are for `runtimes`.
    for kind in ["data_sources", "functions"] {
        let is_shared = |item: &Value| rust[kind].as_array().unwrap().iter().any(|own| own["name"] == item["name"]);
        other[kind].as_array_mut().unwrap().retain(is_shared);
    }
    assert!(other == rust, "{sdk} declares\n{other}\nbut Rust\n{rust}");
}

#[test]
fn python_declares_as_rust_does() {
    declares_as_rust_does("python");
}

#[test]
fn typescript_declares_as_rust_does() {
    declares_as_rust_does("typescript");
}

fn monitor(check: &str) -> String {
    format!("colour = \"#F00\"\ncheck = {check}")
}

#[test]
fn a_union_has_one_form_in_every_sdk() {
    let stage = Stage::new(Kind::Monitor, SDKS);
    let refused = stage.configure(&monitor("{ off = true, tcp = {} }")).plan_fails();
    for actor in &stage.actors {
        assert!(actor.errors(&refused).contains("exactly one must be set"), "{refused}");
    }
    for (check, mut sent) in [
        (r#"{ http = { url = "/up" } }"#, json!({"type": "http", "url": "/up"})),
        ("{ tcp = {} }", json!({"type": "TCP"})),
        ("{ off = true }", json!({"type": "off"})),
    ] {
        stage.configure(&monitor(check)).apply().says("0 destroyed");
        (sent["id"], sent["colour"]) = ("1".into(), "#F00".into());
        stage
            .actors
            .iter()
            .for_each(|actor| assert_eq!(actor.server.objects.all(), [sent.clone()], "{}", actor.plugin));
    }
    stage.ws.assert_empty_plan();

    stage.actors.iter().for_each(|actor| actor.server.objects.set("1", "type", "TCP"));
    stage.ws.run(&["apply", "-refresh-only", "-auto-approve"]).succeeds();
    for actor in &stage.actors {
        let check = &actor.stored(&stage.ws).unwrap()["attributes"]["check"];
        assert_eq!(*check, json!({"http": null, "tcp": {"port": null}, "off": null}), "{}", actor.plugin);
    }
}

#[test]
fn a_value_that_the_server_rewrites_is_no_drift_until_it_changes() {
    let stage = Stage::new(Kind::Monitor, SDKS);
    for actor in &stage.actors {
        actor.server.suffer(|request, store| {
            let mut monitor: Value = (request.method == "POST").then(|| request.json())?;
            monitor["colour"] = "ff0000".into();
            Some(Reply::json(201, store.objects.insert(monitor)))
        });
    }
    stage.configure(&monitor("{ off = true }")).apply();
    stage.ws.assert_empty_plan();
    stage.actors.iter().for_each(|actor| actor.server.objects.set("1", "colour", "00ff00"));
    stage.ws.plan().says("0 to add, 3 to change");
}
