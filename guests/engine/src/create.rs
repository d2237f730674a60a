//! Making an object, and making sure that it is ours.

use std::rc::Rc;

use tfwasm_sdk::prelude::*;

use crate::{
    Checkpoint, Engine, Found, Key, Write,
    jobs::Ending,
    new_id::Proof,
    read::Sight,
    reply::{Kind, Reply},
    url,
    wait::{BRIEF_LAG, LAG, Patience},
};

impl Engine<'_> {
    /// Makes the object. `key` holds its parents' parameters, and its id if that is not in the body
    /// and not the server's to choose.
    pub fn create(&self, key: &Key, write: &Write, checkpoint: Checkpoint) -> Result<Found> {
        let (operation, ours) = (&self.api.create, &write.body);
        let key = self.completed(key, ours);
        let was_vacant = self.look_first(&key, ours)?;
        if let Some(name) = &operation.idempotency_header {
            self.cx.idempotency_header(name);
        }
        let response = self
            .send(operation, &key, write)?
            .ok_or_else(|| self.not_found(&key))?;
        let reply = self.reply(operation, response, ours)?;
        let is_doubted = reply.is_negative() || self.says_taken(&reply, &key, ours);
        if is_doubted && !(was_vacant && reply.kind == Kind::Page) {
            return Err(match reply.kind {
                Kind::Page => reply.error("the create was answered with a web page"),
                _ => reply.error("the create was refused").refused(),
            });
        }
        let mut found = Found {
            key,
            reply: reply.contents.clone(),
            ..Found::default()
        };
        let (id, proof, had_job) = match self.job_result(&reply, &mut found, checkpoint)? {
            Some(id) => (id, Proof::Certain, true),
            None => {
                let (id, proof) = self.new_id(&reply, &found.key, ours, was_vacant)?;
                (id, proof, false)
            }
        };
        found.key = self.with_id(&self.completed(&found.key, &found.reply), &id);
        found.object = reply.outcome().cloned().unwrap_or_default();
        if proof == Proof::Certain {
            checkpoint(&found);
        }

        let is_finished = proof == Proof::Certain && !had_job && !reply.is_accepted();
        let needs_update = self.lacks_effect(ours, &found.object);
        if is_finished
            && operation.whole_reply
            && self.api.poll.is_none()
            && reply.kind == Kind::Object
        {
            return Ok(found);
        }
        let is_plain = is_finished && !needs_update && reply.kind == Kind::Object;
        let kind = is_plain.then(|| self.kind_of_create(&found.key, ours, &found.object));
        let kind = kind.flatten();
        if kind.as_ref().is_some_and(|kind| self.cx.is_noted(kind)) {
            self.learn_unreturned(ours, Some(&found.object));
            return Ok(found);
        }
        let object = match self.first_sight(&reply, &found, ours, proof, checkpoint)? {
            Sight::Of(seen) => seen.object,
            Sight::Prevented(error)
                if is_finished && !needs_update && self.is_enough(&found.reply) =>
            {
                self.cx
                    .warn(error.context("the object was made, but not read back"));
                self.learn_unreturned(ours, None);
                return Ok(found);
            }
            Sight::Prevented(error) => return Err(error),
            Sight::Absent => return Err(self.never_appeared(&reply, &found.key)),
        };
        self.claim(&reply, &found.key, ours, &object, proof)?;
        if let Some(kind) = kind.filter(|_| object == found.object) {
            self.cx.note(&kind);
        }
        found.key = self.completed(&found.key, &object);
        found.object = object;
        if proof != Proof::Certain {
            checkpoint(&found);
        }
        found.object = self.await_ready(&found.key, ours, found.object)?;
        if self.lacks_effect(ours, &found.object) {
            self.follow_up(&mut found, write)?;
        }
        self.learn_unreturned(ours, Some(&found.object));
        Ok(found)
    }

    fn lacks_effect(&self, ours: &Json, object: &Json) -> bool {
        self.api.verify && !object.is_null() && !self.api.project(ours, object).different.is_empty()
    }

    /// Waits for the create's job, if it has one, and returns the id of what it made.
    fn job_result(
        &self,
        reply: &Reply,
        found: &mut Found,
        checkpoint: Checkpoint,
    ) -> Result<Option<String>> {
        let Some((job, link)) = self.job_of(&self.api.create, reply, &found.key)? else {
            return Ok(None);
        };
        let named = reply.outcome().and_then(|object| self.id_of(object));
        match &named {
            Some(id) => checkpoint(&Found {
                key: self.with_id(&found.key, id),
                ..found.clone()
            }),
            None if reply.kind == Kind::Object => {}
            None => found.reply = Rc::default(),
        }
        let id = match self.await_job(job, &link, &found.key) {
            Ok(Ending::Done(id)) => id,
            Ok(Ending::Failed(error)) => return Err(error),
            Err(error) => {
                if named.is_none() {
                    checkpoint(&Found {
                        job: Some(link),
                        ..found.clone()
                    });
                }
                return Err(error);
            }
        };
        let in_reply = self
            .id_of(&found.reply)
            .filter(|id| url::last_segment(&link) != *id);
        match id
            .or(named)
            .or(self.id_in(&found.key).cloned())
            .or(in_reply)
        {
            None if self.api.id.is_some() => {
                bail!("the job is done, but names no object; set its id_field")
            }
            id => Ok(Some(id.unwrap_or_default())),
        }
    }

    /// The first read that finds the new object.
    fn first_sight(
        &self,
        reply: &Reply,
        found: &Found,
        ours: &Json,
        proof: Proof,
        checkpoint: Checkpoint,
    ) -> Result<Sight> {
        let watch = |time| self.watch(&found.key, ours, Patience::new(time), &|_| true);
        if proof == Proof::Guess && reply.is_accepted() {
            // Nobody else's object is at a vacant key, so it is safe to store while we wait.
            match watch(Default::default())? {
                Sight::Absent => checkpoint(found),
                sight => return Ok(sight),
            }
        }
        match self.api.poll {
            Some(_) if proof != Proof::None => self.cx.poll(|| {
                let sight = watch(Default::default())?;
                Ok((!matches!(sight, Sight::Absent)).then_some(sight))
            }),
            _ => watch(if proof == Proof::None { BRIEF_LAG } else { LAG }),
        }
    }

    fn never_appeared(&self, reply: &Reply, key: &Key) -> Error {
        let absent = self.not_found(key);
        match reply.kind {
            _ if reply.is_accepted() => reply.error(&format!(
                "{absent}. If the create names a job, describe that in poll"
            )),
            Kind::Other | Kind::Page => reply.error(&absent.to_string()),
            _ => Error::new(format!(
                "the write succeeded, but {absent}; check object_path and id_field"
            )),
        }
    }

    /// Fails unless the object that was read is the one that we made.
    fn claim(
        &self,
        reply: &Reply,
        key: &Key,
        ours: &Json,
        object: &Json,
        proof: Proof,
    ) -> Result<()> {
        let is_alike = || self.resembles(ours, object, proof == Proof::None);
        if proof != Proof::Certain && !is_alike() {
            return Err(reply.error(&format!(
                "the object at {} holds other values than were sent, so it may be someone else's, and was left alone",
                self.place(key)
            )));
        }
        // An id from a Location header need not be what the id field holds.
        let is_alias =
            self.id_of(&reply.contents).is_none() && self.id_of(ours).is_none() && is_alike();
        if is_alias && reply.response.header("location").is_some() {
            let alias = self.other_id(key, object);
            self.learn(|memory| memory.alias = alias);
        }
        self.check_identity(key, object, ours)
    }
}
