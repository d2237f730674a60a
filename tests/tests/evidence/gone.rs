//! When an object may leave the state.

use crate::{Scene, page};
use std::sync::atomic::{AtomicBool, Ordering};
use tfwasm_tests::{Call, Core, Reply, Workspace, json, servers::PowerDns, under_both};

under_both!(a_404_needs_a_witness, a_tainted_object_is_read_before_its_delete, a_file_survives_its_own_replacement);

/// Reads never lag here, so no test waits for an object that it has deleted.
fn prompt(core: Core) -> Scene {
    Scene::new(core, json!({"appears_within": "0s"}))
}

fn a_404_needs_a_witness(core: Core) {
    let scene = prompt(core);
    scene.many(3).apply();
    scene.ws.assert_empty_plan();
    assert!(scene.take_log().iter().all(|line| line != "GET /things"), "a healthy run asks for no witness");

    scene.answer(|_, _| Some(page(404)));
    for command in ["apply", "destroy"] {
        let failed = scene.ws.run(&[command, "-auto-approve"]).fails();
        failed.says("Cannot tell whether").says("terraform state rm").says("http { trust_not_found = true }");
        assert_eq!(scene.ws.addresses().len(), 3);
    }

    // The gateway leaves between the 404 and its witness.
    let has_left = AtomicBool::new(false);
    scene.answer(move |request, _| {
        (request.path == "/things/1" && !has_left.swap(true, Ordering::SeqCst)).then(|| page(404))
    });
    scene.ws.assert_empty_plan();

    scene.behave().things.remove("2");
    scene.ws.apply().says("1 added");
    scene
        .answer(|_, _| Some(page(404)))
        .ws
        .write("p.tf", "provider \"wasm\" {\nthin {\nhttp { trust_not_found = true }\n}\n}");
    scene.ws.plan().says("3 to add");
}

#[test]
fn a_collection_is_no_witness_when_only_its_objects_are_out_of_reach() {
    let scene = prompt(Core::Terraform);
    scene.many(2).apply();
    let is_object = |request: &tfwasm_tests::Request| request.path.starts_with("/things/");
    scene.answer(move |request, _| is_object(request).then(|| Reply::text(404, "no route")));
    scene.ws.apply_fails().says("Cannot tell whether");
    // Ours are on a later page.
    scene.answer(move |request, _| {
        Some(if is_object(request) { page(404) } else { Reply::json(200, json!([{"id": 9}])) })
    });
    scene.ws.apply_fails().says("Cannot tell whether").says("/things/9 answered 404");
    assert_eq!(scene.ws.addresses().len(), 2);

    scene.things.remove("1");
    scene.answer(|request, _| (request.path == "/things/1").then(|| page(404)));
    scene.ws.plan().says("1 to add");
}

#[test]
fn a_delete_with_an_unclear_reply_is_confirmed() {
    let scene = prompt(Core::Terraform);
    scene.many(1).apply();
    for refusal in [json!({"code": 4001, "data": null}), json!({"message": "frozen, so it cannot be deleted"})] {
        scene.answer(move |request, _| (request.method == "DELETE").then(|| Reply::json(200, refusal.clone())));
        scene.ws.run(&["destroy", "-auto-approve"]).fails().says("can still be read");
        assert_eq!(scene.ws.addresses().len(), 1);
    }
    scene.answer(|request, things| {
        (request.method == "DELETE")
            .then(|| things.remove("1"))
            .map(|()| Reply::json(200, json!({"code": 0, "msg": "OK"})))
    });
    scene.ws.destroy();
    assert_eq!(scene.take_log().last().unwrap(), "DELETE /things/1");
}

#[test]
fn one_witness_serves_the_calls_that_wait_for_it() {
    let scene = prompt(Core::Terraform);
    scene.many(10).apply();
    (1..=10).for_each(|id| scene.things.remove(&id.to_string()));
    let slowly = std::time::Duration::from_secs(2);
    scene.answer(move |request, things| (request.path == "/things").then(|| things.handle(request).after(slowly)));
    scene.ws.plan().says("10 to add");
    let witnesses = scene.take_log().iter().filter(|line| *line == "GET /things").count();
    assert!((1..=3).contains(&witnesses), "{witnesses} requests");
}

#[test]
fn an_api_with_no_list_has_siblings_or_a_named_witness() {
    let scene = prompt(Core::Terraform);
    scene.many(2).apply();
    scene.answer(|request, _| match &*request.line() {
        "GET /things" => Some(Reply::json(404, json!({"message": "no such route"}))),
        "GET /me" => Some(Reply::json(200, json!({}))),
        _ => None,
    });
    scene.things.remove("1");
    scene.ws.plan().says("1 to add");
    scene.things.remove("2");
    scene.ws.plan_fails().says("Cannot tell whether");
    scene.ws.write("p.tf", "provider \"wasm\" {\nthin {\nhttp { witness = \"/me\" }\n}\n}").plan().says("2 to add");
}

#[test]
fn a_reply_without_the_credentials_proves_nothing() {
    let scene = prompt(Core::Terraform);
    scene.answer(|request, _| match (request.header("authorization"), &*request.path) {
        (None, "/things") => Some(Reply::json(200, json!([]))),
        (None, _) => Some(Reply::status(404)),
        _ => None,
    });
    scene.many(1).env("THIN_TOKEN", "a-long-token").apply();
    scene.ws.unset("THIN_TOKEN").run(&["destroy", "-auto-approve"]).fails().says("had no credentials");
    assert_eq!(scene.ws.addresses().len(), 1);
}

fn a_tainted_object_is_read_before_its_delete(core: Core) {
    let scene = prompt(core);
    scene.answer(|request, things| match (&*request.method, request.header("if-match")) {
        ("DELETE", None) => Some(Reply::status(428)),
        _ => Some(things.handle(request).header("ETag", "\"v1\"")),
    });
    scene.one("name = \"a\"").apply();
    scene.ws.run(&["taint", "wasm_thin_thing.a"]).succeeds();
    scene.ws.apply().says("1 added, 0 changed, 1 destroyed");
    assert_eq!(scene.things.all(), [json!({"id": "2", "name": "a"})]);
}

fn a_file_survives_its_own_replacement(core: Core) {
    let ws = Workspace::new(core);
    ws.plugin("file").config(
        r#"provider "wasm" {
          file {
            sandbox { write_dirs = ["out"] }
          }
        }
        resource "wasm_file_text" "a" {
          path    = "out/a.txt"
          content = "kept"
          lifecycle { create_before_destroy = true }
        }"#,
    );
    ws.apply();
    ws.run(&["apply", "-auto-approve", "-replace=wasm_file_text.a"]).succeeds().says("was not deleted");
    ws.apply().says("0 added, 0 changed, 0 destroyed");
    assert_eq!(ws.read("out/a.txt"), "kept");
    ws.destroy();
    assert!(!ws.path("out/a.txt").exists());
}

#[test]
fn a_zone_deleted_from_real_powerdns_is_made_again() {
    let (dns, ws) = (PowerDns::start(), Workspace::new(Core::Terraform));
    ws.plugin("rest").config(format!(
        r#"provider "wasm" {{
          rest {{
            endpoint = "{}/api/v1"
            auth {{ headers = {{ X-API-Key = "{}" }} }}
          }}
        }}
        resource "wasm_rest_object" "zone" {{
          path = "/servers/localhost/zones"
          body = {{ name = "example.test.", kind = "Native" }}
        }}"#,
        dns.url,
        PowerDns::KEY
    ));
    ws.apply();
    let zone = "/servers/localhost/zones/example.test.";
    assert_eq!(dns.api("DELETE", zone).call().status, 204);
    ws.apply().says("1 added");
    assert_eq!(dns.api("GET", zone).call().status, 200);
}

#[test]
fn a_rename_whose_reply_is_lost_never_drops_the_object() {
    let key = |more| json!({"appears_within": "0s", "attributes": [more]});
    let by_name = json!({"name": "name", "type": "string", "required": true, "key": true});
    let by_new_id = json!({"name": "id", "type": "string", "computed": true, "stable": false});
    for (resource, is_findable) in [(key(by_name), true), (key(by_new_id), false)] {
        let scene = Scene::new(Core::Terraform, resource);
        scene.answer(|request, things| {
            let name = matches!(&*request.method, "POST" | "PATCH").then(|| request.json()["name"].take())?;
            if request.method == "PATCH" {
                things.remove("a");
            }
            let made = things.insert(json!({"id": name, "name": name}));
            Some(if request.method == "POST" { Reply::json(201, made) } else { Reply::reset() })
        });
        scene.one("name = \"a\"").apply();
        scene.one("name = \"b\"").apply_fails().says("may have carried out");
        match is_findable {
            true => scene.ws.apply().says("0 added, 0 changed"),
            false => scene.ws.apply_fails().says("may have renamed it"),
        };
        assert_eq!((scene.ws.addresses().len(), scene.things.all().len()), (1, 1));
    }
}
