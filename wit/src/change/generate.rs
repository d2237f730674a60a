//! The configuration that `-generate-config-out` writes for an imported object.

use super::{compare::rebuilt, planner::default_of};
use crate::{Attribute, Type, Value};

/// The least that a user would write to get `state`.
pub fn generated_config(state: &Value, ty: &Type) -> Value {
    let (Type::Object(attributes), Value::Object(_)) = (ty, state) else {
        let Some(element) = ty.element().filter(|_| ty.nested().is_some()) else { return state.clone() };
        return rebuilt(state, ty, state.children().map(|item| generated_config(item, element)).collect());
    };
    let state = state.map_fields(ty, &mut spelled_out);
    let mut settable: Vec<_> = attributes
        .iter()
        .zip(state.items())
        .filter(|(attribute, field)| attribute.configurable() && !field.is_null())
        .collect();
    // Of two that exclude each other, a computed one can be left out at no cost.
    settable.sort_by_key(|(attribute, _)| attribute.computed);
    let mut written: Vec<&Attribute> = Vec::new();
    for (attribute, field) in &settable {
        let excluded = written.iter().any(|earlier| excludes(earlier, attribute) || excludes(attribute, earlier));
        if attribute.required || !(excluded || is_needless(attribute, field, attributes)) {
            written.push(attribute);
        }
    }
    let is_written = |attribute: &Attribute| {
        written.iter().any(|a| a.name == attribute.name || a.requires.contains(&attribute.name))
    };
    state.map_fields(ty, &mut |attribute, field| match is_written(attribute) {
        true => generated_config(field, &attribute.ty),
        false => Value::absent(attribute),
    })
}

/// Where null stands for empty but cannot be written, as it is refused or means the default.
fn spelled_out(attribute: &Attribute, field: &Value) -> Value {
    let needs_value = attribute.required || attribute.default.is_some();
    match &attribute.ty {
        _ if !field.is_null()
            || !needs_value
            || attribute.keep_empty
            || attribute.unreturned
            || attribute.write_only =>
        {
            field.clone()
        }
        Type::String => Value::string(""),
        Type::Dynamic => Value::dynamic(Type::String, Value::string("")),
        Type::List(_) | Type::Set(_) => Value::List(Vec::new()),
        Type::Map(_) => Value::Map(Default::default()),
        Type::Object(attributes) => Value::blank(attributes),
        Type::Number | Type::Integer | Type::Bool | Type::Tuple(_) => Value::Null,
    }
}

fn is_needless(attribute: &Attribute, field: &Value, siblings: &[Attribute]) -> bool {
    let is_choice =
        !attribute.exactly_one_of.is_empty() || siblings.iter().any(|a| a.exactly_one_of.contains(&attribute.name));
    match default_of(attribute) {
        Some(default) => default == *field && !is_choice,
        None => attribute.computed && (attribute.deprecated.is_some() || (field.is_empty() && !attribute.keep_empty)),
    }
}

fn excludes(attribute: &Attribute, other: &Attribute) -> bool {
    attribute.conflicts_with.contains(&other.name) || attribute.exactly_one_of.contains(&other.name)
}
