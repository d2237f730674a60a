//! What a new build would do to the state that the one before it wrote.

use tfwasm_model::{Attribute, Hook, Manifest, Resource, Type};

use crate::offers::type_name;

const CONVERT: &str = "Raise the resource's version, and convert the state in an upgrade hook. With no code, keep the \
                       attribute as it was, and say where the API has it with `api`";

/// A sentence or two for each change that would lose or strand stored values.
pub fn between(old: &Manifest, new: &Manifest) -> Vec<String> {
    let of_resource = |old: &Resource| match new.resources.iter().find(|resource| resource.name == old.name) {
        Some(new) => in_resource(old, new),
        None if new
            .resources
            .iter()
            .flat_map(|it| &it.moved_from)
            .any(|it| it.ends_with(&format!("_{}", old.name))) =>
        {
            Vec::new()
        }
        None => vec![format!(
            "the resource {} is gone, and Terraform cannot plan while a state holds one. Keep it as deprecated until its \
             objects are destroyed or moved",
            old.name
        )],
    };
    old.resources.iter().flat_map(of_resource).collect()
}

fn in_resource(old: &Resource, new: &Resource) -> Vec<String> {
    let name = &new.name;
    if new.version < old.version {
        let (new, old) = (new.version, old.version);
        return vec![format!("{name} falls from version {old} to {new}, and cannot read its state. Keep the version")];
    }
    if new.version > old.version && new.hooks.contains(&Hook::Upgrade) {
        return Vec::new();
    }
    let mut losses = in_attributes(&old.attributes, &new.attributes, name);
    let key = |it: &Resource| {
        let mut names: Vec<_> = it.key().into_iter().map(|index| it.attributes[index].name.clone()).collect();
        names.sort();
        names
    };
    if new.version == old.version && key(old) != key(new) && !key(old).is_empty() {
        losses.push(format!(
            "the key of {name} changes, so stored identities no longer fit. Raise the resource's version"
        ));
    }
    losses
}

fn in_attributes(old: &[Attribute], new: &[Attribute], above: &str) -> Vec<String> {
    let of_attribute = |old: &Attribute| {
        let path = format!("{above}.{}", old.name);
        match new.iter().find(|attribute| attribute.name == old.name) {
            None => vec![format!("{path} is gone, so its stored values would be erased. Was it renamed? {CONVERT}")],
            Some(new) if new.write_only => {
                vec![format!("{path} becomes write-only, so its stored values would be erased")]
            }
            Some(new) if old.computed && old.unreturned && !new.unreturned => {
                vec![format!("{path} is no longer `unreturned`, so a read that lacks it would erase its stored value")]
            }
            Some(new) => in_type(&old.ty, &new.ty, &path),
        }
    };
    old.iter().filter(|old| !old.write_only).flat_map(of_attribute).collect()
}

fn in_type(old: &Type, new: &Type, path: &str) -> Vec<String> {
    match (old, new) {
        _ if old == new => Vec::new(),
        (Type::Integer, Type::Number) | (Type::Integer | Type::Number | Type::Bool, Type::String) => Vec::new(),
        (Type::Object(old), Type::Object(new)) => in_attributes(old, new, path),
        (Type::List(old) | Type::Set(old), Type::List(new) | Type::Set(new)) | (Type::Map(old), Type::Map(new)) => {
            in_type(old, new, path)
        }
        (Type::Tuple(old), Type::Tuple(new)) if old.len() == new.len() => {
            old.iter().zip(new).flat_map(|(old, new)| in_type(old, new, path)).collect()
        }
        _ => {
            let (old, new) = (type_name(old), type_name(new));
            vec![format!("{path} changes from {old} to {new}, which its stored values may not fit. {CONVERT}")]
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value as Json, json};

    use super::*;

    #[test]
    fn each_change_that_loses_a_value_is_named_and_no_other() {
        let old = json!({"resources": [{"name": "safe", "version": 1, "attributes": [
            {"name": "id", "type": "string", "computed": true},
            {"name": "spare", "type": "string", "computed": true, "unreturned": true},
            {"name": "locks", "type": {"list": {"object": [{"name": "code", "type": "integer"}]}}},
            {"name": "word", "type": "string", "write_only": true},
        ]}]});
        let cases = [
            (r#""name":"spare""#, r#""name":"second""#, "safe.spare is gone"),
            (r#""name":"code""#, r#""name":"pin""#, "safe.locks.code is gone"),
            (r#""unreturned":true"#, r#""unreturned":false"#, "safe.spare is no longer `unreturned`"),
            (r#""unreturned":true"#, r#""write_only":true"#, "safe.spare becomes write-only"),
            (r#""integer""#, r#""bool""#, "safe.locks.code changes from integer to bool"),
            (r#""list""#, r#""map""#, "safe.locks changes from list(object) to map(object)"),
            (r#""name":"spare""#, r#""name":"spare","key":true"#, "the key of safe changes"),
            (r#""version":1"#, r#""version":0"#, "safe falls from version 1 to 0"),
            (r#""name":"safe""#, r#""name":"box""#, "the resource safe is gone"),
            (r#""name":"safe""#, r#""name":"box","moved_from":["wasm_vault_safe"]"#, ""),
            (r#""integer""#, r#""string""#, ""),
            (r#""list""#, r#""set""#, ""),
            (r#""name":"word""#, r#""name":"phrase""#, ""),
        ];
        let manifest = |json: &Json| serde_json::from_value::<Manifest>(json.clone()).unwrap();
        let edited = |from, to| old.to_string().replace::<&str>(from, to).parse::<Json>().unwrap();
        for (from, to, start) in cases {
            let losses = between(&manifest(&old), &manifest(&edited(from, to)));
            assert!(losses.len() == usize::from(!start.is_empty()) && losses.concat().starts_with(start), "{losses:?}");
        }
        for (version, hooks, count) in [(1, json!(["upgrade"]), 1), (2, json!([]), 1), (2, json!(["upgrade"]), 0)] {
            let mut new = edited("spare", "second");
            (new["resources"][0]["version"], new["resources"][0]["hooks"]) = (version.into(), hooks);
            assert_eq!(between(&manifest(&old), &manifest(&new)).len(), count);
        }
    }
}
