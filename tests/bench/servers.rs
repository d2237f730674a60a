//! The same objects on a real server, managed by its Go provider and by a plugin. The servers run on until the end.

use crate::objects::Side;
use crate::trial::Trial;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use tfwasm_tests::servers::{Kubernetes, OpenStack};
use tfwasm_tests::{Call, Launch, artifacts, json, tools};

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
            generated_from(&CLUSTER.api("GET", "/openapi/v3/api/v1").call().succeeds().body),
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

/// A plugin with all of the core group's kinds, whose list of config maps is declared whole.
fn generated_from(document: &str) -> Trial {
    let trial = Trial::ours();
    artifacts::engine();
    trial.ws.write("core.json", document).tfwasm(&["new", "kube", "--openapi", "core.json"]).succeeds();
    trial.ws.edit("kube/plugin.yaml", "\n  configmap:\n", "\n  configmap:\n    list: { whole: true }\n");
    trial.ws.tfwasm_command(&["build", "--out", "../plugins"]).current_dir(trial.ws.path("kube")).outcome().succeeds();
    trial
}
