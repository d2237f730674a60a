//! APIs that answer 202, and do the work later.

use crate::{IT, Scene};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Reply, Request, Value, json};

const POLL: &str = r#"field = "state", ready = ["done"], failed = ["failed"], id_field = "result.id""#;

/// Every write becomes the job `job-9`, which runs at its second poll, unless it is held. A size of 13 fails it.
fn with_jobs(scene: &Scene) -> Arc<AtomicBool> {
    let (is_held, polls, job) =
        (Arc::new(AtomicBool::new(false)), AtomicUsize::new(0), Mutex::new((None::<Request>, Value::Null)));
    let held = is_held.clone();
    scene.quirk(move |request, items| {
        let (write, state) = &mut *job.lock().unwrap();
        if request.method != "GET" {
            (*write, *state) = (Some(request.clone()), json!({"state": "running"}));
            polls.store(0, Ordering::Relaxed);
            return Some(Reply::json(202, json!({"id": "job-9"})).header("operation-location", "/jobs/job-9"));
        }
        let is_due = |_: &mut Request| !held.load(Ordering::Relaxed) && polls.fetch_add(1, Ordering::Relaxed) > 0;
        if let Some(write) = write.take_if(is_due) {
            *state = match write.text().contains("13") {
                true => json!({"state": "failed", "reason": "unlucky"}),
                false => {
                    json!({"state": "done", "result": serde_json::from_slice::<Value>(&items.handle(&write).body).ok()})
                }
            };
        }
        (request.path == "/jobs/job-9").then(|| Reply::json(200, state.clone()))
    });
    is_held
}

#[test]
fn a_job_names_the_object_or_fails() {
    for job in ["/jobs/{id}", "Operation-Location"] {
        let scene = Scene::new();
        with_jobs(&scene);
        scene
            .declare(&format!("poll = {{ job = \"{job}\", {POLL} }}\n  body = {{ size = 13 }}"))
            .apply_fails()
            .says("unlucky");
        assert!(scene.ws.addresses().is_empty());
        scene.ws.edit("main.tf", "13", "1").apply().lacks("Warning");
        assert_eq!(scene.stored("location"), "/items/1");
        scene.ws.edit("main.tf", "size = 1", "size = 13").apply_fails().says("unlucky");
        scene.ws.edit("main.tf", "13", "2").apply();
        assert_eq!(scene.items.all(), [json!({"id": "1", "size": 2})]);
        scene.ws.destroy();
        assert!(scene.items.all().is_empty());
    }
}

#[test]
fn ctrl_c_during_a_job_leaves_one_object() {
    let scene = Scene::new();
    let is_held = with_jobs(&scene);
    is_held.store(true, Ordering::Relaxed);
    let mut run = scene
        .declare(&format!("poll = {{ job = \"/jobs/{{id}}\", {POLL} }}\n  body = {{ size = 1 }}"))
        .start(&["apply", "-auto-approve"]);
    scene.api.wait_for("GET /jobs");
    run.interrupt();
    run.finish().fails();
    is_held.store(false, Ordering::Relaxed);
    scene.ws.apply().says("1 added, 0 changed, 1 destroyed");
    assert_eq!(scene.items.all(), [json!({"id": "2", "size": 1})]);
}

#[test]
fn a_jobs_id_is_not_taken_for_the_objects() {
    let scene = Scene::new();
    with_jobs(&scene);
    scene.declare("body = { name = \"ours\" }").apply_fails().says("If the create names a job");
    assert_eq!(scene.items.all().len(), 1);
    let outcome = scene.ws.run(&["destroy", "-auto-approve"]);
    assert!(!outcome.contains("1 destroyed"), "{}", outcome.text());
}

#[test]
fn nor_is_the_object_that_happens_to_have_that_id() {
    let scene = Scene::new();
    with_jobs(&scene);
    let theirs = scene.items.insert(json!({"id": "job-9", "name": "theirs"}));
    scene.declare("body = { name = \"ours\" }").apply_fails().says("someone else's");
    assert!(scene.ws.addresses().is_empty());
    assert_eq!((scene.api.writes(), scene.items.get("job-9")), (vec!["POST /items".into()], Some(theirs)));
}

#[test]
fn ctrl_c_while_an_accepted_object_is_awaited_leaves_one_object() {
    let (scene, is_hidden) = (Scene::new(), Arc::new(AtomicBool::new(true)));
    let hidden = is_hidden.clone();
    scene.quirk(move |request, items| match &*request.method {
        "POST" => Some(Reply::json(202, json!({"id": items.insert(json!({"size": 1, "state": "up"}))["id"]}))),
        _ => (request.path != "/items" && hidden.load(Ordering::Relaxed)).then(|| Reply::json(404, json!({}))),
    });
    let mut run = scene
        .declare("poll = { field = \"state\", ready = [\"up\"] }\n  body = { size = 1 }")
        .start(&["apply", "-auto-approve"]);
    tfwasm_tests::wait_until("two polls", || scene.api.log().len() > 2);
    run.interrupt();
    run.finish().fails();
    assert_eq!(scene.ws.instance(IT)["status"], "tainted");
    scene.ws.edit("main.tf", "poll =", "timeouts { create = \"5s\" }\npoll =").apply_fails();
    is_hidden.store(false, Ordering::Relaxed);
    scene.ws.apply();
    assert_eq!(scene.items.all().len(), 1);
}
