//! Keeps objects of any schema at `things`, and believes whatever answers, so that every check is the
//! host's. The schema is whatever manifest the test stamps into the file.
//!
//! A create takes the plan's `locks` first, and one in `then` after its checkpoint. The resource `polled`
//! waits for its object after a 202, and `checked` reads it back after each write. So does `hasty`, which
//! then returns what the write answered.

#![cfg(target_family = "wasm")]

use exports::tfwasm::plugin::{describe, lists, resources};
use serde_json::{Map, Value, json};
use tfwasm::plugin::{call, http, types::Error, wait};

wit_bindgen::generate!({
    path: "../../../wit/plugin.wit",
    inline: "
        package tests:thin;

        world thin {
            include tfwasm:plugin/imports@1.0.0;
            export tfwasm:plugin/describe@1.0.0;
            export tfwasm:plugin/resources@1.0.0;
            export tfwasm:plugin/lists@1.0.0;
        }
    ",
    world: "tests:thin/thin",
    generate_all,
});

struct Thin;

type Object = Map<String, Value>;

fn parse(text: &str) -> Object {
    serde_json::from_str(text).expect("a JSON object")
}

fn error(message: impl ToString) -> Error {
    Error { message: message.to_string(), path: None }
}

fn request(method: &str, url: &str, body: Option<&Object>) -> http::Request {
    let etag = String::from_utf8(call::get_private()).expect("text");
    let is_conditional = method == "DELETE" && !etag.is_empty();
    http::Request {
        method: method.into(),
        url: url.into(),
        headers: Vec::from_iter(is_conditional.then(|| ("If-Match".into(), etag))),
        body: body.map(|body| json!(body).to_string().into()).unwrap_or_default(),
        retry: http::Retry::Standard,
        retry_statuses: Vec::new(),
        follow_redirects: true,
        anonymous: false,
    }
}

/// None for a 404.
fn send(method: &str, url: &str, body: Option<&Object>) -> Result<Option<http::Response>, Error> {
    let response = http::send(&request(method, url, body))?;
    if let Some((_, etag)) = response.headers.iter().find(|(name, _)| name == "etag") {
        call::set_private(etag.as_bytes());
    }
    match &response.failure {
        Some(_) if response.status == 404 => Ok(None),
        Some(failure) => Err(error(failure)),
        None => Ok(Some(response)),
    }
}

/// By its id, else by its name.
fn url(object: &Object) -> String {
    let part = ["id", "name"].iter().find_map(|name| object.get(*name)?.as_str());
    format!("things/{}", part.unwrap_or_default())
}

fn get(url: &str) -> Result<Option<Object>, Error> {
    let parsed = |response: http::Response| serde_json::from_slice(&response.body).map_err(error);
    send("GET", url, None)?.map(parsed).transpose()
}

/// Sends `body`, and lays the reply over the plan.
fn write(method: &str, url: &str, body: &Object, mut plan: Object) -> Result<(Object, Option<String>), Error> {
    let response = send(method, url, Some(body))?.ok_or_else(|| error("the write got 404"))?;
    let reply: Object = serde_json::from_slice(&response.body).unwrap_or_default();
    for (name, value) in plan.iter_mut() {
        value.clone_from(reply.get(name).unwrap_or(&value.clone()));
    }
    let location = response.headers.into_iter().find(|(name, _)| name == "location");
    Ok((plan, location.map(|(_, link)| link)))
}

fn finish(kind: &str, url: &str, written: Object) -> Result<String, Error> {
    let mut attempts = 0..;
    let object = loop {
        match kind {
            "polled" | "checked" => match get(url)? {
                Some(object) => break object,
                None if kind == "polled" => wait::backoff(attempts.next().unwrap_or_default())?,
                None => return Err(error("the object is not there")),
            },
            "hasty" => break get(url).map(|_| written)?,
            _ => break written,
        }
    };
    Ok(json!(object).to_string())
}

impl describe::Guest for Thin {
    fn manifest() -> String {
        json!({"name": "thin", "version": "1.0.0"}).to_string()
    }
}

impl resources::Guest for Thin {
    fn create(kind: String, plan: String, _: String) -> Result<String, Error> {
        let plan = parse(&plan);
        for lock in plan.get("locks").and_then(Value::as_array).into_iter().flatten() {
            call::lock(lock.as_str().unwrap_or_default())?;
            wait::sleep(500)?;
        }
        let body = plan.clone().into_iter().filter(|(_, value)| !value.is_null()).collect();
        let (made, link) = write("POST", "things", &body, plan)?;
        call::checkpoint(&json!(made).to_string());
        if let Some(lock) = made.get("then").and_then(Value::as_str) {
            call::lock(lock)?;
        }
        finish(&kind, &link.unwrap_or_else(|| url(&made)), made)
    }

    fn read(_: String, key: String, _: Option<String>) -> Result<Option<String>, Error> {
        Ok(get(&url(&parse(&key)))?.map(|object| json!(object).to_string()))
    }

    fn update(kind: String, change: resources::Change) -> Result<String, Error> {
        let plan = parse(&change.plan);
        let is_changed = |(name, _): &(String, Value)| change.changed.contains(&format!("/{name}"));
        let patch = plan.clone().into_iter().filter(is_changed).collect();
        let (written, _) = write("PATCH", &url(&parse(&change.key)), &patch, plan)?;
        finish(&kind, &url(&written), written)
    }

    fn delete(_: String, key: String, _: String) -> Result<(), Error> {
        send("DELETE", &url(&parse(&key)), None).map(drop)
    }
}

impl lists::Guest for Thin {
    fn find(_: String, _: String, _: u64) -> Result<Vec<lists::Found>, Error> {
        let (mut next, mut found) = (Some(request("GET", "things", None)), Vec::new());
        while let Some(request) = next {
            let page = http::fetch_page(&request, "", &http::NextPage::Link)?;
            let items: Vec<Value> = serde_json::from_str(&page.items).map_err(error)?;
            found.extend(items.iter().map(|item| lists::Found { name: String::new(), state: item.to_string() }));
            next = page.next;
        }
        Ok(found)
    }
}

export!(Thin);
