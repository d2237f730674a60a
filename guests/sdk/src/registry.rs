//! The table that `plugin!` builds.

#![allow(missing_docs)]

use std::marker::PhantomData;

use crate::{
    Action, Context, DataSource, Ephemeral, Error, Import, Json, List, Model, Move, Plan, Resource,
    Result, Session, Update, Upgrade, Validate, Value,
    bindings::exports::tfwasm::plugin::hooks::Edits,
    dispatch::{self, Unsettled},
    schema::{Object, Type},
};

/// All that a plugin offers. [`plugin!`](crate::plugin) defines one, named `PLUGIN`.
pub struct Plugin {
    #[doc(hidden)]
    pub parts: Parts,
}

pub struct Parts {
    /// The manifest's members that need no types, as JSON.
    pub declared: &'static str,
    pub version: &'static str,
    pub description: &'static str,
    pub settings: &'static Object,
    pub login: Option<fn(&Context) -> Result<Session>>,
    pub resources: &'static [Entry<Managed>],
    pub data_sources: &'static [Entry<Lookup>],
    pub ephemeral_resources: &'static [Entry<Opening>],
    pub actions: &'static [Entry<Invoker>],
    pub functions: &'static [Function],
}

/// A model under the name that this plugin gives it.
pub struct Entry<T> {
    pub name: &'static str,
    pub ty: &'static Type,
    pub model: &'static Object,
    /// What users write: the model, or a data source's query.
    pub input: &'static Object,
    pub validate: Option<Validator>,
    pub calls: T,
}

type Invoker = fn(&mut Context) -> Result<()>;
type Validator = fn(Unsettled) -> Vec<Error>;
type Keyed<T> = fn(&Json, &mut Context) -> Result<T>;
type Planner = fn(Unsettled, Unsettled, &mut Context) -> Result<Edits>;
type Upgrader = fn(u64, Json) -> Result<Json>;
type Importer = fn(&str, &mut Context) -> Result<Json>;
type Mover = (&'static [&'static str], fn(&str, u64, Json) -> Result<Json>);
type Found = Vec<(String, Json)>;
type Lister = (&'static Object, fn(u64, &mut Context) -> Result<Found>);

pub struct Managed {
    pub(crate) create: fn(&mut Context) -> Result<Json>,
    pub(crate) read: Keyed<Json>,
    pub(crate) delete: Keyed<()>,
    pub(crate) extras: Extras,
}

pub struct Extras {
    pub update: Option<Keyed<Json>>,
    pub plan: Option<Planner>,
    pub upgrade: Option<Upgrader>,
    pub import: Option<Importer>,
    pub moves: Option<Mover>,
    pub list: Option<Lister>,
}

pub struct Lookup {
    pub(crate) lookup: fn(&mut Context) -> Result<Json>,
}

pub struct Opening {
    pub(crate) open: fn(&mut Context) -> Result<Json>,
    pub(crate) renew: fn(&Context) -> Result<()>,
    pub(crate) close: fn(&Context) -> Result<()>,
}

type Name = Option<&'static str>;

impl<T> Entry<T> {
    /// All that is wrong with a configuration.
    pub(crate) fn mistakes(&self, config: Unsettled) -> Vec<Error> {
        match crate::text::respell(&mut config.0.clone(), &Type::Object(self.input)) {
            Ok(()) => self.validate.map_or_else(Vec::new, |hook| hook(config)),
            Err(misfit) => vec![dispatch::on_attribute(misfit)],
        }
    }
}

const fn entry<M: Model, T>(name: Name, validate: Option<Validator>, calls: T) -> Entry<T> {
    Entry {
        name: match name {
            Some(name) => name,
            None => M::OBJECT.name,
        },
        ty: M::TYPE,
        model: M::OBJECT,
        input: M::OBJECT,
        validate,
        calls,
    }
}

pub const fn resource<R: Resource>(
    name: Name,
    validate: Option<Validator>,
    extras: Extras,
) -> Entry<Managed> {
    let calls = Managed {
        create: dispatch::create::<R>,
        read: dispatch::read::<R>,
        delete: dispatch::delete::<R>,
        extras,
    };
    entry::<R, _>(name, validate, calls)
}

pub const fn key_fits<R: Resource>() -> bool {
    R::OBJECT.has_key(R::Key::TYPE)
}

pub const fn data_source<D: DataSource>(name: Name, validate: Option<Validator>) -> Entry<Lookup> {
    let calls = Lookup {
        lookup: dispatch::lookup::<D>,
    };
    Entry {
        input: D::Query::OBJECT,
        ..entry::<D, _>(name, validate, calls)
    }
}

pub const fn ephemeral<E: Ephemeral>(name: Name, validate: Option<Validator>) -> Entry<Opening> {
    let calls = Opening {
        open: dispatch::open::<E>,
        renew: E::renew,
        close: E::close,
    };
    entry::<E, _>(name, validate, calls)
}

pub const fn action<A: Action>(name: Name, validate: Option<Validator>) -> Entry<Invoker> {
    entry::<A, _>(name, validate, dispatch::invoke::<A>)
}

/// Finds the optional traits of a concrete type: an inherent constant, which exists only if the
/// type has the trait, wins over the one from [`Absent`].
pub struct Probe<T>(PhantomData<T>);

macro_rules! probes {
    ($($name:ident: $ty:ty = $value:expr, if $bound:ident;)*) => {
        pub trait Absent {
            $(const $name: Option<$ty> = None;)*
        }

        $(impl<T: $bound> Probe<T> {
            pub const $name: Option<$ty> = Some($value);
        })*
    };
}

impl<T> Absent for Probe<T> {}

probes! {
    VALIDATE: Validator = dispatch::validate::<T>, if Validate;
    UPDATE: Keyed<Json> = dispatch::update::<T>, if Update;
    PLAN: Planner = dispatch::plan::<T>, if Plan;
    UPGRADE: Upgrader = T::upgrade, if Upgrade;
    IMPORT: Importer = dispatch::import::<T>, if Import;
    MOVE: Mover = (T::FROM, T::convert), if Move;
    LIST: Lister = (T::Filter::OBJECT, dispatch::list::<T>), if List;
}

pub struct Function {
    pub name: &'static str,
    /// The manifest's members other than the name and the types, as JSON.
    pub declared: &'static str,
    /// With the variadic one last.
    pub parameters: &'static [&'static Type],
    pub returns: &'static Type,
    pub invoke: fn(&[Json]) -> Result<Json>,
}

#[diagnostic::on_unimplemented(note = "put `#[function]` on the function")]
pub trait Declared {
    const FUNCTION: Function;
}

/// What a function returns: a value, or a `Result` of one.
pub trait Outcome {
    const RETURNS: &'static Type;

    fn into_json(self) -> Result<Json>;
}

impl<T: Value> Outcome for T {
    const RETURNS: &'static Type = T::TYPE;

    fn into_json(self) -> Result<Json> {
        Ok(self.to_json())
    }
}

impl<T: Value, E: Into<Error>> Outcome for Result<T, E> {
    const RETURNS: &'static Type = T::TYPE;

    fn into_json(self) -> Result<Json> {
        self.map(|value| value.to_json()).map_err(Into::into)
    }
}

pub fn argument<T: Value>(arguments: &[Json], position: usize) -> Result<T> {
    let value = T::from_json(arguments.get(position).unwrap_or(&Json::Null));
    value.map_err(|misfit| misfit.about("the argument").argument(position))
}

pub fn variadic<T: Value>(arguments: &[Json], first: usize) -> Result<Vec<T>> {
    let positions = first..arguments.len();
    positions.map(|at| argument(arguments, at)).collect()
}
