//! An object's life, in attributes.

use std::cell::RefCell;

use tfwasm_description::{Field, Resource, Shape, Write as Step, is_blank};
use tfwasm_engine::{Description, Engine, Found, Gather, Key, Send, Write, fields};
use tfwasm_sdk::{Context, Error, Json, Result, bindings::tfwasm::plugin::call, serde_json};

use crate::{places, receive, removal, send};

/// One resource's part of the description.
pub struct Kind<'a> {
    pub name: &'a str,
    pub fields: Vec<Field>,
    pub api: Description,
    pub cx: Context,
    pub learning: bool,
    /// The removable attributes that the user had set at the last write.
    configured: RefCell<Vec<String>>,
}

impl<'a> Kind<'a> {
    pub fn run<T>(name: &'a str, work: impl FnOnce(&Kind) -> Result<T>) -> Result<T> {
        let part = crate::part(name)
            .ok_or_else(|| Error::new(format!("the plugin does not describe {name}")))?;
        let Resource {
            api,
            fields,
            learning,
        } = serde_json::from_slice(part).map_err(Error::new)?;
        let api = serde_json::from_value(api).map_err(Error::new)?;
        let (configured, engines) = removal::recall();
        if !configured.is_empty() {
            call::set_private(&engines);
        }
        let kind = Kind {
            name,
            fields,
            api,
            cx: Context::default(),
            learning,
            configured: configured.into(),
        };
        let outcome = work(&kind);
        removal::note(&kind.configured.borrow());
        outcome
    }

    pub fn engine(&self) -> Engine<'_> {
        Engine::new(&self.api, &self.cx)
    }

    pub fn key(&self, values: &Json) -> Key {
        let part = |field: &Field| {
            Some((
                field.parameter.clone()?,
                fields::text(&values[&field.name], "")?,
            ))
        };
        self.fields.iter().filter_map(part).gather()
    }

    pub fn state(&self, found: &Found, expected: &Json) -> Json {
        let mut state = receive::object(&self.fields, &found.object, expected);
        for field in &self.fields {
            let part = field
                .parameter
                .as_ref()
                .and_then(|name| found.key.get(name));
            if let Some(text) = part.filter(|text| !text.is_empty()) {
                state[&field.name] =
                    receive::value(&field.shape, &text.as_str().into(), &Json::Null);
            }
        }
        state
    }

    /// What the engine may compare with a read: our fields that come back where they were sent.
    pub fn known(&self, state: &Json) -> Json {
        let is_echoed = |field: &Field| field.send == field.receive && !field.withheld;
        send::body(&self.fields, state, is_echoed).unwrap_or_default()
    }

    fn checkpoint(&self, found: &Found, plan: &Json) {
        if found.job.is_none() {
            let mut state = receive::filled(&self.fields, plan, &self.state(found, plan));
            state
                .as_object_mut()
                .into_iter()
                .for_each(|members| members.retain(|_, value| !value.is_null()));
            call::checkpoint(&state.to_string());
        }
    }

    fn note_configured(&self, config: &Json) {
        let mut configured = self.configured.borrow_mut();
        configured.clear();
        removal::find_configured(&self.fields, config, "", &mut configured);
    }

    pub fn create(&self, plan: &Json, config: &Json) -> Result<Json> {
        if self.learning {
            self.check_vacant(plan)?;
        }
        let body = send::body(&self.fields, plan, |field| field.in_create)?;
        let write = Write {
            body,
            ..Write::default()
        };
        let mut found = self
            .engine()
            .create(&self.key(plan), &write, &mut |found| {
                self.checkpoint(found, plan)
            })?;
        // The reply may be the only sight of a secret.
        let replied = receive::object(&self.fields, &found.reply, plan);
        let expected = receive::filled(&self.fields, plan, &replied);
        let mut state = self.state(&found, &expected);
        if self
            .fields
            .iter()
            .any(|field| is_left_for_update(field, plan, &state))
        {
            let made = self.state(&found, &Json::Null);
            call::checkpoint(&receive::filled(&self.fields, plan, &state).to_string());
            found = self.write(&made, plan)?;
            state = self.state(&found, &expected);
        }
        self.note_configured(config);
        if self.learning {
            return Ok(self.reported(
                plan,
                &state,
                vec![self.sighting(Step::Create, plan, &found)],
            ));
        }
        Ok(state)
    }

    pub fn read(&self, key: &Json, prior: &Json) -> Result<Option<Json>> {
        let stored = if prior.is_null() { key } else { prior };
        let known = if prior.is_null() {
            Json::Null
        } else {
            self.known(prior)
        };
        let (engine, key) = (self.engine(), self.key(stored));
        if !self.learning {
            let is_sparse = self.api.sparse_list;
            engine.offer_list(&key, || places::of(&self.fields, prior, is_sparse))?;
        }
        let found = engine.read(&key, &known)?;
        Ok(found.map(|found| {
            if self.learning && !prior.is_null() {
                prior.clone()
            } else {
                self.state(&found, stored)
            }
        }))
    }

    pub fn look_up(&self, config: &Json) -> Result<Json> {
        let found = self.engine().require(&self.key(config), &Json::Null)?;
        let mut state = self.state(&found, config);
        let members = state.as_object_mut().expect("a state is an object");
        members.retain(|_, value| !value.is_null());
        Ok(state)
    }

    pub fn update(&self, prior: &Json, plan: &Json, config: &Json) -> Result<Json> {
        let mut state = match self.learning {
            true => self.update_watchfully(prior, plan)?,
            false => {
                // A secret that only the server gave stays, and one that the user has removed does not.
                let mut kept = prior.clone();
                for path in self.configured.borrow().iter() {
                    kept.pointer_mut(path).map(Json::take);
                }
                self.state(
                    &self.write(prior, plan)?,
                    &receive::filled(&self.fields, plan, &kept),
                )
            }
        };
        receive::keep_stable(&self.fields, &mut state, plan, config);
        self.note_configured(config);
        Ok(state)
    }

    /// Changes the object from `prior` to `plan`.
    pub fn write(&self, prior: &Json, plan: &Json) -> Result<Found> {
        let mut api = self.api.clone();
        let update = api
            .update
            .as_mut()
            .ok_or_else(|| Error::new("this object cannot change in place"))?;
        let configured = self.configured.borrow();
        let sends_null = update.send == Send::Whole && update.method != "PUT";
        let change = send::Change {
            configured: &configured,
            sends_null,
        };
        let in_update = |field: &Field| field.in_update;
        let mut body = send::body(&self.fields, plan, in_update)?;
        change.complete(&mut body, &self.fields, [prior, plan], "")?;
        let before = send::body(
            &self.fields,
            &change.ours(&self.fields, prior, plan, ""),
            in_update,
        )?;
        // What a read shows in the place of these is something else, and must not be written back.
        let is_foreign = |field: &&Field| field.receive.is_none() && field.variant.is_none();
        let foreign = self
            .fields
            .iter()
            .filter(is_foreign)
            .filter_map(|field| field.send.clone());
        update
            .omit
            .extend(foreign.filter(|place| body.pointer(place).is_none()));

        // The object is where it was, but the rest of the parameters are as planned.
        let mut key = self.key(plan);
        let stored = self
            .key(prior)
            .into_iter()
            .filter(|(name, _)| api.read.is_addressed_by(name));
        key.extend(stored);
        let write = Write {
            body,
            before,
            ..Write::default()
        };
        Engine::new(&api, &self.cx).update(&key, &write, &mut |found| {
            let moved = Found {
                key: found.key.clone(),
                ..Found::default()
            };
            let (mut state, at) = (prior.clone(), self.state(&moved, prior));
            let parts = self.fields.iter().filter(|field| field.parameter.is_some());
            parts.for_each(|field| state[&field.name] = at[&field.name].clone());
            call::checkpoint(&state.to_string());
        })
    }

    pub fn delete(&self, prior: &Json) -> Result<()> {
        let outcome = self.engine().delete(&self.key(prior), &self.known(prior));
        if self.learning {
            self.report_remains(prior);
        }
        outcome
    }

    /// Each object's name for people, and its state.
    pub fn list(&self, filters: &Json, limit: usize) -> Result<Vec<(String, Json)>> {
        let listed = |found: Result<Found>| {
            let found = found?;
            let state = self.state(&found, filters);
            let named = ["name", "title", "username"]
                .iter()
                .find_map(|name| fields::text(&state, name));
            let id = self
                .api
                .id
                .as_ref()
                .and_then(|id| found.key.get(id))
                .cloned();
            Ok((named.or(id).unwrap_or_default(), state))
        };
        self.engine()
            .list(&self.key(filters))?
            .take(limit)
            .map(listed)
            .collect()
    }
}

/// Whether the user set a field that the create does not take, or has plainly ignored.
fn is_left_for_update(field: &Field, plan: &Json, state: &Json) -> bool {
    let (planned, held) = (&plan[&field.name], &state[&field.name]);
    let is_ignored =
        planned != held && (held.is_boolean() || (is_blank(held) && !is_blank(planned)));
    let is_inside = || match &field.shape {
        Shape::Object(inner) => inner
            .iter()
            .any(|own| is_left_for_update(own, planned, held)),
        _ => false,
    };
    field.in_update && !planned.is_null() && (!field.in_create || is_ignored || is_inside())
}
