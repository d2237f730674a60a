//! What holds for every scheme: its secret is sent, and is never seen, stored, logged or recorded.

use crate::{MARK, auth, block, private, provider, script};
use std::io::Read;
use tfwasm_tests::puppet::{send, under};
use tfwasm_tests::{Api, Collection, Core, Reply, Request, Value, Workspace, json, under_both};

under_both!(a_guest_that_shows_all_it_sees_shows_no_secret);

/// Each scheme's `auth` block, with its secrets in files and variables, and a sign of it in a request.
fn schemes(ws: &Workspace, api: &Api) -> Vec<(&'static str, String, &'static str)> {
    let key = rcgen::KeyPair::generate().unwrap().serialize_der();
    ws.write("secret", "Zebra-canary").write("key.pem", pem::encode(&pem::Pem::new("PRIVATE KEY", key)));
    script(ws, "print", "echo Zebra-printed");
    ws.envs([("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "Zebra-aws"), ("AWS_SESSION_TOKEN", "Zebra-sts")]);
    let oauth2 = |lines: &str| block("oauth2", &format!("token_url = \"{}/token\"; {lines}", api.url()));
    let hmac = r#"key = SECRET; message = "{url}{nonce}"; headers = { X-Signature = "{nonce}:{signature}" }"#;
    let login = block("login", r#"path = "token"; body = "p={password}"; token = "/access_token""#);
    let schemes = [
        ("fixed", "token = SECRET".into(), "Bearer Zebra-canary"),
        ("file", r#"token_file = "secret""#.into(), "Bearer Zebra-canary"),
        ("command", r#"token_command = ["./print"]"#.into(), "Bearer Zebra-printed"),
        ("basic", r#"username = "al"; password = SECRET"#.into(), "Basic YWw6WmVicmEtY2FuYXJ5"),
        ("header", "headers = { X-Key = SECRET }".into(), "Zebra-canary"),
        ("query", "query = { k = SECRET }".into(), "k=Zebra-canary"),
        ("aws", block("aws", r#"service = "s"; region = "r""#), "Zebra-sts"),
        ("hmac", block("hmac", hmac), "x-signature"),
        ("client", oauth2(r#"client_id = "ci"; client_secret = SECRET"#), "Bearer Zebra-issued"),
        ("jwt", oauth2(r#"private_key = file("key.pem")"#), "Bearer Zebra-issued"),
        ("assertion", oauth2(r#"assertion_file = "secret""#), "Bearer Zebra-issued"),
        ("refresh", oauth2("refresh_token = SECRET"), "Bearer Zebra-issued"),
        ("password", oauth2(r#"username = "al"; password = SECRET"#), "Bearer Zebra-issued"),
        ("login", format!(r#"username = "al"; password = SECRET; {login}"#), "Bearer Zebra-issued"),
    ];
    schemes.map(|(name, lines, sign)| (name, auth(&lines.replace("SECRET", r#"file("secret")"#)), sign)).into()
}

fn shows(request: &Request, sign: &str) -> bool {
    format!("{} {:?}", request.query, request.headers).contains(sign)
}

/// Echoes nothing.
fn server(rest: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Api {
    Api::start(move |request| match &*request.path {
        "/token" => Reply::json(200, json!({ "access_token": "Zebra-issued" })),
        _ => rest(request),
    })
}

#[track_caller]
fn assert_clean(place: &str, text: &str) {
    let is_leak =
        |line: &&str| [MARK, "WmVicmE", "PRIVATE KEY", "eyJ0eXAi", "eyJhbGci"].iter().any(|mark| line.contains(mark));
    assert_eq!(text.lines().find(is_leak), None, "{place}");
}

fn a_guest_that_shows_all_it_sees_shows_no_secret(core: Core) {
    let api = server(|request| match request.segments()[..] {
        [_, "moved"] => Reply::status(307).header("location", "moved/"),
        [_, "moved", ""] => Reply::status(204),
        [_, "broken"] => Reply::reset(),
        _ => Reply::status(401),
    });
    let ws = Workspace::new(core);
    ws.plugin("spy").plugin("puppet").env("SPY_ENDPOINT", api.url()).env("PUPPET_ENDPOINT", api.url());
    ws.env("TF_LOG", "TRACE").env("TF_LOG_PATH", ws.outside("log"));
    let schemes = schemes(&ws, &api);
    let (mut hcl, mut all) = (String::new(), json!({}));
    for (name, lines, _) in &schemes {
        let open = if *name == "aws" { "sandbox { allow_env = [\"AWS_*\"] }\n" } else { "" };
        hcl += &provider(name, "spy", &format!("{lines}{open}}}\n puppet {{\n {lines}"));
        let steps: Value =
            ["moved", "denied", "broken"].iter().map(|path| send(&format!("POST {name}/{path}"))).collect();
        all[format!("spy.{name}")] = under(name, steps);
        all[name] = under(name, send(&format!("GET {name}/denied")));
    }
    let cases = ws.cases(&hcl, all);
    for (name, _, sign) in &schemes {
        let sent: Vec<_> = api.requests().into_iter().filter(|request| request.segments()[0] == *name).collect();
        assert!(sent.len() >= 5 && sent.iter().all(|request| shows(request, sign)), "{name}: {sent:?}");
        assert_eq!(cases.result(&format!("spy.{name}"))["steps"][0]["status"], 204);
        assert_clean("private bytes", &private(&cases, &format!("spy.{name}")));
        cases.failed(name, &["401", "The request was sent with"]);
    }
    let log = ws.read(ws.outside("log"));
    assert!(log.contains("I see"));
    // Redaction would hide a secret that the guest saw, so its mask counts as one.
    assert!(!log.contains("[redacted]"));
    assert_clean("the log", &log);
    assert_clean("the output", &cases.outcome.text());
    assert_clean("the state", &ws.read("terraform.tfstate"));

    ws.unset("TF_LOG").run(&["plan", "-out=saved"]).succeeds();
    let mut plan = zip::ZipArchive::new(std::fs::File::open(ws.path("saved")).unwrap()).unwrap();
    for index in 0..plan.len() {
        let mut bytes = Vec::new();
        plan.by_index(index).unwrap().read_to_end(&mut bytes).unwrap();
        assert_clean("the saved plan", &String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn rest_is_recorded_under_each_scheme_and_replays_with_no_credentials() {
    let items = Collection::new("/items");
    let (api, ws) = (server(move |request| items.handle(request)), Workspace::new(Core::Terraform));
    let object = |name: &str| {
        format!(
            "resource \"wasm_rest_object\" \"{name}\" {{\n provider = wasm.{name}\n path = \"/items\"\n body = {{ name = \"{name}\" }}\n}}\n"
        )
    };
    let mut schemes = schemes(&ws, &api);
    schemes.retain(|(name, ..)| ["command", "query", "aws", "hmac", "assertion", "login"].contains(name));
    let hcl: String = schemes.iter().map(|(name, lines, _)| provider(name, "rest", lines) + &object(name)).collect();
    ws.plugin("rest").env("REST_ENDPOINT", api.url()).config(hcl).tfwasm(&["test", "--record"]).succeeds();
    for (name, _, sign) in &schemes {
        assert!(api.requests().iter().any(|request| request.text().contains(name) && shows(request, sign)), "{name}");
    }
    assert_clean("the recording", &ws.read("recording.json"));

    drop(api);
    ws.unset("REST_ENDPOINT").unset("AWS_ACCESS_KEY_ID").unset("AWS_SECRET_ACCESS_KEY").remove("print");
    ws.write("secret", "").tfwasm(&["test"]).succeeds().says("against its recording");
}
