//! Large inputs, each measured at its size and at a tenth of it.

use crate::objects::{FAR, Side};
use crate::trial::Trial;
use std::fs;
use tfwasm_tests::{Api, Collection, Value, artifacts, json};

pub struct Case {
    pub name: &'static str,
    pub input: &'static str,
    pub size: usize,
    pub workspace: fn(usize) -> Trial,
    pub commands: &'static [(&'static str, Prepare)],
}

/// Chooses the command, given the size.
pub type Prepare = fn(Trial, usize) -> Trial;

const ONE_OBJECT: &[(&str, Prepare)] =
    &[("apply", |trial, _| trial.applying(1)), ("plan", |trial, _| trial.planning())];

pub const ALL: &[Case] = &[
    Case {
        name: "wide-string",
        input: "a string",
        size: 20_000_000,
        workspace: |n| blob("text", "0123456789".repeat(n / 10).into()),
        commands: ONE_OBJECT,
    },
    Case {
        name: "wide-set",
        input: "a set of nested objects",
        size: 10_000,
        workspace: |n| blob("rules", (0..n).map(|i| json!({ "name": format!("rule {i}"), "port": i })).collect()),
        commands: ONE_OBJECT,
    },
    Case {
        name: "wide-map",
        input: "a map",
        size: 50_000,
        workspace: |n| blob("labels", (0..n).map(|i| (format!("key{i}"), format!("value {i}"))).collect()),
        commands: ONE_OBJECT,
    },
    Case { name: "wide-types", input: "a plugin's resource types", size: 500, workspace: types, commands: ONE_OBJECT },
    Case {
        name: "wide-list",
        input: "listed objects",
        size: 10_000,
        workspace: listed,
        commands: &[("query", |trial, n| trial.running(&["query"], format!("id=blob-{}", n - 1)))],
    },
    Case {
        name: "wide-parallel",
        input: "objects, 100 at once, on an API that takes 100 ms",
        size: 1000,
        workspace: |n| FAR.applying(Side::Typed, n),
        commands: &[
            ("apply", |trial, _| trial.with_arg("-parallelism=100")),
            ("plan", |_, n| FAR.planning(Side::Typed, n).with_arg("-parallelism=100")),
        ],
    },
];

pub fn wide(api: Api, requests: usize, resources: &str) -> Trial {
    let trial = Trial::ours();
    trial.stamped("wide", &fs::read(artifacts::plugin("wide")).unwrap());
    trial.configured("wide", api, requests, resources)
}

fn blob(attribute: &str, value: Value) -> Trial {
    let resource = format!(r#"resource "wasm_wide_blob" "blob" {{ {attribute} = jsondecode(file("value.json")) }}"#);
    let trial = wide(Api::builder().tls().crud("/blobs").0, 1, &resource);
    trial.ws.write("value.json", value.to_string());
    trial
}

fn types(n: usize) -> Trial {
    let attributes = json!([
        { "name": "id", "type": "string", "required": true },
        { "name": "size", "type": "integer", "optional": true },
        { "name": "labels", "type": { "map": "string" }, "optional": true },
    ]);
    let resources: Value = (0..n).map(|i| json!({ "name": format!("type{i}"), "attributes": attributes })).collect();
    let trial = Trial::ours();
    trial.stamped(
        "many",
        &artifacts::blank_plugin(json!({ "name": "many", "version": "1.0.0", "resources": resources })),
    );
    trial.ws.config(r#"resource "wasm_many_type0" "one" { id = "one" }"#);
    trial
}

fn listed(n: usize) -> Trial {
    const PAGE: usize = 100;
    let blobs = Collection::new("/blobs").paged(PAGE);
    (0..n).for_each(|i| drop(blobs.insert(json!({ "id": format!("blob-{i}"), "text": "listed" }))));
    let api = Api::builder().tls().start(move |request| blobs.handle(request));
    let trial = wide(api, n / PAGE, "");
    let query =
        format!("list \"wasm_wide_blob\" \"all\" {{\nprovider = wasm\ninclude_resource = true\nlimit = {n}\n}}");
    trial.ws.write("main.tfquery.hcl", query);
    trial
}
