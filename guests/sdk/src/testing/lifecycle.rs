//! Calls a plugin as the host does. Inputs are models, or JSON under Terraform's names.

use super::{Mock, planning::Schema, with_state};
use crate::{
    Action, Context, DataSource, Ephemeral, Error, Json, List, Model, Place, Plan, Resource,
    Result, Session, Update, Validate, Value, dispatch, schema::parse,
};

/// What a [`Plan`] hook asked for, by JSON Pointer.
#[derive(Debug, Default, PartialEq)]
pub struct Edits {
    /// The values that it set.
    pub set: Vec<(String, Json)>,
    /// What it made unknown.
    pub unknown: Vec<String>,
    /// What it marked as forcing replacement.
    pub replace: Vec<String>,
}

/// A test that ends early on `?` leaves requests unsent, and the panic for those would hide why.
fn note(error: &Error) {
    with_state(|state| state.last_error = Some(error.to_string()));
}

impl Context {
    fn noting<T>(self, call: impl FnOnce(&mut Context) -> Result<T>) -> Result<T> {
        self.run(call).inspect_err(note)
    }
}

fn planned<T: Model>(config: &Json) -> Result<Json> {
    Schema::of::<T>()?.configure(config).inspect_err(note)
}

fn unsettled(value: impl Value, unknown: &[&str]) -> dispatch::Unsettled {
    let paths = unknown.iter().map(Place::pointer).collect();
    (value.to_json(), paths)
}

fn with_defaults<T: Model>(config: impl Value) -> Result<Context> {
    Ok(Context::configured(planned::<T>(&config.to_json())?))
}

impl Mock {
    /// Validates a configuration, fills in its defaults and creates the object.
    pub fn create<R: Resource>(&self, config: impl Value) -> Result<R> {
        let config = config.to_json();
        let cx = Context::creating(planned::<R>(&config)?, config);
        R::from_json(&cx.noting(dispatch::create::<R>)?)
    }

    /// Refreshes an object that is in state.
    pub fn read<R: Resource>(&self, prior: &R) -> Result<Option<R>> {
        let prior = dispatch::state(prior);
        let cx = Context::stored(&Json::Null, prior.clone());
        Value::from_json(&cx.noting(|cx| dispatch::read::<R>(&prior, cx))?)
    }

    /// Reads an object from its key alone, as an import does.
    pub fn import<R: Resource>(&self, key: impl Into<R::Key>) -> Result<Option<R>> {
        let key = dispatch::key_object(key.into().to_json(), R::OBJECT);
        let cx = Context::stored(&key, Json::Null);
        Value::from_json(&cx.noting(|cx| dispatch::read::<R>(&key, cx))?)
    }

    /// Updates an object to a new configuration. What changes is what the host would plan.
    pub fn update<R: Update>(&self, prior: &R, config: impl Value) -> Result<R> {
        let (prior, config) = (dispatch::state(prior), config.to_json());
        let planned = Schema::of::<R>()?.plan(&prior, &config);
        let (plan, changed) = planned.inspect_err(note)?;
        let cx = Context::updating(prior.clone(), plan, config, changed);
        R::from_json(&cx.noting(|cx| dispatch::update::<R>(&prior, cx))?)
    }

    /// Deletes an object that is in state.
    pub fn delete<R: Resource>(&self, prior: &R) -> Result<()> {
        let prior = dispatch::state(prior);
        Context::stored(&Json::Null, prior.clone()).noting(|cx| dispatch::delete::<R>(&prior, cx))
    }

    /// Reads a data source.
    pub fn lookup<D: DataSource>(&self, query: impl Value) -> Result<D> {
        D::from_json(&with_defaults::<D::Query>(query)?.noting(dispatch::lookup::<D>)?)
    }

    /// Lists a resource's objects.
    pub fn list<R: List>(&self, filter: impl Value) -> Result<Vec<R>> {
        let cx = with_defaults::<R::Filter>(filter)?;
        let found = cx.noting(|cx| dispatch::list::<R>(u64::MAX, cx))?;
        found.iter().map(|(_, state)| R::from_json(state)).collect()
    }

    /// Opens an ephemeral resource. To renew or close it, call those with [`Mock::context`].
    pub fn open<E: Ephemeral>(&self, config: impl Value) -> Result<E> {
        E::from_json(&with_defaults::<E>(config)?.noting(dispatch::open::<E>)?)
    }

    /// Runs an action.
    pub fn invoke<A: Action>(&self, config: impl Value) -> Result<()> {
        with_defaults::<A>(config)?.noting(dispatch::invoke::<A>)
    }

    /// Runs a login function, keeps its data as the session, and returns its headers.
    pub fn log_in(&self, log_in: fn(&Context) -> Result<Session>) -> Result<Vec<(String, String)>> {
        let Session(session) = self.context().noting(|cx| log_in(cx))?;
        let data = parse(session.data.as_bytes())?;
        with_state(|state| state.session = Some(data));
        Ok(session.headers)
    }

    /// Runs a [`Validate`] hook, with the named attributes unknown.
    pub fn validate<T: Validate>(&self, config: impl Value, unknown: &[&str]) -> Vec<Error> {
        dispatch::validate::<T>(unsettled(config, unknown))
    }

    /// Runs a [`Plan`] hook on a plan, with the named attributes unknown.
    pub fn plan<R: Plan>(
        &self,
        prior: Option<&R>,
        plan: impl Value,
        unknown: &[&str],
    ) -> Result<Edits> {
        let plan = unsettled(plan, unknown);
        let cx = Context::stored(&Json::Null, prior.map_or(Json::Null, dispatch::state));
        let edits = cx.noting(|cx| dispatch::plan::<R>(plan.clone(), plan, cx))?;
        let set = edits.set.into_iter();
        let set = set.map(|(path, value)| Ok((path, parse(value.as_bytes())?)));
        Ok(Edits {
            set: set.collect::<Result<_>>()?,
            unknown: edits.unknown,
            replace: edits.replace,
        })
    }
}
