//! Fields of a JSON value, as users name them: `owner.login`, `links.0.href` or a JSON Pointer.

use tfwasm_model::{Gather, pointer};
use tfwasm_sdk::{http::Segment, prelude::*, serde_json::Map};

/// The names on the way to a field. The empty field is the whole value, and so is `.`.
pub fn steps(field: &str) -> Vec<String> {
    match field {
        "." => Vec::new(),
        _ if field.starts_with('/') => pointer::steps(field).collect(),
        _ => field.split_terminator('.').map(Into::into).collect(),
    }
}

/// A field's JSON Pointer.
pub fn pointer(field: &str) -> String {
    steps(field)
        .iter()
        .map(|step| pointer::token(step))
        .collect()
}

/// The JSON Pointer of a member of the place `outer`.
pub fn member(outer: &str, name: &str) -> String {
    outer.to_owned() + &pointer::token(name)
}

/// A field's value.
pub fn get<'a>(json: &'a Json, field: &str) -> Option<&'a Json> {
    json.pointer(&pointer(field))
}

/// A field that holds a string, a number or a bool, as text that is not empty.
pub fn text(json: &Json, field: &str) -> Option<String> {
    let scalar = get(json, field).filter(|value| !value.is_object() && !value.is_array());
    scalar?.text().filter(|text| !text.is_empty())
}

/// Sets a field, making the objects on the way.
pub fn put(json: &mut Json, field: &str, value: Json) {
    if let Some(place) = json.pointer_mut(&pointer(field)) {
        *place = value;
        return;
    }
    let mut place = json;
    for step in steps(field) {
        if !place.is_object() {
            *place = json!({});
        }
        place = &mut place[step];
    }
    *place = value;
}

/// Takes a field out of the object that holds it.
pub(crate) fn remove(json: &mut Json, field: &str) {
    let (pointer, name) = (pointer(field), steps(field).pop());
    let outer = pointer.rsplit_once('/').map_or("", |(outer, _)| outer);
    if let (Some(Json::Object(members)), Some(name)) = (json.pointer_mut(outer), name) {
        members.remove(&name);
    }
}

/// Lays `over` on `base`, member by member at any depth. A null as a whole changes nothing.
pub fn lay_over(base: &mut Json, over: &Json) {
    match (base, over) {
        (_, Json::Null) => {}
        (Json::Object(base), Json::Object(over)) => {
            for (name, member) in over {
                match base.get_mut(name).filter(|_| member.is_object()) {
                    Some(under) => lay_over(under, member),
                    None => drop(base.insert(name.clone(), member.clone())),
                }
            }
        }
        (base, _) => *base = over.clone(),
    }
}

/// Pointers to the places that get a value when `over` is laid on something.
pub(crate) fn set_by(at: &str, over: &Json) -> Vec<String> {
    let within = |(name, inner): (&String, &Json)| set_by(&member(at, name), inner);
    match over {
        Json::Null => Vec::new(),
        Json::Object(members) => members.iter().flat_map(within).collect(),
        _ => vec![at.into()],
    }
}

/// Whether a value is one that many APIs leave out.
pub fn is_empty(value: &Json) -> bool {
    match value {
        Json::Null => true,
        Json::String(text) => text.is_empty(),
        Json::Array(items) => items.is_empty(),
        Json::Object(members) => members.is_empty(),
        _ => false,
    }
}

/// Pointers to the members within a value that an API might leave out.
pub fn unset_within(at: &str, json: &Json) -> Vec<String> {
    let elements = json.as_array().into_iter().flatten();
    let members = json.as_object().into_iter().flatten();
    let in_member = |(name, member): (&String, &Json)| {
        let at = self::member(at, name);
        match is_set(member) {
            true => unset_within(&at, member),
            false => vec![at],
        }
    };
    let mut places: Vec<_> = elements
        .flat_map(|element| unset_within(at, element))
        .chain(members.flat_map(in_member))
        .collect();
    places.sort_unstable();
    places.dedup();
    places
}

/// Whether a value says yes, as `true` or a time of deletion does.
pub(crate) fn is_set(value: &Json) -> bool {
    !is_empty(value) && *value != false && *value != 0
}

/// A field's name in messages and in private bytes.
pub(crate) fn dotted(field: &str) -> String {
    steps(field).join(".")
}

/// The dotted name of a member or item of the field `at`.
pub(crate) fn inside(at: &str, step: impl std::fmt::Display) -> String {
    format!("{at}{}{step}", if at.is_empty() { "" } else { "." })
}

/// Calls `visit` with each string, number and bool in the field `at`, and with its dotted name.
pub(crate) fn each_scalar<'a>(at: &str, json: &'a Json, visit: &mut dyn FnMut(&str, &'a Json)) {
    match json {
        Json::Object(members) => {
            for (name, member) in members {
                each_scalar(&inside(at, name), member, visit);
            }
        }
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                each_scalar(&inside(at, index), item, visit);
            }
        }
        _ if is_empty(json) => {}
        _ => visit(at, json),
    }
}

/// Whether one dotted name is another, or lies inside it.
pub(crate) fn is_within(field: &str, outer: &str) -> bool {
    let rest = field.strip_prefix(outer);
    rest.is_some_and(|rest| outer.is_empty() || rest.is_empty() || rest.starts_with('.'))
}

/// An object with the same names, and what `convert` makes of each member.
pub(crate) fn map_members(
    members: &Map<String, Json>,
    mut convert: impl FnMut(&str, &Json) -> Json,
) -> Json {
    Json::Object(
        members
            .iter()
            .map(|(name, member)| (name.clone(), convert(name, member)))
            .gather(),
    )
}

/// An object with the same names and converted members, or the first error.
pub fn try_map_members(
    members: &Map<String, Json>,
    convert: impl FnMut(&Json) -> Result<Json>,
) -> Result<Json> {
    let converted: Vec<_> = members.values().map(convert).collect::<Result<_>>()?;
    Ok(Json::Object(
        members.keys().cloned().zip(converted).gather(),
    ))
}
