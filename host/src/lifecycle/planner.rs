//! Plans a change from declarations alone.

use tfwasm_model::{Attribute, Path, Step, Type, Undeclared, Value};

use super::compare::{Comparer, Forms, Side, counterparts, is_unordered, rebuilt};

/// Wraps a type's attributes as one object, whose `id` is stable unless it opts out.
pub fn root(mut attributes: Vec<Attribute>) -> Attribute {
    for id in attributes.iter_mut().filter(|attribute| attribute.name == "id") {
        id.stable.get_or_insert(true);
    }
    Attribute { keep_empty: true, ..Attribute::new("", Type::Object(attributes)) }
}

/// Fills in the defaults of attributes that are left out, at any depth.
pub fn with_defaults(config: &Value, ty: &Type) -> Value {
    config.map_fields(ty, &mut |attribute, value| {
        let default = attribute.default.as_ref().filter(|_| value.is_null());
        let default = default.and_then(|json| Value::from_json(json, &attribute.ty, Undeclared::Refuse).ok());
        with_defaults(default.as_ref().unwrap_or(value), &attribute.ty)
    })
}

/// The name of a set whose elements are no longer all different once they have their defaults.
/// Terraform would take a plan with fewer elements for the provider's fault.
pub fn merged_set<'a>(config: &'a Value, ty: &'a Type) -> Option<&'a str> {
    let mut merged = None;
    config.each_field(ty, &mut |attribute, value| {
        let could_merge = matches!(attribute.ty, Type::Set(_)) && attribute.ty.any_attribute(&|a| a.default.is_some());
        if could_merge && with_defaults(value, &attribute.ty).items().len() < value.items().len() {
            merged = Some(&*attribute.name);
        }
    });
    merged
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
        self.fill_object(self.attributes(), config, (!prior.is_null()).then_some(prior), changing)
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
        if attribute.computed && config.is_null() {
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
            _ if is_unordered(attribute) && !config.is_known() => vec![None; config.items().len()],
            _ => self.comparer.pairs(attribute, config, prior),
        };
        let others: Vec<_> = prior.children().collect();
        let fill = |(element, place): (_, Option<usize>)| {
            self.fill_object(attributes, element, place.map(|place| others[place]), changing)
        };
        rebuilt(config, &attribute.ty, config.children().zip(pairs).map(fill).collect())
    }

    /// Whether the prior state can stand as the plan for a configuration that only spells it
    /// differently. `written` is that configuration without its defaults.
    ///
    /// This must not be used while applying: had an unknown value hidden the likeness in the first
    /// plan, the two plans would disagree.
    pub fn prior_can_stand(&self, written: &Value, config: &Value, prior: &Value) -> bool {
        let strict = Comparer { side: Side::Config { adopted: false }, ..self.comparer };
        strict.same(self.root, config, prior) && block_accepts(self.attributes(), written, prior)
    }
}

/// Terraform's rule: a plan may keep a prior value where both it and the configured one are set.
fn block_accepts(attributes: &[Attribute], written: &Value, prior: &Value) -> bool {
    if written.is_null() || prior.is_null() {
        return written == prior;
    }
    attributes.iter().enumerate().all(|(index, attribute)| {
        let (written, prior) = (written.at(index), prior.at(index));
        let inner = attribute.ty.nested().unwrap_or_default();
        match (attribute.block, &attribute.ty) {
            _ if attribute.write_only || written == prior => true,
            (None, _) if written.is_null() => attribute.computed || attribute.default.is_some(),
            (None, _) => !prior.is_null(),
            (Some(_), Type::Object(_)) => block_accepts(inner, written, prior),
            (Some(_), Type::Set(_)) => true,
            (Some(_), _) => {
                written.children().zip(prior.children()).all(|(written, prior)| block_accepts(inner, written, prior))
            }
        }
    })
}

/// A value without the attributes that can change in place.
fn only_forcing(value: &Value, ty: &Type) -> Value {
    value.map_fields(ty, &mut |attribute, field| match attribute.replace {
        true => field.clone(),
        false if attribute.ty.any_attribute(&|a| a.replace) => only_forcing(field, &attribute.ty),
        false => Value::Null,
    })
}
