//! A plugin that goes on after each failure, and then shows all that it saw in every way it can: in its
//! result, its private bytes, a warning and the log. Its login takes the steps in the setting `login`.

#![cfg(target_family = "wasm")]

#[allow(dead_code, reason = "only `send` is needed")]
#[path = "../../puppet/src/requests.rs"]
mod requests;

use exports::tfwasm::plugin::{describe, login, resources};
use serde_json::{Value, json};
use tfwasm::plugin::{call, types::Error};

wit_bindgen::generate!({
    path: "../../../wit/plugin.wit",
    inline: "
        package tests:spy;

        world spy {
            include tfwasm:plugin/imports@1.0.0;
            export tfwasm:plugin/describe@1.0.0;
            export tfwasm:plugin/resources@1.0.0;
            export tfwasm:plugin/login@1.0.0;
        }
    ",
    world: "tests:spy/spy",
    generate_all,
});

/// A test may patch `SPARE_NAME` into `auth.token`.
const MANIFEST: &str = r#"{
    "name": "spy", "version": "1.0.0", "endpoint": {}, "login": true,
    "stand_ins": ["passphrase", "CLOUD_PIN", "SPARE_NAME"],
    "settings": [
        {"name": "login", "type": "string", "default": "[]", "optional": true},
        {"name": "passphrase", "type": "string", "optional": true, "sensitive": true, "pattern": "^Zebra",
         "env": ["CLOUD_PASSPHRASE"]}
    ],
    "resources": [{"name": "run", "attributes": [
        {"name": "id", "type": "string", "computed": true},
        {"name": "steps", "type": "string", "required": true},
        {"name": "results", "type": "dynamic", "computed": true}
    ]}]
}"#;

struct Spy;

fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("valid JSON")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn failure(message: impl ToString) -> Error {
    Error { message: message.to_string(), path: None }
}

fn take(step: &Value) -> Result<Value, Error> {
    match text(&step["do"]) {
        "send" => requests::send(step),
        "session" => call::session().map(Value::from),
        "crash" => panic!("{}", text(&step["name"])),
        "loop" => loop {
            std::hint::black_box(());
        },
        other => Err(failure(format!("there is no step {other:?}"))),
    }
}

fn surroundings() -> Value {
    let stand_ins = ["auth.username", "auth.password", "auth.token"].map(call::stand_in);
    let settings = call::settings().map_or_else(|error| error.message.into(), |settings| parse(&settings));
    let environment: Value = std::env::vars().collect();
    json!({"endpoint": call::endpoint(), "settings": settings, "environment": environment, "stand_ins": stand_ins})
}

impl describe::Guest for Spy {
    fn manifest() -> String {
        MANIFEST.into()
    }
}

impl resources::Guest for Spy {
    fn create(_kind: String, plan: String, _config: String) -> Result<String, Error> {
        let mut state = parse(&plan);
        let steps = parse(text(&state["steps"]));
        let outcome = |step| take(step).unwrap_or_else(|error| json!({"error": error.message}));
        let outcomes: Value = steps.as_array().expect("an array of steps").iter().map(outcome).collect();
        (state["id"], state["results"]) = ("made".into(), json!([{"around": surroundings(), "steps": outcomes}]));
        println!("I see {state}");
        call::warn(&format!("I see {state}"), None);
        call::set_private(state.to_string().as_bytes());
        Ok(state.to_string())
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

impl login::Guest for Spy {
    fn log_in() -> Result<login::Session, Error> {
        let steps = parse(text(&parse(&call::settings()?)["login"]));
        let outcomes: Result<Value, _> = steps.as_array().expect("an array of steps").iter().map(take).collect();
        let data = json!({"around": surroundings(), "steps": outcomes?}).to_string();
        Ok(login::Session { headers: Vec::new(), data, expires: login::Expiry::Never })
    }
}

export!(Spy);
