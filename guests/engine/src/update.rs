//! Changing an object, and seeing that it changed.

use std::{collections::BTreeSet, rc::Rc};

use tfwasm_model::{Gather, same_form};
use tfwasm_sdk::prelude::*;

use crate::{
    Checkpoint, Engine, Found, Key, Operation, Write, fields,
    read::Sight,
    reply::{Kind, Reply},
    wait::{BRIEF_LAG, LAG, Patience},
};

impl Engine<'_> {
    /// Changes the object at `key`. If that gives it another key, `checkpoint` is told at once.
    pub fn update(&self, key: &Key, write: &Write, checkpoint: Checkpoint) -> Result<Found> {
        let Some(operation) = &self.api.update else {
            bail!("this object cannot change in place");
        };
        let ours = &write.body;
        let (reply, had_job) = self.write(operation, key, write)?;
        let mut found = Found {
            key: self.key_after(&reply, key, write)?,
            object: reply.outcome().cloned().unwrap_or_default(),
            reply: if had_job && reply.kind != Kind::Object {
                Rc::default()
            } else {
                reply.contents.clone()
            },
            job: None,
        };
        if found.key != *key {
            checkpoint(&found);
        }
        let is_answered = !had_job && reply.outcome().is_some();
        if is_answered && operation.whole_reply && self.api.poll.is_none() {
            return Ok(found);
        }

        let stale =
            |object: &Json| match self.api.verify || reply.is_negative() || reply.is_accepted() {
                true => self.stale_fields(write, &reply, object),
                false => BTreeSet::new(),
            };
        let is_denied = reply.is_negative() || (is_answered && !stale(&found.object).is_empty());
        let patience = Patience::new(if is_denied { BRIEF_LAG } else { LAG });
        // An object at work may show the change only when it is ready.
        let is_current = |object: &Json| {
            stale(object).is_empty()
                || self
                    .api
                    .poll
                    .as_ref()
                    .is_some_and(|poll| !poll.is_ready(object))
        };
        let object = match self.watch(&found.key, ours, patience, &is_current)? {
            Sight::Of(seen) => seen.object,
            Sight::Prevented(error)
                if is_answered && !is_denied && self.is_enough(&found.reply) =>
            {
                self.cx
                    .warn(error.context("the object was changed, but not read back"));
                self.learn_unreturned(ours, None);
                return Ok(found);
            }
            Sight::Prevented(error) => return Err(error),
            Sight::Absent => return Err(self.not_found(&found.key).context("after the update")),
        };
        self.check_identity(&found.key, &object, ours)?;
        let object = self.await_ready(&found.key, ours, object)?;
        self.check_effect(write, &reply, &object, stale(&object))?;
        self.learn_unreturned(ours, Some(&object));

        // Unless a changed field shows the read to be fresh, the reply is the later word.
        let is_fresh = self.api.poll.is_some() || self.shows_change(write, &object);
        let replied = std::mem::replace(&mut found.object, object);
        if is_answered && !is_fresh {
            fields::lay_over(Rc::make_mut(&mut found.object), &replied);
        }
        Ok(found)
    }

    /// Sets the fields that a create ignored, as many APIs do. To fail at that is only a warning.
    pub(crate) fn follow_up(&self, found: &mut Found, write: &Write) -> Result<()> {
        let Some(operation) = &self.api.update else {
            return Ok(());
        };
        let before = self.api.project(&write.body, &found.object).body;
        let write = Write {
            before,
            ..write.clone()
        };
        let reply = match self.write(operation, &found.key, &write) {
            Ok((reply, _)) if reply.is_negative() => Err(reply.error("the update was refused")),
            reply => reply,
        };
        let reply = match reply {
            Ok((reply, _)) => reply,
            Err(error) => {
                let doing = "cannot set the fields that the create ignored";
                self.cx.warn(error.context(doing));
                return Ok(());
            }
        };
        // Only the reply can tell a lagging read from a value that the server rewrites.
        let taken = self
            .api
            .project(&write.body, reply.outcome().map_or(&Json::Null, |it| it))
            .same;
        let is_current = |object: &Json| {
            self.stale_fields(&write, &reply, object)
                .is_disjoint(&taken)
        };
        let object = match self.watch(&found.key, &write.body, Patience::new(LAG), &is_current)? {
            Sight::Of(seen) => seen.object,
            Sight::Absent => return Err(self.not_found(&found.key)),
            Sight::Prevented(error) => {
                match reply.outcome().filter(|object| self.is_enough(object)) {
                    Some(object) => object.clone(),
                    None => return Err(error),
                }
            }
        };
        self.check_identity(&found.key, &object, &write.body)?;
        found.object = self.await_ready(&found.key, &write.body, object)?;
        Ok(())
    }

    /// Sends an update, and waits for its job. Returns whether it had one.
    fn write(&self, operation: &Operation, key: &Key, write: &Write) -> Result<(Reply, bool)> {
        let response = self
            .send(operation, key, write)?
            .ok_or_else(|| self.not_found(key))?;
        let reply = self.reply(operation, response, &write.body)?;
        let had_job = self.finish_job(operation, &reply, key)?;
        Ok((reply, had_job))
    }

    /// The changed fields in which an object is still as it was before the write.
    fn stale_fields(&self, write: &Write, reply: &Reply, object: &Json) -> BTreeSet<String> {
        let (now, then) = (
            self.api.project(&write.body, object),
            self.api.project(&write.before, object),
        );
        let replied = self
            .api
            .project(&write.body, reply.outcome().map_or(&Json::Null, |it| it));
        let was = self.api.project(&write.body, &write.before);
        let is_changed = |field: &String| !was.same.contains(field);
        // State holds our spelling and our order, which need not be the server's.
        let is_as_before = |field: &String, held: &Json| {
            let is_same_list = || {
                !then
                    .different
                    .keys()
                    .any(|inner| fields::is_within(inner, field))
            };
            let before = was.different.get(field);
            before.is_some_and(|before| {
                same_form(before, held) || (before.is_array() && held.is_array() && is_same_list())
            })
        };
        let different = now.different.iter();
        let different = different.filter(|(field, held)| {
            is_as_before(field, held)
                || (is_changed(field)
                    && replied.same.contains(*field)
                    && !was.different.contains_key(*field))
        });
        // A change of form alone is lost only if the reply had taken it.
        let respelled = now
            .respelled
            .iter()
            .filter(|field| then.same.contains(*field) && replied.same.contains(*field));
        different
            .map(|(field, _)| field)
            .chain(respelled)
            .cloned()
            .gather()
    }

    fn shows_change(&self, write: &Write, object: &Json) -> bool {
        let (now, was) = (
            self.api.project(&write.body, object),
            self.api.project(&write.body, &write.before),
        );
        !now.same.is_subset(&was.same)
    }

    fn check_effect(
        &self,
        write: &Write,
        reply: &Reply,
        object: &Json,
        stale: BTreeSet<String>,
    ) -> Result<()> {
        if reply.is_negative() {
            let is_confirmed = stale.is_empty()
                && self.shows_change(write, object)
                && self.api.project(&write.body, object).different.is_empty();
            return match reply.kind {
                _ if is_confirmed => Ok(()),
                Kind::Page => Err(reply.error("the update was answered with a web page")),
                _ => Err(reply.error("the update was refused").refused()),
            };
        }
        if stale.is_empty() || !self.api.verify {
            return Ok(());
        }
        let problem = format!(
            "the update left {} as it was",
            Vec::from_iter(stale).join(", ")
        );
        Err(match reply.kind {
            _ if reply.is_accepted() => reply.error(&format!(
                "{problem}. If the API works in the background, set poll"
            )),
            Kind::Other => reply.error(&problem),
            _ => Error::new(format!(
                "{problem}. If the field cannot change in place, list it in update.replace_on; if \
                 the server rewrites the value, write it as the server does"
            )),
        })
    }
}
