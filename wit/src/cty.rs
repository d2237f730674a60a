//! Types in the JSON notation that Terraform uses in schemas, on the wire and in state.

use serde_json::{Value as Json, json};

use crate::{Attribute, Type};

impl Type {
    /// The type of a value.
    pub fn to_cty(&self) -> Json {
        self.cty(false)
    }

    /// The type as a constraint on what users write, where optional attributes may be left out.
    pub fn to_cty_constraint(&self) -> Json {
        self.cty(true)
    }

    fn cty(&self, constraint: bool) -> Json {
        let pair = |kind: &str, inner: Json| Json::Array(vec![kind.into(), inner]);
        match self {
            Type::String => json!("string"),
            Type::Number | Type::Integer => json!("number"),
            Type::Bool => json!("bool"),
            Type::Dynamic => json!("dynamic"),
            Type::List(element) => pair("list", element.cty(constraint)),
            Type::Set(element) => pair("set", element.cty(constraint)),
            Type::Map(element) => pair("map", element.cty(constraint)),
            Type::Tuple(types) => pair("tuple", types.iter().map(|ty| ty.cty(constraint)).collect()),
            Type::Object(attributes) => {
                let types = attributes.iter().map(|a| (a.name.clone(), a.ty.cty(constraint))).collect();
                let optional: Vec<_> =
                    attributes.iter().filter(|a| constraint && !a.required).map(|a| &*a.name).collect();
                let optional = (!optional.is_empty()).then(|| optional.into());
                ["object".into(), Json::Object(types)].into_iter().chain(optional).collect()
            }
        }
    }

    /// An object's attributes come out sorted by name.
    pub fn from_cty(json: &Json) -> Option<Type> {
        Some(match (json.as_str().or(json[0].as_str())?, &json[1]) {
            ("string", _) => Type::String,
            ("number", _) => Type::Number,
            ("bool", _) => Type::Bool,
            ("dynamic", _) => Type::Dynamic,
            ("list", element) => Type::list(Type::from_cty(element)?),
            ("set", element) => Type::set(Type::from_cty(element)?),
            ("map", element) => Type::map(Type::from_cty(element)?),
            ("tuple", Json::Array(types)) => Type::Tuple(types.iter().map(Type::from_cty).collect::<Option<_>>()?),
            ("object", Json::Object(types)) => {
                let attribute = |(name, ty)| Some(Attribute::new(name, Type::from_cty(ty)?));
                Type::Object(types.iter().map(attribute).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }
}
