//! The comparisons.

use crate::objects::{FAR, NEAR, Scene, Side, searching};
use crate::report::Measure::{self, Cpu, Memory, Requests, Wall};
use crate::scripts::{Language, PYTHON, TYPESCRIPT, built};
use crate::servers::{config_maps, label, stack};
use crate::trial::Trial;
use std::fs;
use std::process::Command;
use tfwasm_tests::{artifacts, json, tools};
use xtask::shell::CommandExt;

pub struct Row {
    pub name: &'static str,
    pub work: &'static str,
    pub beside: &'static str,
    /// Each of our sides, with its least gains. A gain is their figure over ours.
    pub ours: &'static [(Side, &'static [(Measure, f64)])],
    pub size: usize,
    pub runs: usize,
    /// `Side::Go` stands for whatever we are measured beside.
    pub trial: fn(Side, usize) -> Trial,
}

const QUICK: usize = 9;
const SLOW: usize = 3;
const RESTAPI: &str = "`restapi_object`";
const APPLY: &[&str] = &["apply", "-auto-approve"];
const DESTROY: &[&str] = &["destroy", "-auto-approve"];

/// A typed plugin and a generated one with the first targets, and `rest` with the second.
macro_rules! three {
    ($all:expr) => {
        three!($all, $all)
    };
    ($typed:expr, $rest:expr) => {
        &[(Side::Typed, &$typed), (Side::Generated, &$typed), (Side::Rest, &$rest)]
    };
}

pub const ALL: &[Row] = &[
    Row {
        name: "plan-1",
        work: "plan, 1 object",
        beside: RESTAPI,
        ours: three!([(Wall, 1.7), (Cpu, 5.0)]),
        size: 1,
        runs: 21,
        trial: |side, n| NEAR.planning(side, n),
    },
    Row {
        name: "plan-1-cold",
        work: "plan, 1 object, empty cache",
        beside: RESTAPI,
        ours: three!([(Wall, 1.0)]),
        size: 1,
        runs: QUICK,
        trial: |side, n| NEAR.planning(side, n).on_empty_cache(),
    },
    Row {
        name: "plan-1000",
        work: "plan, 1,000 objects",
        beside: RESTAPI,
        ours: three!([(Wall, 6.0), (Cpu, 15.0), (Memory, 5.0)], [(Wall, 3.0)]),
        size: 1000,
        runs: SLOW,
        trial: |side, n| NEAR.planning(side, n),
    },
    Row {
        name: "apply-1000",
        work: "apply, 1,000 objects",
        beside: RESTAPI,
        ours: three!([(Wall, 4.0)], [(Wall, 1.5)]),
        size: 1000,
        runs: SLOW,
        trial: |side, n| NEAR.applying(side, n),
    },
    Row {
        name: "plan-far",
        work: "plan, 1,000 objects, 100 ms away",
        beside: RESTAPI,
        ours: three!([(Wall, 5.0), (Requests, 20.0)], [(Wall, 3.5), (Requests, 20.0)]),
        size: 1000,
        runs: SLOW,
        trial: |side, n| FAR.planning(side, n),
    },
    Row {
        name: "plan-limited",
        work: "the same, at 20 requests a second",
        beside: RESTAPI,
        ours: three!([(Wall, 15.0)]),
        size: 1000,
        runs: SLOW,
        trial: |side, n| Scene { limit: Some(20), ..FAR }.planning(side, n),
    },
    Row {
        name: "plan-few",
        work: "plan, 5 objects among 100,000, 100 ms away",
        beside: RESTAPI,
        ours: three!([(Requests, 5.0 / 6.0)]),
        size: 100_000,
        runs: SLOW,
        trial: |side, others| Scene { others, ..FAR }.planning(side, 5),
    },
    Row {
        name: "apply-far",
        work: "apply, 300 objects, 100 ms away",
        beside: RESTAPI,
        ours: three!([(Wall, 1.0), (Requests, 1.0 / 1.1)]),
        size: 300,
        runs: SLOW,
        trial: |side, n| FAR.applying(side, n),
    },
    Row {
        name: "searches",
        work: "60 data sources that search 20 pages, 100 ms away",
        beside: "the same with no page shared",
        ours: &[(Side::Typed, &[(Requests, 5.0)])],
        size: 60,
        runs: SLOW,
        trial: |side, n| match side {
            Side::Go => searching(n, false),
            _ => searching(n, true),
        },
    },
    Row {
        name: "functions",
        work: "1,000 function calls",
        beside: "a `time` function",
        ours: &[(Side::Typed, &[(Wall, 2.5)])],
        size: 1000,
        runs: QUICK,
        trial: |side, n| {
            let time = r#"provider::time::rfc3339_parse("${2000 + i}-01-01T00:00:00Z").year - 2000"#;
            let url = r#"tonumber(provider::wasm::url_parse("https://example.com:${i}/a").port)"#;
            match side {
                Side::Go => summing(Trial::peer(tools::PEER_TIME), n, "", time),
                _ => summing(Trial::with_plugin("url"), n, "", url),
            }
        },
    },
    Row {
        name: "reads",
        work: "1,000 data source reads",
        beside: "`external` running Python",
        ours: &[(Side::Typed, &[(Wall, 10.0)])],
        size: 1000,
        runs: SLOW,
        trial: |side, n| match side {
            Side::Go => external(n),
            _ => splitting(Trial::with_plugin("url"), n),
        },
    },
    Row {
        name: "folder",
        work: "100 plugins in the folder, one used",
        beside: "that plugin alone",
        ours: &[(Side::Typed, &[(Wall, 0.8)])],
        size: 100,
        runs: 21,
        trial: |side, n| crowded(if side == Side::Go { 1 } else { n }),
    },
    Row {
        name: "folder-cold",
        work: "100 plugins in the folder, empty cache",
        beside: "that plugin alone",
        ours: &[(Side::Typed, &[(Wall, 0.8)])],
        size: 100,
        runs: QUICK,
        trial: |side, n| crowded(if side == Side::Go { 1 } else { n }).on_empty_cache(),
    },
    Row {
        name: "reads-python",
        work: "1,000 data source reads, plugin in Python",
        beside: "`external` running Python",
        ours: &[(Side::Typed, &[(Wall, 3.0)])],
        size: 1000,
        runs: SLOW,
        trial: |side, n| match side {
            Side::Go => external(n),
            _ => splitting(built(PYTHON, "url", Some(include_str!("url_plugin.py"))), n),
        },
    },
    Row {
        name: "python",
        work: "Python plugin, plan, 1 object",
        beside: RESTAPI,
        ours: &[(Side::Typed, &[(Wall, 1.0)])],
        size: 1,
        runs: QUICK,
        trial: |side, n| match side {
            Side::Go => NEAR.planning(side, n),
            _ => scripted(PYTHON),
        },
    },
    Row {
        name: "python-cold",
        work: "Python plugin, plan, 1 object, empty cache",
        beside: RESTAPI,
        ours: &[(Side::Typed, &[(Wall, 0.1)])],
        size: 1,
        runs: SLOW,
        trial: |side, n| match side {
            Side::Go => NEAR.planning(side, n),
            _ => scripted(PYTHON).on_empty_cache(),
        },
    },
    Row {
        name: "typescript",
        work: "TypeScript plugin, plan, 1 object",
        beside: RESTAPI,
        ours: &[(Side::Typed, &[(Wall, 1.0)])],
        size: 1,
        runs: QUICK,
        trial: |side, n| match side {
            Side::Go => NEAR.planning(side, n),
            _ => scripted(TYPESCRIPT),
        },
    },
    Row {
        name: "typescript-cold",
        work: "TypeScript plugin, plan, 1 object, empty cache",
        beside: RESTAPI,
        ours: &[(Side::Typed, &[(Wall, 0.1)])],
        size: 1,
        runs: SLOW,
        trial: |side, n| match side {
            Side::Go => NEAR.planning(side, n),
            _ => scripted(TYPESCRIPT).on_empty_cache(),
        },
    },
    // Last, since their servers run on until the end.
    Row {
        name: "gitea",
        work: "plan, 1 Gitea label",
        beside: "the `gitea` plugin",
        ours: &[(Side::Generated, &[(Wall, 1.0 / 1.2)])],
        size: 1,
        runs: 21,
        trial: label,
    },
    Row {
        name: "gitea",
        work: "the same, from a plugin of 100 resources",
        beside: "the `gitea` plugin",
        ours: &[(Side::Generated, &[(Wall, 1.0 / 1.2)])],
        size: 100,
        runs: 21,
        trial: label,
    },
    Row {
        name: "kubernetes",
        work: "plan, 200 config maps",
        beside: "terraform-provider-kubernetes",
        ours: &[(Side::Generated, &[(Wall, 2.0)])],
        size: 200,
        runs: QUICK,
        trial: |side, n| config_maps(side, n).planning(),
    },
    Row {
        name: "kubernetes",
        work: "apply them",
        beside: "terraform-provider-kubernetes",
        ours: &[(Side::Generated, &[(Wall, 2.0)])],
        size: 200,
        runs: QUICK,
        trial: |side, n| config_maps(side, n).running(APPLY, format!("{n} added")).after(DESTROY),
    },
    Row {
        name: "openstack",
        work: "create six OpenStack resources",
        beside: "terraform-provider-openstack",
        ours: &[(Side::Typed, &[(Wall, 4.0)])],
        size: 1,
        runs: SLOW,
        trial: |side, _| stack(side).running(APPLY, "6 added").after(DESTROY),
    },
    Row {
        name: "openstack",
        work: "destroy them",
        beside: "terraform-provider-openstack",
        ours: &[(Side::Typed, &[(Wall, 4.0)])],
        size: 1,
        runs: SLOW,
        trial: |side, _| stack(side).running(DESTROY, "6 destroyed").after(APPLY),
    },
];

fn scripted(language: Language) -> Trial {
    NEAR.planning_with(built(language, "inventory", None), Side::Typed, 1)
}

/// The plan of one shelf, in a folder that holds `n` different stamped plugins.
fn crowded(n: usize) -> Trial {
    let (trial, inventory) = (NEAR.planning(Side::Typed, 1), fs::read(artifacts::plugin("inventory")).unwrap());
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

fn splitting(trial: Trial, n: usize) -> Trial {
    reading(trial, n, "wasm_url_parts", "url = URL")
}

fn external(n: usize) -> Trial {
    // A version manager's shim in front of the interpreter would be unfair to it.
    let python = Command::new("python3").args(["-c", "import sys; print(sys.executable)"]).read().unwrap();
    let script = "import json, sys, urllib.parse; url = urllib.parse.urlsplit(json.load(sys.stdin)['url']); \
                  json.dump({'host': url.hostname, 'port': str(url.port)}, sys.stdout)";
    let arguments = format!("program = {}\nquery = {{ url = URL }}", json!([python, "-c", script]));
    reading(Trial::peer(tools::PEER_EXTERNAL), n, "external", &arguments)
}
