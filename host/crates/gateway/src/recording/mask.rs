//! Placeholders for secrets. Each secret has its own, so a replay can learn from a request what one
//! stands for this time, and put that into the answers.

use std::collections::HashMap;

use serde_json::Value as Json;
use tfwasm_call::{Secrets, secrets::MASK};

use super::{Body, Recording};

/// Placeholders need no escaping in a URL, a header or JSON.
const START: &str = "REDACTED_";
const END: char = '_';

/// Marks the placeholder of a JSON number.
const NUMBER: &str = "N";

/// The endings of names under which APIs hand out secrets that a plugin may never look at.
const SECRET_NAMES: &[&str] = &["token", "secret", "password", "apikey", "privatekey", "cookie", "authorization"];

/// Masking a shorter number, or what may not be a secret at all, would mangle ids and names.
const MIN_NUMBER_DIGITS: usize = 4;
const MIN_GUESSED_BYTES: usize = 8;

/// Replaces every secret that is known, and whatever is named like one.
pub fn mask(recording: &mut Recording, secrets: &Secrets) {
    let calls = recording.steps.iter_mut().flat_map(|step| &mut step.calls);
    let mut exchanges: Vec<_> = calls.flat_map(|call| &mut call.exchanges).collect();
    for exchange in &exchanges {
        for (name, value) in exchange.headers.iter().filter_map(|header| header.split_once(": ")) {
            let cookie =
                value.split(';').next().and_then(|cookie| cookie.split_once('=')).filter(|_| name == "set-cookie");
            conceal_if_named(name, cookie.map_or(value, |(_, value)| value), secrets);
        }
        for body in [&exchange.sent, &exchange.received] {
            if let Some(Body::Json(json)) = body {
                conceal_named(json, secrets);
            }
        }
    }
    let numbers = std::cell::RefCell::new(HashMap::<Vec<u8>, usize>::new());
    let placeholder = |kind: &str, secret: &[u8]| {
        let mut numbers = numbers.borrow_mut();
        let next = numbers.len() + 1;
        format!("{START}{kind}{}{END}", numbers.entry(secret.to_vec()).or_insert(next))
    };
    let mut masked_number = |json: &Json| {
        let digits =
            json.as_number().map(|number| number.as_str()).filter(|digits| digits.len() >= MIN_NUMBER_DIGITS)?;
        (secrets.redact(digits) == MASK).then(|| placeholder(NUMBER, digits.as_bytes()).into())
    };
    for exchange in &mut exchanges {
        exchange.rewrite(&mut |text| secrets.redact_with(text, |secret| placeholder("", secret)), &mut masked_number);
    }
}

fn conceal_if_named(name: &str, value: &str, secrets: &Secrets) {
    let name = name.replace(['_', '-'], "").to_lowercase();
    if value.len() >= MIN_GUESSED_BYTES && SECRET_NAMES.iter().any(|ending| name.ends_with(ending)) {
        secrets.conceal(value);
    }
}

fn conceal_named(json: &Json, secrets: &Secrets) {
    match json {
        Json::Array(items) => items.iter().for_each(|item| conceal_named(item, secrets)),
        Json::Object(members) => {
            for (name, member) in members {
                member
                    .as_str()
                    .map_or_else(|| conceal_named(member, secrets), |value| conceal_if_named(name, value, secrets));
            }
        }
        _ => {}
    }
}

/// Splits text at its first placeholder: what is before it, the placeholder, and what is after it.
fn split(text: &[u8]) -> Option<(&[u8], &str, &[u8])> {
    memchr::memmem::find_iter(text, START).find_map(|start| {
        let name = &text[start + START.len()..];
        let name = name.strip_prefix(NUMBER.as_bytes()).unwrap_or(name);
        let digits = name.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let after = name[digits..].strip_prefix(&[END as u8]).filter(|_| digits > 0)?;
        Some((&text[..start], str::from_utf8(&text[start..text.len() - after.len()]).ok()?, after))
    })
}

/// What placeholders stood for in a request.
pub(super) type Bindings = Vec<(String, Vec<u8>)>;

/// Whether `actual` is `recorded` with something in the place of each placeholder.
pub(super) fn text_fits(recorded: &[u8], actual: &[u8], bindings: &mut Bindings) -> bool {
    let Some((before, placeholder, after)) = split(recorded) else { return recorded == actual };
    let Some(rest) = actual.strip_prefix(before) else { return false };
    let end = match split(after) {
        None => rest.strip_suffix(after).map(<[u8]>::len),
        Some((between, ..)) => memchr::memmem::find(rest, between),
    };
    end.is_some_and(|end| {
        bindings.push((placeholder.to_owned(), rest[..end].to_vec()));
        text_fits(after, &rest[end..], bindings)
    })
}

pub(super) fn json_fits(recorded: &Json, actual: &Json, bindings: &mut Bindings) -> bool {
    match (recorded, actual) {
        (Json::String(recorded), Json::String(actual)) => text_fits(recorded.as_bytes(), actual.as_bytes(), bindings),
        (Json::String(recorded), Json::Number(actual)) => {
            is_number(recorded) && text_fits(recorded.as_bytes(), actual.as_str().as_bytes(), bindings)
        }
        (Json::Array(recorded), Json::Array(actual)) => {
            recorded.len() == actual.len()
                && recorded.iter().zip(actual).all(|(recorded, actual)| json_fits(recorded, actual, bindings))
        }
        (Json::Object(recorded), Json::Object(actual)) => {
            recorded.keys().eq(actual.keys())
                && recorded
                    .values()
                    .zip(actual.values())
                    .all(|(recorded, actual)| json_fits(recorded, actual, bindings))
        }
        _ => recorded == actual,
    }
}

fn is_number(text: &str) -> bool {
    text.strip_prefix(START).is_some_and(|rest| rest.starts_with(NUMBER))
}

/// Puts in what placeholders are known to stand for. The others pass for secrets themselves.
pub(super) fn unmask(mut text: &[u8], bound: &impl Fn(&str) -> Option<Vec<u8>>) -> Vec<u8> {
    let mut whole = Vec::new();
    while let Some((before, placeholder, after)) = split(text) {
        whole.extend_from_slice(before);
        whole.extend(bound(placeholder).unwrap_or_else(|| placeholder.into()));
        text = after;
    }
    [&whole, text].concat()
}

/// The number in the place of a number's placeholder; 0 if no request has shown it.
pub(super) fn unmask_number(json: &Json, bound: &impl Fn(&str) -> Option<Vec<u8>>) -> Option<Json> {
    let placeholder = json.as_str().filter(|text| is_number(text))?;
    Some(serde_json::from_slice(&unmask(placeholder.as_bytes(), bound)).unwrap_or(0.into()))
}
