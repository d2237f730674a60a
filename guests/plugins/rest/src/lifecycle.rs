//! Create, read, update and delete.

use tfwasm_engine::{Engine, Found, Write, url};
use tfwasm_sdk::prelude::*;

use crate::{
    Object,
    describe::{ID, key},
    lists::{self, Settings},
    options::Send,
    outputs,
};

impl Resource for Object {
    type Key = String;

    fn create(self, cx: &Context) -> Result<Self> {
        let (api, write) = (self.describe(), self.write(Json::Null));
        let engine = Engine::new(&api, cx);
        engine.note_write_only(&write.write_only);
        let checkpoint = &mut |found: &Found| self.checkpoint(&engine, found, cx);
        let found = engine.create(&key(""), &write, checkpoint)?;
        self.written(&engine, &found, cx)
    }

    fn read(location: &str, cx: &Context) -> Result<Option<Self>> {
        let mut object = cx.prior()?.map_or_else(|| Self::imported(location), Ok)?;
        if object.awaits_adoption() {
            return Ok(object.exists(cx)?.then_some(object));
        }
        let Some(id) = object.settled_id(cx)? else {
            return Ok(None);
        };
        let list = cx.settings::<Settings>()?.list_of(&object.path);
        let api = object.describe_listed(list);
        let engine = Engine::new(&api, cx);
        if object.body.is_object() {
            engine.offer_list(&key(&id), || lists::compared(&object.body, api.sparse_list))?;
        }
        let Some(found) = engine.read(&key(&id), &object.body)? else {
            return Ok(None);
        };
        if found.key[ID] != id {
            object.identify(&found.key[ID])?;
        }
        object.body = engine.refreshed(&object.body, &found.object);
        object.export_from(&engine, &found.object);
        Ok(Some(object))
    }

    fn delete(_: &str, cx: &Context) -> Result<()> {
        let object = Self::stored(cx)?;
        match object.settled_id(cx)? {
            Some(id) => Engine::new(&object.describe(), cx).delete(&key(&id), &object.body),
            None => Ok(()),
        }
    }
}

impl Update for Object {
    fn update(mut self, _: &str, cx: &Context) -> Result<Self> {
        let (mut prior, api) = (Self::stored(cx)?, self.describe());
        let engine = Engine::new(&api, cx);
        engine.note_write_only(self.body_wo.as_ref().unwrap_or(&Json::Null));
        (self.output, self.sensitive_output) = (prior.output.take(), prior.sensitive_output.take());
        let mut has_news = (self.body_wo.is_some() && cx.changed(Self::BODY_WO_VERSION))
            || (self.update_body().is_some() && self.update_body() != prior.update_body());
        let (key, before, seen) = if prior.awaits_adoption() {
            let seen = engine.require(&key(&self.adopted_id(&prior)?), &Json::Null)?;
            let held = api.project(&self.body, &seen.object);
            has_news |= !held.is_whole();
            (seen.key.clone(), held.body, Some(seen))
        } else {
            let key = key(&prior.settled_id(cx)?.unwrap_or_default());
            let seen = engine.relocate(&Engine::new(&prior.describe(), cx), &key, &prior.body)?;
            has_news |= cx.changed(Self::BODY);
            (
                seen.as_ref().map_or(key, |seen| seen.key.clone()),
                prior.body.clone(),
                seen,
            )
        };
        if !has_news {
            return self.with(
                &engine,
                &seen.map_or_else(|| engine.require(&key, &before), Ok)?,
            );
        }
        let mut unfinished = self.clone();
        unfinished.body = prior.body;
        let checkpoint = &mut |found: &Found| unfinished.checkpoint(&engine, found, cx);
        let found = engine.update(&key, &self.write(before), checkpoint)?;
        self.written(&engine, &found, cx)
    }
}

impl Object {
    fn stored(cx: &Context) -> Result<Self> {
        cx.prior()?
            .ok_or_else(|| Error::new("the object has no state"))
    }

    fn update_body(&self) -> Option<&Json> {
        self.update.as_ref()?.body.as_ref()
    }

    fn write(&self, mut before: Json) -> Write {
        if self
            .update
            .as_ref()
            .is_some_and(|update| update.send == Some(Send::Merged))
        {
            keep_declared(&mut before, &self.body);
        }
        Write {
            body: self.body.clone(),
            before,
            write_only: self.body_wo.clone().unwrap_or_default(),
        }
    }

    fn checkpoint(&self, engine: &Engine, found: &Found, cx: &Context) {
        if let Ok(object) = self.clone().with(engine, found) {
            cx.checkpoint(&object);
        }
    }

    /// Takes the id, the location and the outputs from what a write found.
    fn with(mut self, engine: &Engine, found: &Found) -> Result<Self> {
        self.export_from(engine, &found.reply);
        self.export_from(engine, &found.object);
        let api = self.describe_options();
        let planned = Some(self.id.clone()).filter(|id| !id.is_empty());
        match &found.job {
            Some(job) => self.location = job.clone(),
            None if api.id.is_some() => self.identify(&found.key[ID])?,
            // No request needs a singleton's id.
            None => {
                let id = planned.or(self.id_of(&found.reply));
                let id = id.or(self.id_of(&self.body));
                self.identify(&id.unwrap_or_else(|| url::last_segment(&api.read.path)))?;
            }
        }
        Ok(self)
    }

    fn written(mut self, engine: &Engine, found: &Found, cx: &Context) -> Result<Self> {
        let (body, warning) = engine.written(&self.body, &found.object);
        warning.inspect(|warning| cx.warn_at(Self::BODY, warning));
        self.body = body;
        self.with(engine, found)
    }

    fn export_from(&mut self, engine: &Engine, reply: &Json) {
        let secrets = &self.export_sensitive;
        let hidden = Vec::from_iter(secrets.iter().cloned().chain(engine.write_only_fields()));
        self.output = outputs::output(reply, &self.export, &hidden, &self.output);
        self.sensitive_output = outputs::sensitive_output(reply, secrets, &self.sensitive_output);
    }
}

/// Forgets the fields that are no longer declared, so that a merge leaves them to the server.
fn keep_declared(before: &mut Json, declared: &Json) {
    if let (Json::Object(members), true) = (before, declared.is_object()) {
        members.retain(|name, _| declared.get(name).is_some());
        for (name, member) in members {
            keep_declared(member, &declared[name]);
        }
    }
}
