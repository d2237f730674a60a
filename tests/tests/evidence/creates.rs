//! Creates that are cut off, lost or late.

use crate::{Scene, page, text};
use std::collections::{BTreeSet, HashMap};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use tfwasm_tests::{Collection, Core, Reply, Request, Value, WASM_ADDRESS, json, under_both, wait_until};
use xtask::build::{self, PROVIDER, Profile};

under_both!(a_taken_name_gives_an_import_block, sigterm_is_as_ctrl_c);

fn unique() -> Value {
    json!({"list": {}, "appears_within": "2s", "attributes": [{"name": "name", "type": "string", "required": true, "unique": true}]})
}

/// One request in five is lost or fails, before or after `serve` has carried it out.
fn stormy(serve: impl Fn(&Request, &Collection) -> Reply) -> impl Fn(&Request, &Collection) -> Option<Reply> {
    let rng = Mutex::new(fastrand::Rng::with_seed(7));
    move |request, things| {
        let luck = rng.lock().unwrap().u8(..25);
        Some(match luck {
            0 => Reply::reset(),
            1 => page(502),
            2 => serve(request, things).cut_body(),
            3 | 4 => {
                serve(request, things);
                if luck == 3 { Reply::reset() } else { page(500) }
            }
            _ => serve(request, things),
        })
    }
}

/// After the storm every object is in the state, and one calm apply makes the rest.
fn weather(scene: &Scene) {
    let ids = |all: Vec<Value>| BTreeSet::from_iter(all.iter().map(|object| object["id"].to_string()));
    let stored = || ids(scene.ws.instances().into_values().map(|instance| instance["attributes"].clone()).collect());
    let outcome = scene.many(300).run(&["apply", "-auto-approve"]);
    assert_eq!(ids(scene.things.all()), stored(), "an orphan, after {outcome}");
    let posts = scene.take_log().iter().filter(|line| line.starts_with("POST")).count();
    assert!(stored().len() > 240 && posts >= 295, "{} made by {posts} requests", stored().len());
    scene.behave().ws.apply();
    let names = BTreeSet::from_iter(scene.things.all().iter().map(|thing| thing["name"].to_string()));
    assert_eq!((scene.things.all().len(), names.len(), ids(scene.things.all())), (300, 300, stored()));
}

#[test]
fn a_unique_name_leaves_no_orphan_in_a_storm() {
    weather(Scene::new(Core::Terraform, unique()).answer(stormy(|request, things| things.handle(request))));
}

#[test]
fn an_idempotency_header_leaves_no_orphan_in_a_storm() {
    let made = Mutex::new(HashMap::new());
    let once = move |request: &Request, things: &Collection| match request.header("x-request-token") {
        Some(key) => {
            let mut made = made.lock().unwrap();
            Reply::json(201, Value::clone(made.entry(key.to_owned()).or_insert_with(|| things.insert(request.json()))))
        }
        None => things.handle(request),
    };
    weather(Scene::new(Core::Terraform, json!({"idempotency_header": "X-Request-Token"})).answer(stormy(once)));
}

fn a_taken_name_gives_an_import_block(core: Core) {
    let scene = Scene::new(core, unique());
    scene.things.insert(json!({"name": "a"}));
    scene.one("name = \"a\"").apply_fails().says("import { to = wasm_thin_thing.NAME id = \"1\" }");
    assert!(scene.api.writes().is_empty() && scene.ws.addresses().is_empty());
    scene.ws.reimport(&[("wasm_thin_thing.a", "1")]).apply().says("1 imported, 0 added, 0 changed");
}

fn sigterm_is_as_ctrl_c(core: Core) {
    let scene = Scene::new(core, json!({}));
    scene.answer(|request, things| Some(things.handle(request).after(Duration::from_secs(3))));
    let mut running = scene.many(10).start(&["apply", "-auto-approve"]);
    wait_until("ten creates are in flight", || scene.things.all().len() == 10);
    running.terminate();
    running.finish();
    assert_eq!(scene.ws.addresses().len(), 10);
    scene.behave().ws.assert_empty_plan();
}

#[test]
fn an_object_that_is_still_being_made_is_not_made_twice() {
    let scene = Scene::new(Core::Terraform, json!({"name": "polled", "appears_within": "1s"}));
    scene.answer(|request, _| (request.method == "POST").then(|| Reply::json(202, json!({"id": "7"}))));
    let mut running = scene.one("name = \"a\"").start(&["apply", "-auto-approve"]);
    scene.api.wait_for("GET /things/7");
    running.interrupt();
    running.finish().fails();

    scene.ws.apply_fails().says("still at work").says("terraform state rm");
    scene.things.insert(json!({"id": "7", "name": "a"}));
    assert_eq!(scene.api.writes(), ["POST /things"]);
    scene.behave().ws.apply();
    assert_eq!(scene.things.all().len(), 1);
}

#[test]
fn a_jobs_id_is_never_taken_for_a_deleted_objects() {
    let scene = Scene::new(Core::Terraform, json!({"appears_within": "1s"}));
    scene.answer(|request, things| {
        (request.method == "POST")
            .then(|| things.insert(request.json()))
            .map(|_| Reply::json(202, json!({"id": "job-9"})))
    });
    scene.one("name = \"a\"").apply().says("has not appeared");
    for command in ["apply", "destroy"] {
        scene.ws.run(&[command, "-auto-approve"]).fails().says("never led to an object");
    }
    assert_eq!((scene.things.all().len(), scene.ws.addresses().len()), (1, 1));
}

#[test]
fn reads_that_lag_are_waited_for() {
    for kind in ["thing", "checked", "hasty"] {
        let scene = Scene::new(Core::Terraform, json!({"name": kind}));
        let replica = Mutex::new((Instant::now(), None::<Value>));
        scene.answer(move |request, things| {
            let (until, old) = &mut *replica.lock().unwrap();
            if request.method != "GET" {
                (*until, *old) = (Instant::now() + Duration::from_secs(3), things.get("1"));
            }
            let is_behind = request.line() == "GET /things/1" && Instant::now() < *until;
            is_behind.then(|| old.clone().map_or(Reply::status(404), |old| Reply::json(200, old)))
        });
        for name in ["a", "b"] {
            scene.one(&format!("name = \"{name}\"")).apply();
            scene.ws.assert_empty_plan();
        }
        assert_eq!(scene.api.writes(), ["POST /things", "PATCH /things/1"]);
    }
}

#[test]
fn a_panic_in_the_host_costs_one_call_and_keeps_its_checkpoint() {
    let scene = Scene::new(Core::Terraform, json!({"attributes": [text("then", json!({}))]}));
    build::host(Profile::Dev).unwrap();
    scene.ws.remove(scene.ws.mirror()).add_to_mirror(WASM_ADDRESS, "0.1.0", &Profile::Dev.binary(PROVIDER));
    scene.answer(|request, things| {
        Some(things.handle(request).after(Duration::from_secs(u64::from(request.text().contains("n1")))))
    });
    let failed = scene
        .one("count = 2\nname = \"n${count.index}\"\nthen = count.index == 0 ? \"\\u0000panic\" : null")
        .apply_fails();
    assert_eq!(failed.says("tfwasm itself failed (as asked)").errors().len(), 1);
    let statuses =
        ["wasm_thin_thing.a[0]", "wasm_thin_thing.a[1]"].map(|address| scene.ws.instance(address)["status"].clone());
    assert_eq!(statuses, [json!("tainted"), Value::Null]);
}
