//! A model API that misbehaves, in the place of the gateway's connections.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use http::HeaderMap;
use serde_json::{Value as Json, json};
use tfwasm_gateway::wire::{Fault, Reply, Sent, Wire};
use tokio_util::sync::CancellationToken;

const PAGE: &str = "<!doctype html><title>Sign in</title>";

/// The clock moves with each request, since pauses take no time here.
const MILLIS_PER_REQUEST: u64 = 400;

#[derive(Clone, Debug, PartialEq)]
pub struct Thing {
    pub id: u64,
    pub name: String,
    pub size: u64,
    /// Made or imported by the configuration.
    pub is_ours: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    Json,
    Text,
    Html,
}

#[derive(Clone, Copy, Debug)]
enum Mishap {
    LoseRequest,
    LoseReply,
    FailBefore,
    FailAfter,
    Page,
    ToLogin(u16),
    RefuseInside,
    AnotherObject,
}

/// What goes wrong in one command.
#[derive(Default)]
pub struct Weather {
    pub mishap_rate: f64,
    /// The requests, by their number, that a gateway answers with its own 404.
    pub outage: Option<(std::ops::Range<u64>, Style)>,
    pub interrupt_at: Option<u64>,
    pub mixes_up: bool,
}

pub struct Api {
    pub rng: Rng,
    pub millis: u64,
    pub lag_millis: u64,
    /// Objects are addressed by name, which is then unique. Otherwise nothing is.
    pub by_name: bool,
    pub not_found: Style,
    /// Whether a create may be answered with another object. Only a name can give that away.
    pub mixes_up_creates: bool,
    pub things: BTreeMap<u64, Thing>,
    /// Earlier contents, each with the time at which it ended.
    pub past: Vec<(u64, BTreeMap<u64, Thing>)>,
    pub last_id: u64,
    pub idempotent: HashMap<String, (u16, Json)>,
    pub weather: Weather,
    pub requests: u64,
    pub stop: CancellationToken,
    pub log: Vec<String>,
    pub harmed: Option<Thing>,
}

pub struct Line(pub Arc<Mutex<Api>>);

#[async_trait::async_trait]
impl Wire for Line {
    async fn carry(&self, sent: Sent) -> Result<Reply, Fault> {
        let mut api = self.0.lock().unwrap();
        let (mishap, outcome) = api.receive(&sent);
        let shown = outcome
            .as_ref()
            .map_or("nothing".into(), |reply| format!("{} {}", reply.status, String::from_utf8_lossy(&reply.body)));
        let line = format!(
            "    {} {} {} {} -> {shown} {mishap:?}",
            api.millis,
            sent.method,
            sent.url.path(),
            String::from_utf8_lossy(&sent.body)
        );
        api.log.push(line);
        outcome.ok_or_else(|| Fault::Broken("the connection was reset".into()))
    }
}

fn reply(sent: &Sent, status: u16, style: Style, body: &str) -> Reply {
    let label = match style {
        Style::Json => "application/json",
        Style::Text => "text/plain",
        Style::Html => "text/html",
    };
    let headers = HeaderMap::from_iter([(http::header::CONTENT_TYPE, label.parse().unwrap())]);
    Reply::new(status, sent.url.clone(), headers, body.into())
}

fn not_found(sent: &Sent, style: Style, member: &str) -> Reply {
    let body = match style {
        Style::Json => &json!({ member: "not found" }).to_string(),
        Style::Text => "not found",
        Style::Html => "<html>Not found</html>",
    };
    reply(sent, 404, style, body)
}

impl Thing {
    fn shown(&self) -> Json {
        json!({"id": self.id.to_string(), "name": self.name, "size": self.size})
    }
}

impl Api {
    fn receive(&mut self, sent: &Sent) -> (Option<Mishap>, Option<Reply>) {
        (self.millis, self.requests) = (self.millis + MILLIS_PER_REQUEST, self.requests + 1);
        if self.weather.interrupt_at == Some(self.requests) {
            self.stop.cancel();
        }
        if let Some((_, style)) = self.weather.outage.as_ref().filter(|(span, _)| span.contains(&self.requests)) {
            return (None, Some(not_found(sent, *style, "no_route")));
        }
        if sent.url.path() == "/login" {
            return (None, Some(reply(sent, 200, Style::Html, PAGE)));
        }
        use Mishap::*;
        let all = [
            LoseRequest,
            LoseReply,
            FailBefore,
            FailAfter,
            Page,
            ToLogin(301),
            ToLogin(307),
            RefuseInside,
            AnotherObject,
        ];
        let mishap = (self.rng.f64() < self.weather.mishap_rate).then(|| self.rng.choice(all).unwrap());
        let status = self.rng.choice([500, 502, 504]).unwrap();
        let outcome = match mishap {
            Some(LoseRequest) => None,
            Some(LoseReply) => {
                self.serve(sent);
                None
            }
            Some(FailBefore) => Some(reply(sent, status, Style::Text, "oops")),
            Some(FailAfter) => Some(self.serve(sent)).map(|_| reply(sent, status, Style::Html, "<html>Oops</html>")),
            Some(Page) => Some(reply(sent, 200, Style::Html, PAGE)),
            Some(ToLogin(status)) => {
                let mut redirect = reply(sent, status, Style::Text, "");
                redirect.headers.insert("location", "/login".parse().unwrap());
                Some(redirect)
            }
            Some(RefuseInside) if sent.method != "GET" => {
                let refusal =
                    self.rng.choice([r#"{"ok":false}"#, r#"{"errors":["no"]}"#, r#"{"result":"failed"}"#]).unwrap();
                Some(reply(sent, 200, Style::Json, refusal))
            }
            Some(AnotherObject) => Some(self.mixed_up(sent)),
            Some(RefuseInside) | None => Some(self.serve(sent)),
        };
        (mishap, outcome)
    }

    /// Carries the request out, and answers with someone else's object.
    fn mixed_up(&mut self, sent: &Sent) -> Reply {
        let served = self.serve(sent);
        let is_about_one = served.body.starts_with(b"{\"id\"") && (sent.method != "POST" || self.mixes_up_creates);
        match self
            .things
            .values()
            .find(|thing| thing.name == "theirs")
            .filter(|_| is_about_one && self.weather.mixes_up)
        {
            Some(other) => reply(sent, 200, Style::Json, &other.shown().to_string()),
            None => served,
        }
    }

    fn serve(&mut self, sent: &Sent) -> Reply {
        let key = sent.headers.get("idempotency-key").map(|key| key.to_str().unwrap().to_owned());
        let earlier = key.as_ref().and_then(|key| self.idempotent.get(key).cloned());
        let Some((status, body)) = earlier.or_else(|| self.carry_out(sent)) else {
            return not_found(sent, self.not_found, "message");
        };
        self.idempotent.extend(key.map(|key| (key, (status, body.clone()))));
        reply(sent, status, Style::Json, &if status == 204 { String::new() } else { body.to_string() })
    }

    fn carry_out(&mut self, sent: &Sent) -> Option<(u16, Json)> {
        let (rest, by_name) = (sent.url.path().strip_prefix("/v1/things")?.trim_start_matches('/'), self.by_name);
        let is_meant = |thing: &&Thing| if by_name { thing.name == rest } else { thing.id.to_string() == rest };
        if sent.method == "GET" {
            let then = self.past.iter().find(|(until, _)| until + self.lag_millis > self.millis);
            let mut things = then.map_or(&self.things, |(_, things)| things).values();
            return Some((
                200,
                if rest.is_empty() { things.map(Thing::shown).collect() } else { things.find(is_meant)?.shown() },
            ));
        }
        let target = if sent.method == "POST" { None } else { Some(self.things.values().find(is_meant)?.clone()) };
        self.harmed = self.harmed.take().or(target.clone().filter(|thing| !thing.is_ours));
        if sent.method == "DELETE" {
            self.change(target?.id, None);
            return Some((204, Json::Null));
        }
        let body: Json = serde_json::from_slice(&sent.body).unwrap();
        let (name, size) = (body["name"].as_str().unwrap().to_owned(), body["size"].as_u64().unwrap());
        if by_name && self.things.values().any(|other| other.name == name && Some(other) != target.as_ref()) {
            return Some(
                self.rng
                    .choice([(409, json!({"message": "taken"})), (200, json!({"ok": false, "name": name}))])
                    .unwrap(),
            );
        }
        let status = if target.is_none() && self.rng.bool() { 201 } else { 200 };
        let thing = match target {
            Some(target) => Thing { name, size, ..target },
            None => Thing { id: self.new_id(), name, size, is_ours: true },
        };
        self.change(thing.id, Some(thing.clone()));
        Some((status, thing.shown()))
    }

    pub fn new_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }

    pub fn change(&mut self, id: u64, thing: Option<Thing>) {
        self.past.push((self.millis, self.things.clone()));
        self.things.remove(&id);
        self.things.extend(thing.map(|thing| (id, thing)));
    }

    /// Lets reads catch up.
    pub fn settle(&mut self) {
        self.millis += self.lag_millis + 1;
        self.past.clear();
    }
}
