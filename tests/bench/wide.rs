//! Large inputs, each measured at its size and at a tenth of it.

use crate::objects::{FAR, NEAR, Side};
use crate::scripts::{Language, PYTHON, TYPESCRIPT, built};
use crate::trial::Trial;
use std::fs;
use tfwasm_tests::{Api, Collection, Reply, Value, artifacts, json, tools};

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
        workspace: |n| blob("labels", labels(n)),
        commands: ONE_OBJECT,
    },
    Case {
        name: "wide-python",
        input: "a map, in Python",
        size: 50_000,
        workspace: |n| scripted_blob(PYTHON, include_str!("wide_plugin.py"), n),
        commands: ONE_OBJECT,
    },
    Case {
        name: "wide-typescript",
        input: "a map, in TypeScript",
        size: 50_000,
        workspace: |n| scripted_blob(TYPESCRIPT, include_str!("wide_plugin.ts"), n),
        commands: ONE_OBJECT,
    },
    Case {
        name: "wide-reply",
        input: "bytes of small objects in a reply to `rest`",
        size: 60_000_000,
        workspace: crowded_reply,
        commands: ONE_OBJECT,
    },
    Case {
        name: "wide-unordered",
        input: "items under `rest`'s `ignore_order`",
        size: 5000,
        workspace: unordered,
        commands: ONE_OBJECT,
    },
    Case {
        name: "wide-import",
        input: "imported objects",
        size: 1000,
        workspace: imported,
        commands: &[("plan", |trial, n| trial.running(&["plan"], format!("{n} to import, 0 to add, 0 to change")))],
    },
    Case {
        name: "wide-move",
        input: "objects moved from restapi to `rest`",
        size: 1000,
        workspace: moved,
        commands: &[("plan", |trial, n| trial.running(&["plan"], format!("wasm_rest_object.shelf[{}]", n - 1)))],
    },
    Case {
        name: "wide-ephemeral",
        input: "ephemeral resources",
        size: 1000,
        workspace: |n| {
            wide(
                blobs(),
                2 * n,
                &format!("ephemeral \"wasm_wide_loan\" \"it\" {{\ncount = {n}\ntext = count.index\n}}"),
            )
        },
        commands: &[("plan", |trial, _| trial.running(&["plan"], "No changes."))],
    },
    Case {
        name: "wide-actions",
        input: "actions",
        size: 1000,
        workspace: actions,
        commands: &[("invoke", |trial, n| {
            trial.running(&["apply", "-auto-approve", "-invoke=action.wasm_wide_post.it"], format!("{n} invoked"))
        })],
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

fn blobs() -> Api {
    Api::builder().tls().crud("/blobs").0
}

fn labels(n: usize) -> Value {
    (0..n).map(|i| (format!("key{i}"), format!("value {i}"))).collect()
}

fn blob(attribute: &str, value: Value) -> Trial {
    holding(wide(blobs(), 1, ""), attribute, value)
}

fn scripted_blob(language: Language, source: &str, n: usize) -> Trial {
    holding(built(language, "wide", Some(source)).configured("wide", blobs(), 1, ""), "labels", labels(n))
}

fn holding(trial: Trial, attribute: &str, value: Value) -> Trial {
    let resource = format!(r#"resource "wasm_wide_blob" "blob" {{ {attribute} = jsondecode(file("value.json")) }}"#);
    trial.ws.write("blob.tf", resource).write("value.json", value.to_string());
    trial
}

fn rest_object(reply: Value, arguments: &str) -> Trial {
    let body = reply.to_string();
    let api = Api::builder().tls().start(move |_| Reply::status(200).body(body.clone()));
    let resource = format!("resource \"wasm_rest_object\" \"it\" {{\npath = \"/items\"\n{arguments}\n}}");
    Trial::with_plugin("rest").configured("rest", api, 1, &resource)
}

fn crowded_reply(bytes: usize) -> Trial {
    let item = json!({"id": 100_000, "name": "small"});
    let members = vec![&item; bytes / (item.to_string().len() + 1)];
    rest_object(json!({"id": 1, "name": "a", "members": members}), r#"body = { name = "a" }"#)
}

/// The API reverses the items, and returns none of their secrets.
fn unordered(n: usize) -> Trial {
    let held: Value = (0..n).rev().map(|i| json!({"name": format!("rule {i}"), "id": i})).collect();
    let rules: Value = (0..n).map(|i| json!({"name": format!("rule {i}"), "secret": "s"})).collect();
    let arguments = "body = jsondecode(file(\"value.json\"))\nignore_order = [\"rules\"]";
    let trial = rest_object(json!({"id": 1, "rules": held}), arguments);
    trial.ws.write("value.json", json!({"rules": rules}).to_string());
    trial
}

fn imported(n: usize) -> Trial {
    let (api, blobs) = Api::builder().tls().crud("/blobs");
    (0..n).for_each(|i| drop(blobs.insert(json!({"id": format!("blob-{i}"), "text": "found"}))));
    let blocks = format!(
        r#"import {{
             for_each = range({n})
             to       = wasm_wide_blob.it[each.value]
             id       = "blob-${{each.value}}"
           }}
           resource "wasm_wide_blob" "it" {{
             count = {n}
             text  = "found"
           }}"#
    );
    wide(api, n, &blocks)
}

fn moved(n: usize) -> Trial {
    let trial = Side::Rest.trial();
    trial.ws.peer(tools::PEER_RESTAPI);
    let trial = NEAR.taking_over(trial, n);
    trial.ws.write("moved.tf", "moved {\nfrom = restapi_object.shelf\nto = wasm_rest_object.shelf\n}");
    trial
}

fn actions(n: usize) -> Trial {
    wide(blobs(), n, &format!("action \"wasm_wide_post\" \"it\" {{\ncount = {n}\nconfig {{ text = count.index }}\n}}"))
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
