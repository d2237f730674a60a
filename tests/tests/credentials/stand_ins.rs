//! Login steps that use secrets without seeing them.

use crate::{MARK, auth, block, provider, tokens};
use base64::{Engine, prelude::BASE64_STANDARD};
use ring::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair};
use std::sync::LazyLock;
use tfwasm_tests::puppet::{send, step, under, with};
use tfwasm_tests::servers::Vault;
use tfwasm_tests::{Api, Core, Reply, Value, Workspace, artifacts, json};

/// Needs escaping in every place.
const ODD: &str = r#"Zebra "ö" <a&b=c>/+%41\"#;

fn logging_in(steps: Value) -> String {
    format!("login = jsonencode({steps})\n")
}

#[test]
fn a_secret_is_escaped_for_its_place_and_goes_nowhere_else() {
    let (other, ws) = (Api::start(|_| Reply::status(204)), Workspace::new(Core::Terraform));
    let away = other.url();
    let api = Api::start(move |request| match &*request.path {
        "/away" => Reply::status(307).header("location", &away),
        _ => Reply::status(204),
    });
    let spy = std::fs::read(artifacts::plugin("spy")).unwrap();
    ws.write("plugins/spy.wasm", artifacts::patched(&spy, "SPARE_NAME", "auth.token")).write("token", "Zebra-oidc");
    ws.env("SPY_ENDPOINT", api.url()).envs([("CLOUD_PASSPHRASE", ODD), ("CLOUD_PIN", "Zebra-pin")]);
    let mark = "tfwasm--passphrase--";
    let body = |path: &str, kind: &str, body: String| {
        with(send(&format!("POST {path}")), json!({ "body": body, "headers": { "Content-Type": kind } }))
    };
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("al:{mark}")));
    let headers = json!({ "Authorization": basic, "X-Pin": "tfwasm--CLOUD_PIN-- tfwasm--auth.token--" });
    let everywhere = json!([
        with(send(&format!("GET url/{mark}?p={mark}")), json!({ "headers": headers })),
        body("json", "application/json", json!({ "p": mark }).to_string()),
        body("form", "application/x-www-form-urlencoded", format!("p={mark}")),
        body("xml", "text/xml; charset=utf-8", format!("<p>{mark}</p>")),
    ]);
    let grants = format!("sandbox {{\n allow_env = [\"CLOUD_*\"]\n allow_hosts = [\"{}\"]\n}}", other.url());
    let logins = [
        ("all", everywhere),
        ("elsewhere", json!([send(&format!("GET {}/{mark}", other.url()))])),
        ("redirected", json!([body("away", "text/plain", mark.into())])),
    ];
    let alias = |(name, steps): &(&str, Value)| {
        provider(name, "spy", &(logging_in(steps.clone()) + &auth("token_file = \"token\"") + &grants))
    };
    let steps = json!([step("session", ()), send("GET plain"), body("later", "text/plain", mark.into())]);
    let all = logins.iter().map(|(name, _)| (format!("spy.{name}"), under(name, steps.clone()))).collect();
    let cases = ws.cases(&logins.iter().map(alias).collect::<String>(), all);

    let got = |path: &str| api.requests().into_iter().find(|request| request.path.starts_with(path)).unwrap();
    assert_eq!([got("/url").decoded_segments()[1].clone(), got("/url").param("p").unwrap()], [ODD; 2]);
    let basic = format!("Basic {}", BASE64_STANDARD.encode(format!("al:{ODD}")));
    assert_eq!(
        [got("/url").header("authorization"), got("/url").header("x-pin")],
        [Some(&*basic), Some("Zebra-pin Zebra-oidc")]
    );
    assert_eq!((got("/json").json(), got("/form").form("p").unwrap()), (json!({ "p": ODD }), ODD.into()));
    assert_eq!(got("/xml").text(), r"<p>Zebra &quot;ö&quot; &lt;a&amp;b=c&gt;/+%41\</p>");
    assert_eq!(got("/plain").header("authorization"), None);

    let error = |case: &str, step: usize| cases.result(case)["steps"][step]["error"].to_string();
    assert!(error("spy.all", 2).contains("stand-in for passphrase, which works only in the login step"));
    for case in ["spy.elsewhere", "spy.redirected"] {
        assert!(error(case, 0).contains(&format!("{} is not the endpoint", other.url())), "{}", error(case, 0));
    }
    assert_eq!(other.log(), [""; 0]);
    let around = &cases.result("spy.all")["around"];
    assert_eq!(around["settings"]["passphrase"], mark);
    assert_eq!(around["stand_ins"], json!([null, null, "tfwasm--auth.token--"]));
    assert!(!ws.read("terraform.tfstate").contains(MARK));
}

#[test]
fn the_users_block_can_hide_a_setting_from_a_plugin_that_is_already_built() {
    let api = Api::start(|request| match &*request.path {
        "/login" if request.json()["passphrase"] == ODD => Reply::json(200, json!({ "session": "granted" })),
        "/login" => Reply::status(401),
        _ => Reply::text(200, request.header("x-session").unwrap_or_default()),
    });
    let ws = Workspace::new(Core::Terraform);
    ws.puppet("puppet", json!({ "login": true })).env("PUPPET_ENDPOINT", api.url());
    let hiding = |secret: &str| format!("passphrase = {secret:?}\n") + &auth("stand_ins = [\"passphrase\"]");
    let cases = ws.cases_apart(&[
        ("right", hiding(ODD), json!([send("GET a"), step("settings", ())])),
        ("wrong", hiding("Zebra-wrong"), send("GET a")),
    ]);
    assert_eq!(cases.result("right")["passphrase"], "tfwasm--passphrase--");
    cases.failed("wrong", &["Login failed: POST", "The login was sent with passphrase, and turned down"]);
}

/// With the user `al`, who may keep secrets.
static VAULT: LazyLock<Vault> = LazyLock::new(|| {
    let vault = Vault::start();
    vault.post("sys/auth/userpass", json!({ "type": "userpass" }));
    let policy = r#"path "secret/*" { capabilities = ["create", "read", "update", "delete", "list"] }"#;
    vault.post("sys/policies/acl/keeper", json!({ "policy": policy }));
    vault
});

/// Applies 20 objects as a new user, and plans, with one login for each process that makes requests.
fn twenty_objects_cost_one_login(ws: &Workspace, user: &str) {
    VAULT.post(&format!("auth/userpass/users/{user}"), json!({ "password": ODD, "token_policies": ["keeper"] }));
    let count = |part: String| VAULT.paths().iter().filter(|path| path.contains(&part)).count();
    ws.env("TF_LOG", "trace").apply().says("20 added").lacks(MARK);
    let reads = count(format!("secret/{user}/"));
    ws.assert_empty_plan().lacks(MARK);
    assert_eq!((count(format!("login/{user}")), count(format!("secret/{user}/")) - reads), (2, 20));
    assert!(!ws.unset("TF_LOG").read("terraform.tfstate").contains(MARK));
}

#[test]
fn vault_accepts_a_login_that_the_block_describes_for_rest() {
    let ws = Workspace::new(Core::Terraform);
    let login = r#"path = "auth/userpass/login/{username}"; token = "/auth/client_token"
                   body = jsonencode({ password = "{password}" })"#;
    let lines = format!(r#"username = "bo"; password = file("password"); {}"#, block("login", login));
    ws.plugin("rest").env("REST_ENDPOINT", &VAULT.url).write("password", ODD).config(
        block("provider \"wasm\"", &block("rest", &auth(&lines)))
            + r#"resource "wasm_rest_object" "each" {
                   count             = 20
                   path              = "/secret/bo"
                   create            = { method = "PUT", path = "/secret/bo/{id}" }
                   body              = { id = "s${count.index}" }
                   response_envelope = "data"
                 }"#,
    );
    twenty_objects_cost_one_login(&ws, "bo");
    ws.write("password", "Zebra-wrong").plan_fails().says("invalid username or password").says("Check username");
    assert_eq!(VAULT.paths().iter().filter(|path| path.ends_with("login/bo")).count(), 3);
}

#[test]
fn an_rsa_key_signs_an_assertion() {
    VAULT.post("sys/mounts/pki", json!({ "type": "pki" }));
    let made: Value = VAULT.post("pki/keys/generate/exported", json!({ "key_type": "rsa" })).parse().unwrap();
    let pem = made["data"]["private_key"].as_str().unwrap();
    let (issuer, ws) = (tokens::issuer(), Workspace::new(Core::Terraform));
    ws.plugin("puppet").env("PUPPET_ENDPOINT", issuer.url()).write("key.pem", pem);
    let oauth2 = block("oauth2", &format!("token_url = \"{}/t\"; private_key = file(\"key.pem\")", issuer.url()));
    ws.cases_apart(&[("signed", auth(&oauth2), send("GET a"))]).result("signed");
    let key = RsaKeyPair::from_der(pem::parse(pem).unwrap().contents()).unwrap();
    let assertion = issuer.requests()[0].form("assertion").unwrap();
    assert_eq!(tokens::verified(&assertion, &RSA_PKCS1_2048_8192_SHA256, key.public_key().as_ref())[0]["alg"], "RS256");
}

#[test]
fn vault_accepts_a_login_step_with_stand_ins_and_its_recording_needs_no_password() {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("keeper").env("KEEPER_ENDPOINT", &VAULT.url).config(
        r#"resource "wasm_keeper_note" "each" {
             count  = 20
             folder = "al"
             name   = "n${count.index}"
           }"#,
    );
    ws.apply_fails().says("Set username and password in the plugin's auth block").says("KEEPER_PASSWORD");
    ws.envs([("KEEPER_USERNAME", "al"), ("KEEPER_PASSWORD", ODD)]);
    twenty_objects_cost_one_login(&ws, "al");

    ws.destroy();
    ws.edit("main.tf", "20", "1").tfwasm(&["test", "--record"]).succeeds();
    assert!(!ws.read("recording.json").contains(MARK) && !ws.read("recording.json").contains("hvs."));
    ws.unset("KEEPER_USERNAME").unset("KEEPER_PASSWORD").tfwasm(&["test"]).succeeds().says("against its recording");
}
