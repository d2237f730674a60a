//! A plugin that takes the steps that its input lists, so that a test can make it behave or misbehave.
//! A step is a JSON object whose `do` names it. The first one that fails ends the call.

#![cfg(target_family = "wasm")]

mod requests;
mod steps;

use exports::tfwasm::plugin::{data_sources, describe, functions, login, resources};
use serde_json::{Value, json};
use steps::Run;
use tfwasm::plugin::{call, types::Error};

wit_bindgen::generate!({
    path: "../../../wit/plugin.wit",
    inline: "
        package tests:puppet;

        world puppet {
            include tfwasm:plugin/imports@1.0.0;
            export tfwasm:plugin/describe@1.0.0;
            export tfwasm:plugin/resources@1.0.0;
            export tfwasm:plugin/data-sources@1.0.0;
            export tfwasm:plugin/functions@1.0.0;
            export tfwasm:plugin/login@1.0.0;
        }
    ",
    world: "tests:puppet/puppet",
    generate_all,
});

/// Members that replace the manifest's own. A test writes them over these bytes in the built file.
static OVERRIDES: [u8; 400] = {
    let mut bytes = [b' '; 400];
    let mark = br#"{"name":"puppet"}"#;
    bytes.split_at_mut(mark.len()).0.copy_from_slice(mark);
    bytes
};

struct Puppet;

fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("valid JSON")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn failure(message: impl ToString) -> Error {
    Error { message: message.to_string(), path: None }
}

impl describe::Guest for Puppet {
    fn manifest() -> String {
        let mut manifest = json!({
            "version": "1.0.0",
            "endpoint": {},
            "settings": [
                {"name": "region", "type": "string", "optional": true, "env": ["CLOUD_REGION"]},
                {"name": "passphrase", "type": "string", "optional": true, "sensitive": true},
            ],
            "resources": [{"name": "run", "attributes": [
                {"name": "id", "type": "string", "computed": true},
                {"name": "steps", "type": "string", "required": true},
                {"name": "secret", "type": "string", "optional": true, "sensitive": true},
                {"name": "issued", "type": "string", "computed": true, "sensitive": true},
                {"name": "results", "type": "dynamic", "computed": true},
            ]}],
            "data_sources": [{"name": "run", "attributes": [{"name": "steps", "type": "string", "required": true}]}],
            "functions": [{"name": "run", "parameters": [{"name": "steps", "type": "string"}], "returns": "dynamic"}],
        });
        let overrides: Value = serde_json::from_slice(std::hint::black_box(&OVERRIDES)).expect("valid JSON");
        for (name, member) in overrides.as_object().expect("an object") {
            manifest[name] = member.clone();
        }
        manifest.to_string()
    }
}

impl resources::Guest for Puppet {
    fn create(_kind: String, plan: String, _config: String) -> Result<String, Error> {
        let mut state = parse(&plan);
        state["id"] = "made".into();
        let mut run = Run::through(&parse(text(&state["steps"])), state)?;
        run.state["results"] = run.results.into();
        Ok(run.answer.unwrap_or_else(|| run.state.to_string()))
    }

    fn read(_kind: String, _key: String, prior: Option<String>) -> Result<Option<String>, Error> {
        Ok(prior)
    }

    fn update(_kind: String, _change: resources::Change) -> Result<String, Error> {
        Err(failure("every change replaces"))
    }

    fn delete(_kind: String, _key: String, _prior: String) -> Result<(), Error> {
        Ok(())
    }
}

impl data_sources::Guest for Puppet {
    fn read(_kind: String, config: String) -> Result<String, Error> {
        Run::through(&parse(text(&parse(&config)["steps"])), Value::Null).map(|_| config)
    }
}

impl functions::Guest for Puppet {
    fn invoke(_name: String, arguments: Vec<String>) -> Result<String, Error> {
        let run = Run::through(&parse(text(&parse(&arguments[0]))), Value::Null)?;
        Ok(Value::from(run.results).to_string())
    }
}

impl login::Guest for Puppet {
    /// Posts the settings to `login`, which answers with a `session` and perhaps its `seconds`.
    fn log_in() -> Result<login::Session, Error> {
        let reply = requests::send(&json!({"method": "POST", "url": "login", "body": call::settings()?}))?;
        println!("logged in: {reply}");
        let granted = parse(text(&reply["body"]));
        Ok(login::Session {
            headers: vec![("X-Session".into(), text(&granted["session"]).into())],
            data: granted["data"].to_string(),
            expires: granted["seconds"].as_u64().map_or(login::Expiry::Never, login::Expiry::InSeconds),
        })
    }
}

export!(Puppet);
