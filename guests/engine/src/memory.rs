//! What is learnt about one object, and kept in its private bytes.

use std::collections::BTreeSet;

use tfwasm_sdk::prelude::*;

use crate::{Engine, fields};

/// What the host puts in place of a secret.
const REDACTED: &str = "[redacted]";

#[derive(Clone, Default, PartialEq)]
pub struct Memory {
    /// The fields that the read after the last write lacked. Their absence is no drift.
    pub unreturned: BTreeSet<String>,
    /// No read has followed the last write, so the next one shows what is unreturned.
    pub is_unread: bool,
    /// What the object's id field holds, if that is not the id in its URL.
    pub alias: Option<String>,
    /// Pointers to all that was ever sent as write-only. A read has no configuration to tell.
    pub write_only: BTreeSet<String>,
}

impl Memory {
    /// Tells whether a field is unreturned, even if a part of its stored name was taken for a secret.
    pub fn lacking(&self) -> impl Fn(&str) -> bool {
        let names = self.unreturned.iter();
        let redacted: Vec<_> = names
            .filter_map(|name| Some((name.split_once(REDACTED)?.0, name.rsplit_once(REDACTED)?.1)))
            .collect();
        move |field| {
            let fits =
                |(start, end): &(&str, &str)| field.starts_with(start) && field.ends_with(end);
            self.unreturned.contains(field) || redacted.iter().any(fits)
        }
    }

    /// The bytes are the array of unreturned fields, or an object if there is more to say.
    fn from_json(json: &Json) -> Self {
        let unreturned = json.get("unreturned").unwrap_or(json);
        Memory {
            unreturned: Value::from_json(unreturned).unwrap_or_default(),
            is_unread: json["unread"] == true,
            alias: json["alias"].as_str().map(Into::into),
            write_only: Value::from_json(&json["wo"]).unwrap_or_default(),
        }
    }

    fn to_json(&self) -> Json {
        match (self.is_unread, &self.alias, &self.write_only) {
            (false, None, write_only) if write_only.is_empty() => json!(self.unreturned),
            (unread, alias, write_only) => {
                json!({"unreturned": self.unreturned, "unread": unread, "alias": alias, "wo": write_only})
            }
        }
    }
}

impl Engine<'_> {
    pub(crate) fn memory(&self) -> Memory {
        let load = || Memory::from_json(&self.cx.recall().unwrap_or_default());
        self.memory.borrow_mut().get_or_insert_with(load).clone()
    }

    /// Notes which fields of the object this write-only body sets.
    pub fn note_write_only(&self, body: &Json) {
        self.learn(|memory| memory.write_only.extend(fields::set_by("", body)));
    }

    /// Pointers to the fields that were noted so, in this call or any before.
    pub fn write_only_fields(&self) -> BTreeSet<String> {
        self.memory().write_only
    }

    pub(crate) fn learn(&self, edit: impl FnOnce(&mut Memory)) {
        let before = self.memory();
        let mut memory = before.clone();
        edit(&mut memory);
        if memory == before {
            return;
        }
        match memory == Memory::default() {
            true => self.cx.set_private(&[]),
            false => self.cx.remember(&memory.to_json()),
        }
        self.memory.replace(Some(memory));
    }
}
