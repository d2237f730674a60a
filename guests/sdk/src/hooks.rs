//! Optional steps. Implementing a trait is all it takes: `plugin!` declares the hook.

use std::marker::PhantomData;

use crate::{
    Attr, Context, Error, Json, Model, Place, Resource, Result, Value,
    bindings::exports::tfwasm::plugin::hooks::Edits,
    place::{steps, touches},
    schema::{Field, Type},
    value::read_field,
};

/// Checks a configuration beyond what declarations can say. It runs with no settings or grants.
/// For a data source, implement it on the query.
///
/// ```
/// # use tfwasm_sdk::prelude::*;
/// # #[derive(Model)] struct Pool { min: u32, max: u32 }
/// impl Validate for Pool {
///     fn validate(config: &Partial<Self>, _: &Context) -> Result<()> {
///         if let (Known(min), Known(max)) = (config.get(Self::MIN)?, config.get(Self::MAX)?)
///             && min > max
///         {
///             bail!(Self::MIN => "must not exceed max");
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Validate: Model {
    /// Returns what is wrong. To report several mistakes at once, use [`Context::reject`].
    fn validate(config: &Partial<Self>, cx: &Context) -> Result<()>;
}

/// Adjusts or refuses the host's plan for a create, an update or no change.
///
/// ```
/// # use tfwasm_sdk::prelude::*;
/// # #[derive(Model)] struct Volume { id: String, size: u32 }
/// # impl Resource for Volume {
/// #     type Key = String;
/// #     fn create(self, _: &Context) -> Result<Self> { Ok(self) }
/// #     fn read(_: &str, _: &Context) -> Result<Option<Self>> { Ok(None) }
/// #     fn delete(_: &str, _: &Context) -> Result<()> { Ok(()) }
/// # }
/// impl Plan for Volume {
///     fn plan(plan: &mut Planned<Self>, _: &Context) -> Result<()> {
///         if let (Some(prior), Known(size)) = (plan.prior(), plan.get(Self::SIZE)?)
///             && size < prior.size
///         {
///             bail!(Self::SIZE => "a volume cannot shrink from {} GiB", prior.size);
///         }
///         Ok(())
///     }
/// }
/// ```
pub trait Plan: Resource {
    /// Edits the plan, or fails it.
    fn plan(plan: &mut Planned<Self>, cx: &Context) -> Result<()>;
}

/// Converts state from an older `#[tf(version = …)]`. Adding or removing a field needs no hook.
pub trait Upgrade: Resource {
    /// Returns the state in today's form. Members that are no longer declared are dropped.
    fn upgrade(version: u64, state: Json) -> Result<Json>;
}

/// Takes over the state of other resource types, for a `moved` block.
pub trait Move: Resource {
    /// The full names of those types, such as `restapi_object`.
    const FROM: &'static [&'static str];

    /// Returns the state in this resource's form. Members that are not declared are dropped.
    fn convert(source_type: &str, source_version: u64, state: Json) -> Result<Json>;
}

/// Reads import ids that are not the key's values joined by `/`.
pub trait Import: Resource {
    /// Returns the key of the object that `id` names. It may call the API.
    fn import(id: &str, cx: &Context) -> Result<Self::Key>;
}

/// A value that Terraform may not know before the apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Maybe<T> {
    /// Every part of the value is known.
    Known(T),
    /// Some part of it is not.
    Unknown,
}

impl<T> Maybe<T> {
    /// The value, if it is known.
    pub fn known(self) -> Option<T> {
        match self {
            Maybe::Known(value) => Some(value),
            Maybe::Unknown => None,
        }
    }
}

/// A `T` of which some parts may be unknown.
pub struct Partial<T> {
    value: Json,
    unknown: Vec<String>,
    model: PhantomData<T>,
}

impl<T: Model> Partial<T> {
    pub(crate) fn new(value: Json, unknown: Vec<String>) -> Self {
        Partial {
            value,
            unknown,
            model: PhantomData,
        }
    }

    /// One attribute, such as `Self::SIZE`.
    pub fn get<V: Value>(&self, attribute: Attr<V>) -> Result<Maybe<V>> {
        let pointer = attribute.pointer();
        if !self.is_known(&pointer) {
            return Ok(Maybe::Unknown);
        }
        let at = |pointer| self.value.pointer(pointer).unwrap_or(&Json::Null);
        let parent = at(pointer.rsplit_once('/').map_or("", |(parent, _)| parent));
        let value = match field_at(T::TYPE, &pointer) {
            Some(field) if parent.is_object() => read_field(parent, field),
            _ => V::from_json(at(&pointer)),
        };
        let value = value.map_err(|error| error.at(&pointer))?;
        Ok(Maybe::Known(value))
    }

    /// The whole model.
    pub fn whole(&self) -> Result<Maybe<T>> {
        self.get(Attr::new(""))
    }

    /// Whether every part of an attribute is known.
    pub fn is_known(&self, place: impl Place) -> bool {
        !touches(&self.unknown, &place.pointer())
    }

    /// The value as it stands, with null for what is unknown.
    pub fn json(&self) -> &Json {
        &self.value
    }
}

fn field_at(mut ty: &'static Type, pointer: &str) -> Option<&'static Field> {
    let mut field = None;
    for step in steps(pointer) {
        field = ty.object().and_then(|model| model.field(&step));
        ty = match field {
            Some(field) => field.ty,
            None => ty.item(step.parse().unwrap_or(0))?,
        };
    }
    field
}

/// The host's plan for one object. It reads like a [`Partial`] of the planned state.
pub struct Planned<T> {
    prior: Option<T>,
    plan: Partial<T>,
    config: Partial<T>,
    /// The plan is the stored state to the letter, as it is for most objects.
    is_as_stored: bool,
    pub(crate) edits: Edits,
}

impl<T: Model> Planned<T> {
    pub(crate) fn new(plan: Partial<T>, config: Partial<T>, cx: &Context) -> Result<Self> {
        let edits = Edits {
            set: Vec::new(),
            unknown: Vec::new(),
            replace: Vec::new(),
        };
        Ok(Planned {
            prior: cx.prior()?,
            is_as_stored: plan.unknown.is_empty() && plan.value == cx.prior,
            plan,
            config,
            edits,
        })
    }

    /// The object as it is, or `None` when it is to be created.
    pub fn prior(&self) -> Option<&T> {
        self.prior.as_ref()
    }

    /// What the user wrote.
    pub fn config(&self) -> &Partial<T> {
        &self.config
    }

    /// Whether the attribute of an existing object changes, or may.
    pub fn changes(&self, place: impl Place) -> bool {
        let pointer = place.pointer();
        self.prior
            .as_ref()
            .filter(|_| !self.is_as_stored)
            .is_some_and(|prior| {
                // Through `T`, so that null and the blank that stands for it compare equal.
                let planned = T::from_json(&self.plan.value).map(|plan| plan.to_json());
                let planned = planned.as_ref().unwrap_or(&self.plan.value);
                !self.plan.is_known(&pointer)
                    || prior.to_json().pointer(&pointer) != planned.pointer(&pointer)
            })
    }

    /// Gives its value to a computed attribute that the user left out.
    pub fn set<V: Value>(&mut self, attribute: Attr<V>, value: impl Into<V>) {
        let value = value.into().to_json().to_string();
        self.edits.set.push((attribute.pointer(), value));
    }

    /// Makes a computed attribute that the user left out "known after apply".
    pub fn set_unknown(&mut self, place: impl Place) {
        self.edits.unknown.push(place.pointer());
    }

    /// Makes this change of the attribute replace the object.
    pub fn replace(&mut self, place: impl Place) {
        self.edits.replace.push(place.pointer());
    }
}

impl<T> std::ops::Deref for Planned<T> {
    type Target = Partial<T>;

    fn deref(&self) -> &Partial<T> {
        &self.plan
    }
}

/// Applies the `canonical` rule of the field at `path`, which holds attribute names alone.
pub(crate) fn canonical(mut ty: &'static Type, path: &str, value: &Json) -> Result<Json> {
    let mut rule = None;
    for step in steps(path) {
        let field = ty.innermost().object().and_then(|model| model.field(&step));
        let field = field.ok_or_else(|| Error::new(format!("there is no attribute {path}")))?;
        (ty, rule) = (field.ty, field.canonical);
    }
    match rule {
        Some(rule) if !value.is_null() => rule(value),
        _ => {
            let mut usual = value.clone();
            crate::text::respell(&mut usual, ty).map(|()| usual)
        }
    }
}
