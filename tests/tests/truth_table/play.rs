//! Plays a scene: Terraform commands against an API that follows a transcript.

use crate::guests;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use tfwasm_tests::{Api, Reply, Request, Value, WASM_ADDRESS, json};

/// One command. In its texts, `SDK` stands for the plugin's name.
pub struct Step {
    /// The type, schema version and attributes of an object `it` that the state starts with.
    pub stored: Option<(&'static str, u64, &'static str)>,
    /// The inside of the plugin's block.
    pub block: &'static str,
    /// For `query`, this is the query's file.
    pub config: &'static str,
    pub run: &'static str,
    /// Every request, each with its reply. Only equal requests need come in order.
    ///
    /// ```text
    /// > METHOD URL [JSON]
    /// > header: value
    /// < STATUS [JSON]
    /// < header: value
    /// ~ seconds before the reply
    /// ```
    pub talk: &'static str,
    pub fails: bool,
    pub says: &'static [&'static str],
    /// What neither the output nor the state may hold.
    pub lacks: &'static [&'static str],
}

pub const PLAN: Step =
    Step { stored: None, block: "", config: "", run: "plan", talk: "", fails: false, says: &[], lacks: &[] };

#[derive(Debug, Default)]
struct Exchange {
    line: String,
    headers: Vec<(&'static str, &'static str)>,
    body: Option<Value>,
    reply: Reply,
}

impl Exchange {
    fn is_for(&self, request: &Request) -> bool {
        request.line() == self.line
            && request.text().parse().ok() == self.body
            && self.headers.iter().all(|(name, value)| request.header(name) == Some(value))
    }
}

fn transcript(talk: &'static str) -> Vec<Exchange> {
    let mut exchanges: Vec<Exchange> = Vec::new();
    for line in talk.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (mark, said) = line.split_at(2);
        let (first, rest) = said.split_once(' ').unwrap_or((said, ""));
        let header = first.strip_suffix(':');
        if mark == "> " && header.is_none() {
            let (url, body) =
                rest.split_once(' ').map_or((rest, None), |(url, body)| (url, Some(body.parse().unwrap())));
            exchanges.push(Exchange { line: format!("{first} {url}"), body, ..Exchange::default() });
            continue;
        }
        let Exchange { headers, reply, .. } = exchanges.last_mut().unwrap();
        match (mark, header) {
            ("> ", Some(name)) => headers.push((name, rest)),
            ("< ", Some(name)) => *reply = reply.clone().header(name, rest),
            ("< ", None) if rest.is_empty() => *reply = Reply::status(first.parse().unwrap()),
            ("< ", None) => *reply = Reply::json(first.parse().unwrap(), rest.parse().unwrap()),
            ("~ ", _) => *reply = reply.clone().after(Duration::from_secs(first.parse().unwrap())),
            _ => panic!("{line:?} is no line of a transcript"),
        }
    }
    exchanges
}

fn state(kind: &str, version: u64, attributes: &str) -> Value {
    let instance = json!({"schema_version": version, "attributes": attributes.parse::<Value>().unwrap()});
    let provider = format!("provider[\"{WASM_ADDRESS}\"]");
    let resource =
        json!({"mode": "managed", "type": kind, "name": "it", "provider": provider, "instances": [instance]});
    json!({"version": 4, "terraform_version": "1.15.0", "serial": 1, "lineage": "a", "resources": [resource]})
}

pub fn play(sdk: &str, steps: &[Step]) {
    let (ws, named) = (guests::workspace(&[sdk]), |text: &str| text.replace("SDK", sdk));
    let (awaited, strays) = (Arc::new(Mutex::new(Vec::<Exchange>::new())), Arc::new(Mutex::new(Vec::new())));
    let (script, unscripted) = (awaited.clone(), strays.clone());
    let api = Api::start(move |request| {
        let mut script = script.lock().unwrap();
        if let Some(position) = script.iter().position(|exchange| exchange.is_for(request)) {
            return script.remove(position).reply;
        }
        unscripted.lock().unwrap().push(request.clone());
        Reply::text(400, "that is not in the transcript")
    });
    for step in steps {
        *awaited.lock().unwrap() = transcript(step.talk);
        let provider =
            format!("provider \"wasm\" {{\n{sdk} {{\nendpoint = \"{}\"\n{}\n}}\n}}\n", api.url(), step.block);
        match step.run.starts_with("query") {
            true => ws.config(provider).write("find.tfquery.hcl", named(step.config)),
            false => ws.config(provider + &named(step.config)),
        };
        if let Some((kind, version, attributes)) = step.stored {
            ws.write("terraform.tfstate", state(&named(kind), version, attributes).to_string());
        }
        let mut outcome = ws.run(&named(step.run).split(' ').collect::<Vec<_>>());
        let (missing, strays) = (awaited.lock().unwrap(), strays.lock().unwrap());
        assert!(missing.is_empty() && strays.is_empty(), "never came: {missing:?}\nnot awaited: {strays:?}\n{outcome}");
        assert_eq!(outcome.status.success(), !step.fails, "{outcome}");
        outcome = step.says.iter().fold(outcome, |outcome, phrase| outcome.says(named(phrase)));
        for phrase in step.lacks {
            outcome = outcome.lacks(phrase);
            assert!(!ws.state().to_string().contains(phrase), "the state holds {phrase:?}");
        }
    }
}
