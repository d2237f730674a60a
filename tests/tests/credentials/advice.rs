//! A missing or rejected credential gets an error that says what was sent, and how to send it.

use crate::{auth, block};
use tfwasm_tests::puppet::{send, with};
use tfwasm_tests::{Api, Core, Reply, Workspace, json};

#[test]
fn a_401_says_what_was_sent_by_kind() {
    let (api, other) = (Api::start(|_| Reply::status(401)), Api::start(|_| Reply::status(403)));
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").puppet("bare", json!({})).puppet("reader", json!({ "wants": { "env": ["CLOUD_*"] } }));
    ws.envs(["PUPPET", "BARE", "READER"].map(|plugin| (format!("{plugin}_ENDPOINT"), api.url())));
    ws.envs([("PUPPET_TOKEN", "t0ken"), ("CLOUD_API_KEY", "k3y")]);
    let cases = ws.cases(
        &block("provider \"wasm\"", &block("puppet", r#"sandbox { allow_hosts = ["http://127.0.0.1:*"] }"#)),
        json!({
            "token": send("GET a"),
            "elsewhere": send(&format!("GET {}", other.url())),
            "anonymous": with(send("GET a"), json!({ "anonymous": true })),
            "bare.none": send("GET a"),
            "reader.withheld": send("GET a"),
        }),
    );
    cases.failed("token", &["sent with the token from PUPPET_TOKEN in the header Authorization"]);
    cases.failed("elsewhere", &[&format!("no credentials, since {} is not an endpoint", other.url()), "hosts"]);
    cases.failed("anonymous", &["plugin chose to send this request with no credentials"]);
    assert!(!cases.failed("bare.none", &["sent with no credentials. Set token", "BARE_TOKEN"]).contains("allow_env"));
    cases.failed("reader.withheld", &["sent with no credentials", r#"allow_env = ["CLOUD_*"]"#]);
}

#[test]
fn a_mistake_in_a_scheme_names_its_remedy() {
    let hmac = |lines: &str| block("hmac", &format!(r#"key = "k3y"; {lines}"#));
    let oauth2 = |lines: &str| block("oauth2", &format!(r#"token_url = "http://127.0.0.1:1"; {lines}"#));
    let signing = r#"message = "{url}"; headers = { S = "{signature}" }"#;
    let mistakes = [
        (block("aws", r#"service = "s3"; region = "r""#), "no access_key_id. Write it there, or set AWS_ACCESS_KEY_ID"),
        (block("aws", r#"service = "s3""#) + r#"token = "t0ken""#, "a token and an AWS signature would both go"),
        (hmac(""), "needs a message"),
        (hmac(r#"message = "{verb}""#), "cannot hold {verb}; it can hold url, path"),
        (hmac(r#"message = "{url}""#), "with {signature} in one of the values"),
        (hmac(&format!(r#"{signing}; key_encoding = "hex""#)), "is not hex"),
        (oauth2(r#"client_id = "ci""#), "one of client_secret, private_key and assertion_file"),
        (oauth2(r#"private_key = "robot.pem""#), r#"as with file("key.pem")"#),
        (r#"headers = { X-Key = "{token}" }"#.into(), "but no token is set"),
        (r#"stand_ins = ["passphrase"]"#.into(), "for a login step, and the plugin has none"),
        (r#"token_command = []; hosts = ["a.test"]"#.into(), "must name a program"),
        (block("login", r#"path = "login"; token = "/t""#), "is the endpoint set?"),
    ];
    let names: Vec<_> = (0..mistakes.len()).map(|index| format!("m{index}")).collect();
    let cases = names.iter().zip(&mistakes).map(|(name, (lines, _))| (&**name, auth(lines), json!([])));
    let errors = Workspace::new(Core::Terraform).plugin("puppet").cases_apart(&Vec::from_iter(cases)).outcome.errors();
    for (name, (_, remedy)) in names.iter().zip(mistakes) {
        let is_its = |error: &String| {
            error.contains(&format!("].{name},")) && error.to_lowercase().contains(&remedy.to_lowercase())
        };
        assert!(errors.iter().any(is_its), "{remedy}: {errors:#?}");
    }
}
