//! Whatever answers a create, only our own object is stored.

use crate::{IT, PAGE, Scene, ok};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use tfwasm_tests::{Reply, json};

const CHOSEN: &str = "create = { method = \"PUT\", path = \"/items/{id}\" }\n  body = { id = \"one\", size = 1 }";

#[test]
fn an_id_arrives_in_many_forms() {
    let scene = Scene::new();
    let forms: [fn(&str) -> Reply; 10] = [
        |id| ok(id),
        |id| ok(&format!("\"{id}\"")),
        |id| Reply::text(201, format!("{id}\n")),
        |id| ok(&format!("[{id}]")),
        |id| ok(&format!("[{{\"id\": {id}}}]")),
        |id| ok(&format!("\"https://api.test/v1/items/{id}\"")),
        |id| ok(&format!("\u{feff}{{\"id\": {id}}}")),
        |id| Reply::status(201).header("location", format!("/items/{id}/?view=full/x#top")),
        |id| Reply::text(200, "Created it").header("location", format!("http://api.test/v1/items/{id}")),
        |id| Reply::status(201).header("location", id),
    ];
    scene.on("POST", move |request, items| {
        let form = request.json()["form"].as_u64().unwrap() as usize;
        forms[form](items.insert(request.json())["id"].as_str().unwrap())
    });
    scene.declare("count = 10\n  body = { form = count.index }").apply().says("10 added").lacks("Warning");
    assert_eq!(scene.api.log().len(), 20);
    for (form, instance) in scene.ws.instances().values().enumerate() {
        assert_eq!(scene.items.get(instance["attributes"]["id"].as_str().unwrap()).unwrap()["form"], form);
    }
    scene.ws.destroy();
    assert!(scene.items.all().is_empty());
}

#[test]
fn a_taken_name_leaves_the_other_teams_object_alone() {
    let scene = Scene::new();
    let theirs = scene.items.insert(json!({"id": "one", "size": 9}));
    let replies = [
        PAGE,
        r#"{"ok":false}"#,
        r#"{"id":"one","error":"no"}"#,
        r#"{"message":"name already exists"}"#,
        r#"{"code":17}"#,
        r#"{"ok":false,"id":"one","size":1}"#,
        r#"{"id":"one","code":18}"#,
        "[]",
        "false",
        "",
    ];
    scene.on("POST", move |request, _| ok(replies[request.param("reply").unwrap().parse::<usize>().unwrap()]));
    let outcome = scene
        .declare("count = 10\n  query = { reply = count.index }\n  body = { id = \"one\", size = 1 }")
        .apply_fails();
    assert_eq!(outcome.errors().len(), 10);
    outcome.says("Please log in").says(r#"{"ok":false}"#).says("name already exists").says(r#"{"code":17}"#);
    assert!(scene.ws.addresses().is_empty());
    assert!(scene.api.writes().iter().all(|line| line.starts_with("POST")));
    assert_eq!(scene.items.all(), [theirs]);
}

#[test]
fn a_chosen_name_is_stored_whatever_says_yes() {
    let scene = Scene::new();
    let replies = [r#"{"ok":true}"#, r#"{"message":"all good"}"#, "", "OK"];
    scene
        .on("POST", move |request, items| ok(replies[items.insert(request.json())["size"].as_u64().unwrap() as usize]));
    scene.declare("count = 4\n  body = { id = \"n${count.index}\", size = count.index }").apply().says("4 added");
    assert_eq!(scene.api.log().len(), 8);
}

#[test]
fn a_put_looks_first() {
    let scene = Scene::new();
    scene.upsert();
    scene.items.insert(json!({"id": "one", "size": 9}));
    scene.declare(CHOSEN).apply_fails().says("import {").says(r#"id = "/items/one""#).lacks("may exist");
    assert!(scene.api.writes().is_empty() && scene.ws.addresses().is_empty());

    // A setting that reads as empty is just set.
    scene.items.insert(json!({"id": "one", "size": null, "type": "setting"}));
    scene.api.take_requests();
    scene.ws.apply();
    assert_eq!(scene.api.log(), ["GET /items/one", "PUT /items/one", "GET /items/one"]);

    scene.api.take_requests();
    scene.ws.remove("terraform.tfstate").edit("main.tf", "method =", "overwrite = true, method =").apply();
    assert_eq!(scene.api.log(), ["PUT /items/one", "GET /items/one"]);
}

#[test]
fn a_chosen_id_survives_create_before_destroy() {
    for overwrite in [false, true] {
        let scene = Scene::new();
        scene.upsert();
        let options = CHOSEN.replace("method =", &format!("overwrite = {overwrite}, method ="));
        scene.declare(&format!("{options}\n  lifecycle {{ create_before_destroy = true }}")).apply();
        let outcome = scene.ws.run(&["apply", "-auto-approve", &format!("-replace={IT}")]);
        match overwrite {
            true => outcome.succeeds(),
            false => outcome.fails().says("create_before_destroy"),
        };
        assert!(scene.items.get("one").is_some());
        scene.ws.apply().says("0 added, 0 changed, 0 destroyed");
        assert!(scene.items.get("one").is_some());
    }
}

#[test]
fn a_new_object_may_take_a_while_to_read() {
    let scene = Scene::new();
    let first = std::sync::OnceLock::new();
    scene.quirk(move |request, _| {
        let is_early = first.get_or_init(Instant::now).elapsed() < Duration::from_millis(2500);
        (request.method == "GET" && is_early).then(|| Reply::json(404, json!({})))
    });
    scene.declare("body = { size = 1 }").apply().says("1 added");
    assert_eq!(scene.api.writes(), ["POST /items"]);
}

#[test]
fn a_failed_read_back_taints_only_if_work_remains() {
    let scene = Scene::new();
    scene.quirk(|request, items| match &*request.method {
        "POST" => Some(Reply::json(201, items.insert(json!({"size": 1})))),
        _ => Some(Reply::status(500)),
    });
    scene
        .declare("body = { size = 1, password = \"never-returned\" }\n  export = [\"size\"]")
        .apply()
        .says("not read back");
    assert_eq!(scene.stored("output"), json!({"size": 1}));
    for options in ["body = { size = 2 }", "body = { size = 1 }\n  poll = { field = \"size\", ready = [\"2\"] }"] {
        scene.ws.write(
            "more.tf",
            format!("resource \"wasm_rest_object\" \"more\" {{\n  path = \"/items\"\n  {options}\n}}\n"),
        );
        scene.ws.run(&["apply", "-auto-approve", "-refresh=false"]).fails().says("500");
        assert_eq!(scene.ws.instance("wasm_rest_object.more")["status"], "tainted");
        scene.ws.run(&["state", "rm", "wasm_rest_object.more"]).succeeds();
    }
    scene.behave();
    scene.ws.remove("more.tf").assert_empty_plan();
}

#[test]
fn ctrl_c_with_posts_in_flight_taints_nothing() {
    let scene = Scene::new();
    scene.on("POST", |request, items| items.handle(request).after(Duration::from_secs(3)));
    let mut run = scene.declare("count = 10\n  body = { size = count.index }").start(&["apply", "-auto-approve"]);
    tfwasm_tests::wait_until("ten creates", || scene.items.all().len() == 10);
    run.interrupt();
    run.finish();
    scene.ws.assert_empty_plan();
    assert_eq!(scene.ws.addresses().len(), 10);
}

#[test]
fn an_idempotency_header_makes_a_lost_reply_safe() {
    let (scene, posts) = (Scene::new(), AtomicUsize::new(0));
    scene.on("POST", move |request, items| match posts.fetch_add(1, Ordering::Relaxed) {
        0 => (items.handle(request), Reply::reset()).1,
        _ => Reply::json(201, items.get("1").unwrap()),
    });
    scene.declare("create = { idempotency_header = \"X-Once\" }\n  body = { size = 1 }").apply().says("1 added");
    let requests = scene.api.requests();
    assert!(requests[0].header("x-once").is_some() && requests[0].header("x-once") == requests[1].header("x-once"));
}
