//! A description that has changed must still lead to the same object.

use tfwasm_sdk::prelude::*;

use crate::{Engine, Found, Key, Operation};

impl Engine<'_> {
    /// Finds the object that `earlier` reads at `key`. If this description reads it with another
    /// request, both must give the same object, which is then returned. Otherwise nothing is sent.
    pub fn relocate(&self, earlier: &Engine, key: &Key, known: &Json) -> Result<Option<Found>> {
        let (before, after) = (&earlier.api.read, &self.api.read);
        let is_rekeyed = self.api.key_fields != earlier.api.key_fields;
        let request = |read: &Operation| json!([read.path, read.query, read.headers, read.body]);
        if !is_rekeyed && request(before) == request(after) {
            return Ok(None);
        }
        let old = match earlier.require(key, known) {
            // What changed may be a credential that no longer works. Then only our fields can tell.
            Err(error)
                if matches!(error.status(), Some(401 | 403))
                    && before.path == after.path
                    && !is_rekeyed =>
            {
                None
            }
            old => Some(old?.object),
        };
        let new_key = match old.as_ref().filter(|_| is_rekeyed) {
            Some(old) if self.api.id.is_some() && self.id_of(old).is_none() => {
                bail!("the object lacks the field that id_field names")
            }
            Some(old) => self.key_from(key, old),
            None => key.clone(),
        };
        let new = self.require(&new_key, known)?;
        let paths = [&*earlier.place(key), &*self.place(&new_key)];
        let is_same = match &old {
            None => self.api.project(known, &new.object).different.is_empty(),
            Some(old) => {
                agree(old, old, &new.object, paths)
                    || agree(
                        old,
                        &earlier.require(key, known)?.object,
                        &new.object,
                        paths,
                    )
            }
        };
        if !is_same {
            bail!(
                "these options lead to another object than the one in the state, at {}, so nothing \
                 was changed. To make a new object there, apply with -replace; to manage the one \
                 that is there, remove this one from the state and import that",
                paths[0]
            );
        }
        Ok(Some(new))
    }
}

/// Whether two views agree in the fields that both have. A field that differs between two reads of
/// the old address says nothing, and nor does a link of each to itself.
fn agree(old: &Json, again: &Json, new: &Json, paths: [&str; 2]) -> bool {
    match (old, new) {
        (Json::Object(members), Json::Object(_)) => members.iter().all(|(name, old)| {
            new.get(name)
                .is_none_or(|new| agree(old, &again[name], new, paths))
        }),
        (Json::Array(items), Json::Array(others)) if items.len() == others.len() => {
            (0..items.len()).all(|at| agree(&items[at], &again[at], &others[at], paths))
        }
        (Json::String(old), Json::String(new)) if old.replace(paths[0], paths[1]) == *new => true,
        _ => old == new || old != again,
    }
}
