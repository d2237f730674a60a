//! Finds the object inside a request's body or a reply.

use anyhow::{Context, Result};

use super::{
    Call, Calls,
    fields::{Sides, is_object},
};
use crate::{
    document::{Kind, Schema},
    model::{place_of, pointer},
    names::{singular, snake},
};

/// What APIs call the member that holds the object, when they do not call it by its kind.
const WRAPPERS: &[&str] = &["data", "result", "item", "resource", "response", "payload", "object", "value"];

/// What stands beside it.
const COMPANIONS: &str = "action actions code error errors included jsonapi links message messages meta msg next_actions ok request_id \
     result_info status success warnings";

/// The schemas of the object in each request and reply. Notes their envelopes in `calls`.
pub fn open_all<'a>(calls: &mut Calls<'a>, noun: &str, has_id: bool) -> Result<Sides<'a>> {
    let read = open_reply(&mut calls.read, noun, "").context("in the read's reply")?;
    let usual = calls.read.request.response_envelope.clone().unwrap_or_default();
    let mut create = open_body(&mut calls.create, noun, read.as_ref()).context("in the create's body")?;
    // A flaw in what a write answers costs nothing, since a read follows.
    let mut made = open_reply(&mut calls.create, noun, &usual).ok().flatten();

    // Some collections take only a batch.
    let item = create.as_ref().filter(|body| body.kind() == Kind::Array).map(Schema::element).transpose()?;
    if let Some(item) = item.filter(|item| is_object(item) && has_id && !calls.create.route.ends_in_parameter()) {
        let request = &mut calls.create.request;
        request.request_envelope = Some("0".into());
        if made.as_ref().is_some_and(|reply| reply.kind() == Kind::Array) {
            request.response_envelope = Some(pointer(request.response_envelope.as_deref().unwrap_or("")) + "/0");
        }
        (create, made) = (Some(item), None);
    }
    let mut update = None;
    if let Some(call) = &mut calls.update {
        update = open_body(call, noun, read.as_ref()).context("in the update's body")?;
        drop(open_reply(call, noun, &usual));
    }

    // A reply that the document leaves open most likely holds what was sent.
    let has_no_reply = calls.read.documented.as_ref().is_some_and(|read| read.statuses() == ["204"]);
    let is_vague = !has_no_reply && read.as_ref().is_none_or(|read| read.kind() == Kind::Any);
    let made = made.filter(|made| is_object(made) && !is_receipt(made, &calls.create));
    let read = if is_vague { made.clone().or(create.clone()).or(read) } else { read };
    Ok(Sides { create, update, read, made })
}

/// Whether a create answers with a message or a job in place of the object.
fn is_receipt(reply: &Schema<'_>, create: &Call<'_>) -> bool {
    let is_later = create.documented.as_ref().is_some_and(|create| create.statuses() == ["202"]);
    is_later || reply.flattened().properties.keys().all(|name| is_companion(name))
}

fn is_companion(name: &str) -> bool {
    let name = snake(name);
    COMPANIONS.split(' ').any(|companion| companion == name)
}

fn open_reply<'a>(call: &mut Call<'a>, noun: &str, usual: &str) -> Result<Option<Schema<'a>>> {
    let Some(reply) = call.documented.as_ref().map(|own| own.reply()).transpose()?.flatten() else {
        if call.documented.is_none() {
            call.request.response_envelope.get_or_insert(usual.into());
        }
        return Ok(None);
    };
    let is_usual = !usual.is_empty() && matches!(descend(&reply.schema, usual), Ok(Some(_)));
    let guess = || if is_usual { usual.into() } else { wrapper(&reply.schema, noun, true).unwrap_or_default() };
    descend(&reply.schema, call.request.response_envelope.get_or_insert_with(guess))
}

fn open_body<'a>(call: &mut Call<'a>, noun: &str, read: Option<&Schema<'a>>) -> Result<Option<Schema<'a>>> {
    let Some(body) = call.documented.as_ref().map(|own| own.body()).transpose()?.flatten() else { return Ok(None) };
    let is_field = |place: &String| read.is_some_and(|read| matches!(descend(read, place), Ok(Some(_))));
    let guess = || wrapper(&body.schema, noun, false).filter(|place| !is_field(place)).unwrap_or_default();
    descend(&body.schema, call.request.request_envelope.get_or_insert_with(guess))
}

pub fn descend<'a>(schema: &Schema<'a>, place: &str) -> Result<Option<Schema<'a>>> {
    let mut schema = schema.clone();
    for step in tfwasm_model::pointer::steps(&pointer(place)) {
        schema = match schema.flattened().property(&step)? {
            Some(inner) => inner,
            None if schema.kind() == Kind::Array => schema.element()?,
            None => return Ok(None),
        };
    }
    Ok(Some(schema))
}

fn wrapper(schema: &Schema<'_>, noun: &str, is_reply: bool) -> Option<String> {
    let schema = schema.flattened();
    let has_id = |schema: &Schema<'_>| schema.properties.contains_key("id");
    let own: Vec<_> = schema.properties.keys().filter(|name| !is_companion(name)).collect();
    let wraps = |(name, inner): &(&str, Schema<'_>)| {
        let word = snake(name);
        let (is_alone, is_named) = (own == [name], noun.ends_with(&singular(&word)) || word.ends_with(noun));
        match is_object(inner) {
            true if is_alone => is_named || WRAPPERS.contains(&&*word) || has_id(inner),
            true => is_reply && is_named && !has_id(&schema) && has_id(inner),
            false => is_reply && is_alone && schema.properties.len() > 1 && WRAPPERS.contains(&&*word),
        }
    };
    schema.sound_properties().find(wraps).map(|(name, _)| place_of(name))
}
