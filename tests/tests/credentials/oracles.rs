//! Nothing that depends on a secret reaches a guest, so it cannot test a guess at one.

use crate::{auth, private, provider};
use serde_json::Value;
use tfwasm_tests::puppet::{send, step, under, with};
use tfwasm_tests::{Api, Core, Reply, Workspace, json};

const THEIRS: &str = "their-token-0123456789abcdef";
const PASSWORD: &str = "our-weak-password";

/// The start of another plugin's token, all of it, and the password that the host holds for this one.
fn guesses() -> String {
    format!("{} {THEIRS} {PASSWORD}", &THEIRS[..20])
}

fn beside_another_plugin(api: &Api, lines: &str, steps: Value) -> tfwasm_tests::puppet::Cases {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("spy").plugin("puppet").env("SPY_ENDPOINT", api.url());
    let ours = auth(&format!("username = \"al\"; password = \"{PASSWORD}\""));
    let theirs = auth(&format!("token = \"{THEIRS}\""));
    let hcl = format!("provider \"wasm\" {{\n spy {{\n {ours} {lines}\n}}\n puppet {{\n {theirs}}}\n}}");
    ws.cases(&hcl, json!({ "spy.guess": steps }))
}

#[test]
fn the_last_words_of_a_crashed_login_go_to_the_user_alone() {
    let api = Api::start(|_| Reply::status(204));
    let login = format!("login = jsonencode([{}])", step("crash", format!("I guess {}", guesses())));
    let cases = beside_another_plugin(&api, &login, json!([step("session", ()), send("GET a")]));
    let told = json!({ "error": "login failed: the step did not run to its end" });
    assert_eq!(cases.result("spy.guess")["steps"], json!([told, told]));

    // The puppet's login crashes on a reply that is not JSON.
    let ws = Workspace::new(Core::Terraform);
    ws.puppet("puppet", json!({ "login": true })).env("PUPPET_ENDPOINT", api.url());
    let cases = ws.cases("", json!({ "call": send("GET a") }));
    cases.failed("call", &["Login failed: the plugin crashed", "valid JSON"]);
}

#[test]
fn a_failure_a_redirect_and_private_bytes_treat_right_and_wrong_guesses_alike() {
    let other = Api::start(|request| Reply::text(200, request.header("x-guess").unwrap_or("dropped")));
    let target = other.url();
    let api = Api::start(move |request| match &*request.path {
        "/away" => Reply::status(307).header("location", &target),
        _ => Reply::text(400, request.text()),
    });
    let steps = json!([
        with(send("POST echo"), json!({ "body": guesses() })),
        with(send("GET away"), json!({ "headers": { "X-Guess": guesses() } })),
    ]);
    let cases = beside_another_plugin(&api, &format!("sandbox {{ allow_hosts = [\"{}\"] }}", other.url()), steps);
    let seen = &cases.result("spy.guess")["steps"];
    assert!(seen[0]["error"].as_str().unwrap().ends_with(&guesses()), "{seen}");
    assert_eq!(seen[1]["body"], guesses());
    assert!(!private(&cases, "spy.guess").contains("[redacted]"));
    // What the user reads is still cleared of them.
    assert!(cases.outcome.warnings().iter().any(|text| text.contains("[redacted] [redacted] [redacted]")));
}

#[test]
fn a_write_that_a_third_party_redirects_gets_no_credentials() {
    let handler = |request: &tfwasm_tests::Request| match request.param("to") {
        Some(target) => Reply::status(307).header("location", target),
        None => Reply::text(200, format!("{} {}", request.header("authorization").unwrap_or("none"), request.query)),
    };
    let (api, third) = (Api::start(handler), Api::start(handler));
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url());
    let lines =
        auth(r#"token = "t0ken"; query = { k = "k3y" }"#) + r#"sandbox { allow_hosts = ["http://127.0.0.1:*"] }"#;
    let (api, third) = (api.url(), third.url());
    let case = |line: String| under("a", send(&line));
    let by_client = |method: &str| {
        let first = with(send(&format!("{method} {third}?to={api}")), json!({ "follow": false, "any_status": true }));
        under("a", json!([first, send(&format!("{method} {api}"))]))
    };
    let cases = ws.cases(
        &provider("a", "puppet", &lines),
        json!({
            "write_by_client": by_client("DELETE"),
            "read_by_client": by_client("GET"),
            "write": case(format!("DELETE {third}?to={api}")),
            "round_trip": case(format!("POST ?to={third}?to={api}")),
            "twice": case(format!("POST {third}?to={api}?to=/")),
            "read": case(format!("GET {third}?to={api}")),
            "moved": case("POST a?to=/a/".into()),
        }),
    );
    ["write", "write_by_client", "round_trip", "twice"]
        .iter()
        .for_each(|case| assert_eq!(cases.result(case)["body"], "none ", "{case}"));
    ["read", "read_by_client", "moved"]
        .iter()
        .for_each(|case| assert_eq!(cases.result(case)["body"], "Bearer t0ken k=k3y", "{case}"));
}
