//! Python that was written with no thought of tfwasm: HTTP clients, the standard library, and a build's mistakes.

use flate2::{Compression, write::GzEncoder};
use std::{fs, io::Write};
use tfwasm_tests::{Api, Collection, Core, Launch, Outcome, Reply, Request, Workspace, artifacts, json, root, tools};

const CLIENTS: [&str; 4] = ["requests", "httpx", "async", "urllib"];
const TOKEN: &str = "a-token-for-the-endpoint";

fn project() -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.tool(tools::COMPONENTIZE_PY).tfwasm(&["new", "clients", "--lang", "python"]).succeeds();
    ws
}

fn build(ws: &Workspace) -> Outcome {
    ws.tfwasm_command(&["build", "--out", "../plugins"]).current_dir(ws.path("clients")).outcome()
}

#[test]
fn a_failed_build_gives_the_cause_and_the_remedy_at_the_authors_line() {
    let ws = project();
    ws.write("clients/plugin.py", "import helpers\n").write("clients/helpers.py", "\ndef broken(:\n");
    let syntax = build(&ws).fails().says("helpers.py:2: SyntaxError: invalid syntax").says("def broken(:");
    assert_eq!(syntax.stderr.lines().count(), 3, "{}", syntax.stderr);

    ws.write("clients/helpers.py", "\nimport fast._core\n").write("clients/fast/_core.cpython-311-darwin.so", "");
    let native = build(&ws).fails().says("helpers.py:2: fast._core is native code").says("pure Python");
    assert_eq!(native.stderr.lines().count(), 1, "{}", native.stderr);
}

/// A build is costly, so one test does all of these.
#[test]
fn existing_code_runs_unchanged() {
    let ws = project();
    ws.write("clients/plugin.py", fs::read(root().join("guests/python/tests/clients.py")).unwrap());
    build(ws.env("VIRTUAL_ENV", artifacts::tool(tools::PYTHON_CLIENTS))).succeeds();

    the_plugin_holds_no_path_of_its_builder(&ws);
    only_a_change_runs_the_tool_again(&ws);
    the_standard_library_works_in_a_function(&ws);
    each_client_goes_through_the_gateway(&ws);
    each_client_is_recorded_and_replayed(&ws);
}

fn the_plugin_holds_no_path_of_its_builder(ws: &Workspace) {
    let plugin = String::from_utf8_lossy(&fs::read(ws.path("plugins/clients.wasm")).unwrap()).into_owned();
    let packages = artifacts::tool(tools::PYTHON_CLIENTS);
    for folder in [&ws.dir(), &ws.home(), packages.parent().unwrap()] {
        assert!(!plugin.contains(folder.to_str().unwrap()), "{}", folder.display());
    }
}

fn only_a_change_runs_the_tool_again(ws: &Workspace) {
    let without_the_tool = || {
        let mut command = ws.tfwasm_command(&["build", "--out", "../plugins"]);
        command.env("PATH", "").current_dir(ws.path("clients"));
        command
    };
    without_the_tool().outcome().succeeds();
    without_the_tool().env_remove("VIRTUAL_ENV").outcome().fails().says("is not on PATH");
    ws.write("clients/data/.table", "new");
    without_the_tool().outcome().fails().says("is not on PATH");
}

fn the_standard_library_works_in_a_function(ws: &Workspace) {
    ws.write("notes/a.txt", "héllo").config(
        r#"
        provider "wasm" {
          clients {
            sandbox { read_dirs = ["notes"] }
          }
        }
        data "wasm_clients_file" "a" { path = "notes/a.txt" }
        output "library" { value = provider::wasm::clients_library(["idna", "cp1252", "euc_jp", "utf-16-be"]) }
        "#,
    );
    ws.env("TF_LOG_PROVIDER", "debug").env("TF_LOG_PATH", ws.path("log")).apply();
    ws.unset("TF_LOG_PROVIDER").unset("TF_LOG_PATH");
    let library = json!({
        "encoded": ["786e2d2d746461", "fc", "8fabe4", "00fc"],
        "paris": "2024-07-01T02:00:00+02:00",
        // From RFC 6070.
        "key": "4b007901b765489abead49d926f721d065a429c1",
        "awaited": 4,
    });
    assert_eq!(ws.output("library"), library);
    assert_eq!(ws.attributes("data.wasm_clients_file.a")["text"], "héllo");
    let log = ws.read("log");
    for (level, message) in [("[WARN]", "a warning of mine"), ("[DEBUG]", "a detail of"), ("[ERROR]", "an error of")] {
        assert!(log.lines().any(|line| line.contains(level) && line.contains(message)), "{message}: {log}");
    }
}

fn answer(request: &Request, elsewhere: &str) -> Reply {
    match request.path.as_str() {
        "/packed" => {
            let mut packed = GzEncoder::new(Vec::new(), Compression::fast());
            packed.write_all(b"\x80 5").unwrap();
            let reply = Reply::status(200).header("content-type", "text/plain; charset=windows-1252");
            reply.header("content-encoding", "gzip").body(packed.finish().unwrap())
        }
        "/moved" => Reply::status(302).header("location", format!("{elsewhere}/landed")),
        "/echo" => Reply::text(201, request.text()).header("content-type", "text/plain; charset=utf-8"),
        _ => Reply::text(404, "nothing"),
    }
}

fn each_client_goes_through_the_gateway(ws: &Workspace) {
    let (granted, forbidden) = (Api::start(|_| Reply::text(200, "landed")), Api::start(|_| Reply::status(200)));
    let (other, refused) = (granted.url(), forbidden.url());
    let api = Api::builder().tls().start(move |request| answer(request, &other));
    let (url, other) = (api.url(), granted.url());
    let cases = [
        (format!(r#"url = "{url}/packed""#), format!("200 {url}/packed € 5")),
        (format!(r#"url = "{url}/moved""#), format!("200 {other}/landed landed")),
        (format!(r#"url = "{url}/absent?a=%2F""#), format!("404 {url}/absent?a=%2F nothing")),
        (format!("url = \"{url}/echo\"\n method = \"POST\"\n body = \"é\\r\\n0\""), format!("201 {url}/echo é\r\n0")),
        (format!("url = \"{refused}/a\"\n catch = true"), format!("the plugin has no grant for {refused}")),
    ];
    let configure = |blocks: String| {
        ws.write("ca.pem", api.authority().pem()).config(format!(
            r#"
            provider "wasm" {{
              clients {{
                endpoint = "{url}"
                auth {{ token = "{TOKEN}" }}
                http {{ ca_cert = file("ca.pem") }}
                sandbox {{ allow_hosts = ["{other}"] }}
              }}
            }}
            {blocks}"#
        ))
    };
    let block = |client: &str, index: usize, attributes: &str| {
        format!("data \"wasm_clients_fetch\" \"{client}{index}\" {{\n client = \"{client}\"\n {attributes}\n}}\n")
    };
    let all = || CLIENTS.iter().flat_map(|client| cases.iter().enumerate().map(move |(n, case)| (client, n, case)));
    configure(all().map(|(client, index, case)| block(client, index, &case.0)).collect()).apply();
    for (client, index, (_, expected)) in all() {
        let told = ws.attributes(&format!("data.wasm_clients_fetch.{client}{index}"))["told"].to_owned();
        assert!(told.as_str().unwrap().contains(expected), "{client}: {told}");
    }
    let bearer = format!("Bearer {TOKEN}");
    assert!(api.requests().iter().all(|request| request.header("authorization") == Some(&bearer)));
    assert!(granted.requests().iter().all(|request| request.header("authorization").is_none()));

    configure(CLIENTS.map(|client| block(client, 0, &format!(r#"url = "{refused}/a""#))).concat());
    let errors = ws.plan_fails().says("allow_hosts").lacks("Traceback").errors();
    assert_eq!(errors.iter().filter(|error| error.contains("has no grant for")).count(), CLIENTS.len(), "{errors:?}");
    assert!(forbidden.requests().is_empty());
}

fn each_client_is_recorded_and_replayed(ws: &Workspace) {
    let shelves = Collection::new("/shelves");
    let api = Api::start(move |request| shelves.handle(request));
    ws.env("TFWASM_PLUGINS", ws.path("plugins")).env("CLIENTS_TOKEN", TOKEN);
    let test = |more: &[&str]| {
        let mut command = ws.tfwasm_command(&["test", "--var", &format!("endpoint={}", api.url())]);
        command.args(more).current_dir(ws.path("clients")).outcome().succeeds()
    };
    test(&["--record"]);
    assert_eq!(api.writes()[..2], ["POST /shelves", "DELETE /shelves/1"]);
    assert!(!ws.read("clients/example/recording.json").contains(TOKEN));
    api.take_requests();
    test(&[]);
    assert!(api.requests().is_empty());
}
