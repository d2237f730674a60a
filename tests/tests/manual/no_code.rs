//! The recipes that use `rest` or a `plugin.yaml`, each against an API that insists on what it teaches.

use crate::recipe;
use ring::{digest, hmac};
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;
use tfwasm_tests::{Api, Collection, Core, Reply, Request, Value, Workspace, artifacts, json};

fn code(title: &str, language: &str) -> String {
    recipe(title).into_iter().filter(|(kind, _)| kind == language).map(|(_, body)| body).collect()
}

fn with_rest(api: &Api, hcl: &str) -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("rest").env("REST_ENDPOINT", api.url()).config(hcl);
    ws
}

#[test]
fn etags() {
    let (queues, version) = (Collection::new("/queues"), AtomicU32::new(0));
    let served = queues.clone();
    let api = Api::start(move |request| {
        if ["PUT", "DELETE"].contains(&&*request.method) {
            // Someone else's write comes between our first read and ours.
            let before = version.fetch_add(1, SeqCst);
            if before == 0 || request.header("if-match") != Some(&format!("\"{before}\"")) {
                return Reply::status(412);
            }
        }
        served.handle(request).header("etag", format!("\"{}\"", version.load(SeqCst)))
    });
    let ws = with_rest(&api, &code("ETags", "terraform"));
    ws.apply();
    ws.edit("main.tf", "100", "200").apply();
    assert_eq!(queues.all()[0]["depth"], 200);
    ws.destroy();
    assert_eq!(api.writes(), ["POST /queues", "PUT /queues/1", "PUT /queues/1", "DELETE /queues/1"]);
    assert!(queues.all().is_empty());
}

#[test]
fn polling() {
    let (clusters, job) = (Collection::new("/clusters"), Mutex::new(None::<(Request, u32)>));
    let served = clusters.clone();
    let api = Api::start(move |request| match (&*request.method, &*request.path, &mut *job.lock().unwrap()) {
        ("GET", "/jobs/9", Some((write, polls))) => {
            *polls += 1;
            if *polls == 1 {
                return Reply::json(200, json!({"state": "running"}));
            }
            let result = serde_json::from_slice::<Value>(&served.handle(write).body).ok();
            Reply::json(200, json!({"state": "done", "result": result}))
        }
        ("GET", ..) => served.handle(request),
        (.., job) => {
            *job = Some((request.clone(), 0));
            Reply::status(202).header("location", "/jobs/9")
        }
    });
    let ws = with_rest(&api, &code("202 and polling", "terraform"));
    ws.apply();
    assert_eq!(clusters.all(), [json!({"id": "1", "nodes": 3})]);
    assert_eq!(ws.attributes("wasm_rest_object.cluster")["id"], "1");
    ws.destroy();
    assert!(clusters.all().is_empty());
}

#[test]
fn signed_requests() {
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let notes = Collection::new("/notes");
    let api = Api::start(move |request| {
        let body = hex(digest::digest(&digest::SHA256, &request.body).as_ref());
        let message = format!("{}\n{}\n{body}", request.line().replace(' ', "\n"), request.header("x-time").unwrap());
        let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, b"the-secret-key"), message.as_bytes());
        let is_signed = request.header("x-signature") == Some(&hex(signature.as_ref()));
        if is_signed { notes.handle(request) } else { Reply::status(403) }
    });
    let note = "resource \"wasm_rest_object\" \"n\" {\n path = \"/notes\"\n query = { a = 1 }\n body = { b = 2 }\n}";
    let ws = with_rest(&api, &(code("Signed requests", "terraform") + note));
    ws.env("TF_VAR_secret", "another-key").apply_fails().says("403");
    ws.env("TF_VAR_secret", "the-secret-key").apply().says("1 added");
}

#[test]
fn unions_and_lagging_reads() {
    const LAG: Duration = Duration::from_secs(25);
    let (monitors, alerts, made) = (Collection::new("/monitors"), Collection::new("/alerts"), OnceLock::new());
    let served = monitors.clone();
    let api = Api::start(move |request| match (&*request.method, &*request.segments()) {
        (_, ["monitors", ..]) => served.handle(request),
        ("GET", [_, _]) if made.get_or_init(|| request.received).elapsed() < LAG => {
            Reply::json(404, json!({"message": "no such object"}))
        }
        _ => alerts.handle(request),
    });
    let ws = Workspace::new(Core::Terraform);
    artifacts::engine();
    ws.write("plugin.yaml", code("Unions", "yaml") + &code("Lagging reads", "yaml")).env("WATCH_ENDPOINT", api.url());
    ws.tfwasm(&["build", "--out", "plugins"]).succeeds();
    let alert = r#"resource "wasm_watch_alert" "a" { email = "ops@example.com" }"#;
    ws.config(code("Unions", "terraform") + alert).apply().says("2 added").lacks("Warning");
    assert_eq!(monitors.all()[0]["check"], json!({"type": "tcp", "port": 22}));
    ws.assert_empty_plan();

    monitors.set("1", "check", json!({"type": "http", "url": "/"}));
    ws.apply().says(r#"url = "/""#).says("1 changed");
    assert_eq!(monitors.all()[0]["check"], json!({"type": "tcp", "port": 22}));
    ws.edit("main.tf", "tcp =", "http = { url = \"/\" }, tcp =").plan_fails().says("Invalid value");
}
