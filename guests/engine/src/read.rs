//! Reading one object.

use std::rc::Rc;

use tfwasm_model::http::is_refusal;
use tfwasm_sdk::prelude::*;

use crate::{
    Engine, Found, Gone, Key, fields,
    reply::{self, said},
    url,
    wait::Patience,
};

/// One sight of an object.
pub(crate) struct Seen {
    pub object: Rc<Json>,
    pub etag: Option<String>,
    /// A redirect led to it.
    pub has_moved: bool,
}

/// How the reads after a write ended.
pub(crate) enum Sight {
    Of(Seen),
    Absent,
    /// The API was unreachable, or the user interrupted. That says nothing about the object.
    Prevented(Error),
}

impl Gone {
    fn fits(&self, object: &Json) -> bool {
        match self {
            Gone::Is(field, values) => {
                fields::text(object, field).is_some_and(|value| values.contains(&value))
            }
            Gone::Set(field) => fields::get(object, field).is_some_and(fields::is_set),
            Gone::Empty(field) => fields::get(object, field).is_none_or(fields::is_empty),
        }
    }
}

impl<'a> Engine<'a> {
    /// Returns the object, unless it is gone. `known` is our fields as they were last seen, or null.
    /// The key changes only if those fields hold the id, and a redirect shows a rename.
    pub fn read(&self, key: &Key, known: &Json) -> Result<Option<Found>> {
        let Some(seen) = self.glance(key, known)? else {
            return Ok(None);
        };
        let is_renamed = seen.has_moved && self.id_of(known).is_some();
        let key = match is_renamed {
            true => self.key_from(key, &seen.object),
            false => self.completed(key, &seen.object),
        };
        self.check_identity(&key, &seen.object, known)?;
        self.check_substance(&key, &seen.object, known)?;
        Ok(Some(Found {
            key,
            object: seen.object,
            ..Found::default()
        }))
    }

    /// As [`read`](Self::read), but finding nothing is an error.
    pub fn require(&self, key: &Key, known: &Json) -> Result<Found> {
        self.read(key, known)?.ok_or_else(|| self.not_found(key))
    }

    /// What the read's reply holds within its envelope, be it any JSON. Finding nothing is an error.
    pub fn look_up(&self, key: &Key) -> Result<Json> {
        let response = self.read_request(key)?.send()?;
        let mut whole = response.parse()?;
        let envelope = fields::pointer(&self.api.read.response_envelope);
        let contents = whole.pointer_mut(&envelope).map(Json::take);
        contents.ok_or_else(|| self.unenveloped(&response, &whole))
    }

    /// The object at `key`, which must not be another.
    pub(crate) fn fetch(&self, key: &Key, known: &Json) -> Result<Option<Seen>> {
        let seen = self.glance(key, known)?;
        if let Some(seen) = seen.as_ref().filter(|seen| !seen.has_moved) {
            self.check_identity(key, &seen.object, known)?;
        }
        Ok(seen)
    }

    /// Whatever object is at `key`.
    pub(crate) fn glance(&self, key: &Key, ours: &Json) -> Result<Option<Seen>> {
        self.seen(self.read_request(key)?.exchange()?, key, ours)
    }

    /// Reads after a write until the object is there and `is_current`, or patience runs out.
    pub(crate) fn watch(
        &self,
        key: &Key,
        ours: &Json,
        mut patience: Patience,
        is_current: &dyn Fn(&Json) -> bool,
    ) -> Result<Sight> {
        loop {
            let response = match self.read_request(key)?.exchange() {
                Err(error) => return Ok(Sight::Prevented(error)),
                Ok(response) => response,
            };
            let is_outage = matches!(response.status(), 429 | 500..) || reply::is_page(&response);
            let sight = match self.seen(response, key, ours) {
                Ok(Some(seen)) if is_current(&seen.object) => return Ok(Sight::Of(seen)),
                Ok(seen) => seen.map_or(Sight::Absent, Sight::Of),
                Err(error) if is_outage => return Ok(Sight::Prevented(error)),
                Err(error) => return Err(error),
            };
            match patience.waits(self.cx) {
                Ok(true) => {}
                Ok(false) => return Ok(sight),
                Err(error) => return Ok(Sight::Prevented(error)),
            }
        }
    }

    /// Polls, starting from one sight of the object, until its own status is ready.
    pub(crate) fn await_ready(&self, key: &Key, ours: &Json, object: Rc<Json>) -> Result<Rc<Json>> {
        let Some(poll) = &self.api.poll else {
            return Ok(object);
        };
        let mut first = Some(object);
        self.cx.poll(|| {
            let object = match first.take() {
                None => self.fetch(key, ours)?.map(|seen| seen.object),
                first => first,
            };
            match object.as_ref().and_then(|object| poll.failure(object)) {
                Some(failure) => bail!("the object has failed: {failure}"),
                None => Ok(object.filter(|object| poll.is_ready(object))),
            }
        })
    }

    /// Whether a write's reply can stand for the read that should have followed it.
    pub(crate) fn is_enough(&self, reply: &Json) -> bool {
        let holds = |field: &String| fields::get(reply, field).is_some();
        self.api.poll.is_none() && self.api.outputs.iter().all(holds)
    }

    pub(crate) fn not_found(&self, key: &Key) -> Error {
        Error::new(format!("there is no object at {}", self.place(key)))
    }

    pub(crate) fn check_identity(&self, key: &Key, object: &Json, known: &Json) -> Result<()> {
        let Some(other) = self.other_id(key, object) else {
            return Ok(());
        };
        if !self.has_alias(key, object, known) {
            bail!(
                "{} answered with another object, {other:?}, so nothing was stored. Try again; if \
                 the object has that id now, remove it from the state and import it",
                self.place(key)
            );
        }
        self.learn(|memory| memory.alias = Some(other));
        Ok(())
    }

    /// Refuses a message that came in place of the object, which would pass for drift in every field.
    fn check_substance(&self, key: &Key, object: &Json, known: &Json) -> Result<()> {
        let is_nameless = self.id_in(key).is_some() && self.id_of(object).is_none();
        if !is_nameless || fields::is_empty(object) || self.api.bare_reads {
            return Ok(());
        }
        let (projection, memory) = (self.api.project(known, object), self.memory());
        let mut declared = known.as_object().into_iter().flatten();
        let lacks = memory.lacking();
        let is_expected = |field: &String| !memory.is_unread && !lacks(field);
        if projection.missing.iter().any(is_expected)
            && declared.all(|(name, _)| object.get(name).is_none())
        {
            let names: Vec<_> = object
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, _)| &**name)
                .collect();
            bail!(
                "{} answered with none of the object's fields, only with {}",
                self.place(key),
                names.join(", ")
            );
        }
        Ok(())
    }

    fn read_request(&self, key: &Key) -> Result<Request<'a>> {
        Ok(self.request(&self.api.read, key)?.read_only())
    }

    pub(crate) fn is_gone(&self, object: &Json) -> bool {
        self.api.gone.iter().any(|sign| sign.fits(object))
    }

    fn unenveloped(&self, response: &Response, whole: &Json) -> Error {
        let envelope = &self.api.read.response_envelope;
        Error::new(match is_refusal(whole) {
            true => format!("the read was refused; {}", said(response)),
            false => format!("the reply has no field {envelope}; check response_envelope"),
        })
    }

    fn seen(&self, response: Response, key: &Key, ours: &Json) -> Result<Option<Seen>> {
        if matches!(response.status(), 404 | 410) {
            return Ok(None);
        }
        let response = response.success()?;
        if reply::is_page(&response) {
            bail!("the read was answered with a web page; {}", said(&response));
        }
        let is_bare = self.api.bare_reads;
        let whole: Rc<Json> = Rc::new(match response.parse() {
            Err(_) if is_bare => response.text().ok().filter(|text| !text.is_empty()).into(),
            whole => whole?,
        });
        let object = self.open(&whole, &self.api.read.response_envelope, ours);
        let object = object.ok_or_else(|| self.unenveloped(&response, &whole))?;
        // A refusal may name the object, but holds little else.
        let is_named = self.id_of(object).is_some()
            && object.as_object().is_some_and(|members| members.len() > 3);
        if !is_named && self.refuses(&whole, object, ours) && !self.is_status(object) {
            bail!("the read was refused; {}", said(&response));
        }
        let is_list = object.is_array() && !ours.is_object();
        let is_no_list = object.as_array().is_some_and(Vec::is_empty);
        if (object.is_object() || is_list || is_no_list || is_bare) && self.is_gone(object) {
            return Ok(None);
        }
        if !(object.is_object() || is_list || is_bare) {
            bail!(
                "the reply holds no JSON object, so check its path and envelope; {}",
                said(&response)
            );
        }
        Ok(Some(Seen {
            etag: response
                .header("etag")
                .map(Into::into)
                .or(fields::text(object, "etag")),
            has_moved: !url::bare(response.url()).ends_with(url::bare(&self.place(key))),
            object: reply::part_of(&whole, object),
        }))
    }

    /// Whether what looks like a refusal is a status that the description expects.
    fn is_status(&self, object: &Json) -> bool {
        let is_sign = |sign: &Gone| !matches!(sign, Gone::Empty(_)) && sign.fits(object);
        self.api.gone.iter().any(is_sign)
            || self
                .api
                .poll
                .iter()
                .any(|poll| poll.failure(object).is_some())
    }
}
