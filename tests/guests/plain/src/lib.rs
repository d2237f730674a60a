//! A plugin written from the WIT's doc comments alone, with wit-bindgen and no SDK.

#![cfg(target_family = "wasm")]

use exports::tfwasm::plugin::{describe, functions, resources};
use serde_json::{Value, json};
use tfwasm::plugin::types::Error;

wit_bindgen::generate!({
    path: "../../../wit/plugin.wit",
    inline: "
        package tests:plain;

        world plain {
            export tfwasm:plugin/describe@1.0.0;
            export tfwasm:plugin/resources@1.0.0;
            export tfwasm:plugin/functions@1.0.0;
        }
    ",
    world: "tests:plain/plain",
    generate_all,
});

struct Plain;

fn parse(text: &str) -> Value {
    serde_json::from_str(text).expect("the host sends JSON")
}

fn note(id: &Value, text: &Value) -> String {
    let length = text.as_str().map(|text| text.chars().count());
    json!({"id": id, "text": text, "length": length}).to_string()
}

impl describe::Guest for Plain {
    fn manifest() -> String {
        let note = json!({
            "name": "note",
            "update": true,
            "attributes": [
                {"name": "id", "type": "string", "computed": true},
                {"name": "text", "type": "string", "required": true},
                {"name": "length", "type": "integer", "computed": true},
            ],
        });
        let shout = json!({
            "name": "shout",
            "parameters": [{"name": "text", "type": "string"}],
            "returns": "string",
        });
        json!({"name": "plain", "version": "1.0.0", "resources": [note], "functions": [shout]}).to_string()
    }
}

impl resources::Guest for Plain {
    fn create(_kind: String, plan: String, _config: String) -> Result<String, Error> {
        let text = &parse(&plan)["text"];
        Ok(note(text, text))
    }

    fn read(_kind: String, key: String, prior: Option<String>) -> Result<Option<String>, Error> {
        let id = &parse(&key)["id"];
        Ok(prior.or_else(|| Some(note(id, id))))
    }

    fn update(_kind: String, change: resources::Change) -> Result<String, Error> {
        Ok(note(&parse(&change.key)["id"], &parse(&change.plan)["text"]))
    }

    fn delete(_kind: String, _key: String, _prior: String) -> Result<(), Error> {
        Ok(())
    }
}

impl functions::Guest for Plain {
    fn invoke(_name: String, arguments: Vec<String>) -> Result<String, Error> {
        match parse(&arguments[0]).as_str() {
            None | Some("") => {
                Err(Error { message: "there is nothing to shout".to_owned(), path: Some("/0".to_owned()) })
            }
            Some(text) => Ok(json!(text.to_ascii_uppercase()).to_string()),
        }
    }
}

export!(Plain);
