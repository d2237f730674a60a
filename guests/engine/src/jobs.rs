//! Jobs that a write starts.

use tfwasm_sdk::prelude::*;

use crate::{
    Engine, Job, Key, Operation, fields,
    reply::{Kind, Reply, said},
    url,
    wait::{LAG, Patience},
};

/// How a job ended.
pub(crate) enum Ending {
    /// With the object's id, if the job names one.
    Done(Option<String>),
    Failed(Error),
}

impl Engine<'_> {
    /// Waits for the job of a create that was cut off, and returns the key of the object that it
    /// made, unless it failed.
    pub fn resume(&self, key: &Key, job_url: &str) -> Result<Option<Key>> {
        let Some(job) = &self.api.create.job else {
            return Err(self.not_found(key));
        };
        let doing = "cannot learn what the last create made; look for the object, then import it \
                     or remove it from the state";
        match self
            .await_job(job, job_url, key)
            .map_err(|error| error.context(doing))?
        {
            Ending::Failed(_) => Ok(None),
            Ending::Done(id) => match id.or(self.id_in(key).cloned()) {
                Some(id) => Ok(Some(self.with_id(key, &id))),
                None => Err(Error::new("its job names no object").context(doing)),
            },
        }
    }

    /// The job that a reply tells of, with its URL.
    pub(crate) fn job_of<'o>(
        &self,
        operation: &'o Operation,
        reply: &Reply,
        key: &Key,
    ) -> Result<Option<(&'o Job, String)>> {
        let Some(job) = operation.job.as_ref().filter(|_| !reply.is_negative()) else {
            return Ok(None);
        };
        // The id or the Location of an object that is ready at once is not a job's.
        let is_ready = reply.kind == Kind::Object && !reply.is_accepted();
        let mut query = self.api.read.query.clone();
        query.retain(|name, value| operation.query.contains_key(name) && !value.contains('{'));
        let link = match job.at.starts_with('/') {
            true => url::build_with(&job.at, &query, &|name| {
                let is_own_id = is_ready && self.api.key_fields.values().any(|field| field == name);
                match fields::text(&reply.whole, name).filter(|_| !is_own_id) {
                    None if self.api.id.as_deref() == Some(name) || !key.contains_key(name) => {
                        bail!("the reply has no field {name}")
                    }
                    None => url::parameter(key, name),
                    value => Ok(value),
                }
            }),
            false => match reply.response.header(&job.at) {
                Some(_) if is_ready && job.at.eq_ignore_ascii_case("location") => return Ok(None),
                Some(link) => Ok(reply.response.link(link)),
                None => Err(Error::new(format!("the reply has no {} header", job.at))),
            },
        };
        match link {
            Ok(link) => Ok(Some((job, link))),
            Err(error) if reply.is_accepted() => {
                Err(reply.error(&format!("cannot find the job: {error}")))
            }
            Err(_) => Ok(None),
        }
    }

    /// Waits for the job of an update or a delete, if there is one.
    pub(crate) fn finish_job(
        &self,
        operation: &Operation,
        reply: &Reply,
        key: &Key,
    ) -> Result<bool> {
        let Some((job, link)) = self.job_of(operation, reply, key)? else {
            return Ok(false);
        };
        match self.await_job(job, &link, key)? {
            Ending::Done(_) => Ok(true),
            Ending::Failed(error) => Err(error),
        }
    }

    pub(crate) fn await_job(&self, job: &Job, link: &str, key: &Key) -> Result<Ending> {
        let mut patience = Patience::new(LAG);
        self.cx.poll(|| {
            let response = loop {
                let response = self.follow(link, key)?.exchange()?;
                if response.status() != 404 || !patience.waits(self.cx)? {
                    break response.success()?;
                }
            };
            // A finished job may redirect to its object.
            let has_moved = !url::bare(response.url()).ends_with(url::bare(link));
            if let Some(id) = self.id_within(response.url(), key).filter(|_| has_moved) {
                return Ok(Some(Ending::Done(Some(id))));
            }
            if response.status() == 202 && response.bytes().is_empty() {
                return Ok(None);
            }
            let state = response.parse()?;
            if let Some(failure) = job.status.failure(&state) {
                let message = format!("the job has failed: {failure}; {}", said(&response));
                return Ok(Some(Ending::Failed(Error::new(message))));
            }
            let named = job
                .id_field
                .as_ref()
                .and_then(|field| fields::text(&state, field));
            let id = match named {
                Some(named) => Some(self.id_within(&named, key).unwrap_or(named)),
                None => response
                    .header("location")
                    .and_then(|link| self.id_within(link, key)),
            };
            Ok(job.status.is_ready(&state).then_some(Ending::Done(id)))
        })
    }
}
