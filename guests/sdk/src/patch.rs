//! JSON merge patches (RFC 7396).

use crate::{
    Json,
    api::{put_field, to_api},
    place::{token, touches},
    schema::{Object, Type, object},
    union,
};

/// The JSON merge patch that turns `old` into `new`.
///
/// ```
/// # use tfwasm_sdk::{json, merge_patch};
/// let patch = merge_patch(&json!({"a": 1, "b": 2, "c": 3}), &json!({"a": 1, "b": 5}));
/// assert_eq!(patch, json!({"b": 5, "c": null}));
/// ```
pub fn merge_patch(old: &Json, new: &Json) -> Json {
    let (Json::Object(before), Json::Object(after)) = (old, new) else {
        return new.clone();
    };
    let removed = before.keys().filter(|name| !after.contains_key(*name));
    let mut patch = object(removed.map(|name| (name.as_str(), Json::Null)));
    for (name, value) in after {
        if before.get(name) != Some(value) {
            patch[name.as_str()] = merge_patch(&old[name.as_str()], value);
        }
    }
    patch
}

/// The patch, in the API's names, for the parts of the value at `path` that are `changed`.
pub(crate) fn of_changes(
    prior: &Json,
    plan: &Json,
    ty: &Type,
    path: &str,
    changed: &[String],
) -> Json {
    let sent = |value: &Json| to_api(value.clone(), ty);
    let Some(model) = ty.object().filter(|_| !prior.is_null() && !plan.is_null()) else {
        return merge_patch(&sent(prior), &sent(plan));
    };
    if let Some(tagging) = model.union {
        return union::merge_patch(&sent(prior), &sent(plan), tagging);
    }
    let mut patch = object([]);
    for field in model.fields {
        let Some(place) = field.send else { continue };
        let (before, after) = (&prior[field.name], &plan[field.name]);
        let path = format!("{path}{}", token(field.name));
        // A write-only value has no prior to be compared with, so it is always sent.
        if touches(changed, &path) || holds_write_only(after, field.write_only, field.ty) {
            let member = match field.ty.object().and_then(|model| model.union) {
                Some(tagging) if place.is_empty() => {
                    union::merge_patch(&flat(before, field.ty), &flat(after, field.ty), tagging)
                }
                _ => of_changes(before, after, field.ty, &path, changed),
            };
            put_field(&mut patch, place, member);
        }
    }
    patch
}

/// The places in a body of the attributes that had a value, and that the user has taken out.
pub(crate) fn cleared(
    prior: &Json,
    plan: &Json,
    model: &Object,
    path: &str,
    changed: &[String],
) -> Vec<String> {
    let mut places = Vec::new();
    for field in model.fields.iter().filter(|_| model.union.is_none()) {
        let (before, after) = (&prior[field.name], &plan[field.name]);
        let path = format!("{path}{}", token(field.name));
        let place = field.send.filter(|place| !place.is_empty());
        let Some(place) = place.filter(|_| !before.is_null() && touches(changed, &path)) else {
            continue;
        };
        if after.is_null() && field.declarations()["computed"] != true {
            places.push(place.to_owned());
        } else if let Some(inner) = field.ty.object().filter(|_| !after.is_null()) {
            let within = cleared(before, after, inner, &path, changed);
            places.extend(within.iter().map(|inner| format!("{place}{inner}")));
        }
    }
    places
}

/// The members that a flattened union adds to a body.
fn flat(value: &Json, ty: &Type) -> Json {
    let mut members = object([]);
    if !value.is_null() {
        put_field(&mut members, "", to_api(value.clone(), ty));
    }
    members
}

fn holds_write_only(value: &Json, write_only: bool, ty: &Type) -> bool {
    match (value, ty.object()) {
        (Json::Null, _) => false,
        _ if write_only => *value != ty.blank() || !ty.can_be_empty(),
        (_, Some(model)) => model
            .fields
            .iter()
            .any(|field| holds_write_only(&value[field.name], field.write_only, field.ty)),
        _ => ty.element().is_some_and(|element| {
            let items = value.as_array().into_iter().flatten();
            let entries = value.as_object().into_iter().flat_map(|map| map.values());
            items
                .chain(entries)
                .any(|item| holds_write_only(item, false, element))
        }),
    }
}
