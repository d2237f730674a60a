//! The look before a PUT at a chosen id.

use tfwasm_sdk::prelude::*;

use crate::{
    Engine, Key, fields, url,
    wait::{BRIEF_LAG, Patience},
};

impl Engine<'_> {
    /// Refuses to PUT over an object that holds our fields. Returns whether the id was seen vacant.
    pub(crate) fn look_first(&self, key: &Key, ours: &Json) -> Result<bool> {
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
}
