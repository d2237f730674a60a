//! A misbehaving plugin costs one diagnostic, and reaches only what it was granted.

use std::sync::Barrier;
use tfwasm_tests::puppet::{send, step, with};
use tfwasm_tests::{Api, Core, Reply, Workspace, json, under_both};

under_both!(each_misbehaviour_costs_one_diagnostic);

fn each_misbehaviour_costs_one_diagnostic(core: Core) {
    let forbidden = Api::start(|_| Reply::status(200));
    let elsewhere = forbidden.url();
    let api = Api::start(move |request| match &*request.path {
        "/away" => Reply::status(307).header("location", &elsewhere),
        _ => Reply::status(201),
    });
    let (inventory, shelves) = Api::crud("/shelves");
    let ws = Workspace::new(core);
    ws.plugin("puppet").plugin("inventory").puppet("slow", json!({})).write("private.txt", "private");
    ws.env("INVENTORY_ENDPOINT", inventory.url()).env("DEPLOY_NOTE", "private");
    ws.env("TF_LOG_PROVIDER", "TRACE").env("TF_LOG_PATH", ws.outside("log"));
    let hcl = format!(
        r#"provider "wasm" {{
          puppet {{
            endpoint = "{}"
            sandbox {{ write_dirs = ["out"] }}
          }}
          slow {{
            sandbox {{ max_cpu = "300ms" }}
          }}
        }}
        resource "wasm_inventory_shelf" "neighbour" {{
          count = 9
          room  = "r${{count.index}}"
        }}"#,
        api.url()
    );
    let (panic, checkpoint) = (step("panic", ()), step("checkpoint", ()));
    let table = [
        ("slow.loop", step("loop", ()), "it used more than 300ms of CPU time"),
        ("slow.flood", step("flood", ()), "it used more than 300ms of CPU time"),
        ("memory", step("grow", 600), "more than 512 MiB of memory; max_memory_mb"),
        ("stack", step("recurse", ()), "ran out of stack"),
        ("exit", step("exit", ()), "exited with status 1"),
        ("panic", panic.clone(), "The plugin crashed. This is a fault in the plugin"),
        ("panic_after_write", json!([send("POST made"), panic]), "/made reached the server, so the object may exist"),
        ("panic_after_checkpoint", json!([checkpoint, panic]), "is saved as tainted"),
        ("long_error", json!([checkpoint, step("fail", 20_000)]), "is saved as tainted"),
        ("ill_typed", step("answer", r#"{"id": ["a"]}"#), "id must be a string, not an array"),
        ("not_json", step("answer", "{"), "is not the expected JSON"),
        ("huge", step("answer_long", 65), "larger than the limit of 64 MiB"),
        ("vast", step("answer_long", 129), "more than the limit of 128 MiB"),
        ("deep", step("answer_deep", 100_000), "deeper than the limit of 100 levels"),
        ("host", send(&format!("GET {}", forbidden.url())), "was not sent: the plugin has no grant for"),
        ("redirect", send("GET away"), "was redirected, and not followed: the plugin has no grant for"),
        ("long_url", with(send("POST made"), json!({ "padding": 70_000 })), "URL passes the limit of 60 KiB"),
        ("tcp", step("tcp", forbidden.port()), "it tried to open a socket"),
        ("udp", step("udp", ()), "it tried to open a socket"),
        ("escape", step("open", "../private.txt"), "../private.txt: not-permitted"),
        ("environment", step("variable", "DEPLOY_NOTE"), "DEPLOY_NOTE: environment variable not found"),
        ("asleep", json!({ "steps": step("sleep", 3_600_000), "timeouts": { "create": "1s" } }), "timed out after 1s"),
    ];
    let cases = ws.cases(&hcl, table.iter().map(|(name, steps, _)| (*name, steps.clone())).collect());

    for (name, _, phrase) in &table {
        assert!(cases.failed(name, &[phrase]).len() < 20_000);
        let saved = ["panic_after_checkpoint", "long_error"].contains(name).then(|| json!("tainted"));
        assert_eq!(cases.instance(name).map(|instance| instance["status"].clone()), saved, "{name}");
    }
    assert_eq!(cases.outcome.errors().len(), table.len());
    cases.failed("panic", &["panicked at", "I know"]);
    for name in ["host", "redirect"] {
        cases.failed(name, &[&format!(r#"puppet {{ sandbox {{ allow_hosts = ["{}"] }} }}"#, forbidden.url())]);
    }
    assert_eq!(forbidden.log(), [""; 0]);
    assert_eq!(shelves.all().len(), 9);
    for index in 0..9 {
        let shelf = ws.attributes(&format!("wasm_inventory_shelf.neighbour[{index}]"));
        assert_eq!(shelves.get(shelf["id"].as_str().unwrap()).unwrap()["room"], format!("r{index}"));
    }
    assert!(ws.read(ws.outside("log")).matches("create: flood").count() < 20_000);
}

#[test]
fn functions_are_pure_whatever_the_plugin_was_granted() {
    let api = Api::start(|_| Reply::status(200));
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").write("data/a.txt", "a").env("DEPLOY_NOTE", "private").env("PUPPET_ENDPOINT", api.url());
    let config = |calls: &[(&str, tfwasm_tests::Value)]| {
        let output = |(name, steps): &(&str, _)| {
            format!("output \"{name}\" {{ value = provider::wasm::puppet_run(jsonencode([{steps}]))[0] }}\n")
        };
        let provider = r#"provider "wasm" {
          puppet {
            sandbox {
              allow_env = ["DEPLOY_*"]
              read_dirs = ["data"]
            }
          }
        }
        resource "wasm_puppet_run" "configures" { steps = "[]" }
        "#;
        ws.config(provider.to_owned() + &calls.iter().map(output).collect::<String>())
    };
    let impure = [
        ("date", step("date", ()), "it asked for the date, but this call must be pure"),
        ("random", step("random", ()), "it asked for secure random numbers"),
        ("request", send(&format!("GET {}", api.url())), "this call must be pure"),
        ("settings", step("settings", ()), "this call must be pure"),
        ("file", step("read", "data/a.txt"), "this call must be pure"),
        ("folder", step("open", "a.txt"), "no folder is open"),
    ];
    let errors = config(&impure.clone().map(|(name, steps, _)| (name, steps))).plan_fails().errors();
    assert_eq!(errors.len(), impure.len(), "{errors:?}");
    for (name, _, phrase) in impure {
        let is_its = |error: &String| error.contains(&format!("output \"{name}\"")) && error.contains(phrase);
        assert!(errors.iter().any(is_its), "{name}: {errors:?}");
    }
    assert_eq!(api.log(), [""; 0]);

    config(&[("environment", step("environment", ())), ("hash", step("hash", "a"))]).apply();
    assert_eq!(ws.output("environment"), json!({}));
    ws.assert_empty_plan();
}

/// A plugin that is called often gets instances from a pool, which has fewer slots than there are calls here.
#[test]
fn a_busy_plugin_keeps_nothing_between_calls_and_has_the_same_limits() {
    let ws = Workspace::new(Core::Terraform);
    let scribble = |mebibytes| json!([step("sleep", 200), step("scribble", mebibytes)]);
    let after = |earlier: &str, steps| json!({ "steps": steps, "depends_on": [format!("wasm_puppet_run.{earlier}")] });
    let cases = ws.plugin("puppet").cases(
        "provider \"wasm\" {\n puppet {\n sandbox { max_cpu = \"2s\" }\n}\n}",
        json!({
            "first": { "steps": scribble(1), "count": 40 },
            "busy": with(after("first", scribble(12)), json!({ "count": 40 })),
            "loop": after("busy", step("loop", ())),
            "stack": after("busy", step("recurse", ())),
            "memory": after("busy", step("grow", 600)),
            "last": with(after("busy", scribble(12)), json!({ "count": 20 })),
        }),
    );
    for (case, count) in [("first", 40), ("busy", 40), ("last", 20)] {
        (0..count).for_each(|index| assert_eq!(cases.result(&format!("{case}[{index}]")), 0));
    }
    cases.failed("loop", &["more than 2s of CPU time"]);
    cases.failed("stack", &["ran out of stack"]);
    cases.failed("memory", &["more than 512 MiB"]);
}

/// Once a function is called often, each call's instance is made before the call comes.
#[test]
fn a_busy_function_keeps_nothing_between_calls_and_has_the_same_limits() {
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").write(ws.outside("policy.toml"), r#"max_cpu = "1s""#);
    ws.env("TFWASM_POLICY", ws.outside("policy.toml"));
    let after_many = |last| {
        let run = |steps| format!("provider::wasm::puppet_run(jsonencode([{steps}]))[0]");
        let many = format!("sum([for i in range(300) : {}])", run(step("scribble", 1)));
        ws.config(format!("output \"found\" {{ value = {many} + {} }}", run(last)))
    };
    after_many(step("scribble", 12)).plan().says("found = 0\n");
    let failing = [
        (step("loop", ()), "more than 1s of CPU time"),
        (step("grow", 600), "more than 512 MiB"),
        (step("date", ()), "this call must be pure"),
        (step("panic", ()), "panicked at"),
    ];
    for (last, phrase) in failing {
        let outcome = after_many(last).plan_fails().says(phrase);
        assert_eq!(outcome.errors().len(), 1, "{outcome}");
    }
}

#[test]
fn a_large_reply_adds_to_the_memory_unless_that_is_set() {
    let api = Api::start(|request| Reply::text(200, " ".repeat(if request.path == "/large" { 4 << 20 } else { 4 })));
    let (ws, endpoint) = (Workspace::new(Core::Terraform), format!("endpoint = {:?}", api.url()));
    let grow = |path: &str| json!([send(&format!("GET {path}")), send("GET small"), step("grow", 600)]);
    let set = format!("{endpoint}\n sandbox {{ max_memory_mb = 512 }}");
    let all =
        [("large", endpoint.clone(), grow("large")), ("small", endpoint, grow("small")), ("set", set, grow("large"))];
    let cases = ws.plugin("puppet").cases_apart(&all);
    assert!(cases.instance("large").is_some(), "{}", cases.outcome);
    cases.failed("small", &["more than 512 MiB"]);
    cases.failed("set", &["more than 512 MiB"]);

    ws.write("policy.toml", "allow_hosts = [\"http://127.0.0.1:*\"]\nmax_memory_mb = 512")
        .env("TFWASM_POLICY", ws.path("policy.toml"));
    ws.cases_apart(&all[..1]).failed("large", &["more than 512 MiB"]);
}

#[test]
fn all_calls_together_have_four_gibibytes() {
    let meeting = Barrier::new(2);
    let api = Api::start(move |_| {
        meeting.wait();
        Reply::status(204)
    });
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("puppet").env("PUPPET_ENDPOINT", api.url());
    // Pages that are never touched cost nothing. The lock keeps the first call alive until the second ends.
    let (grow, meet, lock) = (step("grow", 2500), send("GET meet"), step("lock", "turn"));
    let cases = ws.cases(
        "provider \"wasm\" {\n puppet {\n sandbox { max_memory_mb = 3000 }\n}\n}",
        json!({
            "first": [grow, meet, lock],
            "second": [lock, meet, grow],
            "later": { "steps": grow, "depends_on": ["wasm_puppet_run.first"] },
        }),
    );
    cases.failed("second", &["together needed more than 4 GiB of memory; lower -parallelism"]);
    assert!(cases.result("first").is_null() && cases.result("later").is_null());
}

#[test]
fn a_grant_is_for_one_origin_and_one_plugin() {
    let (api, other) = (Api::start(|_| Reply::status(204)), Api::start(|_| Reply::status(204)));
    let ws = Workspace::new(Core::Terraform);
    let wants = json!({ "endpoint": { "default": other.url() }, "wants": { "hosts": ["http://localhost:1"] } });
    ws.plugin("puppet").puppet("eager", wants).puppet("wide", json!({}));
    ws.envs([("CLOUD_REGION", "north"), ("PUPPET_TOKEN", "puppet-token"), ("WIDE_PASSWORD", "wide-password")]);
    let hcl = format!(
        r#"provider "wasm" {{
          puppet {{
            endpoint   = "{}/v1"
            passphrase = "only for the puppet"
          }}
          wide {{
            sandbox {{
              allow_hosts = ["http://127.0.0.1:*"]
              allow_env   = ["CLOUD_*", "PUPPET_*", "WIDE_*"]
            }}
          }}
        }}"#,
        api.url()
    );
    let (port, header) = (api.port(), |name: &str| with(send("GET a"), json!({ "headers": { name: "x" } })));
    let cases = ws.cases(
        &hcl,
        json!({
            "own": send("GET own"),
            "scheme": send(&format!("GET https://127.0.0.1:{port}/")),
            "name": send(&format!("GET http://localhost:{port}/")),
            "disguise": send(&format!("GET http://127.0.0.1:{port}@127.0.0.1:{}/", other.port())),
            "host": header("Host"),
            "hop": header("Transfer-Encoding"),
            "split": with(send("GET a"), json!({ "headers": { "A": "b\r\nHost: c" } })),
            "trace": send("trace a"),
            "settings": step("settings", ()),
            "environment": step("environment", ()),
            "eager.default": send("GET a"),
            "eager.neighbour": send(&format!("GET {}", api.url())),
            "wide.any_port": send(&format!("GET {}/wide", api.url())),
            "wide.no_endpoint": send("GET a"),
            "wide.settings": step("settings", ()),
            "wide.environment": step("environment", ()),
        }),
    );
    cases.failed("scheme", &[&format!(r#"allow_hosts = ["https://127.0.0.1:{port}"]"#)]);
    cases.failed("name", &[&format!(r#"allow_hosts = ["http://localhost:{port}"]"#)]);
    cases.failed("disguise", &["cannot hold a user name or password"]);
    cases.failed("host", &["The Host header cannot be set"]);
    cases.failed("hop", &["The Transfer-Encoding header cannot be set"]);
    cases.failed("split", &["holds a line break"]);
    cases.failed("trace", &["is not allowed"]);
    let endpoint = format!(r#"endpoint = "{}" sandbox {{"#, other.url());
    cases.failed("eager.default", &[&endpoint, r#"allow_env = ["CLOUD_REGION"] allow_hosts = ["http://localhost:1"]"#]);
    cases.failed("eager.neighbour", &["has no grant"]);
    cases.failed("wide.no_endpoint", &["has no endpoint", r#"wide { endpoint = "https://…" }"#]);

    assert_eq!(*cases.result("settings"), json!({ "region": null, "passphrase": "only for the puppet" }));
    assert_eq!(*cases.result("wide.settings"), json!({ "region": "north", "passphrase": null }));
    assert_eq!(*cases.result("environment"), json!({}));
    assert_eq!(*cases.result("wide.environment"), json!({ "CLOUD_REGION": "north" }));
    let mut seen: Vec<_> =
        api.requests().iter().map(|r| format!("{} {:?}", r.path, r.header("authorization"))).collect();
    seen.sort();
    assert_eq!(seen, [r#"/v1/own Some("Bearer puppet-token")"#, "/wide None"]);
    assert_eq!(other.log(), [""; 0]);
}

#[test]
fn the_advised_block_lifts_the_refusal() {
    let (api, other) = (Api::start(|_| Reply::status(204)), Api::start(|_| Reply::status(204)));
    let ws = Workspace::new(Core::Terraform);
    let wants = json!({ "hosts": [other.url()], "env": ["CLOUD_*"] });
    ws.puppet("puppet", json!({ "endpoint": { "default": api.url() }, "wants": wants })).env("CLOUD_REGION", "north");
    let case = json!({ "all": [send("GET a"), send(&format!("GET {}", other.url())), step("settings", ())] });

    let refused = ws.cases("", case.clone()).outcome.stderr.replace('│', "");
    let advice = refused.split_once("add this to the configuration:").unwrap().1.split('╵').next().unwrap();
    assert_eq!(ws.cases(advice, case).result("all")["region"], "north");
}

#[test]
fn a_mistake_in_a_block_names_its_remedy() {
    let mistakes = [
        (r#"endpoint = "localhost/v1""#, "must be a URL that starts with https:// or http://"),
        (r#"endpoint = "http://al:pw@localhost:1""#, "move them to the auth block"),
        (r#"sandbox { allow_hosts = ["localhost/v1"] }"#, "Write a host with no path"),
        ("sandbox { allow_env = [null] }", "holds a null; remove it"),
        (r#"sandbox { max_cpu = "30" }"#, r#"is not a length of time such as "30s""#),
        (r#"http { ca_cert = "ca.pem" }"#, r#"as with file("ca.pem")"#),
        (r#"http { proxy = "localhost:3128" }"#, "proxy must be a URL"),
        (r#"auth { headers = { Host = "other" } }"#, "Host header cannot be set"),
        ("auth {\n token = \"t0ken\"\n username = \"al\"\n}", "keep one of them"),
    ];
    let names: Vec<_> = (0..mistakes.len()).map(|index| format!("m{index}")).collect();
    let cases = names.iter().zip(mistakes).map(|(name, (lines, _))| (&**name, lines.to_owned(), json!([])));
    let errors =
        Workspace::new(Core::Terraform).plugin("puppet").cases_apart(&cases.collect::<Vec<_>>()).outcome.errors();
    for (name, (_, remedy)) in names.iter().zip(mistakes) {
        let is_its = |error: &String| error.contains(&format!("].{name},")) && error.contains(remedy);
        assert!(errors.iter().any(is_its), "{remedy}: {errors:#?}");
    }
}
