//! Looking for credentials and write-only values in the state.

use anyhow::{Result, ensure};
use serde_json::Value as Json;
use tfwasm_call::Secrets;

use super::state::{array, private_bytes, text};

pub fn check(state: &Json, secrets: &Secrets) -> Result<()> {
    // One line of a longer text, such as a certificate's first, gives nothing away.
    let (documents, words): (Vec<_>, Vec<_>) = secrets.unstorable().into_iter().partition(|it| it.contains('\n'));
    let sought = Secrets::default();
    words.iter().for_each(|word| sought.conceal(word));
    let is_leak = |text: &str| sought.is_known_in(text.as_bytes()) || documents.iter().any(|it| text.contains(it));

    let outputs = state["outputs"].as_object().into_iter().flatten();
    let outputs = outputs.filter(|(_, output)| holds(&output["value"], &is_leak));
    let mut places: Vec<_> = outputs.map(|(name, _)| format!("output.{name}")).collect();
    for resource in array(&state["resources"]) {
        let data = if resource["mode"] == "data" { "data" } else { "" };
        let parts = [text(&resource["module"]), data, text(&resource["type"]), text(&resource["name"])];
        let address = parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".");
        for instance in array(&resource["instances"]) {
            let attributes = instance["attributes"].as_object().into_iter().flatten();
            places
                .extend(attributes.filter(|(_, it)| holds(it, &is_leak)).map(|(name, _)| format!("{address}.{name}")));
            if private_bytes(instance).is_some_and(|bytes| is_leak(&String::from_utf8_lossy(&bytes))) {
                places.push(format!("the private bytes of {address}"));
            }
        }
    }
    places.sort();
    places.dedup();
    ensure!(
        places.is_empty(),
        "a credential or a write-only value reached the state, in {}. A state holds even sensitive values in the clear: \
         leave this one out of what the plugin returns, or give it only to a write-only attribute or the provider's block",
        places.join(", ")
    );
    Ok(())
}

fn holds(json: &Json, is_leak: &impl Fn(&str) -> bool) -> bool {
    match json {
        Json::String(text) => is_leak(text),
        Json::Number(number) => is_leak(number.as_str()),
        Json::Array(items) => items.iter().any(|item| holds(item, is_leak)),
        Json::Object(members) => members.iter().any(|(name, member)| is_leak(name) || holds(member, is_leak)),
        Json::Null | Json::Bool(_) => false,
    }
}
