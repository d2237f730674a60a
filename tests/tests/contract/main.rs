//! The provider contract under real Terraform and OpenTofu.

mod adoption;
mod capabilities;
mod failures;
mod generated;
mod grpc;
mod planning;
mod relay;
mod types;

use tfwasm_tests::{Api, Collection, Core, Outcome, Reply, Request, Workspace, json};

/// A workspace with the `lab` guest, and an API with its widgets. `other` may answer first.
fn lab(core: Core, other: impl Fn(&Request) -> Option<Reply> + Send + Sync + 'static) -> (Workspace, Api, Collection) {
    let widgets = Collection::new("/widgets");
    let served = widgets.clone();
    let api = Api::start(move |request| match &*request.path {
        "/quota" => Reply::json(200, json!(100)),
        _ => other(request).unwrap_or_else(|| served.handle(request)),
    });
    let ws = Workspace::new(core);
    ws.plugin("lab").env("LAB_ENDPOINT", api.url());
    (ws, api, widgets)
}

/// Asserts that there is one error for each group of phrases, and no other.
#[track_caller]
fn assert_errors(outcome: &Outcome, expected: &[&[&str]]) {
    let errors = outcome.errors();
    for phrases in expected {
        let is_it = |error: &String| phrases.iter().all(|phrase| error.contains(phrase));
        assert!(errors.iter().any(is_it), "no error says {phrases:?} in {outcome}");
    }
    assert_eq!(errors.len(), expected.len(), "in {outcome}");
}
