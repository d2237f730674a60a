//! Calls a plugin's typed code with JSON. The exports and the native test host both come here.

use std::borrow::Borrow;

use crate::{
    Action, Context, DataSource, Ephemeral, Error, Import, Json, List, Model, Partial, Plan,
    Planned, Resource, Result, Update, Validate, Value, api,
    bindings::exports::tfwasm::plugin::hooks::Edits,
    schema::{Object, object},
};

/// A value with the paths of its unknown parts.
pub type Unsettled = (Json, Vec<String>);

impl Context {
    pub(crate) fn creating(plan: Json, config: Json) -> Context {
        Context {
            known: plan,
            config,
            unrecorded: true.into(),
            ..Context::default()
        }
    }

    pub(crate) fn stored(key: &Json, prior: Json) -> Context {
        let mut known = prior.clone();
        for (name, part) in key.as_object().into_iter().flatten() {
            known[name.as_str()] = part.clone();
        }
        Context {
            known,
            prior,
            ..Context::default()
        }
    }

    pub(crate) fn updating(prior: Json, plan: Json, config: Json, changed: Vec<String>) -> Context {
        Context {
            known: plan,
            prior,
            config,
            changed,
            ..Context::default()
        }
    }

    pub(crate) fn configured(config: Json) -> Context {
        Context {
            known: config.clone(),
            config,
            ..Context::default()
        }
    }

    /// Runs `call`, which also fails if it rejected an attribute.
    pub(crate) fn run<T>(mut self, call: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        let value = call(&mut self)?;
        let rejected = self.rejected.into_inner().into_iter().next();
        rejected.map_or(Ok(value), Err)
    }

    /// Starts a call about `M`, and reads its input as a `T`.
    fn input<M: Model, T: Value>(&mut self) -> Result<T> {
        self.model = Some(M::OBJECT);
        T::from_json(&self.known).map_err(on_attribute)
    }

    fn key<R: Resource>(&mut self, key: &Json) -> Result<R::Key> {
        self.model = Some(R::OBJECT);
        R::Key::from_json(&key_parts(key, R::OBJECT)).map_err(|misfit| misfit.about("the key"))
    }
}

pub(crate) fn on_attribute(misfit: Error) -> Error {
    let path = misfit.path().unwrap_or("").to_owned();
    misfit.about("the configuration").at(path)
}

/// A key object as one value, or as an array of several.
fn key_parts(key: &Json, model: &Object) -> Json {
    let mut parts: Vec<_> = model.key().map(|field| key[field.name].clone()).collect();
    match parts.len() {
        1 => parts.remove(0),
        _ => Json::Array(parts),
    }
}

pub(crate) fn key_object(parts: Json, model: &Object) -> Json {
    let parts = match parts {
        Json::Array(parts) => parts,
        part => vec![part],
    };
    object(model.key().map(|field| field.name).zip(parts))
}

pub(crate) fn state<T: Value>(value: &T) -> Json {
    let mut json = value.to_json();
    api::remove_fields(&mut json, T::TYPE, |field, _| field.write_only);
    json
}

/// The state that a read found. A stand-in for what the API never returns must not pass for a
/// stored value, or the first plan after an import would change it.
fn found<T: Value>(value: &T) -> Json {
    let mut json = state(value);
    api::remove_fields(&mut json, T::TYPE, |field, value| {
        field.unreturned && *value == field.unset()
    });
    json
}

pub fn create<R: Resource>(cx: &mut Context) -> Result<Json> {
    Ok(state(&cx.input::<R, R>()?.create(cx)?))
}

pub fn read<R: Resource>(key: &Json, cx: &mut Context) -> Result<Json> {
    Ok(found(&R::read(cx.key::<R>(key)?.borrow(), cx)?))
}

pub fn update<R: Update>(key: &Json, cx: &mut Context) -> Result<Json> {
    let plan = cx.input::<R, R>()?;
    // A merge patch then clears a field in the same way as the whole struct would.
    cx.known = plan.to_json();
    Ok(state(&plan.update(cx.key::<R>(key)?.borrow(), cx)?))
}

pub fn delete<R: Resource>(key: &Json, cx: &mut Context) -> Result<()> {
    R::delete(cx.key::<R>(key)?.borrow(), cx)
}

pub fn import<R: Import>(id: &str, cx: &mut Context) -> Result<Json> {
    cx.model = Some(R::OBJECT);
    Ok(key_object(R::import(id, cx)?.to_json(), R::OBJECT))
}

pub fn list<R: List>(limit: u64, cx: &mut Context) -> Result<Vec<(String, Json)>> {
    let filter = cx.input::<R, R::Filter>()?;
    let limit = usize::try_from(limit).unwrap_or(usize::MAX);
    let mut objects = Vec::new();
    for object in R::list(filter, cx)?.take(limit) {
        let object = object?;
        let state = found(&object);
        let name = object.display_name();
        objects.push((name.unwrap_or_else(|| key_text(&state, R::OBJECT)), state));
    }
    Ok(objects)
}

fn key_text(state: &Json, model: &Object) -> String {
    let text = |part: &Json| part.as_str().map_or_else(|| part.to_string(), Into::into);
    let parts: Vec<_> = model.key().map(|field| text(&state[field.name])).collect();
    parts.join("/")
}

pub fn lookup<D: DataSource>(cx: &mut Context) -> Result<Json> {
    let mut result = found(&D::lookup(cx.input::<D, D::Query>()?, cx)?);
    // Inputs keep the user's spelling.
    for input in D::Query::OBJECT.fields {
        if !cx.config[input.name].is_null() && !input.write_only {
            result[input.name] = cx.config[input.name].clone();
        }
    }
    Ok(result)
}

pub fn open<E: Ephemeral>(cx: &mut Context) -> Result<Json> {
    Ok(state(&cx.input::<E, E>()?.open(cx)?))
}

pub fn invoke<A: Action>(cx: &mut Context) -> Result<()> {
    cx.input::<A, A>()?.invoke(cx)
}

pub fn validate<T: Validate>((config, unknown): Unsettled) -> Vec<Error> {
    let cx = Context::default();
    let outcome = T::validate(&Partial::new(config, unknown), &cx);
    let mut errors = cx.rejected.into_inner();
    errors.extend(outcome.err());
    errors
}

pub fn plan<R: Plan>(plan: Unsettled, config: Unsettled, cx: &mut Context) -> Result<Edits> {
    cx.model = Some(R::OBJECT);
    let partial = |(value, unknown)| Partial::new(value, unknown);
    let mut planned = Planned::new(partial(plan), partial(config), cx)?;
    R::plan(&mut planned, cx)?;
    Ok(planned.edits)
}
