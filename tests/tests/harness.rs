//! The harness does what tests rely on.

use std::net::TcpStream;
use std::time::Duration;
use tfwasm_tests::servers::Gitea;
use tfwasm_tests::{Api, Call, Core, Reply, Workspace, http, json, tools, under_both};

#[test]
fn the_collection_serves_crud() {
    let (api, items) = Api::crud("/items");
    let send = |method, path: &str, body| http(method, api.url() + path).json(&body).call();
    assert_eq!(send("POST", "/items", json!({ "a": 1 })).json(), json!({ "id": "1", "a": 1 }));
    assert_eq!(send("PATCH", "/items/1", json!({ "b": 2 })).json(), json!({ "id": "1", "a": 1, "b": 2 }));
    send("PUT", "/items/1", json!({ "c": 3 })).succeeds();
    assert_eq!(items.all(), [json!({ "id": "1", "c": 3 })]);
    assert_eq!(send("DELETE", "/items/1", json!(null)).status, 204);
    assert_eq!(send("GET", "/items/1", json!(null)).status, 404);
    assert_eq!(api.writes(), ["POST /items", "PATCH /items/1", "PUT /items/1", "DELETE /items/1"]);
}

#[test]
fn faults_reach_the_client() {
    let api = Api::start(|request| match request.path.as_str() {
        "/reset" => Reply::reset(),
        "/raw" => Reply::raw("not HTTP\r\n\r\n"),
        "/cut" => Reply::text(200, "abcdef").cut_body(),
        "/stall" => Reply::stall(),
        _ => Reply::text(200, "abcdef").stall_body(),
    });
    let error = |path| format!("{:?}", http("GET", api.url() + path).try_call().unwrap_err());
    assert!(error("/reset").contains("ConnectionReset"));
    assert!(error("/raw").contains("Parse"));
    assert!(error("/cut").contains("IncompleteBody"));
    for path in ["/stall", "/stall-body"] {
        assert!(http("GET", api.url() + path).timeout(Duration::from_millis(200)).try_call().unwrap_err().is_timeout());
    }
}

#[test]
fn tls_serves_http2_to_clients_with_a_certificate() {
    let api = Api::builder().client_certificates().start(|request| Reply::json(200, request.http2.into()));
    let ca = reqwest::Certificate::from_pem(api.authority().pem().as_bytes()).unwrap();
    let client = || reqwest::Client::builder().no_proxy().tls_certs_only([ca.clone()]);
    assert!(client().build().unwrap().get(api.url()).try_call().is_err());
    let identity = api.authority().issue();
    let identity = reqwest::Identity::from_pem((identity.key + &identity.certificate).as_bytes()).unwrap();
    assert_eq!(client().identity(identity).build().unwrap().get(api.url()).call().json(), true);
}

#[test]
fn gitea_starts_and_leaves_nothing_behind() {
    let gitea = Gitea::start();
    assert_eq!(gitea.api("GET", "/user").call().json()["login"], Gitea::USER);
    let repository = gitea.api("POST", "/user/repos").json(&json!({ "name": "r", "auto_init": true })).call().json();
    assert_eq!(repository["html_url"], format!("{}/tester/r", gitea.url));
    let (dir, daemon) = (gitea.daemon.dir().to_owned(), gitea.daemon);
    drop(daemon);
    assert!(!dir.exists());
    tfwasm_tests::wait_until("the port to close", || TcpStream::connect(&gitea.url["http://".len()..]).is_err());
}

under_both!(a_workspace_reads_plans_state_and_diagnostics);

fn a_workspace_reads_plans_state_and_diagnostics(core: Core) {
    let ws = Workspace::empty_mirror(core);
    ws.peer(tools::PEER_TIME).config(
        r#"resource "time_static" "t" {
             count   = 1
             rfc3339 = "2020-02-03T00:00:00Z"
           }"#,
    );
    assert_eq!(ws.json_plan().actions("time_static.t[0]"), ["create"]);
    ws.apply().says("1 added");
    assert_eq!(ws.attributes("time_static.t[0]")["year"], 2020);

    let errors = ws.edit("main.tf", "count ", "counts").plan_fails().errors();
    assert_eq!(errors.len(), 1);
    assert!(errors[0].starts_with("Unsupported argument on main.tf line 2"), "{errors:?}");
}
