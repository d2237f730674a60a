//! tfwasm as a wheel and as an npm package, its shipped plugins, and the projects that it keeps up to date.

mod dependencies;
mod older_projects;
mod packages;
mod shipped;

use std::env;
use tfwasm_tests::{Api, Launch, Outcome, Value, Workspace, json};

fn in_folder(ws: &Workspace, folder: &str, args: &[&str]) -> Outcome {
    ws.tfwasm_command(args).current_dir(ws.path(folder)).outcome()
}

/// Builds the project in `folder`, and has its plugin make a shelf. Returns what the API then holds.
fn build_and_create(ws: &Workspace, folder: &str) -> Value {
    build_and_create_at(ws, folder, "shelf", "/shelves")
}

fn build_and_create_at(ws: &Workspace, folder: &str, resource: &str, path: &str) -> Value {
    in_folder(ws, folder, &["build"]).succeeds();
    let (api, objects) = Api::crud(path);
    let settings = json!({"endpoint": api.url()}).to_string();
    in_folder(ws, folder, &["call", "create", resource, r#"{"room": "attic"}"#, "--settings", &settings]).succeeds();
    objects.get("1").unwrap()
}

/// Lets package managers reach their registries as they do for this user.
fn with_registries(ws: &Workspace) -> &Workspace {
    let is_setting = |name: &str| {
        let name = name.to_uppercase();
        ["PIP_", "UV_", "NPM_CONFIG_", "SSL_CERT_", "NODE_EXTRA_CA_"].iter().any(|prefix| name.starts_with(prefix))
            || name.ends_with("_PROXY")
    };
    ws.unset("HTTPS_PROXY").envs(env::vars().filter(|(name, _)| is_setting(name)))
}
