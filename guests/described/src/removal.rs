//! Lets the user remove a value that the server would otherwise supply.
//!
//! To the host, such an attribute that is left out matches any state. So each write notes which
//! of them the user set, in a line before the engine's private bytes.

use tfwasm_description::{Field, Shape};
use tfwasm_engine::fields::member;
use tfwasm_sdk::{Json, bindings::tfwasm::plugin::call, json, serde_json};

/// The noted paths, and the engine's bytes.
pub fn recall() -> (Vec<String>, Vec<u8>) {
    let mut bytes = call::get_private();
    let Some(end) = bytes.iter().position(|byte| *byte == b'\n') else {
        return (Vec::new(), bytes);
    };
    let rest = bytes.split_off(end + 1);
    (serde_json::from_slice(&bytes).unwrap_or_default(), rest)
}

/// Puts the paths before the private bytes, which must be the engine's alone.
pub fn note(configured: &[String]) {
    if !configured.is_empty() {
        call::set_private(
            &[
                format!("{}\n", json!(configured)).into_bytes(),
                call::get_private(),
            ]
            .concat(),
        );
    }
}

/// Adds the paths of the removable attributes that `config` sets.
pub fn find_configured(fields: &[Field], config: &Json, path: &str, found: &mut Vec<String>) {
    for field in fields.iter().filter(|field| !config[&field.name].is_null()) {
        let (value, path) = (&config[&field.name], member(path, &field.name));
        let inner = field.shape.fields();
        match (&field.shape, value) {
            _ if inner.is_empty() => {}
            (Shape::Object(_), _) => find_configured(inner, value, &path, found),
            (_, Json::Array(items)) => {
                for (index, item) in items.iter().enumerate() {
                    find_configured(inner, item, &format!("{path}/{index}"), found);
                }
            }
            _ => {
                for (key, item) in value.as_object().into_iter().flatten() {
                    find_configured(inner, item, &member(&path, key), found);
                }
            }
        }
        found.extend(field.removable.then_some(path));
    }
}

/// The noted paths that `config` now leaves out of an object that it still has.
pub fn removed(configured: &[String], config: &Json, unknown: &[String]) -> Vec<String> {
    let is_removed =
        |path: &&String| config.pointer(path).is_some_and(Json::is_null) && !unknown.contains(path);
    configured.iter().filter(is_removed).cloned().collect()
}
