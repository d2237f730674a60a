//! Where the object is.

use tfwasm_engine::{Engine, url};
use tfwasm_sdk::{http::escape, prelude::*};

use crate::{
    Object,
    describe::{ID, key},
};

impl Object {
    /// The location for an id. No two objects share one, even if the id is in no part of the URL.
    pub(crate) fn location_of(&self, id: &str) -> Result<String> {
        let read = self.describe_options().read;
        let url = url::build(&read.path, &read.query, &key(id))?;
        Ok(match read.mentions(ID) && !read.is_addressed_by(ID) {
            true => format!("{url}#{}", escape(id)),
            false => url,
        })
    }

    pub(crate) fn identify(&mut self, id: &str) -> Result<()> {
        (self.location, self.id) = (self.location_of(id)?, id.into());
        Ok(())
    }

    /// Whether the create was cut off before its job named the object. The location is the job's.
    pub(crate) fn awaits_job(&self) -> bool {
        self.id.is_empty() && self.poll.as_ref().is_some_and(|poll| poll.job.is_some())
    }

    /// The object's id, unless the job that was to make it has failed.
    pub(crate) fn settled_id(&self, cx: &Context) -> Result<Option<String>> {
        if !self.awaits_job() {
            return Ok(Some(self.id.clone()));
        }
        let chosen = key(&self.id_of(&self.body).unwrap_or_default());
        let key = Engine::new(&self.describe(), cx).resume(&chosen, &self.location)?;
        Ok(key.and_then(|mut key| key.remove(ID)))
    }
}
