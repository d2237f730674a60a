//! Calls as a person reads them, with no secret in them.

use serde_json::Value as Json;
use tfwasm_call::{Secrets, secrets::MASK, text};

use super::{Body, Call, Exchange, Recording, Step, mask};

const MAX_SHOWN_BYTES: usize = 4000;

/// Masks as a recording is masked, and also each JSON member whose name `is_secret`: a call that failed may not have
/// got as far as telling the host its value.
pub fn transcript(mut calls: Vec<Call>, secrets: &Secrets, is_secret: &impl Fn(&str) -> bool) -> String {
    for exchange in calls.iter_mut().flat_map(|call| &mut call.exchanges) {
        for body in [&mut exchange.sent, &mut exchange.received] {
            if let Some(Body::Json(json)) = body {
                mask_members(json, is_secret);
            }
        }
    }
    let mut recording = Recording::default();
    recording.steps.push(Step { step: String::new(), calls });
    mask(&mut recording, secrets);
    let calls = recording.steps.iter().flat_map(|step| &step.calls).filter(|call| !call.exchanges.is_empty());
    let shown = |call: &Call| format!("{}\n{}", call.call, call.exchanges.iter().map(lines).collect::<String>());
    let shown: Vec<_> = calls.map(shown).collect();
    if shown.is_empty() { "The plugin made no request.\n".into() } else { text::printable(&shown.join("\n")) }
}

fn mask_members(json: &mut Json, is_secret: &impl Fn(&str) -> bool) {
    match json {
        Json::Array(items) => items.iter_mut().for_each(|item| mask_members(item, is_secret)),
        Json::Object(members) => {
            for (name, member) in members.iter_mut().filter(|(_, member)| !member.is_null()) {
                if is_secret(name) { *member = MASK.into() } else { mask_members(member, is_secret) }
            }
        }
        _ => {}
    }
}

fn lines(exchange: &Exchange) -> String {
    let body = |body: &Body| match body {
        Body::Base64(_) => format!("{} bytes that are not text", body.bytes().len()),
        _ => text::shortened(String::from_utf8_lossy(&body.bytes()).into_owned(), MAX_SHOWN_BYTES),
    };
    let sent = [exchange.request.clone()].into_iter().chain(exchange.sent.iter().map(body));
    let received = (exchange.status.iter().map(u16::to_string))
        .chain(exchange.error.iter().map(|error| format!("no reply: {error}")))
        .chain(exchange.redirected_to.iter().map(|url| format!("redirected to {url}")))
        .chain(exchange.headers.iter().cloned())
        .chain(exchange.received.iter().map(body));
    let marked = |mark: char, part: String| part.lines().map(|line| format!("  {mark} {line}\n")).collect::<Vec<_>>();
    sent.flat_map(|part| marked('>', part)).chain(received.flat_map(|part| marked('<', part))).collect()
}
