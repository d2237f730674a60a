//! Reading and changing a state file's JSON.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::Value as Json;
use tfwasm_call::text::hcl_string;
use tfwasm_lifecycle::without_grace;

/// A managed object in a state file.
pub struct Instance<'a> {
    pub address: String,
    pub resource: &'a Json,
    pub attributes: &'a Json,
    pub whole: &'a Json,
}

impl<'a> Instance<'a> {
    /// The blocks that it depends on, directly or not, as [`block_address`] names them.
    pub fn dependencies(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        array(&self.whole["dependencies"]).iter().map(text)
    }
}

pub fn array(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

/// An address without the keys of its instance and its modules.
pub fn block_address(address: &str) -> String {
    let (mut in_key, mut is_quoted, mut is_escaped) = (false, false, false);
    let is_outside_keys = |c: &char| {
        match c {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '"' => is_quoted = !is_quoted,
            '[' | ']' if !is_quoted => in_key = *c == '[',
            _ => return !in_key,
        }
        false
    };
    address.chars().filter(is_outside_keys).collect()
}

pub fn instances(state: &Json) -> Vec<Instance<'_>> {
    let managed = array(&state["resources"]).iter().filter(|resource| resource["mode"] == "managed");
    let of = |resource| {
        let resource: &Json = resource;
        let module = resource["module"].as_str().map(|module| format!("{module}.")).unwrap_or_default();
        array(&resource["instances"]).iter().map(move |instance| {
            let index = match &instance["index_key"] {
                Json::Null => String::new(),
                Json::String(key) => format!("[{}]", hcl_string(key)),
                number => format!("[{number}]"),
            };
            let address = format!("{module}{}.{}{index}", text(&resource["type"]), text(&resource["name"]));
            Instance { address, resource, attributes: &instance["attributes"], whole: instance }
        })
    };
    managed.flat_map(of).collect()
}

/// A state in which each managed object is what `change` gives for it, or is left out.
pub fn changed(state: &Json, change: impl Fn(&Instance<'_>) -> Option<Json>) -> Json {
    let (mut new, mut state) = (instances(state).into_iter().map(|instance| change(&instance)), state.clone());
    if let Some(resources) = state.get_mut("resources").and_then(Json::as_array_mut) {
        for resource in resources.iter_mut().filter(|resource| resource["mode"] == "managed") {
            let count = array(&resource["instances"]).len();
            resource["instances"] = new.by_ref().take(count).flatten().collect();
        }
        resources.retain(|resource| !array(&resource["instances"]).is_empty());
    }
    state
}

/// A state that lacks some of its managed objects.
pub fn without(state: &Json, is_dropped: impl Fn(&Instance<'_>) -> bool) -> Json {
    changed(state, |instance| (!is_dropped(instance)).then(|| instance.whole.clone()))
}

pub fn private_bytes(instance: &Json) -> Option<Vec<u8>> {
    BASE64_STANDARD.decode(instance["private"].as_str()?).ok()
}

/// A state whose objects are long past their last write, so that no read waits for it to show.
pub fn without_lag(state: &Json) -> Json {
    changed(state, |instance| {
        let mut instance = instance.whole.clone();
        if let Some(bytes) = private_bytes(&instance) {
            instance["private"] = BASE64_STANDARD.encode(without_grace(&bytes)).into();
        }
        Some(instance)
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_block_has_no_keys() {
        assert_eq!(super::block_address(r#"module.a["x\"].y"].module.b[0].t.n["["]"#), "module.a.module.b.t.n");
    }
}
