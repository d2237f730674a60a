//! Which fields a list can show at all.
//!
//! Many APIs leave out a field that is unset. An item without it then looks the same as one of a list that never
//! has it, and so would hide that it was set. Only another item that has the field tells the two apart.

use std::collections::HashSet;

use serde_json::Value as Json;
use tfwasm_model::pointer;

const MAX_PLACES: usize = 10_000;
const MAX_PLACE_BYTES: usize = 1 << 10;

/// The places that items have had, without positions in arrays.
#[derive(Default)]
pub struct Members(HashSet<String>);

/// An attribute's name and the API's may differ in style.
fn within(place: &str, name: &str) -> String {
    format!("{place}/{}", name.replace(['_', '-'], "").to_lowercase())
}

impl Members {
    pub fn add(&mut self, item: &Json) {
        self.add_at("", item);
    }

    fn add_at(&mut self, place: &str, json: &Json) {
        json.as_array().into_iter().flatten().for_each(|element| self.add_at(place, element));
        for (name, member) in json.as_object().into_iter().flatten() {
            let inner = within(place, name);
            if self.0.len() < MAX_PLACES && inner.len() < MAX_PLACE_BYTES {
                self.add_at(&inner, member);
                self.0.insert(inner);
            }
        }
    }

    /// The first of these pointers at which `item` could not show a new value.
    pub fn blind_spot<'a>(&self, item: &Json, pointers: &'a [String]) -> Option<&'a String> {
        pointers.iter().find(|place| !self.shows("", item, &pointer::steps(place).collect::<Vec<_>>()))
    }

    fn shows(&self, place: &str, json: &Json, steps: &[String]) -> bool {
        match (json, steps) {
            (Json::Array(elements), [first, rest @ ..]) => match first.parse::<usize>() {
                Ok(position) => elements.get(position).is_none_or(|element| self.shows(place, element, rest)),
                Err(_) => elements.iter().all(|element| self.shows(place, element, steps)),
            },
            (Json::Object(members), [first, rest @ ..]) => {
                let inner = within(place, first);
                let alike = || members.iter().find(|(name, _)| within(place, name) == inner).map(|(_, member)| member);
                match members.get(first).or_else(alike) {
                    Some(member) => self.shows(&inner, member, rest),
                    None => self.0.contains(&inner),
                }
            }
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_missing_field_counts_as_unset_only_if_another_item_has_it() {
        let (mut members, item) = (Members::default(), json!({"homeZone": {}, "rules": [{"port": 1}], "owner": null}));
        members.add(&json!({"memo": "a", "rules": [{"note": "b"}]}));
        let is_shown = |pointer: &str| members.blind_spot(&item, &[pointer.into()]).is_none();
        assert!(["/memo", "/home_zone", "/rules/note", "/rules/0/note", "/owner/name"].into_iter().all(is_shown));
        assert!(!["/note", "/home_zone/name", "/rules/host", "/rules/0/host"].into_iter().any(is_shown));
    }
}
