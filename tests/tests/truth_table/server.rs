//! A small API below `/v1`, with a fault in front of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Collection, Reply, Request, Value, json};

/// Answers a request in the API's place, or leaves it to the API.
pub type Fault = fn(&Request, &mut Store) -> Option<Reply>;

pub const HEALTHY: Fault = |_, _| None;

pub struct Server {
    pub api: Api,
    pub objects: Collection,
    fault: Arc<Mutex<Fault>>,
}

pub struct Store {
    pub objects: Collection,
    /// The objects as they were before the last write.
    pub earlier: Vec<Value>,
    pub reads_since_write: usize,
    pub writes: usize,
    /// By `Request-Id`.
    answered: HashMap<String, Reply>,
}

impl Server {
    pub fn start(path: &str) -> Self {
        let (objects, fault) = (Collection::new(&format!("/v1/{path}")), Arc::new(Mutex::new(HEALTHY)));
        let (earlier, answered) = Default::default();
        let store = Store { objects: objects.clone(), earlier, reads_since_write: 0, writes: 0, answered };
        let (store, current) = (Mutex::new(store), fault.clone());
        let api = Api::start(move |request| {
            let mut store = store.lock().unwrap();
            current.lock().unwrap()(request, &mut store).unwrap_or_else(|| store.serve(request))
        });
        Server { api, objects, fault }
    }

    pub fn suffer(&self, fault: Fault) {
        *self.fault.lock().unwrap() = fault;
    }
}

impl Store {
    pub fn serve(&mut self, request: &Request) -> Reply {
        if request.path == "/v1/quota" {
            return Reply::json(200, json!({"left": 5}));
        }
        if request.method == "GET" {
            return self.objects.handle(request);
        }
        let request_id = request.header("request-id");
        if let Some(reply) = request_id.and_then(|id| self.answered.get(id)) {
            return reply.clone();
        }
        (self.earlier, self.reads_since_write, self.writes) = (self.objects.all(), 0, self.writes + 1);
        let reply = self.write(request);
        self.answered.extend(request_id.map(|id| (id.to_owned(), reply.clone())));
        reply
    }

    fn write(&self, request: &Request) -> Reply {
        let is_taken = || request.json()["id"].as_str().is_some_and(|id| self.objects.get(id).is_some());
        match &*request.line() {
            "POST /v1/jobs" => {
                let mut job = self.objects.insert(request.json());
                (job["link"], job["status"]) = (format!("/v1/jobs/{}", id_of(&job)).into(), "starting".into());
                self.objects.set(id_of(&job), "link", job["link"].clone());
                self.objects.set(id_of(&job), "status", "ready");
                Reply::json(201, job)
            }
            _ if request.method == "POST" && is_taken() => Reply::json(409, json!({"message": "that id is taken"})),
            _ => self.objects.handle(request),
        }
    }
}

pub fn id_of(object: &Value) -> &str {
    object["id"].as_str().unwrap()
}
