//! The comparisons.

use crate::report::Measure::{self, Cpu, Memory, Wall};
use crate::trial::Trial;
use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use tfwasm_tests::servers::OpenStack;
use tfwasm_tests::tools::{self, Tool};
use tfwasm_tests::{Api, Launch, artifacts, json};
use xtask::shell::CommandExt;

pub struct Row {
    pub name: &'static str,
    pub work: &'static str,
    pub beside: &'static str,
    /// The least gain, which is their figure over ours.
    pub targets: &'static [(Measure, f64)],
    pub size: usize,
    pub runs: usize,
    /// Theirs, then ours.
    pub trials: fn(usize) -> [Trial; 2],
}

const QUICK: usize = 9;
const SLOW: usize = 3;
const RESTAPI: &str = "`restapi_object`";
const GO_OPENSTACK: &str = "terraform-provider-openstack";
const APPLY: &[&str] = &["apply", "-auto-approve"];
const DESTROY: &[&str] = &["destroy", "-auto-approve"];

pub const ALL: &[Row] = &[
    Row {
        name: "plan-1",
        work: "plan, 1 object",
        beside: RESTAPI,
        targets: &[(Wall, 1.7), (Cpu, 5.0)],
        size: 1,
        runs: QUICK,
        trials: |n| [restapi(n).planning(), shelves(n).planning()],
    },
    Row {
        name: "plan-1-cold",
        work: "plan, 1 object, empty cache",
        beside: RESTAPI,
        targets: &[(Wall, 1.0)],
        size: 1,
        runs: QUICK,
        trials: |n| [restapi(n).planning(), shelves(n).planning().on_empty_cache()],
    },
    Row {
        name: "plan-1000",
        work: "plan, 1,000 objects",
        beside: RESTAPI,
        targets: &[(Wall, 5.0), (Cpu, 15.0), (Memory, 5.0)],
        size: 1000,
        runs: SLOW,
        trials: |n| [restapi(n).planning(), shelves(n).planning()],
    },
    Row {
        name: "apply-1000",
        work: "apply, 1,000 objects",
        beside: RESTAPI,
        targets: &[(Wall, 3.0)],
        size: 1000,
        runs: SLOW,
        trials: |n| [restapi(n).applying(n), shelves(n).applying(n)],
    },
    Row {
        name: "functions",
        work: "1,000 function calls",
        beside: "a `time` function",
        targets: &[(Wall, 2.5)],
        size: 1000,
        runs: QUICK,
        trials: |n| {
            let time = r#"provider::time::rfc3339_parse("${2000 + i}-01-01T00:00:00Z").year - 2000"#;
            let url = r#"tonumber(provider::wasm::url_parse("https://example.com:${i}/a").port)"#;
            [summing(Trial::peer(tools::PEER_TIME), n, "", time), summing(with_plugin("url"), n, "", url)]
        },
    },
    Row {
        name: "reads",
        work: "1,000 data source reads",
        beside: "`external` running Python",
        targets: &[(Wall, 10.0)],
        size: 1000,
        runs: SLOW,
        trials: |n| [external(n), reading(with_plugin("url"), n, "wasm_url_parts", "url = URL")],
    },
    Row {
        name: "folder",
        work: "100 plugins in the folder, one used",
        beside: "that plugin alone",
        targets: &[(Wall, 0.8)],
        size: 100,
        runs: QUICK,
        trials: |n| [shelves(1).planning(), crowded(n).planning()],
    },
    Row {
        name: "folder-cold",
        work: "100 plugins in the folder, empty cache",
        beside: "that plugin alone",
        targets: &[(Wall, 0.8)],
        size: 100,
        runs: QUICK,
        trials: |n| [shelves(1), crowded(n)].map(|trial| trial.planning().on_empty_cache()),
    },
    Row {
        name: "reads-python",
        work: "1,000 data source reads, plugin in Python",
        beside: "`external` running Python",
        targets: &[(Wall, 3.0)],
        size: 1000,
        runs: SLOW,
        trials: |n| {
            [
                external(n),
                reading(built(PYTHON, "url", Some(include_str!("url_plugin.py"))), n, "wasm_url_parts", "url = URL"),
            ]
        },
    },
    Row {
        name: "python",
        work: "Python plugin, plan, 1 object",
        beside: RESTAPI,
        targets: &[(Wall, 1.0)],
        size: 1,
        runs: QUICK,
        trials: |n| [restapi(n).planning(), scripted_shelves(PYTHON, n).planning()],
    },
    Row {
        name: "python-cold",
        work: "Python plugin, plan, 1 object, empty cache",
        beside: RESTAPI,
        targets: &[(Wall, 0.1)],
        size: 1,
        runs: SLOW,
        trials: |n| [restapi(n).planning(), scripted_shelves(PYTHON, n).planning().on_empty_cache()],
    },
    Row {
        name: "typescript",
        work: "TypeScript plugin, plan, 1 object",
        beside: RESTAPI,
        targets: &[(Wall, 1.0)],
        size: 1,
        runs: QUICK,
        trials: |n| [restapi(n).planning(), scripted_shelves(TYPESCRIPT, n).planning()],
    },
    Row {
        name: "typescript-cold",
        work: "TypeScript plugin, plan, 1 object, empty cache",
        beside: RESTAPI,
        targets: &[(Wall, 0.1)],
        size: 1,
        runs: SLOW,
        trials: |n| [restapi(n).planning(), scripted_shelves(TYPESCRIPT, n).planning().on_empty_cache()],
    },
    // Last, since the cloud runs on until the end. Each of these takes the Go provider three minutes.
    Row {
        name: "openstack",
        work: "create six OpenStack resources",
        beside: GO_OPENSTACK,
        targets: &[(Wall, 4.0)],
        size: 1,
        runs: 1,
        trials: |_| stacks("create").map(|trial| trial.running(APPLY, "6 added").after(DESTROY)),
    },
    Row {
        name: "openstack",
        work: "destroy them",
        beside: GO_OPENSTACK,
        targets: &[(Wall, 4.0)],
        size: 1,
        runs: 1,
        trials: |_| stacks("destroy").map(|trial| trial.running(DESTROY, "6 destroyed").after(APPLY)),
    },
];

/// The name for `--lang`, the source file and the tool that builds it.
type Language = (&'static str, &'static str, Tool);
const PYTHON: Language = ("python", "plugin.py", tools::COMPONENTIZE_PY);
const TYPESCRIPT: Language = ("typescript", "plugin.ts", tools::JCO);

/// The plugin that `tfwasm new` and `tfwasm build` make, perhaps from other source.
fn built((language, file, builder): Language, name: &str, source: Option<&str>) -> Trial {
    let trial = Trial::ours();
    let (ws, project) = (&trial.ws, trial.ws.path(name));
    ws.tool(builder).tfwasm(&["new", name, "--lang", language]).succeeds();
    if let Some(source) = source {
        ws.write(project.join(file), source);
    }
    ws.tfwasm_command(&["build", "--out", "../plugins"]).current_dir(project).outcome().succeeds();
    trial
}

pub fn with_plugin(name: &str) -> Trial {
    let trial = Trial::ours();
    trial.ws.plugin(name);
    trial
}

fn restapi(n: usize) -> Trial {
    let (trial, api) = (Trial::peer(tools::PEER_RESTAPI), shelf_api());
    trial.ws.write("ca.pem", api.authority().pem()).config(format!(
        r#"provider "restapi" {{
             uri                  = "{}"
             root_ca_file         = "ca.pem"
             write_returns_object = true
           }}
           resource "restapi_object" "shelf" {{
             count                   = {n}
             path                    = "/shelves"
             data                    = jsonencode({{ room = "room ${{count.index}}", slots = 12 }})
             ignore_server_additions = true
           }}"#,
        api.url()
    ));
    trial.calling(api, n)
}

fn shelves(n: usize) -> Trial {
    shelves_on(with_plugin("inventory"), shelf_api(), n)
}

fn scripted_shelves(language: Language, n: usize) -> Trial {
    shelves_on(built(language, "inventory", None), shelf_api(), n)
}

fn shelf_api() -> Api {
    Api::builder().tls().crud("/shelves").0
}

pub fn shelves_on(trial: Trial, api: Api, n: usize) -> Trial {
    let shelves = format!(
        r#"resource "wasm_inventory_shelf" "shelf" {{
             count = {n}
             room  = "room ${{count.index}}"
             slots = 12
           }}"#
    );
    trial.configured("inventory", api, n, &shelves)
}

/// One shelf, in a folder that holds `n` different stamped plugins.
fn crowded(n: usize) -> Trial {
    let (trial, inventory) = (shelves(1), fs::read(artifacts::plugin("inventory")).unwrap());
    for name in (1..n).map(|i| format!("other{i:04}")) {
        trial.stamped(&name, &artifacts::patched(&inventory, "inventory", &name));
    }
    trial
}

/// A plan whose output proves that `term` gave `i` for each `i` below `n`.
fn summing(trial: Trial, n: usize, blocks: &str, term: &str) -> Trial {
    trial.ws.config(format!("{blocks}\noutput \"total\" {{ value = sum([for i in range({n}) : {term}]) }}"));
    trial.running(&["plan"], format!("total = {}\n", n * (n - 1) / 2))
}

/// Reads `n` data sources that split a URL. `arguments` has `URL` in place of it.
fn reading(trial: Trial, n: usize, kind: &str, arguments: &str) -> Trial {
    let arguments = arguments.replace("URL", r#""https://example.com:${count.index}/a""#);
    let blocks = format!(
        "data \"{kind}\" \"url\" {{\ncount = {n}\n{arguments}\n}}\nlocals {{ ports = data.{kind}.url[*].result.port }}"
    );
    summing(trial, n, &blocks, "tonumber(local.ports[i])")
}

fn external(n: usize) -> Trial {
    // A version manager's shim in front of the interpreter would be unfair to it.
    let python = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).read().unwrap();
    let script = "import json, sys, urllib.parse; url = urllib.parse.urlsplit(json.load(sys.stdin)['url']); \
                  json.dump({'host': url.hostname, 'port': str(url.port)}, sys.stdout)";
    let arguments = format!("program = {}\nquery = {{ url = URL }}", json!([python, "-c", script]));
    reading(Trial::peer(tools::PEER_EXTERNAL), n, "external", &arguments)
}

/// The example's resources, for the Go provider and for us, each in a new project of one real cloud.
fn stacks(purpose: &str) -> [Trial; 2] {
    static CLOUD: LazyLock<OpenStack> = LazyLock::new(OpenStack::start);
    let (theirs, ours) = (Trial::peer(tools::PEER_OPENSTACK), with_plugin("openstack"));
    ours.ws.example("openstack");
    theirs.ws.config(ours.ws.read("main.tf").replace("wasm_openstack_", "openstack_"));
    for (trial, side) in [(&theirs, "theirs"), (&ours, "ours")] {
        let user = format!("{purpose}-{side}");
        CLOUD.add_user(&user);
        trial.ws.envs(CLOUD.openrc(&user));
    }
    [theirs, ours]
}
