//! The declared fields as state holds them.

use tfwasm_model::Gather;
use tfwasm_sdk::prelude::*;

use crate::{Engine, fields, projection::is_respelled};

impl Engine<'_> {
    /// The declared fields as a refresh stores them. One that the API never returns keeps its value.
    pub fn refreshed(&self, declared: &Json, actual: &Json) -> Json {
        let memory = self.memory();
        let lacks = memory.lacking();
        let is_unreturned = |field: &str| memory.is_unread || lacks(field);
        let projection = self.api.project_keeping(declared, actual, &is_unreturned);
        self.learn(|memory| {
            memory.unreturned = projection
                .missing
                .into_iter()
                .filter(|field| is_unreturned(field))
                .gather();
            memory.is_unread = false;
        });
        projection.body
    }

    /// The declared fields as a write returns them: as they were sent, but in the server's form where
    /// only that differs. Also what to warn of, since later plans will be misled.
    pub fn written(&self, declared: &Json, actual: &Json) -> (Json, Option<String>) {
        let held = self.api.project(declared, actual);
        let mut names = declared.as_object().into_iter().flatten();
        let is_unseen =
            !held.missing.is_empty() && names.all(|(name, _)| actual.get(name).is_none());
        let is_equal = held.different.is_empty();
        let warning = match Vec::from_iter(held.different.into_keys()).join(", ") {
            _ if actual.is_null() => None,
            _ if is_unseen && declared.is_object() => Some(
                "the server returns none of these fields, so drift cannot be seen; check response_envelope".into(),
            ),
            _ if is_equal => None,
            fields => Some(format!(
                "the server holds another value for {}, so every plan will show a change; write \
                 the value as the server does, or list the field in ignore_drift or ignore_order",
                if fields.is_empty() { "the list" } else { &fields }
            )),
        };
        (respelled(declared, &held.body), warning)
    }

    /// Learns from the read after a write which fields the API never returns.
    pub(crate) fn learn_unreturned(&self, declared: &Json, read: Option<&Json>) {
        if self.api.verify {
            let missing = read.map(|actual| self.api.project(declared, actual).missing);
            self.learn(|memory| {
                memory.is_unread = missing.is_none();
                memory.unreturned = missing.into_iter().flatten().gather();
            });
        }
    }
}

fn respelled(declared: &Json, held: &Json) -> Json {
    match declared {
        Json::Object(members) => {
            fields::map_members(members, |name, member| respelled(member, &held[name]))
        }
        Json::Array(items) => (0..items.len())
            .map(|at| respelled(&items[at], &held[at]))
            .collect(),
        _ if declared != held && is_respelled(declared, held) => held.clone(),
        _ => declared.clone(),
    }
}
