//! Making an object, and making sure that it is ours.

use tfwasm_sdk::prelude::*;

use crate::{
    Checkpoint, Engine, Found, Key, Write, fields,
    identity::is_same_id,
    jobs::Ending,
    read::Sight,
    reply::{Kind, Reply},
    url,
    wait::{BRIEF_LAG, LAG, Patience},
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
enum Proof {
    /// The API named the object, or nothing was at its key before.
    Certain,
    /// The reply held an id, which may be that of a job or of something else.
    Guess,
    /// Only our own plan names it, and the reply may have been a refusal.
    None,
}

impl Engine<'_> {
    /// Makes the object. `key` holds its parents' parameters, and its id if that is not in the body
    /// and not the server's to choose.
    pub fn create(&self, key: &Key, write: &Write, checkpoint: Checkpoint) -> Result<Found> {
        let (operation, ours) = (&self.api.create, &write.body);
        let key = self.completed(key, ours);
        let was_vacant = self.look_first(&key, ours)?;
        let response = self
            .send(operation, &key, write)?
            .ok_or_else(|| self.not_found(&key))?;
        let reply = self.reply(operation, response, ours)?;
        let is_doubted = reply.is_negative() || self.says_taken(&reply, &key);
        if is_doubted && !(was_vacant && reply.kind == Kind::Page) {
            return Err(match reply.kind {
                Kind::Page => reply.error("the create was answered with a web page"),
                _ => reply.error("the create was refused"),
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
        let needs_update = self.api.verify && self.lacks_effect(ours, &found.object);
        if is_finished
            && operation.whole_reply
            && self.api.poll.is_none()
            && reply.kind == Kind::Object
        {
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
        found.key = self.completed(&found.key, &object);
        found.object = object;
        if proof != Proof::Certain {
            checkpoint(&found);
        }
        found.object = self.await_ready(&found.key, ours, found.object)?;
        if self.api.verify && self.lacks_effect(ours, &found.object) {
            self.follow_up(&mut found, write)?;
        }
        self.learn_unreturned(ours, Some(&found.object));
        Ok(found)
    }

    fn lacks_effect(&self, ours: &Json, object: &Json) -> bool {
        object.is_object() | object.is_array()
            && !self.api.project(ours, object).different.is_empty()
    }

    /// Refuses to PUT over an object that holds our fields. Returns whether the id was seen vacant.
    fn look_first(&self, key: &Key, ours: &Json) -> Result<bool> {
        if self.api.create.method != "PUT" || self.api.overwrite || self.id_in(key).is_none() {
            return Ok(false);
        }
        // A replacement's delete may not show yet.
        let mut patience = Patience::new(BRIEF_LAG);
        loop {
            let seen = self.glance(key, ours).map_err(|error| {
                error.context(
                    "cannot see whether the id is free (overwrite = true in create skips this)",
                )
            })?;
            if !seen.is_some_and(|seen| self.is_occupied(key, ours, &seen.object)) {
                return Ok(true);
            }
            if !patience.waits(self.cx)? {
                return Err(self.occupied(key));
            }
        }
    }

    /// Whether an object is more than a setting that reads as empty.
    fn is_occupied(&self, key: &Key, ours: &Json, object: &Json) -> bool {
        let declared = ours.as_object().into_iter().flatten().map(|(name, _)| name);
        let held: Vec<_> = self
            .telling(declared)
            .filter_map(|name| object.get(name))
            .collect();
        let mut has_content = false;
        for part in if held.is_empty() { vec![object] } else { held } {
            fields::each_scalar("", part, &mut |_, value| {
                has_content |= !key.values().any(|name| value == &**name);
            });
        }
        has_content
            || self
                .telling(&self.api.project(ours, &json!({})).missing)
                .next()
                .is_none()
    }

    fn occupied(&self, key: &Key) -> Error {
        let id = match &self.api.import_id {
            Some(template) => {
                url::fill(template, str::to_owned, &|name| Ok(key.get(name).cloned()))
            }
            None => Ok(self.place(key)),
        };
        let id = json!(id.unwrap_or_default())
            .to_string()
            .replace("${", "$${")
            .replace("%{", "%%{");
        Error::new(format!(
            "there is an object at {} already, and nothing was sent. To manage it, import it:\n\n\
             import {{\n  to = <this resource's address>\n  id = {id}\n}}\n\n\
             To write over it, as a replacement under create_before_destroy must, set \
             overwrite = true in create",
            self.place(key)
        ))
    }

    fn says_taken(&self, reply: &Reply, key: &Key) -> bool {
        let text = reply.response.text().unwrap_or("").to_lowercase();
        let text = key
            .values()
            .fold(text, |text, name| text.replace(&name.to_lowercase(), ""));
        reply.kind == Kind::Other
            && reply.response.status() == 200
            && TAKEN.iter().any(|word| text.contains(word))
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
            None => found.reply = Json::Null,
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

    /// The id that a create's reply leads to.
    fn new_id(
        &self,
        reply: &Reply,
        key: &Key,
        ours: &Json,
        was_vacant: bool,
    ) -> Result<(String, Proof)> {
        if self.api.id.is_none() {
            return Ok((String::new(), Proof::Certain));
        }
        let (status, contents) = (reply.response.status(), &reply.contents);
        let proof_if = |is_certain| {
            if is_certain {
                Proof::Certain
            } else {
                Proof::Guess
            }
        };
        let location = reply
            .response
            .header("location")
            .or(reply.response.header("content-location"));
        let located = location.and_then(|link| self.id_within(link, key));
        let named = self
            .id_of(contents)
            .map(|id| self.id_within(&id, key).unwrap_or(id));
        let is_echo = reply.kind == Kind::Object && self.resembles(ours, contents, false);

        if let Some(chosen) = self.id_in(key) {
            let is_done = matches!(status, 201 | 204)
                || (reply.kind == Kind::Assent && status == 200 && reply.whole != "");
            return Ok(match named.or(located) {
                Some(id)
                    if is_same_id(&id, chosen)
                        && (is_done || was_vacant || reply.kind == Kind::Object) =>
                {
                    (id, Proof::Certain)
                }
                // The server may have made a slug of the name.
                Some(id) if reply.kind == Kind::Object || status == 201 => {
                    (id, proof_if(status == 201))
                }
                _ if reply.kind == Kind::Page => (chosen.clone(), Proof::None),
                _ if is_done || was_vacant => (chosen.clone(), Proof::Certain),
                _ if reply.is_accepted() || reply.kind == Kind::Assent => {
                    (chosen.clone(), Proof::Guess)
                }
                _ => (chosen.clone(), Proof::None),
            });
        }
        let is_token =
            |text: &String| !text.contains(char::is_whitespace) && reply.kind == Kind::Other;
        let bare = fields::text(contents, "").filter(is_token);
        let bare = bare.map(|text| self.id_within(&text, key).unwrap_or(text));
        Ok(match (named, located, bare, location) {
            (Some(id), located, ..) if status != 202 || located.is_none() => {
                let is_object = reply.kind == Kind::Object && (status == 200 || is_echo);
                (
                    id,
                    proof_if(
                        status == 201
                            || is_object
                            || (status == 200
                                && contents
                                    .as_object()
                                    .is_some_and(|members| members.len() == 1)),
                    ),
                )
            }
            (_, Some(id), ..) => (id, Proof::Certain),
            (_, _, Some(id), _) => (id, proof_if(status == 201)),
            (.., Some(link)) => (url::last_segment(link), proof_if(status == 201)),
            _ => {
                let field = self
                    .api
                    .id
                    .iter()
                    .find_map(|name| self.api.key_fields.get(name));
                let problem = format!(
                    "the reply has no field {}, so check id_field and response_envelope",
                    field.map_or("for the id", |field| field)
                );
                return Err(Error::new(format!(
                    "{problem}; {}",
                    crate::reply::outline(reply)
                )));
            }
        })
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
        self.check_identity(key, object, if is_alias { &Json::Null } else { ours })
    }
}
