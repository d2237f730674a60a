//! No secret reaches a log, a diagnostic or private state, even when the server and the plugin repeat it.

use crate::{MARK, private};
use base64::{Engine, prelude::BASE64_STANDARD};
use tfwasm_tests::puppet::{send, step, with};
use tfwasm_tests::{Api, Core, Reply, Workspace, json, under_both};

under_both!(secrets_stay_out_of_all_that_is_written);

/// Each request's headers and body, escaped as the path says.
fn echo(request: &tfwasm_tests::Request) -> Reply {
    let headers = ["authorization", "x-key", "x-session"].iter().filter_map(|name| request.header(name));
    let heard = headers.chain([&*request.text()]).collect::<Vec<_>>().join(" ");
    let each = |escape: fn(u32) -> String| -> String {
        heard.chars().map(|c| if c.is_ascii_alphanumeric() { c.into() } else { escape(c.into()) }).collect()
    };
    match &*request.path {
        "/login" => Reply::json(200, json!({ "session": "Zebra-session", "heard": heard })),
        "/token" => Reply::json(200, json!({ "access_token": "Zebra-access" })),
        "/issue" => Reply::text(200, "Zebra \"issued\" <key>"),
        "/json" => Reply::json(400, json!({ "message": heard })),
        "/html" => Reply::text(400, each(|code| format!("&#{code};"))),
        "/unicode" => Reply::text(400, each(|code| format!("\\u{code:04x}"))),
        "/url" => Reply::status(303).header("location", format!("/{}", each(|code| format!("%{code:02x}")))),
        "/cut" => Reply::text(400, format!("{}... is not valid", &heard[..30])),
        "/long" => Reply::text(400, format!("{} {heard}", "x".repeat(480))),
        _ => Reply::text(200, heard),
    }
}

fn secrets_stay_out_of_all_that_is_written(core: Core) {
    let api = Api::start(echo);
    let ws = Workspace::new(core);
    ws.puppet("puppet", json!({ "login": true })).puppet("basic", json!({})).puppet("oauth", json!({}));
    ws.envs(["PUPPET", "BASIC", "OAUTH"].map(|plugin| (format!("{plugin}_ENDPOINT"), api.url())));
    ws.envs([("BASIC_USERNAME", "al"), ("BASIC_PASSWORD", "Zebra-password"), ("PGPASSWORD", "Zebra-variable")]);
    let secrets = json!({
        "token": "Zebra-token/0123456789+0123456789=",
        "header": "Zebra <header> & 'more'",
        "setting": "Zebra \"setting\"\\",
        "client": "Zebra client&secret",
        "input": "Zebra's first line of a key\nZebra's second line of a key",
    });
    ws.write("secrets.json", secrets.to_string()).env("TF_LOG", "TRACE").env("TF_LOG_PATH", ws.outside("log"));
    let hcl = format!(
        r#"locals {{ secret = jsondecode(file("secrets.json")) }}
        provider "wasm" {{
          puppet {{
            passphrase = local.secret.setting
            auth {{
              token   = local.secret.token
              headers = {{ X-Key = local.secret.header }}
            }}
            sandbox {{ allow_env = ["PG*"] }}
          }}
          oauth {{
            auth {{
              oauth2 {{
                token_url     = "{}/token"
                client_id     = "ci"
                client_secret = local.secret.client
              }}
            }}
          }}
        }}"#,
        api.url()
    );
    let learn = [send("GET echo"), step("settings", ()), step("environment", ()), send("GET issue"), step("keep", ())];
    let telling = |last: &[&str]| {
        let steps: Vec<_> = learn.iter().cloned().chain(last.iter().map(|what| step(what, ()))).collect();
        json!({ "steps": steps, "secret": "${local.secret.input}" })
    };
    let by_server = ["json", "html", "unicode", "url", "cut", "long"];
    let by_plugin = json!({
        "succeeds": telling(&["tell"]),
        "fails": telling(&["checkpoint", "tell", "fail"]),
        "panics": telling(&["checkpoint", "tell", "panic"]),
        "guesses": with(send("GET cut"), json!({ "any_status": true })),
        "basic.echo": send("GET json"),
        "oauth.echo": send("GET json"),
    });
    let failing = by_server.iter().map(|name| (*name, send(&format!("POST {name}")))).collect();
    let cases = ws.cases(&hcl, with(failing, by_plugin));

    for name in by_server.into_iter().chain(["fails", "panics", "basic.echo", "oauth.echo"]) {
        cases.failed(name, &["[redacted]"]);
    }
    // What the plugin is told must not show which guess at a token's start was right.
    assert!(!cases.result("guesses")["failure"].as_str().unwrap().contains("[redacted]"));
    let log = ws.read(ws.outside("log"));
    assert!(log.contains("login: logged in") && cases.outcome.warnings().iter().any(|text| text.contains("I know")));
    for (place, text) in [
        ("the log", log),
        ("the output", cases.outcome.stdout.clone() + &cases.outcome.stderr),
        ("private state", private(&cases, "succeeds") + &private(&cases, "panics")),
    ] {
        assert!(text.contains("I know [redacted]"), "{place}");
        let basic = BASE64_STANDARD.encode("al:Zebra-password");
        assert_eq!(text.lines().find(|line| line.contains(MARK) || line.contains(&basic)), None, "{place}");
    }
    assert_eq!(cases.instance("panics").unwrap()["attributes"]["issued"], "Zebra \"issued\" <key>");
}
