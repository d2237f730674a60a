//! The operator's ceiling, which no configuration can exceed.

use regex_lite::Regex;
use tfwasm_tests::puppet::{aliased, send, step, under};
use tfwasm_tests::{Api, Authority, Core, Reply, Workspace, json};

fn with_policy(policy: &str) -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    let file = ws.outside("runner/policy.toml");
    ws.plugin("puppet").write(&file, policy).env("TFWASM_POLICY", &file);
    ws
}

#[test]
fn a_configuration_may_use_what_is_listed_and_nothing_else() {
    let authorization =
        |request: &tfwasm_tests::Request| Reply::text(200, request.header("authorization").unwrap_or(""));
    let [api, second, unlisted] = [(); 3].map(|()| Api::start(authorization));
    let [api_url, second_url, unlisted_url] = [&api, &second, &unlisted].map(Api::url);
    // As a Windows editor saves it.
    let policy = format!(
        r#"allow_hosts = ["{api_url}", "{second_url}"]
        allow_env = ["CLOUD_*"]
        read_dirs = ["../module/data"]
        write_dirs = ["../module/out"]
        proxies = ["{second_url}"]
        ca_certs = ["ca.pem"]
        max_memory_mb = 64
        max_cpu = "10s"

        [credentials]
        PUPPET_TOKEN = ["{api_url}"]
        "CLOUD_*_SECRET" = ["{api_url}"]

        [token_files]
        "token" = ["{api_url}"]
        "#
    );
    let ws = with_policy(&format!("\u{feff}{}", policy.replace('\n', "\r\n")));
    ws.write(ws.outside("runner/ca.pem"), Authority::new().pem()).write("other.pem", Authority::new().pem());
    ws.write(ws.outside("runner/token"), "listed").write("token", "unlisted").write("data/a.txt", "a");
    ws.envs([
        ("PUPPET_TOKEN", "from-env"),
        ("CLOUD_REGION", "north"),
        ("CLOUD_APP_SECRET", "s3cret"),
        ("DEPLOY_KEY", "k3y"),
    ]);

    let (first, other) = (format!("endpoint = \"{api_url}\"\n"), format!("endpoint = \"{second_url}\"\n"));
    let refused = [
        (format!("endpoint = \"{unlisted_url}\""), format!("the origin {unlisted_url}"), "allow_hosts"),
        (
            r#"sandbox { allow_hosts = ["http://127.0.0.1:*"] }"#.into(),
            "the origin http://127.0.0.1:*".into(),
            "allow_hosts",
        ),
        (
            format!(
                "auth {{\n oauth2 {{\n token_url = \"{unlisted_url}/t\"\n client_id = \"ci\"\n client_secret = \"s3cret\"\n}}\n}}"
            ),
            format!("the origin {unlisted_url}"),
            "allow_hosts",
        ),
        (other.clone(), format!("PUPPET_TOKEN to go to {second_url}"), "credentials"),
        (r#"sandbox { allow_env = ["DEPLOY_*"] }"#.into(), "the variable DEPLOY_KEY".into(), "allow_env"),
        (
            format!("{first} sandbox {{\n allow_env = [\"CLOUD_*\"]\n allow_hosts = [\"{second_url}\"]\n}}"),
            format!("CLOUD_APP_SECRET to go to {second_url}"),
            "credentials",
        ),
        (r#"auth { token_file = "token" }"#.into(), "module/token to be used".into(), "token_files"),
        (
            format!("{first} auth {{\n token_file = \"../runner/token\"\n hosts = [\"{second_url}\"]\n}}"),
            format!("runner/token to go to {second_url}"),
            "token_files",
        ),
        (r#"sandbox { read_dirs = ["docs"] }"#.into(), "module/docs".into(), "read_dirs"),
        (r#"sandbox { write_dirs = ["data"] }"#.into(), "module/data".into(), "write_dirs"),
        (format!("http {{ proxy = \"{unlisted_url}\" }}"), format!("the proxy {unlisted_url}"), "proxies"),
        (r#"http { ca_cert = file("other.pem") }"#.into(), "that ca_cert".into(), "ca_certs"),
        ("sandbox { max_memory_mb = 65 }".into(), "more than 64 MiB of memory".into(), "max_memory_mb"),
        (r#"sandbox { max_cpu = "11s" }"#.into(), "more than 10s of CPU time".into(), "max_cpu"),
    ];
    let aliases = || (0..).map(|index| format!("a{index}")).zip(&refused);
    let hcl: String = aliases().map(|(alias, (lines, ..))| aliased(&alias, lines)).collect();
    let errors = ws
        .cases(&hcl, aliases().map(|(alias, _)| (alias.clone(), under(&alias, send("GET a")))).collect())
        .outcome
        .errors();
    for (alias, (_, what, key)) in aliases() {
        let (place, refusal) = (format!("].{alias},"), format!("{what}. Its operator can change `{key}`"));
        assert!(
            errors.iter().any(|error| error.contains(&place) && error.contains(&refusal)),
            "{refusal}: {errors:#?}"
        );
    }
    assert_eq!([api.log(), second.log(), unlisted.log()].concat(), [""; 0]);

    let all = format!(
        r#"{first}
        http {{ ca_cert = file("../runner/ca.pem") }}
        sandbox {{
          allow_env  = ["CLOUD_*"]
          read_dirs  = ["data"]
          write_dirs = ["out/sub"]
        }}"#
    );
    // The system would take `link/..` elsewhere, to a file that the policy does not list.
    ws.write(ws.outside("deep/er/link/keep"), "").write(ws.outside("deep/runner/token"), "unlisted");
    #[cfg(unix)]
    std::os::unix::fs::symlink(ws.outside("deep/er/link"), ws.path("link")).unwrap();
    let by_file = format!("{first} auth {{ token_file = \"link/../../runner/token\" }}");
    let cases = ws.cases(
        &(aliased("all", &all) + &aliased("file", &by_file)),
        json!({
            "variable": under("all", send("GET a")),
            "files": under("all", json!([step("write", "out/sub/b.txt"), step("read", "data/a.txt")])),
            "settings": under("all", step("settings", ())),
            "memory": under("all", step("grow", 100)),
            "file": under("file", send("GET a")),
        }),
    );
    assert_eq!(cases.result("variable")["body"], "Bearer from-env");
    assert_eq!(cases.result("file")["body"], "Bearer listed");
    assert_eq!(cases.result("files"), "a");
    assert_eq!(cases.result("settings")["region"], "north");
    cases.failed("memory", &["more than 64 MiB of memory"]);
}

#[test]
fn only_pinned_plugins_run_and_for_no_longer_than_allowed() {
    let ws = with_policy("plugins = []");
    let sleeps = json!({ "sleeps": { "steps": step("sleep", 3_600_000), "timeouts": { "create": "2h" } } });
    let refused = ws.cases("", sleeps.clone()).outcome.fails().says("can change `plugins`").text();
    assert!(tfwasm_tests::files_under(&ws.cache()).is_empty(), "the plugin was compiled");

    let digest = Regex::new("sha256:[0-9a-f]{64}").unwrap().find(&refused).unwrap().as_str();
    ws.write(ws.outside("runner/policy.toml"), format!("plugins = [\"{digest}\"]\nmax_timeout = \"1s\""));
    ws.cases("", sleeps).failed("sleeps", &["timed out after 1s"]);
}

#[test]
fn a_policy_that_cannot_be_read_stops_the_run() {
    let ws = with_policy("");
    let file = ws.outside("runner/policy.toml");
    ws.config(r#"resource "wasm_puppet_run" "a" { steps = "[]" }"#);
    for (policy, cause) in [
        ("allow_host = []", "unknown field `allow_host`"),
        ("allow_hosts = ['a.test/v1']", "\"a.test/v1\" is not an origin"),
        ("max_cpu = 'long'", "is not a length of time"),
    ] {
        ws.write(&file, policy).plan_fails().says("named by TFWASM_POLICY").says(cause);
    }
    ws.remove(&file).plan_fails().says("It must be a readable UTF-8 file");
}

#[cfg(unix)]
#[test]
fn each_scheme_takes_only_listed_secrets_to_listed_origins() {
    let answer = |request: &tfwasm_tests::Request| match request.form("assertion") {
        Some(assertion) => Reply::json(200, json!({ "access_token": assertion })),
        None => Reply::text(200, request.header("authorization").unwrap_or("")),
    };
    let [api, second] = [(); 2].map(|()| Api::start(answer));
    let (api_url, second_url) = (api.url(), second.url());
    let ws = with_policy(&format!(
        r#"allow_hosts = ["{api_url}", "{second_url}"]
        proxies = ["socks5://localhost"]
        credentials = {{ "AWS_*" = ["{api_url}"], "KEEPER_*" = ["{api_url}"] }}
        token_files = {{ oidc = ["{api_url}"] }}

        [[token_commands]]
        command = ["cat", "token"]
        hosts = ["{api_url}"]
        "#
    ));
    ws.write(ws.outside("runner/token"), "the runner's").write(ws.outside("runner/oidc"), "from-ci");
    ws.write("token", "the module's").write("oidc", "the module's").env("PUPPET_ENDPOINT", &api_url);
    ws.envs([("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "s3cret"), ("AWS_REGION", "north")]);
    let oauth2 = |url: &str, file: &str| {
        format!("auth {{\n oauth2 {{\n token_url = \"{url}\"\n assertion_file = \"{file}\"\n}}\n}}")
    };
    let (command, aws) = (r#"auth { token_command = ["cat", "token"] }"#, "auth {\n aws { service = \"s3\" }\n}");
    let elsewhere = |lines: &str| format!("endpoint = \"{second_url}\"\n{lines}");
    let unlisted = |lines: &str| format!("endpoint = \"http://127.0.0.1:1\"\nauth {{\n{lines}\n}}");
    let refused = [
        (
            r#"auth { token_command = ["touch", "ran"] }"#.into(),
            r#"["touch", "ran"] to be used"#.into(),
            "token_commands",
        ),
        (command.replace("]", r#", "oidc"]"#), r#""oidc"] to be used"#.into(), "token_commands"),
        (elsewhere(command), format!("\"token\"] to go to {second_url}"), "token_commands"),
        (elsewhere(aws), format!("AWS_ACCESS_KEY_ID to go to {second_url}"), "credentials"),
        (oauth2(&api_url, "oidc"), "module/oidc to be used".into(), "token_files"),
        (oauth2(&second_url, "../runner/oidc"), format!("oidc to go to {second_url}"), "token_files"),
        (elsewhere(&oauth2(&api_url, "../runner/oidc")), format!("oidc to go to {second_url}"), "token_files"),
        (unlisted(r#"query = { k = "k3y" }"#), "http://127.0.0.1:1".into(), "allow_hosts"),
        (unlisted(r#"hmac { key = "k3y" }"#), "http://127.0.0.1:1".into(), "allow_hosts"),
        (r#"http { proxy = "socks5h://localhost:1" }"#.into(), "socks5h://localhost:1".into(), "proxies"),
    ];
    let names: Vec<_> = (0..refused.len()).map(|index| format!("r{index}")).collect();
    let cases: Vec<_> =
        names.iter().zip(&refused).map(|(name, (lines, ..))| (&**name, lines.clone(), send("GET a"))).collect();
    let errors = ws.cases_apart(&cases).outcome.errors();
    for (name, (_, what, key)) in names.iter().zip(&refused) {
        let (place, refusal) = (format!("].{name},"), format!("{what}. Its operator can change `{key}`"));
        assert!(
            errors.iter().any(|error| error.contains(&place) && error.contains(&refusal)),
            "{refusal}: {errors:#?}"
        );
    }
    assert!(!ws.path("ran").exists() && !ws.outside("runner/ran").exists());
    assert_eq!([api.log(), second.log()].concat(), [""; 0]);

    let cases = ws.cases_apart(&[
        ("command", command.into(), send("GET a")),
        ("aws", aws.into(), send("GET a")),
        ("oidc", oauth2(&api_url, "../runner/oidc"), send("GET a")),
        ("socks", r#"http { proxy = "socks5h://localhost:1080" }"#.into(), step("settings", ())),
    ]);
    assert_eq!(
        [&cases.result("command")["body"], &cases.result("oidc")["body"]],
        ["Bearer the runner's", "Bearer from-ci"]
    );
    assert!(cases.result("aws")["body"].as_str().unwrap().starts_with("AWS4-HMAC-SHA256 Credential=id/"));
    cases.result("socks");

    // A login step sees its session, and so could take it to any origin that it is granted.
    ws.remove("cases.tf.json").remove("terraform.tfstate").plugin("keeper").env("KEEPER_ENDPOINT", &api_url);
    ws.envs([("KEEPER_USERNAME", "al"), ("KEEPER_PASSWORD", "s3cret")]).config(format!(
        "provider \"wasm\" {{\n keeper {{\n sandbox {{ allow_hosts = [\"{second_url}\"] }}\n}}\n}}
        resource \"wasm_keeper_note\" \"it\" {{\n folder = \"a\"\n name = \"b\"\n}}"
    ));
    ws.plan_fails().says(format!("KEEPER_USERNAME to go to {second_url}"));
}
