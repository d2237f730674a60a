//! Real servers, each from its own document, with no correction but those that are learnt.

use crate::{config_with_update, fixture, generate, learnt};
use reqwest::RequestBuilder;
use tfwasm_tests::servers::{Gitea, Kubernetes, PowerDns};
use tfwasm_tests::{Call, Core, Value, Workspace, http, json};

/// A resource, its object's path with attributes in braces, and a body that changes it.
type Object = (&'static str, &'static str, Value);

/// Learns, passes `tfwasm test`, and then finds and mends a change to each object and its deletion.
/// Children come before their parents in `objects`. Returns what was learnt.
fn live_through(
    ws: &Workspace,
    [plugin, document, config]: [&str; 3],
    objects: &[Object],
    change: impl Fn(&str, &Value) -> RequestBuilder,
    delete: impl Fn(&str) -> RequestBuilder,
) -> Vec<String> {
    let names: Vec<_> = objects.iter().map(|(name, ..)| *name).collect();
    generate(ws, plugin, document, &names);
    config_with_update(ws, &fixture(config));
    let outcome = ws.tfwasm(&["test", "--learn"]).succeeds().says("Passed").lacks("Undecided");
    let outcome = outcome.says(format!("{} changed", objects.len())).says(format!("{} imported", objects.len()));

    ws.apply();
    let address = |name: &str| format!("wasm_{plugin}_{name}.it");
    let path_of = |(name, path, _): &Object| {
        let fill = |path: String, (attribute, value): (&String, &Value)| {
            path.replace(&format!("{{{attribute}}}"), value.to_string().trim_matches('"'))
        };
        ws.attributes(&address(name)).as_object().unwrap().iter().fold(path.to_string(), fill)
    };
    let plans = |action: &str| {
        let plan = ws.json_plan();
        names.iter().for_each(|name| assert_eq!(plan.actions(&address(name)), [action], "{name}"));
        ws.apply();
        ws.assert_empty_plan();
    };
    objects.iter().for_each(|object| drop(change(&path_of(object), &object.2).call().succeeds()));
    plans("update");
    objects.iter().for_each(|object| drop(delete(&path_of(object)).call().succeeds()));
    plans("create");
    learnt(&outcome).into_iter().map(Into::into).collect()
}

#[test]
fn gitea() {
    let (gitea, ws) = (Gitea::start(), Workspace::new(Core::Terraform));
    ws.env("FORGE_ENDPOINT", format!("{}/api/v1", gitea.url)).env("FORGE_TOKEN", &gitea.token);
    let document = http("GET", format!("{}/swagger.v1.json", gitea.url)).call().succeeds().body;
    let [description, value, filter] = ["description", "value", "branch_filter"].map(|field| json!({ field: "other" }));
    let application = json!({"name": "other", "redirect_uris": ["https://example.com/"]});
    let objects = [
        ("org_label", "/orgs/acme/labels/{id}", json!({"color": "0000ff"})),
        ("org_hook", "/orgs/acme/hooks/{id}", filter.clone()),
        ("org_action_variable", "/orgs/acme/actions/variables/{name}", value.clone()),
        ("user_hook", "/user/hooks/{id}", filter),
        ("user_action_variable", "/user/actions/variables/{name}", value.clone()),
        ("oauth2", "/user/applications/oauth2/{id}", application),
        ("repo_label", "/repos/acme/tools/labels/{id}", description.clone()),
        ("repo_hook", "/repos/acme/tools/hooks/{id}", json!({"events": ["push"], "branch_filter": "main"})),
        ("repo_action_variable", "/repos/acme/tools/actions/variables/{name}", value),
        ("milestone", "/repos/acme/tools/milestones/{id}", description.clone()),
        ("comment", "/repos/acme/tools/issues/comments/{id}", json!({"body": "other"})),
        ("issue", "/repos/acme/tools/issues/{number}", json!({"title": "other"})),
        ("release", "/repos/acme/tools/releases/{id}", json!({"name": "other"})),
        ("branch_protection", "/repos/acme/tools/branch_protections/stable", json!({"protected_file_patterns": "*"})),
        ("tag_protection", "/repos/acme/tools/tag_protections/{id}", json!({"name_pattern": "other"})),
        ("repo", "/repos/acme/tools", json!({"has_wiki": true})),
        ("team", "/teams/{id}", description.clone()),
        ("org", "/orgs/acme", description),
    ];
    let change =
        |path: &str, body: &Value| gitea.api(if path.contains("variables") { "PUT" } else { "PATCH" }, path).json(body);
    let learnt =
        live_through(&ws, ["forge", &document, "gitea.tf"], &objects, change, |path| gitea.api("DELETE", path));
    for lesson in [
        "org: an update that leaves out description blanks it, so { update: { send: merged } }",
        "org_action_variable: value is returned under another name, so { receive: data }",
        "repo_label: color is rewritten, so { equal: server }",
    ] {
        assert!(learnt.contains(&lesson.to_owned()), "{learnt:#?}");
    }
    assert!(learnt.len() <= objects.len(), "{learnt:#?}");
    assert!(ws.attributes("wasm_forge_oauth2.it")["client_secret"].as_str().unwrap().starts_with("gto_"));

    // A value that is no longer set is cleared, and others' labels are listed over several pages.
    ws.edit("main.tf", "title       = \"1.0\"\n  description = local.text", "title = \"1.0\"")
        .apply()
        .says("1 changed");
    assert_eq!(gitea.get("/repos/acme/tools/milestones")[0]["description"], "");
    ws.assert_empty_plan();
    for number in 0..35 {
        gitea.change("POST", "/orgs/acme/labels", json!({"name": format!("label {number}"), "color": "000000"}));
    }
    let listed = ws.tfwasm(&["call", "list", "org_label", r#"{"org": "acme"}"#, "--limit", "99"]).succeeds().json();
    assert_eq!(listed.as_array().unwrap().len(), 36);
    let found = ws.tfwasm(&["call", "data", "repo", r#"{"owner": "acme", "name": "tools"}"#]).succeeds().json();
    assert_eq!(found["full_name"], "acme/tools");
}

#[test]
fn powerdns() {
    let (dns, ws) = (PowerDns::start(), Workspace::new(Core::OpenTofu));
    ws.env("DNS_ENDPOINT", format!("{}/api/v1", dns.url))
        .env("DNS_TOKEN", PowerDns::KEY)
        .env("TFWASM_TERRAFORM", "tofu");
    let objects = [
        ("metadata", "/servers/localhost/zones/{zone_id}/metadata/{kind}", json!({"metadata": ["AUTO-NS"]})),
        ("tsigkey", "/servers/localhost/tsigkeys/{id}", json!({"key": "b3RoZXI="})),
        ("zone", "/servers/localhost/zones/{id}", json!({"account": "other"})),
    ];
    let change = |path: &str, body: &Value| dns.api("PUT", path).json(body);
    let learnt =
        live_through(&ws, ["dns", &dns.document(), "powerdns.tf"], &objects, change, |path| dns.api("DELETE", path));
    assert_eq!(
        learnt,
        [
            "metadata: it still reads after its delete, so { gone: { metadata: empty } }",
            "zone: name is returned in another case, so { equal: case }",
            "zone: nameservers is never returned, so { unreturned: true }",
        ]
    );
    ws.destroy();

    // A key's id follows its name, and a zone's name cannot change.
    ws.edit("main.tf", "\"transfer\"", "var.updated ? \"second\" : \"first\"");
    ws.edit("main.tf", "\"Example.test.\"", "var.updated ? \"second.test.\" : \"first.test.\"");
    ws.tfwasm(&["test", "--learn"])
        .succeeds()
        .lacks("Undecided")
        .says("tsigkey: id changes in an update, so { stable: false }")
        .says("zone: name is ignored in an update, so { replace: true }");
    for collection in ["zones", "tsigkeys"] {
        assert_eq!(dns.api("GET", &format!("/servers/localhost/{collection}")).call().json(), json!([]));
    }
}

#[test]
fn kubernetes() {
    let (kube, ws) = (Kubernetes::start(), Workspace::new(Core::Terraform));
    ws.write(ws.outside("ca.pem"), &kube.ca).env("SSL_CERT_FILE", ws.outside("ca.pem"));
    ws.env("KUBE_ENDPOINT", &kube.url).env("KUBE_TOKEN", Kubernetes::TOKEN);
    let document = kube.api("GET", "/openapi/v3/api/v1").call().succeeds().body;
    let label = json!({"metadata": {"labels": {"stage": "other"}}});
    let objects = [
        ("configmap", "configmaps/{name}", json!({"data": {"extra": "1"}})),
        ("secret", "secrets/{name}", label.clone()),
        ("serviceaccount", "serviceaccounts/{name}", json!({"automountServiceAccountToken": true})),
        ("resourcequota", "resourcequotas/{name}", json!({"spec": {"hard": {"cpu": "2"}}})),
        ("service", "services/{name}", json!({"spec": {"ports": [{"port": 81}]}})),
        ("podtemplate", "podtemplates/{name}", label),
    ];
    let request = |method, path: &str| kube.api(method, &format!("/api/v1/namespaces/default/{path}"));
    let change = |path: &str, body: &Value| {
        request("PATCH", path).header("content-type", "application/merge-patch+json").json(body)
    };
    let learnt =
        live_through(&ws, ["kube", &document, "kubernetes.tf"], &objects, change, |path| request("DELETE", path));
    assert_eq!(
        learnt,
        [
            "resourcequota: spec.hard is rewritten, so { equal: server }",
            "secret: string_data is never returned, so { unreturned: true }",
        ]
    );

    // An update keeps what others added outside our attributes, and clears one that is no longer set.
    change("configmaps/settings", &json!({"metadata": {"annotations": {"theirs": "kept"}}})).call().succeeds();
    ws.edit(
        "main.tf",
        "\"settings\"\n  metadata  = { labels = { stage = local.text } }",
        "\"settings\"\n  metadata = {}",
    );
    ws.apply().says("1 changed");
    let metadata = request("GET", "configmaps/settings").call().json()["metadata"].take();
    assert_eq!((&metadata["labels"], &metadata["annotations"]), (&Value::Null, &json!({"theirs": "kept"})));
    ws.assert_empty_plan();
}
