//! Fields of a JSON value, as users name them: `owner.login`, `links.0.href` or a JSON Pointer.

use tfwasm_sdk::{Place, http::Segment, prelude::*};

/// The names on the way to a field. The empty field is the whole value.
pub fn steps(field: &str) -> Vec<String> {
    let unescape = |step: &str| step.replace("~1", "/").replace("~0", "~");
    match field.strip_prefix('/') {
        Some(pointer) => pointer.split('/').map(unescape).collect(),
        None => field.split_terminator('.').map(Into::into).collect(),
    }
}

pub fn pointer(field: &str) -> String {
    let whole = Attr::<Json>::new("");
    steps(field)
        .iter()
        .fold(whole, |outer, step| outer.item(step))
        .pointer()
}

pub fn get<'a>(json: &'a Json, field: &str) -> Option<&'a Json> {
    json.pointer(&pointer(field))
}

/// A field that holds a string, a number or a bool, as text that is not empty.
pub fn text(json: &Json, field: &str) -> Option<String> {
    let scalar = get(json, field).filter(|value| !value.is_object() && !value.is_array());
    scalar?.text().filter(|text| !text.is_empty())
}

/// Sets a field, making the objects on the way.
fn put(json: &mut Json, field: &str, value: Json) {
    let mut place = json;
    for step in steps(field) {
        if !place.is_object() {
            *place = json!({});
        }
        place = &mut place[step];
    }
    *place = value;
}

/// An object of just these fields.
fn pick(fields: &[String], value_of: impl Fn(&str) -> Option<Json>) -> Json {
    let mut picked = json!({});
    let is_within = |field: &str, outer: &str| pointer(field).starts_with(&(pointer(outer) + "/"));
    for field in fields {
        if !fields.iter().any(|outer| is_within(field, outer)) {
            put(&mut picked, field, value_of(field).unwrap_or_default());
        }
    }
    picked
}

/// The `output` for a reply. A secret inside an exported field is blanked.
pub fn output(reply: &Json, export: &[String], secrets: &[String], earlier: &Json) -> Json {
    let mut output = pick(export, |field| {
        get(reply, field).or(get(earlier, field)).cloned()
    });
    for secret in secrets {
        output.pointer_mut(&pointer(secret)).map(Json::take);
    }
    output
}

/// The `sensitive_output` for a reply. APIs tend to show a secret once, and then blank or mask it.
pub fn sensitive_output(reply: &Json, secrets: &[String], earlier: &Json) -> Json {
    let is_mask = |text: &str| text.is_empty() || text.contains("***");
    let is_shown = |value: &&Json| !value.is_null() && !value.as_str().is_some_and(is_mask);
    pick(secrets, |field| {
        get(reply, field)
            .filter(is_shown)
            .or(get(earlier, field))
            .cloned()
    })
}
