//! Headers, sessions and tokens: where each goes, and how it is renewed.

use std::fs;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tfwasm_tests::puppet::{aliased, send, step, under, with};
use tfwasm_tests::{Api, Collection, Core, Reply, Request, Value, Workspace, json, under_both};

under_both!(aliases_keep_accounts_apart_and_credentials_rotate);

/// Answers with the credentials that it was sent, or redirects to `?to=`.
fn mirror(request: &Request) -> Reply {
    if let Some(target) = request.param("to") {
        return Reply::status(307).header("location", target);
    }
    let names = ["authorization", "x-api-key", "x-tenant", "x-session"];
    Reply::text(200, names.iter().filter_map(|name| request.header(name)).collect::<Vec<_>>().join(", "))
}

fn count(api: &Api, line: &str) -> usize {
    api.log().iter().filter(|logged| *logged == line).count()
}

/// Ten cases that run side by side.
fn ten(name: &str, case: Value) -> Value {
    (0..10).map(|index| (format!("{name}{index}"), case.clone())).collect()
}

#[test]
fn each_kind_of_credential_goes_only_to_its_origins() {
    let (api, sibling, stranger) = (Api::start(mirror), Api::start(mirror), Api::start(mirror));
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").puppet("keyed", json!({ "token": { "header": "X-Api-Key", "prefix": "key=" } }));
    ws.puppet("basic", json!({})).puppet("bare", json!({}));
    ws.envs(["KEYED", "BASIC", "BARE"].map(|plugin| (format!("{plugin}_ENDPOINT"), api.url())));
    ws.envs([("KEYED_TOKEN", "from-env\n"), ("BASIC_USERNAME", "al"), ("BASIC_PASSWORD", "pö:ss")]);
    ws.envs([("PUPPET_TOKEN", "unused"), ("BARE_TOKEN", "unused")]);
    let (api_url, sibling_url, stranger_url) = (api.url(), sibling.url(), stranger.url());
    let hcl = format!(
        r#"provider "wasm" {{
          puppet {{
            endpoint = "{api_url}"
            auth {{
              token   = "written"
              headers = {{ X-Tenant = "acme" }}
              hosts   = ["{sibling_url}"]
            }}
            sandbox {{ allow_hosts = ["http://127.0.0.1:*"] }}
          }}
          bare {{
            auth {{}}
          }}
        }}"#
    );
    let own = json!({ "headers": { "Authorization": "Own signature" } });
    let cases = ws.cases(
        &hcl,
        json!({
            "endpoint": send("GET a"),
            "sibling": send(&format!("GET {sibling_url}")),
            "to_sibling": send(&format!("GET a?to={sibling_url}")),
            "stranger": send(&format!("GET {stranger_url}")),
            "to_stranger": send(&format!("GET a?to={stranger_url}")),
            "own_to_stranger": with(send(&format!("GET a?to={stranger_url}")), own),
            "anonymous": with(send("GET a"), json!({ "anonymous": true })),
            "keyed.token": send("GET a"),
            "basic.password": send("GET a"),
            "bare.none": send("GET a"),
        }),
    );
    for (case, sent) in [
        ("endpoint", "Bearer written, acme"),
        ("sibling", "Bearer written, acme"),
        ("to_sibling", "Bearer written, acme"),
        ("stranger", ""),
        ("to_stranger", ""),
        ("own_to_stranger", ""),
        ("anonymous", ""),
        ("keyed.token", "key=from-env"),
        ("basic.password", "Basic YWw6cMO2OnNz"),
        ("bare.none", ""),
    ] {
        assert_eq!(cases.result(case)["body"], sent, "{case}");
    }
}

#[test]
fn a_suggested_endpoint_gets_credentials_only_if_a_grant_names_it() {
    // As the proxy, this server answers for any name, and none is looked up.
    let proxy = Api::start(mirror);
    let ws = Workspace::new(Core::Terraform);
    ws.puppet("puppet", json!({ "endpoint": { "default": "http://api.localhost" } }));
    ws.env("PUPPET_TOKEN", "from-env").env("HTTP_PROXY", proxy.url());
    let granting = |origin: &str| format!("sandbox {{ allow_hosts = [\"http://{origin}\"] }}");
    let cases = ws.cases_apart(&[
        ("named", granting("api.localhost"), send("GET a")),
        ("wildcard", granting("*.localhost"), send("GET a")),
    ]);
    assert_eq!(cases.result("named")["body"], "Bearer from-env");
    assert_eq!(cases.result("wildcard")["body"], "");
}

/// Issues numbered sessions at `/login`, of which only the last is good, until `/expire` is called.
fn sessions(seconds: Option<u64>) -> Api {
    let (issued, expired) = (AtomicUsize::new(0), AtomicUsize::new(0));
    Api::start(move |request| {
        let current = issued.load(SeqCst);
        let is_good =
            request.header("x-session") == Some(&format!("session-{current}")) && expired.load(SeqCst) < current;
        match &*request.path {
            "/login" if request.json()["passphrase"] != "open sesame" => Reply::text(401, "wrong passphrase"),
            "/login" => {
                let session = format!("session-{}", issued.fetch_add(1, SeqCst) + 1);
                let granted = json!({ "session": session, "seconds": seconds, "data": { "project": 7 } });
                Reply::json(200, granted).after(Duration::from_millis(200))
            }
            "/quiet" if !is_good => Reply::text(200, "logged out"),
            _ if !is_good || request.path == "/never" => Reply::text(401, "who are you?"),
            "/expire" => {
                expired.store(current, SeqCst);
                Reply::status(204)
            }
            _ => Reply::text(200, current.to_string()),
        }
    })
}

fn logging_in(api: &Api, passphrase: &str) -> String {
    format!("provider \"wasm\" {{\n puppet {{\n endpoint = \"{}\"\n passphrase = \"{passphrase}\"\n}}\n}}", api.url())
}

#[test]
fn parallel_calls_share_one_login_and_one_renewal() {
    let (api, unused) = (sessions(None), Api::start(mirror));
    let ws = Workspace::new(Core::Terraform);
    ws.puppet("puppet", json!({ "login": true })).puppet("unused", json!({ "login": true }));
    ws.puppet("other", json!({})).env("UNUSED_ENDPOINT", unused.url()).env("OTHER_ENDPOINT", api.url());
    let after = |name: &str, indices: usize, steps| {
        let earlier: Vec<_> = (0..indices).map(|index| format!("wasm_puppet_run.{name}{index}")).collect();
        json!({ "steps": steps, "depends_on": earlier })
    };
    let others = json!({
        "expire0": after("early", 10, json!([send("GET expire")])),
        "quiet0": after("late", 10, json!([send("GET expire"), send("GET quiet"), step("session", ())])),
        "never": after("quiet", 1, send("POST never")),
        "other.request": after("early", 10, send("GET other")),
        "other.session": after("early", 10, step("session", ())),
    });
    let rounds = with(ten("early", send("GET early")), ten("late", after("expire", 1, send("POST late"))));
    let cases = ws.cases(&logging_in(&api, "open sesame"), with(rounds, others));

    for index in 0..10 {
        assert_eq!(cases.result(&format!("early{index}"))["body"], "1");
        assert_eq!(cases.result(&format!("late{index}"))["body"], "2");
    }
    assert_eq!(*cases.result("quiet0"), json!({ "project": 7 }));
    cases.failed("never", &["/never answered 401 Unauthorized: who are you?"]);
    assert_eq!(["POST /login", "GET /quiet", "POST /never"].map(|line| count(&api, line)), [4, 2, 2]);
    cases.failed("other.request", &["401"]);
    cases.failed("other.session", &["There is no session"]);
    assert_eq!(unused.log(), [""; 0]);
    assert!(!ws.read("terraform.tfstate").contains("session-"));
}

#[test]
fn a_session_is_renewed_before_it_expires_and_a_wrong_password_is_tried_once() {
    let api = sessions(Some(1));
    let ws = Workspace::new(Core::Terraform);
    ws.puppet("puppet", json!({ "login": true }));
    let cases = json!({ "slow": [send("GET a"), step("sleep", 1000), send("GET a")] });
    assert_eq!(ws.cases(&logging_in(&api, "open sesame"), cases).result("slow")["body"], "2");
    let lines: Vec<_> = api.take_requests().iter().map(Request::line).collect();
    assert_eq!(lines, ["POST /login", "GET /a", "POST /login", "GET /a"]);

    let latecomers = ten("late", json!([step("sleep", 500), send("GET a")]));
    let cases = ws.cases(&logging_in(&api, "a mistake"), with(ten("early", send("GET a")), latecomers));
    for case in ["early0", "early9", "late0", "late9"] {
        cases.failed(case, &["Login failed: POST", "401 Unauthorized: wrong passphrase"]);
    }
    assert_eq!(api.log(), ["POST /login"]);
}

#[test]
fn a_login_that_outlasts_one_call_is_taken_up_by_the_next() {
    let first = Mutex::new(Some(Reply::stall()));
    let api = Api::start(move |request| match &*request.path {
        "/login" => first.lock().unwrap().take().unwrap_or(Reply::json(200, json!({ "session": "second" }))),
        "/stalled" => Reply::text(200, if first.lock().unwrap().is_none() { "ready" } else { "not yet" }),
        _ => mirror(request),
    });
    let ws = Workspace::new(Core::Terraform);
    ws.puppet("puppet", json!({ "login": true }));
    let until_stalled = json!({ "do": "poll", "url": "stalled", "anonymous": true });
    let cases = ws.cases(
        &logging_in(&api, "open sesame"),
        json!({
            "warm": step("settings", ()),
            "hasty": { "steps": send("GET a"), "timeouts": { "create": "3s" }, "depends_on": ["wasm_puppet_run.warm"] },
            "patient": [until_stalled, send("GET a")],
        }),
    );
    cases.failed("hasty", &["timed out after 3s"]);
    assert_eq!(cases.result("patient")["body"], "second");
}

#[test]
fn oauth2_tokens_and_token_files_are_renewed_when_turned_down() {
    let issued = Arc::new(AtomicUsize::new(0));
    let counted = issued.clone();
    let issuer = Api::start(move |request| {
        let in_header = request.header("authorization") == Some("Basic Y2k6cyUyNmNyZXQ=");
        let in_form =
            request.form("client_id").zip(request.form("client_secret")) == Some(("ci".into(), "s&cret".into()));
        match (&*request.path, in_header, in_form) {
            ("/header", true, _) => Reply::json(
                200,
                json!({ "access_token": format!("t{}", counted.fetch_add(1, SeqCst)), "expires_in": 3600 }),
            ),
            ("/form", _, true) => Reply::json(200, json!({ "access_token": "by-form" })),
            _ => Reply::json(401, json!({ "error": "invalid_client", "error_description": "unknown client" })),
        }
    });
    let ws = Workspace::new(Core::Terraform);
    let file = ws.path("token.txt");
    let api = Api::start(move |request| match request.header("authorization") {
        Some("Bearer t0") => Reply::status(401),
        Some("Bearer stale") => fs::write(&file, "fresh\n").map(|()| Reply::status(401)).unwrap(),
        _ => mirror(request),
    });
    ws.write("token.txt", "\u{feff}stale\r\n").write("empty.txt", "\n").write("notes.txt", "# a token\nabc\n");
    let oauth2 = |path: &str| {
        let client =
            "client_id = \"ci\"\n client_secret = \"s&cret\"\n scopes = [\"a\", \"b\"]\n params = { audience = \"x\" }";
        format!("oauth2 {{\n token_url = \"{}/{path}\"\n {client}\n}}", issuer.url())
    };
    let token_file = |name: &str| format!("token_file = \"{name}.txt\"");
    let blocks = [
        ("header", oauth2("header")),
        ("form", oauth2("form")),
        ("wrong", oauth2("wrong")),
        ("file", token_file("token")),
        ("empty", token_file("empty")),
        ("notes", token_file("notes")),
    ];
    let alias = |(name, auth): &(&str, String)| aliased(name, &format!("auth {{\n {auth}\n}}"));
    let case = |name: &str| under(name, send("POST a"));
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url());
    let singles = blocks.iter().map(|(name, _)| (*name, case(name))).collect();
    let cases = ws.cases(&blocks.iter().map(alias).collect::<String>(), with(singles, ten("header", case("header"))));

    (0..10).for_each(|index| assert_eq!(cases.result(&format!("header{index}"))["body"], "Bearer t1"));
    assert_eq!(issued.load(SeqCst), 2);
    let asked = issuer.requests().into_iter().find(|request| request.path == "/header").unwrap();
    assert_eq!(asked.text(), "grant_type=client_credentials&scope=a+b&audience=x");
    assert_eq!(cases.result("form")["body"], "Bearer by-form");
    assert!(!cases.failed("wrong", &["No OAuth2 token was issued", "unknown client"]).contains("may exist"));
    assert_eq!(cases.result("file")["body"], "Bearer fresh");
    cases.failed("empty", &["empty.txt cannot be used: it is empty"]);
    cases.failed("notes", &["notes.txt cannot be used: it has more than one line"]);
}

#[test]
fn a_token_that_another_resource_makes_is_waited_for() {
    let api = Api::start(mirror);
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url()).env("PUPPET_TOKEN", "unused");
    let hcl = aliased("late", "auth { token = terraform_data.token.output }")
        + r#"resource "terraform_data" "token" { input = "made-in-apply" }"#;
    let cases = ws.cases(&hcl, json!({ "call": under("late", send("GET a")) }));
    assert_eq!(cases.result("call")["body"], "Bearer made-in-apply");
    assert_eq!(api.log(), ["GET /a"]);
}

fn aliases_keep_accounts_apart_and_credentials_rotate(core: Core) {
    let accounts = [Collection::new("/shelves"), Collection::new("/shelves")];
    let season = Arc::new(Mutex::new("spring"));
    let (served, current) = (accounts.clone(), season.clone());
    let api = Api::start(move |request| {
        let token = |account| format!("Bearer {}-{account}", current.lock().unwrap());
        let account = (0..2).find(|account| request.header("authorization") == Some(&token(*account)));
        account.map_or(Reply::status(401), |account| served[account].handle(request))
    });
    let ws = Workspace::new(core);
    let account = |index| {
        format!(
            r#"provider "wasm" {{
              alias = "account{index}"
              inventory {{
                auth {{ token = "${{var.season}}-{index}" }}
              }}
            }}
            resource "wasm_inventory_shelf" "shelf{index}" {{
              provider = wasm.account{index}
              room     = "room{index}"
            }}
            "#
        )
    };
    ws.plugin("inventory").env("INVENTORY_ENDPOINT", api.url()).env("TF_VAR_season", "spring");
    ws.config(format!("variable \"season\" {{}}\n{}{}", account(0), account(1))).apply();
    for (index, account) in accounts.iter().enumerate() {
        assert_eq!(account.all(), [json!({ "id": "1", "room": format!("room{index}"), "slots": 10 })]);
    }
    assert!(!ws.read("terraform.tfstate").contains("spring"));

    *season.lock().unwrap() = "autumn";
    ws.env("TF_VAR_season", "autumn").assert_empty_plan();
    ws.destroy();
    assert!(accounts.iter().all(|account| account.all().is_empty()));
}
