//! The `gitea` plugin against real Gitea.

use base64::{Engine, prelude::BASE64_STANDARD};
use ring::hmac;
use tfwasm_tests::{Api, Call, Core, Reply, Value, Workspace, http, json, servers::Gitea, under_both};

under_both!(every_resource_lives_a_whole_life);

const SECRET: &str = "signing-key-4471";
const ALL: [&str; 4] =
    ["wasm_gitea_organization.acme", "wasm_gitea_repository.site", "wasm_gitea_label.bug", "wasm_gitea_webhook.ci"];

/// The example, with its webhook aimed at `receiver`.
fn example(core: Core, gitea: &Gitea, receiver: &Api) -> Workspace {
    let ws = Workspace::new(core);
    ws.example("gitea").plugin("gitea").edit("main.tf", "https://ci.example.com", &receiver.url());
    ws.env("GITEA_ENDPOINT", &gitea.url).env("TF_VAR_webhook_secret", SECRET);
    ws
}

fn tokens(method: &str, gitea: &Gitea) -> reqwest::RequestBuilder {
    http(method, format!("{}/api/v1/users/tester/tokens", gitea.url)).basic_auth(Gitea::USER, Some(Gitea::PASSWORD))
}

fn receiver() -> Api {
    Api::start(|_| Reply::status(204))
}

fn every_resource_lives_a_whole_life(core: Core) {
    let (gitea, receiver) = (Gitea::start(), receiver());
    let ws = example(core, &gitea, &receiver);
    // No more scopes than the guide asks for.
    let scopes = json!({"name": "narrow", "scopes": ["write:organization", "write:repository", "write:issue"]});
    let token = tokens("POST", &gitea).json(&scopes).call().json()["sha1"].as_str().unwrap().to_owned();
    ws.env("GITEA_TOKEN", &token).apply().says("4 added");
    ws.assert_empty_plan();
    let site = gitea.get("/repos/acme/site");
    assert_eq!((&site["private"], &site["has_wiki"], &site["empty"]), (&json!(true), &json!(false), &json!(false)));
    assert!(!ws.read("terraform.tfstate").contains(SECRET));

    // Renaming the organization and the repository at once replaces nothing.
    ws.edit("main.tf", r#"= "acme""#, r#"= "apex""#).env("TF_VAR_repository", "www");
    ws.edit("main.tf", "#F00", "00AA00").edit("main.tf", r#"["push", "issues"]"#, r#"["issues", "pull_request_only"]"#);
    ws.apply().says("0 added, 4 changed, 0 destroyed");
    assert_eq!(ws.output("clone_url"), format!("{}/apex/www.git", gitea.url));
    let paths = ["/orgs/apex", "/repos/apex/www", "/repos/apex/www/labels/1", "/repos/apex/www/hooks/1"];
    let fields = [("full_name", json!("Acme Ltd")), ("private", json!(true)), ("color", json!("00aa00"))];
    let assert_as_configured = || {
        for (path, (field, value)) in paths.iter().zip(&fields) {
            assert_eq!(&gitea.get(path)[field], value, "{path}");
        }
        assert_eq!(gitea.get(paths[3])["events"].as_array().unwrap().len(), 6);
    };
    assert_as_configured();

    gitea.change("PATCH", paths[3], json!({"events": ["issues_only", "pull_request_only"]}));
    gitea.change("PATCH", paths[2], json!({"color": "123456"}));
    gitea.change("PATCH", paths[1], json!({"private": false, "description": "leaked"}));
    gitea.change("PATCH", paths[0], json!({"visibility": "public"}));
    gitea.change("POST", "/repos/apex/www/transfer", json!({"new_owner": Gitea::USER}));
    gitea.change("POST", "/orgs/apex/rename", json!({"new_name": "stray"}));
    ws.apply().says("private = false -> true").says("0 added, 4 changed, 0 destroyed");
    assert_as_configured();
    assert_eq!(gitea.get(paths[1])["description"], "");

    // The import also meets an owner that is spelled otherwise than on the server.
    let mut writes = gitea.writes();
    ws.edit("main.tf", "= wasm_gitea_organization.acme.name", "= upper(wasm_gitea_organization.acme.name)");
    let ids = ["apex", "APEX/www", "apex/www/kind/bug", "apex/www/1"];
    ws.reimport(&ALL.into_iter().zip(ids).collect::<Vec<_>>()).apply().says("4 imported, 0 added").says("0 destroyed");
    ws.remove("imports.tf").assert_empty_plan();
    // Only `auto_init`, which Gitea never shows, has to be sent.
    writes.push("PATCH /api/v1/repos/apex/www".into());
    assert_eq!(gitea.writes(), writes);

    // To a stranger, all that is private looks deleted.
    let errors = ws.unset("GITEA_TOKEN").plan_fails().errors();
    assert!(errors[0].contains("check the endpoint and the credentials"), "{errors:?}");
    ws.env("GITEA_TOKEN", &token);

    for (deleted, added) in [(&paths[2..], "2 added"), (&paths[..2], "4 added")] {
        deleted.iter().rev().for_each(|path| gitea.change("DELETE", path, json!({})));
        ws.apply().says(format!("{added}, 0 changed, 0 destroyed"));
    }

    // The state still has the old name, and another repository has taken it.
    gitea.change("PATCH", paths[1], json!({"name": "renamed"}));
    gitea.change("POST", "/orgs/apex/repos", json!({"name": "www"}));
    ws.run(&["destroy", "-auto-approve", "-refresh=false"]).fails().says("still has ownership of repositories");
    let left = gitea.get("/orgs/apex/repos");
    assert_eq!((left.as_array().unwrap().len(), &left[0]["name"]), (1, &json!("www")));
    gitea.change("DELETE", paths[1], json!({}));
    ws.destroy().says("1 destroyed");
    assert_eq!(gitea.get("/orgs"), json!([]));
}

const TOKEN: &str = r#"
ephemeral "wasm_gitea_access_token" "reader" {
  user   = "tester"
  name   = "reader"
  scopes = ["read:repository"]
}
"#;

const EXTRAS: &str = r#"
provider "wasm" {
  alias = "reader"
  gitea {
    auth { token = ephemeral.wasm_gitea_access_token.reader.token }
  }
}
data "wasm_gitea_repository" "site" {
  provider   = wasm.reader
  owner      = "ACME"
  name       = "site"
  depends_on = [wasm_gitea_repository.site]
}
resource "wasm_gitea_repository" "personal" {
  owner = "tester"
  name  = "notes"
}
action "wasm_gitea_test_webhook" "ping" {
  config {
    repository_id = wasm_gitea_repository.site.id
    webhook_id    = wasm_gitea_webhook.ci.id
  }
}
resource "terraform_data" "ping" {
  triggers_replace = wasm_gitea_webhook.ci.id
  lifecycle {
    action_trigger {
      events  = [after_create]
      actions = [action.wasm_gitea_test_webhook.ping]
    }
  }
}
"#;

const QUERY: &str = r#"
list "wasm_gitea_repository" "all" {
  provider = wasm
  config { owner = "acme" }
}
"#;

#[test]
fn tokens_are_revoked_deliveries_are_signed_and_lists_pass_a_page() {
    let (gitea, receiver) = (Gitea::start(), receiver());
    let ws = example(Core::Terraform, &gitea, &receiver);
    ws.env("GITEA_USERNAME", Gitea::USER).env("GITEA_PASSWORD", Gitea::PASSWORD);
    ws.write("extras.tf", format!("{TOKEN}{EXTRAS}"));
    for (version, secret) in [(1, SECRET), (2, "the-next-key")] {
        ws.edit("main.tf", "secret_version = 1", &format!("secret_version = {version}"));
        ws.env("TF_VAR_webhook_secret", secret).apply().lacks(secret);
        receiver.wait_for("POST /hook");
        let delivery = receiver.take_requests().pop().unwrap();
        let signature = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), &delivery.body);
        let signature: String = signature.as_ref().iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(delivery.header("x-gitea-signature"), Some(&*signature));
    }
    assert_eq!(ws.attributes("data.wasm_gitea_repository.site")["full_name"], "acme/site");
    assert_eq!(gitea.get("/repos/tester/notes")["private"], true);
    let left = tokens("GET", &gitea).call().succeeds().body;
    assert!(!left.contains("\"reader\""), "{left}");

    for number in 0..3 {
        gitea.change("POST", "/orgs/acme/repos", json!({"name": format!("extra-{number}")}));
    }
    let listed = ws.remove("extras.tf").write("all.tfquery.hcl", QUERY).run(&["query"]).succeeds();
    listed.says("acme/site").says("acme/extra-0").says("acme/extra-1").says("acme/extra-2");
    assert!(gitea.daemon.log().contains("page=2"));
}

#[test]
fn a_list_is_whole_when_gitea_links_to_another_of_its_names() {
    let (gitea, ws) = (Gitea::start(), Workspace::new(Core::Terraform));
    gitea.change("POST", "/orgs", json!({"username": "acme"}));
    let names: Vec<_> = (0..7).map(|number| format!("private-{number}")).collect();
    names.iter().for_each(|name| gitea.change("POST", "/orgs/acme/repos", json!({"name": name, "private": true})));
    let endpoint = gitea.url.replace("127.0.0.1", "localhost");
    let first = http("GET", format!("{endpoint}/api/v1/users/acme/repos?limit=50")).bearer_auth(&gitea.token).call();
    assert!(first.headers["link"].to_str().unwrap().starts_with(&format!("<{}/", gitea.url)), "{first:?}");

    // With the other name granted, later pages could be fetched there, but without the token.
    ws.plugin("gitea").env("GITEA_ENDPOINT", endpoint).env("GITEA_TOKEN", &gitea.token);
    for hosts in [json!([]), json!([gitea.url])] {
        ws.config(format!("provider \"wasm\" {{\n gitea {{\n sandbox {{ allow_hosts = {hosts} }}\n }}\n}}"));
        let listed = ws.write("all.tfquery.hcl", QUERY).run(&["query"]).succeeds();
        names.iter().fold(listed, |listed, name| listed.says(format!("acme/{name}")));
    }
}

#[test]
fn a_recording_holds_no_secret_and_replays_with_the_server_stopped() {
    let (gitea, receiver) = (Gitea::start(), receiver());
    let ws = example(Core::Terraform, &gitea, &receiver);
    ws.write("token.tf", TOKEN).write("update.tfvars", r#"repository = "www""#);
    ws.edit("main.tf", "secret_version = 1", "secret_version = 1\nauthorization_header = \"Bearer for-the-receiver\"");
    ws.env("GITEA_USERNAME", Gitea::USER).env("GITEA_PASSWORD", Gitea::PASSWORD);
    ws.tfwasm(&["test", "--record"]).succeeds().says("4 imported").says("4 confirmed");
    assert_eq!(gitea.get("/orgs"), json!([]));

    let recording = ws.read("recording.json");
    let login = BASE64_STANDARD.encode(format!("{}:{}", Gitea::USER, Gitea::PASSWORD));
    for secret in [Gitea::PASSWORD, &login, SECRET, "for-the-receiver"] {
        assert!(!recording.contains(secret), "the recording holds {secret}");
    }
    let issued: Vec<_> = recording.split("\"sha1\":").skip(1).collect();
    assert!(!issued.is_empty() && issued.iter().all(|rest| rest.trim_start().starts_with("\"REDACTED_")));

    drop(gitea);
    ws.unset("GITEA_USERNAME").unset("GITEA_PASSWORD").env("TF_VAR_webhook_secret", "another-key");
    ws.tfwasm(&["test"]).succeeds().says("against its recording").says("4 imported").says("4 confirmed");
}

/// Real Gitea, but with each webhook's `authorization_header` hidden, as from version 1.27 on.
fn hiding_headers(gitea: &Gitea) -> Api {
    let url = gitea.url.clone();
    Api::start(move |request| {
        let forwarded = http(&request.method, format!("{url}{}?{}", request.path, request.query));
        let reply = forwarded.headers(request.headers.clone()).header("accept-encoding", "identity");
        let reply = reply.body(request.body.clone()).call();
        match serde_json::from_str(&reply.body) {
            Ok(Value::Object(mut object)) => {
                object.remove("authorization_header");
                Reply::json(reply.status, object.into())
            }
            Ok(other) => Reply::json(reply.status, other),
            Err(_) => Reply::text(reply.status, reply.body),
        }
    })
}

#[test]
fn a_webhooks_header_converges_whether_or_not_gitea_shows_it() {
    let (gitea, receiver) = (Gitea::start(), receiver());
    let (ws, newer) = (example(Core::Terraform, &gitea, &receiver), hiding_headers(&gitea));
    let hook = "/repos/acme/site/hooks/1";
    ws.env("GITEA_ENDPOINT", newer.url()).env("GITEA_TOKEN", &gitea.token);
    ws.edit("main.tf", "secret_version = 1", "secret_version = 1\nauthorization_header = \"Bearer first\"");
    ws.apply().says("4 added");
    ws.assert_empty_plan();
    ws.edit("main.tf", "Bearer first", "Bearer second").apply().says("0 added, 1 changed, 0 destroyed");
    assert_eq!(gitea.get(hook)["authorization_header"], "Bearer second");

    // Where Gitea shows the header, a change to it is still drift.
    let edit = json!({"authorization_header": "Bearer theirs", "events": ["push", "issues"]});
    gitea.change("PATCH", hook, edit);
    ws.assert_empty_plan();
    ws.env("GITEA_ENDPOINT", &gitea.url).apply().says("0 added, 1 changed, 0 destroyed");
    assert_eq!(gitea.get(hook)["authorization_header"], "Bearer second");
}
