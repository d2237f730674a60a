//! 500 resources against an API that fails a fifth of its requests. Whatever the API holds that the
//! state does not, an error must have warned of.

use flate2::{Compression, write::GzEncoder};
use regex_lite::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Collection, Core, Outcome, Reply, Request, Workspace, json};

const SEED: u64 = 2027;
const SHELVES: usize = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Reset,
    Stall,
    TooMany,
    Status(u16),
    Garbled,
    Cut,
    Oversized,
    Bomb,
    Expiry,
}

/// With their weights. Those that take time are rare.
const FAULTS: [(Fault, usize); 12] = [
    (Fault::Reset, 20),
    (Fault::Stall, 2),
    (Fault::TooMany, 15),
    (Fault::Status(500), 5),
    (Fault::Status(502), 10),
    (Fault::Status(503), 10),
    (Fault::Status(504), 5),
    (Fault::Garbled, 10),
    (Fault::Cut, 10),
    (Fault::Oversized, 5),
    (Fault::Bomb, 1),
    (Fault::Expiry, 7),
];

struct Flaky {
    shelves: Collection,
    bomb: Vec<u8>,
    token: AtomicUsize,
    attempts: Mutex<BTreeMap<String, u64>>,
    injected: Mutex<BTreeSet<Fault>>,
}

impl Flaky {
    /// The fault, and whether the request is carried out first. It depends on the room, the method and the
    /// attempt, and not on the order in which Terraform works.
    fn draw(&self, request: &Request) -> Option<(Fault, bool)> {
        let shelf = request
            .segments()
            .get(1)
            .map_or_else(|| serde_json::from_slice(&request.body).ok(), |id| self.shelves.get(id));
        let subject = format!("{} {}", request.method, shelf.unwrap_or_default()["room"]);
        let attempt = *self.attempts.lock().unwrap().entry(subject.clone()).and_modify(|seen| *seen += 1).or_default();
        let mut hasher = DefaultHasher::new();
        (SEED, subject, attempt).hash(&mut hasher);
        let mut random = fastrand::Rng::with_seed(hasher.finish());
        let weighted: Vec<_> = FAULTS.iter().flat_map(|(fault, weight)| vec![*fault; *weight]).collect();
        (random.u8(..5) == 0).then(|| (random.choice(weighted).unwrap(), random.bool()))
    }

    fn handle(&self, request: &Request) -> Reply {
        let token = format!("token-{}", self.token.load(SeqCst));
        if request.path == "/token" {
            return Reply::json(200, json!({ "access_token": token }));
        }
        if request.header("authorization") != Some(&format!("Bearer {token}")) {
            return Reply::status(401);
        }
        // A list that spared reads would leave it to chance whether any of them fails.
        if request.line() == "GET /shelves" {
            return Reply::json(200, json!([]));
        }
        let Some((fault, lands)) = self.draw(request) else { return self.shelves.handle(request) };
        self.injected.lock().unwrap().insert(fault);
        // A reply that starts as a success is one, and a refusal is one too.
        let (lands, reply) = match fault {
            Fault::Reset => (lands, Reply::reset()),
            Fault::Stall => (lands, Reply::stall()),
            Fault::Status(status) => (lands, Reply::text(status, "<h1>Trouble</h1>")),
            Fault::Garbled => (true, Reply::text(200, r#"{"id": "#)),
            Fault::Cut => (true, Reply::text(200, "half of this").cut_body()),
            Fault::Oversized => (true, Reply::raw("HTTP/1.1 200 OK\r\ncontent-length: 99999999\r\n\r\n")),
            Fault::Bomb => (true, Reply::status(200).header("content-encoding", "gzip").body(self.bomb.clone())),
            Fault::TooMany => (false, Reply::status(429).header("retry-after", "0")),
            Fault::Expiry => {
                self.token.fetch_add(1, SeqCst);
                (false, Reply::status(401))
            }
        };
        if lands {
            self.shelves.handle(request);
        }
        reply
    }
}

/// Runs a command until it succeeds, and returns each run.
fn converge(ws: &Workspace, command: &str) -> Vec<Outcome> {
    let mut runs: Vec<Outcome> = Vec::new();
    while !runs.last().is_some_and(|run| run.status.success()) {
        assert!(runs.len() < 15, "no convergence: {}", runs[14]);
        // Of 500 reads, one would always fail, and nothing would be applied.
        runs.push(ws.run(&[command, "-auto-approve", "-refresh=false", "-parallelism=30"]));
    }
    runs
}

#[test]
fn faults_leave_no_object_untracked_without_a_warning() {
    let mut bomb = GzEncoder::new(Vec::new(), Compression::fast());
    bomb.write_all(&vec![0; 65 << 20]).unwrap();
    let flaky = Arc::new(Flaky {
        shelves: Collection::new("/shelves"),
        bomb: bomb.finish().unwrap(),
        token: 0.into(),
        attempts: Mutex::default(),
        injected: Mutex::default(),
    });
    let served = flaky.clone();
    let api = Api::start(move |request| served.handle(request));
    let ws = Workspace::new(Core::Terraform);
    ws.plugin("inventory").config(format!(
        r#"provider "wasm" {{
          inventory {{
            endpoint = "{0}"
            http {{ timeout = "2s" }}
            auth {{
              oauth2 {{
                token_url     = "{0}/token"
                client_id     = "ci"
                client_secret = "hunter2"
              }}
            }}
          }}
        }}
        resource "wasm_inventory_shelf" "all" {{
          count = {SHELVES}
          room  = count.index
        }}"#,
        api.url()
    ));

    let index = Regex::new(r"with wasm_inventory_shelf\.all\[(\d+)\]").unwrap();
    let mut warnings = BTreeMap::<String, usize>::new();
    for error in converge(&ws, "apply").iter().flat_map(Outcome::errors).filter(|error| error.contains("may exist")) {
        *warnings.entry(index.captures(&error).unwrap()[1].to_owned()).or_default() += 1;
    }
    let tracked = || -> BTreeMap<String, String> {
        let text = |value: &tfwasm_tests::Value| value.as_str().unwrap().to_owned();
        ws.instances()
            .values()
            .map(|shelf| (text(&shelf["attributes"]["id"]), text(&shelf["attributes"]["room"])))
            .collect()
    };
    let created = tracked();
    assert_eq!(created.len(), SHELVES);
    assert!(created.iter().all(|(id, room)| flaky.shelves.get(id).is_some_and(|shelf| shelf["room"] == **room)));
    let mut untracked = flaky.shelves.all();
    untracked.retain(|shelf| !created.contains_key(shelf["id"].as_str().unwrap()));
    assert!(untracked.len() > 10 && warnings.len() < SHELVES / 4, "{} untracked, {warnings:?}", untracked.len());
    for shelf in &untracked {
        let left = warnings.entry(shelf["room"].as_str().unwrap().to_owned()).or_default();
        *left = left.checked_sub(1).unwrap_or_else(|| panic!("no error warned of {shelf}"));
    }

    // A read that fails is an error, and never an object that is gone.
    let refreshed = ws.run(&["plan", "-parallelism=30"]).fails().lacks("will be created").lacks("has been deleted");
    assert!(refreshed.errors().iter().all(|error| error.starts_with("Cannot read")));

    converge(&ws, "destroy");
    assert_eq!((tracked().len(), flaky.shelves.all()), (0, untracked));
    assert_eq!(*flaky.injected.lock().unwrap(), FAULTS.map(|(fault, _)| fault).into());
}
