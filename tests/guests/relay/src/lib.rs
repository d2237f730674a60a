//! Posts each call to `VERB/KIND` at the endpoint and does as the reply says, so that a test can play
//! a plugin of any schema. The schema is whatever manifest the test stamps into the file.
//!
//! A reply is a JSON object. `result` is JSON text, to be returned as it is. Before that, the guest
//! acts on `private`, `checkpoint`, `then` (`crash`, `wait` or `spin`) and `error`, in this order.

#![cfg(target_family = "wasm")]

use exports::tfwasm::plugin::{data_sources, describe, ephemeral_resources, functions, resources};
use serde_json::{Value, json};
use tfwasm::plugin::{call, http, types::Error, wait};

wit_bindgen::generate!({
    path: "../../../wit/plugin.wit",
    inline: "
        package tests:relay;

        world relay {
            include tfwasm:plugin/imports@1.0.0;
            export tfwasm:plugin/describe@1.0.0;
            export tfwasm:plugin/resources@1.0.0;
            export tfwasm:plugin/data-sources@1.0.0;
            export tfwasm:plugin/ephemeral-resources@1.0.0;
            export tfwasm:plugin/functions@1.0.0;
        }
    ",
    world: "tests:relay/relay",
    generate_all,
});

struct Relay;

fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("JSON")
}

fn relay(verb: &str, kind: &str, mut arguments: Value) -> Result<Option<String>, Error> {
    arguments["private"] = String::from_utf8_lossy(&call::get_private()).into();
    let response = http::send(&http::Request {
        method: "POST".into(),
        url: format!("{verb}/{kind}"),
        headers: Vec::new(),
        body: arguments.to_string().into(),
        retry: http::Retry::Never,
        retry_statuses: Vec::new(),
        follow_redirects: false,
        anonymous: false,
    })?;
    let reply = parse(&String::from_utf8_lossy(&response.body));
    if let Some(private) = reply["private"].as_str() {
        call::set_private(private.as_bytes());
    }
    if let Some(state) = reply.get("checkpoint") {
        call::checkpoint(&state.to_string());
    }
    match reply["then"].as_str() {
        Some("crash") => panic!("as asked"),
        Some("wait") => wait::sleep(u64::MAX)?,
        Some("spin") => loop {
            std::hint::spin_loop();
        },
        _ => {}
    }
    match reply["error"].as_str() {
        Some(message) => Err(Error { message: message.into(), path: None }),
        None => Ok(reply["result"].as_str().map(str::to_owned)),
    }
}

impl describe::Guest for Relay {
    fn manifest() -> String {
        json!({"name": "relay", "version": "1.0.0"}).to_string()
    }
}

impl resources::Guest for Relay {
    fn create(kind: String, plan: String, _config: String) -> Result<String, Error> {
        relay("create", &kind, json!({"plan": parse(&plan)})).map(Option::unwrap_or_default)
    }

    fn read(kind: String, key: String, prior: Option<String>) -> Result<Option<String>, Error> {
        relay("read", &kind, json!({"key": parse(&key), "prior": prior.as_deref().map(parse)}))
    }

    fn update(kind: String, change: resources::Change) -> Result<String, Error> {
        let arguments = json!({"key": parse(&change.key), "plan": parse(&change.plan), "changed": change.changed});
        relay("update", &kind, arguments).map(Option::unwrap_or_default)
    }

    fn delete(kind: String, key: String, _prior: String) -> Result<(), Error> {
        relay("delete", &kind, json!({"key": parse(&key)})).map(drop)
    }
}

impl data_sources::Guest for Relay {
    fn read(kind: String, config: String) -> Result<String, Error> {
        relay("query", &kind, json!({"config": parse(&config)})).map(Option::unwrap_or_default)
    }
}

impl ephemeral_resources::Guest for Relay {
    fn open(kind: String, config: String) -> Result<ephemeral_resources::Opened, Error> {
        let value = relay("open", &kind, json!({"config": parse(&config)}))?.unwrap_or_default();
        Ok(ephemeral_resources::Opened { value, renew_in_seconds: None })
    }

    fn renew(_kind: String) -> Result<Option<u32>, Error> {
        Ok(None)
    }

    fn close(kind: String) -> Result<(), Error> {
        relay("close", &kind, json!({})).map(drop)
    }
}

impl functions::Guest for Relay {
    /// Returns its one string argument as the JSON text of the result.
    fn invoke(_name: String, arguments: Vec<String>) -> Result<String, Error> {
        Ok(parse(&arguments[0]).as_str().unwrap_or_default().to_owned())
    }
}

export!(Relay);
