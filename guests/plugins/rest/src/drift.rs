//! Compares the declared fields with the server's object.

use tfwasm_sdk::prelude::*;

use crate::{Object, fields};

#[derive(Default)]
pub struct Drift {
    /// The declared fields with the server's values, and with nothing that the server added.
    pub body: Json,
    /// The fields that have another value on the server.
    pub different: Vec<String>,
    /// The fields that the server's object lacks.
    pub missing: Vec<String>,
}

impl Object {
    /// `unreturned` names the fields whose absence is no drift.
    pub(crate) fn drift(&self, actual: &Json, unreturned: &[String]) -> Drift {
        let dotted = |names: &[String]| names.iter().map(|n| fields::steps(n).join(".")).collect();
        let rules = Rules {
            ignored: dotted(&self.ignore_drift),
            unordered: dotted(&self.ignore_order),
            unreturned,
        };
        let mut drift = Drift::default();
        drift.body = rules.compare("", &self.body, Some(actual), &mut drift);
        drift
    }
}

struct Rules<'a> {
    ignored: Vec<String>,
    unordered: Vec<String>,
    unreturned: &'a [String],
}

impl Rules<'_> {
    /// Returns the value to store for the field `at`.
    fn compare(&self, at: &str, declared: &Json, actual: Option<&Json>, drift: &mut Drift) -> Json {
        let is_in = |fields: &[String]| fields.iter().any(|field| field == at);
        match (declared, actual) {
            _ if is_in(&self.ignored) => declared.clone(),
            (_, None | Some(Json::Null)) if is_empty(declared) => declared.clone(),
            (_, None) if is_in(self.unreturned) => declared.clone(),
            (_, None) => {
                drift.missing.push(at.into());
                Json::Null
            }
            (Json::Object(ours), Some(Json::Object(theirs))) => {
                let members = ours.iter().map(|(name, ours)| {
                    (
                        name.clone(),
                        self.compare(&inside(at, name), ours, theirs.get(name), drift),
                    )
                });
                Json::Object(members.collect())
            }
            (Json::Array(ours), Some(Json::Array(theirs))) if ours.len() == theirs.len() => {
                let mut theirs: Vec<_> = theirs.iter().collect();
                if is_in(&self.unordered) {
                    self.line_up(at, ours, &mut theirs);
                }
                let items = ours
                    .iter()
                    .zip(theirs)
                    .enumerate()
                    .map(|(index, (ours, theirs))| {
                        self.compare(&inside(at, index), ours, Some(theirs), drift)
                    });
                items.collect()
            }
            (Json::Number(ours), Some(Json::Number(theirs))) if exact(ours) == exact(theirs) => {
                declared.clone()
            }
            (_, Some(actual)) => {
                if declared != actual {
                    drift.different.push(at.into());
                }
                without_additions(actual, &[declared])
            }
        }
    }

    /// Moves each of the server's items to the place of the declared one that it matches.
    fn line_up(&self, at: &str, ours: &[Json], theirs: &mut [&Json]) {
        for (index, ours) in ours.iter().enumerate() {
            let matches = |theirs: &&Json| {
                let mut drift = Drift::default();
                self.compare(&inside(at, index), ours, Some(theirs), &mut drift);
                drift.different.is_empty()
            };
            if let Some(offset) = theirs[index..].iter().position(matches) {
                theirs.swap(index, index + offset);
            }
        }
    }
}

fn inside(at: &str, step: impl std::fmt::Display) -> String {
    format!("{at}{}{step}", if at.is_empty() { "" } else { "." })
}

/// Many APIs leave out what is empty.
fn is_empty(value: &Json) -> bool {
    value.is_null() || value == "" || *value == json!([]) || *value == json!({})
}

/// A value whose shape has changed, with only the members that one of `shapes` declares.
fn without_additions(actual: &Json, shapes: &[&Json]) -> Json {
    match actual {
        Json::Object(members) => {
            let declared = members.iter().filter_map(|(name, member)| {
                let shapes: Vec<_> = shapes.iter().filter_map(|shape| shape.get(name)).collect();
                (!shapes.is_empty()).then(|| (name.clone(), without_additions(member, &shapes)))
            });
            Json::Object(declared.collect())
        }
        Json::Array(items) => {
            let shapes: Vec<_> = shapes
                .iter()
                .filter_map(|s| s.as_array())
                .flatten()
                .collect();
            items
                .iter()
                .map(|item| without_additions(item, &shapes))
                .collect()
        }
        scalar => scalar.clone(),
    }
}

/// A number's sign, significant digits and power of ten, which are the same for `1500` and `1.5e3`.
fn exact(number: &Number) -> (bool, String, i64) {
    let text = number.as_str();
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let whole = mantissa.find('.').unwrap_or(mantissa.len());
    let Some(first) = mantissa.find(|digit| matches!(digit, '1'..='9')) else {
        return Default::default();
    };
    let shift = whole as i64 - first as i64 + i64::from(first > whole);
    let digits = mantissa[first..]
        .replace('.', "")
        .trim_end_matches('0')
        .into();
    (
        text.starts_with('-'),
        digits,
        shift.saturating_add(exponent.parse().unwrap_or(i64::MAX)),
    )
}
