//! The id that a create's reply leads to, and how far it can be trusted.

use tfwasm_model::http::is_refusal;
use tfwasm_sdk::prelude::*;

use crate::{
    Engine, Key, fields,
    identity::is_same_id,
    reply::{Kind, Reply, outline},
    url,
};

/// Words in a message that mean the name is someone else's.
const TAKEN: &[&str] = &[
    "already",
    "exists",
    "taken",
    "duplicate",
    "conflict",
    "in use",
];

/// How far a reply shows that the object at a key is the one that we made.
#[derive(Clone, Copy, PartialEq)]
pub enum Proof {
    /// The API named the object, or nothing was at its key before.
    Certain,
    /// The reply held an id, which may be that of a job or of something else.
    Guess,
    /// Only our own plan names it, and the reply may have been a refusal.
    None,
}

impl Engine<'_> {
    /// Whether a message in a 200 says that the name is someone else's.
    pub(crate) fn says_taken(&self, reply: &Reply, key: &Key, ours: &Json) -> bool {
        let text = match reply.kind {
            Kind::Other => reply.response.text().ok(),
            _ => reply.whole["message"]
                .as_str()
                .filter(|_| ours.get("message").is_none()),
        };
        let text = text.unwrap_or("").to_lowercase();
        let text = key
            .values()
            .fold(text, |text, name| text.replace(&name.to_lowercase(), ""));
        reply.response.status() == 200 && TAKEN.iter().any(|word| text.contains(word))
    }

    pub(crate) fn new_id(
        &self,
        reply: &Reply,
        key: &Key,
        ours: &Json,
        was_vacant: bool,
    ) -> Result<(String, Proof)> {
        let Some(parameter) = &self.api.id else {
            // A POST to a collection may make an object whose path was written out in full.
            let is_doubted = reply.kind == Kind::Other
                && reply.response.status() == 200
                && self.api.create.path != self.api.read.path;
            return Ok((
                String::new(),
                if is_doubted {
                    Proof::None
                } else {
                    Proof::Certain
                },
            ));
        };
        let status = reply.response.status();
        let location = reply.response.header("location");
        let located = location.and_then(|link| self.id_within(link, key));
        // An id may be given as the object's URL.
        let as_id = |text: String| {
            self.id_within(&text, key)
                .filter(|_| text.starts_with('/') || text.contains("://"))
                .unwrap_or(text)
        };
        let named = self.id_of(&reply.contents);
        if let Some(chosen) = self.id_in(key) {
            return Ok(chosen_id(reply, chosen, named.or(located), was_vacant));
        }
        let is_only_id = reply
            .contents
            .as_object()
            .is_some_and(|members| members.len() == 1);
        let is_object = reply.kind == Kind::Object
            && (status != 202 || self.resembles(ours, &reply.contents, false));
        let is_token =
            |text: &String| reply.kind == Kind::Other && !text.contains(char::is_whitespace);
        let (id, is_certain) = match (named, located) {
            (Some(id), _) if is_object || (is_only_id && status != 202) => (as_id(id), true),
            (_, Some(id)) => (id, true),
            (Some(id), None) => (as_id(id), false),
            (None, None) => {
                let bare = fields::text(&reply.contents, "")
                    .filter(is_token)
                    .map(as_id);
                let Some(id) = location
                    .map(url::last_segment)
                    .filter(|_| status != 202)
                    .or(bare)
                    .or(location.map(url::last_segment))
                else {
                    let field = self.api.key_fields.get(parameter).unwrap_or(parameter);
                    bail!(
                        "the reply has no field {field}, so check id_field and response_envelope; {}",
                        outline(reply)
                    );
                };
                (id, false)
            }
        };
        Ok((
            id,
            if is_certain || status == 201 {
                Proof::Certain
            } else {
                Proof::Guess
            },
        ))
    }
}

/// The id of an object that we named ourselves. The server may have made a slug of the name.
fn chosen_id(
    reply: &Reply,
    chosen: &str,
    named: Option<String>,
    was_vacant: bool,
) -> (String, Proof) {
    let (status, is_object) = (reply.response.status(), reply.kind == Kind::Object);
    let says_yes =
        status == 200 && reply.kind == Kind::Assent && !reply.response.bytes().is_empty();
    let is_done =
        matches!(status, 201 | 204) || says_yes || (was_vacant && reply.kind != Kind::Page);
    match named {
        _ if !is_done && is_refusal(&reply.whole) => (chosen.into(), Proof::None),
        Some(id) if is_same_id(&id, chosen) && (is_done || is_object) => (id, Proof::Certain),
        Some(id) if status == 201 => (id, Proof::Certain),
        Some(id) if is_object => (id, Proof::Guess),
        _ if is_done => (chosen.into(), Proof::Certain),
        _ if reply.is_accepted() || reply.kind == Kind::Assent => (chosen.into(), Proof::Guess),
        _ => (chosen.into(), Proof::None),
    }
}
