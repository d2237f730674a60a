//! A plugin that believes whatever answers, run natively over the real gateway.

use std::{
    path::Path,
    sync::{Arc, Mutex},
    time::{Duration, SystemTime},
};

use serde_json::{Value as Json, json};
use tfwasm_call::{
    Brief, Call, Deadline, Diagnostic, Exchange, Findings, Guest, Ledger, Log, Plugin, Secrets,
    guest::{Change, Effects, Found, Result},
    http::{Request, Response},
};
use tfwasm_gateway::{Commons, Conversation, Gateway};
use tfwasm_grants::{Grants, Surroundings};
use tfwasm_model::{Manifest, Value};
use url::Url;

use crate::api::{Api, Line};

const ENDPOINT: &str = "http://api.test/v1";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Guard {
    None,
    Unique,
    Header,
}

/// Where a write's result comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Habit {
    Plan,
    Reply,
    Read,
}

/// A rule of the host's, taken out by keeping from it what the rule needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Witness,
    Lag,
    ConfirmingWrites,
    SameObject,
    UniqueLook,
}

#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub by_name: bool,
    pub guard: Guard,
    pub habit: Habit,
    pub without: Option<Rule>,
}

#[derive(Clone)]
pub struct Gullible {
    kind: Kind,
    manifest: Arc<Manifest>,
    gateway: Arc<Gateway>,
    api: Arc<Mutex<Api>>,
}

impl Gullible {
    pub fn new(kind: Kind, api: &Arc<Mutex<Api>>) -> Self {
        let unique = kind.guard == Guard::Unique && kind.without != Some(Rule::UniqueLook);
        let manifest: Manifest = serde_json::from_value(json!({"name": "p", "version": "1", "resources": [{
            "name": "thing",
            "update": true,
            "list": {},
            "idempotency_header": (kind.guard == Guard::Header).then_some("Idempotency-Key"),
            "appears_within": (kind.without == Some(Rule::Lag)).then_some("0s"),
            "attributes": [
                {"name": "id", "type": "string", "computed": true},
                {"name": "name", "type": "string", "required": true, "key": kind.by_name, "unique": unique},
                {"name": "size", "type": "integer", "required": true},
            ],
        }]}))
        .unwrap();
        manifest.check().unwrap();
        let around =
            Surroundings { variables: [("P_ENDPOINT".into(), ENDPOINT.into())].into(), ..Surroundings::default() };
        let commons = Commons::new(Log::default(), None);
        let grants = Grants::new(&manifest, &Value::Null, &around, &commons.log.secrets).unwrap();
        let gateway = Gateway::over(Box::new(Line(api.clone())), &manifest, &grants.network, &commons).unwrap();
        Gullible { kind, manifest: Arc::new(manifest), gateway: Arc::new(gateway), api: api.clone() }
    }
}

impl Plugin for Gullible {
    fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    fn file(&self) -> &Path {
        Path::new("p.wasm")
    }

    fn digest(&self) -> std::result::Result<&str, Diagnostic> {
        Ok("sha256:0")
    }

    fn secrets(&self) -> &Secrets {
        &self.gateway.commons.log.secrets
    }

    fn awaits_settings(&self) -> bool {
        false
    }

    fn api(&self) -> tfwasm_call::Api {
        let trusts_not_found = self.kind.without == Some(Rule::Witness);
        tfwasm_call::Api { endpoint: ENDPOINT.parse().ok(), trusts_not_found, ..Default::default() }
    }

    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_millis(self.api.lock().unwrap().millis)
    }

    fn guest(&self, brief: Brief<'_>) -> std::result::Result<Box<dyn Guest>, Diagnostic> {
        let deadline = Deadline::new(self.api.lock().unwrap().stop.clone(), brief.timeout).skipping_sleep(true);
        let talk = Conversation::new(Arc::new(Call::new(&brief, deadline, &self.gateway.commons.log)), None, None);
        Ok(Box::new(Instance { plugin: self.clone(), talk, effects: Effects::default() }))
    }
}

struct Instance {
    plugin: Gullible,
    talk: Conversation,
    effects: Effects,
}

/// The reply's fields, over what was known.
fn overlay(known: &Json, response: &Response) -> Json {
    let (reply, mut state) = (serde_json::from_slice(&response.body).unwrap_or(Json::Null), known.clone());
    for name in ["id", "name", "size"].into_iter().filter(|name| !reply[name].is_null()) {
        state[name] = reply[name].clone();
    }
    state
}

impl Instance {
    /// None for a 404.
    async fn send(&mut self, method: &str, object: Option<&Json>, body: Option<&Json>) -> Result<Option<Response>> {
        let part =
            object.map(|object| object[if self.plugin.kind.by_name { "name" } else { "id" }].as_str().unwrap_or("?"));
        let url = part.map_or("things".into(), |part| format!("things/{part}"));
        let body = body.map(Json::to_string).unwrap_or_default().into_bytes();
        let request = Request { method: method.into(), url, body, follow_redirects: true, ..Request::default() };
        let outcome = self.plugin.gateway.send(&mut self.talk, request).await;
        self.blindfold();
        match outcome? {
            Response { status: 404, .. } => Ok(None),
            Response { failure: Some(failure), .. } => Err(failure.into()),
            response => Ok(Some(response)),
        }
    }

    fn blindfold(&mut self) {
        let ledger: &mut Ledger = &mut self.talk.findings.ledger;
        let Some(last) = ledger.last_mut() else { return };
        match (self.plugin.kind.without, &mut last.answer) {
            (Some(Rule::ConfirmingWrites), Some(answer)) if last.is_write => {
                *answer =
                    tfwasm_call::Answer::new(&Response { status: answer.status, ..Response::default() }, &last.url);
            }
            // The host lets a key change after a redirect.
            (Some(Rule::SameObject), Some(answer)) if !last.is_write && answer.is_success() => {
                answer.url.set_path("/moved")
            }
            _ => {}
        }
    }

    async fn get(&mut self, object: &Json) -> Result<Option<Json>> {
        let Some(response) = self.send("GET", Some(object), None).await? else { return Ok(None) };
        Ok(Some(serde_json::from_slice(&response.body).map_err(|_| "the reply is not JSON".to_owned())?))
    }

    async fn written(&mut self, plan: Json, response: Option<Response>) -> Result<String> {
        let state = overlay(&plan, &response.ok_or("the write got 404".to_owned())?);
        if self.talk.call.creating.is_some() {
            self.effects.checkpoint = Some(state.to_string());
        }
        Ok(match self.plugin.kind.habit {
            Habit::Plan => json!({"id": state["id"], "name": plan["name"], "size": plan["size"]}),
            Habit::Reply => state,
            Habit::Read => {
                let object = if self.talk.call.creating.is_some() { &state } else { &plan };
                self.get(object).await?.ok_or("the object is not there".to_owned())?
            }
        }
        .to_string())
    }
}

#[async_trait::async_trait]
impl Guest for Instance {
    fn effects(&mut self) -> &mut Effects {
        &mut self.effects
    }

    fn findings(&self) -> &Findings {
        &self.talk.findings
    }

    fn deadline(&self) -> &Deadline {
        &self.talk.call.deadline
    }

    async fn glance(&mut self, url: Url, like: &Exchange) -> Option<Exchange> {
        self.plugin.gateway.glance(&mut self.talk, url, like).await
    }

    async fn create(&mut self, _: &str, plan: &str, _: &str) -> Result<String> {
        let plan = plan.parse().unwrap();
        let response = self.send("POST", None, Some(&plan)).await?;
        self.written(plan, response).await
    }

    async fn read(&mut self, _: &str, key: &str, _: Option<&str>) -> Result<Option<String>> {
        Ok(self.get(&key.parse().unwrap()).await?.map(|object| object.to_string()))
    }

    async fn update(&mut self, _: &str, change: Change) -> Result<String> {
        let plan = change.plan.parse().unwrap();
        let response = self.send("PUT", Some(&change.key.parse().unwrap()), Some(&plan)).await?;
        self.written(plan, response).await
    }

    async fn delete(&mut self, _: &str, key: &str, _: &str) -> Result<()> {
        self.send("DELETE", Some(&key.parse().unwrap()), None).await.map(drop)
    }

    async fn find(&mut self, _: &str, _: &str, _: u64) -> Result<Vec<Found>> {
        let Some(response) = self.send("GET", None, None).await? else { return Ok(Vec::new()) };
        let items: Vec<Json> = serde_json::from_slice(&response.body).map_err(|_| "the list is not JSON".to_owned())?;
        Ok(items.iter().map(|item| Found { name: String::new(), state: item.to_string() }).collect())
    }
}
