//! When two values mean the same, and which elements of two collections belong together.

use std::collections::{BTreeMap, HashMap};

use super::{Forms, matching::matching};
use crate::{Attribute, Equal, Gather, Type, Undeclared, Value, parse_json};

/// What the expected value is, which decides the attributes that it leaves open.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// A configuration with its defaults, against state. An adopted object's state lacks what the API
    /// never returns.
    Config { adopted: bool },
    /// A plan, against the result of applying it.
    Plan,
    /// State, against what was just read.
    State,
}

#[derive(Clone, Copy)]
pub struct Comparer<'a> {
    pub forms: &'a Forms,
    pub side: Side,
}

impl Comparer<'_> {
    /// Whether `expected` could let any value stand for this attribute.
    fn may_be_open(&self, attribute: &Attribute, expected: &Value) -> bool {
        attribute.write_only
            || match self.side {
                Side::Config { adopted } => {
                    (attribute.computed && expected.is_null()) || (adopted && attribute.unreturned)
                }
                Side::Plan => expected.is_unknown() || attribute.unreturned,
                Side::State => !attribute.configurable() || attribute.unreturned,
            }
    }

    fn is_open(&self, attribute: &Attribute, expected: &Value, actual: &Value) -> bool {
        let has_value = matches!(self.side, Side::Config { .. })
            && attribute.unreturned
            && !expected.is_null()
            && *actual != Value::absent(attribute);
        self.may_be_open(attribute, expected) && (attribute.write_only || !has_value)
    }

    /// Whether `actual` is what `expected` asks for.
    pub fn matches(&self, attribute: &Attribute, expected: &Value, actual: &Value) -> bool {
        self.is_open(attribute, expected, actual) || self.same(attribute, expected, actual)
    }

    /// As [`Self::matches`], but never open itself; what is inside it may be.
    pub fn same(&self, attribute: &Attribute, expected: &Value, actual: &Value) -> bool {
        if expected == actual {
            return true;
        }
        if attribute.ty.nested().is_none() {
            return self.canonical(attribute, expected) == self.canonical(attribute, actual);
        }
        match (&attribute.ty, expected, actual) {
            (_, Value::Unknown, _) => false,
            (_, Value::Null, _) | (_, _, Value::Null) if attribute.keep_empty => false,
            (_, Value::Null, _) => self.canonical(attribute, actual).is_null(),
            // A new object that holds nothing but a write-only value must still be sent.
            (_, _, Value::Null)
                if self.side == (Side::Config { adopted: false }) && has_write_only(attribute, expected) =>
            {
                false
            }
            (Type::Object(attributes), ..) => self.fields_match(attributes, expected, actual),
            _ => {
                expected.children().count() == actual.children().count()
                    && self.pairs(attribute, expected, actual).iter().all(Option::is_some)
            }
        }
    }

    fn fields_match(&self, attributes: &[Attribute], expected: &Value, actual: &Value) -> bool {
        attributes
            .iter()
            .enumerate()
            .all(|(index, attribute)| self.matches(attribute, expected.at(index), actual.at(index)))
    }

    fn elements_match(&self, attributes: &[Attribute], expected: &Value, actual: &Value) -> bool {
        match (expected, actual) {
            (Value::Object(_), Value::Object(_)) => self.fields_match(attributes, expected, actual),
            _ => expected == actual,
        }
    }

    /// For each element of a collection of objects, the position of the one in `actual` that matches
    /// it. None is used twice.
    pub fn pairs(&self, attribute: &Attribute, expected: &Value, actual: &Value) -> Vec<Option<usize>> {
        let attributes = attribute.ty.nested().unwrap_or_default();
        let others: Vec<_> = actual.children().collect();
        if is_unordered(attribute) {
            return self.pair_by_content(attributes, expected.items(), &others);
        }
        let fits = |(element, place): (&Value, Option<usize>)| {
            place.filter(|&place| self.elements_match(attributes, element, others[place]))
        };
        expected.children().zip(counterparts(expected, actual)).map(fits).collect()
    }

    /// Looks each element up by the attributes that it fixes, so that large sets take linear time.
    fn pair_by_content(&self, attributes: &[Attribute], expected: &[Value], actual: &[&Value]) -> Vec<Option<usize>> {
        let openness: Vec<_> = expected.iter().map(|element| Openness::of(self, attributes, element)).collect();
        let mut indices = BTreeMap::new();
        for open in &openness {
            indices.entry(open).or_insert_with(|| {
                let mut index = HashMap::<_, Vec<usize>>::new();
                for (place, element) in actual.iter().enumerate() {
                    index.entry(open.fingerprint(self, attributes, element)).or_default().push(place);
                }
                index
            });
        }
        let candidates = expected.iter().zip(&openness).map(|(element, open)| {
            indices[open].get(&open.fingerprint(self, attributes, element)).map_or(&[][..], Vec::as_slice)
        });
        let fits = |position: usize, place: usize| self.elements_match(attributes, &expected[position], actual[place]);
        // The most specific choose first, so that it is a vaguer one that goes without.
        let mut order: Vec<_> = (0..expected.len()).collect();
        order.sort_by_cached_key(|&position| openness[position].count());
        matching(&order, &candidates.collect::<Vec<_>>(), actual.len(), fits)
    }

    /// One form for all the spellings of a value.
    fn canonical(&self, attribute: &Attribute, value: &Value) -> Value {
        let value = self.forms.of(attribute, value);
        let mut form = self.respell(attribute, &attribute.ty, value);
        if let (Value::List(items), true) = (&mut form, attribute.equal.contains(&Equal::Order)) {
            items.sort_unstable();
        }
        let is_empty = match &form {
            Value::Object(fields) => fields.iter().all(Value::is_null),
            other => other.is_empty(),
        };
        if is_empty && !attribute.keep_empty { Value::Null } else { form }
    }

    fn respell(&self, owner: &Attribute, ty: &Type, value: &Value) -> Value {
        match (value, ty) {
            (Value::Dynamic(typed), _) => untyped(&typed.value, &typed.ty),
            (Value::String(text), _) if !owner.equal.is_empty() => respell_text(&owner.equal, text),
            (Value::Object(_), Type::Object(_)) => {
                value.map_fields(ty, &mut |attribute, field| self.canonical(attribute, field))
            }
            (Value::Map(entries), Type::Map(element)) => Value::Map(
                entries.iter().map(|(key, item)| (key.clone(), self.respell(owner, element, item))).collect(),
            ),
            (Value::List(items), _) => {
                let respell = |(index, item)| self.respell(owner, ty.item(index).unwrap_or(&Type::Dynamic), item);
                Value::sequence(ty, items.iter().enumerate().map(respell).collect())
            }
            _ => value.clone(),
        }
    }
}

fn has_write_only(attribute: &Attribute, value: &Value) -> bool {
    let mut found = false;
    value.each_field(&attribute.ty, &mut |inner, field| found |= inner.write_only && !field.is_null());
    found
}

pub fn is_unordered(attribute: &Attribute) -> bool {
    matches!(attribute.ty, Type::Set(_)) || attribute.equal.contains(&Equal::Order)
}

/// For each element of a list or map, the position of the one with its index or key in `other`.
pub fn counterparts(collection: &Value, other: &Value) -> Vec<Option<usize>> {
    match (collection, other) {
        (Value::Map(entries), Value::Map(others)) => {
            let keys: Vec<_> = others.keys().collect();
            entries.keys().map(|key| keys.binary_search(&key).ok()).collect()
        }
        _ => (0..collection.children().count()).map(|index| (index < other.items().len()).then_some(index)).collect(),
    }
}

/// Which attributes an expected element leaves open, at any depth.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Openness {
    Fixed,
    Open,
    /// Holds objects, of which these attributes are open in at least one.
    Inside(Vec<Openness>),
}

impl Openness {
    fn of(comparer: &Comparer<'_>, attributes: &[Attribute], object: &Value) -> Openness {
        Openness::across(comparer, attributes, &[object])
    }

    fn across(comparer: &Comparer<'_>, attributes: &[Attribute], objects: &[&Value]) -> Openness {
        let field = |(index, attribute): (usize, &Attribute)| {
            let values =
                objects.iter().filter(|object| matches!(object, Value::Object(_))).map(|object| object.at(index));
            match attribute.ty.nested() {
                _ if values.clone().any(|value| comparer.may_be_open(attribute, value)) => Openness::Open,
                None => Openness::Fixed,
                Some(inner) if attribute.ty.element().is_none() => {
                    Openness::across(comparer, inner, &values.collect::<Vec<_>>())
                }
                Some(inner) => Openness::across(comparer, inner, &values.flat_map(Value::children).collect::<Vec<_>>()),
            }
        };
        Openness::Inside(attributes.iter().enumerate().map(field).collect())
    }

    fn count(&self) -> usize {
        match self {
            Openness::Fixed => 0,
            Openness::Open => 1,
            Openness::Inside(fields) => fields.iter().map(Openness::count).sum(),
        }
    }

    /// The fixed values in an object, in no order. Objects that match have the same.
    fn fingerprint(&self, comparer: &Comparer<'_>, attributes: &[Attribute], object: &Value) -> Vec<(usize, Value)> {
        let mut fixed = Vec::new();
        self.collect(comparer, attributes, object, &mut fixed);
        fixed.sort_unstable();
        fixed
    }

    fn collect(
        &self,
        comparer: &Comparer<'_>,
        attributes: &[Attribute],
        object: &Value,
        fixed: &mut Vec<(usize, Value)>,
    ) {
        let Openness::Inside(fields) = self else { return };
        for ((open, attribute), value) in fields.iter().zip(attributes).zip(object.items()) {
            match attribute.ty.nested() {
                _ if *open == Openness::Open => {}
                None => fixed.extend(
                    Some((attribute.ordinal, comparer.canonical(attribute, value))).filter(|(_, form)| !form.is_null()),
                ),
                Some(inner) if attribute.ty.element().is_none() => open.collect(comparer, inner, value, fixed),
                Some(inner) => value.children().for_each(|element| open.collect(comparer, inner, element, fixed)),
            }
        }
    }
}

fn respell_text(rules: &[Equal], text: &str) -> Value {
    let text = if rules.contains(&Equal::Trim) { text.trim() } else { text };
    let text = if rules.contains(&Equal::Case) { text.to_lowercase() } else { text.to_owned() };
    let as_json = || {
        let json = parse_json(text.as_bytes()).ok()?;
        Some(Value::from_json(&json, &Type::Dynamic, Undeclared::Refuse).ok()?.to_json(&Type::Dynamic))
    };
    Value::string(&rules.contains(&Equal::Json).then(as_json).flatten().unwrap_or(text))
}

/// A dynamic value as JSON keeps it: lists, sets and tuples are alike, and so are maps and objects.
pub fn untyped(value: &Value, ty: &Type) -> Value {
    match (value, ty) {
        (Value::Dynamic(typed), _) => untyped(&typed.value, &typed.ty),
        (Value::Object(fields), Type::Object(attributes)) => {
            Value::Map(attributes.iter().zip(fields).map(|(a, field)| (a.name.clone(), untyped(field, &a.ty))).gather())
        }
        (Value::Map(entries), Type::Map(element)) => {
            Value::Map(entries.iter().map(|(key, item)| (key.clone(), untyped(item, element))).gather())
        }
        (Value::List(items), _) => Value::List(
            items
                .iter()
                .enumerate()
                .map(|(index, item)| untyped(item, ty.item(index).unwrap_or(&Type::Dynamic)))
                .collect(),
        ),
        _ => value.clone(),
    }
}

/// Rebuilds a list, set or map from new elements, one for each of its own.
pub fn rebuilt(collection: &Value, ty: &Type, elements: Vec<Value>) -> Value {
    match collection {
        Value::Map(entries) => Value::Map(entries.keys().cloned().zip(elements).collect()),
        Value::List(_) => Value::sequence(ty, elements),
        other => other.clone(),
    }
}
