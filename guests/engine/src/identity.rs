//! Which object a reply is about.

use tfwasm_sdk::prelude::*;

use crate::{Engine, Key, fields, url};

impl Engine<'_> {
    pub(crate) fn id_field(&self) -> Option<&String> {
        self.api.key_fields.get(self.api.id.as_ref()?)
    }

    /// The id that an object or a body holds.
    pub(crate) fn id_of(&self, json: &Json) -> Option<String> {
        fields::text(json, self.id_field()?)
    }

    /// The id in a key.
    pub(crate) fn id_in<'k>(&self, key: &'k Key) -> Option<&'k String> {
        key.get(self.api.id.as_ref()?).filter(|id| !id.is_empty())
    }

    pub(crate) fn with_id(&self, key: &Key, id: &str) -> Key {
        let mut key = key.clone();
        key.extend(self.api.id.clone().map(|name| (name, id.to_owned())));
        key
    }

    /// The key with every parameter that an object holds taken from there.
    pub(crate) fn key_from(&self, key: &Key, object: &Json) -> Key {
        let mut key = key.clone();
        for (name, field) in &self.api.key_fields {
            key.extend(fields::text(object, field).map(|value| (name.clone(), value)));
        }
        key
    }

    /// The key with its gaps filled from an object. A gap that remains fails any request that needs it.
    pub(crate) fn completed(&self, key: &Key, object: &Json) -> Key {
        let mut completed = key.clone();
        for (name, field) in &self.api.key_fields {
            let value = completed.entry(name.clone()).or_default();
            if value.is_empty() {
                *value = fields::text(object, field).unwrap_or_default();
            }
        }
        completed
    }

    /// The fields among these that are no part of the key.
    pub(crate) fn telling<'f>(
        &self,
        names: impl IntoIterator<Item = &'f String>,
    ) -> impl Iterator<Item = &'f String> {
        let key: Vec<_> = self
            .api
            .key_fields
            .values()
            .map(|field| fields::dotted(field))
            .collect();
        names.into_iter().filter(move |name| !key.contains(name))
    }

    /// The id in a URL, if the URL has the form of the object's.
    pub(crate) fn id_within(&self, link: &str, key: &Key) -> Option<String> {
        self.api.read.parameter_in(link, self.api.id.as_ref()?, key)
    }

    /// The id that an object holds, if that makes it another than the one at `key`.
    pub(crate) fn other_id(&self, key: &Key, object: &Json) -> Option<String> {
        let (ours, theirs) = (self.id_in(key)?, self.id_of(object)?);
        let is_ours = is_same_id(ours, &theirs) || self.memory().alias.as_ref() == Some(&theirs);
        (!is_ours).then_some(theirs)
    }

    /// Whether an object with another id is ours all the same: its URL holds a name or a number
    /// other than that id, as after an import by name.
    pub(crate) fn has_alias(&self, key: &Key, object: &Json, known: &Json) -> bool {
        let (Some(ours), Some(theirs)) = (self.id_in(key), self.id_of(object)) else {
            return false;
        };
        let is_number = |id: &str| id.bytes().all(|byte| byte.is_ascii_digit());
        let mut members = object.as_object().into_iter().flatten();
        let is_named = members.any(|(name, member)| {
            // One of our own numbers may equal an id by chance.
            let is_chance = is_number(ours) && known.get(name).is_some();
            !is_chance
                && fields::text(member, "").is_some_and(|text| url::last_segment(&text) == *ours)
        });
        let is_other_kind = is_number(ours) != is_number(&theirs);
        let is_as_known =
            || known.is_null() || self.api.project(known, object).different.is_empty();
        (self.id_of(known).is_none() && is_named && !is_number(ours))
            || ((is_named || is_other_kind) && is_as_known())
    }

    /// Whether an object that only a guess led to holds what we sent. A create may ignore a number
    /// or a bool, so one that differs is let pass if some text agrees, unless `strictly`.
    pub(crate) fn resembles(&self, ours: &Json, object: &Json, strictly: bool) -> bool {
        let projection = self.api.project(ours, object);
        let is_key = |name: &str| {
            self.api
                .key_fields
                .values()
                .any(|field| fields::dotted(field) == name)
        };
        let mut agrees = false;
        fields::each_scalar("", ours, &mut |name, value| {
            agrees |= value.is_string()
                && !is_key(name)
                && (projection.same.contains(name) || projection.respelled.contains(name));
        });
        let is_minor = |held: &Json| !held.is_string() || held == "";
        let is_foreign = !projection.missing.is_empty()
            && projection.same.is_empty()
            && projection.respelled.is_empty()
            && self.id_of(object).is_none();
        !is_foreign
            && projection
                .different
                .iter()
                .all(|(name, held)| match is_key(name) {
                    true => fields::text(ours, name)
                        .zip(held.as_str())
                        .is_some_and(|(sent, held)| is_slug(&sent, held)),
                    false => !strictly && agrees && is_minor(held),
                })
    }

    /// The object's path, for messages. Its query may hold a secret.
    pub(crate) fn place(&self, key: &Key) -> String {
        let path = url::build(&self.api.read.path, &Key::new(), key);
        path.unwrap_or_else(|_| self.api.read.path.clone())
    }
}

/// Whether an id is one that a server could have made of a name, as `my-site-2` of `My Site`.
fn is_slug(name: &str, id: &str) -> bool {
    let letters = |text: &str| {
        text.to_lowercase()
            .replace(|letter: char| !letter.is_alphanumeric(), "")
    };
    letters(id).contains(&letters(name))
}

/// Whether two ids differ at most in letter case.
pub fn is_same_id(one: &str, other: &str) -> bool {
    one == other || one.to_lowercase() == other.to_lowercase()
}
