//! ECL's common function gateways, faked in front of the real cloud, which answers all else.

use crate::{CLOUD, User, text};
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use tfwasm_tests::{Api, Call, Reply, Request, Value, http, json};

pub const POOL: &str = "pool-1";
const ENVELOPE: &str = "common_function_gateway";
/// How many reads see a gateway pending after each change.
const PENDING_READS: u8 = 2;

pub struct Ecl {
    pub api: Api,
    pub state: Arc<Mutex<State>>,
}

pub struct State {
    user: User,
    tokens: Vec<String>,
    pub gateways: BTreeMap<String, Value>,
    pending_reads: u8,
}

impl Ecl {
    pub fn start(user: User) -> Self {
        let state = State { user, tokens: Vec::new(), gateways: BTreeMap::new(), pending_reads: 0 };
        let state = Arc::new(Mutex::new(state));
        let served = state.clone();
        Ecl { api: Api::start(move |request| served.lock().unwrap().handle(request)), state }
    }
}

fn refusal(status: u16, message: &str) -> Reply {
    Reply::json(status, json!({ "error": { "message": message } }))
}

impl State {
    fn handle(&mut self, request: &Request) -> Reply {
        let is_known = request.header("x-auth-token").is_some_and(|token| self.tokens.iter().any(|it| it == token));
        match (&*request.method, &*request.segments()) {
            ("POST", ["v3", "auth", "tokens"]) => self.log_in(request),
            _ if !is_known => refusal(401, "Authentication required"),
            ("POST", ["v2.0", "common_function_gateways"]) => self.create(&request.json()[ENVELOPE]),
            ("GET", ["v2.0", "common_function_gateways"]) => {
                Reply::json(200, json!({ "common_function_gateways": Vec::from_iter(self.gateways.values()) }))
            }
            (_, ["v2.0", "common_function_gateways", id]) => self.serve(id, request),
            ("GET", ["v2.0", "ports"]) => {
                Reply::json(200, self.user.send("GET", &format!("ports?{}", request.query), None).json())
            }
            _ => refusal(404, "No such path"),
        }
    }

    /// The real login, with this server as the network service and Cinder under its older type.
    fn log_in(&mut self, request: &Request) -> Reply {
        let login = http("POST", format!("{}/auth/tokens", CLOUD.auth_url)).json(&request.json()).call();
        let token = login.headers["x-subject-token"].to_str().unwrap().to_owned();
        let mut body = login.json();
        for service in body["token"]["catalog"].as_array_mut().unwrap() {
            if service["type"] == "network" {
                let url = format!("http://{}/", request.header("host").unwrap());
                service["endpoints"] = json!([{ "interface": "public", "region": "RegionOne", "url": url }]);
            } else if service["type"] == "volumev3" {
                service["type"] = "volumev2".into();
            }
        }
        self.tokens.push(token.clone());
        Reply::json(201, body).header("x-subject-token", token)
    }

    fn create(&mut self, body: &Value) -> Reply {
        if body["common_function_pool_id"] != POOL {
            return refusal(400, "No such common function pool");
        }
        let network = self.user.post("networks", json!({ "network": {} }));
        let subnet = json!({ "network_id": network["id"], "cidr": "10.4.0.0/24", "ip_version": 4 });
        let subnet = self.user.post("subnets", json!({ "subnet": subnet }));
        let id = format!("gateway-{}", text(&network["id"]));
        let gateway = json!({
            "id": id, "status": "PENDING_CREATE", "common_function_pool_id": POOL,
            "name": body["name"].as_str().unwrap_or(""), "description": body["description"].as_str().unwrap_or(""),
            "tenant_id": network["tenant_id"], "network_id": network["id"], "subnet_id": subnet["id"],
        });
        self.gateways.insert(id, gateway.clone());
        self.pending_reads = PENDING_READS;
        Reply::json(201, json!({ ENVELOPE: gateway }))
    }

    fn serve(&mut self, id: &str, request: &Request) -> Reply {
        let Some(gateway) = self.gateways.get_mut(id) else { return refusal(404, "No such gateway") };
        match (&*request.method, &*text(&gateway["status"])) {
            ("GET", _) if self.pending_reads > 0 => self.pending_reads -= 1,
            ("GET", "PENDING_DELETE") => {
                self.remove(id);
                return refusal(404, "No such gateway");
            }
            ("GET", _) => gateway["status"] = "ACTIVE".into(),
            ("PUT", "ACTIVE") => {
                for (name, value) in request.json()[ENVELOPE].as_object().unwrap() {
                    if !["name", "description"].contains(&&**name) || !value.is_string() {
                        return refusal(400, "Only name and description can be changed, to text");
                    }
                    gateway[name] = value.clone();
                }
                (gateway["status"], self.pending_reads) = ("PENDING_UPDATE".into(), PENDING_READS);
            }
            ("DELETE", "ACTIVE") => {
                (gateway["status"], self.pending_reads) = ("PENDING_DELETE".into(), PENDING_READS);
                return Reply::status(204);
            }
            _ => return refusal(409, "The gateway is busy"),
        }
        Reply::json(200, json!({ ENVELOPE: gateway }))
    }

    /// Removes a gateway with its network.
    pub fn remove(&mut self, id: &str) {
        let gateway = self.gateways.remove(id).unwrap();
        self.user.delete(&format!("networks/{}", text(&gateway["network_id"])));
    }
}
