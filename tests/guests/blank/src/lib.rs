//! A plugin with room for any manifest, which the harness writes into its bytes (`artifacts::blank_plugin`).
//!
//! Its resources store their plan. Creating one named `request`, `logger` or `panic` also does what the name says.
//! Its functions return the manifest.

#![cfg(target_family = "wasm")]

use exports::tfwasm::plugin::{describe, functions, resources};
use tfwasm::plugin::http::{self, Request, Retry};
use tfwasm::plugin::log::{Level, log};
use tfwasm::plugin::types::Error;

wit_bindgen::generate!({
    path: "../../../wit/plugin.wit",
    inline: "
        package tests:blank;

        world blank {
            include tfwasm:plugin/imports@1.0.0;
            export tfwasm:plugin/describe@1.0.0;
            export tfwasm:plugin/resources@1.0.0;
            export tfwasm:plugin/functions@1.0.0;
        }
    ",
    world: "tests:blank/blank",
    generate_all,
});

static ROOM: [u8; 128 << 10] = [b'~'; _];

struct Blank;

impl describe::Guest for Blank {
    fn manifest() -> String {
        let room = String::from_utf8_lossy(std::hint::black_box(&ROOM));
        room.trim_end_matches('~').to_owned()
    }
}

fn ping() -> Result<(), Error> {
    let request = Request {
        method: "GET".into(),
        url: "ping".into(),
        headers: Vec::new(),
        body: Vec::new(),
        retry: Retry::Never,
        retry_statuses: Vec::new(),
        follow_redirects: false,
        anonymous: false,
    };
    http::send(&request).map(drop)
}

fn log_everywhere() {
    log(Level::Trace, "said at trace");
    log(Level::Debug, "said at debug");
    log(Level::Info, "said at info");
    log(Level::Warn, "said at warn");
    log(Level::Error, "said at error");
    println!("said on stdout");
    eprintln!("said on stderr");
}

impl resources::Guest for Blank {
    fn create(kind: String, plan: String, _config: String) -> Result<String, Error> {
        match kind.as_str() {
            "request" => ping()?,
            "logger" => log_everywhere(),
            "panic" => panic!("said in a panic"),
            _ => {}
        }
        Ok(plan)
    }

    fn read(_kind: String, _key: String, prior: Option<String>) -> Result<Option<String>, Error> {
        Ok(prior)
    }

    fn update(_kind: String, change: resources::Change) -> Result<String, Error> {
        Ok(change.plan)
    }

    fn delete(_kind: String, _key: String, _prior: String) -> Result<(), Error> {
        Ok(())
    }
}

impl functions::Guest for Blank {
    fn invoke(_name: String, _arguments: Vec<String>) -> Result<String, Error> {
        Ok(<Blank as describe::Guest>::manifest())
    }
}

export!(Blank);
