//! `tfwasm push` and `tfwasm add`, against a real OCI registry, and `plugins.lock`.

use base64::prelude::{BASE64_STANDARD, Engine};
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use tfwasm_tests::servers::{Gitea, Registry};
use tfwasm_tests::{
    Api, Authority, Call, Core, Launch, Outcome, Reply, Workspace, artifacts, files_under, http, json, under_both,
};

const LOCK: &str = "plugins/plugins.lock";
const GREETING: &str = r#"resource "wasm_hello_greeting" "a" { name = "Ada" }"#;

fn hello() -> Vec<u8> {
    fs::read(artifacts::plugin("hello")).unwrap()
}

/// The same plugin with other bytes: an empty custom section follows.
fn rebuilt_hello() -> Vec<u8> {
    [hello(), b"\0\x02\x01x".to_vec()].concat()
}

fn holds(ws: &Workspace, file: &str, bytes: &[u8]) -> bool {
    fs::read(ws.path(file)).is_ok_and(|found| found == bytes)
}

fn digest(ws: &Workspace, file: &str) -> String {
    format!("sha256:{}", &ws.program("sha256sum").arg(file).outcome().succeeds().stdout[..64])
}

fn log_in<'a>(ws: &'a Workspace, host: &str, login: &str) -> &'a Workspace {
    let config = json!({ "auths": { host: { "auth": BASE64_STANDARD.encode(login) } } });
    ws.write(ws.home().join(".docker/config.json"), config.to_string())
}

fn push(ws: &Workspace, bytes: &[u8], reference: &str) -> Outcome {
    ws.write("built.wasm", bytes).tfwasm(&["push", "built.wasm", reference])
}

under_both!(a_pushed_plugin_is_added_locked_and_restored);

fn a_pushed_plugin_is_added_locked_and_restored(core: Core) {
    let (ws, registry) = (Workspace::new(core), Registry::start(None));
    let reference = format!("{}/acme/hello:1.0.0", registry.host);
    let pushed = push(&ws, &hello(), &reference).succeeds();
    let locked = digest(&ws, "built.wasm");
    pushed.says(&locked);
    ws.tfwasm(&["add", &reference]).succeeds().says(&locked).says("asks to reach nothing");
    let lock = ws.read(LOCK);
    assert!(holds(&ws, "plugins/hello.wasm", &hello()) && lock.contains(&locked) && lock.contains(&reference));
    ws.write(LOCK, format!("\u{feff}{}", lock.replace('\n', "\r\n"))).config(GREETING).apply().says("1 added");

    // Neither a moved tag nor a swapped file gets past the lock, and nothing of theirs is compiled.
    push(&ws, &rebuilt_hello(), &reference).succeeds();
    ws.remove(ws.cache()).tfwasm(&["add", &reference]).fails().says(&locked).says("--force");
    ws.write("plugins/hello.wasm", rebuilt_hello()).plan_fails().says(format!("expects {locked}"));
    ws.remove("plugins/hello.wasm").plan_fails().says(r#"The locked plugin "hello" is missing"#);
    ws.tfwasm(&["add"]).succeeds().says("Restored hello");
    assert!(holds(&ws, "plugins/hello.wasm", &hello()));
    assert_eq!(files_under(&ws.cache()), [] as [PathBuf; 0]);
    ws.assert_empty_plan();

    ws.tfwasm(&["add", &reference, "--force"]).succeeds();
    assert!(holds(&ws, "plugins/hello.wasm", &rebuilt_hello()) && !ws.read(LOCK).contains(&locked));
    drop(registry);
    ws.tfwasm(&["add"]).succeeds().says("is in place");
}

#[test]
fn the_artifact_has_the_standard_layout() {
    let (ws, registry) = (Workspace::bare(Core::Terraform), Registry::start(None));
    let repository = format!("{}/example", registry.host);
    push(&ws, &fs::read(artifacts::plugin("example")).unwrap(), &format!("{repository}:1")).succeeds();
    let kind = "application/vnd.oci.image.manifest.v1+json";
    let url = |path: &str| format!("http://{}/v2/example/{path}", registry.host);
    let get = |path: &str| http("GET", url(path)).header("accept", kind).call();
    let by_digest = format!("{repository}@{}", get("manifests/1").headers["docker-content-digest"].to_str().unwrap());
    let mut manifest = get("manifests/1").json();
    let config = get(&format!("blobs/{}", manifest["config"]["digest"].as_str().unwrap())).json();
    assert_eq!(manifest["config"]["mediaType"], "application/vnd.wasm.config.v0+json");
    assert_eq!(manifest["layers"][0]["mediaType"], "application/wasm");
    assert_eq!([&config["architecture"], &config["os"]], ["wasm", "wasip2"]);
    assert_eq!(config["layerDigests"], json!([digest(&ws, "built.wasm")]));
    assert!(config["component"]["imports"].to_string().contains("tfwasm:plugin/http@1."));
    assert!(config["component"]["exports"].to_string().contains("tfwasm:plugin/resources@1."));

    ws.tfwasm(&["add", &by_digest]).succeeds().says(r#"example { endpoint = "https://www.uuidtools.com" }"#);
    ws.tfwasm(&["push", "built.wasm", &by_digest]).fails().says("goes to a tag");
    ws.tfwasm(&["add", &format!("{repository}:2")]).fails().says("does not have it");
    manifest["layers"][0]["mediaType"] = "application/vnd.oci.image.layer.v1.tar".into();
    http("PUT", url("manifests/image")).header("content-type", kind).body(manifest.to_string()).call().succeeds();
    ws.tfwasm(&["add", &format!("{repository}:image")]).fails().says("it is not a plugin");
}

#[test]
fn dockers_stored_login_opens_a_private_registry() {
    let (ws, authority) = (Workspace::bare(Core::Terraform), Authority::new());
    let registry = Registry::start(Some(&authority));
    let (host, config) = (&*registry.host, ws.home().join(".docker/config.json"));
    let reference = format!("https://{host}/hello:1");
    ws.write("ca.pem", Authority::new().pem()).env("SSL_CERT_FILE", ws.path("ca.pem"));
    push(&ws, &hello(), &reference).fails().says("certificate");
    ws.write("ca.pem", authority.pem());
    push(&ws, &hello(), &reference).fails().says(format!("none is stored. Run `docker login {host}`"));

    push(log_in(&ws, host, "tester:guess"), &hello(), &reference)
        .fails()
        .says("refused the stored login")
        .lacks("guess");
    push(log_in(&ws, host, "tester:open:sesame"), &hello(), &reference).succeeds();
    ws.tfwasm(&["add", &reference]).succeeds();
    assert!(!ws.read(LOCK).contains("sesame"));

    ws.remove(&config).remove("plugins/hello.wasm").tfwasm(&["add"]).fails().says("wants a login");
    let helper = ws.outside("bin/docker-credential-test");
    ws.write("helper", "#!/bin/sh\ncat >/dev/null\necho '{\"Username\":\"tester\",\"Secret\":\"open:sesame\"}'\n");
    ws.program("install").arg("helper").arg(helper).outcome().succeeds();
    ws.write("docker/config.json", "\u{feff}{\"credsStore\": \"test\"}\r\n").env("DOCKER_CONFIG", ws.path("docker"));
    ws.tfwasm(&["add"]).succeeds();
    assert!(holds(&ws, "plugins/hello.wasm", &hello()));
}

/// Hosted registries trade the password for a token, as Gitea's does.
#[test]
fn a_registry_with_a_token_service_works() {
    let (ws, gitea) = (Workspace::bare(Core::Terraform), Gitea::start());
    let host = gitea.url.trim_start_matches("http://");
    let reference = format!("{host}/{}/hello:1", Gitea::USER);
    push(&ws, &hello(), &reference).fails().says("wants a login");
    push(log_in(&ws, host, &format!("{}:guess", Gitea::USER)), &hello(), &reference).fails().says("refused");
    push(log_in(&ws, host, &format!("{}:{}", Gitea::USER, Gitea::PASSWORD)), &hello(), &reference).succeeds();
    ws.tfwasm(&["add", &reference]).succeeds();
    assert!(holds(&ws, "plugins/hello.wasm", &hello()));
}

#[test]
fn a_broken_download_leaves_nothing_behind() {
    let ws = Workspace::bare(Core::Terraform);
    let blob = Arc::new(Mutex::new(None));
    let served = blob.clone();
    let api = Api::start(move |request| match request.path.contains("/blobs/") {
        true => served.lock().unwrap().take().unwrap(),
        false => Reply::status(200),
    });
    ws.plugin("hello").tfwasm(&["add", "plugins/hello.wasm"]).succeeds();
    ws.remove("plugins/hello.wasm").edit(LOCK, "./hello.wasm", &format!("127.0.0.1:{}/hello:1", api.port()));
    let start = |reply| {
        (*blob.lock().unwrap(), _) = (Some(reply), api.take_requests());
        ws.tfwasm_command(&["add"]).start()
    };
    let whole = || Reply::status(200).body(hello());

    start(whole().cut_body()).finish().fails().says("incomplete or damaged");
    start(Reply::status(200).body(rebuilt_hello())).finish().fails().says("incomplete or damaged");
    start(Reply::raw("HTTP/1.1 200 OK\r\ncontent-length: 200000000\r\n\r\n")).finish().fails().says("128 MiB");
    let stalled = start(whole().stall_body());
    api.wait_for("GET /v2/hello/blobs/");
    drop(stalled);
    assert_eq!(files_under(&ws.path("plugins")), [ws.path(LOCK)]);
    tfwasm_tests::wait_until("the stalled reply to be sent", || blob.lock().unwrap().is_none());
    start(whole()).finish().succeeds();
}

#[test]
fn a_local_file_is_locked_as_it_is_and_displaces_nothing_unasked() {
    let ws = Workspace::bare(Core::Terraform);
    ws.tfwasm(&["add"]).fails().says("there is no plugins/plugins.lock");
    ws.tfwasm(&["add", "helo"]).fails().says("no such file").says("names no registry");
    ws.write("page.wasm", "<html>").tfwasm(&["add", "page.wasm"]).fails().says("saved web page");
    let mut forged = hello();
    let name = forged.windows(7).position(|word| word == b"\"hello\"").unwrap();
    forged[name + 1] = b'j';
    ws.write("forged.wasm", forged).tfwasm(&["add", "forged.wasm"]).fails().says("stamped manifest");
    assert!(!ws.path("plugins").exists());

    let unstamped = fs::read(artifacts::plugin("plain")).unwrap();
    ws.write("vendor/a b.wasm", &unstamped).write("vendor/new.wasm", hello());
    ws.write("plugins/Hello.WASM", rebuilt_hello());
    ws.tfwasm(&["add", "vendor/new.wasm"]).fails().says("would replace plugins/Hello.WASM");
    let both = [&["add", "vendor/a b.wasm"][..], &["add", "vendor/new.wasm", "--force"]];
    both.map(|args| ws.tfwasm_command(args).start()).into_iter().for_each(|add| _ = add.finish().succeeds());
    assert!(holds(&ws, "plugins/plain.wasm", &unstamped) && holds(&ws, "plugins/Hello.WASM", &hello()));
    let lock = ws.read(LOCK);
    assert!(lock.contains("\"../vendor/a b.wasm\"") && lock.contains("\"../vendor/new.wasm\""), "{lock}");
    ws.tfwasm(&["add", "plugins/plain.wasm"]).succeeds();
    assert_eq!(ws.read(LOCK), lock);

    ws.remove("plugins/plain.wasm").remove("plugins/Hello.WASM").write("vendor/new.wasm", rebuilt_hello());
    let mut elsewhere = ws.tfwasm_command(&["add"]);
    elsewhere.current_dir(ws.home()).env("TFWASM_PLUGINS", ws.path("plugins"));
    elsewhere.outcome().fails().says("cannot restore hello").says("its digest is now").says("Restored plain");
    assert_eq!(files_under(&ws.path("plugins")), [ws.path("plugins/plain.wasm"), ws.path(LOCK)]);

    ws.write(LOCK, format!("<<<<<<< HEAD\n{lock}")).tfwasm(&["add", "vendor/new.wasm"]).fails().says("Restore it");
}
