//! The exported fields of the server's object.

use tfwasm_engine::fields::{get, pointer, put};
use tfwasm_sdk::prelude::*;

/// An object of just these fields, or null for none: an empty one would take a sixteenth of the state.
fn pick(fields: &[String], value_of: impl Fn(&str) -> Option<Json>) -> Json {
    let mut picked = Json::Null;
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
