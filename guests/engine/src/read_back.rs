//! Sparing the read after a create, once one like it has shown that the reply says all.

use tfwasm_sdk::prelude::*;

use crate::{Engine, Key, fields, url};

impl Engine<'_> {
    /// What the run notes of creates at this path, with these fields, whose replies have this form.
    pub(crate) fn kind_of_create(&self, key: &Key, ours: &Json, reply: &Json) -> Option<String> {
        let (create, read) = (&self.api.create, &self.api.read);
        let place = url::build(&create.path, &create.query, &self.with_id(key, "-")).ok()?;
        let is_plain = self.is_enough(reply) && self.id_of(reply).is_some();
        is_plain.then(|| json!([place, read, outline(ours), outline(reply)]).to_string())
    }
}

/// The names of all members, without their values.
fn outline(json: &Json) -> Json {
    match json {
        Json::Object(members) => fields::map_members(members, |_, member| outline(member)),
        Json::Array(items) => {
            let mut outlines = Vec::new();
            for item in items.iter().map(outline) {
                if outlines.last() != Some(&item) {
                    outlines.push(item);
                }
            }
            outlines.into()
        }
        _ => Json::Null,
    }
}
