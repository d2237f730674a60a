//! A plugin on each language's usual client logs in to a real Vault, serves an ephemeral token and answers a query.
#![cfg(unix)]

use std::fs;
use std::io::Read;
use tfwasm_tests::servers::Vault;
use tfwasm_tests::{Call, Core, Launch, Value, Workspace, artifacts, http, json, tools};

const PASSWORD: &str = "correct \"horse\" battery";

const POLICY: &str = r#"
    path "secret/*"                   { capabilities = ["create", "read", "update", "delete", "list"] }
    path "auth/token/create"          { capabilities = ["update"] }
    path "auth/token/revoke-accessor" { capabilities = ["update"] }"#;

const CONFIG: &str = r#"
    ephemeral "wasm_vault_token" "it" {}

    resource "wasm_vault_secret" "each" {
      count = 5
      name  = "s${count.index}"
      value = "v${count.index}"
      token = ephemeral.wasm_vault_token.it.value
    }"#;

#[test]
fn python() {
    let ws = project("python", tools::COMPONENTIZE_PY);
    ws.env("VIRTUAL_ENV", artifacts::tool(tools::PYTHON_CLIENTS));
    serves_vault(ws.write("vault/plugin.py", include_str!("plugin.py")));
}

#[test]
fn typescript() {
    let ws = project("typescript", tools::JCO);
    std::os::unix::fs::symlink(artifacts::tool(tools::AXIOS), ws.path("vault/node_modules")).unwrap();
    serves_vault(ws.write("vault/plugin.ts", include_str!("plugin.ts")));

    // Both jco and axios lie outside the project, so even a relative path to one would name its folder.
    let plugin = String::from_utf8_lossy(&fs::read(ws.path("plugins/vault.wasm")).unwrap()).into_owned();
    let [jco, axios] = [tools::JCO, tools::AXIOS].map(|tool| format!("{}-{}/", tool.name, tool.version));
    for path in [jco, axios, ws.dir().display().to_string()] {
        assert!(!plugin.contains(&path), "the plugin holds {path}");
    }
}

/// A workspace with a new project in `vault/`.
fn project(language: &str, builder: tools::Tool) -> Workspace {
    let ws = Workspace::new(Core::Terraform);
    ws.tool(builder).tfwasm(&["new", "vault", "--lang", language]).succeeds();
    ws
}

fn serves_vault(ws: &Workspace) {
    ws.tfwasm_command(&["build", "--out", "../plugins"]).current_dir(ws.path("vault")).outcome().succeeds();
    let vault = Vault::start();
    vault.post("sys/auth/userpass", json!({"type": "userpass"}));
    vault.post("sys/policies/acl/keeper", json!({"policy": POLICY}));
    vault.post("auth/userpass/users/al", json!({"password": PASSWORD, "token_policies": ["keeper"]}));
    ws.envs([("VAULT_ENDPOINT", &*vault.url), ("VAULT_USERNAME", "al"), ("VAULT_PASSWORD", PASSWORD)]).config(CONFIG);
    let count = |path: &str| vault.paths().iter().filter(|other| *other == path).count();
    let logs_in_once = |args: &[&str]| {
        let before = count("auth/userpass/login/al");
        let outcome = ws.run(args).succeeds();
        assert_eq!(count("auth/userpass/login/al"), before + 1, "{outcome}");
        outcome.lacks("hvs.").lacks("battery")
    };

    logs_in_once(&["plan", "-out=saved"]);
    logs_in_once(&["apply", "saved"]).says("5 added");
    logs_in_once(&["plan", "-detailed-exitcode", "-out=saved"]);

    let stored = vault.get("secret/s4")["data"].take();
    let token = stored["token"].as_str().unwrap();
    assert!(token.starts_with("hvs.") && stored["value"] == "v4", "{stored}");
    let mut kept = ws.read("terraform.tfstate").into_bytes();
    let mut plan = zip::ZipArchive::new(fs::File::open(ws.path("saved")).unwrap()).unwrap();
    for index in 0..plan.len() {
        plan.by_index(index).unwrap().read_to_end(&mut kept).unwrap();
    }
    let kept = String::from_utf8_lossy(&kept);
    assert!(kept.contains("v4") && !kept.contains("hvs.") && !kept.contains("battery"));
    assert_eq!((count("auth/token/create"), count("auth/token/revoke-accessor")), (3, 3));
    let used = http("GET", format!("{}/auth/token/lookup-self", vault.url)).bearer_auth(token).call();
    assert_eq!(used.status, 403, "the token was revoked");

    vault.post("secret/theirs", json!({"value": "made by hand"}));
    ws.write("find.tfquery.hcl", "list \"wasm_vault_secret\" \"all\" {\nprovider = wasm\ninclude_resource = true\n}\n");
    let events = logs_in_once(&["query", "-json"]).stdout;
    let found = events.lines().map(|line| line.parse::<Value>().unwrap()["list_resource_found"].take());
    let mut values: Vec<_> = found.filter_map(|it| Some(it["resource_object"]["value"].as_str()?.to_owned())).collect();
    values.sort();
    assert_eq!(values, ["made by hand", "v0", "v1", "v2", "v3", "v4"]);

    let refused = ws.env("VAULT_PASSWORD", "another password").plan_fails();
    assert_eq!(refused.text().matches("invalid username or password").count(), 1, "{refused}");
}
