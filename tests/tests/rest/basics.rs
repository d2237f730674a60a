//! A whole life against real Gitea, a move from the real restapi provider, and an awkward API.

use std::sync::atomic::{AtomicUsize, Ordering};
use tfwasm_tests::{Api, Call, Collection, Core, Reply, Value, Workspace, json, servers::Gitea, tools, under_both};

under_both!(an_object_in_gitea_lives_a_whole_life, a_move_from_restapi_writes_only_what_differs);

fn an_object_in_gitea_lives_a_whole_life(core: Core) {
    let (gitea, ws) = (Gitea::start(), Workspace::new(core));
    ws.example("rest").plugin("rest").env("REST_ENDPOINT", format!("{}/api/v1", gitea.url));
    ws.env("REST_TOKEN", &gitea.token).apply().says("2 added").lacks("Warning");
    ws.assert_empty_plan();
    assert_eq!(gitea.get("/repos/acme/site")["has_wiki"], false);
    assert_eq!(ws.output("gitea_version"), gitea.get("/version")["version"]);

    gitea.change("PATCH", "/repos/acme/site", json!({"private": false, "name": "stray", "description": "theirs"}));
    ws.apply().says("private = false -> true").lacks("theirs").says("0 added, 1 changed, 0 destroyed");
    let site = gitea.get("/repos/acme/site");
    assert_eq!((&site["private"], &site["description"]), (&json!(true), &json!("theirs")));

    // An update of the organization leaves its id known, so the repository under it stays.
    ws.edit("main.tf", r#""site""#, r#""www""#).edit("main.tf", r#""private""#, r#""limited""#);
    ws.apply().says("0 added, 2 changed, 0 destroyed");
    assert_eq!(gitea.get("/repos/acme/www")["id"], site["id"]);

    let writes = gitea.writes();
    ws.reimport(&[("wasm_rest_object.org", "/orgs/acme"), ("wasm_rest_object.repo", "/repos/acme/www")]);
    ws.apply().says("2 imported, 0 added, 2 changed, 0 destroyed");
    ws.remove("imports.tf").assert_empty_plan();
    assert_eq!(gitea.writes(), writes);
    assert_eq!(
        ws.attributes("wasm_rest_object.repo")["output"]["value"],
        json!({"clone_url": format!("{}/acme/www.git", gitea.url), "owner": {"login": "acme"}})
    );

    gitea.change("DELETE", "/repos/acme/www", json!({}));
    ws.apply().says("1 added, 0 changed, 0 destroyed");

    // The old URL now answers 301.
    gitea.change("PATCH", "/repos/acme/www", json!({"name": "renamed"}));
    ws.run(&["destroy", "-auto-approve", "-refresh=false"]).succeeds();
    assert_eq!(gitea.api("GET", "/repos/acme/renamed").call().status, 404);
    assert_eq!(gitea.get("/orgs"), json!([]));
}

const RESTAPI: &str = r#"
resource "restapi_object" "same" {
  path = "/items"
  data = jsonencode({ name = "a", size = 1 })
}
resource "restapi_object" "differs" {
  path         = "/items"
  read_path    = "/items/{id}"
  query_string = "tenant=7"
  data         = jsonencode({ id = "b", size = 1 })
}
"#;

const MOVED: &str = r#"
moved {
  from = restapi_object.same
  to   = wasm_rest_object.same
}
moved {
  from = restapi_object.differs
  to   = wasm_rest_object.differs
}
resource "wasm_rest_object" "same" {
  path   = "/items"
  body   = { name = "a", size = 1 }
  export = ["name"]
}
resource "wasm_rest_object" "differs" {
  path        = "/elsewhere"
  object_path = "/items/{id}"
  query       = { tenant = 7 }
  update      = { method = "PATCH" }
  body        = { size = 2 }
}
"#;

fn a_move_from_restapi_writes_only_what_differs(core: Core) {
    let ((api, items), ws) = (Api::crud("/items"), Workspace::new(core));
    let provider = format!("provider \"restapi\" {{\n  uri = \"{}\"\n  write_returns_object = true\n}}\n", api.url());
    ws.peer(tools::PEER_RESTAPI).plugin("rest").env("REST_ENDPOINT", api.url());
    ws.config(format!("{provider}{RESTAPI}")).apply();
    api.take_requests();

    ws.config(format!("{provider}{MOVED}")).apply().says("0 added, 2 changed, 0 destroyed");
    ws.assert_empty_plan();
    assert_eq!(api.writes(), ["PATCH /items/b?tenant=7"]);
    assert_eq!(items.get("b").unwrap()["size"], 2);
    assert_eq!(ws.attributes("wasm_rest_object.same")["output"]["value"], json!({"name": "a"}));
    ws.destroy();
    assert!(items.all().is_empty());
}

const AWKWARD: &str = r#"
resource "wasm_rest_object" "job" {
  path              = "/50% off #1"
  id_field          = "meta.key"
  request_envelope  = "job"
  response_envelope = "data.job"
  headers           = { X-Version = "2" }
  poll              = { field = "status", ready = ["ready"], failed = ["broken"] }
  export            = ["serial"]
  export_sensitive  = ["first_key"]
  body = {
    count    = 18446744073709551617
    ratio    = 0.1
    password = "never-returned"
    rules    = [{ port = 80 }]
  }
}
"#;

const JOB: &str = "a/../b?c#d %41";
const JOB_URL: &str = "/50%25%20off%20%231/a%2F..%2Fb%3Fc%23d%20%2541";

/// One job at a time, with an id full of URL syntax, behind a header, in envelopes, and ready at the third read.
fn awkward_api(jobs: Collection) -> Api {
    let reads = AtomicUsize::new(0);
    Api::start(move |request| {
        if request.header("x-version") != Some("2") {
            return Reply::status(400);
        }
        let wrapped = |job: Value| Reply::json(200, json!({"data": {"job": job}}));
        let segments = request.decoded_segments();
        match (&*request.method, &segments.iter().map(String::as_str).collect::<Vec<_>>()[..], jobs.get(JOB)) {
            ("POST", ["50% off #1"], _) | ("PUT", ["50% off #1", JOB], Some(_)) => {
                let mut job = request.json()["job"].take();
                job.as_object_mut().unwrap().remove("password");
                (job["id"], job["meta"], job["status"]) = (JOB.into(), json!({"key": JOB}), "new".into());
                (job["token"], job["rules"][0]["token"]) = ("added-secret".into(), "added-secret".into());
                job["serial"] = "9007199254740993".parse().unwrap();
                reads.store(0, Ordering::Relaxed);
                let mut job = jobs.insert(job);
                job["first_key"] = (request.method == "POST").then_some("shown-once").into();
                wrapped(job)
            }
            ("GET", ["50% off #1", JOB], Some(job)) => {
                if reads.fetch_add(1, Ordering::Relaxed) == 1 {
                    jobs.set(JOB, "status", if job["ratio"] == 0 { "broken" } else { "ready" });
                }
                wrapped(job)
            }
            ("DELETE", ["50% off #1", JOB], Some(_)) => {
                jobs.remove(JOB);
                Reply::status(202)
            }
            _ => Reply::status(404),
        }
    })
}

#[test]
fn text_stays_text_numbers_stay_exact_and_secrets_stay_out_of_state() {
    let (jobs, ws) = (Collection::new("/jobs"), Workspace::new(Core::Terraform));
    let api = awkward_api(jobs.clone());
    ws.plugin("rest").env("REST_ENDPOINT", api.url()).config(AWKWARD).apply().lacks("shown-once").lacks("Warning");
    assert_eq!(api.log()[1..], vec![format!("GET {JOB_URL}"); 3]);
    assert!(api.requests()[0].text().contains(r#""count":18446744073709551617,"#));
    ws.assert_empty_plan();

    jobs.set(JOB, "count", "18446744073709551616".parse::<Value>().unwrap());
    jobs.set(JOB, "rules", json!([{"port": 80}, {"port": 22, "token": "added-secret"}]));
    ws.run(&["apply", "-auto-approve", "-refresh-only"]).succeeds().says("port = 22");
    assert!(!ws.read("terraform.tfstate").contains("added-secret"));
    ws.apply().says("18446744073709551616 -> 18446744073709551617").says("1 changed");
    let job = ws.attributes("wasm_rest_object.job");
    assert_eq!(job["output"]["value"].to_string(), r#"{"serial":9007199254740993}"#);
    assert_eq!(job["sensitive_output"]["value"], json!({"first_key": "shown-once"}));

    // With every option set, an import replaces nothing, and a field that cannot be compared is no reason to write.
    api.take_requests();
    ws.edit("main.tf", "body = {", "ignore_drift = [\"password\"]\nbody = {");
    ws.reimport(&[("wasm_rest_object.job", JOB_URL)]).apply().says("1 imported, 0 added, 1 changed, 0 destroyed");
    assert_eq!(ws.attributes("wasm_rest_object.job")["id"], JOB);
    assert!(api.writes().is_empty() && !ws.read("terraform.tfstate").contains("added-secret"));

    ws.remove("imports.tf").edit("main.tf", "0.1", "0");
    ws.run(&["apply", "-auto-approve", "-replace=wasm_rest_object.job"]).fails().says(r#"its status is "broken""#);
    assert_eq!(ws.instance("wasm_rest_object.job")["status"], "tainted");
    ws.destroy();
    assert!(jobs.all().is_empty());
}

#[test]
fn mistakes_are_named_and_only_a_new_path_replaces() {
    let ((api, items), ws) = (Api::crud("/items"), Workspace::new(Core::Terraform));
    let object = |name: &str, path: &str, body: &str| {
        format!("resource \"wasm_rest_object\" \"{name}\" {{\n  path = \"{path}\"\n  body = {body}\n}}\n")
    };
    ws.plugin("rest").env("REST_ENDPOINT", api.url());
    ws.config(object("dots", "/items/../admin", "{}") + &object("text", "/items", "jsonencode({})"));
    ws.plan_fails().says("would lead to another object").says("with no jsonencode");
    assert!(api.log().is_empty());

    items.insert(json!({"id": "a"}));
    ws.config(object("a", "/others", "{}")).run(&["import", "wasm_rest_object.a", "/items/a"]).succeeds();
    ws.plan_fails().says("object is at /items/a, but this configuration would look for it at /others/{id}");
    ws.config(object("a", "/items", "{}")).apply().says("0 added, 1 changed, 0 destroyed");
    ws.config(object("a", "/others", "{}")).plan().says("must be replaced");
    assert!(api.writes().is_empty());
}
