//! Create, read, update and delete.

use tfwasm_sdk::prelude::*;

use crate::{
    Object, Poll, fields,
    requests::{Verb, contents},
    url,
};

/// An API that reads from a replica may not show a new object at once.
const READS_BEFORE_GIVING_UP: u32 = 5;

impl Resource for Object {
    type Key = String;

    fn create(mut self, cx: &Context) -> Result<Self> {
        self.id = self.id_of(&self.body).unwrap_or_default();
        let (response, reply) = self.write(Verb::Create, cx)?;
        self.identify(self.new_id(&reply, &response)?)?;
        cx.checkpoint(&self);
        let mut actual = self.await_ready(cx)?;
        // Many APIs have fields that only an update can set.
        if !self.drift(&actual, &[]).different.is_empty() {
            match self.write(Verb::Update, cx) {
                Ok(_) => actual = self.await_ready(cx)?,
                Err(error) => {
                    cx.warn(error.context("cannot set the fields that the create ignored"))
                }
            }
        }
        Ok(self.written(&actual, cx))
    }

    fn read(location: &str, cx: &Context) -> Result<Option<Self>> {
        let mut object = cx.prior()?.map_or_else(|| Self::imported(location), Ok)?;
        if object.awaits_adoption() {
            return Ok(object.exists(cx)?.then_some(object));
        }
        let Some(actual) = object.fetch(cx)? else {
            return Ok(None);
        };
        // An id that `body` declares is a name, which may have been changed outside Terraform.
        if let Some(id) = object.id_of(&object.body).and(object.id_of(&actual)) {
            object.identify(id)?;
        }
        let unreturned = cx.recall::<Option<Vec<String>>>()?.unwrap_or_default();
        object.body = object.drift(&actual, &unreturned).body;
        object.export_from(&actual);
        Ok(Some(object))
    }

    fn delete(_: &str, cx: &Context) -> Result<()> {
        let object = Self::stored(cx)?;
        match object.request(Verb::Delete, cx)?.send_optional()? {
            Some(response) if response.status() == 202 || object.poll.is_some() => {
                cx.wait_until(|| Ok(object.fetch(cx)?.is_none()))
            }
            None if object.fetch(cx)?.is_some() => {
                bail!("the delete found nothing, yet the object can be read; check delete.path")
            }
            _ => Ok(()),
        }
    }
}

impl Update for Object {
    fn update(mut self, _: &str, cx: &Context) -> Result<Self> {
        let mut prior = Self::stored(cx)?;
        let may_be_renamed = self.id.is_empty();
        self.identify(self.current_id(&prior, cx)?)?;
        self.output = prior.output.clone();
        self.sensitive_output = prior.sensitive_output.clone();

        if prior.awaits_adoption() || !cx.changed(Self::BODY) {
            let actual = self.fetch(cx)?.ok_or_else(|| self.not_found())?;
            let drift = self.drift(&actual, &[]);
            if !prior.awaits_adoption() || (drift.different.is_empty() && drift.missing.is_empty())
            {
                self.export_from(&actual);
                return Ok(self);
            }
        }
        let (_, reply) = self.write(Verb::Update, cx)?;
        if may_be_renamed && let Some(id) = self.id_of(&reply).or(self.id_of(&self.body)) {
            self.identify(id)?;
            (prior.id, prior.location) = (self.id.clone(), self.location.clone());
            cx.checkpoint(&prior);
        }
        let actual = self.await_ready(cx)?;
        Ok(self.written(&actual, cx))
    }
}

impl Object {
    fn stored(cx: &Context) -> Result<Self> {
        cx.prior()?
            .ok_or_else(|| Error::new("the object has no state"))
    }

    pub(crate) fn id_of(&self, object: &Json) -> Option<String> {
        fields::text(object, &self.id_field)
    }

    fn new_id(&self, reply: &Json, response: &Response) -> Result<String> {
        let path = self.template(Verb::Read);
        let located = response.header("location").map(url::last_segment);
        let singleton = (!path.contains(url::ID)).then(|| url::last_segment(&path));
        let id = self.id_of(reply).or(self.id_of(&self.body));
        let hint = "check id_field and response_envelope";
        match id.or(located).or(singleton) {
            Some(id) => Ok(id),
            None => bail!(Self::ID_FIELD => "the reply has no field {}; {hint}", self.id_field),
        }
    }

    /// The id by which these options find the object before an update.
    fn current_id(&self, prior: &Self, cx: &Context) -> Result<String> {
        if prior.awaits_adoption() {
            return self.adopted_id(prior);
        }
        if !cx.changed(Self::ID_FIELD) {
            return Ok(prior.id.clone());
        }
        match self.id_of(&prior.fetch(cx)?.ok_or_else(|| prior.not_found())?) {
            Some(id) => Ok(id),
            None => bail!(Self::ID_FIELD => "the object has no field {}", self.id_field),
        }
    }

    /// Sends `body`. The reply may be empty, or the only one ever to hold a secret.
    fn write(&mut self, verb: Verb, cx: &Context) -> Result<(Response, Json)> {
        let response = self.request(verb, cx)?.send()?;
        let reply = contents(&response, &self.response_envelope).unwrap_or_default();
        self.export_from(&reply);
        Ok((response, reply))
    }

    /// Reads the object after a write, once it is ready.
    fn await_ready(&self, cx: &Context) -> Result<Json> {
        let mut reads = 0;
        cx.poll(|| {
            reads += 1;
            match (self.fetch(cx)?, &self.poll) {
                (None, None) if reads == READS_BEFORE_GIVING_UP => {
                    bail!(
                        "the write succeeded, but {}. Then import it",
                        self.not_found()
                    )
                }
                (Some(actual), Some(poll)) => Ok(poll.is_ready(&actual)?.then_some(actual)),
                (actual, _) => Ok(actual),
            }
        })
    }

    /// Learns from the first read after a write which fields the API never returns.
    fn written(mut self, actual: &Json, cx: &Context) -> Self {
        let drift = self.drift(actual, &[]);
        let mut declared = self.body.as_object().into_iter().flatten();
        if !drift.missing.is_empty() && declared.all(|(name, _)| actual.get(name).is_none()) {
            let message = "the server returns none of these fields, so drift cannot be seen; \
                           check response_envelope";
            cx.warn_at(Self::BODY, message);
        }
        if !drift.different.is_empty() {
            let message = format!(
                "the server holds another value for {}, so every plan will show a change; write \
                 the value as the server does, or list the field in ignore_drift or ignore_order",
                drift.different.join(", ")
            );
            cx.warn_at(Self::BODY, message);
        }
        cx.remember(&drift.missing);
        self.export_from(actual);
        self
    }

    fn export_from(&mut self, reply: &Json) {
        let secrets = &self.export_sensitive;
        self.output = fields::output(reply, &self.export, secrets, &self.output);
        self.sensitive_output = fields::sensitive_output(reply, secrets, &self.sensitive_output);
    }

    fn not_found(&self) -> Error {
        let location = url::bare(&self.location);
        Error::new(format!(
            "there is no object at {location}; check object_path and id_field"
        ))
    }
}

impl Poll {
    /// Whether the object has one of these statuses.
    pub(crate) fn says(&self, statuses: &[String], object: &Json) -> bool {
        fields::text(object, &self.field).is_some_and(|status| statuses.contains(&status))
    }

    fn is_ready(&self, object: &Json) -> Result<bool> {
        if self.says(&self.failed, object) {
            let status = fields::text(object, &self.field).unwrap_or_default();
            bail!("the object has failed: its {} is {status:?}", self.field);
        }
        Ok(self.says(&self.ready, object))
    }
}
