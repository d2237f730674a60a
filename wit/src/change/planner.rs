//! Plans a change from declarations alone.

use super::{
    Forms,
    compare::{Comparer, Side, counterparts, is_unordered, rebuilt},
};
use crate::{Attribute, Path, Step, Type, Value};

/// Wraps a type's attributes as one object, whose `id` is stable unless it opts out.
pub fn root(mut attributes: Vec<Attribute>) -> Attribute {
    for id in attributes.iter_mut().filter(|attribute| attribute.name == "id") {
        id.stable.get_or_insert(true);
    }
    let mut root = Attribute { keep_empty: true, ..Attribute::new("", Type::Object(attributes)) };
    number(&mut root.ty, &mut 0);
    root
}

fn number(ty: &mut Type, last: &mut usize) {
    match ty {
        Type::List(element) | Type::Set(element) | Type::Map(element) => number(element, last),
        Type::Tuple(types) => types.iter_mut().for_each(|ty| number(ty, last)),
        Type::Object(attributes) => {
            for attribute in attributes {
                *last += 1;
                attribute.ordinal = *last;
                number(&mut attribute.ty, last);
            }
        }
        _ => {}
    }
}

/// Fills in the defaults of attributes that are left out, at any depth.
pub fn with_defaults(config: &Value, ty: &Type) -> Value {
    config.map_fields(ty, &mut |attribute, value| match value.is_null().then(|| default_of(attribute)).flatten() {
        Some(default) => default,
        None => with_defaults(value, &attribute.ty),
    })
}

/// An attribute's default, with the defaults inside it.
pub fn default_of(attribute: &Attribute) -> Option<Value> {
    Some(with_defaults(&attribute.default_value()?, &attribute.ty))
}

pub struct Planner<'a> {
    root: &'a Attribute,
    comparer: Comparer<'a>,
}

impl<'a> Planner<'a> {
    pub fn new(root: &'a Attribute, forms: &'a Forms, adopted: bool) -> Self {
        Planner { root, comparer: Comparer { forms, side: Side::Config { adopted } } }
    }

    fn attributes(&self) -> &'a [Attribute] {
        self.root.ty.nested().unwrap_or_default()
    }

    /// What really differs between a configuration with its defaults and the prior state.
    pub fn changes(&self, config: &Value, prior: &Value) -> Vec<Path> {
        let mut changed = Vec::new();
        self.each_change(self.attributes(), config, prior, &Path::default(), &mut |path, attribute, config, prior| {
            let descends =
                matches!((&attribute.ty, config, prior), (Type::Object(_), Value::Object(_), Value::Object(_)));
            if !descends {
                changed.push(path.clone());
            }
            descends
        });
        changed
    }

    /// The changes that force replacement.
    pub fn replacements(&self, config: &Value, prior: &Value) -> Vec<Path> {
        let mut forcing = Vec::new();
        self.each_change(self.attributes(), config, prior, &Path::default(), &mut |path, attribute, config, prior| {
            let descends = !attribute.replace && matches!((config, prior), (Value::Object(_), Value::Object(_)));
            if attribute.replace || (!descends && self.replaces_inside(attribute, config, prior)) {
                forcing.push(path.clone());
            }
            descends
        });
        forcing
    }

    /// Calls `visit` for each attribute that differs, and goes into an object if it returns true.
    fn each_change(
        &self,
        attributes: &[Attribute],
        config: &Value,
        prior: &Value,
        path: &Path,
        visit: &mut impl FnMut(&Path, &Attribute, &Value, &Value) -> bool,
    ) {
        for (index, attribute) in attributes.iter().enumerate() {
            let (config, prior) = (config.at(index), prior.at(index));
            if !self.comparer.matches(attribute, config, prior) {
                let path = path.with(Step::Attribute(attribute.name.clone()));
                if visit(&path, attribute, config, prior) {
                    self.each_change(attribute.ty.nested().unwrap_or_default(), config, prior, &path, visit);
                }
            }
        }
    }

    /// Whether an attribute marked `replace` differs anywhere inside this one.
    fn replaces_inside(&self, attribute: &Attribute, config: &Value, prior: &Value) -> bool {
        let Some(attributes) = attribute.ty.nested().filter(|_| attribute.ty.any_attribute(&|a| a.replace)) else {
            return false;
        };
        let differs = |config: &Value, prior: &Value| {
            config.is_unknown()
                || attributes.iter().enumerate().any(|(index, inner)| {
                    let (config, prior) = (config.at(index), prior.at(index));
                    !self.comparer.matches(inner, config, prior)
                        && (inner.replace || self.replaces_inside(inner, config, prior))
                })
        };
        let Some(element) = attribute.ty.element().filter(|_| !config.is_unknown()) else {
            return differs(config, prior);
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = (config.children().collect(), prior.children().collect());
        let pairs = if is_unordered(attribute) {
            let forcing =
                |elements: &[&Value]| Value::List(elements.iter().map(|value| only_forcing(value, element)).collect());
            self.comparer.pairs(attribute, &forcing(&ours), &forcing(&theirs))
        } else {
            counterparts(config, prior)
        };
        let mut removed: Vec<_> = theirs.iter().map(Some).collect();
        let changed = ours.iter().zip(pairs).any(|(config, place)| {
            differs(config, place.and_then(|place| removed[place].take()).map_or(&Value::Null, |prior| prior))
        });
        changed || removed.into_iter().flatten().any(|prior| differs(&Value::Null, prior))
    }

    /// The planned state. `changing` says whether the plugin will be called, and so may compute
    /// values anew.
    pub fn planned(&self, config: &Value, prior: &Value, changing: bool) -> Value {
        let planned = self.fill_object(self.attributes(), config, Some(prior), changing);
        self.in_prior_spelling(self.root, &self.root.ty, planned, prior)
    }

    fn fill_object(&self, attributes: &[Attribute], config: &Value, prior: Option<&Value>, changing: bool) -> Value {
        let Value::Object(fields) = config else { return config.clone() };
        let prior = prior.filter(|prior| !prior.is_null());
        let fill =
            |(index, (attribute, field))| self.fill(attribute, field, prior.map(|prior| prior.at(index)), changing);
        Value::Object(attributes.iter().zip(fields).enumerate().map(fill).collect())
    }

    fn fill(&self, attribute: &Attribute, config: &Value, prior: Option<&Value>, changing: bool) -> Value {
        if attribute.write_only {
            return Value::Null;
        }
        // `ignore_changes` copies whole prior values into the configuration, computed parts included.
        if attribute.computed && (config.is_null() || !attribute.configurable()) {
            let lasts = |prior: &&Value| attribute.unreturned || (attribute.stable == Some(true) && !prior.is_null());
            return if changing {
                prior.filter(lasts).map_or(Value::Unknown, Value::clone)
            } else {
                prior.cloned().unwrap_or_default()
            };
        }
        let Some(attributes) = attribute.ty.nested() else { return config.clone() };
        if attribute.ty.element().is_none() {
            return self.fill_object(attributes, config, prior, changing);
        }
        // A key names a map's element. Any other is the same one only if it is unchanged, and with
        // unknowns in a set, that could come out differently in the plan made during apply.
        let prior = prior.unwrap_or(&Value::Null);
        let pairs = match attribute.ty {
            Type::Map(_) => counterparts(config, prior),
            _ if changing && is_unordered(attribute) && !config.is_known() => vec![None; config.items().len()],
            _ => self.comparer.pairs(attribute, config, prior),
        };
        let others: Vec<_> = prior.children().collect();
        let fill = |(element, place): (_, Option<usize>)| {
            self.fill_object(attributes, element, place.map(|place| others[place]), changing)
        };
        rebuilt(config, &attribute.ty, config.children().zip(pairs).map(fill).collect())
    }

    /// Keeps the prior spelling of each string, number or bool that means the same, outside sets.
    ///
    /// A collection cannot be treated so. Terraform takes it only whole, as configured or as it was,
    /// and the plan made during apply cannot tell whether an unknown part made the first choose.
    fn in_prior_spelling(&self, attribute: &Attribute, ty: &Type, planned: Value, prior: &Value) -> Value {
        let nested = ty.nested().is_some();
        match (ty, planned) {
            (_, planned) if prior.is_null() || planned.is_null() => planned,
            (Type::Object(attributes), Value::Object(fields)) => {
                let respell = |((attribute, field), prior): ((&Attribute, _), _)| {
                    self.in_prior_spelling(attribute, &attribute.ty, field, prior)
                };
                Value::Object(attributes.iter().zip(fields).zip(prior.items()).map(respell).collect())
            }
            (Type::List(element), Value::List(items)) if nested => {
                let respell = |(index, item)| self.in_prior_spelling(attribute, element, item, prior.at(index));
                Value::List(items.into_iter().enumerate().map(respell).collect())
            }
            (Type::Map(element), Value::Map(entries)) if nested => {
                let respell = |(key, item): (String, _)| {
                    let item = self.in_prior_spelling(attribute, element, item, prior.entry(&key));
                    (key, item)
                };
                Value::Map(entries.into_iter().map(respell).collect())
            }
            (_, planned) if ty.is_primitive() && self.comparer.same(attribute, &planned, prior) => prior.clone(),
            (_, planned) => planned,
        }
    }
}

/// A value without the attributes that can change in place.
fn only_forcing(value: &Value, ty: &Type) -> Value {
    value.map_fields(ty, &mut |attribute, field| match attribute.replace {
        true => field.clone(),
        false if attribute.ty.any_attribute(&|a| a.replace) => only_forcing(field, &attribute.ty),
        false => Value::Null,
    })
}
