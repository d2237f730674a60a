//! Where an object is after an update that may have given it another id.

use tfwasm_sdk::prelude::*;

use crate::{
    Engine, Key, Write,
    identity::is_same_id,
    reply::Reply,
    wait::{BRIEF_LAG, LAG, Patience},
};

impl Engine<'_> {
    pub(crate) fn key_after(&self, reply: &Reply, key: &Key, write: &Write) -> Result<Key> {
        let Some(id) = self.id_in(key).filter(|_| !reply.is_negative()) else {
            return Ok(key.clone());
        };
        let is_new = |new: &String| new != id && Some(new) != self.id_of(&write.before).as_ref();
        let replied = reply
            .outcome()
            .and_then(|object| self.other_id(key, object));
        match (self.id_of(&write.body).filter(is_new), replied) {
            // The server may have made a slug of the name, or have answered with another object.
            (Some(_), Some(replied)) if self.resembles(&write.body, &reply.contents, false) => {
                self.renamed(reply, key, &write.body, &replied)
            }
            (Some(asked), _) => self.renamed(reply, key, &write.body, &asked),
            (None, Some(replied)) if !self.has_alias(key, &reply.contents, &write.body) => {
                self.rekeyed(reply, key, &write.body, &replied)
            }
            (None, _) => Ok(key.clone()),
        }
    }

    /// Checks which id reads, after we asked for a new one.
    fn renamed(&self, reply: &Reply, key: &Key, ours: &Json, new: &str) -> Result<Key> {
        let new_key = self.with_id(key, new);
        let replied = reply.outcome().and_then(|object| self.id_of(object));
        let is_ignored = replied.as_ref() == self.id_in(key);
        let mut patience = Patience::new(if is_ignored { BRIEF_LAG } else { LAG });
        loop {
            let old = match self.glance(key, ours) {
                Ok(Some(old)) if !old.has_moved => old.object,
                Err(error) if replied.as_deref() != Some(new) => return Err(error),
                _ => return Ok(new_key),
            };
            let is_taken = self.id_of(&old).is_some_and(|held| is_same_id(&held, new));
            if is_taken
                && self
                    .glance(&new_key, ours)?
                    .is_some_and(|there| there.object == old)
            {
                return Ok(new_key);
            }
            if is_taken {
                self.cx.warn(format!(
                    "the object holds its new id, but stays at {}",
                    self.place(key)
                ));
                self.learn(|memory| memory.alias = Some(new.into()));
                return Ok(key.clone());
            }
            if !patience.waits(self.cx)? {
                bail!(
                    "the update did not rename the object at {}; if its id cannot change in \
                     place, list that field in update.replace_on",
                    self.place(key)
                );
            }
        }
    }

    /// Takes an id that the server chose anew, once the old one is gone.
    fn rekeyed(&self, reply: &Reply, key: &Key, ours: &Json, new: &str) -> Result<Key> {
        let mut patience = Patience::new(BRIEF_LAG);
        while self.resembles(ours, &reply.contents, false) {
            if self.glance(key, ours)?.is_none_or(|old| old.has_moved) {
                return Ok(self.with_id(key, new));
            }
            if !patience.waits(self.cx)? {
                break;
            }
        }
        bail!(
            "the update of {} was answered with another object, {new:?}, so nothing was stored",
            self.place(key)
        )
    }
}
