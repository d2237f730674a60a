//! Deleting an object, and seeing that it is gone.

use tfwasm_sdk::prelude::*;

use crate::{
    Engine, Key, Write, fields,
    reply::{Kind, Reply},
    wait::{BRIEF_LAG, LAG, Patience},
};

/// How APIs mark an object that is deleted but still reads, in a field's name or as a status.
const DELETED: &[&str] = &[
    "deleted",
    "deleting",
    "deletion",
    "archived",
    "removed",
    "trashed",
    "destroyed",
    "terminated",
    "revoked",
    "cancelled",
    "canceled",
    "disabled",
    "inactive",
    "deactivated",
];

impl Engine<'_> {
    /// Deletes the object. `known` is our fields as they were last seen, or null.
    pub fn delete(&self, key: &Key, known: &Json) -> Result<()> {
        let Some(operation) = &self.api.delete else {
            return Ok(());
        };
        let write = Write {
            before: known.clone(),
            ..Write::default()
        };
        let Some(response) = self.send(operation, key, &write)? else {
            return Ok(());
        };
        if matches!(response.status(), 404 | 410) {
            // A delete that was retried finds nothing, while reads may still lag.
            return match self.disappears(key, known, BRIEF_LAG, &|_| false)? {
                true => Ok(()),
                false => {
                    let said = crate::reply::said(&response);
                    bail!(
                        "the delete found nothing, yet the object can be read; check delete.path; {said}"
                    )
                }
            };
        }
        let reply = self.reply(operation, response, known)?;
        if self.finish_job(operation, &reply, key)? {
            return Ok(());
        }
        if !reply.is_negative() && (reply.is_accepted() || self.api.poll.is_some()) {
            return self.cx.wait_until(|| Ok(self.fetch(key, known)?.is_none()));
        }
        let is_ours = || self.other_id(key, &reply.contents).is_none();
        match reply.kind {
            Kind::Assent => Ok(()),
            Kind::Object if is_ours() => Ok(()),
            _ => self.confirm_delete(&reply, key, known),
        }
    }

    /// Reads after a reply that leaves the delete in doubt.
    fn confirm_delete(&self, reply: &Reply, key: &Key, known: &Json) -> Result<()> {
        // A soft delete marks the object, and the delete of a setting resets it.
        let is_changed = |object: &Json| {
            let is_reset = || {
                let (projection, memory) = (self.api.project(known, object), self.memory());
                let lacks = memory.lacking();
                !projection.different.is_empty()
                    || projection.missing.iter().any(|field| !lacks(field))
            };
            !reply.is_negative() && (is_marked(object, known) || is_reset())
        };
        let time = if reply.is_negative() { BRIEF_LAG } else { LAG };
        match reply.kind {
            _ if self.disappears(key, known, time, &is_changed)? => Ok(()),
            Kind::Object => bail!(
                "the delete was answered with another object, and {} is still there",
                self.place(key)
            ),
            Kind::Refusal => Err(reply.error("the delete was refused").refused()),
            _ => Err(reply.error("the object is still there after the delete")),
        }
    }

    fn disappears(
        &self,
        key: &Key,
        known: &Json,
        time: std::time::Duration,
        is_deleted: &dyn Fn(&Json) -> bool,
    ) -> Result<bool> {
        let mut patience = Patience::new(time);
        while self
            .fetch(key, known)?
            .is_some_and(|seen| !is_deleted(&seen.object))
        {
            if !patience.waits(self.cx)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Whether a field that is not ours says that the object is deleted.
fn is_marked(object: &Json, known: &Json) -> bool {
    let says_deleted = |text: &str| {
        DELETED
            .iter()
            .any(|word| text.to_lowercase().contains(word))
    };
    let members = object.as_object().into_iter().flatten();
    let mut members = members.filter(|(name, _)| known.get(name).is_none());
    members.any(|(name, value)| match &**name {
        "status" | "state" => value.as_str().is_some_and(says_deleted),
        "active" | "is_active" => *value == false,
        _ => says_deleted(name) && fields::is_set(value),
    })
}
