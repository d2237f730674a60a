//! Spellings that no declared rule can tell are the same.

use std::collections::{HashMap, HashSet};

use super::compare::is_unordered;
use crate::{Attribute, Equal, Type, Value};

/// Canonical forms of values, by the ordinal of their attribute.
#[derive(Clone, Default)]
pub struct Forms(HashMap<usize, HashMap<Value, Value>>);

impl Forms {
    pub fn insert(&mut self, attribute: &Attribute, value: Value, form: Value) {
        self.0.entry(attribute.ordinal).or_default().insert(value, form);
    }

    /// Makes `ours` mean whatever `theirs` does.
    pub fn equate(&mut self, attribute: &Attribute, ours: &Value, theirs: &Value) {
        self.insert(attribute, ours.clone(), self.of(attribute, theirs).clone());
    }

    /// The form of `value`, which is itself if it has no other.
    pub(super) fn of<'a>(&'a self, attribute: &Attribute, value: &'a Value) -> &'a Value {
        self.0.get(&attribute.ordinal).and_then(|forms| forms.get(value)).unwrap_or(value)
    }

    /// The values whose forms could decide a comparison, each with its attribute's pointer.
    pub fn wanted<'a>(root: &'a Attribute, values: [&'a Value; 2]) -> Vec<(String, &'a Attribute, &'a Value)> {
        let mut attributes = Vec::new();
        with_own_equality(&root.ty, "", false, &mut attributes);
        let mut wanted = Vec::new();
        for (pointer, attribute, shuffled) in attributes {
            let [left, right] = values.map(|value| {
                let mut found = Vec::new();
                value.each_field(&root.ty, &mut |other, field| {
                    if other.ordinal == attribute.ordinal && !field.is_null() && field.is_known() {
                        found.push(field);
                    }
                });
                found
            });
            // Equal sequences say nothing if the elements that hold them may have changed places.
            let may_differ = left != right || (shuffled && left.iter().any(|value| *value != left[0]));
            if may_differ && !left.is_empty() && !right.is_empty() {
                let mut seen = HashSet::new();
                let distinct = left.into_iter().chain(right).filter(|value| seen.insert(*value));
                wanted.extend(distinct.map(|value| (pointer.clone(), attribute, value)));
            }
        }
        wanted
    }
}

fn with_own_equality<'a>(ty: &'a Type, pointer: &str, shuffled: bool, found: &mut Vec<(String, &'a Attribute, bool)>) {
    let Type::Object(attributes) = ty.innermost() else { return };
    for attribute in attributes {
        let pointer = format!("{pointer}/{}", attribute.name);
        with_own_equality(&attribute.ty, &pointer, shuffled || is_unordered(attribute), found);
        if attribute.equal.contains(&Equal::Plugin) {
            found.push((pointer, attribute, shuffled));
        }
    }
}
