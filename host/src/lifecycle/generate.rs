//! The configuration that `-generate-config-out` writes for an imported object.

use tfwasm_model::{Attribute, Type, Undeclared, Value};

use super::{Subject, compare::rebuilt};

impl Subject {
    /// The least that a user would write to get `state`.
    pub fn generated_config(&self, state: &Value) -> Value {
        configured(state, &self.outer)
    }
}

fn configured(value: &Value, ty: &Type) -> Value {
    let (Type::Object(attributes), Value::Object(fields)) = (ty, value) else {
        let Some(element) = ty.element().filter(|_| ty.nested().is_some()) else { return value.clone() };
        return rebuilt(value, ty, value.children().map(|item| configured(item, element)).collect());
    };
    let mut written: Vec<&Attribute> = Vec::new();
    let mut config = Vec::new();
    for (attribute, field) in attributes.iter().zip(fields) {
        let default =
            attribute.default.as_ref().and_then(|json| Value::from_json(json, &attribute.ty, Undeclared::Refuse).ok());
        let says_nothing = default.map_or(field.is_empty() && !attribute.keep_empty, |default| {
            default == *field && attribute.exactly_one_of.is_empty()
        });
        let excluded = written.iter().any(|earlier| excludes(earlier, attribute) || excludes(attribute, earlier));
        let needless = says_nothing || excluded || (attribute.computed && attribute.deprecated.is_some());
        if attribute.required || (attribute.configurable() && !needless && !field.is_null()) {
            written.push(attribute);
            config.push(configured(field, &attribute.ty));
        } else {
            config.push(Value::absent(attribute));
        }
    }
    Value::Object(config)
}

fn excludes(attribute: &Attribute, other: &Attribute) -> bool {
    attribute.conflicts_with.contains(&other.name) || attribute.exactly_one_of.contains(&other.name)
}
