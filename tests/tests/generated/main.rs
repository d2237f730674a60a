//! Plugins with no code: `tfwasm new --openapi`, `plugin.yaml` and `tfwasm test --learn`.

mod authoring;
mod learning;
mod readme;
mod servers;
mod shapes;

use std::fs;
use tfwasm_tests::{Outcome, Workspace, artifacts, root};

/// A file of this folder.
fn fixture(name: &str) -> String {
    fs::read_to_string(root().join("tests/tests/generated").join(name)).unwrap()
}

/// Builds the `plugin.yaml` in the root module into its `plugins/`.
#[must_use]
fn build(ws: &Workspace) -> Outcome {
    artifacts::engine();
    ws.tfwasm(&["build", "--out", "plugins"])
}

/// Makes the root module the project of a plugin with these resources of a document.
fn generate(ws: &Workspace, plugin: &str, document: &str, only: &[&str]) {
    let file = ws.outside("document");
    ws.write(&file, document);
    let mut arguments = vec!["new", plugin, "--openapi", file.to_str().unwrap()];
    arguments.extend(only.iter().flat_map(|name| ["--only", name]));
    ws.tfwasm(&arguments).succeeds();
    for name in ["plugin.yaml", "document"] {
        ws.write(name, ws.read(format!("{plugin}/{name}")));
    }
    build(ws).succeeds();
}

/// Writes a configuration whose variable `updated` is set by the test's update.
fn config_with_update(ws: &Workspace, hcl: &str) {
    ws.config(format!("variable \"updated\" {{ default = false }}\n{hcl}"));
    ws.write("update.tfvars", "updated = true\n");
}

/// The lines in which `--learn` told of a correction.
fn learnt(outcome: &Outcome) -> Vec<&str> {
    outcome.stderr.lines().filter_map(|line| line.strip_prefix("Learnt ")).collect()
}
