//! A read that a list's item answered counts only if it changes nothing. So a list never causes drift or a deletion.

use std::collections::BTreeSet;

use serde_json::Value as Json;
use tfwasm_call::{Listable, Report, guest};
use tfwasm_model::{Type, Value, pointer, reconcile};

use super::Sought;
use crate::{Subject, invocation::Invocation};

impl Subject {
    pub(super) fn listable(&self, state: &Value) -> Listable {
        let mut unset = BTreeSet::new();
        find_unset("", state, &self.root.ty, &mut unset);
        Listable { unset: unset.into_iter().collect() }
    }

    pub(super) async fn leaves_as_stored(
        &self,
        Sought { state, private, .. }: Sought<'_>,
        call: &mut Invocation<'_>,
        result: &guest::Result<Option<String>>,
    ) -> bool {
        let Ok(Some(text)) = result else { return false };
        let Ok(mut returned) = call.decode_object(text) else { return false };
        self.complete_key(&mut returned, &self.key_of(state));
        let Ok(forms) = self.forms([state, &returned], private, &mut Report::new()).await else { return false };
        call.guest.effects().private == private.data()
            && reconcile::after_read(&self.root, &forms, state, &returned) == *state
    }
}

fn find_unset(place: &str, value: &Value, ty: &Type, unset: &mut BTreeSet<String>) {
    if let Type::List(element) | Type::Set(element) = ty {
        return value.children().for_each(|child| find_unset(place, child, element, unset));
    }
    if let (Type::Map(element), Value::Map(entries)) = (ty, value) {
        let within = |key| format!("{place}{}", pointer::token(key));
        return entries.iter().for_each(|(key, entry)| find_unset(&within(key), entry, element, unset));
    }
    let Type::Object(attributes) = ty else { return };
    for (attribute, field) in attributes.iter().zip(value.items()).filter(|(a, _)| !a.unreturned && !a.write_only) {
        let inner = format!("{place}/{}", attribute.name);
        find_unset(&inner, field, &attribute.ty, unset);
        let is_zero = field.is_empty() || [Value::Bool(false), Value::Number(0.into())].contains(field);
        let default = attribute.default.as_ref().map(Json::to_string);
        if (is_zero || default.is_some_and(|default| default == field.to_json(&attribute.ty))) && !attribute.key {
            unset.insert(inner);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tfwasm_model::{Attribute, Undeclared};

    use super::*;

    #[test]
    fn unset_fields_are_found_in_lists_and_maps_of_objects() {
        let rule = Type::Object(["port", "note"].map(|name| Attribute::optional(name, Type::String, "")).into());
        let ty = Type::Object(vec![
            Attribute::optional("all", Type::list(rule.clone()), ""),
            Attribute::optional("named", Type::map(rule), ""),
        ]);
        let state = json!({"all": [{"note": "a"}], "named": {"a/b": {"port": "1"}, "c": {"port": "2", "note": "d"}}});
        let mut unset = BTreeSet::new();
        find_unset("", &Value::from_json(&state, &ty, Undeclared::Refuse).unwrap(), &ty, &mut unset);
        assert_eq!(Vec::from_iter(unset), ["/all/port", "/named/a~1b/note"]);
    }
}
