//! Brings what a plugin returned into line with the plan or the prior state.

use super::{
    Forms,
    compare::{Comparer, Side, counterparts, is_unordered, rebuilt},
    planner::default_of,
};
use crate::{Attribute, Path, Step, Type, Value};

const MAX_MISMATCHES: usize = 10;

/// A real difference between the plan and the result. It holds no values: a provider is not told which
/// came from a sensitive variable.
#[derive(Debug)]
pub struct Mismatch {
    pub path: Path,
    pub difference: Difference,
}

/// What the result has in the planned value's place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Difference {
    Nothing,
    /// Where the plan had none.
    Something,
    MoreElements,
    FewerElements,
    AnotherOrder,
    AnotherValue,
}

impl Difference {
    fn between(planned: &Value, returned: &Value) -> Difference {
        let [mut ours, mut theirs] = [planned, returned].map(|value| Vec::from_iter(value.children()));
        ours.sort_unstable();
        theirs.sort_unstable();
        match returned.plain() {
            _ if returned.is_empty() => Difference::Nothing,
            _ if planned.is_empty() => Difference::Something,
            Value::List(_) | Value::Map(_) if theirs.len() > ours.len() => Difference::MoreElements,
            Value::List(_) | Value::Map(_) if theirs.len() < ours.len() => Difference::FewerElements,
            Value::List(_) if ours == theirs => Difference::AnotherOrder,
            _ => Difference::AnotherValue,
        }
    }
}

/// The state after a create or update. Where the result differs from the plan, it is the truth.
pub fn after_apply(root: &Attribute, forms: &Forms, planned: &Value, returned: &Value) -> (Value, Vec<Mismatch>) {
    let mut reconciler = Reconciler::new(forms, Side::Plan);
    (reconciler.value(root, planned, returned), reconciler.mismatches)
}

/// The state after a read.
pub fn after_read(root: &Attribute, forms: &Forms, prior: &Value, returned: &Value) -> Value {
    Reconciler::new(forms, Side::State).value(root, prior, returned)
}

/// A value with null for what must not be stored: write-only and unknown parts.
pub fn storable(value: &Value, ty: &Type) -> Value {
    match value {
        Value::Unknown => Value::Null,
        _ => value.map_fields(ty, &mut |attribute, field| {
            if attribute.write_only { Value::Null } else { storable(field, &attribute.ty) }
        }),
    }
}

/// The plan with the configuration's write-only values, which Terraform keeps out of it.
pub fn with_write_only(planned: &Value, config: &Value, ty: &Type) -> Value {
    match (ty, planned) {
        _ if !ty.any_attribute(&|a| a.write_only) => planned.clone(),
        (Type::Object(attributes), Value::Object(fields)) => {
            let field = |(index, (attribute, field)): (usize, (&Attribute, _))| match attribute.write_only {
                true => config.at(index).clone(),
                false => with_write_only(field, config.at(index), &attribute.ty),
            };
            Value::Object(attributes.iter().zip(fields).enumerate().map(field).collect())
        }
        // With `ignore_changes`, the two need not have the same elements.
        _ => {
            let (element, written) = (ty.element().unwrap_or(ty), Vec::from_iter(config.children()));
            let fill = |(planned, place): (_, Option<usize>)| {
                with_write_only(planned, place.map_or(&Value::Null, |place| written[place]), element)
            };
            rebuilt(planned, ty, planned.children().zip(counterparts(planned, config)).map(fill).collect())
        }
    }
}

struct Reconciler<'a> {
    comparer: Comparer<'a>,
    mismatches: Vec<Mismatch>,
}

impl<'a> Reconciler<'a> {
    fn new(forms: &'a Forms, side: Side) -> Self {
        Reconciler { comparer: Comparer { forms, side }, mismatches: Vec::new() }
    }

    fn reading(&self) -> bool {
        self.comparer.side == Side::State
    }

    /// Whether a read finds nothing stored, as in an import.
    fn is_unset(&self, expected: &Value) -> bool {
        self.reading() && expected.is_null()
    }

    fn value(&mut self, attribute: &Attribute, expected: &Value, actual: &Value) -> Value {
        if attribute.write_only {
            return Value::Null;
        }
        if expected.is_unknown() {
            return storable(actual, &attribute.ty);
        }
        // Whatever the API shows in place of a value that it never returns is not that value.
        let is_news = self.is_unset(expected) && attribute.computed && !actual.is_empty();
        if attribute.unreturned && !is_news && expected.is_known() {
            return expected.clone();
        }
        if expected == actual && !expected.is_null() && !attribute.ty.any_attribute(&|a| a.write_only) {
            return expected.clone();
        }
        if attribute.ty.nested().is_none() || expected.is_null() {
            let shaped = self.unexpected(attribute, actual);
            if self.is_unset(expected)
                && let Some(default) = default_of(attribute)
            {
                // Objects in a default say nothing of what is computed or never returned inside them.
                let holds_objects = attribute.ty.nested().is_some() && default.children().next().is_some();
                return if !holds_objects && self.comparer.same(attribute, &default, &shaped) {
                    default
                } else {
                    shaped
                };
            }
            // With nothing stored, an empty value is all that such an attribute has.
            let wants_value = self.is_unset(expected) && (attribute.computed || attribute.required);
            if !wants_value && self.comparer.same(attribute, expected, &shaped) {
                return expected.clone();
            }
            self.mismatch(expected, &shaped);
            return shaped;
        }
        if actual.is_null() && !self.comparer.same(attribute, expected, actual) {
            self.mismatch(expected, actual);
            return Value::absent(attribute);
        }
        match &attribute.ty {
            Type::Object(attributes) => self.object(attributes, expected, actual),
            _ => self.collection(attribute, expected, actual),
        }
    }

    /// A value that has no counterpart, in the form that an import would give it.
    fn unexpected(&self, attribute: &Attribute, actual: &Value) -> Value {
        let Some(attributes) = attribute.ty.nested() else { return actual.clone() };
        match actual {
            Value::Object(_) => self.stray(attributes, actual),
            _ => rebuilt(
                actual,
                &attribute.ty,
                actual.children().map(|element| self.stray(attributes, element)).collect(),
            ),
        }
    }

    fn stray(&self, attributes: &[Attribute], actual: &Value) -> Value {
        if actual.is_null() {
            return Value::Null;
        }
        Reconciler::new(self.comparer.forms, Side::State).object(attributes, &Value::blank(attributes), actual)
    }

    fn object(&mut self, attributes: &[Attribute], expected: &Value, actual: &Value) -> Value {
        let field = |(index, attribute): (usize, &Attribute)| {
            self.within(
                || Step::Attribute(attribute.name.clone()),
                |this| this.value(attribute, expected.at(index), actual.at(index)),
            )
        };
        Value::Object(attributes.iter().enumerate().map(field).collect())
    }

    fn collection(&mut self, attribute: &Attribute, expected: &Value, actual: &Value) -> Value {
        let attributes = attribute.ty.nested().unwrap_or_default();
        let (ours, theirs): (Vec<_>, Vec<_>) = (expected.children().collect(), actual.children().collect());
        let pairs = if is_unordered(attribute) {
            self.loose_pairs(attribute, expected, actual)
        } else {
            counterparts(expected, actual)
        };
        let keys: Vec<_> = if let Value::Map(entries) = expected { entries.keys().collect() } else { Vec::new() };
        let mut settled = vec![None; theirs.len()];
        for (position, place) in pairs.iter().enumerate().filter_map(|(position, place)| Some((position, (*place)?))) {
            let (expected, actual) = (ours[position], theirs[place]);
            let step = || keys.get(position).map_or(Step::Index(position), |key| Step::Key((*key).clone()));
            settled[place] = match (expected, actual) {
                (Value::Object(_), Value::Object(_)) => {
                    Some(self.within(step, |this| this.object(attributes, expected, actual)))
                }
                (Value::Null, Value::Null) => Some(Value::Null),
                _ => None,
            };
        }
        if ours.len() == theirs.len() && settled.iter().all(Option::is_some) {
            let in_expected_order = pairs.into_iter().flatten().filter_map(|place| settled[place].take());
            return rebuilt(expected, &attribute.ty, in_expected_order.collect());
        }
        let elements = settled
            .into_iter()
            .zip(theirs)
            .map(|(settled, actual)| settled.unwrap_or_else(|| self.stray(attributes, actual)));
        let value = rebuilt(actual, &attribute.ty, elements.collect());
        self.mismatch(expected, &value);
        value
    }

    /// Matching elements, and if just one is left on each side, those two: that one was edited.
    fn loose_pairs(&self, attribute: &Attribute, expected: &Value, actual: &Value) -> Vec<Option<usize>> {
        let mut pairs = self.comparer.pairs(attribute, expected, actual);
        let count = actual.items().len();
        if pairs.len() == count && pairs.iter().flatten().count() + 1 == count {
            let left_over = (0..count).sum::<usize>() - pairs.iter().flatten().sum::<usize>();
            pairs.iter_mut().for_each(|place| *place = place.or(Some(left_over)));
        }
        pairs
    }

    fn within(&mut self, step: impl Fn() -> Step, visit: impl FnOnce(&mut Self) -> Value) -> Value {
        let before = self.mismatches.len();
        let value = visit(self);
        for mismatch in &mut self.mismatches[before..] {
            mismatch.path.0.insert(0, step());
        }
        value
    }

    fn mismatch(&mut self, expected: &Value, actual: &Value) {
        if !self.reading() && self.mismatches.len() < MAX_MISMATCHES {
            self.mismatches.push(Mismatch { path: Path::default(), difference: Difference::between(expected, actual) });
        }
    }
}
