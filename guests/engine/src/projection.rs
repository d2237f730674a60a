//! The server's object, cut down to the declared fields.

use std::collections::{BTreeMap, BTreeSet};

use tfwasm_model::{Gather, same_form};
use tfwasm_sdk::prelude::*;

use crate::{
    Description,
    fields::{self, dotted, inside, is_empty},
    line_up,
};

/// What the server holds of the declared fields. Fields are named with dots.
#[derive(Debug, Default)]
pub struct Projection {
    /// The declared fields with the server's values, and with nothing that the server added.
    pub body: Json,
    /// The fields that have the declared value.
    pub same: BTreeSet<String>,
    /// The fields that have it in another form, such as another letter case.
    pub respelled: BTreeSet<String>,
    /// The fields that have another value, with that value.
    pub different: BTreeMap<String, Json>,
    /// The fields that the server's object lacks.
    pub missing: BTreeSet<String>,
}

impl Projection {
    /// Whether the server holds all that is declared.
    pub fn is_whole(&self) -> bool {
        self.different.is_empty() && self.respelled.is_empty() && self.missing.is_empty()
    }
}

impl Description {
    /// Compares an object with the declared fields.
    pub fn project(&self, declared: &Json, actual: &Json) -> Projection {
        self.project_keeping(declared, actual, &|_| false)
    }

    /// Whether a field that both hold has another value in `after`, and not just another form.
    pub fn changes(&self, field: &str, before: &Json, after: &Json) -> bool {
        let name = dotted(field);
        let is_within = |inner: &String| fields::is_within(inner, &name);
        let differs = |one, other| {
            let held = self.project(one, other);
            held.different.keys().chain(&held.missing).any(is_within)
        };
        fields::get(before, field)
            .and(fields::get(after, field))
            .is_some()
            && (differs(before, after) || differs(after, before))
    }

    pub(crate) fn project_keeping(
        &self,
        declared: &Json,
        actual: &Json,
        is_unreturned: &dyn Fn(&str) -> bool,
    ) -> Projection {
        let all_dotted = |fields: &[String]| fields.iter().map(|field| dotted(field)).gather();
        let shared = self.shared_lists.iter();
        let mut projector = Projector {
            ignored: all_dotted(&self.ignore_drift),
            unordered: all_dotted(&self.ignore_order),
            shared: shared.map(|(list, id)| (dotted(list), &**id)).gather(),
            is_unreturned,
            found: Projection::default(),
        };
        // Some APIs take a list of one object, and then hold that object.
        let listed = (declared.is_array() && actual.is_object()).then(|| json!([actual]));
        let body = projector.field("", declared, listed.as_ref().or(Some(actual)));
        Projection {
            body,
            ..projector.found
        }
    }
}

pub(crate) fn is_respelled(declared: &Json, actual: &Json) -> bool {
    !actual.is_array() && !actual.is_object() && same_form(declared, actual)
}

struct Projector<'a> {
    ignored: BTreeSet<String>,
    unordered: BTreeSet<String>,
    shared: BTreeMap<String, &'a str>,
    is_unreturned: &'a dyn Fn(&str) -> bool,
    found: Projection,
}

impl Projector<'_> {
    /// Returns the value to store for the field `at`.
    fn field(&mut self, at: &str, declared: &Json, actual: Option<&Json>) -> Json {
        match (declared, actual) {
            _ if self.ignored.contains(at) => declared.clone(),
            (_, None | Some(Json::Null)) if is_empty(declared) => declared.clone(),
            (_, None) => {
                self.found.missing.insert(at.into());
                match (self.is_unreturned)(at) {
                    true => declared.clone(),
                    false => Json::Null,
                }
            }
            (Json::Object(ours), Some(Json::Object(theirs))) => {
                fields::map_members(ours, |name, ours| {
                    self.field(&inside(at, name), ours, theirs.get(name))
                })
            }
            (Json::Array(ours), Some(Json::Array(theirs))) => {
                let theirs = self.counterparts(at, ours, theirs);
                if ours.len() != theirs.len() {
                    return self.value(at, declared, &theirs.into_iter().cloned().collect());
                }
                let pairs = ours.iter().zip(theirs).enumerate();
                pairs
                    .map(|(index, (ours, theirs))| {
                        self.field(&inside(at, index), ours, Some(theirs))
                    })
                    .collect()
            }
            (_, Some(actual)) => self.value(at, declared, actual),
        }
    }

    fn value(&mut self, at: &str, declared: &Json, actual: &Json) -> Json {
        if declared == actual || (declared.is_number() && canonical(declared) == canonical(actual))
        {
            self.found.same.insert(at.into());
            return declared.clone();
        }
        let mut outline = Outline::default();
        outline.add(declared);
        let held = outline.cut(actual);
        match is_respelled(declared, actual) {
            true => drop(self.found.respelled.insert(at.into())),
            false => drop(self.found.different.insert(at.into(), held.clone())),
        }
        held
    }

    /// The server's items that are ours, each in the place of the declared one that it matches.
    fn counterparts<'j>(&self, at: &str, ours: &[Json], theirs: &'j [Json]) -> Vec<&'j Json> {
        if let Some(id_field) = self.shared.get(at) {
            let id = |item: &Json| fields::text(item, id_field);
            let theirs: BTreeMap<_, _> = theirs
                .iter()
                .filter_map(|item| Some((id(item)?, item)))
                .gather();
            return ours
                .iter()
                .filter_map(|item| theirs.get(&id(item)?).copied())
                .collect();
        }
        if !self.unordered.contains(at) || ours.len() != theirs.len() {
            return theirs.iter().collect();
        }
        let is_ignored = |field: &str| {
            let field = inside(at, field);
            let mut ends = field
                .match_indices('.')
                .map(|(end, _)| end)
                .chain([field.len()]);
            ends.any(|end| self.ignored.contains(&field[..end]))
        };
        let partners = line_up::partners(ours, theirs, &is_ignored);
        partners.into_iter().map(|index| &theirs[index]).collect()
    }
}

/// A scalar's text, which is the same for `1500` and `1.5e3`.
pub(crate) fn canonical(value: &Json) -> String {
    let number = value
        .as_number()
        .and_then(|number| number.as_str().parse().ok());
    number.map_or_else(
        || value.to_string(),
        |exact: tfwasm_model::Number| exact.to_string(),
    )
}

/// The names in a declared value, at any depth, for cutting down one whose shape has changed.
#[derive(Default)]
struct Outline<'a> {
    members: BTreeMap<&'a str, Outline<'a>>,
}

impl<'a> Outline<'a> {
    fn add(&mut self, json: &'a Json) {
        for (name, member) in json.as_object().into_iter().flatten() {
            self.members.entry(name).or_default().add(member);
        }
        for item in json.as_array().into_iter().flatten() {
            self.add(item);
        }
    }

    fn cut(&self, json: &Json) -> Json {
        match json {
            Json::Object(members) => Json::Object(
                members
                    .iter()
                    .filter_map(|(name, member)| {
                        Some((name.clone(), self.members.get(&**name)?.cut(member)))
                    })
                    .gather(),
            ),
            Json::Array(items) => items.iter().map(|item| self.cut(item)).collect(),
            scalar => scalar.clone(),
        }
    }
}
