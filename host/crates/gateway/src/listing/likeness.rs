//! How the items of a list compare with the replies to reads of the same objects.

use serde_json::Value as Json;
use tfwasm_model::pointer;

/// How deep in a reply its object may lie.
const MAX_ENVELOPES: usize = 3;

/// The id of an item or object, as text.
pub fn id_at(object: &Json, place: &str) -> Option<String> {
    match object.pointer(place)? {
        Json::String(text) => Some(text.clone()),
        Json::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

/// The object in a read's reply, and the names of the members around it, from the inside out.
pub fn unwrap<'a>(reply: &'a Json, place: &str, id: &str) -> Option<(&'a Json, Vec<String>)> {
    fn search<'a>(json: &'a Json, is_it: &dyn Fn(&Json) -> bool, depth: usize) -> Option<(&'a Json, Vec<String>)> {
        if is_it(json) {
            return Some((json, Vec::new()));
        }
        json.as_object().filter(|_| depth > 0)?.iter().find_map(|(name, member)| {
            let (object, mut envelopes) = search(member, is_it, depth - 1)?;
            envelopes.push(name.clone());
            Some((object, envelopes))
        })
    }
    search(reply, &|json| id_at(json, place).is_some_and(|other| other == id), MAX_ENVELOPES)
}

pub fn wrap(item: String, envelopes: &[String]) -> String {
    envelopes.iter().fold(item, |inner, name| format!("{{{}:{inner}}}", Json::from(&**name)))
}

/// Pointers to what `object` holds and `item` lacks or has otherwise.
pub fn differences(object: &Json, item: &Json) -> Vec<String> {
    let (Json::Object(members), Json::Object(others)) = (object, item) else {
        return Vec::from_iter((object != item).then(String::new));
    };
    let within = |(name, member): (&String, &Json)| {
        let step = pointer::token(name);
        let inner = others.get(name).map_or_else(|| vec![String::new()], |other| differences(member, other));
        inner.into_iter().map(move |rest| format!("{step}{rest}"))
    };
    members.iter().flat_map(within).collect()
}

/// Whether a difference at `place` touches one of `needs`. None stands for everything.
pub fn matters(place: &str, needs: &[String]) -> bool {
    let is_in = |inner: &str, outer: &str| {
        inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    needs.is_empty() || needs.iter().any(|need| is_in(place, need) || is_in(need, place))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_item_is_wrapped_as_a_reply_is() {
        let reply = json!({"ok": true, "da\"ta": {"shelf": {"id": 7}}});
        let (object, envelopes) = unwrap(&reply, "/id", "7").unwrap();
        assert_eq!(wrap(object.to_string(), &envelopes), r#"{"da\"ta":{"shelf":{"id":7}}}"#);
        assert!(unwrap(&reply, "/id", "8").is_none());
    }

    #[test]
    fn what_an_item_lacks_matters_only_if_it_is_needed() {
        let object = json!({"id": 1, "note": null, "spec": {"a/b": 1, "size": 2}});
        let places = differences(&object, &json!({"id": 1, "more": 1, "spec": {"a/b": 2, "size": 2}}));
        assert_eq!(places, ["/note", "/spec/a~1b"]);
        let needs = |need: &str| places.iter().any(|place| matters(place, &[need.into()]));
        assert_eq!(["/id", "/spec", "/spec/size", "/note/x", "/no"].map(needs), [false, true, false, true, false]);
    }
}
