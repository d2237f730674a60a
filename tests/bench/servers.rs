//! The same objects on a real server, managed by its Go provider and by a plugin. The servers run on until the end.

use crate::objects::Side;
use crate::trial::Trial;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use tfwasm_tests::servers::{Gitea, Kubernetes, OpenStack};
use tfwasm_tests::{Call, Launch, artifacts, http, json, tools};

fn new_name() -> String {
    static MADE: AtomicUsize = AtomicUsize::new(0);
    format!("bench-{}", MADE.fetch_add(1, Ordering::Relaxed))
}

/// The example's resources, in a new project.
pub fn stack(side: Side) -> Trial {
    static CLOUD: LazyLock<OpenStack> = LazyLock::new(OpenStack::start);
    let mut trial = Trial::with_plugin("openstack");
    trial.ws.example("openstack");
    if side == Side::Go {
        let config = trial.ws.read("main.tf").replace("wasm_openstack_", "openstack_");
        trial = Trial::peer(tools::PEER_OPENSTACK);
        trial.ws.config(config);
    }
    let user = new_name();
    CLOUD.add_user(&user);
    trial.ws.envs(CLOUD.openrc(&user));
    trial
}

/// Leaves the fields that the Go provider has.
const FOR_MANY: &str = "
  configmap:
    list: { sparse: true }
    attributes:
      api_version: false
      kind: false
      metadata.creation_timestamp: false
      metadata.deletion_grace_period_seconds: false
      metadata.deletion_timestamp: false
      metadata.finalizers: false
      metadata.managed_fields: false
      metadata.namespace: false
      metadata.owner_references: false
      metadata.self_link: false
";

/// Config maps, in a new namespace.
pub fn config_maps(side: Side, n: usize) -> Trial {
    static CLUSTER: LazyLock<Kubernetes> = LazyLock::new(Kubernetes::start);
    let (namespace, url, token) = (new_name(), &CLUSTER.url, Kubernetes::TOKEN);
    CLUSTER.api("POST", "/api/v1/namespaces").json(&json!({"metadata": {"name": namespace}})).call().succeeds();
    let names = format!("namespace = {namespace:?}\nname = \"map-${{count.index}}\"");
    let rest = format!("count = {n}\ndata = {{ size = count.index }}");
    let (trial, config) = match side {
        Side::Go => (
            Trial::peer(tools::PEER_KUBERNETES),
            format!(
                "provider \"kubernetes\" {{\nhost = {url:?}\ntoken = {token:?}\ncluster_ca_certificate = file(\"ca.pem\")\n}}
                 resource \"kubernetes_config_map_v1\" \"it\" {{\n{rest}\nmetadata {{\n{names}\n}}\n}}"
            ),
        ),
        _ => (
            generated_from("kube", &CLUSTER.api("GET", "/openapi/v3/api/v1").call().succeeds().body, |yaml| {
                yaml.replace("\n  configmap:\n", FOR_MANY)
            }),
            format!(
                "provider \"wasm\" {{\nkube {{\nendpoint = {url:?}\nauth {{ token = {token:?} }}
                 http {{ ca_cert = file(\"ca.pem\") }}\n}}\n}}
                 resource \"wasm_kube_configmap\" \"it\" {{\n{rest}\n{names}\n}}"
            ),
        ),
    };
    trial.ws.write("ca.pem", &CLUSTER.ca).config(config);
    trial
}

/// A label in a new repository. The generated plugin has Gitea's resources again and again, until they are `n`.
pub fn label(side: Side, n: usize) -> Trial {
    static FORGE: LazyLock<Gitea> = LazyLock::new(Gitea::start);
    let name = new_name();
    let id = FORGE.api("POST", "/user/repos").json(&json!({"name": name})).call().succeeds().json()["id"].take();
    let repeated = |yaml: String| {
        let (head, entries) = yaml.split_once("resources:\n").unwrap();
        let paths = entries.lines().filter_map(|line| line.strip_prefix("    path: ")).cycle();
        let others = paths.take(n - 1).enumerate().map(|(i, path)| format!("  other{i}:\n    path: {path}\n"));
        format!(
            "{head}resources:\n  label:\n    path: /repos/{{owner}}/{{repo}}/labels/{{id}}\n{}",
            others.collect::<String>()
        )
    };
    let (trial, endpoint, place) = match side {
        Side::Go => (Trial::with_plugin("gitea"), FORGE.url.clone(), format!("repository_id = {id}")),
        _ => (
            generated_from("gitea", &http("GET", format!("{}/swagger.v1.json", FORGE.url)).call().body, repeated),
            format!("{}/api/v1", FORGE.url),
            format!("owner = {:?}\nrepo = {name:?}", Gitea::USER),
        ),
    };
    trial.ws.env("GITEA_ENDPOINT", endpoint).env("GITEA_TOKEN", &FORGE.token);
    trial
        .ws
        .config(format!("resource \"wasm_gitea_label\" \"it\" {{\n{place}\nname = \"bug\"\ncolor = \"ff0000\"\n}}"));
    trial.planning()
}

/// `correct` rewrites the plugin's `plugin.yaml`.
fn generated_from(name: &str, document: &str, correct: impl FnOnce(String) -> String) -> Trial {
    let trial = Trial::ours();
    artifacts::engine();
    trial.ws.write("api.json", document).tfwasm(&["new", name, "--openapi", "api.json"]).succeeds();
    let file = format!("{name}/plugin.yaml");
    trial.ws.write(&file, correct(trial.ws.read(&file)));
    trial.ws.tfwasm_command(&["build", "--out", "../plugins"]).current_dir(trial.ws.path(name)).outcome().succeeds();
    trial
}
