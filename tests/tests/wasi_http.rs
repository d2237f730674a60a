//! A plugin on a published `wasi:http` client meets the same gateway as any other.

use std::sync::Mutex;
use tfwasm_tests::{Api, Core, Reply, Value, Workspace, json};

const PASSWORD: &str = "open \"sesame\" 42";
const ID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";

/// Holds one parcel, and keeps the fields that an update leaves out.
fn depot() -> Api {
    let parcel = Mutex::new(Value::Null);
    Api::start(move |request| {
        let mut parcel = parcel.lock().unwrap();
        match (request.method.as_str(), &request.segments()[..]) {
            (_, ["login"]) if request.json()["password"] == PASSWORD => {
                Reply::json(200, json!({"ticket": "ticket-4471"}))
            }
            _ if request.header("x-ticket") != Some("ticket-4471") => Reply::status(401),
            (_, ["echo"]) => Reply::text(200, request.text()),
            (_, ["moved"]) => Reply::status(302).header("location", "/echo"),
            ("GET", ["parcels"]) => Reply::json(200, json!([])),
            ("POST", ["parcels"]) | ("PUT", ["parcels", ID]) => {
                request.json().as_object().unwrap().iter().for_each(|(name, value)| parcel[name] = value.clone());
                parcel["id"] = ID.into();
                Reply::json(200, parcel.clone())
            }
            ("GET", ["parcels", ID]) if !parcel.is_null() => Reply::json(200, parcel.clone()),
            ("DELETE", ["parcels", ID]) => {
                parcel.take();
                Reply::status(204)
            }
            _ => Reply::json(404, json!({"message": "No such parcel"})),
        }
    })
}

fn workspace(api: &Api) -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("client")
        .env("CLIENT_ENDPOINT", api.url())
        .env("CLIENT_USERNAME", "ann")
        .env("CLIENT_PASSWORD", PASSWORD);
    ws
}

const PARCEL: &str = r#"
variable "owner" { default = "A1A2A3A4-B1B2-C1C2-D1D2-D3D4D5D6D7D8" }
variable "note" { default = "fragile" }
variable "if_match" { default = "*" }
variable "sends_null" { default = true }
provider "wasm" {
  client {
    if_match   = var.if_match == "" ? null : var.if_match
    sends_null = var.sends_null
  }
}
resource "wasm_client_parcel" "one" {
  owner = var.owner
  note  = var.note
}
"#;

#[test]
fn it_passes_tfwasm_test_live_and_replayed() {
    let api = depot();
    let ws = workspace(&api);
    ws.config(PARCEL).write("update.tfvars", "note = null").env("TFWASM_TERRAFORM", Core::Terraform.tool().name);
    ws.tfwasm(&["test", "--var=owner=nobody"]).fails().says("is not a valid Uuid");
    assert_eq!(api.log(), [""; 0]);
    ws.tfwasm(&["test", "--var=sends_null=false"])
        .fails()
        .says("This is a fault in the plugin")
        .lacks("Change the configuration");

    ws.tfwasm(&["test", "--record"]).succeeds().says("1 imported");
    let recording = ws.read("recording.json");
    assert!(recording.contains("if-match: *") && !recording.contains("sesame") && !recording.contains("ticket-4471"));

    drop(api);
    ws.unset("CLIENT_USERNAME").unset("CLIENT_PASSWORD");
    ws.tfwasm(&["test"]).succeeds().says("against its recording");
    ws.tfwasm(&["test", "--var=if_match="]).fails().says("not in the recording").says("if-match: *");
    ws.tfwasm(&["test", "--var=if_match=7"]).fails().says("not in the recording").says("if-match: 7");
}

#[test]
fn it_has_no_other_way_out() {
    let (api, other) = (depot(), Api::start(|_| Reply::status(200)));
    let (ws, here, there) = (workspace(&api), api.url(), other.url());
    let fetch = |name: &str, url: &str, more: &str| {
        format!("data \"wasm_client_fetch\" \"{name}\" {{\n url = \"{url}\"\n {more}\n}}\n")
    };

    ws.config(
        fetch("large", &format!("{here}/echo"), "times = 3000000") + &fetch("moved", &format!("{here}/moved"), ""),
    );
    ws.apply().succeeds();
    assert_eq!(ws.attributes("data.wasm_client_fetch.large")["length"], 3_000_000);
    assert_eq!(ws.attributes("data.wasm_client_fetch.moved")["status"], 302);
    assert!(api.requests().iter().all(|request| request.header("accept-encoding") == Some("gzip")));

    let refused = [
        fetch("ungranted", &there, ""),
        fetch("crashing", &there, "unwraps = true"),
        fetch("secret", &format!("{here}/echo"), "text = \"auth.password\"\n times = 1"),
        fetch("huge", &format!("{here}/echo"), "times = 140000000"),
    ];
    api.take_requests();
    let errors = ws.config(refused.concat()).run(&["plan"]).fails().errors();
    let no_grant = format!("the plugin has no grant for {there}");
    for (name, phrases) in [
        ("ungranted", &["HttpRequestDenied", &no_grant, "allow_hosts"][..]),
        ("crashing", &["crashed", &no_grant, "allow_hosts"]),
        ("secret", &["works only in the login step"]),
        ("huge", &["limit of 128 MiB"]),
    ] {
        let error = errors.iter().find(|error| error.contains(&format!("wasm_client_fetch.{name},"))).expect(name);
        assert!(phrases.iter().all(|phrase| error.contains(phrase)), "{error}");
    }
    ws.config(format!("output \"pure\" {{ value = provider::wasm::client_peek(\"{here}/echo\") }}"));
    ws.run(&["plan"]).fails().says("must be pure, so it has no settings, network or files");
    assert!(other.log().is_empty() && api.log().iter().all(|line| line == "POST /login"));
}
