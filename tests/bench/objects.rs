//! The same shelves, managed by restapi and by each kind of plugin.

use crate::trial::Trial;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;
use tfwasm_tests::{Api, Collection, artifacts, json, tools};

/// Who manages the objects.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Go,
    Typed,
    Generated,
    Rest,
}

/// An API with pages of 100.
#[derive(Clone, Copy, Default)]
pub struct Scene {
    pub latency: Duration,
    /// The requests a second that each provider is told to keep to.
    pub limit: Option<u32>,
    /// Objects that were there before ours.
    pub others: usize,
}

pub const NEAR: Scene = Scene { latency: Duration::ZERO, limit: None, others: 0 };
pub const FAR: Scene = Scene { latency: Duration::from_millis(100), ..NEAR };

const GENERATED: &str = "
name: inventory
resources:
  shelf:
    path: /shelves/{id}
    list: { whole: true }
    attributes:
      room: { type: string, required: true, replace: true }
      slots: { type: integer, default: 10, range: { min: 1, max: 50 } }
";

impl Scene {
    pub fn planning(self, side: Side, n: usize) -> Trial {
        self.planning_with(side.trial(), side, n)
    }

    /// `trial` holds the plugin. The objects are made with no latency and no limit.
    pub fn planning_with(self, trial: Trial, side: Side, n: usize) -> Trial {
        let (api, is_slow) = self.api();
        NEAR.configure(&trial, side, &api, n);
        trial.ws.apply();
        self.configure(&trial, side, &api, n);
        is_slow.store(true, Ordering::Relaxed);
        trial.calling(api, n.div_ceil(100)).running(&["plan"], "No changes.")
    }

    pub fn applying(self, side: Side, n: usize) -> Trial {
        let (trial, (api, is_slow)) = (side.trial(), self.api());
        self.configure(&trial, side, &api, n);
        is_slow.store(true, Ordering::Relaxed);
        trial.calling(api, n).applying(n)
    }

    /// A configuration of `rest`, over a state that restapi wrote.
    pub fn taking_over(self, trial: Trial, n: usize) -> Trial {
        let api = self.api().0;
        self.configure(&trial, Side::Go, &api, n);
        trial.ws.apply();
        self.configure(&trial, Side::Rest, &api, n);
        trial.calling(api, n.div_ceil(100))
    }

    fn api(self) -> (Api, Arc<AtomicBool>) {
        let (shelves, is_slow) = (Collection::new("/shelves").paged(100), Arc::new(AtomicBool::new(false)));
        (0..self.others).for_each(|_| drop(shelves.insert(json!({"room": "theirs", "slots": 1}))));
        let switch = is_slow.clone();
        let latency = move || if is_slow.load(Ordering::Relaxed) { self.latency } else { Duration::ZERO };
        (Api::builder().tls().start(move |request| shelves.handle(request).after(latency())), switch)
    }

    fn configure(self, trial: &Trial, side: Side, api: &Api, n: usize) {
        let limit = |name: &str| self.limit.map(|limit| format!("{name} = {limit}")).unwrap_or_default();
        let (url, fields) = (api.url(), "room = \"room ${count.index}\"\nslots = 12");
        let ours = |plugin: &str, settings: &str| {
            let http = format!("ca_cert = file(\"ca.pem\")\n{}", limit("requests_per_second"));
            format!("provider \"wasm\" {{\n{plugin} {{\nendpoint = {url:?}\n{settings}\nhttp {{\n{http}\n}}\n}}\n}}")
        };
        let (provider, kind, arguments) = match side {
            Side::Go => (
                format!(
                    "provider \"restapi\" {{\nuri = {url:?}\nroot_ca_file = \"ca.pem\"\nwrite_returns_object = true\n{}\n}}",
                    limit("rate_limit")
                ),
                "restapi_object",
                format!("path = \"/shelves\"\ndata = jsonencode({{\n{fields}\n}})\nignore_server_additions = true"),
            ),
            Side::Typed | Side::Generated => (ours("inventory", ""), "wasm_inventory_shelf", fields.to_owned()),
            Side::Rest => (
                ours("rest", r#"lists = { "/shelves" = {} }"#),
                "wasm_rest_object",
                format!("path = \"/shelves\"\nbody = {{\n{fields}\n}}"),
            ),
        };
        let resource = format!("resource {kind:?} \"shelf\" {{\ncount = {n}\n{arguments}\n}}");
        trial.ws.write("ca.pem", api.authority().pem()).config(format!("{provider}\n{resource}"));
    }
}

impl Side {
    pub fn trial(self) -> Trial {
        match self {
            Side::Go => Trial::peer(tools::PEER_RESTAPI),
            Side::Typed => Trial::with_plugin("inventory"),
            Side::Rest => Trial::with_plugin("rest"),
            Side::Generated => generated(GENERATED),
        }
    }
}

/// A workspace with the plugin of this `plugin.yaml`.
pub fn generated(yaml: &str) -> Trial {
    let trial = Trial::ours();
    artifacts::engine();
    trial.ws.write("plugin.yaml", yaml).tfwasm(&["build", "--out", "plugins"]).succeeds();
    trial
}

/// Data sources that each look through all of a list of 20 pages, for the one object with their text. A search
/// that names itself in the query can share no page.
pub fn searching(n: usize, is_shared: bool) -> Trial {
    let blobs = Collection::new("/blobs").paged(100);
    (0..2000).for_each(|i| drop(blobs.insert(json!({"text": format!("text {i}")}))));
    let api = Api::builder().tls().start(move |request| blobs.handle(request).after(FAR.latency));
    let tag = if is_shared { "null" } else { "count.index" };
    let searches = format!(
        r#"data "wasm_wide_blob" "found" {{
             count = {n}
             text  = "text ${{count.index * 33}}"
             tag   = {tag}
           }}
           output "found" {{ value = length(distinct(data.wasm_wide_blob.found[*].id)) }}"#
    );
    crate::wide::wide(api, 20, &searches).running(&["plan"], format!("found = {n}\n"))
}
